import numpy as np
import pandas as pd
import pytest

from oncostrat.errors import InputError
from oncostrat.expression import expression_candidates
from oncostrat.expression.expression_enrichment import over_represented
from oncostrat.expression.gene_sets import GeneSet, read_gmt
from oncostrat.expression.genes import GeneNames
from oncostrat.study.expression import Discovery
from oncostrat.tables import read_result, write_table
from tests.support import rscript


def find_candidates(folder, tables, **limits):
    for name, rows in tables.items():
        de = pd.DataFrame(rows, columns=["gene", "log2fc", "p"]).eval("fdr = p * 10")
        write_table(de, folder / name)
    files = {name: folder / name for name in ("candidates", "overlap", "notes")}
    settings = Discovery(datasets=list(tables), **limits)
    expression_candidates.run(settings=settings, de=[folder / name for name in tables], **files)
    return [read_result(files[name]).to_numpy().tolist() for name in ("candidates", "overlap")]


def test_candidates_pass_both_thresholds_in_one_direction_everywhere(tmp_path):
    one = [(gene, 2, 1e-4) for gene in ("UP", "FLIP", "WEAK", "SMALL", "ONLY")] + [
        ("DOWN", -1, 0.01)
    ]
    two = [
        ("UP", 0.6, 0.001),
        ("FLIP", -2, 1e-4),
        ("WEAK", 2, 0.05),
        ("SMALL", 0.5, 1e-9),
        ("DOWN", -1, 0.01),
    ]
    candidates, overlap = find_candidates(tmp_path, {"a": one, "b": two})
    assert candidates == [["DOWN", -1], ["UP", 1]]
    assert sorted(overlap) == [
        ["down", "a&b", 1],
        ["down", "b", 1],
        ["up", "a", 4],
        ["up", "a&b", 1],
    ]
    assert find_candidates(tmp_path, {"a": one, "b": two}, fdr=0.05)[0] == [["UP", 1]]
    assert find_candidates(tmp_path, {"a": one}, log2fc=5) == [[], []]


def test_datasets_that_name_genes_differently_are_an_error(tmp_path):
    with pytest.raises(InputError, match=r"no gene in common.*gene_names"):
        find_candidates(tmp_path, {"a": [("EGFR", 1, 0.01)], "b": [("1956", 1, 0.01)]})


def test_over_representation_equals_fishers_test_among_measured_genes():
    def named(*numbers):
        return frozenset(f"G{n}" for span in numbers for n in span)

    sets = {
        "rich": GeneSet("", named(range(12), range(100, 118), range(900, 990))),
        "poor": GeneSet("", named(range(39, 90))),
        "none": GeneSet("", named(range(200, 220))),
        "tiny": GeneSet("", named(range(3), range(900, 990))),
    }
    found = over_represented(named(range(40)), named(range(500)), sets, (5, 500))
    code = """p <- function(k, n) fisher.test(matrix(c(k, n - k, 40 - k, 460 - n + k), 2),
                                              alternative="greater")$p.value
    ps <- c(p(12, 30), p(1, 51), p(0, 20)); cat(format(c(ps, p.adjust(ps, "BH")), digits=15))"""
    expected = np.array(rscript(code).split(), float).reshape(2, 3).T[:2]
    assert list(found["term"]) == ["rich", "poor"]
    np.testing.assert_allclose(found[["p", "fdr"]], expected, rtol=1e-10)
    assert found["fold"].iloc[0] == pytest.approx((12 / 40) / (30 / 500))
    assert over_represented(frozenset(), named(range(500)), sets, (5, 500)).empty


@pytest.mark.parametrize(
    ("name", "count"),
    [("h.all.v2023.1.Hs.symbols.gmt", 50), ("go_cc.gmt.gz", 794)],
)
def test_real_collections_are_read_whole(data, name, count):
    sets = read_gmt(data / "expression/genesets" / name, GeneNames())
    assert len(sets) == count
    assert any("EGFR" in one.genes for one in sets.values())


def test_a_list_of_genes_is_no_gmt_file(tmp_path):
    (tmp_path / "a.gmt").write_text("set,about,EGFR,KRAS\n")
    with pytest.raises(InputError, match=r"row 1.*tabs"):
        read_gmt(tmp_path / "a.gmt", GeneNames())
