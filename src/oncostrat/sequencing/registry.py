"""The reference files that can be downloaded by name."""

from functools import cache
from typing import Literal

from pydantic import BaseModel
from ruamel.yaml import YAML

from oncostrat.bundled import RESOURCES


class Entry(BaseModel):
    kind: Literal["reference", "genes", "variants"]
    url: str
    sha256: str | None = None
    add_chr: bool = False


@cache
def registry() -> dict[str, Entry]:
    listed = YAML(typ="safe").load(RESOURCES / "references.yaml")
    return {name: Entry(**entry) for name, entry in listed.items()}
