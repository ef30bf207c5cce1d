"""Run one dataset's steps in this process, wired as the rules wire them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from oncostrat.expression import (
    differential_expression,
    expression_features,
    expression_matrix,
    expression_outcomes,
)
from oncostrat.expression.store import Matrix
from oncostrat.study.expression_dataset import Dataset
from oncostrat.study.section import parse
from oncostrat.tables import read_features, read_result


@dataclass
class Done:
    folder: Path

    def table(self, name, index="sample"):
        return read_result(self.folder / f"{name}.tsv").set_index(index)

    @property
    def matrix(self):
        return Matrix.load(self.folder / "matrix.npz")

    @property
    def features(self):
        return read_features(self.folder / "features.tsv")


def run_dataset(folder, download=None, gene_names=None, split=None, **settings):
    dataset = parse(Dataset, settings)
    folder = folder / "done"
    folder.mkdir(exist_ok=True)

    def files(*names):
        kinds = {"matrix": "npz", "notes": "json", "description": "json", "log": "log"}
        return {name: folder / f"{name}.{kinds.get(name, 'tsv')}" for name in names}

    expression_matrix.run(
        source=dataset, download=download, gene_names=gene_names, **files("matrix", "fields")
    )
    expression_features.run(
        described=dataset,
        selection=dataset,
        of_patients=bool(dataset.endpoint_names),
        **files("matrix", "fields", "features", "description", "samples", "notes", "log"),
    )
    expression_outcomes.run(
        dataset="mine",
        described=dataset,
        outcomes=dataset.outcomes,
        download=download if dataset.gdc else None,
        **files("fields", "samples", "patients"),
    )
    if dataset.group:
        differential_expression.run(
            described=dataset,
            group=dataset.group,
            settings=dataset.de,
            split=split,
            **files("matrix", "fields", "samples", "de", "heatmap", "compared", "notes"),
        )
    return Done(folder)


def random_counts(samples, genes=300, seed=0):
    rng = np.random.default_rng(seed)
    means = 2 ** rng.normal(7, 2, (genes, 1)) * rng.uniform(0.6, 1.6, len(samples))
    counts = rng.poisson(means * rng.gamma(8, 1 / 8, means.shape))
    return pd.DataFrame(counts, pd.Index([f"G{n}" for n in range(genes)], name="gene"), samples)


def save(frame, path, **options):
    frame.to_csv(path, **{"sep": "\t"} | options)
    return path
