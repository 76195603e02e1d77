"""From the results table to verdicts on criteria, and to findings."""
