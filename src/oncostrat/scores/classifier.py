"""A random forest on a score's genes that tells cases from controls, such as resistant cells."""

from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_curve

from oncostrat.scores import classifier_forest as forests
from oncostrat.scores.classifier_files import signature_genes, write_methods
from oncostrat.stats.arrays import Floats
from oncostrat.tables import read_features, read_result, write_table

_TEST_SETS = ("internal_test", "external_test")
_WHO = ["dataset", "sample", "set", "group"]
_CITATIONS = [
    "Breiman (2001) Mach Learn 45:5",
    "Johnson, Li and Rabinovic (2007) Biostatistics 8:118",
    "DeLong, DeLong and Clarke-Pearson (1988) Biometrics 44:837",
]


def run(
    *,
    pooled: bool,
    trees: int,
    folds: int,
    seed: int,
    samples: Path,
    values: Path,
    model: Path,
    performance: Path,
    roc: Path,
    predictions: Path,
    pca: Path,
    tuning: Path,
    genes: Path,
    methods: Path,
) -> None:
    plan = read_result(samples, ["id", "dataset", "batch", "unit"])
    table = read_features(values, "id").loc[plan["id"]]
    batches, training = plan["batch"].to_numpy(str), (plan["set"] == "training").to_numpy()
    scaled = forests.min_max(table.to_numpy(), batches, training | pooled)
    adjusted = forests.harmonise(scaled, batches, training | pooled)
    write_table(_components(plan, {"before": scaled, "after": adjusted}), pca)

    wanted = pd.DataFrame({"gene": signature_genes(model)}, dtype=object)
    wanted["used"], wanted["importance"] = wanted["gene"].isin(table.columns), float("nan")
    tested = plan[~training].assign(probability=float("nan"))
    tried = pd.DataFrame(columns=["mtry", "auc", "chosen"])
    if wanted["used"].any():
        x = adjusted[:, table.columns.get_indexer(pd.Index(wanted["gene"][wanted["used"]]))]
        case, units = (plan["group"] == "case").to_numpy(), plan["unit"].to_numpy(str)
        forest = forests.fit_forest(
            x[training], case[training], units[training], trees=trees, folds=folds, seed=seed
        )
        wanted.loc[wanted["used"], "importance"] = forest.model.feature_importances_
        tested["probability"], tried = forest.probability(x)[~training], forest.tuning
    tested = tested.dropna(subset="probability")
    write_table(wanted, genes)
    write_table(tried, tuning)
    write_table(tested[[*_WHO, "probability"]], predictions)
    write_table(_performance(tested), performance)
    write_table(_curves(tested), roc)
    text = [
        _harmonising_text(plan, table.shape[1], pooled),
        _forest_text(plan, wanted, tried, trees, folds),
    ]
    write_methods(methods, text, "scikit-learn", _CITATIONS, pooled=pooled)


def _components(plan: pd.DataFrame, stages: dict[str, Floats]) -> pd.DataFrame:
    tables = []
    for stage, values in stages.items():
        points, shares = forests.principal_components(values)
        table = plan[_WHO].assign(
            pc1=points[:, 0], pc2=points[:, 1], pc1_share=shares[0], pc2_share=shares[1]
        )
        table.insert(0, "stage", stage)
        tables.append(table)
    return pd.concat(tables)


def _performance(tested: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name in _TEST_SETS:
        whole = tested[tested["set"] == name]
        parts = list(whole.groupby("dataset", sort=False)) if whole["dataset"].nunique() > 1 else []
        for dataset, part in [("all", whole), *parts] if len(whole) else []:
            case = (part["group"] == "case").to_numpy()
            area = forests.auc(part["probability"].to_numpy(), case)
            rows.append((name, dataset, case.sum(), (~case).sum(), *area))
    return pd.DataFrame(
        rows, columns=["set", "dataset", "cases", "controls", "auc", "lower", "upper"]
    )


def _curves(tested: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name in _TEST_SETS:
        part = tested[tested["set"] == name]
        if part["group"].nunique() == 2:
            fpr, tpr, _ = roc_curve(part["group"] == "case", part["probability"])
            rows += [(name, *point) for point in zip(fpr, tpr, strict=True)]
    return pd.DataFrame(rows, columns=["set", "fpr", "tpr"])


def _harmonising_text(plan: pd.DataFrame, genes: int, pooled: bool) -> str:
    how = (
        "As in the paper, both were fitted to all samples, and the internal test samples' labels "
        "took part in differential expression. The internal test is therefore optimistic."
        if pooled
        else "Both were fitted to training samples. Each external dataset was mapped onto them "
        "without its labels, and no test sample took part in choosing the genes."
    )
    return (
        f"Datasets {', '.join(plan['dataset'].unique())} were joined on {genes:,} genes, min-max "
        f"scaled one by one, and harmonised by ComBat without covariates. {how}"
    )


def _forest_text(
    plan: pd.DataFrame, genes: pd.DataFrame, tuning: pd.DataFrame, trees: int, folds: int
) -> str:
    if tuning.empty:
        return "No forest was grown, because the score has no gene that all these datasets measure."
    sizes = plan["set"].value_counts()
    mtry = tuning["mtry"][tuning["chosen"]].item()
    absent = ", ".join(genes["gene"][~genes["used"]])
    return (
        f"A random forest of {trees} trees on {genes['used'].sum()} of the score's genes was "
        f"fitted to {sizes['training']} training samples, trying {mtry} "
        f"at each split, as chosen by {folds}-fold cross-validated AUC. It was tested on "
        f"{sizes.get('internal_test', 0)} internal and {sizes.get('external_test', 0)} external "
        "samples." + (f" {absent} could not be used: not every dataset has it." if absent else "")
    )
