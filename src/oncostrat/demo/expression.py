"""Synthetic expression: tumours, three sets of cell lines, gene sets and an immune signature."""

from pathlib import Path

import numpy as np
import pandas as pd

from oncostrat.stats.arrays import Floats
from oncostrat.tables import write_table


def _named(stem: str, count: int) -> list[str]:
    return [f"{stem}{number + 1}" for number in range(count)]


# Up or down in resistant cells, and in tumours in step with `resistance`.
UP, DOWN = _named("RESIST", 15), _named("SENSE", 15)
# Up in resistant cells only: candidates that the survival screen should drop.
BYSTANDERS = _named("CULTURE", 30)
STROMAL, IMMUNE = _named("STROMA", 40), _named("LEUKO", 40)
CHECKPOINTS = ["CD274", "PDCD1", "CTLA4", "HAVCR2", "LAG3", "TIGIT"]
MARKERS = {
    "B cells": _named("BMARK", 12),
    "CD8 T cells": _named("TMARK", 12),
    "NK cells": _named("NKMARK", 12),
    "Macrophages": _named("MACMARK", 12),
}
_MARKER_GENES = [gene for genes in MARKERS.values() for gene in genes]
_PLANTED = [*UP, *DOWN, *BYSTANDERS, *STROMAL, *IMMUNE, *CHECKPOINTS, *_MARKER_GENES]
_OTHERS = _named("GENE", 1500 - len(_PLANTED))
GENES = [*_PLANTED, *_OTHERS]


def write(folder: Path, cohort: pd.DataFrame, seed: int) -> None:
    """Resistant tumours also have more stroma, macrophages and CD274, and fewer CD8 T cells."""
    rng = np.random.default_rng([seed, 6])
    baseline = pd.Series(rng.normal(7, 1.6, len(GENES)), GENES)
    baseline[_PLANTED] = rng.normal(7.5, 0.8, len(_PLANTED))
    signature = pd.DataFrame(
        rng.uniform(2, 20, (len(_MARKER_GENES), len(MARKERS))), _MARKER_GENES, list(MARKERS)
    )
    for cell_type, genes in MARKERS.items():
        signature.loc[genes, cell_type] = rng.uniform(300, 1500, len(genes))
    _write_matrix(signature.round(1), folder / "immune_signature.tsv")
    _write_tumours(folder, cohort, baseline, signature, rng)
    for name, each, on_array in (
        ("gefitinib", 24, False),
        ("erlotinib", 24, True),
        ("osimertinib", 15, True),
    ):
        _write_cell_lines(folder, name, each, on_array, baseline, rng)
    _write_gene_sets(folder, rng)


def _write_tumours(
    folder: Path,
    cohort: pd.DataFrame,
    baseline: "pd.Series[float]",
    signature: pd.DataFrame,
    rng: np.random.Generator,
) -> None:
    resistance, count = cohort["resistance"].to_numpy(), len(cohort)
    logs = _around(baseline, list(cohort["patient"]), 0.5, rng)
    logs.loc[UP] += 0.7 * resistance
    logs.loc[DOWN] -= 0.7 * resistance
    logs.loc[STROMAL] += 0.4 * resistance + rng.normal(0, 0.5, count)
    logs.loc[IMMUNE] += rng.normal(0, 0.6, count)
    logs.loc["CD274"] += 0.4 * resistance
    shares = np.exp(
        rng.normal(0, 0.4, (len(MARKERS), count)) + np.outer([0, -0.3, 0, 0.3], resistance)
    )
    fractions = pd.DataFrame(shares / shares.sum(axis=0), signature.columns, logs.columns)
    logs.loc[_MARKER_GENES] = np.log2(signature @ fractions)
    _write_matrix(_sequence(logs, rng), folder / "tumours.tsv")
    write_table(fractions.T.rename_axis("patient").reset_index(), folder / "true_fractions.tsv")


def _write_cell_lines(
    folder: Path,
    name: str,
    each: int,
    on_array: bool,
    baseline: "pd.Series[float]",
    rng: np.random.Generator,
) -> None:
    samples = _named(f"{name}_", 2 * each)
    resistant = np.arange(2 * each) >= each
    # Each laboratory shifts every gene in its own way: the batch effect.
    logs = _around(baseline + rng.normal(0, 0.7, len(GENES)), samples, 0.4, rng)
    programme: Floats = 1.5 * resistant + rng.normal(0, 0.65, 2 * each)
    logs.loc[UP + BYSTANDERS] += programme
    logs.loc[DOWN] -= programme
    logs.loc[rng.choice(_OTHERS, 40, replace=False)] += np.outer(rng.choice([-1, 1], 40), resistant)
    _write_matrix(logs.round(3) if on_array else _sequence(logs, rng), folder / f"{name}.tsv")
    sheet = {
        "sample": samples,
        "cell line": [f"line {number + 1}" for number in range(2 * each)],
        "response": np.where(resistant, "resistant", "sensitive"),
    }
    write_table(pd.DataFrame(sheet), folder / f"{name}_samples.tsv")


def _around(
    baseline: "pd.Series[float]", samples: list[str], sd: float, rng: np.random.Generator
) -> pd.DataFrame:
    noise = rng.normal(0, sd, (len(baseline), len(samples)))
    return pd.DataFrame(baseline.to_numpy()[:, None] + noise, baseline.index, samples)


def _sequence(logs: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    depth = rng.uniform(0.7, 1.5, logs.shape[1])
    return pd.DataFrame(rng.poisson(2 ** logs.to_numpy() * depth), logs.index, logs.columns)


def _write_matrix(values: pd.DataFrame, path: Path) -> None:
    write_table(values.rename_axis("gene").reset_index(), path)


def _write_gene_sets(folder: Path, rng: np.random.Generator) -> None:
    def padded(genes: list[str], count: int) -> list[str]:
        return [*genes, *rng.choice(_OTHERS, count, replace=False)]

    pathways = {
        "Resistance programme": padded(UP[:12], 18),
        "Adaptation to culture": padded(BYSTANDERS[:15], 25),
        "Drug response": padded(DOWN[:12], 18),
        **{f"Random set {n + 1}": list(rng.choice(GENES, 40, replace=False)) for n in range(25)},
    }
    for name, sets in (
        ("pathways", pathways),
        ("estimate", {"Stromal": STROMAL, "Immune": IMMUNE}),
    ):
        rows = ("\t".join([title, "synthetic", *genes]) + "\n" for title, genes in sets.items())
        (folder / f"{name}.gmt").write_text("".join(rows), encoding="utf-8")
