"""The `expression` section of the config."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from oncostrat.errors import listing, suggestion
from oncostrat.study.expression_dataset import Dataset
from oncostrat.study.section import InputFile, Name, Section, Several

_FIRST_MATCH = Field(union_mode="left_to_right")

# The names are those of resources/gene_sets.yaml; anything else is a path.
GeneSets = Annotated[
    Literal["hallmark", "kegg", "reactome", "go_bp", "go_cc", "go_mf"] | InputFile, _FIRST_MATCH
]
Address = Annotated[str, Field(pattern=r"^https?://"), AfterValidator(lambda url: url.rstrip("/"))]


class Services(Section):
    geo_files: Address = "https://ftp.ncbi.nlm.nih.gov/geo"
    """Serves series matrices and .annot files."""
    geo_web: Address = "https://www.ncbi.nlm.nih.gov/geo"
    """Serves SOFT platform records and NCBI's RNA-seq counts."""
    gdc: Address = "https://api.gdc.cancer.gov"
    """The GDC's API."""
    references: Address | None = None
    """A mirror with the gene sets, signatures and gene names, under their own file names."""


class Thresholds(Section):
    p: float = Field(0.05, gt=0, le=1)
    """A gene differs if its p-value is under this."""
    fdr: float | None = Field(None, gt=0, le=1)
    """If given, its false discovery rate must also be under this."""
    log2fc: float = Field(0.5, ge=0)
    """Its absolute log2 fold change must also be over this."""


class Discovery(Thresholds):
    datasets: Several[Name] = Field(min_length=1)
    """Genes that differ in the same direction in all of these become the candidates."""


class Enrichment(Section):
    gene_sets: Several[GeneSets] = Field(min_length=1)
    """`hallmark`, `kegg`, `reactome`, `go_bp`, `go_cc`, `go_mf`, or paths of GMT files."""
    min_size: int = Field(5, ge=1)
    """Sets with fewer measured genes are not tested."""
    max_size: int = Field(500, ge=1)
    """Sets with more measured genes are not tested."""


class Classifier(Section):
    score: Name
    """The score whose genes the random forest uses."""
    train: Several[Name] = []
    """Datasets to split into training and internal test samples. Default: those of `discovery`."""
    external: Several[Name] = []
    """Datasets that only test."""
    internal_test: float = Field(0.5, ge=0, lt=1)
    """The share of each group of each `train` dataset that is held out."""
    pooled: bool = False
    """The paper's way: test samples join differential expression and ComBat. AUC is inflated."""
    trees: int = Field(500, ge=1, le=100_000)
    """The size of the forest."""
    folds: int = Field(3, ge=2)
    """Cross-validation folds for choosing the number of genes tried at each split."""


class Estimate(Section):
    gene_sets: Annotated[Literal["estimate_sets"] | InputFile, _FIRST_MATCH] = "estimate_sets"
    """A GMT file with a stromal and an immune set."""
    common_genes: Annotated[Literal["estimate_genes"] | InputFile, _FIRST_MATCH] | None = (
        "estimate_genes"
    )
    """A table with the `GeneSymbol` of each gene to rank. `null` ranks all that were measured."""


class Microenvironment(Section):
    score: Name | None = None
    """The score whose risk groups are compared. Absent: the values are only measured."""
    datasets: Several[Name] = []
    """The datasets whose tumours are measured. Default: those that the score uses."""
    estimate: Estimate | None = Estimate()
    """ESTIMATE's stromal, immune and purity scores. `null` leaves them out."""
    signature: Annotated[Literal["til10"] | InputFile, _FIRST_MATCH] | None = "til10"
    """`til10`, or a table of genes by cell types such as LM22. `null` leaves fractions out."""
    checkpoints: Several[str] = ["CD274", "PDCD1", "CTLA4", "HAVCR2", "LAG3", "TIGIT"]
    """Genes whose expression is compared too."""

    @model_validator(mode="after")
    def _has_tumours(self) -> Self:
        if not (self.score or self.datasets):
            raise ValueError("name a `score`, or the `datasets` to measure.")
        return self


def _bare(key: str) -> BeforeValidator:
    """Lets a section be written as the value of its main key alone."""

    def wrap(value: Any) -> Any:
        return {key: value} if isinstance(value, str | list) else value

    return BeforeValidator(wrap)


class Expression(Section):
    datasets: dict[Name, Dataset] = Field(min_length=1)
    """Datasets, by a name of your choice."""
    gene_names: Annotated[Literal["auto", "hgnc", "none"] | InputFile, _FIRST_MATCH] = "auto"
    """HGNC's table, which turns ids and old symbols into current ones: `hgnc`, `none` or a path.
    `auto` is `hgnc` if any dataset is downloaded, and else `none`."""
    discovery: Annotated[Discovery | None, _bare("datasets")] = None
    """The datasets that give the `lasso` recipe its candidates, with any thresholds."""
    enrichment: Annotated[Enrichment | None, _bare("gene_sets")] = None
    """Over-representation of gene sets among the genes that differ."""
    classifier: Annotated[Classifier | None, _bare("score")] = None
    """A random forest that tells cases from controls by a score's genes."""
    microenvironment: Annotated[Microenvironment | None, _bare("score")] = None
    """Stroma, immune cells and checkpoint genes by risk group, and survival by each gene."""
    services: Services = Services()
    """Where downloads come from."""

    @property
    def compared(self) -> list[str]:
        """The datasets with a `group`."""
        return [name for name, dataset in self.datasets.items() if dataset.group]

    @property
    def classifier_train(self) -> list[str]:
        if not self.classifier:
            return []
        return self.classifier.train or (self.discovery.datasets if self.discovery else [])

    @model_validator(mode="after")
    def _names_are_datasets(self) -> Self:
        discovery = self.discovery.datasets if self.discovery else []
        external = self.classifier.external if self.classifier else []
        measured = self.microenvironment.datasets if self.microenvironment else []
        grouped = {"discovery": discovery, "classifier": [*self.classifier_train, *external]}
        for key, names in (grouped | {"microenvironment": measured}).items():
            for name in names:
                if name not in self.datasets:
                    hint = suggestion(name, self.datasets)
                    raise ValueError(f"`{key}` names no dataset {name!r}. {hint}")
                if names.count(name) > 1:
                    raise ValueError(f"`{key}` uses dataset {name!r} twice. Use it once.")
                if key in grouped and name not in self.compared:
                    raise ValueError(f"`{key}` needs dataset {name!r} to have a `group`. Add one.")
        if self.classifier and not self.classifier_train:
            raise ValueError("`classifier` has no datasets to train on. Name them in `train`.")
        if seen := [name for name in external if name in discovery]:
            raise ValueError(
                f"{listing(seen)} chooses the genes in `discovery`, so it cannot be the "
                "classifier's external test. Use it for one of the two."
            )
        if self.enrichment and not self.compared:
            raise ValueError("`enrichment` needs a dataset with a `group`. Add one.")
        return self
