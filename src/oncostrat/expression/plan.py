"""Which files the expression rules need. The Snakefile imports this, so it stays light."""

from functools import cache
from pathlib import Path

from ruamel.yaml import YAML

from oncostrat.bundled import RESOURCES
from oncostrat.study.config import Study
from oncostrat.study.expression import Expression, Thresholds

REFERENCES = "work/expression/_references"


@cache
def registry() -> dict[str, dict[str, str]]:
    return dict(YAML(typ="safe", pure=True).load(RESOURCES / "gene_sets.yaml"))


def _entry(file_name: str) -> dict[str, str]:
    return next(entry for entry in registry().values() if entry["url"].endswith(f"/{file_name}"))


def reference_url(settings: Expression, file_name: str) -> str:
    mirror = settings.services.references
    return f"{mirror}/{file_name}" if mirror else _entry(file_name)["url"]


def reference_checksum(file_name: str) -> str | None:
    return _entry(file_name)["sha256"]


def reference(choice: str | Path | None) -> list[str]:
    """A rule's optional input: the user's file, or the download of a name in the registry."""
    if isinstance(choice, str):
        return [f"{REFERENCES}/{registry()[choice]['url'].rpartition('/')[2]}"]
    return [str(choice)] if choice else []


def gene_names(settings: Expression) -> list[str]:
    choice = settings.gene_names
    if choice == "auto":
        downloads = any(dataset.geo or dataset.gdc for dataset in settings.datasets.values())
        choice = "hgnc" if downloads else "none"
    return reference(None if choice == "none" else choice)


def download(settings: Expression, name: str, *services: str) -> list[str]:
    dataset = settings.datasets[name]
    used = [service for service in services or ("geo", "gdc") if getattr(dataset, service)]
    return [f"work/expression/{name}/{service}" for service in used]


def labelled_downloads(settings: Expression) -> list[tuple[str, Path]]:
    """For provenance: what each accession came to on the day."""
    return [
        (f"expression.datasets.{name}: {dataset.geo or dataset.gdc}", Path(folder))
        for name, dataset in settings.datasets.items()
        for folder in download(settings, name)
    ]


def source_files(settings: Expression, name: str) -> list[Path]:
    dataset = settings.datasets[name]
    given = (dataset.matrix, dataset.annotation, dataset.gdc_files, dataset.gdc_sheet)
    return [path for path in given if path]


def is_of_patients(study: Study, name: str) -> bool:
    """Whether a dataset has outcomes, or a score joins it to the patient table."""
    assert study.expression
    joined = study.patients and any(name in score.features for score in study.scores.values())
    return bool(joined or study.expression.datasets[name].endpoint_names)


def split(study: Study, name: str) -> tuple[float, int, bool] | None:
    settings = study.expression
    if not (settings and settings.classifier and name in settings.classifier_train):
        return None
    return settings.classifier.internal_test, study.seed, settings.classifier.pooled


def thresholds(settings: Expression) -> Thresholds:
    chosen = settings.discovery or Thresholds()
    return Thresholds(p=chosen.p, fdr=chosen.fdr, log2fc=chosen.log2fc)


def collection_names(settings: Expression) -> list[str]:
    choices = settings.enrichment.gene_sets if settings.enrichment else []
    return [
        choice if isinstance(choice, str) else choice.name.removesuffix(".gz").removesuffix(".gmt")
        for choice in choices
    ]


def score_datasets(study: Study, score: str) -> list[str]:
    """The expression datasets that give a score its features."""
    datasets = study.expression.datasets if study.expression else {}
    return [name for name in study.scores[score].sources if name in datasets]


def measured(study: Study) -> list[str]:
    """The datasets whose microenvironment is measured."""
    wanted = study.expression.microenvironment if study.expression else None
    if wanted is None:
        return []
    return wanted.datasets or (score_datasets(study, wanted.score) if wanted.score else [])


def notes(study: Study) -> dict[str, str]:
    """Each step's file of methods text, with the heading that it goes under."""
    settings = study.expression
    assert settings
    found = {}
    for name, dataset in settings.datasets.items():
        accession = dataset.geo or dataset.gdc
        steps = {"features": True, "de": dataset.group, "composition": name in measured(study)}
        for step in filter(steps.get, steps):
            heading = f"Dataset {name}" + (f" ({accession})" if accession else "")
            found[f"work/expression/{name}/{step}.json"] = heading
    if settings.discovery:
        found["work/expression/candidates.json"] = "Discovery"
    if settings.enrichment:
        found["work/expression/enrichment.json"] = "Enrichment"
    return found
