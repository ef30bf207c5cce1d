"""The report. It reads result files only."""
