"""From expression data to gene features and differential expression."""
