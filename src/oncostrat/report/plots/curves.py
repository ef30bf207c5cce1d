"""Curves: ROC, calibration, the LASSO's path, and the nomogram's scales."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from oncostrat.report.plots import style

_DASHES = ("-", "--", "-.", ":")


def _unit_square(x: str, y: str) -> tuple[Figure, Axes]:
    figure, axes = style.panel(3.3)
    axes.plot([0, 1], [0, 1], color=style.GREY, linewidth=0.6, linestyle=":")
    axes.set(xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return figure, axes


def roc(rows: pd.DataFrame) -> Figure:
    """`curve fpr tpr`."""
    figure, axes = _unit_square("False positive rate", "True positive rate")
    for i, (name, own) in enumerate(rows.groupby("curve", sort=False)):
        axes.plot(own["fpr"], own["tpr"], linestyle=_DASHES[i % 4], label=name)
    style.legend_above(figure, axes)
    return figure


def calibration(rows: pd.DataFrame) -> Figure:
    figure, axes = _unit_square("Predicted survival", "Observed survival")
    for i, (months, own) in enumerate(rows.groupby("months")):
        own = own.sort_values("predicted")
        label, marker = f"{months:g} months", "os^Dv"[i % 5]
        (line,) = axes.plot(own["predicted"], own["observed"], marker=marker, ms=3.5, label=label)
        axes.vlines(own["predicted"], own["lower"], own["upper"], color=line.get_color(), lw=0.6)
    style.legend_above(figure, axes)
    return figure


def lasso_path(rows: pd.DataFrame, chosen: float, selected: set[str]) -> Figure:
    figure, axes = style.panel()
    paths = rows.pivot(index="penalty", columns="feature", values="coefficient").fillna(0)
    paths = paths.loc[:, (paths != 0).any()]
    kept = paths.columns.isin(selected)
    for own, colour, label in ((~kept, "#BBBBBB", "Left out"), (kept, style.BLUE, "In the score")):
        if own.any():
            lines = axes.plot(np.log10(paths.index), paths.loc[:, own], color=colour, lw=0.8)
            lines[0].set_label(label)
    _penalty_axis(figure, axes, chosen, "Coefficient per SD")
    return figure


def lasso_deviance(rows: pd.DataFrame, chosen: float) -> Figure:
    figure, axes = style.panel()
    position, mean = np.log10(rows["penalty"]), rows["deviance"]
    axes.fill_between(
        position, mean - rows["se"], mean + rows["se"], color=style.PALE, label="± SE"
    )
    axes.plot(position, mean, label="Mean")
    _penalty_axis(figure, axes, chosen, "Cross-validated deviance")
    return figure


def _penalty_axis(figure: Figure, axes: Axes, chosen: float, label: str) -> None:
    axes.axvline(np.log10(chosen), color=style.VERMILION, linewidth=0.8, label="Chosen")
    axes.set(xlabel="log10 penalty", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(6))
    style.legend_above(figure, axes)


def nomogram(rows: pd.DataFrame) -> Figure:
    """`axis label points`. A variable's points run to 100; those of survival are totals."""
    is_survival = rows["axis"].str.startswith("survival@")
    total = float(np.ceil(max(rows["points"].max(), 100) / 20) * 20)
    scales = [("Points", _ruler(100), 100.0)]
    for variable, own in rows[~is_survival].groupby("axis", sort=False):
        scales += [(name, ticks, 100.0) for name, ticks in _variable_scales(str(variable), own)]
    scales += [("Total points", _ruler(total), total)]
    scales += [
        (f"Survival at {str(name).partition('@')[2]} months", own, total)
        for name, own in rows[is_survival].groupby("axis", sort=False)
    ]
    figure, axes = style.panel(0.2 + 0.42 * len(scales), style.PAGE)
    for row, (_, ticks, length) in enumerate(scales):
        ticks = ticks.sort_values("points")
        places = ticks["points"].to_numpy() / length
        axes.plot(places, [row] * len(places), marker="|", color=style.INK, linewidth=0.7)
        # A label that would touch its neighbour goes below the line, or is left out.
        free = {-0.22: -1.0, 0.26: -1.0}
        for place, label in zip(places, ticks["label"], strict=True):
            if not (text := style.short(label, 18, 1)):
                continue
            half = 0.0052 * len(text) + 0.004
            side = next((side for side, start in free.items() if place - half > start), None)
            if side is not None:
                axes.text(place, row + side, text, ha="center", va="center", size=7)
                free[side] = place + half
    axes.set_yticks(range(len(scales)), [style.short(name, 30, 2) for name, _, _ in scales])
    axes.set(ylim=(len(scales) - 0.5, -0.6), xlim=(-0.06, 1.06), xticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def _variable_scales(name: str, ticks: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Many levels would crowd one line, and none may be left out, so each gets its own."""
    if len(ticks) <= 2 or pd.to_numeric(ticks["label"], errors="coerce").notna().all():
        return [(name, ticks)]
    return [
        (f"{name}: {level}", pd.DataFrame({"label": ["", f"{points:.0f}"], "points": [0, points]}))
        for level, points in zip(ticks["label"], ticks["points"], strict=True)
    ]


def _ruler(length: float) -> pd.DataFrame:
    ticks = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, length)
    return pd.DataFrame([(f"{t:g}", t) for t in ticks if t <= length], columns=["label", "points"])
