"""Rows in cells, and the sums, ranks and branches that work on many cells at once."""
