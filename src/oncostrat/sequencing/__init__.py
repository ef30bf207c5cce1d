"""From reads to variants, copy number and alteration features."""
