"""Where an interval rests on little, it misses too often, so a verdict on it needs a margin."""

from math import inf

from reporter.analysis.metrics import DEFINITIONS
from reporter.results.key import Key
from reporter.results.metric import Discloses, Role
from reporter.results.table import Row, Table
from reporter.stats.inference.intervals import Interval, Limits

_MANY_EVENTS, _LEAST_AMOUNTS, _MANY_AMOUNTS = 30, 30, 300
_LEAST_VARIATION = 0.5  # the coefficient of variation from which amounts may hide a long tail


def share_for_events(row: Row, events: float | None) -> float:
    """Give the share of the chance of missing that a verdict on a risk may take.

    Fits and differences are far from normal until the scarcer class has some size.
    """
    is_fit = not {Role.FITS, Role.UPDATE}.isdisjoint(DEFINITIONS[row.metric].roles)
    return min(events / _MANY_EVENTS, 1) ** 2 if events and (is_fit or row.key.versus) else 1


def share_for_amounts(row: Row, table: Table) -> float:
    """Give the same for amounts. A cohort with a few uneven ones may lack the rare large ones."""
    cohort = Key(target=row.key.target)
    count, rows = table.value(Role.EVENTS, cohort), table.value(Role.SIZE, cohort)
    mean = table.get(Role.OBSERVED, cohort)
    if not (count and rows and mean.se and count < _MANY_AMOUNTS):
        return 1
    if count * mean.se**2 < (mean.estimate or 0) ** 2 * (_LEAST_VARIATION**2 + 1 - count / rows):
        return 1
    return (count / _MANY_AMOUNTS) ** 2 if count >= _LEAST_AMOUNTS else 0


def stricter(row: Row, limits: Limits, share: float) -> Limits:
    metric = DEFINITIONS[row.metric]
    # For want of the largest amounts, a total can only have been too low.
    own = Limits(_stricter, limits, share, metric.discloses is Discloses.TOTALS)
    return own if row.key.versus else own.within(*metric.bounds)


def _stricter(limits: Limits, share: float, keeps_lower: bool, alpha: float) -> Interval:
    lower, upper = limits.at(alpha * share) if share else (-inf, inf)
    return limits.at(alpha)[0] if keeps_lower else lower, upper
