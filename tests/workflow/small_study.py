"""A study that runs in seconds: a trial table, a score, and a little of any arm."""

import numpy as np
import pandas as pd
import SimpleITK as sitk

from oncostrat.demo.cohort import ALTERATIONS, draw_cohort
from oncostrat.demo.sequencing_genome import draw_genome, write_variants
from oncostrat.demo.sequencing_reads import Library, write_reads
from oncostrat.tables import write_table
from tests.support import write_study

QUICK = {"repeats": 2, "bootstraps": 20, "permutations": 19, "leave_one_out": False}


def small_study(folder, *arms, inputs="inputs", rename=None):
    """Write the study, and return its config. `rename` gives patients other ids."""
    (folder / inputs).mkdir(parents=True)
    cohort = draw_cohort(1).replace({"patient": rename or {}})
    write_table(cohort, folder / inputs / "patients.tsv")
    config = {
        "patients": {
            "table": f"{inputs}/patients.tsv",
            "treatment": {"column": "arm", "experimental": "gefitinib"},
            "endpoints": {"dfs": {"time": "dfs_months", "event": "dfs_event", "unit": "months"}},
        },
        "tables": {"panel": {"table": f"{inputs}/patients.tsv", "columns": list(ALTERATIONS)}},
        "scores": {
            "benefit": {
                "recipe": "interaction",
                "features": ["panel"],
                "endpoint": "dfs",
                "validation": QUICK,
            }
        },
    }
    for arm in arms:
        write = {"sequencing": write_tumours, "imaging": write_scans, "expression": write_counts}
        config[arm] = write[arm](folder, inputs, list(cohort["patient"][:2]))
    write_study(folder, config)
    return config


def write_tumours(folder, inputs, patients):
    genome = draw_genome(np.random.default_rng(0), {"TP53": 5})
    genome.write(folder / inputs)
    write_variants(
        folder / inputs / "population.vcf", {genome.substitution("TP53", 1, 9): "AF=0.4"}
    )
    rows = []
    for number, patient in enumerate(patients):
        stem, planted = (
            f"{inputs}/tumour{number}",
            {genome.substitution("TP53", 4, 9 + number): 0.3},
        )
        if not (folder / f"{stem}_1.fastq.gz").exists():
            rng = np.random.default_rng(number)
            write_reads(folder / stem, rng, genome.contigs, genome.targets, planted, Library(100))
        rows.append((patient, patient, "tumour", f"{stem}_1.fastq.gz", f"{stem}_2.fastq.gz"))
    columns = ["sample", "patient", "role", "fastq_1", "fastq_2"]
    write_table(pd.DataFrame(rows, columns=columns), folder / inputs / "reads.tsv")
    names = {
        "samples": "reads.tsv",
        "reference": "genome.fa",
        "targets": "panel.bed",
        "genes": "genes.gtf",
        "population": "population.vcf",
    }
    return {key: f"{inputs}/{name}" for key, name in names.items()}


def write_scans(folder, inputs, patients, side=24):
    ball = np.linalg.norm(np.indices((side,) * 3) - side // 2, axis=0) < side / 4
    rows = []
    for number, patient in enumerate(patients):
        uptake = np.random.default_rng(number).gamma(9, 0.1, ball.shape) * (1 + 5 * ball)
        files = f"{inputs}/pet{number}.nii.gz", f"{inputs}/mask{number}.nii.gz"
        for name, voxels in zip(
            files, (uptake.astype(np.float32), ball.astype(np.uint8)), strict=True
        ):
            if not (folder / name).exists():
                image = sitk.GetImageFromArray(voxels)
                image.SetSpacing((3, 3, 3))
                sitk.WriteImage(image, folder / name)
        rows.append((patient, "PET", *files))
    sheet = pd.DataFrame(rows, columns=["patient", "modality", "image", "mask"])
    write_table(sheet, folder / inputs / "scans.tsv")
    return {"scans": f"{inputs}/scans.tsv", "PET": {"spacing": None}}


def write_counts(folder, inputs, patients):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame({p: rng.poisson(np.arange(50, 1250)) for p in patients})
    counts.insert(0, "gene", [f"GENE{number}" for number in counts.index])
    write_table(counts, folder / inputs / "counts.tsv")
    return {"datasets": {"rna": {"matrix": f"{inputs}/counts.tsv", "scale": "counts"}}}
