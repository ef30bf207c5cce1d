"""What steps hand to one another, as JSON."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from oncostrat.errors import BadSample
from oncostrat.jobs.status import Status
from oncostrat.sequencing.alleles import Variant

Record = TypeVar("Record")


@dataclass
class Call:
    """A candidate variant and its support. What a VCF or MAF does not say is None."""

    variant: Variant
    depth: int | None = None
    alt_reads: int | None = None
    vaf: float | None = None
    strands: tuple[int, int, int, int] | None = None
    """Reads: variant forward, variant reverse, other forward, other reverse."""
    orientations: tuple[int, int, int, int] | None = None
    """Fragments: variant F1R2, variant F2R1, other F1R2, other F2R1."""
    normal_depth: int | None = None
    normal_alt_reads: int | None = None
    filters: list[str] = field(default_factory=list)
    hotspot: bool = False
    population_af: float | None = None


@dataclass
class SampleResult:
    """All that is known of one sample so far. Each step adds to it."""

    status: Status = field(default_factory=Status)
    metrics: dict[str, float] = field(default_factory=dict)
    programs: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    depth: list[float] = field(default_factory=list)
    """For reads: each target's mean depth in fragments."""
    covered: list[float] = field(default_factory=list)
    """For reads: the share of each target's bases that reach the least depth."""

    def fail(self, error: BadSample, log: Path) -> None:
        print(f"left out: {error}")
        self.status = Status("failed", error.cause, error.fix, str(log))


@dataclass
class Cohort:
    results: dict[str, SampleResult] = field(default_factory=dict)
    """By sample name."""


@dataclass
class CopySummary:
    noise: dict[str, float] = field(default_factory=dict)
    warnings: dict[str, list[str]] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    """Samples that have depths and no copy number, with the reason."""
    models: list[tuple[int, int, bool]] = field(default_factory=list)
    """The normals and components of each model, and whether it corrects for GC."""


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def save(record: object, path: Path) -> None:
    kind: type = type(record)
    path.write_bytes(_adapter(kind).dump_json(record))


def load(kind: type[Record], path: Path) -> Record:
    key: type = kind
    record: Record = _adapter(key).validate_json(path.read_bytes())
    return record
