"""What a page is made of. Text is plain; the templates escape it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Plot:
    name: str
    """The stem of its files in results/report/figures/."""
    title: str
    caption: str
    """What to look for."""
    data: pd.DataFrame
    draw: Callable[[pd.DataFrame], "Figure"]


@dataclass(frozen=True, eq=False)
class Listing:
    title: str
    rows: pd.DataFrame
    caption: str = ""
    folded: bool = False
    links: Mapping[str, str] = field(default_factory=dict)
    """Where each value of the column `patient` leads."""


@dataclass(frozen=True)
class Gallery:
    title: str
    caption: str
    pictures: Mapping[str, Path]


@dataclass(frozen=True)
class Note:
    text: str
    """A paragraph on each line."""
    heading: str = ""
    warning: bool = False


Block = Plot | Listing | Gallery | Note


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    blocks: list[Block] = field(default_factory=list)

    def add(self, *blocks: Block) -> None:
        """Add blocks, leaving out those with nothing to show."""
        self.blocks.extend(filter(_has_content, blocks))
        # Folded tables go last, where they leave no holes among the figures.
        self.blocks.sort(key=lambda block: isinstance(block, Listing) and block.folded)


def _has_content(block: Block) -> bool:
    match block:
        case Plot(data=rows) | Listing(rows=rows):
            return not rows.empty
        case Gallery():
            return bool(block.pictures)
    return bool(block.text)
