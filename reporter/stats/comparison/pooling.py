"""A random-effects summary of independent estimates.

The variance between them is by REML, and the interval is that of Hartung and Knapp (2001), never
narrower than the plain one. The prediction interval is that of Higgins and others (2009).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
import scipy

from reporter.stats.arrays.lazy import lazy
from reporter.stats.arrays.vectors import Floats
from reporter.stats.comparison.heterogeneity import Tally
from reporter.stats.inference.design import Spread
from reporter.stats.inference.intervals import Interval, Limits, wald
from reporter.stats.reasons import NotEstimable, Why

_LEAST_LEVELS = 3


@dataclass(frozen=True)
class RandomEffects:
    estimates: Floats
    variances: Floats

    def __post_init__(self) -> None:
        if len(self.estimates) < _LEAST_LEVELS:
            raise NotEstimable(Why.FEW_TO_POOL, _LEAST_LEVELS)

    @classmethod
    def of_counts(cls, tallies: Sequence[Tally]) -> "RandomEffects":
        """For the logarithms of ratios, by penalised quasi-likelihood (Breslow and Clayton 1993).

        Each is linearised about its shrunken value, so that neither a count of zero nor a weight
        that rises with the count biases the mean.
        """
        events, expected, trials = np.array(tallies, np.float64).reshape(-1, 3).T
        if not events.any():
            raise NotEstimable(Why.NO_EVENTS)
        logs = np.full(len(events), np.log(events.sum() / expected.sum()))
        for _ in range(200):
            fitted = expected * np.exp(logs)
            variances = np.maximum(1 - fitted / trials, 0.05) / fitted
            pooled = cls(logs + events / fitted - 1, variances)
            step = pooled.shrunken - logs
            if np.abs(step).max() < 1e-9:
                break
            logs += step.clip(-1, 1) * 0.7  # a full step can swing between two values
        return pooled

    def _about_mean(self, between: float) -> tuple[Floats, Floats]:
        """The weights, and each estimate less the weighted mean."""
        weights = 1 / (self.variances + between)
        return weights, self.estimates - weights @ self.estimates / weights.sum()

    def _excess(self, between: float) -> float:
        weights, errors = self._about_mean(between)
        return float(weights @ errors**2)

    @lazy
    def between(self) -> float:
        def score(between: float) -> float:
            weights, errors = self._about_mean(between)
            return float(weights**2 @ (errors**2 + 1 / weights.sum()) - weights.sum())

        return _root(score, float(self.variances.min()))

    @lazy
    def mean(self) -> float:
        return float(self.estimates[0] - self._about_mean(self.between)[1][0])

    @property
    def shrunken(self) -> Floats:
        weights, errors = self._about_mean(self.between)
        return self.mean + self.between * weights * errors

    @lazy
    def spread(self) -> Spread:
        freedom = len(self.estimates) - 1
        widening = max(self._excess(self.between) / freedom, 1)
        return Spread(sqrt(widening / self._about_mean(self.between)[0].sum()), 0, freedom)

    @property
    def limits(self) -> Limits:
        return wald(self.mean, self.spread)

    @property
    def limits_for_another(self) -> Limits:
        return wald(self.mean, self.spread._replace(se=sqrt(self.spread.se**2 + self.between)))

    @property
    def limits_of_deviation(self) -> Limits:
        """By profiling Q (Viechtbauer 2007)."""

        def where(level: float) -> float:
            wanted = float(scipy.special.chdtri(len(self.estimates) - 1, level))
            return _root(lambda v: self._excess(v) - wanted, float(self.variances.min()))

        def at(alpha: float) -> Interval:
            lower, upper = where(alpha / 2), where(1 - alpha / 2)
            return sqrt(min(lower, self.between)), sqrt(max(upper, self.between))

        return Limits(at)


def _root(falling: Callable[[float], float], scale: float) -> float:
    """Where a function crosses zero; zero if it starts below."""
    if falling(0) <= 0:
        return 0.0
    while falling(scale) > 0:
        scale *= 4
    return float(scipy.optimize.brentq(falling, 0, scale, xtol=1e-14))
