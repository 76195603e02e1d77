"""Caveats about how the rows were sampled."""

import numpy as np

from reporter.analysis.caveats.rules import Block, Evidence, Raised, rule

_FEW_CLUSTERS = 10


@rule("cohort", can_block=True)
def unused_design(evidence: Evidence, _: str | None) -> Raised | None:
    if not (unused := evidence.rows.cohort.accounting.unused_design):
        return None
    return Raised({"columns": list(map(list, unused))}, major=True, blocks=Block())


@rule("cohort")
def few_clusters(evidence: Evidence, _: str | None) -> Raised | None:
    design = evidence.rows.design
    count = design.cluster_count.item()
    further_strata = np.count_nonzero(design.strata.units) - 1 if design.strata else 0
    if design.clusters is None or count - further_strata >= _FEW_CLUSTERS:
        return None
    if count == 1:
        return Raised({"clusters": 1}, major=True)
    return Raised({}, major=True, from_rows={"clusters": design.units.rows})
