"""The number of defaults when one normal factor moves every probability."""

from math import ceil, pi, sqrt

import numpy as np
import scipy

from reporter.stats.arrays.vectors import Flags, Floats

# Merging probits this close acts like lowering the correlation by 0.02% of itself.
_BAND, _LARGEST_PROBIT = 0.05, 9
_LARGEST_FACTOR, _NEGLIGIBLE = 8.0, 30.0  # a chance below exp(−30) counts as none
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(64)


def one_factor_p(predictions: Floats, defaults: int, correlation: float) -> float:
    """Give the chance of at least so many defaults, for rows with these mean probabilities."""
    if not defaults:
        return 1.0
    probits = scipy.special.ndtri(predictions).clip(-_LARGEST_PROBIT, _LARGEST_PROBIT)
    bands = ((probits + _LARGEST_PROBIT) / _BAND).astype(np.intp)
    in_band, sums = np.bincount(bands), np.bincount(bands, predictions)
    counts: Floats = in_band[in_band > 0].astype(np.float64)
    thresholds = scipy.special.ndtri(sums[in_band > 0] / counts)

    def given(factor: Floats) -> Floats:
        """Give the probabilities as (factor, band). A high factor is a bad period."""
        moved = thresholds + sqrt(correlation) * factor[:, None]
        return np.asarray(scipy.special.ndtr(moved / sqrt(1 - correlation)))

    # In a large book the chance climbs from 0 to 1 over a narrow range, which the nodes must fill.
    low, high, size = -_LARGEST_FACTOR, _LARGEST_FACTOR, len(predictions)
    for _ in range(3):
        factor = np.linspace(low, high, 33)
        means = given(factor) @ counts
        low = factor[(means < defaults) & _is_far(defaults, means, size)].max(initial=low)
        high = factor[(means > defaults - 1) & _is_far(defaults - 1, means, size)].min(initial=high)
    factor = low + (high - low) * (_NODES + 1) / 2
    weights = _WEIGHTS * (high - low) / 2 * np.exp(-(factor**2) / 2) / sqrt(2 * pi)
    chance = weights.dot(_at_least(defaults, given(factor), counts)) + scipy.special.ndtr(-high)
    return float(np.clip(chance, 0, 1))


def _is_far(count: int, means: Floats, size: int) -> Flags:
    """Apply the bound of Hoeffding (1963) to the tail beyond `count`."""
    entropy = scipy.special.rel_entr
    exponent = entropy(count, means) + entropy(size - count, np.maximum(size - means, 0))
    return np.asarray(exponent > _NEGLIGIBLE)


def _at_least(count: int, chances: Floats, sizes: Floats) -> Floats:
    """Give the upper tail of a sum of binomials, for each line of `chances`.

    It inverts the characteristic function, which is exact for counts within `reach` of `count`.
    """
    spreads = chances * (1 - chances)
    means, variances = chances @ sizes, spreads @ sizes
    reach = 2 * ceil(min((abs(means - count) + 8 * np.sqrt(variances)).max() + 20, sizes.sum()) / 2)
    angles = 2 * pi * (np.arange(reach // 2) + 0.5) / reach
    angles = angles[variances.min() * (1 - np.cos(angles)) < _NEGLIGIBLE]
    falls, sines = 1 - np.cos(angles), np.sin(angles)
    log_modulus, phase = np.zeros((2, len(chances), len(angles)))
    for size, chance, spread in zip(sizes, chances.T[..., None], spreads.T[..., None], strict=True):
        log_modulus += size / 2 * np.log1p(-2 * spread * falls)
        phase += size * np.arctan2(chance * sines, 1 - chance * falls)
    waves = np.exp(log_modulus) * np.sin(phase - angles * (count - 0.5))
    return np.asarray(0.5 + waves @ (1 / np.sin(angles / 2)) / reach)
