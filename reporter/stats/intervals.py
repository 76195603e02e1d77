"""Two-sided intervals. Each can be asked for at any level, so that verdicts can allow for many."""

from collections.abc import Callable
from functools import partial
from math import exp, inf, log

import scipy

from reporter.stats.design import Spread

ALPHA = 0.05
Z = 1.959963984540054
Interval = tuple[float, float]


class Limits:
    """`formula` takes the `given` values and then the chance of missing. They hold no long array,
    and with a named formula they can be sent to another process."""

    __slots__ = ("at",)

    def __init__(self, formula: Callable[..., Interval], *given: object) -> None:
        self.at: Callable[[float], Interval] = partial(formula, *given)

    def rescaled(self, scale: float, shift: float = 0.0) -> "Limits":
        return Limits(_rescaled, self, scale, shift)

    def mapped(self, rising: Callable[[float], float]) -> "Limits":
        return Limits(_mapped, self, rising)

    def without_upper(self) -> "Limits":
        return Limits(_without_upper, self)

    def within(self, least: float = -inf, most: float = inf) -> "Limits":
        return Limits(_within, self, least, most)


def _rescaled(limits: Limits, scale: float, shift: float, alpha: float) -> Interval:
    low, high = limits.at(alpha)
    return low * scale + shift, high * scale + shift


def _mapped(limits: Limits, rising: Callable[[float], float], alpha: float) -> Interval:
    low, high = limits.at(alpha)
    return float(rising(low)), float(rising(high))


def _without_upper(limits: Limits, alpha: float) -> Interval:
    return limits.at(alpha)[0], inf


def _within(limits: Limits, least: float, most: float, alpha: float) -> Interval:
    low, high = limits.at(alpha)
    return max(low, least), min(high, most)


def quantile(alpha: float, freedom: float = inf) -> float:
    """Student's upper α/2 point."""
    if freedom == inf:
        return Z if alpha == ALPHA else -float(scipy.special.ndtri(alpha / 2))
    return -float(scipy.special.stdtrit(freedom, alpha / 2))


def proportion(share: float, size: float, one_case: tuple[float, float] = (1, 1)) -> Limits:
    """The exact interval of Clopper and Pearson (1934), among `size` effective rows.

    Its upper limit is that of one more event, and its lower that of one more case without. Where
    weights differ, `one_case` gives those two in effective rows, as in Fay and Feuer (1997).
    """
    return Limits(_proportion, share, size, one_case)


def _proportion(share: float, size: float, one_case: tuple[float, float], alpha: float) -> Interval:
    lower = _beta_quantile(share, size, 0, one_case[1], alpha / 2)
    upper = _beta_quantile(share, size, 1, one_case[0], 1 - alpha / 2)
    return min(lower, share), max(upper, share)


def _beta_quantile(share: float, size: float, added: float, weight: float, level: float) -> float:
    total = size + weight
    mean = (share * size + added * weight) / total
    if not 0 < mean < 1:
        return mean
    squares = size * (share * (1 - share) + (mean - share) ** 2) + (weight * (added - mean)) ** 2
    rows = mean * (1 - mean) * total**2 / squares
    return float(scipy.special.betaincinv(mean * rows, (1 - mean) * rows, level))


def from_log(value: float) -> float:
    return exp(value) if value < 700 else inf


def from_logit(value: float) -> float:
    return 1 / (1 + from_log(-value))


def wald(value: float, spread: Spread) -> Limits:
    return skew_corrected(value, spread._replace(skewness=0))


def on_logit_scale(value: float, spread: Spread) -> Limits:
    logit = wald(log(value / (1 - value)), spread._replace(se=spread.se / (value * (1 - value))))
    return logit.mapped(from_logit)


def skew_corrected(value: float, spread: Spread) -> Limits:
    """A t interval, with the first two terms of the correction for skewness in Hall (1992)."""
    return Limits(_skew_corrected, value, *spread)


def _skew_corrected(
    value: float, se: float, skewness: float, freedom: float, alpha: float
) -> Interval:
    z = quantile(alpha)
    shift = skewness * (2 * z**2 + 1) / 6
    half = quantile(alpha, freedom) + 5 / 27 * z**3 * skewness**2
    return value + (shift - half) * se, value + (shift + half) * se


def none_seen(typical_amount: float, exposure: float) -> Limits:
    """For a rate when nothing happened: the exact Poisson limit, in typical amounts."""
    return Limits(_none_seen, typical_amount / exposure)


def _none_seen(rate_of_one: float, alpha: float) -> Interval:
    return 0.0, -log(alpha / 2) * rate_of_one
