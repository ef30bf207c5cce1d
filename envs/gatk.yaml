# The GATK that gatk/pom.xml pins, and that the tests run. This file itself is untested.
channels:
  - conda-forge
  - bioconda
  - nodefaults
dependencies:
  - gatk4=4.4.0.0
  - samtools=1.16.1
