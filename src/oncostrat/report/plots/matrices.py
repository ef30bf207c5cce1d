"""Features by patients, and overlaps of sets."""

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from oncostrat.report.plots import style


def heatmap(rows: pd.DataFrame) -> Figure:
    """`gene sample group z`, in the order given."""
    genes, samples = rows["gene"].unique(), rows.drop_duplicates("sample")
    grid = rows.pivot(index="gene", columns="sample", values="z").loc[genes, samples["sample"]]
    figure, axes = style.panel(0.7 + 0.095 * max(len(genes), 10))
    image = axes.imshow(
        grid, cmap="RdBu_r", vmin=-2.5, vmax=2.5, aspect="auto", interpolation="none"
    )
    axes.set_yticks(range(len(genes)), [style.short(gene, 18, 1) for gene in genes], size=6)
    sizes = samples.groupby("group", sort=False).size()
    ends = sizes.cumsum().to_numpy() - 0.5
    axes.set_xticks(ends - sizes.to_numpy() / 2, [f"{g}\n(n = {n})" for g, n in sizes.items()])
    for end in ends[:-1]:
        axes.axvline(end, color=style.INK, linewidth=0.8)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(image, label="Standardised expression", shrink=0.5, extend="both")
    return figure


_STATES = {
    "Absent": style.PALE,
    "Not measured": "#FFFFFF",
    "Mutation or other alteration": style.GREEN,
    "Gain": style.VERMILION,
    "Loss": style.BLUE,
}


def oncoprint(rows: pd.DataFrame) -> Figure:
    """`patient`, perhaps `score`, then a 0/1 column per alteration. Patients keep their order."""
    grid = rows.drop(columns=["patient", "score"], errors="ignore").T
    kinds = [3 if n.endswith("_gain") else 4 if n.endswith("_loss") else 2 for n in grid.index]
    states = grid.mul(kinds, axis=0).fillna(1).to_numpy(dtype=float)
    figure = style.canvas(1.5 + 0.16 * len(grid), style.PAGE)
    if "score" in rows:
        top, axes = figure.subplots(2, sharex=True, height_ratios=[3.5, max(len(grid), 3)])
        top.stairs(rows["score"], np.arange(len(rows) + 1) - 0.5, baseline=None, color=style.INK)
        top.set_ylabel("Score")
        top.tick_params(bottom=False)
    else:
        axes = figure.add_subplot()
    palette = ListedColormap(list(_STATES.values()))
    axes.imshow(states, cmap=palette, vmin=-0.5, vmax=4.5, aspect="auto", interpolation="none")
    axes.hlines(np.arange(len(grid) - 1) + 0.5, -0.5, len(rows) - 0.5, color="white")
    counts = zip(grid.index, grid.sum(axis=1), grid.count(axis=1), strict=True)
    labels = [f"{style.short(name, 30, 1)} ({n:.0f}/{known})" for name, n, known in counts]
    axes.set_yticks(range(len(grid)), labels)
    axes.set(xticks=[], xlabel=f"Patients (n = {len(rows):,})")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    keys = [Patch(fc=colour, ec=style.GREY, lw=0.4, label=name) for name, colour in _STATES.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    return figure


def venn(rows: pd.DataFrame, names: list[str]) -> Figure:
    """`direction datasets genes` for two or three datasets. Areas are not to scale."""
    figure = style.canvas(2.3)
    angles = np.deg2rad([180, 0] if len(names) == 2 else [150, 30, 270])
    centres = 0.55 * np.column_stack([np.cos(angles), np.sin(angles)])
    for axes, direction in zip(figure.subplots(1, 2), ("up", "down"), strict=True):
        own = rows[rows["direction"] == direction]
        counts = {
            frozenset(d.split("&")): n for d, n in zip(own["datasets"], own["genes"], strict=True)
        }
        for name, centre, colour in zip(names, centres, style.PALETTE, strict=False):
            axes.add_patch(Circle(centre, 1, fc=(colour, 0.25), ec=colour, label=name))
        for region in range(1, 2 ** len(names)):
            inside = [i for i in range(len(names)) if region >> i & 1]
            x, y = centres[inside].mean(axis=0) * (1.9 if len(inside) == 1 else 2.4)
            count = counts.get(frozenset(names[i] for i in inside), 0)
            axes.text(x, y, f"{count:,}", ha="center", va="center", size=7)
        axes.set(xlim=(-1.65, 1.65), ylim=(-1.65, 1.4), aspect="equal")
        axes.set_title(f"{direction.capitalize()} in cases", loc="center")
        axes.set_axis_off()
    style.legend_above(figure, axes)
    return figure
