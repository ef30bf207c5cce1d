# Near the versions in Debian 12, which the tests run. This file itself is untested.
channels:
  - conda-forge
  - bioconda
  - nodefaults
dependencies:
  - bwa=0.7.17
  - fastp=0.23.2
  - minimap2=2.24
  - picard-slim=2.27.4
  - samtools=1.16.1
  - snpeff=5.1
  - trimmomatic=0.39
  - varscan=2.4.4
