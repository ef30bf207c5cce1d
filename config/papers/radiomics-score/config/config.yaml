# The radiomics paper's 250 patients and its three features, from two centres.
# Copy this folder, put KeyData.xlsx in its data/, and run `python prepare.py` once. The workbook is
# in the authors' GitHub repository, dudongyangsmu/PFS-of-EGFR-mutated-NSCLC.
title: A PET/CT radiomics score in EGFR-mutant lung cancer
seed: 1

patients:
  table: data/patients.tsv
  cohort: cohort
  centre: centre
  covariates: [N_stage]
  endpoints:
    pfs: {time: PFS, event: progressed, unit: months}

tables:
  radiomics: {table: data/patients.tsv, columns: ["PET_*", "CT_*"]}

scores:
  # The paper's way: its weights, after ComBat on all 250 patients at once.
  published:
    model: radscore
    features: [radiomics]
    endpoint: pfs
    horizons: [10, 12, 14]
    combat: pooled
    derived_on: training
  # The same weights, with the second centre mapped onto the training patients.
  mapped:
    model: radscore
    features: [radiomics]
    endpoint: pfs
    horizons: [10, 12, 14]
    derived_on: training
  # The paper's recipe. The authors chose these three features from 2,074 on the same training
  # patients, which no cross-validation here can undo: trust the held-out cohorts only.
  refitted:
    recipe: best_subset
    features: [radiomics]
    endpoint: pfs
    horizons: [10, 12, 14]
