"""The pages' templates. They escape every value."""

from base64 import b64encode
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from oncostrat.report import wording


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("oncostrat.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        cell=wording.cell, embedded=_embedded, filled_columns=_filled_columns
    )
    return environment


def _embedded(picture: Path) -> str:
    kind = "svg+xml" if picture.suffix == ".svg" else "png"
    return f"data:image/{kind};base64,{b64encode(picture.read_bytes()).decode()}"


def _filled_columns(rows: list[dict[str, object]]) -> list[str]:
    return [name for name in rows[0] if any(wording.cell(r[name]) != wording.ABSENT for r in rows)]


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)
