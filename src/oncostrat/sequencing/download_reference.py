"""Step: copy a public reference file into the study, through the shared cache."""

import re
import shutil
from pathlib import Path

from oncostrat.downloads import fetch
from oncostrat.sequencing.files import create_gzip, open_bytes

_CHROMOSOME = re.compile(rb"(##contig=<ID=)?(\d+|X|Y)[\t,>]")


def run(*, url: str, sha256: str | None, add_chr: bool, local: Path) -> None:
    cached = fetch(url, sha256=sha256)
    if not add_chr:
        shutil.copyfile(cached, local)
        return
    with open_bytes(cached) as lines, create_gzip(local) as renamed:
        for line in lines:
            if found := _CHROMOSOME.match(line):
                renamed.write(line[: found.start(2)] + b"chr" + line[found.start(2) :])
            elif line.startswith(b"#") and not line.startswith(b"##contig"):
                renamed.write(line)
