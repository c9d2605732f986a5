"""Classical dimensionality reduction, on feature tables and on plain graphs."""
