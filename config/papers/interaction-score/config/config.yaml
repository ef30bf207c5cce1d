# The ADJUVANT trial's 171 patients: derive the interaction score, and apply the published one.
# Copy this folder, and put multigene-171_combined.csv in its data/. The file is in the authors'
# GitHub repository, cancer-oncogenomics/minerva-adjuvant-nsclc.
title: Adjuvant gefitinib or chemotherapy in EGFR-mutant lung cancer
seed: 1

patients:
  table: data/multigene-171_combined.csv
  id: PatientID
  treatment: {column: Adj, experimental: gefitinib}
  covariates: [Age, Sex, Smoking_history, Clinical_stage, N_stage]
  endpoints:
    dfs: {time: DFS, event: DFS_status, unit: months}
    os: {time: OS, event: OS_status, unit: months}

tables:
  panel:
    table: data/multigene-171_combined.csv
    id: PatientID
    columns: ["TP53_*", PIK3CA, RB1, CTNNB1, SMAD4, KMT2A, PTPN13, GRIN2A, NOTCH1, "*_Gain", "*_Loss"]

scores:
  # The recipe's defaults are the paper's: 100 x 10-fold and leave-one-out validation.
  benefit: {recipe: interaction, features: [panel], endpoint: dfs}
  # The published weights came from these patients, so this is no validation of them.
  published: {model: minerva, features: [panel], endpoint: dfs, derived_on: training}
