"""The results of several imputations, pooled into one set."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf, nan

import numpy as np

from reporter.analysis.computing.computed import Computed, Measured
from reporter.analysis.series import finite
from reporter.analysis.value import Value
from reporter.results.key import Key
from reporter.results.metric import Metric
from reporter.results.series import Series
from reporter.stats.arrays.vectors import Floats
from reporter.stats.comparison.heterogeneity import Tally
from reporter.stats.inference import imputation
from reporter.stats.inference.intervals import ALPHA, Interval, Limits
from reporter.stats.reasons import Reason, Why

# No imputation's interval is at this level outside the range that its metric can have.
_WIDEST = 1e-12


class Pooled(Computed):
    def __init__(self, each: Sequence[Computed]) -> None:
        super().__init__(each[0].table.metrics)
        self._each = each
        by_metric = defaultdict(list)
        for place, row in enumerate(each[0].table):
            by_metric[row.metric, row.key.versus].append((place, row.key))
        self.extend(
            made
            for (name, _), found in by_metric.items()
            for made in self._pooled(self.table.metrics[name], *zip(*found, strict=True))
        )
        self.extend(_pooled_series([one.series for one in each]))
        for key in each[0].tallies:
            if all(key in one.tallies for one in each):
                self.tallies[key] = Tally(*np.mean([one.tallies[key] for one in each], axis=0))

    def _pooled(
        self, metric: Metric, places: Sequence[int], keys: Sequence[Key]
    ) -> Iterator[Measured]:
        whole = []
        for place, key in zip(places, keys, strict=True):
            rows = [one.table.get(metric.name, key) for one in self._each]
            if lacking := [row for row in rows if row.estimate is None]:
                reason = lacking[0].why
                if len(lacking) < len(rows):
                    reason = Reason(Why.IN_SOME_IMPUTATIONS, reason)
                yield Measured([key], metric, reason, places=[place])
            else:
                whole.append((place, key, rows))
        if not whole:
            return
        places, keys, by_cell = zip(*whole, strict=True)
        estimates, errors = np.array([[row[2:4] for row in rows] for rows in by_cell], float).T
        if metric.unit == "p_value":
            value = Value(np.array([imputation.p_value(own) for own in estimates.T.tolist()]))
        else:
            each = [
                [one.limits(row) for one, row in zip(self._each, rows, strict=True)]
                for rows in by_cell
            ]
            has_limits = any(map(all, each))
            value = Value(
                imputation.mean_of(estimates),
                imputation.standard_error(estimates, errors),
                Limits(_in_range, estimates, each) if has_limits else None,
            )
        yield Measured.of(keys, metric, value, places)

    def widening(self, subgroup: Key) -> float:
        return float(imputation.mean_of(np.array([one.widening(subgroup) for one in self._each])))

    def differ_p(self, cells: list[Key]) -> float:
        return imputation.p_value([one.differ_p(cells) for one in self._each])


def _in_range(estimates: Floats, each: list[list[Limits | None]], alpha: float) -> Interval:
    """Pool intervals, given as (cells, imputations), within their metric's range."""
    intervals = [[one.at(alpha) if one else (nan, nan) for one in own] for own in each]
    lows, highs = np.array(intervals).T
    lower, upper = imputation.interval(estimates, lows, highs, alpha)
    for cell in np.flatnonzero((lower < lows.min(axis=0)) | (upper > highs.max(axis=0))):
        least, most = inf, -inf
        for limits in filter(None, each[cell]):
            low, high = limits.at(_WIDEST)
            least, most = min(least, low), max(most, high)
            if least <= lower[cell] and upper[cell] <= most:
                break
        lower[cell], upper[cell] = max(lower[cell], least), min(upper[cell], most)
    return lower, upper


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
        pooled = first._replace(y=finite(imputation.mean_of(y)))
        if first.lower and first.upper:
            bands = np.array([[_at(first, s, s.lower), _at(first, s, s.upper)] for s in each])
            lower, upper = imputation.interval(y, bands[:, 0], bands[:, 1], ALPHA)
            floor = 0 if (bands[:, 0] >= 0).all() else -inf
            pooled = pooled._replace(lower=finite(np.maximum(lower, floor)), upper=finite(upper))
        yield pooled


def _at(wanted: Series, own: Series, values: Sequence[float | None] | None) -> list[float]:
    known = np.array(values, dtype=float)
    return list(known if own.x == wanted.x else np.interp(wanted.x, own.x, known))
