import csv

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from oncostrat.tables import read_features, read_result, write_table

texts = st.text("=+-@' \"\t\n,;07aNAé<", min_size=1, max_size=6)
floats = st.floats(allow_infinity=False, allow_subnormal=False)


@given(st.lists(st.tuples(texts, floats, floats), min_size=1, max_size=6))
def test_any_text_and_any_float_come_back_exactly(tmp_path_factory, records):
    path = tmp_path_factory.mktemp("results") / "table.tsv"
    frame = pd.DataFrame(records, columns=["patient", "=x", "y"])
    write_table(frame, path)
    back = read_result(path)
    assert list(back["patient"]) == list(frame["patient"])
    np.testing.assert_array_equal(back[["=x", "y"]].astype(float), frame[["=x", "y"]])


def test_no_text_is_written_as_a_formula_and_numbers_stay_numbers(tmp_path):
    ids = ["=1+1", "@SUM(A1)", "+1", "-2+3"]
    write_table(pd.DataFrame({"patient": ids, "x": [-1.5, 0.0, np.nan, 2.0]}), tmp_path / "t.tsv")
    with (tmp_path / "t.tsv").open() as stream:
        cells = list(csv.reader(stream, delimiter="\t"))[1:]
    assert cells == [["'=1+1", "-1.5"], ["'@SUM(A1)", "0"], ["'+1", ""], ["'-2+3", "2"]]
    assert list(read_features(tmp_path / "t.tsv").index) == ids
