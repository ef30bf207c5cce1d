"""How a Snakemake rule becomes a call to a typed Python function."""
