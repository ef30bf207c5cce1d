"""The methods text, from what ran."""

from collections import Counter

from oncostrat.sequencing.records import CopySummary
from oncostrat.sequencing.samples import Sample
from oncostrat.study.sequencing import Sequencing

_CITATIONS = {
    "fastp": "Chen S, et al. fastp. Bioinformatics 2018;34:i884",
    "Trimmomatic": "Bolger AM, et al. Trimmomatic. Bioinformatics 2014;30:2114",
    "BWA-MEM": "Li H. BWA-MEM. arXiv:1303.3997, 2013",
    "minimap2": "Li H. Minimap2. Bioinformatics 2018;34:3094",
    "samtools": "Danecek P, et al. SAMtools and BCFtools. GigaScience 2021;10:giab008",
    "GATK": "McKenna A, et al. The Genome Analysis Toolkit. Genome Res 2010;20:1297",
    "VarScan": "Koboldt DC, et al. VarScan 2. Genome Res 2012;22:568",
    "SnpEff": "Cingolani P, et al. SnpEff. Fly 2012;6:80",
}
_INPUTS = {"fastq": "FASTQ", "bam": "BAM or CRAM", "vcf": "VCF", "maf": "a MAF"}


def describe(
    settings: Sequencing, samples: list[Sample], programs: dict[str, str], copies: CopySummary
) -> dict[str, object]:
    """`samples` are those that passed."""
    tumours: Counter[str] = Counter(sample.source for sample in samples if sample.role == "tumour")
    text = []
    if entered := [
        f"{tumours[kind]:,} from {name}" for kind, name in _INPUTS.items() if tumours[kind]
    ]:
        text.append(f"Tumours entered as follows: {', '.join(entered)}.")
        text[0] += _reads(settings, tumours["fastq"] > 0, programs) if "VarScan" in programs else ""
        text.append(_filters(settings, samples, programs))
    for normals, components, gc in copies.models:
        c = settings.copy_number
        text.append(
            f"Copy number was estimated from target depths against {normals} normals, after "
            f"{'GC correction and ' * gc}a robust fit of {components} principal components. A gene "
            f"was gained at a log2 ratio of {c.gain:g} or more and lost at {c.loss:g} or less, if "
            f"that was also {c.z:g} standard errors from zero."
        )
    text.append(
        "A gene counted as mutated if a passing variant changed its protein or a splice site. "
        "Alterations that were not measured were left missing."
    )
    citations = [reference for name, reference in _CITATIONS.items() if name in programs]
    return {"text": text, "programs": programs, "citations": citations}


def _reads(settings: Sequencing, from_fastq: bool, programs: dict[str, str]) -> str:
    text = ""
    if from_fastq:
        trimmer = settings.chosen_trimmer.replace("trim", "Trim")
        aligner = "BWA-MEM" if settings.aligner == "bwa" else "minimap2"
        text += f" Reads were trimmed with {trimmer} and aligned with {aligner}."
    if marker := settings.chosen_marker:
        text += f" Duplicates not yet marked were marked with {marker.replace('pic', 'Pic')}."
    if "GATK" in programs:
        text += " Base qualities were recalibrated with GATK."
    return (
        f"{text} Candidates from VarScan 2 and from soft-clipped reads were recounted against the "
        "reference and variant haplotypes, in fragments, at base quality "
        f"{settings.filters.min_base_quality} or more."
    )


def _filters(settings: Sequencing, samples: list[Sample], programs: dict[str, str]) -> str:
    f, text = settings.filters, ""
    with_reads = any(sample.has_reads for sample in samples)
    if with_reads or any(sample.source == "vcf" for sample in samples):
        text = (
            f"A variant needed a depth of {f.min_depth}, {f.min_reads} supporting fragments and an "
            f"allele fraction of {100 * f.min_vaf:g}%"
        )
        if settings.hotspots:
            text += f" ({f.hotspot_min_reads} and {100 * f.hotspot_min_vaf:g}% at hotspots)"
        text += ", with reads on both strands. "
    normals = sum(sample.role == "normal" and sample.source != "coverage" for sample in samples)
    removed = {
        f"over {100 * f.max_population_frequency:g}% in the population": settings.population,
        "in the matched normal": normals,
        f"in over {100 * f.normals_max_share:g}% of other patients' normals": normals,
        "in repeats": settings.repeats,
        "with the read orientation of deamination": f.deamination and with_reads,
    }
    if applied := [what for what, used in removed.items() if used]:
        text += f"Variants were removed if they were {'; '.join(applied)}. "
    return text + "Variants were annotated on one transcript per gene with SnpEff." * (
        "SnpEff" in programs
    )
