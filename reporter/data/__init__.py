"""Files and frames in; a validated cohort and its row accounting out."""
