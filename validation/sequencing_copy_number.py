"""Copy number on the real melanoma panel: against array CGH, planted gains, and CNVkit.

python -m validation.sequencing_copy_number [--cnvkit]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import DATA, ROOT
from oncostrat.sequencing.copy_calls import call_copy_number
from oncostrat.sequencing.depth_tables import PLACE, read_depths
from oncostrat.study.sequencing import CopyNumber

FOLDER = DATA / "sequencing" / "cnv"
CNVKIT = "cnvkit==0.9.14"


def against_array(calls):
    """The correlation, gains where the array is under 0.2, and gains found of those over 0.58."""
    array = pd.read_csv(FOLDER / "acgh_gene_log2.tsv", sep="\t")
    array = array.melt("gene", var_name="sample", value_name="array").dropna()
    pairs = calls.merge(array)
    gained = pairs["call"] == "gain"
    return {
        "pairs": len(pairs),
        "of": len(array),
        "r": pairs["log2"].corr(pairs["array"]),
        "false_gains": int((gained & (pairs["array"] < 0.2)).sum()),
        "true_gains": int((gained & (pairs["array"] > 0.58)).sum()),
        "array_gains": int((array["array"] > 0.58).sum()),
    }


def planted_recall(targets, normals, seed=1, folds=5):
    """Each normal in turn, unseen by the model, gets log2 0.7 in ten of the array's genes."""
    rng = np.random.default_rng(seed)
    genes = pd.read_csv(FOLDER / "acgh_gene_log2.tsv", sep="\t")["gene"]
    found = []
    for fold in range(folds):
        held = normals.iloc[:, fold::folds].copy()
        planted = [(name, gene) for name in held for gene in rng.choice(genes, 10, replace=False)]
        for name, gene in planted:
            held.loc[targets["gene"] == gene, name] += 0.7
        rest = normals.drop(columns=held.columns)
        calls = pd.concat(call_copy_number(targets, held, rest, {}, CopyNumber()).genes)
        gains = set(
            calls.loc[calls["call"] == "gain", ["sample", "gene"]].itertuples(
                index=False, name=None
            )
        )
        found += [pair in gains for pair in planted]
    return sum(found), len(found)


def cnvkit_calls(targets, tumours, normals, scratch):
    """`reference` and `fix` on the same depths; genes are weighted means, as in `genemetrics`."""
    home = ROOT / ".venv/peers/cnvkit"
    if not (home / "bin/cnvkit.py").exists():
        subprocess.run(["uv", "venv", "-q", "--python", sys.executable, home], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "--python", home, CNVKIT], check=True)
    for name, log2 in pd.concat([tumours, normals], axis=1).items():
        table = targets[PLACE].astype({"start": int, "end": int}).assign(depth=2**log2, log2=log2)
        table.to_csv(scratch / f"{name}.targetcoverage.cnn", sep="\t", index=False)
    table[:0].to_csv(scratch / "none.antitargetcoverage.cnn", sep="\t", index=False)
    script = (
        "import sys; from cnvlib import do_fix, do_reference, read\n"
        "files = lambda names: [f'{n}.targetcoverage.cnn' for n in names.split()]\n"
        "pooled = do_reference(files(sys.argv[1]))\n"
        "for name in files(sys.argv[2]):\n"
        "    fixed = do_fix(read(name), read('none.antitargetcoverage.cnn'), pooled)\n"
        "    fixed.data.to_csv(name.split('.')[0] + '.csv')\n"
    )
    command = [home / "bin/python", "-c", script, " ".join(normals), " ".join(tumours)]
    subprocess.run(command, cwd=scratch, check=True, stderr=subprocess.DEVNULL)
    bins = pd.concat(pd.read_csv(scratch / f"{name}.csv").assign(sample=name) for name in tumours)
    sums = bins.assign(log2=bins["log2"] * bins["weight"]).groupby(["sample", "gene"])
    calls = (sums["log2"].sum() / sums["weight"].sum()).rename("log2").reset_index()
    return calls.assign(call=np.where(calls["log2"] >= CopyNumber().gain, "gain", "neutral"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cnvkit", action="store_true", help=f"install and run {CNVKIT} too")
    arguments = parser.parse_args()
    targets, tumours = read_depths(FOLDER / "tumours.log2depth.tsv.gz")
    _, normals = read_depths(FOLDER / "normals.log2depth.tsv.gz")
    calls = call_copy_number(targets, tumours, normals, {}, CopyNumber())
    print(f"{calls.normals} normals, {calls.components} components; unused: {calls.unusable}")
    print("oncostrat:", against_array(pd.concat(calls.genes)))
    print("planted gains called: {} of {}".format(*planted_recall(targets, normals)))
    if arguments.cnvkit:
        with tempfile.TemporaryDirectory() as scratch:
            print("CNVkit:", against_array(cnvkit_calls(targets, tumours, normals, Path(scratch))))


if __name__ == "__main__":
    main()
