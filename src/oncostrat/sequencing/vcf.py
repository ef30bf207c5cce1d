"""Read VCFs as text, which forgives the headers that callers and databases really write."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pysam

from oncostrat.errors import InputError
from oncostrat.sequencing.alleles import Variant, is_sequence, normalise
from oncostrat.sequencing.files import index_beside, open_lines
from oncostrat.sequencing.genome import Genome, other_spelling, require_same_build, unknown_contigs
from oncostrat.sequencing.regions import Regions


@dataclass
class Header:
    contigs: dict[str, int | None] = field(default_factory=dict)
    """As declared; or else the first record's."""
    info: dict[str, str] = field(default_factory=dict)
    """Each INFO field's Number."""
    meta: dict[str, str] = field(default_factory=dict)
    samples: list[str] = field(default_factory=list)
    has_records: bool = False


def is_vcf(path: Path) -> bool:
    with open_lines(path) as lines:
        return next(lines, "").startswith(("##fileformat=VCF", "#CHROM\tPOS\tID"))


def read_header(path: Path) -> Header:
    header = Header()
    with open_lines(path) as lines:
        for line in lines:
            if not line.startswith("##"):
                break
            key, _, value = line[2:].strip().partition("=")
            parts = dict(re.findall(r"[<,](ID|length|Number)=([^,>]+)", value)[::-1])
            if key == "contig" and "ID" in parts:
                size = parts.get("length", "")
                header.contigs[parts["ID"]] = int(size) if size.isdecimal() else None
            elif key == "INFO" and "ID" in parts:
                header.info[parts["ID"]] = parts.get("Number", ".")
            else:
                header.meta[key] = value
        else:
            line = ""
        if not line.startswith("#CHROM"):
            fault = "has no #CHROM line, so it is not a VCF" if path.stat().st_size else "is empty"
            raise InputError(f"{path} {fault}. Check the step that wrote it.")
        header.samples = line.rstrip("\n").split("\t")[9:]
        if first := next(filter(str.strip, lines), None):
            header.has_records = True
            header.contigs = header.contigs or {first.split("\t")[0]: None}
    return header


def records_in(path: Path, regions: Regions, genome: Genome) -> Iterator[list[str]]:
    """The cells of each record that starts in these regions. An index is used if there is one."""
    if index := index_beside(path, ".tbi") or index_beside(path, ".csi"):
        with pysam.TabixFile(str(path.absolute()), index=str(index), encoding="utf-8") as indexed:
            contigs = set(indexed.contigs)
            require_same_build(path, dict.fromkeys(indexed.contigs), genome.lengths)
            for chrom, start, end in regions:
                for line in indexed.fetch(chrom, start, end) if chrom in contigs else ():
                    if int((cells := line.split("\t"))[1]) > start:
                        yield cells
        return
    with open_lines(path) as lines:
        for number, line in enumerate(lines, 1):
            if line.startswith("#") or line.isspace():
                continue
            head = line.split("\t", 7)
            if len(head) < 8 or not head[1].isdecimal():
                raise InputError(
                    f"{path}, row {number}: {line.strip()[:60]!r} is not a VCF record. "
                    "The file may be truncated: copy it again."
                )
            chrom, pos = head[0], int(head[1])
            if regions.overlap(chrom, pos - 1, pos):
                yield line.rstrip("\n").split("\t")
            elif chrom not in genome.lengths and regions.overlap(other_spelling(chrom), 0, 2**40):
                raise unknown_contigs(path, [chrom], genome.lengths)


def info_of(cells: list[str]) -> dict[str, str]:
    """A flag's value is 1."""
    pairs = (item.partition("=") for item in cells[7].split(";"))
    return {key: value if mark else "1" for key, mark, value in pairs}


def value_for(values: str, allele: int, alleles: int) -> float | None:
    """One alternative allele's number, from a field with one per allele or one for all."""
    items = values.split(",")
    if len(items) > 1 and len(items) not in (alleles, alleles + 1):
        return None
    try:
        return float(items[allele - alleles] if len(items) > 1 else items[0])
    except ValueError:
        return None


class AlleleReader:
    """Normalises a file's variants, and notices when they are not on the reference's build."""

    def __init__(self, path: Path, genome: Genome) -> None:
        self._path, self._genome = path, genome
        self._matched = 0
        self.mismatched: list[Variant] = []

    def read(self, chrom: str, pos: int, ref: str, alt: str) -> Variant | None:
        variant = normalise(chrom, pos, ref, alt, self._genome)
        if variant:
            self._matched += 1
        elif "N" not in self._genome.bases(chrom, pos - 1, pos - 1 + len(ref)):
            self.mismatched.append(Variant(chrom, pos, ref, alt))
        return variant

    def alleles(self, cells: list[str]) -> Iterator[tuple[int, int, Variant]]:
        """Each alternative allele's number from 0, how many there are, and its variant."""
        alts = cells[4].split(",")
        for number, alt in enumerate(alts):
            usable = is_sequence(alt) and alt.upper() != cells[3].upper()
            if usable and (variant := self.read(cells[0], int(cells[1]), cells[3], alt)):
                yield number, len(alts), variant

    def require_same_build(self, tolerance: float = 0.1) -> None:
        total = self._matched + len(self.mismatched)
        if len(self.mismatched) > tolerance * total:
            raise InputError(
                f"{self._path}: {len(self.mismatched):,} of its {total:,} variants in the panel do "
                f"not fit the reference, such as {self.mismatched[0]}. "
                "It may be on another genome build: use files for one build."
            )
