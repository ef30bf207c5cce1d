"""Step: an empty variant table, for a study that has depth tables alone."""

from pathlib import Path

import pandas as pd

from oncostrat.sequencing.annotate_variants import COLUMNS
from oncostrat.tables import write_table


def run(*, variants: Path) -> None:
    write_table(pd.DataFrame(columns=COLUMNS), variants)
