"""Keep an old report from passing for the current one."""

import shutil
from pathlib import Path

REPORT = Path("results/report.html")
SUMMARY = Path("results/summary.txt")
OUTDATED = Path("results/outdated")

_BANNER = (
    '<body><p class="outdated" role="alert">This report is out of date. The study has changed '
    "since it was written, and no later run has finished.</p>"
)


def withdraw_report() -> None:
    """Move the report to results/outdated/, and mark it there."""
    if not REPORT.exists():
        return
    shutil.rmtree(OUTDATED, ignore_errors=True)
    OUTDATED.mkdir()
    for path in (REPORT, SUMMARY, REPORT.with_suffix("")):
        if path.exists():
            path.replace(OUTDATED / path.name)
    page = OUTDATED / REPORT.name
    marked = page.with_suffix(".partial")
    marked.write_bytes(page.read_bytes().replace(b"<body>", _BANNER.encode(), 1))
    marked.replace(page)
