"""Group SnpEff's Sequence Ontology terms into effects on the protein."""

# The first that applies wins.
_EFFECTS = {
    "frameshift": {"frameshift_variant"},
    "nonsense": {"stop_gained"},
    "splice": {
        "splice_acceptor_variant",
        "splice_donor_variant",
        "exon_loss_variant",
        "transcript_ablation",
    },
    "start_lost": {"start_lost", "initiator_codon_variant"},
    "stop_lost": {"stop_lost"},
    "inframe": {
        f"{manner}inframe_{kind}"
        for manner in ("", "conservative_", "disruptive_")
        for kind in ("insertion", "deletion")
    },
    "missense": {"missense_variant"},
}


def effect_of(consequence: str, growth: int) -> str | None:
    """None if the protein is unchanged. `growth` is the change in length, in bases."""
    terms = set(consequence.split("&"))
    effect = next((name for name, members in _EFFECTS.items() if terms & members), None)
    if effect == "missense" and growth:  # A deletion with an insertion can be given both terms.
        return "frameshift" if growth % 3 else "inframe"
    return effect
