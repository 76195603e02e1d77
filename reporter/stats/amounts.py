"""Intervals for a mean of amounts that are skewed, and may have a heavy tail.

A cell that happened to see no large amount looks more precise than it is, and one that did looks
less so from below. Each cell therefore leans on the whole cohort, as far as its own variance is in
doubt.
"""

from dataclasses import dataclass
from math import ceil, hypot, inf, log, sqrt
from typing import NamedTuple

import numpy as np
import scipy

from reporter.stats.design import Design
from reporter.stats.estimate import Estimate, mean
from reporter.stats.intervals import ALPHA, Interval, Limits, quantile
from reporter.stats.lazy import lazy
from reporter.stats.vectors import Floats

# The degrees of freedom at which a cell's own variance counts as much as the cohort's.
_HALF_CREDIBLE = 20
_RARE = 2  # amounts are, if trimming them divides the standard error by more than this
_LEAST_FOR_A_TAIL, _TRIMMED = 20, (1, 2, 4)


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


@dataclass(frozen=True)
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
    def relative_variance(self) -> float:
        return (self.ratio.se / self.ratio.value) ** 2 if self.ratio.value > 0 else inf

    @lazy
    def count(self) -> int:
        return int(np.count_nonzero(self.seen))

    def effective_count(self, power: float) -> float:
        """Kish's, of the amounts other than zero, if their sizes go as a power of the baseline."""
        sizes = self.baseline[self.seen != 0] ** power
        if self.design.weights is not None:
            sizes *= self.design.weights[self.seen != 0]
        return float(sizes.sum() ** 2 / sizes.dot(sizes))

    def mean_size(self, power: float) -> float:
        """Of the amounts other than zero, beside that power of their baselines."""
        return float(self.seen.sum() / (self.baseline[self.seen != 0] ** power).sum())

    def trimmed(self, count: int) -> "Amounts":
        """With the `count` largest brought down to the next."""
        if self.count <= 2 * count:
            return self
        cap = np.partition(self.seen, -count - 1)[-count - 1]
        return Amounts(np.minimum(self.seen, cap), self.baseline, self.design)


class Scatter:
    """How the whole cohort's amounts vary."""

    def __init__(self, amounts: Amounts, cap: float | None) -> None:
        # Where few rows have an amount, a higher baseline means more of them; else larger ones.
        self.power = amounts.count / len(amounts.seen)
        count = amounts.effective_count(self.power)
        self.variance = amounts.relative_variance * count  # relative, of one amount
        self.mean_size = amounts.mean_size(self.power)
        self.usual_variance = min(
            amounts.trimmed(_TRIMMED[-1]).relative_variance * count, self.variance
        )
        self.freedom_of_one = min(amounts.ratio.spread.freedom / amounts.count, 1)
        self.freedom = max(min(amounts.count - 1, amounts.design.freedom), 1)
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


class Leaning:
    """A cell's amounts, of which some are not zero, beside the cohort's."""

    def __init__(self, amounts: Amounts, cohort: Scatter) -> None:
        self.cohort, self.count = cohort, amounts.effective_count(cohort.power)
        freedom = amounts.count * cohort.freedom_of_one
        self.credibility = freedom / (freedom + _HALF_CREDIBLE)
        self.smallness = min(amounts.mean_size(cohort.power) / cohort.mean_size, 1)
        self.freedom = min(cohort.freedom, amounts.design.large_sample_freedom)
        # Where a few amounts make most of the variance: the total and variance without them.
        self.trimmed = []
        if amounts.ratio.spread.freedom < _HALF_CREDIBLE:
            trimmed = (each for each in map(amounts.trimmed, _TRIMMED) if each is not amounts)
            self.trimmed = [
                (t.ratio.value / amounts.ratio.value, t.relative_variance) for t in trimmed
            ]

    def _floored(self, own: float, of_one: float) -> float:
        return max(own, self.credibility * own + (1 - self.credibility) * of_one / self.count)

    def relative_variance(self, own: float) -> float:
        return self._floored(own, self.cohort.variance)

    def as_count(self, own: float) -> float:
        """The Poisson count that is as informative. One tiny amount must not pass for one event
        among very many expected: with this power, the deviance has the skewness of a gamma's."""
        variance = self.relative_variance(own)
        return float(self.smallness ** (2 / 3) / variance) if variance else 0.0

    def limits(self, value: float, se: float) -> Limits | None:
        """For a positive `value`, whose own standard error is `se`."""
        own, cohort = (se / value) ** 2, self.cohort
        if not (above := self.relative_variance(own)):
            return None
        power, versions = cohort.power, [(1, own), *self.trimmed]
        least = min(share * sqrt(v) for share, v in versions)
        # As far as the error is that of a few rare amounts, it is their count that is in doubt.
        below = [
            (
                s,
                self._floored(v, cohort.usual_variance),
                power * min(_RARE * least / (s * sqrt(v) or 1), 1),
            )
            for s, v in versions
        ]
        return Limits(_of_amounts, below, above, power, self.freedom, cohort.tail).rescaled(value)


def _of_amounts(
    below: list[tuple[float, float, float]],
    above: float,
    power: float,
    freedom: float,
    tail: Tail | None,
    alpha: float,
) -> Interval:
    """For an estimate of one. `below` has the share, variance and power of each trimmed version."""
    widening = (quantile(alpha, freedom) / quantile(alpha)) ** 2
    lower = max(s * _factors(v * widening, p, alpha)[0] for s, v, p in below)
    upper = _factors(above * widening, power, alpha)[1]
    return lower, max(upper, 1 + tail.unseen(alpha) if tail else 0)


def _factors(relative_variance: float, power: float, alpha: float) -> Interval:
    """The limits, for an estimate of one.

    With `power` 0 they are exact for a Poisson count (Garwood 1936), and with 1 for a gamma
    variable. Between, as for a compound of the two, they lie between.
    """
    if relative_variance < 1e-24:
        return 1.0, 1.0
    count, inverse = 1 / relative_variance, scipy.special.gammaincinv
    low, next_high = inverse([count, count + 1], [alpha / 2, 1 - alpha / 2]) / count
    # A gamma variable of shape under one has no useful limits; a count still has.
    shape = max(count, 1)
    gamma_high, gamma_low = shape / inverse(shape, [alpha / 2, 1 - alpha / 2])
    lower = low ** (1 - power) * gamma_low**power
    return float(lower), float(next_high ** (1 - power) * max(gamma_high, next_high) ** power)
