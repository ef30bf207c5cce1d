import numpy as np
import pytest

from oncostrat.demo.sequencing_genome import draw_genome
from oncostrat.sequencing import build_panel, index_reference


@pytest.fixture(scope="session")
def genome():
    return draw_genome(np.random.default_rng(1), {"chr1": 3, "chr2": 3})


@pytest.fixture(scope="session")
def built(genome, tmp_path_factory):
    """What steps take of that genome."""
    folder = tmp_path_factory.mktemp("built")
    genome.write(folder)
    files = {"reference": folder / "genome.fa", "indexes": folder / "indexes"}
    index_reference.run(**files)
    models = {"targets": folder / "panel.bed", "genes": folder / "genes.gtf", "transcripts": {}}
    build_panel.run(**files, **models, panel=folder / "panel", scratch=tmp_path_factory.mktemp("s"))
    return files | {"panel": folder / "panel"}
