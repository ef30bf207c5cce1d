"""Kaplan–Meier curves with their numbers at risk."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from oncostrat.report.plots import style


def kaplan_meier(
    steps: pd.DataFrame, colours: Mapping[str, str], label: str, note: str = ""
) -> Figure:
    """`steps` has `group time survival at_risk censored`, a row for each time that anyone left."""
    figure = style.canvas(2.6 + 0.15 * len(colours))
    curves, table = figure.subplots(2, height_ratios=[12, len(colours)])
    _draw(curves, table, steps, colours, float(steps["time"].max()), 6)
    curves.set_title(note, size=7)
    _name_rows(curves, table, colours, label)
    style.legend_above(figure, curves)
    return figure


def side_by_side(steps: pd.DataFrame, colours: Mapping[str, str], label: str) -> Figure:
    """The same for each value of `panel`, which is also its title, three to a row."""
    panels = steps["panel"].unique()
    rows = math.ceil(len(panels) / 3)
    figure = style.canvas(0.2 + 2.5 * rows, style.PAGE)
    grid = figure.add_gridspec(
        2 * rows, min(len(panels), 3), height_ratios=[9, len(colours)] * rows
    )
    for position, name in enumerate(panels):
        row, column = divmod(position, 3)
        curves, table = (figure.add_subplot(grid[2 * row + i, column]) for i in range(2))
        _draw(curves, table, steps[steps["panel"] == name], colours, float(steps["time"].max()), 4)
        curves.set_title("\n".join(style.short(line, 34, 1) for line in name.splitlines()), size=7)
        if column == 0:
            _name_rows(curves, table, colours, label)
        if position == 0:
            style.legend_above(figure, curves)
    return figure


def _name_rows(curves: Axes, table: Axes, colours: Mapping[str, str], label: str) -> None:
    curves.set_ylabel(style.short(label, 30))
    table.set_yticks(range(len(colours)), [style.short(group, 13, 1) for group in colours])


def _draw(
    curves: Axes,
    table: Axes,
    steps: pd.DataFrame,
    colours: Mapping[str, str],
    end: float,
    most_ticks: int,
) -> None:
    end = max(end, 1.0)
    locator = MaxNLocator(most_ticks, steps=[1, 1.2, 2, 2.4, 3, 3.6, 4.8, 6, 10], integer=True)
    ticks = [tick for tick in locator.tick_values(0, end) if 0 <= tick <= end]
    for row, (group, colour) in enumerate(colours.items()):
        own = steps[steps["group"] == group].sort_values("time", kind="stable")
        time, survival = own["time"].to_numpy(), own["survival"].to_numpy()
        curves.step([0, *time], [1, *survival], where="post", color=colour, label=group)
        censored = own["censored"].to_numpy() > 0
        curves.plot(time[censored], survival[censored], "|", color=colour, markersize=4, mew=0.6)
        at_risk = np.append(own["at_risk"].to_numpy(), 0)[np.searchsorted(time, ticks)]
        for tick, count in zip(ticks, at_risk, strict=True):
            table.text(tick, row, f"{count:.0f}", ha="center", va="center", size=7, color=colour)
    limits = (-0.08 * end, 1.06 * end)
    curves.set(ylim=(0, 1.02), xlim=limits, xticks=ticks, xlabel="Months")
    table.set(ylim=(len(colours) - 0.5, -0.5), xlim=limits, xticks=[], yticks=[])
    table.set_title("Number at risk", size=7, pad=2)
    table.tick_params(length=0)
    table.spines[:].set_visible(False)
