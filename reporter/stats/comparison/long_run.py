"""The ratio of two long-run means, with the period as the unit."""

import numpy as np

from reporter.stats.arrays.vectors import Floats
from reporter.stats.comparison.pooling import LEAST_TO_POOL
from reporter.stats.inference.intervals import ALPHA, Interval, Limits, quantile
from reporter.stats.reasons import NotEstimable, Why


def long_run_ratio(
    observed: Floats, predicted: Floats, below: Floats, above: Floats
) -> tuple[float, float, Limits]:
    """Give the ratio, its standard error and its limits, from periods in their order.

    `below` and `above` are the arms of each period's own interval for its residual.
    """
    if (count := len(observed)) < LEAST_TO_POOL:
        raise NotEstimable(Why.FEW_TO_POOL, LEAST_TO_POOL)
    if not predicted.mean() > 0:
        raise NotEstimable(Why.PREDICTED_NOT_POSITIVE)
    ratio = float(observed.mean() / predicted.mean())
    errors = (observed - ratio * predicted) / predicted.mean()
    variance = float(errors @ errors) / (count - 1)
    # Bad periods come in runs. A short history understates that (Marriott and Pope 1954).
    runs = float(errors[1:] @ errors[:-1] / (errors @ errors or 1))
    runs = max(runs + (1 + 4 * runs) / count, 0)
    size = max(count * (1 - runs) / (1 + runs), LEAST_TO_POOL)
    within = (float(np.linalg.norm(arms) / predicted.sum()) for arms in (below, above))
    is_skewed = ratio > 0 and observed.min() >= 0
    limits = Limits(_limits, ratio, variance, size, is_skewed, *within)
    return ratio, (variance / size) ** 0.5, limits


def _limits(
    ratio: float,
    variance: float,
    size: float,
    is_skewed: bool,
    least_below: float,
    least_above: float,
    alpha: float,
) -> Interval:
    below = above = quantile(alpha, size - 1) * np.sqrt(variance / size)
    if is_skewed:
        # Cox's term (Land 1972) allows for the very bad period that a short history lacks.
        widening = np.sqrt(1 + variance / ratio**2 * size / (2 * (size - 1)))
        below, above = -ratio * np.expm1(-below / ratio), ratio * np.expm1(widening * above / ratio)
    scale = quantile(alpha) / quantile(ALPHA)
    lower = ratio - max(below, least_below * scale)
    return max(lower, 0) if is_skewed else lower, ratio + max(above, least_above * scale)
