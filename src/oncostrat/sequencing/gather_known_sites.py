"""Step: the known sites near the panel, so that no sample's job reads the whole of dbSNP."""

from pathlib import Path

from oncostrat.sequencing import vcf
from oncostrat.sequencing.genome import Genome, require_same_build
from oncostrat.sequencing.panel import Panel
from oncostrat.sequencing.records import load
from oncostrat.sequencing.regions import Regions

# Past the far end of any read that recalibration learns from.
_MARGIN = 600


def run(
    *,
    reference: Path,
    indexes: Path,
    panel: Path,
    known_sites: list[Path],
    known: Path,
    scratch: Path,
) -> None:
    genome = Genome(reference, indexes, scratch)
    near = load(Panel, panel).regions(_MARGIN)
    sites = []
    for path in known_sites:
        require_same_build(path, vcf.read_header(path).contigs, genome.lengths)
        for chrom, pos, _, ref, *_ in vcf.records_in(path, near, genome):
            sites.append((chrom, int(pos) - 1, int(pos) - 1 + len(ref)))
    Regions(sites).write_bed(known, genome.lengths)
