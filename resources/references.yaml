# Public reference files that a study can ask for with `{download: NAME}`.
# `add_chr` renames contigs 1-22, X and Y to hg19's names and drops the rest, as the file is copied.

hg19:
  kind: reference
  url: https://hgdownload.soe.ucsc.edu/goldenPath/hg19/bigZips/hg19.fa.gz
hg19_genes:
  kind: genes
  url: https://ftp.ebi.ac.uk/pub/databases/gencode/Gencode_human/release_44/GRCh37_mapping/gencode.v44lift37.annotation.gtf.gz
hg19_gnomad:
  kind: variants
  url: https://storage.googleapis.com/gatk-best-practices/somatic-b37/af-only-gnomad.raw.sites.vcf
  add_chr: true
hg19_dbsnp:
  kind: variants
  url: https://storage.googleapis.com/gcp-public-data--broad-references/hg19/v0/Homo_sapiens_assembly19.dbsnp.vcf
  add_chr: true

GRCh38:
  kind: reference
  url: https://ftp.ncbi.nlm.nih.gov/genomes/all/GCA/000/001/405/GCA_000001405.15_GRCh38/seqs_for_alignment_pipelines.ucsc_ids/GCA_000001405.15_GRCh38_no_alt_analysis_set.fna.gz
GRCh38_genes:
  kind: genes
  url: https://ftp.ebi.ac.uk/pub/databases/gencode/Gencode_human/release_44/gencode.v44.annotation.gtf.gz
GRCh38_gnomad:
  kind: variants
  url: https://storage.googleapis.com/gatk-best-practices/somatic-hg38/af-only-gnomad.hg38.vcf.gz
GRCh38_dbsnp:
  kind: variants
  url: https://storage.googleapis.com/gcp-public-data--broad-references/hg38/v0/Homo_sapiens_assembly38.dbsnp138.vcf.gz
