"""The one reader and writer of tables.

`read_table` takes a file as a user saved it. `write_table` and `read_result` are the pair for
files that oncostrat writes itself.
"""

from oncostrat.tables.results import read_features, read_result, write_table
from oncostrat.tables.rows import open_text
from oncostrat.tables.table import Table, name_key, read_table

__all__ = [
    "Table",
    "name_key",
    "open_text",
    "read_features",
    "read_result",
    "read_table",
    "write_table",
]
