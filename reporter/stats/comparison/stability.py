"""How a portfolio moves between periods (European Central Bank 2019, section 2.5.5)."""

from math import log, sqrt

import numpy as np
import scipy

from reporter.stats.arrays.vectors import Floats, Integers
from reporter.stats.reasons import NotEstimable, Why


def psi(now: Integers, baseline: Integers) -> float:
    """An empty cell counts as half a row, unless it is empty in both."""
    is_used = (now > 0) | (baseline > 0)
    a, b = (np.maximum(counts[is_used], 0.5) / counts.sum() for counts in (now, baseline))
    return float((a - b) @ np.log(a / b))


def _variation(counts: Integers) -> float:
    if len(counts) < 2:
        raise NotEstimable(Why.ONE_BIN)
    return sqrt(len(counts) * float(((counts / counts.sum() - 1 / len(counts)) ** 2).sum()))


def herfindahl(counts: Integers) -> float:
    return 1 + log((_variation(counts) ** 2 + 1) / len(counts)) / log(len(counts))


def concentration_p(now: Integers, baseline: Integers) -> float:
    if not (variation := _variation(now)):
        return 1.0
    rise = sqrt(len(now) - 1) * (variation - _variation(baseline))
    return float(scipy.special.ndtr(-rise / sqrt(variation**2 * (0.5 + variation**2))))


def bandwidth(moves: Integers, is_upper: bool) -> float:
    """Of a square matrix of counts, from each grade to each."""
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
