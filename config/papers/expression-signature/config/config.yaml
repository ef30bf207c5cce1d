# The published eight-gene score on TCGA-LUAD, and a signature derived there with nested validation.
# Copy this folder, and put two files in its data/:
#   fpkm_protein_coding.tsv.gz   FPKM, genes by samples, with TCGA barcodes as column names
#   clinical_cdr.tsv             the LUAD rows of TCGA-CDR (Liu et al., Cell 2018)
title: An EGFR-TKI resistance signature in lung adenocarcinoma
seed: 1

expression:
  datasets:
    luad:
      matrix: data/fpkm_protein_coding.tsv.gz
      scale: fpkm
      clinical: data/clinical_cdr.tsv
      covariates: [age_at_initial_pathologic_diagnosis, gender, ajcc_pathologic_tumor_stage]
      endpoints:
        os: {time: OS.time, event: OS, unit: days}

scores:
  # The paper chose these genes and weights on TCGA-LUAD, so this is no validation of them.
  published:
    model: resistance8
    train: luad
    endpoint: os
    horizons: [36, 60, 120]
    derived_on: training
  # The paper's recipe on all genes, since its candidates come from other datasets.
  signature:
    recipe: lasso
    train: luad
    endpoint: os
    horizons: [36, 60, 120]
