"""The `sequencing` section of the config."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from oncostrat.study.section import InputFile, Name, Section, Several

Share = Annotated[float, Field(ge=0, le=1)]
Kind = Literal["mutation", "gain", "loss"]
Effect = Literal[
    "missense", "nonsense", "frameshift", "inframe", "splice", "start_lost", "stop_lost"
]


class Download(Section):
    download: Name
    """The name of a public reference file, from docs/sequencing/references.md."""


Resource = Annotated[
    Annotated[InputFile, Tag("[file]")] | Annotated[Download, Tag("[download]")],
    Discriminator(lambda value: "[download]" if isinstance(value, dict | Download) else "[file]"),
]
"""A path, or `{download: NAME}`."""


class Coverage(Section):
    tumours: InputFile | None = None
    """Columns `chromosome start end gene`, then each tumour's log2 mean depth."""
    normals: InputFile | None = None
    """The same for normals, at the same targets."""


class Annotation(Section):
    vcf: Resource
    """A VCF such as dbSNP, COSMIC, ClinVar or SIFT's."""
    fields: Several[str] = ["ID"]
    """Its INFO fields, or `ID`. Each becomes a column `<name>_<field>` of variants.tsv."""


class Filters(Section):
    min_depth: int = Field(20, ge=1)
    """Fragments that must cover a variant. A base with fewer does not count as covered."""
    min_base_quality: int = Field(25, ge=0, le=60)
    """Bases under this quality are not counted."""
    min_mapping_quality: int = Field(20, ge=0, le=60)
    """Reads under this mapping quality are not counted."""
    min_vaf: Share = 0.02
    """The least allele fraction outside hotspots."""
    min_reads: int = Field(5, ge=1)
    """The fewest supporting fragments outside hotspots."""
    hotspot_min_vaf: Share = 0.01
    """The least allele fraction at a hotspot."""
    hotspot_min_reads: int = Field(3, ge=1)
    """The fewest supporting fragments at a hotspot."""
    hotspot_recurrences: int = Field(20, ge=0)
    """A listed variant that has a count is a hotspot when the count is over this."""
    min_strand_share: float = Field(0.1, ge=0, le=0.5)
    """The least share of supporting reads on the rarer strand."""
    max_population_frequency: float = Field(0.01, ge=0.0001, le=1)
    """Variants more common than this in any `population` file are germline."""
    normals_min_reads: int = Field(3, ge=1)
    """A normal shows a variant when it has this many supporting fragments..."""
    normals_min_vaf: Share = 0.01
    """...and an allele fraction over this."""
    normals_max_share: Share = 0.2
    """A variant that more than this share of other patients' normals show is an artefact."""
    deamination: bool = True
    """Remove C>T and G>A changes that come from one strand of the DNA, as formalin damage does."""


class CopyNumber(Section):
    gain: float = Field(0.55, gt=0)
    """The least log2 ratio of a gain. A noisy gene or sample needs more."""
    loss: float = Field(-0.5, lt=0)
    """The greatest log2 ratio of a loss. A noisy gene or sample needs less."""
    z: float = Field(3.0, ge=0)
    """How many standard errors a gain or loss must lie from zero."""
    components: int | None = Field(None, ge=0)
    """Principal components to remove. By default the normals decide."""
    min_normals: int = Field(3, ge=3)
    """With fewer usable normals, copy number is missing."""


class Quality(Section):
    gene_covered: float = Field(0.9, gt=0, le=1)
    """The share of a gene's targeted bases that must reach `min_depth` for it to be wild type."""
    sample_covered: Share = 0.02
    """A sample fails when a smaller share of all targeted bases reaches `min_depth`."""
    max_contamination: Share = 0.1
    """A sample fails when more than this share of its DNA is another person's."""
    allow_empty_vcf: bool = False
    """Take a VCF with a header and no records as wild type, instead of leaving its sample out."""


class Alteration(Section):
    gene: str
    """The gene's symbol."""
    kinds: Several[Kind] = Field(["mutation"], min_length=1)
    """The feature is 1 if any of these is present, and 0 only if all were measured."""
    effects: Several[Effect] = []
    """Count only mutations with these effects. By default every change of the protein counts."""
    exons: Several[Annotated[int, Field(ge=1)]] = []
    """Count only mutations in these exons of the gene's transcript."""


class Sequencing(Section):
    samples: InputFile | None = None
    """A sheet of `sample`, `patient`, `role`, and `fastq_1` + `fastq_2`, `bam`, `vcf` or `maf`."""
    maf: InputFile | None = None
    """A cohort's somatic mutations. Every sample in it is taken as a tumour."""
    coverage: Coverage = Coverage()
    """Ready depth tables for copy number."""
    reference: Resource | None = None
    """The genome, as FASTA. Reads, VCFs and MAFs need it, with `targets` and `genes`."""
    targets: InputFile | None = None
    """The panel, as BED."""
    genes: Resource | None = None
    """Gene models, as GTF."""
    transcripts: dict[str, str] = {}
    """A transcript id by gene, in place of MANE Select or the GTF's canonical one."""
    hotspots: InputFile | None = None
    """A table of `chrom pos ref alt` and an optional `count`, or a VCF."""
    population: Several[Resource] = []
    """VCFs with allele frequencies in INFO/AF."""
    known_sites: Several[Resource] = []
    """VCFs of known variants. Giving any turns on GATK's base quality recalibration."""
    repeats: InputFile | None = None
    """A BED of repeats. Variants in them are filtered."""
    annotations: dict[Name, Annotation] = {}
    """VCFs whose fields are copied to matching variants."""
    library: Literal["capture", "amplicon"] = "capture"
    """Amplicon libraries skip duplicate marking."""
    preset: Literal["default", "paper"] = "default"
    """`paper` trims with Trimmomatic and marks duplicates with Picard."""
    trimmer: Literal["fastp", "trimmomatic"] | None = None
    """In place of the preset's."""
    aligner: Literal["bwa", "minimap2"] = "bwa"
    """BWA-MEM, or the faster minimap2."""
    duplicates: Literal["samtools", "picard"] | None = None
    """The duplicate marker, in place of the preset's."""
    padding: int = Field(2, ge=0, le=200)
    """Bases beside each target in which variants are called too. 2 takes in the splice sites."""
    filters: Filters = Filters()
    """What a variant must meet to pass."""
    copy_number: CopyNumber = CopyNumber()
    """How gains and losses are called."""
    qc: Quality = Quality()
    """When a sample or a gene counts as not measured."""
    alterations: dict[Name, Alteration] = {}
    """Further features, beside `<GENE>_mutation`, `_gain`, `_loss` and the two built-in rules."""

    @property
    def chosen_trimmer(self) -> str:
        return self.trimmer or ("trimmomatic" if self.preset == "paper" else "fastp")

    @property
    def chosen_marker(self) -> str | None:
        if self.library == "amplicon":
            return None
        return self.duplicates or ("picard" if self.preset == "paper" else "samtools")

    @model_validator(mode="after")
    def _has_samples(self) -> Self:
        if not (self.samples or self.maf or self.coverage.tumours):
            raise ValueError("there are no tumours. Give `samples`, `maf` or `coverage.tumours`.")
        if self.library == "amplicon" and self.duplicates:
            raise ValueError("amplicon reads all look like duplicates. Remove `duplicates`.")
        return self
