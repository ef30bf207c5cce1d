"""Find the haplotypes with indels that the reads at a locus show.

Each gapped or clipped read proposes one. A proposal is kept if it explains reads that those
before it do not, and it takes in the substitutions that only its own reads carry.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from oncostrat.sequencing.alleles import Edit
from oncostrat.sequencing.reads import Flags
from oncostrat.sequencing.realign import MISMATCH, Haplotype, Realigner, shifted

# Changes on the same reads with no more bases than this between them are one variant.
NEAR = 10
LONGEST = 100
_ANCHOR = 12
_MOST_PROPOSALS = 12
_FEWEST_READS = 2


def find_haplotypes(locus: Realigner) -> list[Haplotype]:
    """The reference first."""
    kept: list[Haplotype] = [()]
    for proposal in _proposals(locus):
        if (own := _explained(locus, proposal, kept, 0)).sum() < _FEWEST_READS:
            continue
        haplotype = proposal
        for _ in range(3):
            haplotype, earlier = _polished(locus, haplotype, own), haplotype
            if haplotype == earlier:
                break
        if _is_needed(locus, haplotype, kept):
            kept.append(haplotype)
    for haplotype in kept[1:]:
        if not _is_needed(locus, haplotype, others := [h for h in kept if h != haplotype]):
            kept = others
    return kept


def _explained(locus: Realigner, haplotype: Haplotype, rivals: list[Haplotype], by: int) -> Flags:
    cost = locus.place(haplotype).cost
    return np.asarray((cost + by < locus.least_cost(rivals)) & (cost <= 2 * locus.tolerance))


def _is_needed(locus: Realigner, haplotype: Haplotype, rivals: list[Haplotype]) -> bool:
    """One mismatch is no reason: deep data repeat every sequencing error."""
    fits = locus.place(haplotype).cost <= locus.tolerance
    return int((_explained(locus, haplotype, rivals, MISMATCH) & fits).sum()) >= _FEWEST_READS


def _proposals(locus: Realigner) -> list[Haplotype]:
    """The commonest first."""
    votes: Counter[str] = Counter()
    spellings: dict[str, Haplotype] = {}
    for row, blocks in locus.reads.irregular.items():
        sequence = locus.reads.sequences[row]
        edits = tuple(
            edit
            for edit in _edits(locus, sequence, _with_clips_anchored(locus, sequence, blocks))
            if locus.start <= edit.start and edit.end <= locus.end
        )
        if edits:
            spellings.setdefault(spelled := locus.sequence(edits), edits)
            votes[spelled] += 1
    return [spellings[spelled] for spelled, _ in votes.most_common(_MOST_PROPOSALS)]


def _with_clips_anchored(
    locus: Realigner, sequence: str, blocks: list[tuple[int, int, int]]
) -> list[tuple[int, int, int]]:
    """Add a block for each clipped end whose outer bases are found in the reference nearby."""
    if not blocks:
        return blocks
    (start, _, first), (_, end, last) = blocks[0], blocks[-1]
    blocks = list(blocks)
    if start - first >= _ANCHOR and (at := _find(locus, sequence[:_ANCHOR], first)) is not None:
        # In a duplication the clip lies over the block, which gives way.
        head = blocks[0]
        if at + _ANCHOR < head[1]:
            blocks[:1] = [(at, at + _ANCHOR, at), (max(start, at + _ANCHOR), *head[1:])]
    offset = len(sequence) - _ANCHOR
    if offset >= end - last and (at := _find(locus, sequence[offset:], last + offset)) is not None:
        tail = blocks[-1]
        if at > tail[0]:
            blocks[-1:] = [(tail[0], min(end, at), last), (at, at + _ANCHOR, at - offset)]
    return blocks


def _find(locus: Realigner, anchor: str, expected: int) -> int | None:
    first = max(locus.origin, expected - LONGEST)
    nearby = locus.between(first, expected + LONGEST + _ANCHOR)
    at = nearby.find(anchor)
    return first + at if at >= 0 and at == nearby.rfind(anchor) else None


def _edits(locus: Realigner, sequence: str, blocks: list[tuple[int, int, int]]) -> Iterator[Edit]:
    """What lies between a read's blocks. A short block between two gaps belongs to the edit."""
    anchors = [b for i, b in enumerate(blocks) if b[1] - b[0] > NEAR or i in (0, len(blocks) - 1)]
    for (_, start, before), (end, _, after) in pairwise(anchors):
        if before != after and locus.origin <= start and end - start <= 2 * LONGEST:
            edit = Edit(start, end, sequence[start - before : end - after])
            yield edit.trimmed(locus.between(start, end))


def _polished(locus: Realigner, haplotype: Haplotype, own: Flags) -> Haplotype:
    """Follow the haplotype's own reads in and beside each edit."""
    bases = list(locus.sequence(haplotype))
    starts = locus.place(haplotype).start
    edits = []
    for number, edit in enumerate(haplotype):
        floor = (haplotype[number - 1].end + edit.start + 1) // 2 if number else locus.start
        later = haplotype[number + 1 :]
        ceiling = (edit.end + later[0].start) // 2 if later else locus.end
        left, right = max(floor, edit.start - NEAR - 1), min(ceiling, edit.end + NEAR + 1)
        first = shifted(haplotype, edit.start) - (edit.start - left)
        size = right - left + edit.growth
        for step in range(size):
            at = first + step
            base, share = _commonest(locus, own, at - starts)
            if share < 0.8 or base == bases[at - locus.origin]:
                continue
            # A neighbour that other reads carry too, such as a germline SNP, is its own variant.
            beside = left + step if left + step < edit.start else left + step - edit.growth
            inside = 0 <= left + step - edit.start < len(edit.bases)
            if inside or not _is_shared(locus, own, beside, base):
                bases[at - locus.origin] = base
        new = "".join(bases[first - locus.origin :][:size])
        whole = Edit(left, right, new).trimmed(locus.between(left, right))
        edits.append(edit if new == _as_edited(locus, edit, left, right) else whole)
    return tuple(edits)


def _as_edited(locus: Realigner, edit: Edit, left: int, right: int) -> str:
    return locus.between(left, edit.start) + edit.bases + locus.between(edit.end, right)


def _seen(locus: Realigner, rows: Flags, offsets: np.ndarray) -> np.ndarray:
    reads = locus.reads
    chosen = np.flatnonzero(rows & (offsets >= 0) & (offsets < reads.length))
    good = reads.quality[chosen, offsets[chosen]] >= 20
    return np.asarray(reads.bases[chosen, offsets[chosen]][good])


def _commonest(locus: Realigner, rows: Flags, offsets: np.ndarray) -> tuple[str, float]:
    counts = np.bincount(_seen(locus, rows, offsets), minlength=1)
    enough = counts.max() >= _FEWEST_READS
    return chr(counts.argmax()), float(counts.max() / counts.sum()) if enough else 0.0


def _is_shared(locus: Realigner, own: Flags, position: int, base: str) -> bool:
    """Whether reads without the haplotype's indels carry this base about as often as its own."""
    others = ~own & (locus.place(()).cost <= locus.tolerance)
    carriers = (_seen(locus, others, locus.reads.offsets(position)) == ord(base)).sum()
    return bool(carriers >= max(3, 0.5 * own.sum()))
