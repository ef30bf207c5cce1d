"""A sample, as the steps know it."""

from dataclasses import dataclass
from typing import Literal

Source = Literal["fastq", "bam", "vcf", "maf", "coverage"]


@dataclass(frozen=True)
class Sample:
    name: str
    patient: str
    role: Literal["tumour", "normal"]
    source: Source
    """Where its variants come from; `coverage` if it has a depth table alone."""
    key: str
    """What its files are called."""

    @property
    def has_reads(self) -> bool:
        return self.source in ("fastq", "bam")


def matched_normals(samples: list[Sample]) -> dict[str, Sample]:
    """Each patient's first normal with reads, or else the first with a VCF."""
    normals = [s for s in samples if s.role == "normal" and (s.has_reads or s.source == "vcf")]
    matched: dict[str, Sample] = {}
    for normal in sorted(normals, key=lambda sample: not sample.has_reads):
        matched.setdefault(normal.patient, normal)
    return matched
