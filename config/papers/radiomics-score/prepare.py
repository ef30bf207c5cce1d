"""Give the authors' data/KeyData.xlsx what it lacks, ids and cohorts, as data/patients.tsv.

The workbook does not say who trained. Its rows are taken to be in the paper's order: 140 training,
60 internal and 50 external patients. Only the last group is certain, being the second centre: the
first 140 rows do not have quite the N stages or the C-index of the paper's training cohort.
"""

from pathlib import Path

from oncostrat.tables import read_table, write_table

DATA = Path(__file__).parent / "data"

table = read_table(DATA / "KeyData.xlsx")
patients = table.matrix(table.columns[1:])
patients.columns = ["N_stage", *table.columns[2:-2], "PFS", "progressed"]
patients.insert(0, "centre", table.text("center"))
patients.insert(0, "cohort", ["training"] * 140 + ["internal"] * 60 + ["external"] * 50)
patients.insert(0, "patient", [f"P{number:03d}" for number in range(1, 251)])
write_table(patients, DATA / "patients.tsv")
