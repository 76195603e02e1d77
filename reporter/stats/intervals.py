"""Two-sided 95% intervals."""

from math import log, sqrt

import scipy

from reporter.stats.estimate import Estimate

Z = 1.959963984540054
Interval = tuple[float, float]


def wilson(share: float, size: float) -> Interval:
    """The score interval for a proportion among `size` effective rows."""
    centre = share + Z**2 / (2 * size)
    half = Z * sqrt(max(share * (1 - share), 0) / size + (Z / (2 * size)) ** 2)
    scale = 1 + Z**2 / size
    return (
        (centre - half) / scale if share > 0 else 0.0,
        (centre + half) / scale if share < 1 else 1.0,
    )


def normal(value: float, se: float) -> Interval:
    return value - Z * se, value + Z * se


def on_logit_scale(estimate: Estimate) -> Interval:
    value = estimate.value
    half = _quantile(_shape(estimate)[1]) * estimate.se / (value * (1 - value))
    return float(scipy.special.expit(scipy.special.logit(value) - half)), float(
        scipy.special.expit(scipy.special.logit(value) + half)
    )


def skew_corrected(estimate: Estimate, least_skewness: float = -1) -> Interval:
    """A t interval, with the first two terms of Hall's correction for a skewed studentised mean."""
    skewness, freedom = _shape(estimate)
    skewness = max(skewness, least_skewness)
    shift = skewness * (2 * Z**2 + 1) / 6
    half = _quantile(freedom) + 5 / 27 * Z**3 * skewness**2
    return (
        estimate.value + (shift - half) * estimate.se,
        estimate.value + (shift + half) * estimate.se,
    )


def none_seen(typical_amount: float, exposure: float) -> Interval:
    """For a rate when nothing happened: the exact Poisson limit, in typical amounts."""
    return 0.0, -log(0.025) * typical_amount / exposure


def _shape(estimate: Estimate) -> tuple[float, float]:
    """The estimate's skewness, and Satterthwaite's degrees of freedom for its variance."""
    n, (second, third, fourth) = estimate.size, estimate.power_sums
    return third / second**1.5, 2 / max(fourth / second**2 - 1 / n, 2 / (n - 1))


def _quantile(freedom: float) -> float:
    return float(scipy.special.stdtrit(freedom, 0.975))
