"""The results of several imputations, pooled into one set."""

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from reporter.analysis.computed import Computed, Measured
from reporter.analysis.series import finite
from reporter.analysis.value import Result, Value
from reporter.results.key import Key
from reporter.results.metric import Metric
from reporter.results.series import Series
from reporter.results.table import Row
from reporter.stats import imputation
from reporter.stats.heterogeneity import Tally
from reporter.stats.intervals import ALPHA, Interval, Limits
from reporter.stats.reasons import Reason, Why

# No imputation's interval is at this level outside the range that its metric can have.
_WIDEST = 1e-12


class Pooled(Computed):
    def __init__(self, each: Sequence[Computed]) -> None:
        super().__init__(each[0].table.metrics)
        self._each = each
        self.extend(map(self._pooled, each[0].table))
        self.extend(_pooled_series([one.series for one in each]))

    def _pooled(self, first: Row) -> Measured:
        metric = self.table.metrics[first.metric]
        rows = [one.table.get(metric, first.key) for one in self._each]
        return Measured.of(first.key, metric, self._value(metric, rows))

    def _value(self, metric: Metric, rows: list[Row]) -> Result:
        estimates = [row.estimate for row in rows if row.estimate is not None]
        if len(estimates) < len(rows):
            reason = next(row.why for row in rows if row.estimate is None)
            return Reason(Why.IN_SOME_IMPUTATIONS, reason) if estimates else reason
        if metric.unit == "p_value":
            return Value(imputation.p_value(estimates))
        errors = [row.se for row in rows if row.se is not None]
        se = imputation.standard_error(estimates, errors) if len(errors) == len(rows) else None
        pairs = zip(self._each, rows, strict=True)
        each = [limits for one, row in pairs if (limits := one.limits(row))]
        limits = _in_range(estimates, each) if len(each) == len(rows) else None
        return Value(imputation.mean_of(estimates), se, limits)

    def tally(self, key: Key) -> Tally | None:
        tallies = [tally for one in self._each if (tally := one.tally(key))]
        return Tally(*np.mean(tallies, axis=0)) if len(tallies) == len(self._each) else None

    def widening(self, subgroup: Key) -> float:
        return imputation.mean_of([one.widening(subgroup) for one in self._each])

    def differ_p(self, cells: list[Key]) -> float:
        return imputation.p_value([one.differ_p(cells) for one in self._each])


def _in_range(estimates: list[float], each: list[Limits]) -> Limits:
    def at(alpha: float) -> Interval:
        intervals = [one.at(alpha) for one in each]
        lower, upper = imputation.interval(estimates, intervals, alpha)
        if min(low for low, _ in intervals) <= lower and upper <= max(up for _, up in intervals):
            return lower, upper
        least, most = zip(*(one.at(_WIDEST) for one in each), strict=True)
        return max(lower, min(least, default=-inf)), min(upper, max(most))

    return Limits(at)


def _pooled_series(every: list[list[Series]]) -> Iterator[Series]:
    by_name = [{(s.kind, s.model, s.target, s.part): s for s in some} for some in every]
    for name, first in by_name[0].items():
        if not all(name in some for some in by_name):
            continue
        each = [some[name] for some in by_name]
        if len(first.x) != len(first.y) and any(one.x != first.x for one in each):
            yield first  # a histogram, whose edges follow its own predictions
            continue
        y = np.array([_at(first, one, one.y) for one in each])
        pooled = first._replace(y=finite(map(imputation.mean_of, y.T.tolist())))
        if first.lower and first.upper:
            bands = np.array([[_at(first, s, s.lower), _at(first, s, s.upper)] for s in each])
            limits = [
                imputation.interval(y[:, i].tolist(), bands[..., i].tolist(), ALPHA)
                for i in range(len(first.y))
            ]
            lower, upper = np.array(limits).T
            floor = 0 if (bands[:, 0] >= 0).all() else -inf
            pooled = pooled._replace(lower=finite(np.maximum(lower, floor)), upper=finite(upper))
        yield pooled


def _at(wanted: Series, own: Series, values: Sequence[float | None] | None) -> list[float]:
    known = np.array(values, dtype=float)
    return list(known if own.x == wanted.x else np.interp(wanted.x, own.x, known))
