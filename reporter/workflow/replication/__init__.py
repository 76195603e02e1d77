"""A folder in which R recomputes a report: the rows, our results and a script."""
