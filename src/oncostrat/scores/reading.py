"""Read a score's inputs from a study's results."""

from pathlib import Path

import pandas as pd

from oncostrat.scores.cohort import Source, read_candidates
from oncostrat.scores.gathering import Inputs
from oncostrat.scores.method import method_of
from oncostrat.study.patients import TRAINING
from oncostrat.study.scores import Score
from oncostrat.study.sources import SourceDescription
from oncostrat.tables import read_features, read_result


def read_inputs(
    name: str,
    settings: Score,
    seed: int,
    *,
    features: list[Path],
    descriptions: list[Path],
    replicates: list[Path],
    patients: list[Path],
    candidates: Path | None,
) -> Inputs:
    contours = {path.name.split(".")[0]: read_result(path) for path in replicates}
    sources = {
        source: Source(
            read_features(table),
            SourceDescription.model_validate_json(sidecar.read_bytes()),
            contours.get(source),
        )
        for source, table, sidecar in zip(settings.sources, features, descriptions, strict=True)
    }
    return Inputs(
        name,
        settings,
        method_of(name, settings),
        seed,
        sources,
        [_read_patients(path) for path in patients],
        read_candidates(candidates) if candidates else None,
    )


def _read_patients(path: Path) -> pd.DataFrame:
    """A dataset's own table names it as the cohort. It trains, unless `validate` says otherwise."""
    table = read_result(path)
    return table if path == Path("results/patients.tsv") else table.assign(cohort=TRAINING)
