"""How values spread: histograms, box plots and scatter plots."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from oncostrat.report.plots import style

# Past this many marks, a picture of them is smaller than their outlines.
_VECTOR_MARKS = 400


def histogram(
    values: "pd.Series[float]", axis: str, counted: str, marks: Mapping[str, float]
) -> Figure:
    figure, axes = style.panel(2.4)
    finite = values[np.isfinite(values)]
    marks = {name: position for name, position in marks.items() if math.isfinite(position)}
    span = [*finite, *marks.values()]
    axes.hist(finite, 30, range=(min(span), max(span)), histtype="stepfilled", color=style.SKY)
    for (name, position), colour in zip(marks.items(), (style.VERMILION, style.INK), strict=False):
        axes.axvline(position, color=colour, label=name)
    axes.set(xlabel=axis, ylabel=counted)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    style.legend_above(figure, axes)
    return figure


def cumulative_p(p_values: "pd.Series[float]") -> Figure:
    figure, axes = style.panel(2.4)
    axes.ecdf(np.log10(p_values.clip(lower=1e-300)))
    for level, dashes in ((0.05, "-"), (0.1, "--")):
        label = f"p < {level}: {(p_values < level).mean():.0%}"
        axes.axvline(np.log10(level), color=style.VERMILION, ls=dashes, lw=0.8, label=label)
    axes.set(xlabel="log10 p", ylabel="Share of repeats")
    style.legend_above(figure, axes)
    return figure


def _facets(names: Sequence[str], per_row: int) -> tuple[Figure, list[Axes]]:
    """Up to `per_row` panels fit one column; more take the page's width."""
    wide = len(names) > 2 * per_row
    columns = min(len(names), 2 * per_row if wide else per_row)
    rows = math.ceil(len(names) / columns)
    figure = style.canvas(0.3 + 1.7 * rows, style.PAGE if wide else style.COLUMN)
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(len(names))]


def boxes(
    rows: pd.DataFrame,
    facet: str,
    group: str,
    colours: Mapping[str, str],
    axis: str,
    per_row: int = 3,
    paired: bool = False,
) -> Figure:
    """A panel of `value` by group for each facet. `paired` panels share their scale in twos."""
    names = list(rows[facet].unique())
    figure, panels = _facets(names, per_row)
    if paired:
        for left, right in zip(panels[::2], panels[1::2], strict=True):
            right.sharey(left)
    for name, axes in zip(names, panels, strict=True):
        own = rows[rows[facet] == name].dropna(subset="value")
        for position, (level, colour) in enumerate(colours.items()):
            values = own["value"][own[group] == level]
            line = {"color": colour, "linewidth": 0.8}
            axes.boxplot(
                [values],
                positions=[position],
                widths=0.6,
                showcaps=False,
                manage_ticks=False,
                boxprops=line,
                whiskerprops=line,
                medianprops={"color": colour, "linewidth": 1.6},
                flierprops={"marker": ".", "markersize": 2, "markeredgecolor": colour},
                label=level,
            )
        title, _, note = str(name).partition("\n")
        axes.set_title(f"{style.short(title, 44 // per_row)}\n{note}".strip(), size=7, loc="center")
        axes.set(xticks=[], xlim=(-0.6, len(colours) - 0.4))
        axes.yaxis.set_major_locator(MaxNLocator(4))
    figure.supylabel(axis, size=8)
    style.legend_above(figure, panels[0])
    return figure


def scatter(
    axes: Axes, rows: pd.DataFrame, x: str, y: str, group: str, colours: Mapping[str, str]
) -> None:
    many = len(rows) > _VECTOR_MARKS
    for level, colour in colours.items():
        own = rows[rows[group] == level]
        if len(own):
            size = 2 if many else 3.5
            axes.plot(
                own[x], own[y], "o", ms=size, mew=0, color=colour, label=level, rasterized=many
            )


def components(rows: pd.DataFrame) -> Figure:
    """Samples on their first two principal components, before and after batch correction."""
    figure = style.canvas(4.0)
    grid = figure.subfigures(2, squeeze=False).flat
    for part, group in zip(grid, ("dataset", "group"), strict=True):
        colours = style.colours(sorted(rows[group].dropna().unique()))
        for axes, stage in zip(part.subplots(1, 2), ("before", "after"), strict=True):
            own = rows[rows["stage"] == stage]
            scatter(axes, own, "pc1", "pc2", group, colours)
            axes.set(title=f"{stage.capitalize()} ComBat", xticks=[], yticks=[])
            axes.set_xlabel(f"PC1 ({own['pc1_share'].max():.0%})")
            axes.set_ylabel(f"PC2 ({own['pc2_share'].max():.0%})")
        style.legend_above(part, axes)
    return figure


def volcano(rows: pd.DataFrame) -> Figure:
    figure, axes = style.panel(2.9)
    significant = rows["fdr"] < 0.05
    colours = {"FDR ≥ 0.05": "#BBBBBB", "Down in cases": style.BLUE, "Up in cases": style.VERMILION}
    points = rows.assign(
        height=-np.log10(rows["p"].clip(lower=1e-300)),
        kind=np.array(list(colours))[significant * np.where(rows["log2fc"] > 0, 2, 1)],
    )
    scatter(axes, points, "log2fc", "height", "kind", colours)
    axes.set(xlabel="log2 fold change", ylabel="−log10 p")
    style.legend_above(figure, axes)
    return figure


def denoising(rows: pd.DataFrame) -> Figure:
    figure, axes = style.panel(3.2)
    colours = {"neutral": "#BBBBBB", "gain": style.VERMILION, "loss": style.BLUE}
    axes.axline((0, 0), slope=1, color=style.GREY, linewidth=0.6, linestyle=":")
    scatter(axes, rows, "raw_log2", "log2", "call", colours)
    axes.set(xlabel="log2 ratio before", ylabel="log2 ratio after")
    style.legend_above(figure, axes)
    return figure


def waterfall(rows: pd.DataFrame, colours: Mapping[str, str]) -> Figure:
    """Every patient's `score` in rising order, coloured by `group`."""
    figure, axes = style.panel(2.4)
    ordered = rows.sort_values("score")
    edges = np.arange(len(ordered) + 1)
    # A score's zero may be arbitrary and far away, as with unscaled expression.
    base = (
        0.0 if ordered["score"].min() <= 0 <= ordered["score"].max() else ordered["score"].median()
    )
    for level, colour in colours.items():
        if (own := ordered["group"] == level).any():
            heights = ordered["score"].where(own, base)
            axes.stairs(heights, edges, baseline=base, fill=True, color=colour, label=level)
            axes.plot(edges[:-1][own] + 0.5, heights[own], color=colour, linewidth=1)
    axes.set(xlabel="Patients, by rising score", ylabel="Score")
    style.legend_above(figure, axes)
    return figure
