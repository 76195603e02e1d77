"""Means over periods whose windows of outcomes overlap.

Two periods' errors are taken to be correlated by the share of their windows that they have in
common. The mean then has the effective number of Bayley and Hammersley (1946).
"""

from dataclasses import dataclass

import numpy as np
import scipy

from reporter.stats.arrays.vectors import Floats, Integers
from reporter.stats.inference.design import Spread
from reporter.stats.reasons import NotEstimable, Why


@dataclass(frozen=True)
class Overlap:
    correlations: Floats

    @classmethod
    def of(cls, starts: Floats, ends: Floats) -> "Overlap | None":
        """Give the overlap of windows, or None if no two share a day."""
        shared = np.maximum(np.minimum.outer(ends, ends) - np.maximum.outer(starts, starts), 0)
        if np.count_nonzero(shared) == len(starts):
            return None
        return cls(shared / np.sqrt(np.outer(ends - starts, ends - starts)))

    def among(self, places: Integers) -> "Overlap":
        return Overlap(self.correlations[np.ix_(places, places)])

    def combined(self, deviations: Floats) -> float:
        """Give the standard deviation of a sum, from those of its terms."""
        return float(np.sqrt(deviations @ self.correlations @ deviations))

    @property
    def size(self) -> float:
        """The number of separate windows that would give as precise a mean."""
        return float(len(self.correlations) / self.correlations.mean(axis=0).sum())

    @property
    def freedom(self) -> float:
        """Satterthwaite's degrees of freedom for the variance between the periods."""
        centred = self.correlations - self.correlations.mean(axis=0)
        return float(np.trace(centred) ** 2 / (centred * centred.T).sum())

    def variance(self, errors: Floats) -> float:
        """Estimate one period's variance from errors about their mean, which overlap shrinks."""
        return float(errors @ errors) / (len(errors) * (1 - 1 / self.size))

    def roughness(self, errors: Floats) -> float:
        """Give von Neumann's (1941) ratio of errors, as a share of what overlap alone leaves."""
        steps = np.trace(np.diff(np.diff(self.correlations, axis=0), axis=1))
        expected = steps * self.variance(errors)
        return float(np.square(np.diff(errors)).sum() / expected) if expected else 1.0

    def of_weighted_mean(self, errors: Floats, weights: Floats) -> Spread:
        """Allow for the overlap in the spread of Knapp and Hartung (2003)."""
        roots = np.sqrt(weights)
        scale = max(self.variance(roots * errors), 1)
        return Spread(scale**0.5 * self.combined(roots) / weights.sum(), 0, self.freedom)

    def mean_above_zero_p(self, values: Floats) -> float:
        se = (self.variance(values - values.mean()) / self.size) ** 0.5
        if not se > 1e-12 * np.abs(values).max():
            raise NotEstimable(Why.SAME_RESIDUALS)
        return float(scipy.special.stdtr(self.freedom, -values.mean() / se))
