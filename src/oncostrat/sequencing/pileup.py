"""A sample's pile-up: depth at every target, and the sites that VarScan calls.

VarScan spends nearly all its time on positions where nothing differs, so it is shown only the
others.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from oncostrat.sequencing.programs import execute, output_of
from oncostrat.sequencing.reads import SKIPPED

# A base, and the length of any indel that follows it.
_INDEL = re.compile(rb".[+-](\d+)")
# Indel support is understated until the recount, so less of it is asked for.
_INDEL_READS, _INDEL_DISCOUNT = 2, 0.4
CLIP = 8
_DIFFERING = "differing.bam"


@dataclass(frozen=True)
class Thresholds:
    base_quality: int
    mapping_quality: int
    reads: int
    vaf: float
    """Candidates under `reads` or `vaf` are not even listed as filtered."""


@dataclass
class Pileup:
    depth: dict[str, dict[int, int]]
    """Fragments by contig and position, from 0."""
    lines: list[bytes]
    """One pile-up line for each allele with enough support."""


def scan(bam: str, fasta: str, bed: str, limits: Thresholds, scratch: Path) -> Pileup:
    """Most reads equal the reference. They count for depth, and only the rest are piled up."""
    depths = _depths(bam, bed, limits, scratch)
    chosen = ["-F", SKIPPED, "-q", limits.mapping_quality, "-L", bed]
    differs = f"!([NM] == 0) || sclen >= {CLIP}"
    store = ["-O", "bam,level=0", "-o", _DIFFERING]
    execute(["samtools", "view", *chosen, "-e", differs, *store, bam], scratch=scratch)
    # BAQ hides reads beside indels and a depth cap biases fractions, so both are off.
    options = ["-B", "-d", 0, "-A", "--no-output-ends", "-Q", limits.base_quality]
    command = ["samtools", "mpileup", *options, "-l", bed, "-f", fasta, _DIFFERING]
    lines: list[bytes] = []
    fewest = min(limits.reads, _INDEL_READS)
    with output_of(command, scratch=scratch) as stream:
        for line in stream:
            chrom, pos, ref, count, bases, qualities = line.split(b"\t")
            odd = bases.translate(None, b".,*")
            if len(odd) < fewest or ref.upper() not in b"ACGT":
                continue
            depth = max(int(count), depths.get(chrom.decode(), {}).get(int(pos) - 1, 0))
            if _may_vary(odd, max(limits.reads, limits.vaf * depth)):
                rest = depth - int(count)
                whole = [
                    b"%d" % depth,
                    bases + b"." * rest,
                    b"%s\n" % qualities[:-1].ljust(depth, b"~"),
                ]
                lines += _by_allele([chrom, pos, ref, *whole], limits)
    return Pileup(depths, lines)


def _depths(bam: str, bed: str, limits: Thresholds, scratch: Path) -> dict[str, dict[int, int]]:
    quality = ["-q", limits.base_quality, "-Q", limits.mapping_quality]
    command = ["samtools", "depth", "-s", "-J", "-G", SKIPPED, *quality, "-b", bed, bam]
    depths: dict[bytes, dict[int, int]] = defaultdict(dict)
    with output_of(command, scratch=scratch) as stream:
        for chrom, pos, depth in map(bytes.split, stream):
            depths[chrom][int(pos) - 1] = int(depth)
    return {chrom.decode(): depth for chrom, depth in depths.items()}


def _may_vary(odd: bytes, needed: float) -> bool:
    if b"+" in odd or b"-" in odd:
        return True
    return len(odd) >= needed and max(map(odd.upper().count, b"ACGT")) >= needed


def _by_allele(cells: list[bytes], limits: Thresholds) -> Iterator[bytes]:
    """VarScan names one allele a line, so each gets a line that shows the others as reference."""
    *place, bases, qualities = cells
    reads: list[bytes] = []
    at = 0
    while found := _INDEL.search(bases, at):
        reads += [bases[i : i + 1] for i in range(at, found.start())]
        at = found.end() + int(found[1])
        reads.append(b"." + bases[found.start() + 1 : at])
    reads += [bases[i : i + 1] for i in range(at, len(bases))]
    alleles = [read.upper() for read in reads]
    for allele, count in Counter(alleles).items():
        if len(allele) > 1:
            needed = max(_INDEL_READS, _INDEL_DISCOUNT * limits.vaf * len(reads))
        else:
            needed = max(limits.reads, limits.vaf * len(reads))
        if count >= needed and allele not in b".,*N":
            shown = b"".join(
                r if a == allele else b"." for r, a in zip(reads, alleles, strict=True)
            )
            yield b"\t".join([*place, shown, qualities])


def varscan(
    pileup: Pileup, limits: Thresholds, scratch: Path
) -> Iterator[tuple[str, int, str | None]]:
    """The contig, position from 0 and base of each call. An indel has no base."""
    if not pileup.lines:
        return
    (scratch / "candidates.pileup").write_bytes(b"".join(pileup.lines))
    # The strand filter would see overlapping mates on one strand only; the recount sees both.
    # 0.99 turns off the p-value, which the help text says is off but which is really 0.01.
    options = {
        "min-coverage": 1,
        "min-reads2": min(limits.reads, _INDEL_READS),
        "min-avg-qual": limits.base_quality,
        "min-var-freq": f"{_INDEL_DISCOUNT * limits.vaf / 2:.6f}",
        "p-value": 0.99,
        "strand-filter": 0,
        "variants": 1,
    }
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    table = execute(["varscan", "mpileup2cns", "candidates.pileup", *words], scratch=scratch)
    for row in table.splitlines()[1:]:
        chrom, pos, _, allele = row.split("\t")[:4]
        yield (chrom, int(pos), None) if allele[0] in "+-" else (chrom, int(pos) - 1, allele)


def clip_sites(pileup: Pileup, limits: Thresholds, scratch: Path) -> Iterator[tuple[str, int]]:
    """Where several reads are clipped alike, as at an indel too long for the aligner to span."""
    clipped = ["samtools", "view", "-e", f"sclen >= {CLIP}", _DIFFERING]
    clips: Counter[tuple[str, int, str]] = Counter()
    with output_of(clipped, scratch=scratch) as stream:
        for line in stream:
            _, _, chrom, pos, _, cigar, _, _, _, bases, _ = line.decode().split("\t", 10)
            steps = [(int(size), kind) for size, kind in re.findall(r"(\d+)([MIDNS=X])", cigar)]
            (head, first), (tail, last) = steps[0], steps[-1]
            if first == "S" and head >= CLIP:
                clips[chrom, int(pos) - 1, bases[head - CLIP : head]] += 1
            if last == "S" and tail >= CLIP:
                end = int(pos) - 1 + sum(size for size, kind in steps if kind in "MDN=X")
                clips[chrom, end, bases[-tail:][:CLIP]] += 1
    for (chrom, place, _), count in clips.items():
        depth = pileup.depth.get(chrom, {}).get(place)
        if depth is not None and count >= max(_INDEL_READS, _INDEL_DISCOUNT * limits.vaf * depth):
            yield chrom, place
