"""Caveats about censoring."""

from reporter.analysis.caveats.rules import Evidence, Raised, groups, rule, tries_with
from reporter.analysis.metrics import follow_up
from reporter.results.key import Key
from reporter.results.metric import Role


@rule("cohort", by_subgroup=True)
def thin_follow_up(evidence: Evidence, subgroup: str | None) -> Raised | None:
    spec, value = evidence.spec, evidence.table.value
    thin: dict[str | None, Key] = {}
    for key in (
        k for t in reversed(spec.targets) for k in groups(evidence, subgroup, Key(target=t))
    ):
        followed, weight = value(follow_up.event_free, key), value(follow_up.largest_weight, key)
        if not value(Role.LOST, key) or followed is None:
            continue
        if weight and weight <= spec.caveats.max_weight and followed >= spec.caveats.min_at_risk:
            continue
        thin.setdefault(key.level, key)
    return Raised({"keys": list(thin.values())}, major=not subgroup) if thin else None


@rule("cohort", by_subgroup=True)
def uneven_censoring(evidence: Evidence, subgroup: str | None) -> Raised | None:
    table, limits = evidence.table, evidence.spec.caveats
    uneven = {}
    for key in (
        [Key(target=evidence.spec.targets[-1]._replace(event=None), subgroup=subgroup)]
        if subgroup
        else evidence.forecasts
    ):
        p, ratio = (
            table.value(follow_up.censoring_p, key),
            table.value(follow_up.censoring_ratio, key) or 0,
        )
        tests = tries_with(evidence, key if key.model else evidence.forecasts[0]) + len(
            evidence.protocol.levels
        )
        if p is not None and p * tests < limits.significance and ratio >= limits.censoring_ratio:
            uneven[key] = ratio
    if not uneven:
        return None
    worst = max(uneven, key=lambda key: (key.model == evidence.spec.primary_model, uneven[key]))
    return Raised({"key": worst, "ratio": uneven[worst]}, major=True)
