import re
import subprocess
import sys

import pytest

from scripts import config_reference
from tests.support import ROOT

PAGES = sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")])


def test_the_config_reference_is_current():
    stale = "run python -m scripts.config_reference"
    assert config_reference.PAGE.read_text() == config_reference.reference(), stale


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "oncostrat", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "oncostrat.cli" in imported
    assert not imported & {"numpy", "pandas", "pydantic", "snakemake"}
