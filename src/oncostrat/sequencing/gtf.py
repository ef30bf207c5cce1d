"""Read gene models, and choose one transcript for each gene of the panel."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from oncostrat.errors import InputError, suggestion
from oncostrat.sequencing.files import open_lines
from oncostrat.sequencing.panel import GENE_FLANK, Transcript
from oncostrat.sequencing.regions import Regions

_ATTRIBUTE = re.compile(r'(\w+) +"?([^";]*)"?')
_FEATURES = {"transcript", "exon", "CDS", "stop_codon"}
# Best first. GENCODE and Ensembl write underscores, and RefSeq writes spaces.
_TAGS = ("MANE_Select", "Ensembl_canonical", "RefSeq_Select", "appris_principal", "CCDS", "basic")


def gtf_rows(path: Path) -> Iterator[list[str]]:
    with open_lines(path) as lines:
        for number, line in enumerate(lines, 1):
            if line.startswith("#") or not line.strip():
                continue
            cells = line.split("\t")
            if len(cells) < 9 or not (cells[3] + cells[4]).isdecimal() or "ID=" in cells[8][:3]:
                raise InputError(
                    f"{path}, row {number}: this is not GTF, which has nine columns and "
                    'attributes such as gene_id "EGFR". GFF3 is not read.'
                )
            if cells[2] in _FEATURES:
                yield cells


def choose_transcripts(
    path: Path, targets: Regions, overrides: Mapping[str, str]
) -> dict[str, Transcript]:
    """One transcript for each gene that has an exon at or near a target."""
    models, tags = _read_near(path, Regions(targets, 3_000_000))
    by_gene: dict[str, list[Transcript]] = defaultdict(list)
    for model in models:
        by_gene[model.gene].append(model)
    nearby = Regions(targets, GENE_FLANK)
    chosen = {}
    for gene, options in sorted(by_gene.items()):
        # A gene of the pseudoautosomal region is listed on both X and Y.
        contigs = {t.chrom for t in options if nearby.overlap(t.chrom, t.start, t.end)}
        if options := [t for t in options if t.chrom in contigs]:
            chosen[gene] = min(options, key=lambda t: _rank(t, tags[t.name]))
            if gene in overrides:
                chosen[gene] = _named(options, overrides[gene], path)
    if strangers := overrides.keys() - chosen.keys():
        raise InputError(
            *(
                f"sequencing.transcripts: {gene!r} is not a gene of the panel in {path}. "
                f"{suggestion(gene, chosen)}"
                for gene in sorted(strangers)
            )
        )
    return chosen


def _read_near(path: Path, near: Regions) -> tuple[list[Transcript], dict[str, set[str]]]:
    models: dict[tuple[str, str], Transcript] = {}
    tags: dict[str, set[str]] = defaultdict(set)
    for chrom, _, kind, first, last, _, strand, phase, text, *_ in gtf_rows(path):
        start, end = int(first) - 1, int(last)
        if not near.overlap(chrom, start, end):
            continue
        pairs = _ATTRIBUTE.findall(text)
        attributes = dict(pairs)
        if not (name := attributes.get("transcript_id")):
            continue
        if (chrom, name) not in models:
            gene = attributes.get("gene_name") or attributes.get("gene") or attributes["gene_id"]
            models[chrom, name] = Transcript(gene, name, chrom, strand, [], [], [])
            tags[name].update(value.replace(" ", "_") for key, value in pairs if key == "tag")
        model = models[chrom, name]
        if kind == "exon":
            model.exons.append((start, end))
        elif kind == "CDS":
            model.coding.append((start, end, int(phase) if phase.isdecimal() else 0))
        elif kind == "stop_codon":
            model.stop.append((start, end))
    for model in models.values():
        model.coding.sort()
        model.exons = sorted(model.exons) or [(start, end) for start, end, _ in model.coding]
    return [model for model in models.values() if model.exons], tags


def _rank(model: Transcript, tags: set[str]) -> tuple[object, ...]:
    untagged = [not any(tag.startswith(wanted) for tag in tags) for wanted in _TAGS]
    coding = sum(end - start for start, end, _ in model.coding)
    length = sum(end - start for start, end in model.exons)
    return *untagged, -coding, -length, model.name, model.chrom


def _named(options: list[Transcript], wanted: str, path: Path) -> Transcript:
    for model in options:
        if model.name == wanted or model.name.startswith((f"{wanted}.", f"{wanted}_")):
            return model
    raise InputError(
        f"sequencing.transcripts: {path} has no transcript {wanted!r} of {options[0].gene}. "
        f"{suggestion(wanted, (model.name for model in options))}"
    )
