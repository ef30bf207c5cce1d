# For rules that call no outside program. Steps always run in the Python that started the workflow,
# so this environment adds only the shell that launches them.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bash=5.2
