"""Looking at runs from outside."""

import re
from collections import Counter


def rules_run(output):
    """How many jobs of each rule Snakemake ran, or with --dry-run would run."""
    rules = Counter(re.findall(r"^\s*(?:local)?rule (\w+):", output, re.MULTILINE))
    del rules["all"]
    return dict(rules)


def result_tables(study):
    """Every table and model of a study, by name."""
    results = study / "results"
    files = [*results.rglob("*.tsv"), *results.rglob("model.json"), results / "summary.txt"]
    return {str(path.relative_to(results)): path.read_bytes() for path in files}


def differing(study, expected):
    """The names of the result tables that are absent, extra or not the same to the byte."""
    found = result_tables(study)
    return sorted(name for name in found.keys() | expected if found.get(name) != expected.get(name))
