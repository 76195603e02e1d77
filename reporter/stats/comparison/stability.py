"""How a portfolio moves between periods (European Central Bank 2019, section 2.5.5)."""

from math import log, sqrt

import numpy as np
import scipy

from reporter.stats.arrays.vectors import Floats, Integers
from reporter.stats.reasons import NotEstimable, Why

_SPARSE, _SHUFFLES, _SEED = 20, 1999, 1


def psi(now: Integers, baseline: Integers) -> Floats:
    """Compare counts, along their last axis. An empty cell counts as half a row, unless it is
    empty in both."""
    a, b = (np.maximum(each, 0.5) / each.sum(axis=-1, keepdims=True) for each in (now, baseline))
    return np.asarray(((a - b) * np.log(a / b) * (now + baseline > 0)).sum(axis=-1))


def psi_p(now: Integers, baseline: Integers) -> float:
    """Give the chance of so large a PSI in an unchanged population (Yurdakul and Naranjo 2020)."""
    both, sizes, seen = now + baseline, (now.sum(), baseline.sum()), psi(now, baseline)
    if len(both := both[both > 0]) < 2:
        return 1.0
    if both.min() * min(sizes) / both.sum() >= _SPARSE:
        return float(scipy.special.chdtrc(len(both) - 1, seen / (1 / sizes[0] + 1 / sizes[1])))
    # Sparse cells take it far from χ².
    dealt = np.random.default_rng(_SEED).multivariate_hypergeometric(both, sizes[0], _SHUFFLES)
    return (1 + np.count_nonzero(psi(dealt, both - dealt) >= seen * (1 - 1e-9))) / (1 + _SHUFFLES)


def _variation(counts: Integers | Floats) -> float:
    if len(counts) < 2:
        raise NotEstimable(Why.ONE_BIN)
    return sqrt(len(counts) * float(((counts / counts.sum() - 1 / len(counts)) ** 2).sum()))


def herfindahl(counts: Integers | Floats) -> float:
    return 1 + log((_variation(counts) ** 2 + 1) / len(counts)) / log(len(counts))


def concentration_p(now: Integers, baseline: Integers) -> float:
    if not (variation := _variation(now)):
        return 1.0
    rise = sqrt(len(now) - 1) * (variation - _variation(baseline))
    return float(scipy.special.ndtr(-rise / sqrt(variation**2 * (0.5 + variation**2))))


def bandwidth(moves: Integers, is_upper: bool) -> float:
    """The matrix-weighted bandwidth of a square matrix of moves from each grade to each."""
    start, end = np.indices(moves.shape)
    counts = moves * (end > start if is_upper else end < start)
    if not counts.any():
        return 0.0
    furthest = np.maximum(len(moves) - 1 - start, start)
    return float((np.abs(end - start) * counts).sum() / (furthest * counts).sum())


def monotonicity_p(moves: Integers, began: Integers) -> Floats:
    """For each move: small if it is commoner than the next shorter one. NaN where there is none."""
    start, end = np.indices(moves.shape)
    with np.errstate(all="ignore"):
        own = moves / began[:, None]
        nearer = own[start, end - np.sign(end - start)]
        variance = (own * (1 - own) + nearer * (1 - nearer) + 2 * own * nearer) / began[:, None]
        p = scipy.special.ndtr((nearer - own) / np.sqrt(variance))
    return np.where(start == end, np.nan, p)


def size_of_normal_test(count: int, level: float) -> float:
    """How often it rejects a true mean of zero, given so many normal values."""
    return float(scipy.special.stdtr(count - 1, scipy.special.ndtri(level)))
