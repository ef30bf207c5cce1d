"""Figures for a score that predicts who gains from a treatment."""

from functools import partial

import pandas as pd

from oncostrat.report import wording
from oncostrat.report.blocks import Block, Listing
from oncostrat.report.files import where
from oncostrat.report.plots import distributions, estimates, style, survival
from oncostrat.report.sections.score_files import (
    ScoreFiles,
    intervals,
    view_caveat,
    view_name,
    views,
)

View = tuple[str, str, str]
"""An endpoint, a cohort and an estimate."""


def blocks(score: ScoreFiles) -> list[Block]:
    arms = {"experimental": "Experimental", "control": "Control"}
    if score.results.has("patients.json"):
        arms |= score.results.record("patients.json")["arms"]
    effects = score.table("benefit")
    endpoints = sorted(effects["endpoint"].unique(), key=lambda name: name != score.endpoint)
    own = where(effects, endpoint=score.endpoint)
    best = views(own)[:1]
    # The score's own endpoint in every view, and the other endpoints in the most honest one.
    shown = [(endpoints[0], *view) for view in views(own)]
    shown += [(endpoint, *view) for endpoint in endpoints[1:] for view in best]
    return [
        *(_forest(score, effects, arms, view) for view in shown),
        *_across_repeats(score),
        *(
            _curves(score, effects, arms, view)
            for view in shown
            if view[1:] in best or view[2] == "apparent"
        ),
        Listing("Benefit by group, on every endpoint", _table(effects), _NOMINAL, folded=True),
    ]


_NOMINAL = "Experimental against control. Out of fold, limits and p-values are nominal."


def _forest(score: ScoreFiles, effects: pd.DataFrame, arms: dict[str, str], shown: View) -> Block:
    endpoint, cohort, estimate = shown
    rows = where(effects, endpoint=endpoint, cohort=cohort, estimate=estimate)
    sizes = (rows["experimental"] + rows["control"]).map("{:,}".format)
    rows = rows.assign(
        label=rows["group"] + " (n\xa0=\xa0" + sizes + ")", selected=rows["group"] != "All"
    )
    axis = style.short(f"Hazard ratio, {arms['experimental']} against {arms['control']}", 56, 2)
    return score.plot(
        f"benefit.{endpoint}.{cohort}.{estimate}",
        f"Treatment effect on {endpoint}: {view_name(cohort, estimate)}",
        "Left of 1 favours the experimental arm. The ratio should rise from the first group to the "
        "last." + view_caveat(estimate),
        rows if rows["hr"].notna().any() else pd.DataFrame(),
        partial(estimates.forest, label="label", value="hr", axis=axis),
    )


def _curves(score: ScoreFiles, effects: pd.DataFrame, arms: dict[str, str], shown: View) -> Block:
    endpoint, cohort, estimate = shown
    view = {"endpoint": endpoint, "cohort": cohort, "estimate": estimate}
    steps = where(score.table("curves"), **view)
    compared = where(effects, **view)
    notes = {
        group: f"{group}\nHR {text}"
        for group, text in zip(compared["group"], intervals(compared, "hr"), strict=True)
        if group != "All"
    }
    steps = steps.assign(
        panel=steps["group"].map(notes),
        group=steps["treatment"].map({1: arms["experimental"], 0: arms["control"]}),
    )
    colours = {arms["experimental"]: style.GREEN, arms["control"]: style.PINK}
    return score.plot(
        f"survival.{endpoint}.{cohort}.{estimate}",
        f"The arms' {endpoint} in each group: {view_name(cohort, estimate)}",
        "If the score works, the experimental arm leads in the first group, and less or not at all "
        "in the last." + view_caveat(estimate),
        steps.dropna(subset="panel"),
        partial(survival.side_by_side, colours=colours, label=f"Survival ({endpoint})"),
    )


def _across_repeats(score: ScoreFiles) -> list[Block]:
    rows = score.table("benefit_repeats")
    measures = {
        "survival_ratio": f"Survival ratio at {score.summary['benefit_at']:g} months",
        "median_difference": "Difference in median, months",
    }
    values = rows.melt(["repeat", "group"], list(measures), "measure").dropna(subset="value")
    values = values[values["group"] != "All"].assign(measure=values["measure"].map(measures))
    p_values = where(score.table("repeats"), metric="interaction_p").dropna(subset="value")
    return [
        score.plot(
            "benefit_repeats",
            "Benefit across repeats of cross-validation",
            "A ratio above 1 or a difference above 0 favours the experimental arm. "
            "The groups should keep their order whatever the split.",
            values,
            partial(
                distributions.boxes,
                facet="measure",
                group="group",
                colours=score.colours,
                axis="",
                per_row=2,
            ),
        ),
        score.plot(
            "repeat_p",
            "Nominal interaction p across repeats",
            "This shows how much the split matters. These p-values run small even on noise: "
            "quote the permutation p instead.",
            p_values,
            lambda rows: distributions.cumulative_p(rows["value"]),
        ),
    ]


def _table(effects: pd.DataFrame) -> pd.DataFrame:
    shown = effects.assign(
        hr=intervals(effects, "hr"),
        survival_ratio=intervals(effects, "survival_ratio", "ratio_lower", "ratio_upper"),
        logrank_p=effects["logrank_p"].map(wording.p_value),
    )
    return shown.drop(columns=["lower", "upper", "p", "ratio_lower", "ratio_upper"])
