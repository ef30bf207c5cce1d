"""Step: index the reference inside the study."""

import shutil
from pathlib import Path

import pysam
from pysam.utils import SamtoolsError

from oncostrat.errors import InputError
from oncostrat.sequencing.files import index_beside, is_bgzip, is_gzip, open_bytes
from oncostrat.sequencing.genome import DICT, FAI, GZI, SOURCE, UNPACKED, read_fai, stamp


def run(*, reference: Path, indexes: Path) -> None:
    indexes.mkdir()
    fasta = reference
    if is_gzip(reference) and not is_bgzip(reference):  # Plain gzip has no random access.
        fasta = indexes / UNPACKED
        with open_bytes(reference) as packed, fasta.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked, 2**20)
    wanted = {FAI: ".fai", GZI: ".gzi"} if is_gzip(fasta) else {FAI: ".fai"}
    ready = {name: index for name, end in wanted.items() if (index := index_beside(fasta, end))}
    if ready.keys() == wanted.keys():
        for name, index in ready.items():
            shutil.copyfile(index, indexes / name)
    else:
        options = ["--fai-idx", str(indexes / FAI), "--gzi-idx", str(indexes / GZI)]
        try:
            pysam.faidx(str(fasta.absolute()), *options)
        except SamtoolsError:
            raise InputError(
                f"{reference} cannot be indexed. It must be FASTA with lines of equal length."
            ) from None
    (indexes / SOURCE).write_text(stamp(reference))
    contigs = [f"@SQ\tSN:{name}\tLN:{size}\n" for name, size in read_fai(indexes / FAI).items()]
    (indexes / DICT).write_text("@HD\tVN:1.6\n" + "".join(contigs), encoding="utf-8")
