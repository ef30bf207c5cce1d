import subprocess

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st

from oncostrat.demo.sequencing_genome import SyntheticGenome
from oncostrat.sequencing.alleles import Edit, Variant, apply_edits, normalise, spell
from oncostrat.sequencing.population import Population
from oncostrat.sequencing.regions import Regions


def contig(bases):
    return SyntheticGenome({"c": bases}, {})


@given(
    st.text("AC", min_size=12, max_size=30),
    st.integers(0, 6),
    st.integers(0, 4),
    st.text("AC", max_size=4),
)
def test_a_variants_spelling_makes_the_same_haplotype_and_is_final(bases, start, length, new):
    edit, genome = Edit(start, start + length, new), contig(bases)
    assume(apply_edits(bases, 0, [edit]) != bases)
    variant = spell("c", edit, genome)
    assert apply_edits(bases, 0, [variant.change]) == apply_edits(bases, 0, [edit])
    assert normalise(*variant, genome) == variant


def test_spelling_equals_bcftools_norm(tmp_path):
    rng = np.random.default_rng(1)
    bases = "G" + "".join(rng.choice(["A", "AC", "T", "AAT"], 600))
    (tmp_path / "c.fa").write_text(f">c\n{bases}\n")
    given = [
        (
            at + 1,
            bases[at : at + rng.integers(1, 6)],
            bases[at] + "".join(rng.choice(["A", "C", "T"], rng.integers(4))),
        )
        for at in range(5, 900, 3)
    ]
    given = [row for row in given if row[1] != row[2]]
    rows = "".join(
        f"c\t{pos}\t{n}\t{ref}\t{alt}\t.\t.\t.\n" for n, (pos, ref, alt) in enumerate(given)
    )
    header = (
        "##fileformat=VCFv4.2\n##contig=<ID=c>\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    )
    command = ["bcftools", "norm", "-f", tmp_path / "c.fa", "-"]
    done = subprocess.run(command, input=header + rows, capture_output=True, text=True, check=True)
    theirs = [line.split("\t") for line in done.stdout.splitlines() if not line.startswith("#")]
    assert len(theirs) == len(given)
    for _, pos, number, ref, alt, *_ in theirs:
        assert normalise("c", *given[int(number)], contig(bases)) == ("c", int(pos), ref, alt)


def test_maf_alleles_are_anchored_and_left_aligned():
    genome = contig("GGCATATATCC")
    assert normalise("c", 8, "AT", "-", genome) == Variant("c", 3, "CAT", "C")
    assert normalise("c", 9, "-", "AT", genome) == Variant("c", 3, "C", "CAT")
    assert normalise("c", 1, "T", "A", genome) is None


def test_two_polymorphisms_called_as_one_variant_are_still_common():
    listed = [(Variant("c", 5, "T", "G"), 0.3), (Variant("c", 6, "A", "C"), 0.2)]
    population = Population(listed, contig("GGCATATATCC"))
    assert population.frequency(Variant("c", 5, "TA", "GC")) == 0.2
    assert population.frequency(Variant("c", 5, "TA", "GG")) is None


@given(
    st.lists(st.tuples(st.integers(0, 50), st.integers(1, 9))),
    st.integers(0, 60),
    st.integers(0, 20),
)
def test_regions_count_shared_bases_whatever_their_order(spans, start, length):
    bases = {at for first, size in spans for at in range(first, first + size)}
    regions = Regions(("c", first, first + size) for first, size in spans)
    assert regions.overlap("c", start, start + length) == len(
        bases & {*range(start, start + length)}
    )
