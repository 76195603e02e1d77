"""Where an interval rests on little, it misses too often, so a verdict on it needs a margin."""

from math import inf

from reporter.analysis.metrics import DEFINITIONS
from reporter.results.key import Key
from reporter.results.metric import Discloses, Role
from reporter.results.table import Row, Table
from reporter.stats.inference.intervals import Interval, Limits

_TIMES_THE_LEAST_EVENTS, _MANY_IF_WEIGHTED = 6, 120
_MANY_AMOUNTS, _MANY_FOR_A_LOSS = 300, 1000  # and a tenth as many allow no verdict at all
_LEAST_VARIATION = 0.5  # the coefficient of variation from which amounts may hide a long tail


def share_for_events(row: Row, events: float | None, is_weighted: bool) -> float:
    """Give the share of the chance of missing that a verdict on so many events may take.

    An estimate is far from normal until the scarcer class has some size. An exact interval holds.
    """
    metric = DEFINITIONS[row.metric]
    is_exact = metric.discloses is Discloses.TOTALS or metric.unit == "share"
    if not events or (is_exact and not row.key.versus):
        return 1
    # Under weights, the few heavy rows carry much of the variance.
    many = max(_TIMES_THE_LEAST_EVENTS * metric.least_events, _MANY_IF_WEIGHTED * is_weighted)
    return min(events / many, 1) ** 2


def share_for_amounts(row: Row, table: Table) -> float:
    """Give another such share: a cohort of few uneven amounts may lack the rare large ones."""
    cohort = Key(target=row.key.target)
    count, rows = table.value(Role.EVENTS, cohort), table.value(Role.SIZE, cohort)
    mean = table.get(Role.OBSERVED, cohort)
    many = _MANY_FOR_A_LOSS if _is_loss(row) else _MANY_AMOUNTS
    if not (count and rows and mean.se and count < many):
        return 1
    least = _LEAST_VARIATION / (2 if _is_loss(row) else 1)  # squaring doubles it
    if count * mean.se**2 < (mean.estimate or 0) ** 2 * (least**2 + 1 - count / rows):
        return 1
    return (count / many) ** 2 if count >= many / 10 else 0


def _is_loss(row: Row) -> bool:
    return DEFINITIONS[row.metric].ideal == "lower" and not row.key.versus


def stricter(row: Row, limits: Limits, share: float) -> Limits:
    metric = DEFINITIONS[row.metric]
    # For want of the largest values, a total or a loss can only have been too low.
    is_total = metric.discloses is Discloses.TOTALS or _is_loss(row)
    own = Limits(_stricter, limits, share, is_total)
    return own if row.key.versus else own.within(*metric.bounds)


def _stricter(limits: Limits, share: float, keeps_lower: bool, alpha: float) -> Interval:
    lower, upper = limits.at(alpha * share) if share else (-inf, inf)
    return limits.at(alpha)[0] if keeps_lower else lower, upper
