"""Tell formalin damage from mutations, by which strand of the DNA the fragments came from.

Damage turns C into U on one strand, so all its fragments have one read orientation. A mutation is
on both strands. How common damage is differs between samples, and is estimated from each.
"""

from math import comb, exp, factorial

from oncostrat.sequencing.records import Call

# As if ten undamaged sites had been seen, and half a damaged one in each direction.
_PRIOR = (10.0, 0.5, 0.5)
# Fragments of the undamaged orientation that show the change anyway: by depth, and by support.
_ERROR, _LEAK = 5e-4, 0.02
_MOST_COUNTED = 100
_ROUNDS = 20


def damaged(calls: list[Call]) -> list[Call]:
    """The calls of one sample that are more likely damage than not."""
    suspects = [
        (call, _likelihoods(*call.orientations))
        for call in calls
        if call.orientations and call.variant[2:] in (("C", "T"), ("G", "A"))
    ]
    found = []
    for ref in "CG":  # The two show damage in opposite orientations.
        group = [(call, weights) for call, weights in suspects if call.variant.ref == ref]
        shares = list(_PRIOR)
        for _ in range(_ROUNDS):
            posteriors = [_posterior(shares, weights) for _, weights in group]
            shares = [prior + sum(p[i] for p in posteriors) for i, prior in enumerate(_PRIOR)]
        found += [call for (call, _), p in zip(group, posteriors, strict=True) if p[0] < 0.5]
    return found


def _posterior(shares: list[float], likelihoods: list[float]) -> list[float]:
    joint = [share * likelihood for share, likelihood in zip(shares, likelihoods, strict=True)]
    return [value / sum(joint) for value in joint]


def _likelihoods(alt_f1r2: int, alt_f2r1: int, other_f1r2: int, other_f2r1: int) -> list[float]:
    """Of the split between orientations: for a mutation, damage in F1R2, and damage in F2R1."""
    scale = min(1.0, _MOST_COUNTED / max(1, alt_f1r2 + alt_f2r1))
    first, second = round(alt_f1r2 * scale), round(alt_f2r1 * scale)
    support = first + second
    share = (other_f1r2 + 0.5) / (other_f1r2 + other_f2r1 + 1)
    mutation = comb(support, first) * share**first * (1 - share) ** second

    def damage(strays: int, depth: int) -> float:
        expected = _ERROR * depth * scale + _LEAK * support
        return exp(-expected) * expected**strays / factorial(strays)

    return [max(mutation, 1e-300), damage(second, other_f2r1), damage(first, other_f1r2)]
