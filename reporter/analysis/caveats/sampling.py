"""Caveats about how the rows were sampled."""

from reporter.analysis.caveats.rules import Block, Evidence, Raised, rule

_FEW_CLUSTERS = 10


@rule("cohort")
def unused_design(evidence: Evidence, _: str | None) -> Raised | None:
    if not (unused := evidence.rows.cohort.accounting.unused_design):
        return None
    return Raised({"columns": list(map(list, unused))}, major=True, blocks=Block())


@rule("cohort")
def few_clusters(evidence: Evidence, _: str | None) -> Raised | None:
    design = evidence.rows.design
    count = design.cluster_count.item()
    if design.clusters is None or count >= _FEW_CLUSTERS:
        return None
    if count == 1:
        return Raised({"clusters": 1}, major=True)
    return Raised({}, major=True, from_rows={"clusters": design.units.rows})
