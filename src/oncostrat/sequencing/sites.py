"""What is known of the panel's variants before any sample is seen."""

from dataclasses import dataclass

from oncostrat.sequencing.alleles import Variant
from oncostrat.sequencing.regions import Region


@dataclass
class Sites:
    hotspots: list[tuple[Variant, float | None]]
    """With the number of recurrences, where the list gives it."""
    population: list[tuple[Variant, float]]
    """With the highest frequency in any file, sorted by position."""
    repeats: list[Region]
