"""Intervals for a mean of amounts that are skewed, and may have a heavy tail.

A cell that happened to see no large amount looks more precise than it is, and one that did looks
less so from below. Each cell therefore leans on the whole cohort, as far as its own variance is in
doubt.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, hypot, inf, log, nan, sqrt
from typing import NamedTuple

import numpy as np
import scipy

from reporter.stats.arrays.lazy import lazy
from reporter.stats.arrays.partition import Selection
from reporter.stats.arrays.vectors import Floats, Integers, Numbers
from reporter.stats.inference.design import Design
from reporter.stats.inference.estimate import Estimate, mean
from reporter.stats.inference.intervals import ALPHA, Interval, Limits, quantile

# The degrees of freedom at which a cell's own variance counts as much as the cohort's.
_HALF_CREDIBLE = 20
_RARE = 2  # amounts are, if trimming them divides the standard error by more than this
_LEAST_FOR_A_TAIL, _WINSORISED = 20, (1, 2, 4)


class Tail(NamedTuple):
    """A Pareto tail, fitted to the largest amounts as in Hill (1975)."""

    rows: int
    heaviness: float  # the reciprocal of the exponent: from 1, the mean is infinite
    floor_share: float  # of the total, had each of them been at their threshold
    share: float  # of the total, as they are
    floor_error: float  # relative, of the total at a known exponent
    most_unseen: float = inf  # under a cap: one capped amount, as a share of the total

    @classmethod
    def of(cls, sizes: Floats) -> "Tail | None":
        """None where the largest fall away no more slowly than an exponential's."""
        if len(sizes) < _LEAST_FOR_A_TAIL:
            return None
        count = min(ceil(2 * sqrt(len(sizes))), len(sizes) // 4)
        largest = np.sort(np.partition(sizes, -count - 1)[-count - 1 :])
        threshold, top, total = float(largest[0]), largest[1:], float(sizes.sum())
        excess = top - threshold
        # Greenwood's statistic, at about the 20% level.
        if excess.var() <= excess.mean() ** 2 * (1 + 0.75 / sqrt(count)):
            return None
        heaviness = float(np.log(top / threshold).mean())
        fitted = np.where(sizes > threshold, threshold / max(1 - heaviness, 0.1), sizes)
        error = float(fitted.std() / fitted.mean()) / sqrt(len(sizes))
        return cls(count, heaviness, count * threshold / total, float(top.sum()) / total, error)

    def unseen(self, alpha: float) -> float:
        """By what share the total may fall short, for want of amounts yet larger (Peng 2001)."""
        # Half of this side's alpha is kept back: the tail is only nearly Pareto's.
        most = self.heaviness * self.rows / float(scipy.special.gammaincinv(self.rows, alpha / 4))
        unseen = inf
        if most < 1:
            likely, at_most = (self.floor_share / (1 - each) for each in (self.heaviness, most))
            margin = hypot(at_most - likely, quantile(alpha) * self.floor_error)
            unseen = likely + margin - self.share
        return min(unseen, -log(alpha / 2) * self.most_unseen)


@dataclass
class Amounts:
    """Each row's amount, and one that it is expected to be in proportion to."""

    seen: Floats
    baseline: Floats
    design: Design

    @lazy
    def ratio(self) -> Estimate:
        weights, design = self.design.weights, self.design
        return mean(self.seen, weights, design) / mean(self.baseline, weights, design)

    @lazy
    def relative_variance(self) -> Floats:
        return np.where(self.ratio.value > 0, (self.ratio.se / self.ratio.value) ** 2, inf)

    @lazy
    def _nonzero(self) -> Selection:
        return self.design.cells.where(self.seen != 0)

    @property
    def count(self) -> Integers:
        return self._nonzero.cells.sizes

    def effective_count(self, power: float) -> Floats:
        """Give Kish's count of amounts other than zero, if they go as a power of the baseline."""
        rows, cells, _ = self._nonzero
        sizes = self.baseline.take(rows) ** power
        if self.design.weights is not None:
            sizes *= self.design.weights.take(rows)
        return cells.sum(sizes) ** 2 / cells.dot(sizes, sizes)

    def mean_size(self, power: float) -> Floats:
        """Divide the total by that power of the baselines of the amounts other than zero."""
        rows, cells, _ = self._nonzero
        return self.design.cells.sum(self.seen) / cells.sum(self.baseline.take(rows) ** power)

    def winsorised(self) -> Iterator["Amounts"]:
        """Bring the largest 1, 2 and then 4 down to the next, in cells that have enough."""
        cells, rest = self.design.cells, self.seen.copy()
        for count in range(_WINSORISED[-1] + 1):
            cap = cells.max(rest)
            ties, by_cell, _ = cells.where(rest == cells.repeat(cap))
            rest[ties.take(by_cell.edges[:-1])] = -inf
            if count in _WINSORISED:
                caps = cells.repeat(np.where(self.count > 2 * count, cap, inf))
                yield Amounts(np.minimum(self.seen, caps), self.baseline, self.design)


class CohortAmounts:
    """How the whole cohort's amounts vary."""

    def __init__(self, amounts: Amounts, cap: float | None) -> None:
        # Where few rows have an amount, a higher baseline means more of them; else larger ones.
        self.power = amounts.count.item() / len(amounts.seen)
        count = amounts.effective_count(self.power)
        self.variance = amounts.relative_variance * count  # relative, of one amount
        self.mean_size = amounts.mean_size(self.power)
        *_, usual = amounts.winsorised()
        self.usual_variance = np.minimum(usual.relative_variance * count, self.variance)
        self.freedom_of_one = np.minimum(amounts.ratio.spread.freedom / amounts.count, 1)
        self.freedom = np.maximum(np.minimum(amounts.count - 1, amounts.design.freedom), 1)
        positive = amounts.seen > 0
        sizes = amounts.seen[positive]
        # A tail is heavy only if it is so both as it stands and beside the baseline.
        tails = [Tail.of(sizes), Tail.of(sizes / amounts.baseline[positive] ** self.power)]
        self.tail = None if None in tails else min(filter(None, tails), key=lambda t: t.heaviness)
        if self.tail and cap:
            self.tail = self.tail._replace(most_unseen=cap / float(sizes.sum()))

    @property
    def has_upper_limit(self) -> bool:
        return self.tail is None or self.tail.unseen(ALPHA) < inf


class CellAmounts:
    """The amounts of cells that have some, with variances that borrow from the cohort's."""

    def __init__(self, amounts: Amounts, cohort: CohortAmounts) -> None:
        self.cohort, self.count = cohort, amounts.effective_count(cohort.power)
        freedom = amounts.count * cohort.freedom_of_one
        self.credibility = freedom / (freedom + _HALF_CREDIBLE)
        self.smallness = np.minimum(amounts.mean_size(cohort.power) / cohort.mean_size, 1)
        self.freedom = np.minimum(cohort.freedom, amounts.design.large_sample_freedom)
        # Where a few amounts make most of the variance: the total and variance without them.
        is_uneven = np.asarray(amounts.ratio.spread.freedom < _HALF_CREDIBLE)
        self.winsorised = [
            (
                is_uneven & (amounts.count > 2 * count),
                each.ratio.value / amounts.ratio.value,
                each.relative_variance,
            )
            for count, each in zip(
                _WINSORISED, amounts.winsorised() if is_uneven.any() else (), strict=False
            )
        ]

    def _floored(self, own: Floats, of_one: Floats) -> Floats:
        borrowed: Floats = self.credibility * own + (1 - self.credibility) * of_one / self.count
        return np.maximum(own, borrowed)

    def as_count(self, own: Floats) -> Floats:
        """Give the Poisson count that is as informative as a relative variance of `own`.

        One tiny amount must not pass for one event among very many expected: with this power, the
        deviance has the skewness of a gamma's.
        """
        return np.asarray(self.smallness ** (2 / 3) / self._floored(own, self.cohort.variance))

    def limits(self, value: Floats, se: Floats) -> Limits:
        """Give the limits of a positive `value`, whose own standard error is `se`."""
        own, cohort = (se / value) ** 2, self.cohort
        versions = [
            np.where(is_used, each, [1 + 0 * own, own]) for is_used, *each in self.winsorised
        ]
        shares, variances = np.array([[1 + 0 * own, own], *versions]).swapaxes(0, 1)
        errors = shares * np.sqrt(variances)
        # As far as the error is that of a few rare amounts, it is their count that is in doubt.
        powers = cohort.power * np.minimum(_RARE * errors.min(axis=0) / (errors + (errors == 0)), 1)
        below = shares, self._floored(variances, cohort.usual_variance), powers
        above = self._floored(own, cohort.variance)
        given = below, np.where(above > 0, above, nan), cohort.power, self.freedom, cohort.tail
        return Limits(_of_amounts, *given).rescaled(value)


def _of_amounts(
    below: tuple[Floats, Floats, Floats],
    above: Floats,
    power: float,
    freedom: Floats,
    tail: Tail | None,
    alpha: float,
) -> Interval:
    """Give the limits of an estimate of one. `below` has shares, variances and powers."""
    (shares, variances, powers), widening = below, (quantile(alpha, freedom) / quantile(alpha)) ** 2
    lower = (shares * _factors(variances * widening, powers, alpha)[0]).max(axis=0)
    upper = _factors(above * widening, power, alpha)[1]
    return lower, np.maximum(upper, 1 + tail.unseen(alpha) if tail else 0)


def _factors(relative_variance: Floats, power: Numbers, alpha: float) -> Interval:
    """Give the limits of an estimate of one.

    With `power` 0 they are exact for a Poisson count (Garwood 1936), and with 1 for a gamma
    variable. Between, as for a compound of the two, they lie between.
    """
    count, inverse = 1 / np.maximum(relative_variance, 1e-24), scipy.special.gammaincinv
    low, next_high = inverse(count, alpha / 2) / count, inverse(count + 1, 1 - alpha / 2) / count
    # A gamma variable of shape under one has no useful limits; a count still has.
    shape = np.maximum(count, 1)
    gamma_high, gamma_low = (shape / inverse(shape, each) for each in (alpha / 2, 1 - alpha / 2))
    upper = next_high ** (1 - power) * np.maximum(gamma_high, next_high) ** power
    lower, upper = np.where(
        count < 1e24, [low ** (1 - power) * gamma_low**power, upper], 1 + 0 * count
    )
    return lower, upper
