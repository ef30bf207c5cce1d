"""What every source of features writes, whichever arm it comes from."""

from pathlib import Path

import pandas as pd
from pydantic import BaseModel, JsonValue

from oncostrat.tables import write_table


class SourceDescription(BaseModel):
    """features/<source>.json. A model records it, and refuses features that were made otherwise."""

    kind: str
    """`sequencing`, `imaging`, `expression` or `table`."""
    units: str | None = None
    settings: dict[str, JsonValue] = {}
    """Whatever changes the features' values. No paths, and nothing about the cohort."""


def write_source(
    features: pd.DataFrame, description: SourceDescription, table: Path, sidecar: Path
) -> None:
    """Write features that are indexed by patient, and their description."""
    write_table(features.astype(float).rename_axis("patient").reset_index(), table)
    sidecar.write_text(description.model_dump_json(indent=2) + "\n", encoding="utf-8")
