"""What a row's interval shows, beside a mark or beside another row's."""

from math import erfc, hypot, sqrt

from reporter.results.conclusions import (
    Answer,
)
from reporter.results.table import Row
from reporter.stats.inference.intervals import Z


def side(row: Row, mark: float) -> Answer:
    if row.estimate is None:
        return "no_estimate"
    if row.lower is None:
        return "no_interval"
    if row.lower > mark:
        return "above"
    return "below" if row.upper is not None and row.upper < mark else "undecided"


def implied_p(row: Row, mark: float, is_ratio: bool = False) -> float:
    """The two-sided p-value against `mark` that the nearer limit of the row's interval implies.

    A ratio is taken on the square-root scale, where a count's spread does not grow with its mean.
    """
    limit = {"above": row.lower, "below": row.upper}.get(side(row, mark))
    if limit is None or row.estimate is None:
        return 1.0
    estimate = row.estimate
    if is_ratio and min(estimate, limit, mark) >= 0:
        estimate, limit, mark = sqrt(estimate), sqrt(limit), sqrt(mark)
    reach = abs(estimate - limit)
    return erfc(Z * abs(estimate - mark) / reach / sqrt(2)) if reach else 0.0


def apart_p(first: Row, second: Row) -> float:
    """Give the two-sided p-value that the facing limits of two independent estimates imply."""
    low, high = sorted((first, second), key=lambda row: row.estimate or 0)
    if low.estimate is None or high.estimate is None or low.upper is None or high.lower is None:
        return 1.0
    reach = hypot(low.upper - low.estimate, high.estimate - high.lower)
    return erfc(Z * (high.estimate - low.estimate) / reach / sqrt(2)) if reach else 0.0


def beside(now: Row, before: Row) -> Answer:
    """Periods may share cases. Intervals that do not overlap show a change however they do."""
    if now.estimate is None or before.estimate is None:
        return "no_estimate"
    if now.lower is None or before.lower is None:
        return "no_interval"
    if before.upper is not None and now.lower > before.upper:
        return "above"
    return "below" if now.upper is not None and now.upper < before.lower else "undecided"


def relative_gap(first: float | None, second: float | None, origin: float = 0) -> float:
    """Give two numbers' difference as a share of the larger, so that twice is as far as half."""
    if first is None or second is None or first == second:
        return 0.0
    return abs(first - second) / max(abs(first - origin), abs(second - origin))
