"""The resistance classifier's arithmetic: harmonise datasets, tune a forest, and judge it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedGroupKFold

from oncostrat.errors import InputError
from oncostrat.stats.arrays import Flags, Floats, Labels
from oncostrat.stats.combat import fit_combat
from oncostrat.stats.tails import Z_95


def min_max(values: Floats, batches: Labels, learn: Flags) -> Floats:
    """Each batch scaled to the range of its `learn` rows, or of all its rows if it has none."""
    scaled = np.empty_like(values)
    for batch in np.unique(batches):
        rows = batches == batch
        seen = values[rows & learn if learn[rows].any() else rows]
        scaled[rows] = (values[rows] - seen.min()) / np.ptp(seen)
    return scaled


def harmonise(scaled: Floats, batches: Labels, learn: Flags) -> Floats:
    """ComBat fitted to the `learn` rows. It takes no labels, so it cannot leak them."""
    for batch in np.unique(batches):
        rows = batches == batch
        if (learn[rows].sum() or rows.sum()) < 2:
            raise InputError(
                f"ComBat needs two samples of {batch} to learn from. Lower the classifier's "
                "`internal_test`, or leave that platform out."
            )
    return fit_combat(scaled[learn], batches[learn]).transform(scaled, batches)


def principal_components(values: Floats) -> tuple[Floats, Floats]:
    """The samples on the first two components, and the share of variance of each."""
    centred = values - values.mean(axis=0)
    variances, axes = np.linalg.eigh(centred @ centred.T)
    top, axes = variances[:-3:-1].clip(0), axes[:, :-3:-1]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])
    return axes * signs * np.sqrt(top), top / variances.sum()


@dataclass(frozen=True)
class Forest:
    model: RandomForestClassifier
    tuning: pd.DataFrame

    def probability(self, values: Floats) -> Floats:
        return np.asarray(self.model.predict_proba(values)[:, 1])


def fit_forest(
    values: Floats, case: Flags, units: Labels, *, trees: int, folds: int, seed: int
) -> Forest:
    """Choose among up to three numbers of genes a split, as caret does, then fit every row."""

    def grow(mtry: int, rows: np.ndarray) -> RandomForestClassifier:
        forest = RandomForestClassifier(trees, max_features=mtry, random_state=seed)
        return forest.fit(values[rows], case[rows])

    genes = values.shape[1]
    choices = np.unique(np.linspace(min(2, genes), genes, 3).astype(int)).tolist()
    splits = _splits(case, units, folds, seed)
    aucs = [
        np.mean(
            [
                auc(grow(m, fit).predict_proba(values[new])[:, 1], case[new])[0]
                for fit, new in splits
            ]
        )
        for m in choices
    ]
    best = choices[int(np.argmax(aucs))]
    tuning = pd.DataFrame({"mtry": choices, "auc": aucs, "chosen": [m == best for m in choices]})
    return Forest(grow(best, np.arange(len(case))), tuning)


def _splits(
    case: Flags, units: Labels, folds: int, seed: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    fewest = min(len(set(units[side])) for side in (case, ~case))
    if fewest >= folds:
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        splits = splitter.split(case, case, units)
        if usable := [rows for rows in splits if all(np.ptp(case[r] * 1) for r in rows)]:
            return usable
    raise InputError(
        f"Too few replicates: {folds}-fold tuning needs {folds} patients or cell lines to train "
        f"on in each group, and one has {fewest}. Lower the classifier's `internal_test` or "
        "`folds`, or add a dataset."
    )


def auc(score: Floats, case: Flags) -> tuple[float, float, float]:
    """The AUC and DeLong's 95% interval, on the logit scale so that it stays within 0 and 1."""
    if case.all() or not case.any():
        return np.nan, np.nan, np.nan
    wins = (np.sign(score[case][:, None] - score[~case]) + 1) / 2
    area = float(wins.mean())
    if min(wins.shape) < 2 or not 0 < area < 1:
        return area, np.nan, np.nan
    variance = sum(part.var(ddof=1) / len(part) for part in (wins.mean(1), wins.mean(0)))
    margin = Z_95 * np.sqrt(variance) / (area * (1 - area))
    return area, float(expit(logit(area) - margin)), float(expit(logit(area) + margin))
