"""Simulated paired reads from a capture panel, for the demo, tests, validation and benchmarks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oncostrat.sequencing.alleles import Variant, apply_edits
from oncostrat.sequencing.files import create_gzip
from oncostrat.sequencing.regions import Region

Bases = NDArray[np.uint8]

_ADAPTERS = (b"AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC", b"AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGT")
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
_ACGT = np.frombuffer(b"ACGT", np.uint8)
# An Illumina run's binned qualities, and how common each is. Errors come at the stated rates.
_QUALITIES = np.repeat(np.array([37, 32, 27, 14], np.uint8), [206, 32, 10, 8])


@dataclass(frozen=True)
class Library:
    depth: float = 500
    """Distinct fragments whose reads cover a targeted base."""
    insert: int = 250
    read_length: int = 150
    duplicates: float = 0.08
    gc_bias: float = 0.0
    """Log2 depth gained for 10 points more GC."""
    deamination: Mapping[Variant, float] = field(default_factory=dict)
    """C>T or G>A sites, each with the share of the C strand's molecules that is damaged."""
    amplicon: bool = False
    """Every fragment is exactly its target and 25 bases on each side."""


def write_reads(
    stem: Path,
    rng: np.random.Generator,
    contigs: Mapping[str, str],
    targets: Sequence[Region],
    variants: Mapping[Variant, float],
    library: Library,
    log2_ratios: Mapping[str, float] | None = None,
) -> tuple[Path, Path]:
    """Write `<stem>_1.fastq.gz` and `_2`. Each fragment has a variant with the chance given.

    `log2_ratios` changes the depth of whole contigs.
    """
    on_contig: dict[str, dict[Variant, float]] = defaultdict(dict)
    for variant, vaf in sorted(variants.items()):
        on_contig[variant.chrom][variant] = vaf
    paths = Path(f"{stem}_1.fastq.gz"), Path(f"{stem}_2.fastq.gz")
    written = 0
    with create_gzip(paths[0]) as first, create_gzip(paths[1]) as second:
        for target in targets:
            chrom = target[0]
            ratio = (log2_ratios or {}).get(chrom, 0.0)
            made = list(_fragments(rng, contigs[chrom], target, on_contig[chrom], library, ratio))
            made += [fragment for fragment in made if rng.random() < library.duplicates]
            mates = made, [fragment.translate(_COMPLEMENT)[::-1] for fragment in made]
            for stream, strands, adapter in zip((first, second), mates, _ADAPTERS, strict=True):
                stream.write(_sequenced(rng, strands, adapter, library.read_length, written))
            written += len(made)
    return paths


def _fragments(
    rng: np.random.Generator,
    contig: str,
    target: Region,
    variants: Mapping[Variant, float],
    library: Library,
    log2_ratio: float,
) -> Iterator[bytes]:
    """Each as the strand that read 1 copies."""
    chrom, start, end = target
    margin = 25 if library.amplicon else 2 * library.insert
    origin = max(0, start - margin)
    reference = contig[origin : end + margin]
    inside = range(origin + 1, origin + len(reference))
    near = [v for v in variants if v.chrom == chrom and v.pos in inside and v.span[1] in inside]
    damage = [v for v in library.deamination if v.chrom == chrom and v.pos in inside]
    flanked = contig[max(0, start - 50) : end + 50]
    gc = (flanked.count("G") + flanked.count("C")) / len(flanked)
    depth = library.depth * 2 ** (log2_ratio + library.gc_bias * 10 * (gc - 0.5))
    per_base = depth / min(library.insert, 2 * library.read_length)
    count = rng.poisson(depth if library.amplicon else per_base * (end - start + 2 * margin))
    sizes = rng.normal(library.insert, library.insert / 5, count).clip(60, margin).astype(int)
    starts = rng.integers(start - margin, end + margin, count) - origin
    flipped = rng.random(count) < 0.5
    chances = [variants[v] for v in near] + [library.deamination[v] for v in damage]
    carried = rng.random((count, len(chances))) < chances
    # Damage is on the strand with the C, so reads show it in one orientation.
    carried[:, len(near) :] &= flipped[:, None] == np.array([v.ref == "G" for v in damage], bool)
    edits = [variant.change for variant in near + damage]
    molecules: dict[bytes, bytes] = {}
    for at, size, flip, has in zip(starts.tolist(), sizes.tolist(), flipped, carried, strict=True):
        if not (library.amplicon or (at >= 0 and start - size < at + origin < end)):
            continue
        if (key := has.tobytes()) not in molecules:
            chosen = sorted(edit for edit, present in zip(edits, has, strict=True) if present)
            molecules[key] = apply_edits(reference, origin, chosen).encode()
        fragment = molecules[key] if library.amplicon else molecules[key][at : at + size]
        yield fragment.translate(_COMPLEMENT)[::-1] if flip else fragment


def _sequenced(
    rng: np.random.Generator, strands: list[bytes], adapter: bytes, length: int, first: int
) -> bytes:
    joined = b"".join((strand + adapter)[:length].ljust(length, b"A") for strand in strands)
    bases = np.frombuffer(joined, np.uint8).copy()
    quality = _QUALITIES[rng.integers(256, size=len(bases), dtype=np.uint8)]
    error_rates = (10 ** (-np.arange(41) / 10)).astype(np.float32)
    wrong = np.flatnonzero(rng.random(len(bases), dtype=np.float32) < error_rates[quality])
    bases[wrong] = _ACGT[
        (np.searchsorted(_ACGT, bases[wrong]) + rng.integers(1, 4, len(wrong))) % 4
    ]
    called, scores = bases.tobytes(), (quality + 33).tobytes()
    return b"".join(
        b"@r%d\n%s\n+\n%s\n" % (first + number, called[at : at + length], scores[at : at + length])
        for number, at in enumerate(range(0, len(called), length))
    )
