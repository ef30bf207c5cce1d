"""Passed variants in the Mutation Annotation Format, as maftools and cBioPortal read it."""

import re

import pandas as pd

from oncostrat.sequencing.alleles import Variant

_THREE = "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val Ter"
_ONE_LETTER = dict(zip(_THREE.split(), "ARNDCQEGHILKMFPSTWYV*", strict=True))
_BY_EFFECT = {
    "missense": "Missense_Mutation",
    "nonsense": "Nonsense_Mutation",
    "splice": "Splice_Site",
    "start_lost": "Translation_Start_Site",
    "stop_lost": "Nonstop_Mutation",
}
_BY_TERM = {
    "synonymous": "Silent",
    "retained": "Silent",
    "splice_region": "Splice_Region",
    "5_prime": "5'UTR",
    "3_prime": "3'UTR",
    "intron": "Intron",
    "upstream": "5'Flank",
    "downstream": "3'Flank",
    "non_coding": "RNA",
}
_COPIED = {
    "Tumor_Sample_Barcode": "sample",
    "HGVSc": "hgvs_c",
    "HGVSp": "hgvs_p",
    "Transcript_ID": "transcript",
    "Exon_Number": "exon",
    "Consequence": "consequence",
    "t_depth": "depth",
    "t_alt_count": "alt_reads",
    "t_vaf": "vaf",
    "n_depth": "normal_depth",
    "n_alt_count": "normal_alt_reads",
}
_PLACED = [
    "Chromosome",
    "Start_Position",
    "End_Position",
    "Variant_Classification",
    "Variant_Type",
    "Reference_Allele",
    "Tumor_Seq_Allele1",
    "Tumor_Seq_Allele2",
]
# The length of chromosome 1 tells the human builds apart.
_BUILDS = {249_250_621: "GRCh37", 248_956_422: "GRCh38"}


def short_protein(hgvs: str) -> str:
    """p.Leu858Arg as p.L858R."""
    return re.sub("[A-Z][a-z]{2}", lambda found: _ONE_LETTER.get(found[0], found[0]), hgvs)


def as_maf(variants: pd.DataFrame, lengths: dict[str, int]) -> pd.DataFrame:
    passed = variants[variants["filter"] == "PASS"].reset_index(drop=True)
    columns = ["chrom", "pos", "ref", "alt", "effect", "consequence"]
    rows = [_placed(Variant(*row[:4]), *row[4:]) for row in passed[columns].to_numpy().tolist()]
    maf = pd.DataFrame(rows, columns=_PLACED)
    maf.insert(0, "Hugo_Symbol", passed["gene"].fillna("Unknown"))
    maf.insert(1, "NCBI_Build", _BUILDS.get(lengths.get("chr1") or lengths.get("1") or 0))
    maf.insert(5, "Strand", "+")
    for name, source in _COPIED.items():
        maf[name] = passed[source]
    maf["t_ref_count"] = passed["depth"] - passed["alt_reads"]
    maf["HGVSp_Short"] = passed["hgvs_p"].map(short_protein, na_action="ignore")
    return maf


def _placed(variant: Variant, effect: object, consequence: object) -> list[object]:
    change = variant.change
    ref = variant.ref[change.start - variant.pos + 1 :][: change.end - change.start]
    side = "Ins" if change.growth > 0 else "Del"
    kind = side.upper() if change.growth else {1: "SNP", 2: "DNP", 3: "TNP"}.get(len(ref), "ONP")
    classes = _BY_EFFECT | {"frameshift": f"Frame_Shift_{side}", "inframe": f"In_Frame_{side}"}
    silent = next((name for term, name in _BY_TERM.items() if term in str(consequence)), "IGR")
    # An insertion lies between its start and its end.
    place = (change.start + 1, change.end) if ref else (change.start, change.start + 1)
    alleles = ref or "-", ref or "-", change.bases or "-"
    return [variant.chrom, *place, classes.get(str(effect), silent), kind, *alleles]
