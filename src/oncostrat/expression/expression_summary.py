"""The arm's QC table and methods text."""

import json
from pathlib import Path

import pandas as pd

from oncostrat.tables import read_result, write_table


def run(
    *,
    datasets: list[str],
    subjects: list[str],
    samples: list[Path],
    notes: list[Path],
    qc: Path,
    methods: Path,
) -> None:
    """`subjects` has the heading of each note; notes with the same one share a paragraph."""
    tables = [read_result(path, ["platform"]).astype(object) for path in samples]
    for name, table in zip(datasets, tables, strict=True):
        table.insert(6, "dataset", name)
    write_table(pd.concat(tables), qc)

    paragraphs: dict[str, list[str]] = {}
    citations, programs = [], {}
    for subject, path in zip(subjects, notes, strict=True):
        note = json.loads(path.read_text("utf-8"))
        paragraphs.setdefault(subject, [f"{subject}."]).append(note["text"])
        citations += note["citations"]
        programs.update(note["programs"])
    content = {
        "text": [" ".join(filter(None, sentences)) for sentences in paragraphs.values()],
        "programs": programs,
        "citations": list(dict.fromkeys(citations)),
    }
    methods.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
