"""How a score's features were chosen, and how stable that choice is."""

from functools import partial

import pandas as pd

from oncostrat.report.blocks import Block, Listing
from oncostrat.report.files import where
from oncostrat.report.plots import curves, distributions, estimates, style
from oncostrat.report.sections.score_files import ScoreFiles

_ROWS = 12
_HARMONISED = 2


def blocks(score: ScoreFiles) -> list[Block]:
    screen = score.table("screen").dropna(subset="hr")
    top = screen.sort_values(["selected", "p"], ascending=[False, True]).head(_ROWS)
    what = (
        "Interaction hazard ratio"
        if score.summary["aim"] == "predictive"
        else "Hazard ratio per SD"
    )
    selection = score.table("selection").sort_values("share", ascending=False, kind="stable")
    return [
        score.plot(
            "screen",
            f"The leading features of {len(screen):,} tested",
            "Blue features are in the score. They were picked for being extreme, so their "
            "effects are overstated.",
            top,
            partial(estimates.forest, label="feature", value="hr", axis=f"{what} (95% interval)"),
        ),
        score.plot(
            "selection",
            "How often the folds chose each feature",
            "Blue features are in the score. One that few folds chose owes its place to chance.",
            selection.head(_ROWS),
            partial(estimates.bars, label="feature", value="share", axis="Share of folds", most=1),
        ),
        *_lasso(score),
        *_robustness(score),
        _harmonisation(score),
        Listing("The model", score.table("terms").dropna(axis=1, how="all"), folded=True),
        Listing(
            "Interactions adjusted for covariates", score.table("recipe/adjusted"), folded=True
        ),
        Listing(
            "Prognostic effects, without interaction",
            score.table("recipe/prognostic").head(200),
            folded=True,
        ),
    ]


def _lasso(score: ScoreFiles) -> list[Block]:
    deviance = score.table("recipe/lasso_cv")
    if deviance.empty:
        return []
    chosen = where(deviance, chosen=1)["penalty"].max()
    path = score.results.table(f"scores/{score.name}/recipe/lasso_path.tsv")
    return [
        score.plot(
            "lasso_path",
            "The LASSO's path",
            "Features leave as the penalty grows. Those that last longest carry the most signal.",
            path,
            partial(
                curves.lasso_path, chosen=chosen, selected=set(score.summary["features"] or [])
            ),
        ),
        score.plot(
            "lasso_cv",
            "The choice of penalty",
            "Lower is better. Features were screened on these same patients, so the depth of the "
            "dip is no evidence that the score works.",
            deviance,
            partial(curves.lasso_deviance, chosen=chosen),
        ),
    ]


def _robustness(score: ScoreFiles) -> list[Block]:
    rows = score.table("recipe/icc")
    if rows.empty:
        return []
    kept = where(rows, stable=1)["icc"]
    return [
        score.plot(
            "icc",
            "Robustness to the contour",
            f"{len(kept):,} of {len(rows):,} features passed. If few do, the contours decide more "
            "than the tumours.",
            rows.dropna(subset="icc"),
            lambda rows: distributions.histogram(
                rows["icc"], "ICC(2,1)", "Features", {"Lowest kept": kept.min()}
            ),
        )
    ]


def _harmonisation(score: ScoreFiles) -> Block:
    rows = score.table("contributions").merge(score.table("patients")[["patient", "centre"]])
    moved = rows[(rows["value"] - rows["harmonised"]).abs() > 0]["feature"].unique()
    rows = rows[rows["feature"].isin(moved[:_HARMONISED])].dropna(subset="centre")
    stages = {"value": "before ComBat", "harmonised": "after ComBat"}
    values = pd.concat(
        rows[["patient", "centre", "feature"]].assign(stage=stage, value=rows[column])
        for column, stage in stages.items()
    ).sort_values("feature", kind="stable")
    return score.plot(
        "combat",
        "Features by centre, before and after ComBat",
        "The centres' boxes should line up on the right. If the centres' patients truly differ, "
        "ComBat removes that too.",
        values,
        lambda rows: distributions.boxes(
            rows.assign(panel=rows["feature"] + "\n" + rows["stage"]),
            "panel",
            "centre",
            style.colours(sorted(rows["centre"].unique())),
            "",
            per_row=2,
            paired=True,
        ),
    )
