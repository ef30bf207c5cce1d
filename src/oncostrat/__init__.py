"""From reads, scans and expression data to an honestly validated survival score."""
