"""Step: fit or apply a score, and write its results."""

import pickle
from pathlib import Path

from oncostrat.scores.analysis import Analysis
from oncostrat.scores.reading import read_inputs
from oncostrat.scores.resampling import Trial
from oncostrat.scores.results.bundle import evaluate
from oncostrat.study.scores import Score


def run(
    *,
    score: str,
    settings: Score,
    seed: int,
    published: str | None,
    features: list[Path],
    descriptions: list[Path],
    replicates: list[Path],
    patients: list[Path],
    candidates: Path | None,
    parts: list[Path],
    summary: Path,
) -> None:
    """All outputs are beside `summary`. `published` is given only so that a change reruns this."""
    inputs = read_inputs(
        score,
        settings,
        seed,
        features=features,
        descriptions=descriptions,
        replicates=replicates,
        patients=patients,
        candidates=candidates,
    )

    def resample(analysis: Analysis) -> list[Trial]:
        if not parts:
            return analysis.resample()
        return [trial for part in parts for trial in pickle.loads(part.read_bytes())]

    results = evaluate(inputs, resample)
    results.save(summary.parent)
    print(results.summary["status"], results.summary["message"])
