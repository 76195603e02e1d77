"""Tests and their adjustment for multiplicity."""

from collections.abc import Callable, Collection
from typing import TypeVar

import numpy as np
import scipy

from reporter.stats.arrays.branching import require
from reporter.stats.arrays.partition import Partition
from reporter.stats.arrays.vectors import Floats, Numbers
from reporter.stats.reasons import Why

_Part = TypeVar("_Part")


def jeffreys_p(cases: Numbers, events: Numbers, predicted: Numbers) -> Floats:
    """Test, one-sided, for more events than were predicted (ECB 2019, section 2.5.3.1)."""
    return np.asarray(scipy.special.betainc(events + 0.5, cases - events + 0.5, predicted))


def binomial_p(cases: float, events: float, predicted: float) -> float:
    """Give the exact chance of at least so many events, of which there are some."""
    return float(scipy.special.betainc(events, cases - events + 1, predicted))


def mean_above_zero_p(values: Floats, cells: Partition, freedom: Numbers = np.inf) -> Floats:
    """Test, one-sided, each cell's mean: by the Basel Committee's (2005) normal test, or by t."""
    require(cells.sizes > 1, Why.FEW_VALUES)
    mean = cells.mean(values)
    centred = values - cells.repeat(mean)
    deviation = np.sqrt(cells.dot(centred, centred) / (cells.sizes - 1))
    require(deviation > 1e-12 * cells.max(np.abs(values)), Why.SAME_RESIDUALS)
    return np.asarray(scipy.special.stdtr(freedom, -np.sqrt(cells.sizes) * mean / deviation))


def adjust(p_values: Floats, method: str) -> Floats:
    """`method` is holm (1979), bonferroni, benjamini_hochberg (1995) or none."""
    m, order = len(p_values), np.argsort(p_values)
    ascending, place = p_values[order], np.arange(len(p_values))
    adjusted = np.empty(m)
    adjusted[order] = {
        "holm": np.maximum.accumulate(ascending * (m - place)),
        "bonferroni": ascending * m,
        "benjamini_hochberg": np.minimum.accumulate((ascending * m / (place + 1))[::-1])[::-1],
        "none": ascending,
    }[method]
    return np.minimum(adjusted, 1)


def weighted_holm(p_values: Floats, weights: Floats) -> Floats:
    """Adjust as in Holm (1979), where each test's share of the level goes by its weight."""
    order, adjusted = np.argsort(p_values / weights), np.empty(len(weights))
    left = np.cumsum(weights[order][::-1])[::-1]
    adjusted[order] = np.maximum.accumulate((p_values / weights)[order] * left)
    return np.minimum(adjusted, 1)


def rejected(
    candidates: Collection[_Part],
    rejects: Callable[[_Part, float], bool],
    tests: int,
    alpha: float,
    method: str,
) -> list[_Part]:
    """The same adjustments without p-values, for the `candidates` that are rejected at `alpha`."""

    def at(level: float) -> list[_Part]:
        return [part for part in candidates if rejects(part, level)]

    if method == "none" or tests == 1 or not candidates:
        return list(candidates)
    if method == "bonferroni":
        return at(alpha / tests)
    # Holm's level rises with each rejection; Benjamini and Hochberg's falls with each that is lost.
    count = 0 if method == "holm" else len(candidates)
    while True:
        found = at(alpha / (tests - count) if method == "holm" else alpha * count / tests)
        if len(found) in (count, 0, tests):
            return found
        count = len(found)
