"""Choose among a mask's structures by the sheet's `roi`."""

import re

from oncostrat.errors import BadSample
from oncostrat.imaging.sources import MaskSource

_LISTED = 40


def choose_structures(source: MaskSource, structures: list[tuple[int, str]]) -> list[int]:
    """Positions in a list of (number, name). `a + b` asks for both."""
    if source.roi is None:
        if len(structures) != 1:
            raise _refusal(f"holds {len(structures)} structures", source, structures)
        return [0]
    parts = [source.roi] if _matches(source.roi, structures) else source.roi.split("+")
    chosen = []
    for part in map(str.strip, parts):
        found = _matches(part, structures)
        if len(found) != 1:
            fault = "more than one" if found else "no"
            raise _refusal(f"has {fault} structure or label {part!r}", source, structures)
        chosen += found
    return chosen


def _matches(roi: str, structures: list[tuple[int, str]]) -> list[int]:
    label = int(found[1]) if (found := re.fullmatch(r"(-?\d+)([.,]0*)?", roi)) else None
    return (
        [i for i, (_, name) in enumerate(structures) if name == roi]
        or [i for i, (_, name) in enumerate(structures) if name and _key(name) == _key(roi)]
        or [i for i, (number, _) in enumerate(structures) if number == label]
    )


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


def _refusal(fault: str, source: MaskSource, structures: list[tuple[int, str]]) -> BadSample:
    listed = [f"{name!r} ({number})" if name else str(number) for number, name in structures]
    rest = f" and {len(listed) - _LISTED:,} more" if len(listed) > _LISTED else ""
    return BadSample(
        f"The mask {source.path} {fault}. Present: {', '.join(listed[:_LISTED]) or 'none'}{rest}.",
        "Give the lesion's name or number in the sheet's `roi` column.",
    )
