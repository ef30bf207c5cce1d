"""The tables and texts that describe a fitted, validated score."""
