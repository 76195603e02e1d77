"""A few uneven amounts may all lack the rare large ones, so a verdict on them needs a margin."""

from math import inf

from reporter.analysis.metrics import DEFINITIONS
from reporter.results.key import Key
from reporter.results.metric import Discloses, Role
from reporter.results.table import Row, Table
from reporter.spec.model import Spec
from reporter.stats.inference.intervals import Interval, Limits

_LEAST_AMOUNTS, _MANY_AMOUNTS = 30, 300
_LEAST_VARIATION = 0.5  # the coefficient of variation from which amounts may hide a long tail


def stricter_limits(spec: Spec, table: Table, row: Row, limits: Limits) -> Limits | None:
    """Give stricter limits if the cohort's amounts are uneven, and too few to show their tail."""
    cohort = Key(target=row.key.target)
    count, rows = table.value(Role.EVENTS, cohort), table.value(Role.SIZE, cohort)
    mean = table.get(Role.OBSERVED, cohort)
    if spec.is_probability or not (count and rows and mean.se and count < _MANY_AMOUNTS):
        return None
    squared = (mean.estimate or 0) ** 2
    if count * mean.se**2 < squared * (_LEAST_VARIATION**2 + 1 - count / rows):
        return None
    share = (count / _MANY_AMOUNTS) ** 2 if count >= _LEAST_AMOUNTS else 0
    # A total can only have been too low for want of the largest amounts.
    metric = DEFINITIONS[row.metric]
    stricter = Limits(_stricter, limits, share, metric.discloses is Discloses.TOTALS)
    return stricter if row.key.versus else stricter.within(*metric.bounds)


def _stricter(limits: Limits, share: float, keeps_lower: bool, alpha: float) -> Interval:
    lower, upper = limits.at(alpha * share) if share else (-inf, inf)
    return limits.at(alpha)[0] if keeps_lower else lower, upper
