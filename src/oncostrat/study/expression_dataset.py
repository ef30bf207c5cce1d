"""One expression dataset in the config. Each base class holds what one step needs."""

from typing import Annotated, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from oncostrat.errors import listing
from oncostrat.study.outcomes import Endpoint, level_key
from oncostrat.study.section import InputFile, Name, Section, Several

_Upper = BeforeValidator(lambda v: v.strip().upper() if isinstance(v, str) else v)
_Lower = BeforeValidator(lambda v: v.strip().lower() if isinstance(v, str) else v)

Label = Annotated[str, BeforeValidator(lambda v: str(v).lower() if isinstance(v, bool) else v)]
Platform = Annotated[str, Field(pattern=r"^GPL\d+$"), _Upper]
Scale = Literal[
    "counts",
    "estimated_counts",
    "fpkm",
    "tpm",
    "cpm",
    "log2_fpkm",
    "log2_tpm",
    "log2_cpm",
    "intensity",
    "log2",
]
Units = Literal["fpkm", "tpm", "cpm"]
Method = Literal["exact", "lrt", "ql", "moderated_t"]

GDC_SURVIVAL = Endpoint(time="os_days", event="vital_status", unit="days")

Part = TypeVar("Part", bound=Section)


class Source(Section):
    geo: Annotated[str, Field(pattern=r"^GSE\d+$"), _Upper] | None = None
    """A GEO series, such as GSE37745."""
    gdc: Annotated[str, Field(pattern=r"^[A-Z0-9][A-Z0-9._-]*$"), _Upper] | None = None
    """A GDC project, such as TCGA-LUAD."""
    matrix: InputFile | None = None
    """A table of genes by samples, or a GEO series matrix or SOFT family file."""
    gdc_files: InputFile | None = None
    """A folder of STAR counts downloaded from the GDC. Needs `gdc_sheet`."""
    gdc_sheet: InputFile | None = None
    """The GDC's sample sheet for `gdc_files`."""
    scale: Annotated[Scale, _Lower] | None = None
    """What the values are; `intensity` and `log2` are arrays. Required for a table."""
    units: Annotated[Units, _Lower] | None = None
    """For RNA-seq from the GDC or GEO: features are log2 of this + 1. Default: `fpkm`."""
    platform: Several[Platform] = []
    """For a GEO series on several platforms: those to use. They are joined on shared genes."""
    annotation: InputFile | None = None
    """The probes' genes: a GEO .annot or SOFT file, or a table of ids and symbols."""
    collapse: Literal["highest", "highest_mean"] = "highest"
    """A gene's value: its highest probe in each sample, or the probe with the highest mean."""
    gene_types: Several[str] = ["protein_coding"]
    """For the GDC: the GENCODE gene types to keep, or `all`."""

    @property
    def from_gdc(self) -> bool:
        return bool(self.gdc or self.gdc_files)


class Description(Section):
    samples: InputFile | None = None
    """A row per sample, or a GEO series file. Only the samples in it are used."""
    sample: str | None = None
    """The column of `samples` with the matrix's sample names. Default: the one that has them."""


class Group(Section):
    field: str
    """The sample field that holds the groups."""
    case: Several[Label] = Field(min_length=1)
    """The values that mark cases. `*` is any text. A positive log2FC means higher in cases."""
    control: Several[Label] = Field(min_length=1)
    """The values that mark controls. Samples in neither group are not compared."""

    @model_validator(mode="after")
    def _sides_differ(self) -> Self:
        if shared := set(map(level_key, self.case)) & set(map(level_key, self.control)):
            raise ValueError(f"{listing(shared)} is both `case` and `control`. Keep it in one.")
        return self


class Selection(Section):
    patient: str | None = None
    """The sample field with the patient's id. Default: `patient`, a TCGA barcode, or the sample."""
    subset: dict[str, Several[Label]] = {}
    """Use only samples with one of these values in each of these fields. `*` is any text."""
    exclude: Several[str] = []
    """Samples to leave out."""
    group: Group | None = None
    """Two groups to compare by differential expression."""
    tumours: dict[str, Several[Label]] | Literal["all", "none"] | None = None
    """The samples that are patients' tumours: `all`, `none`, or fields and values."""


class Differential(Section):
    method: Method | None = None
    """edgeR's `exact` (default for counts), `lrt` or `ql` (default with covariates), or
    `moderated_t` (default otherwise). On an array, edgeR's tests take linear intensities."""
    covariates: Several[str] = []
    """Sample fields to adjust for, such as `patient` for pairs."""
    trend: bool | None = None
    """Let the moderated t's prior variance follow the mean. Default: for RNA-seq, not arrays."""
    replicates: str | None = None
    """Samples that share this field stay on one side of the classifier's splits. Default: the
    `cell line` field, or else the patient. `sample` splits replicates, as the paper does."""

    @model_validator(mode="after")
    def _exact_is_unadjusted(self) -> Self:
        if self.method == "exact" and self.covariates:
            raise ValueError("the exact test takes no covariates. Use `method: ql` or `lrt`.")
        return self


class Outcomes(Section):
    clinical: InputFile | None = None
    """A row per patient, with outcomes and covariates; or the GDC's clinical JSON or table."""
    endpoints: dict[Name, Endpoint] = {}
    """Survival endpoints, from `clinical` or the sample fields. GDC records give `os` unasked."""
    covariates: Several[str] = []
    """Clinical variables, from `clinical` or the sample fields."""


class Dataset(Outcomes, Selection, Description, Source):
    de: Differential = Differential()
    """How `group` is tested."""

    def part(self, kind: type[Part]) -> Part:
        """The settings of one base class alone, so that the others rerun nothing."""
        return kind(**{name: getattr(self, name) for name in kind.model_fields})

    @property
    def outcomes(self) -> Outcomes:
        has_records = self.gdc or (self.gdc_files and self.clinical)
        implied = {"os": GDC_SURVIVAL} if has_records else {}
        return self.part(Outcomes).model_copy(update={"endpoints": self.endpoints or implied})

    @property
    def endpoint_names(self) -> list[str]:
        return list(self.outcomes.endpoints)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        sources = [key for key in ("geo", "gdc", "matrix", "gdc_files") if getattr(self, key)]
        if len(sources) != 1:
            raise ValueError("give exactly one of `geo`, `gdc`, `matrix` and `gdc_files`.")
        if bool(self.gdc_files) != bool(self.gdc_sheet):
            raise ValueError("`gdc_files` and `gdc_sheet` go together. Give both.")
        if self.from_gdc:
            unused = {"scale", "platform", "annotation", "collapse"}
        else:
            unused = {"gene_types", "units"} if self.matrix else {"gene_types"}
        if given := sorted(unused & self.model_fields_set):
            raise ValueError(f"{listing(given)} does not apply to `{sources[0]}`. Remove it.")
        if "de" in self.model_fields_set and not self.group:
            raise ValueError("`de` needs a `group` to compare. Add one.")
        return self
