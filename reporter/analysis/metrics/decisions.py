"""What acting at a threshold would do."""

from math import inf, log

from reporter.analysis.cells import Decision
from reporter.analysis.metrics.definition import Scope, always, metric
from reporter.analysis.value import Value, skewed
from reporter.results.metric import Discloses, Role
from reporter.spec.model import TREAT_ALL, Spec
from reporter.stats import intervals
from reporter.stats.estimate import Estimate
from reporter.stats.reasons import NotEstimable, Why


def _has_thresholds(spec: Spec) -> bool:
    return bool(spec.thresholds)


_DECISION = {"of": "decision", "applies": _has_thresholds, "paired": True}
_DECISION["discloses"] = Discloses.PATTERN
_RATE = _DECISION | {"unit": "share", "scope": Scope.COHORT, "ideal": "higher", "bounds": (0, 1)}
_RATE["roles"] = (Role.RATES,)
_EXACT = "Exact interval, at the effective number of cases."


@metric(
    "Net benefit",
    "TP − FP × t/(1 − t) at threshold t, where TP and FP are the shares of all cases that are "
    "flagged (p ≥ t) with and without the event. The risk is estimated among those flagged. "
    "Skew-corrected interval.",
    particulars=(("timed", "Censoring is estimated among those flagged too."),),
    source="Vickers and Elkin 2006",
    roles=(Role.BENEFIT,),
    ideal="higher",
    bounds=(-inf, 1),
    baselines=(TREAT_ALL,),
    **_DECISION,
)
def net_benefit(decision: Decision) -> Value:
    odds = decision.threshold / (1 - decision.threshold)
    value = skewed(decision.true_positive * (1 + odds) - decision.flagged * odds)
    return value._replace(limits=value.limits and value.limits.within(-odds))


def _rate(decision: Decision, part: Estimate, rest: Estimate, if_empty: Why) -> Value:
    whole, sample = part + rest, decision.forecast.sample
    if whole.value < 1e-12:
        raise NotEstimable(if_empty)
    rate = part / whole
    value = min(max(rate.value, 0.0), 1.0)
    if rate.se and 1e-12 < value < 1 - 1e-12:
        size = sample.design.effective_size(value, rate.se)
    else:
        value, size = (
            round(value),
            whole.value * sample.design.least_effective_size * (1 - sample.lost / len(sample)),
        )
    return Value(value, rate.se, intervals.proportion(value, size), rate)


@metric(
    "Flagged",
    f"The share of cases with p ≥ t. {_EXACT}",
    **_RATE | {"ideal": None},
    holds_when_sparse=always,
)
def flagged(decision: Decision) -> Value:
    share, design = decision.flagged, decision.forecast.sample.design
    size = design.effective_size(share.value, share.se) if share.se else design.least_effective_size
    return Value(share.value, share.se, intervals.proportion(share.value, size), share)


_BY_LEVEL = _RATE | {"scope": Scope.GROUPS, "roles": (Role.RATES, Role.RATES_BY_LEVEL)}


@metric(
    "Sensitivity", f"TP ÷ (TP + FN), with FN estimated among the unflagged. {_EXACT}", **_BY_LEVEL
)
def sensitivity(decision: Decision) -> Value:
    return _rate(decision, decision.true_positive, decision.false_negative, Why.NO_EVENTS)


@metric("Specificity", f"TN ÷ (TN + FP). {_EXACT}", **_BY_LEVEL)
def specificity(decision: Decision) -> Value:
    if_empty = Why.NO_NON_EVENTS
    return _rate(decision, decision.true_negative, decision.false_positive, if_empty)


@metric("Positive predictive value", f"TP ÷ (TP + FP). {_EXACT}", **_RATE)
def ppv(decision: Decision) -> Value:
    return _rate(decision, decision.true_positive, decision.false_positive, Why.NONE_FLAGGED)


@metric("Negative predictive value", f"TN ÷ (TN + FN). {_EXACT}", **_RATE)
def npv(decision: Decision) -> Value:
    return _rate(decision, decision.true_negative, decision.false_negative, Why.ALL_FLAGGED)


_COUNT = _DECISION | {"paired": False, "scope": Scope.COHORT, "roles": (Role.DECISION_COUNTS,)}
_LIKELIHOOD = _COUNT | {"places": 2, "bounds": (0, inf)}
_COUNT |= {"unit": "count"}


def _count(decision: Decision, share: Estimate) -> float:
    return abs(round(share.value * len(decision.flags), 6))


@metric(
    "True positives",
    "Cases flagged that had the event: their estimated share × the cases.",
    **_COUNT,
)
def true_positives(decision: Decision) -> float:
    return _count(decision, decision.true_positive)


@metric("False positives", "Cases flagged that did not, likewise.", **_COUNT)
def false_positives(decision: Decision) -> float:
    return _count(decision, decision.false_positive)


@metric("False negatives", "Cases not flagged that had the event, likewise.", **_COUNT)
def false_negatives(decision: Decision) -> float:
    return _count(decision, decision.false_negative)


@metric("True negatives", "Cases not flagged that did not, likewise.", **_COUNT)
def true_negatives(decision: Decision) -> float:
    return _count(decision, decision.true_negative)


def _likelihood_ratio(decision: Decision, with_event: Estimate, without: Estimate) -> Value:
    decision.forecast.cell.require_both_classes()
    if without.value < 1e-12:
        raise NotEstimable(Why.INFINITE_LIKELIHOOD_RATIO)
    risk = decision.true_positive + decision.false_negative
    ratio = (with_event / risk) / (without / (1 - risk))
    if ratio.value < 1e-12 or not ratio.spread.se:
        return Value(round(ratio.value, 12))
    spread = ratio.spread._replace(se=ratio.se / ratio.value)
    return Value(
        ratio.value, ratio.se, intervals.wald(log(ratio.value), spread).mapped(intervals.from_log)
    )


@metric(
    "Positive likelihood ratio",
    "Sensitivity ÷ (1 − specificity). The interval is on the log scale.",
    **_LIKELIHOOD,
)
def positive_likelihood_ratio(decision: Decision) -> Value:
    return _likelihood_ratio(decision, decision.true_positive, decision.false_positive)


@metric("Negative likelihood ratio", "(1 − sensitivity) ÷ specificity, likewise.", **_LIKELIHOOD)
def negative_likelihood_ratio(decision: Decision) -> Value:
    return _likelihood_ratio(decision, decision.false_negative, decision.true_negative)
