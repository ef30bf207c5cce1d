"""The expression arm against R's edgeR, limma, GSVA, sva and e1071, on the real data."""

import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd

from benchmarks.measure import DATA, Row, command_cost, cpu_seconds
from oncostrat.expression import edger, moderated_t
from oncostrat.expression.deconvolution import deconvolve
from oncostrat.expression.estimate import estimate
from oncostrat.expression.genes import GeneNames
from oncostrat.expression.tumour_composition import read_estimate_sets, read_signature
from oncostrat.stats.combat import combat
from tests.expression.peers import E1071

FOLDER = DATA / "expression"
COUNTS = FOLDER / "tcga_luad/star_counts_16tumour_16normal.tsv.gz"
STAR = "d832db0a.rna_seq.augmented_star_gene_counts.tsv"

READ_COUNTS = """suppressMessages(library(edgeR)); x <- as.matrix(read.delim(a[1], row.names=1))
group <- factor(grepl("01A$", colnames(x))); d <- model.matrix(~group)"""
FIT_COUNTS = """y <- DGEList(x, group=group)
y <- estimateDisp(calcNormFactors(y[filterByExpr(y), , keep.lib.sizes=FALSE]), d)"""

FROM_FILE = """
import sys, numpy as np
from pathlib import Path
from oncostrat.expression import edger, expression_matrix, genes
from oncostrat.study.expression_dataset import Source
from oncostrat.tables import write_table
source = Source(matrix=sys.argv[1], scale="counts")
counts = expression_matrix.read_source(source, None, genes.GeneNames())[0].counts
design = np.column_stack([np.ones(32), counts.columns.str.endswith("01A")])
write_table(edger.compare_counts(counts, design, "exact").reset_index(), Path("ours.tsv"))
"""
MERGE = """
from pathlib import Path
from oncostrat.expression import expression_matrix
from oncostrat.study.expression_dataset import Source
source = Source(gdc_files="star", gdc_sheet="sheet.tsv")
expression_matrix.run(source=source, download=None, gene_names=None,
                      matrix=Path("matrix.npz"), fields=Path("fields.tsv"))
Path("status").write_text(Path("/proc/self/status").read_text())
"""


def in_r(prepare, work, *arguments):
    """The CPU seconds of `work` alone, and the table that it leaves in `out`."""
    code = f"""a <- commandArgs(TRUE); {prepare}
    t <- system.time(invisible(capture.output({{ {work} }})))
    cat(t[1] + t[2], "\\n"); write.csv(out)"""
    command = ["Rscript", "--vanilla", "-", *map(str, arguments)]
    done = subprocess.run(command, input=code, capture_output=True, text=True, check=True)
    seconds, _, table = done.stdout.partition("\n")
    return float(seconds), pd.read_csv(io.StringIO(table), index_col=0)


def timed(work, repeats=2):
    """The best of several calls, so that loading compiled code is not counted."""
    results = []
    return cpu_seconds(lambda: results.append(work()), repeats), results[-1]


def agreement(ours, theirs, limit, what):
    gap = np.abs(np.asarray(ours) - np.asarray(theirs)).max()
    assert gap < limit, f"{what} differ by {gap}"
    return f"{what} agree to {gap:.0e}"


def edger_rows(scratch):
    counts = pd.read_csv(COUNTS, sep="\t", index_col=0)
    plain = np.column_stack([np.ones(32), counts.columns.str.endswith("01A")])
    adjusted = np.column_stack([plain, np.arange(32) % 2, np.arange(32) % 5])
    with_covariates = "; d <- cbind(d, 0:31 %% 2, 0:31 %% 5)"
    for job, design, method, more, test in (
        ("exact test", plain, "exact", "", "exactTest(y)"),
        ("QL test", plain, "ql", "", "glmQLFTest(glmQLFit(y, d), 2)"),
        ("QL test, 2 covariates", adjusted, "ql", with_covariates, "glmQLFTest(glmQLFit(y, d), 2)"),
    ):
        ours, found = timed(lambda d=design, m=method: edger.compare_counts(counts, d, m))
        theirs, expected = in_r(READ_COUNTS + more, f"{FIT_COUNTS}; out <- {test}$table", COUNTS)
        note = agreement(np.log(found["p"]), np.log(expected["PValue"]), 1e-3, "log p")
        yield Row(f"edgeR, 32 samples: {job}", ours, "edgeR", theirs, 2, note)

    ours, _ = command_cost([sys.executable, "-c", FROM_FILE, str(COUNTS)], scratch)
    code = (
        f'a <- commandArgs(TRUE); {READ_COUNTS}; {FIT_COUNTS}; write.csv(exactTest(y)$table, "r")'
    )
    theirs, _ = command_cost(
        ["Rscript", "--vanilla", "-e", code.replace("\n", "; "), str(COUNTS)], scratch
    )
    job = "edgeR, 32 samples: exact test, file to file with start-up"
    yield Row(job, ours, "Rscript with edgeR", theirs, 2)


def array_rows():
    path, sheet = FOLDER / "batch/bladder.tsv.gz", FOLDER / "batch/bladder_pheno.tsv"
    values, samples = (pd.read_csv(p, sep="\t", index_col=0) for p in (path, sheet))
    prepare = """x <- as.matrix(read.delim(a[1], row.names=1)); s <- read.delim(a[2])
    suppressMessages({library(sva); library(limma)})"""

    numbers = np.ascontiguousarray(values.to_numpy().T)
    ours, found = timed(lambda: combat(numbers, samples["batch"]), 3)
    theirs, expected = in_r(prepare, "out <- ComBat(x, s$batch)", path, sheet)
    note = agreement(found.T, expected, 1e-8, "values")
    yield Row("ComBat, 22,283 probes × 57 arrays", ours, "sva", theirs, 2, note)

    design = np.column_stack([np.ones(57), samples["cancer"] == "Cancer"])
    ours, found = timed(lambda: moderated_t.compare_values(values, design, trend=False), 3)
    work = 'out <- eBayes(lmFit(x, cbind(1, s$cancer == "Cancer")))$p.value'
    theirs, expected = in_r(prepare, work, path, sheet)
    note = agreement(np.log(found["p"]), np.log(expected.iloc[:, 1]), 1e-7, "log p")
    yield Row("Moderated t, 22,283 probes × 57 arrays", ours, "limma", theirs, 2, note)


def tumour_rows(scratch):
    fpkm = pd.read_csv(FOLDER / "tcga_luad/fpkm_protein_coding.tsv.gz", sep="\t", engine="pyarrow")
    fpkm = fpkm.drop(columns="gene_id").groupby("gene_name").sum()
    common = pd.read_csv(FOLDER / "estimate/common_genes.txt.gz", sep="\t")["GeneSymbol"]
    ranked = fpkm[fpkm.index.isin(common)]
    # The matrix is rounded, and GSVA breaks ties by row order. Without ties the answers are equal.
    ranked = ranked + np.random.default_rng(1).uniform(0, 1e-3, ranked.shape)
    ranked.to_numpy().ravel("F").tofile(scratch / "ranked.bin")
    (scratch / "genes.txt").write_text("\n".join(ranked.index) + "\n")
    gmt = FOLDER / "estimate/SI_geneset.gmt"
    sets = read_estimate_sets(gmt, GeneNames())
    ours, found = timed(lambda: estimate(ranked, *sets), 3)
    prepare = """suppressMessages(library(GSVA)); genes <- readLines(a[2])
    x <- matrix(readBin(a[1], "double", 592 * length(genes)), ncol=592, dimnames=list(genes, 1:592))
    sets <- setNames(lapply(strsplit(readLines(a[3]), "\\t"), tail, -2), c("stromal", "immune"))"""
    work = 'out <- t(gsva(x, sets, method="ssgsea", ssgsea.norm=FALSE, verbose=FALSE))'
    theirs, expected = in_r(prepare, work, scratch / "ranked.bin", scratch / "genes.txt", gmt)
    note = agreement(found[["stromal", "immune"]], expected, 1e-6, "scores")
    yield Row("ESTIMATE, 592 samples", ours, "GSVA's ssGSEA", theirs, 2, note)

    til10 = FOLDER / "immune/TIL10_signature.txt"
    signature = read_signature(til10, GeneNames())
    mixtures = fpkm[fpkm.index.isin(signature.index)].iloc[:, ::4]
    mixtures.to_csv(scratch / "mixtures.tsv", sep="\t")
    ours, (found, _) = timed(lambda: deconvolve(mixtures, signature), 1)
    prepare = E1071 + 'x <- lapply(a, read.delim, row.names=1); z <- loadNamespace("e1071")'
    theirs, expected = in_r(
        prepare, "out <- do.call(fractions, x)", til10, scratch / "mixtures.tsv"
    )
    note = agreement(found, expected, 0.01, "fractions")
    yield Row(f"ν-SVR on TIL10, {mixtures.shape[1]} samples", ours, "e1071", theirs, 1, note)


def merge_row(scratch):
    (scratch / "star").mkdir()
    (scratch / STAR).write_bytes(gzip.decompress((FOLDER / f"gdc/{STAR}.gz").read_bytes()))
    ids = pd.Series([f"S{number}" for number in range(600)])
    names = ids + f".{STAR}"
    for name in names:
        (scratch / "star" / name).hardlink_to(scratch / STAR)
    sheet = {"File ID": ids, "File Name": names, "Case ID": ids, "Sample ID": ids}
    pd.DataFrame(sheet).to_csv(scratch / "sheet.tsv", sep="\t", index=False)
    seconds, _ = command_cost([sys.executable, "-c", MERGE], scratch)
    # The peak that `wait4` reports is never below that of this process.
    memory = int((scratch / "status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    verdict = "under" if memory < 1000 else "MISSED: over"
    return Row("Merge 600 STAR files", seconds, note=f"peak {memory:.0f} MB, {verdict} 1 GB")


def run(scratch):
    yield merge_row(scratch)
    yield from edger_rows(scratch)
    yield from array_rows()
    yield from tumour_rows(scratch)
