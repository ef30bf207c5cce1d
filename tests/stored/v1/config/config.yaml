# The demo study: 300 synthetic patients with planted truth, which is in synthetic/truth.tsv.
# Paths are relative to the study's folder, the one that holds config/. See docs/config.md for
# every key, and use `oncostrat init` to start a study of your own.

title: oncostrat demo (synthetic patients)
seed: 1
# Write the synthetic inputs if they are not there. No real study has this line.
synthetic: true

patients:
  table: synthetic/patients.tsv
  id: patient
  cohort: cohort   # rows marked "training" fit; each other value is a validation cohort
  centre: centre   # the batch for ComBat
  treatment: {column: arm, experimental: gefitinib}
  covariates: [age, sex, stage]
  endpoints:
    dfs: {time: dfs_months, event: dfs_event, unit: months}
    pfs: {time: pfs_months, event: pfs_event, unit: months}
    os: {time: os_months, event: os_event, unit: months}

sequencing:
  # A row per sample (or lane): sample, patient, role, and fastq_1 + fastq_2, bam, vcf or maf.
  samples: synthetic/sequencing/samples.tsv
  reference: synthetic/sequencing/genome.fa
  targets: synthetic/sequencing/panel.bed
  genes: synthetic/sequencing/genes.gtf
  # Recurrent mutations, which pass at 1% instead of 2%.
  hotspots: synthetic/sequencing/hotspots.tsv
  # Variants over 1% here are germline. Tumours without a matched normal need this.
  population: [synthetic/sequencing/population.vcf]
  # Log2 depths, for the copy number of samples that come without reads.
  coverage:
    tumours: synthetic/sequencing/tumours.log2depth.tsv
    normals: synthetic/sequencing/normals.log2depth.tsv

imaging:
  # One row per scan. `oncostrat scans EXPORT` drafts this sheet from a DICOM export.
  scans: synthetic/imaging/scans.tsv
  # Bin width in SUV, voxel size in mm (null keeps the scan's grid), LoG sigmas in mm.
  PET: {bin_width: 0.25, spacing: null, log_sigmas: [2, 4]}
  # Randomised contours show which features are robust enough for a score.
  randomise: {share: 0.43, contours: 2}

expression:
  datasets:
    # A count matrix whose columns are the patients of the patient table.
    tumours: {matrix: synthetic/expression/tumours.tsv, scale: counts}
    # Resistant against sensitive cell lines. `geo: GSE31625` or `gdc: TCGA-LUAD` would download.
    gefitinib:
      matrix: synthetic/expression/gefitinib.tsv
      scale: counts                      # tested with edgeR
      samples: synthetic/expression/gefitinib_samples.tsv
      group: {field: response, case: resistant, control: sensitive}
    erlotinib:
      matrix: synthetic/expression/erlotinib.tsv
      scale: log2                        # an array, tested with the moderated t
      samples: synthetic/expression/erlotinib_samples.tsv
      group: {field: response, case: resistant, control: sensitive}
    osimertinib:
      matrix: synthetic/expression/osimertinib.tsv
      scale: log2
      samples: synthetic/expression/osimertinib_samples.tsv
      group: {field: response, case: resistant, control: sensitive}
  # Genes that differ in the same direction in both are the candidates of the `signature` score.
  discovery: [gefitinib, erlotinib]
  enrichment: [synthetic/expression/pathways.gmt]   # or hallmark, kegg, go_bp, ...
  # A random forest on the score's genes. Half of each discovery dataset is held out to test it.
  classifier: {score: signature, external: [osimertinib], trees: 100}
  microenvironment:
    score: signature
    # Without these two keys, ESTIMATE's sets and the TIL10 signature are downloaded.
    estimate: {gene_sets: synthetic/expression/estimate.gmt, common_genes: null}
    signature: synthetic/expression/immune_signature.tsv

# Each score reruns its whole recipe in every fold and permutation. The demo asks for fewer reruns
# than the defaults, to be quick.
scores:
  # Alterations that change the treatment's effect.
  benefit:
    recipe: interaction
    features: [sequencing]
    endpoint: dfs
    validation: {repeats: 20, bootstraps: 100, permutations: 199}
  # A published model, applied as it is.
  published: {model: minerva, features: [sequencing], endpoint: dfs}
  # The best small set of stable radiomic features.
  texture:
    recipe: best_subset
    features: [imaging]
    endpoint: pfs
    horizons: [6, 12, 24]
    top: 5
    inner_folds: 5
    validation: &quick {folds: 5, repeats: 3, bootstraps: 30, permutations: 39, jobs: 1}
  # A gene signature, from the genes that differ in resistant cell lines.
  signature:
    recipe: lasso
    features: [tumours]
    candidates: discovery
    endpoint: os
    validation: *quick
  # Any recipe takes any sources, joined on the patient.
  fused:
    recipe: lasso
    features: [sequencing, tumours]
    endpoint: os
    validation: *quick
