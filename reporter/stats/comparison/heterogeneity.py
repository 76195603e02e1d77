"""Whether observed ÷ predicted is the same in several independent cells."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np
import scipy

from reporter.stats.arrays.vectors import Floats, Numbers
from reporter.stats.inference.intervals import Z

# Up to this expected count a cell's deviance is far enough from χ² to need its own moments.
_SPARSE, _COUNTS = 30, np.arange(90.0)
_POISSON_TRIALS = 1e9


class Tally(NamedTuple):
    """A cell as the binomial or Poisson count that would be as informative."""

    events: Numbers
    expected: Numbers  # if the predictions are right
    trials: Numbers = inf


def deviance_p(tallies: Sequence[Tally]) -> float:
    """The likelihood-ratio test of one ratio for all.

    Sparse cells take the statistic far from χ², so it is referred to a gamma distribution with its
    own first three moments, given the total (McCullagh 1986).
    """
    events, expected, trials = np.array(tallies).T
    trials = np.minimum(trials, np.maximum(_POISSON_TRIALS, 1e6 * events.sum()))
    if not events.any():
        return 1.0
    fitted = expected * _common_ratio(events, expected, trials)
    mean, variance, third = _moments(fitted, trials)
    excess = float(_deviance(events, fitted, trials).sum()) - mean
    if variance < 1e-9:
        return 1.0
    scale = max(third / (2 * variance), 0.01 * variance**0.5)
    shape = variance / scale**2
    return float(scipy.special.gammaincc(shape, max(shape + excess / scale, 0)))


def _deviance(events: Floats, fitted: Floats, trials: Floats) -> Floats:
    others = np.maximum(trials - events, 0)
    gain = scipy.special.xlog1py(others, np.maximum((fitted - events) / (trials - fitted), -1))
    return np.asarray(2 * (scipy.special.xlogy(events, events / fitted) + gain))


def _common_ratio(events: Floats, expected: Floats, trials: Floats) -> float:
    """The root of the score, which falls as the ratio rises. No cell's risk may reach one."""
    low, high = 0.0, float((trials / expected).min()) * (1 - 1e-9)
    ratio = min(float(events.sum() / expected.sum()), high)
    for _ in range(100):
        spared = 1 - ratio * expected / trials
        following = float((events / spared).sum() / (expected / spared).sum())
        if abs(following - ratio) < 1e-10 * ratio or high - low < 1e-10 * high:
            break
        low, high = (ratio, high) if following > ratio else (low, ratio)
        ratio = following if low < following < high else (low + high) / 2
    return ratio


def _moments(fitted: Floats, trials: Floats) -> tuple[float, float, float]:
    """The cumulants of the summed deviance, less what fitting the ratio takes from them."""
    fewer = np.minimum(fitted, trials - fitted)
    is_sparse, spared = fewer < _SPARSE, 1 - fitted / trials
    information = fitted / spared
    size = np.maximum(np.round(trials[is_sparse, None]), 1)
    risk = (fewer / trials)[is_sparse, None]
    mean, counts = risk * size, np.minimum(_COUNTS, size)
    steps = (size - counts[:, :-1]) / (_COUNTS[:-1] + 1) * risk / (1 - risk)
    chance = np.cumprod(np.hstack([np.exp(size * np.log1p(-risk)), steps]), axis=1)

    def expect(values: Floats) -> Floats:
        return np.asarray((chance * values).sum(axis=1, keepdims=True))

    deviance = _deviance(counts, mean, size)
    centred, error, variance = deviance - expect(deviance), counts - mean, mean * (1 - risk)
    sign = np.where(fewer == fitted, 1, -1)[is_sparse, None]
    score = error * sign * np.sqrt(information[is_sparse, None] / variance)
    slope = float(expect(centred * score).sum() / information.sum())
    rest = centred - slope * score
    # How much of one degree of freedom the fit takes from each cell: all of it from a large one.
    taken = np.ones(len(fitted))
    taken[is_sparse] = (expect(centred * (error**2 - (1 - 2 * risk) * error)) / (2 * variance))[
        :, 0
    ]
    lost, large = float(taken @ information / information.sum()), int((~is_sparse).sum())
    return (
        large + float(expect(deviance).sum()) - lost,
        2 * (large - lost**2)
        + float(expect(rest**2).sum())
        + slope**2 * information[~is_sparse].sum(),
        8 * (large - lost**3) + float(expect(rest**3).sum()),
    )


def cochran_p(estimates: Floats, lower: Floats, upper: Floats) -> float:
    """The Q of Cochran (1954), for estimates that are no ratio of counts or amounts.

    Each takes its standard error from the side of its interval that faces the common value, so
    that a small, skewed level does not look more precise than it is.
    """
    common = float(np.median(estimates))
    width = upper - lower
    for _ in range(50):
        half = np.where(estimates < common, upper - estimates, estimates - lower)
        precision = (Z / np.where(half > 0, half, width)) ** 2
        common, previous = float(precision @ estimates / precision.sum()), common
        if common == previous:
            break
    return float(scipy.special.chdtrc(len(estimates) - 1, precision @ (estimates - common) ** 2))
