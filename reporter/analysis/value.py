"""A metric's value, and its row in the table."""

from collections.abc import Callable
from math import inf, isfinite
from typing import Any, NamedTuple

from reporter.results.key import Key
from reporter.results.table import Row
from reporter.stats.estimate import Estimate
from reporter.stats.heterogeneity import Tally
from reporter.stats.intervals import ALPHA, Interval, Limits, skew_corrected
from reporter.stats.reasons import NotEstimable, Reason, Why
from reporter.stats.related_cells import Part


class Value(NamedTuple):
    estimate: float
    se: float | None = None
    limits: Limits | None = None
    source: Estimate | None = None  # kept where paired differences are wanted
    tally: Tally | None = None  # kept where cells are compared
    part: Part | None = None  # the same, under a design


Result = Value | Reason


def skewed(estimate: Estimate) -> Value:
    """The usual interval: for a mean of losses, or any smooth function of means."""
    spread = estimate.spread
    limits = skew_corrected(estimate.value, spread) if spread.se else None
    return Value(estimate.value, spread.se, limits, estimate)


def attempt(compute: Callable[[Any], Value | float], subject: object) -> Result:
    try:
        value = compute(subject)
    except NotEstimable as error:
        return error.reason
    except (OverflowError, ZeroDivisionError):
        return Reason(Why.OUT_OF_RANGE)
    return value if isinstance(value, Value) else Value(value)


def to_row(key: Key, name: str, result: Result, bounds: Interval = (-inf, inf)) -> Row:
    if isinstance(result, Reason):
        return Row(key, name, reason=result)
    if not isfinite(result.estimate):
        return Row(key, name, reason=Reason(Why.OUT_OF_RANGE))
    se = result.se if result.se is not None and isfinite(result.se) else None
    if result.limits:
        lower, upper = result.limits.at(ALPHA)
        lower, upper = float(max(lower, bounds[0])), float(min(upper, bounds[1]))
        if isfinite(lower) and lower < upper:
            return Row(key, name, result.estimate, se, lower, upper if upper < inf else None)
    return Row(key, name, result.estimate, se)
