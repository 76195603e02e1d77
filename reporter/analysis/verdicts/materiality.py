"""How much a fault matters: whether the plan tolerates it, and where it ranks."""

from collections.abc import Sequence

from reporter.results.assessment import Assessment
from reporter.results.conclusions import (
    PASSING,
    Finding,
    Verdict,
    binding,
)
from reporter.results.impact import aspect, impact, mean_outcome, share_of
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.spec.base import REFERENCE


def tolerated(subject: Assessment, finding: Finding) -> Finding:
    """Make a fault minor if the plan judges it, and has room for it."""
    if not finding.is_material or finding.question == "search_gap":
        return finding
    metrics, level = subject.table.metrics, finding.key.level
    planned = binding(v for v in subject.criteria if level is None or v.row.key.level == level)
    levels = (v for v in planned if aspect(metrics[v.row.metric]) == "level")
    is_judged = any(verdict.row.key == finding.key for verdict in levels)

    def judges(verdict: Verdict) -> bool:
        metric, key = metrics[verdict.row.metric], verdict.row.key
        is_test, is_here = metric.unit == "p_value", key == finding.key
        if not aspect(metric) == aspect(metrics[finding.metric]) == "level":
            return is_here and metric.name == finding.metric
        if is_test:  # it is one-sided
            return is_here and finding.answer == "above"
        # The whole cohort's gap is a mean of its parts', so limits on all of those bound it.
        return is_here or (not is_judged and key.pool == finding.key and not key.versus)

    def accepts(verdict: Verdict) -> bool:
        low, high = subject.spec.criteria[verdict.criterion - 1].limits
        if verdict.verdict != "inconclusive" or (value := verdict.row.estimate) is None:
            return verdict.verdict in PASSING
        return (low is None or low <= value) and (high is None or value <= high)

    verdicts = list(filter(judges, planned))
    is_accepted = verdicts and all(map(accepts, verdicts))
    return finding._replace(concern="minor") if is_accepted else finding


def rank(subject: Assessment, finding: Finding, others: Sequence[Finding]) -> tuple[int, float]:
    """Order findings by tier and then by impact. That another model is better is not a gap."""
    if finding.concern == "none":
        return 3, 0.0
    size = impact(subject, finding.metric, finding.key)
    if finding.question == "level":
        size -= max((_excess(subject, gap, finding) for gap in others), default=0)
    if finding.question == "levels_differ":
        size = between_levels(subject, finding.key) / 2
    if finding.question == "search_gap":
        found = subject.candidate(finding.key)
        ratio, share = found.inside.ratio.estimate or 0, found.share
        size = abs(ratio - 1) * share * mean_outcome(subject.table, finding.key)
    is_of_a_rival = finding.key.versus not in (None, REFERENCE)
    return int(is_of_a_rival) if finding.is_material else 2, -size


def _excess(subject: Assessment, gap: Finding, overall: Finding) -> float:
    """The part of the overall gap that would go, were a level like the rest of the cohort."""
    is_alike = (gap.key.pool, gap.answer) == (overall.key, overall.answer)
    if not (gap.question == "level_gap" and gap.is_material and is_alike):
        return 0.0
    own, whole = (subject.table.value(Role.PREDICTED, f.key) or 0 for f in (gap, overall))
    share = share_of(subject.table, gap.key) * own / whole if whole else 0
    own, whole = (impact(subject, f.metric, f.key) for f in (gap, overall))
    return min(max(own - share * whole, 0) / (1 - share), whole) if share < 1 else 0.0


def between_levels(subject: Assessment, key: Key) -> float:
    """The mean distance of a subgroup's residuals from the whole cohort's."""
    table, levels = subject.table, subject.levels(str(key.subgroup), key)
    overall = table.value(Role.RESIDUAL, key.pool) or 0
    known = ((share_of(table, level), table.value(Role.RESIDUAL, level)) for level in levels)
    return sum(share * abs(own - overall) for share, own in known if own is not None)
