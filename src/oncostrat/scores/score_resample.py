"""Step: one job's share of a score's reruns."""

import pickle
from contextlib import suppress
from pathlib import Path

from oncostrat.errors import InputError
from oncostrat.scores.analysis import analyse
from oncostrat.scores.gathering import gather
from oncostrat.scores.method import effort_of
from oncostrat.scores.reading import read_inputs
from oncostrat.study.scores import Score


def run(
    *,
    score: str,
    settings: Score,
    seed: int,
    published: str | None,
    part: int,
    features: list[Path],
    descriptions: list[Path],
    replicates: list[Path],
    patients: list[Path],
    candidates: Path | None,
    trials: Path,
) -> None:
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
    done = []
    with suppress(InputError):  # The `score` step meets the same error, and reports it.
        done = analyse(inputs, gather(inputs)).resample(
            part, effort_of(inputs.method, settings).jobs
        )
    trials.write_bytes(pickle.dumps(done))
