"""Stretches of the genome, counted from 0 and half open, as in BED."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from oncostrat.errors import InputError
from oncostrat.sequencing.files import open_lines
from oncostrat.sequencing.genome import unknown_contigs

Region = tuple[str, int, int]


class Regions:
    """A set of bases. It is sorted and merged, whatever it was made from."""

    def __init__(self, regions: Iterable[Region], padding: int = 0) -> None:
        self._starts: dict[str, list[int]] = defaultdict(list)
        self._ends: dict[str, list[int]] = defaultdict(list)
        for chrom, start, end in sorted(regions):
            starts, ends = self._starts[chrom], self._ends[chrom]
            if ends and start - padding <= ends[-1]:
                ends[-1] = max(ends[-1], end + padding)
            else:
                starts.append(max(0, start - padding))
                ends.append(end + padding)

    def __iter__(self) -> Iterator[Region]:
        for chrom, starts in self._starts.items():
            for start, end in zip(starts, self._ends[chrom], strict=True):
                yield chrom, start, end

    def overlap(self, chrom: str, start: int, end: int) -> int:
        """How many of these bases are in the set."""
        starts, ends = self._starts.get(chrom, []), self._ends.get(chrom, [])
        shared, at = 0, bisect_right(ends, start)
        while at < len(starts) and starts[at] < end:
            shared += min(end, ends[at]) - max(start, starts[at])
            at += 1
        return shared

    def write_bed(self, path: Path, lengths: Mapping[str, int]) -> None:
        rows = (f"{chrom}\t{start}\t{min(end, lengths[chrom])}\n" for chrom, start, end in self)
        path.write_text("".join(rows), encoding="utf-8")


def read_bed(path: Path) -> Iterator[tuple[int, Region, str]]:
    """Each row's number, region and name."""
    with open_lines(path) as lines:
        started = False
        for number, line in enumerate(lines, 1):
            if line.startswith("@"):
                raise InputError(f"{path} is a Picard interval list. Convert it to BED.")
            cells = line.split("\t") if "\t" in line else line.split()
            cells = [cell.strip() for cell in cells]
            if not any(cells) or line.startswith(("#", "track", "browser")):
                continue
            if len(cells) >= 3 and cells[1].isdecimal() and cells[2].isdecimal():
                started = True
                if int(cells[1]) >= int(cells[2]):
                    raise InputError(
                        f"{path}, row {number}: the end, {cells[2]}, is not after the start, "
                        f"{cells[1]}. BED counts from 0 and leaves the end out."
                    )
                yield number, (cells[0], int(cells[1]), int(cells[2])), "".join(cells[3:4])
            elif started or any(cell.isdecimal() for cell in cells[1:3]) or number > 20:
                raise InputError(
                    f"{path}, row {number}: {line.strip()[:60]!r} is not BED. "
                    "Write the contig, start and end, separated by tabs."
                )


def read_targets(path: Path, lengths: Mapping[str, int]) -> list[tuple[Region, str]]:
    """The panel's regions with their names. Order and overlaps do not matter."""
    rows = list(read_bed(path))
    if not rows:
        raise InputError(f"{path} holds no regions. Give the panel as BED, separated by tabs.")
    if unknown := dict.fromkeys(chrom for _, (chrom, _, _), _ in rows if chrom not in lengths):
        raise unknown_contigs(path, unknown, lengths)
    for number, (chrom, _, end), _ in rows:
        if end > lengths[chrom]:
            raise InputError(
                f"{path}, row {number}: {end:,} is past the end of {chrom}, which has "
                f"{lengths[chrom]:,} bases. Use targets for the reference's genome build."
            )
    return [(region, name) for _, region, name in rows]
