"""From rows to the results table: batches of cells, workers and imputations."""
