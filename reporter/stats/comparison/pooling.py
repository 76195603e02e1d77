"""A random-effects summary of independent estimates.

The variance between them is by REML, and the interval is that of Hartung and Knapp (2001), never
narrower than the plain one (Knapp and Hartung 2003).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
import scipy

from reporter.stats.arrays.lazy import lazy
from reporter.stats.arrays.vectors import Floats, Numbers
from reporter.stats.comparison.heterogeneity import Tally
from reporter.stats.inference.design import Spread
from reporter.stats.inference.intervals import Interval, Limits, quantile, wald
from reporter.stats.reasons import NotEstimable, Why

LEAST_TO_POOL = 3
_LEAST_SPARED, _LEAST_BETWEEN = 0.05, 1e-6
_HERMITE = np.polynomial.hermite_e.hermegauss(21)
_SCORES = np.linspace(-5, 5, 201)  # normal scores, at which τ²'s distribution is summed


@dataclass(frozen=True)
class RandomEffects:
    estimates: Floats
    variances: Floats
    is_of_counts: bool = False

    def __post_init__(self) -> None:
        if len(self.estimates) < LEAST_TO_POOL:
            raise NotEstimable(Why.FEW_TO_POOL, LEAST_TO_POOL)

    @classmethod
    def of_counts(cls, tallies: Sequence[Tally]) -> "RandomEffects":
        """Fit the Poisson-normal model of Stijnen, Hamza and Özdemir (2010) to the log ratios.

        Neither a count of zero nor a weight that rises with the count then biases the mean.
        """
        events, expected, trials = np.array(tallies, np.float64).reshape(-1, 3).T
        if not events.any():
            raise NotEstimable(Why.NO_EVENTS)
        ratio = events.sum() / expected.sum()
        spared = np.maximum(1 - ratio * expected / trials, _LEAST_SPARED)
        fit = np.array([np.log(ratio), 0.01])
        for _ in range(200):
            pooled = cls(*_as_normal(events / spared, expected / spared, *fit), is_of_counts=True)
            step = np.array([pooled.mean, max(pooled.between, _LEAST_BETWEEN)]) - fit
            if np.abs(step).max() < 1e-8:
                break
            fit += step.clip(-1, 1) * 0.7  # a full step can swing between two values
        return pooled

    def _about_mean(self, between: Numbers) -> tuple[Floats, Floats]:
        """Give the weights, and each estimate less the weighted mean: a line for each τ²."""
        weights = 1 / (self.variances + between)
        means = weights @ self.estimates / weights.sum(axis=-1)
        return weights, self.estimates - means[..., None]

    @lazy
    def between(self) -> float:
        def score(between: float) -> float:
            weights, errors = self._about_mean(between)
            return float(weights**2 @ (errors**2 + 1 / weights.sum()) - weights.sum())

        return _root(score, float(self.variances.min()))

    @lazy
    def mean(self) -> float:
        return float(self.estimates[0] - self._about_mean(self.between)[1][0])

    @lazy
    def spread(self) -> Spread:
        freedom, (weights, errors) = len(self.estimates) - 1, self._about_mean(self.between)
        return Spread(sqrt(max(weights @ errors**2 / freedom, 1) / weights.sum()), 0, freedom)

    @property
    def limits(self) -> Limits:
        return wald(self.mean, self.spread)

    def _between_at(self, chances: Floats) -> Floats:
        """Find each τ² at which the generalised Q has one of these chances of being exceeded."""
        freedom = len(self.estimates) - 1
        wanted = scipy.special.chdtri(freedom, chances)
        if self.is_of_counts and self.between:  # sparse counts give a Q below its χ²
            weights, errors = self._about_mean(self.between)
            wanted *= min(weights @ errors**2 / freedom, 1)
        between = np.zeros(len(wanted))
        for _ in range(100):  # Newton's method on 1 ÷ Q, which is all but straight
            weights, errors = self._about_mean(between[:, None])
            excess, fall = (weights * errors**2).sum(axis=1), ((weights * errors) ** 2).sum(axis=1)
            is_short = excess > wanted * (1 + 1e-10)
            if not is_short.any():
                break
            between[is_short] += (excess * (excess / wanted - 1))[is_short] / fall[is_short]
        return between

    @property
    def limits_for_another(self) -> Limits:
        """Average over the confidence distribution of τ² (Nagashima, Noma and Furukawa 2019)."""
        between = self._between_at(scipy.special.ndtr(_SCORES))
        weights = 1 / (self.variances + between[:, None])
        means = weights @ self.estimates / weights.sum(axis=1)
        return Limits(_of_mixture, means, np.sqrt(between + 1 / weights.sum(axis=1)))

    @property
    def limits_of_deviation(self) -> Limits:
        """Profile Q (Viechtbauer 2007)."""

        def at(alpha: float) -> Interval:
            lower, upper = self._between_at(np.array([alpha / 2, 1 - alpha / 2]))
            return sqrt(min(lower, self.between)), sqrt(max(upper, self.between))

        return Limits(at)


def _as_normal(
    events: Floats, expected: Floats, mean: float, between: float
) -> tuple[Floats, Floats]:
    """Give the normal estimates and variances whose likelihoods have the counts' own slope and
    curvature at this mean and τ². The integrals are by adaptive Gauss-Hermite quadrature."""
    pull = scipy.special.wrightomega(np.log(between * expected) + mean + between * events)[:, None]
    nodes, weights = _HERMITE
    away = nodes * np.sqrt(between / (1 + pull))  # from the mode
    density = weights * np.exp(-pull / between * (np.expm1(away) - away - away**2 / 2))
    density /= density.sum(axis=1, keepdims=True)
    shift = (density * away).sum(axis=1)
    left = (density * away**2).sum(axis=1) - shift**2
    learnt = np.maximum(1 - left / between, 1e-14)
    return mean + (between * events - pull[:, 0] + shift) / learnt, left / learnt


def _of_mixture(means: Floats, deviations: Floats, alpha: float) -> Interval:
    shares = scipy.special.softmax(-(_SCORES**2) / 2)

    def lower(centres: Floats) -> float:
        def excess(limit: float) -> float:
            return float(shares @ scipy.special.ndtr((limit - centres) / deviations) - alpha / 2)

        each = centres - quantile(alpha) * deviations
        return float(scipy.optimize.brentq(excess, each.min() - 1, each.max() + 1))

    return lower(means), -lower(-means)


def _root(falling: Callable[[float], float], scale: float) -> float:
    """Where a function crosses zero; zero if it starts below."""
    if falling(0) <= 0:
        return 0.0
    while falling(scale) > 0:
        scale *= 4
    return float(scipy.optimize.brentq(falling, 0, scale, xtol=1e-14))
