"""The rules of Rubin (1987). Arrays have a line for each imputation."""

from collections.abc import Sequence
from math import inf

import numpy as np
import scipy

from reporter.stats.arrays.vectors import Floats
from reporter.stats.inference.intervals import Interval, quantile


def mean_of(values: Floats) -> Floats:
    """Average over the imputations, exactly where they all agree."""
    return np.asarray(values[0] + (values - values[0]).mean(axis=0))


def between(estimates: Floats) -> Floats:
    """Give (1 + 1/M)B: what not knowing the missing values adds to the variance."""
    return np.asarray((1 + 1 / len(estimates)) * (estimates - estimates[0]).var(axis=0, ddof=1))


def standard_error(estimates: Floats, errors: Floats) -> Floats:
    return np.sqrt(mean_of(errors**2) + between(estimates))


def _freedom(within: Floats | float, added: Floats, count: int) -> Floats:
    return np.where(
        added > 1e-12 * within, (count - 1) * (1 + within / np.maximum(added, 1e-150)) ** 2, inf
    )


def interval(estimates: Floats, lower: Floats, upper: Floats, alpha: float) -> Interval:
    """Pool each arm in place of the standard error, so that a skewed interval stays skewed."""
    mean, added = mean_of(estimates), between(estimates) * quantile(alpha) ** 2

    def arm(limits: Floats) -> Floats:
        within = ((limits - estimates) ** 2).mean(axis=0)
        widening = quantile(alpha, _freedom(within, added, len(limits))) / quantile(alpha)
        return np.asarray(np.sqrt(within + added) * widening)

    return mean - arm(lower), mean + arm(upper)


def p_value(p_values: Sequence[float]) -> float:
    """Pool p-values as normal deviates (Licht 2010)."""
    if np.ptp(p_values) == 0:
        return p_values[0]
    deviates = scipy.special.ndtri(np.clip(p_values, 1e-300, 1 - 1e-9))
    added = between(deviates)
    freedom = np.minimum(_freedom(1, added, len(deviates)), 1e9)
    return float(scipy.special.stdtr(freedom, mean_of(deviates) / np.sqrt(1 + added)))
