"""How rows were sampled. Every variance and effective size comes from here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf, sqrt
from typing import NamedTuple

import numpy as np
import scipy

from reporter.stats.lazy import lazy
from reporter.stats.vectors import Floats, Integers, blocks

# Each row's influence, for a block of rows: a vector, or one line for each of several estimates.
Influence = Callable[[slice], Floats]


class Spread(NamedTuple):
    """What is known of an estimate's sampling distribution."""

    se: float
    skewness: float = 0.0
    freedom: float = inf  # Satterthwaite's degrees of freedom for the variance


class UnitTerms(NamedTuple):
    """Products of two estimates' terms, summed over the units that they share, are a covariance."""

    units: Integers | None  # None for rows, which no two cells share
    terms: Floats


@dataclass(frozen=True)
class Design:
    """`size` rows, with sampling `weights` that average one, and a code for each one's cluster.

    Variances are by linearisation (Binder 1983). Each cluster's sum is scaled for its leverage, as
    in Bell and McCaffrey (2002); with equal clusters, or none, that is the usual n ÷ (n − 1).
    """

    size: int
    weights: Floats | None = None
    clusters: Integers | None = None
    scale: float = 1.0  # the mean weight, beside the whole cohort's
    cases_in_a_row: float = 1.0  # the whole cohort's mean weight, as it was given

    @classmethod
    def of(cls, size: int, weights: Floats | None, clusters: Integers | None) -> "Design":
        if weights is None or not size:
            return cls(size, None, clusters)
        mean, is_uneven = float(weights.mean()), weights.min() < weights.max()
        return cls(size, weights / mean if is_uneven else None, clusters, cases_in_a_row=mean)

    def take(self, rows: Integers) -> "Design":
        clusters = None if self.clusters is None else self.clusters.take(rows)
        if self.weights is None or not len(rows):
            return Design(len(rows), None, clusters, self.scale, self.cases_in_a_row)
        part = Design.of(len(rows), self.weights.take(rows), clusters)
        scale = self.scale * part.cases_in_a_row
        return Design(len(rows), part.weights, clusters, scale, self.cases_in_a_row)

    def total(self, values: Floats | None = None) -> float:
        """Weighted so that the whole cohort's weights average one. Of ones, by default."""
        if values is None:
            return self.size * self.scale
        return self.scale * float(values.sum() if self.weights is None else values @ self.weights)

    def gross(self, values: Floats | None = None) -> float:
        """The total over all the cases that the rows stand for."""
        return self.total(values) * self.cases_in_a_row

    @lazy
    def _as_given(self) -> "_Clustering | None":
        if self.clusters is None or not self.size:
            return None
        return _Clustering(self.clusters, self.weights)

    @lazy
    def _clustering(self) -> "_Clustering | None":
        """None where rows are independent: each is alone in its cluster, or all share one."""
        return (
            self._as_given
            if self.clusters is not None and 1 < self.cluster_count < self.size
            else None
        )

    @property
    def cluster_count(self) -> int:
        return self._as_given.count if self._as_given else self.size

    @property
    def is_clustered(self) -> bool:
        return self._clustering is not None

    @property
    def is_simple(self) -> bool:
        """Whether the rows are independent and of equal weight, as textbook formulas assume."""
        return self.weights is None and self._clustering is None

    @property
    def units(self) -> int:
        """How many independent units were sampled."""
        return self._clustering.count if self._clustering else self.size

    @property
    def freedom(self) -> float:
        """The most degrees of freedom that a variance can have."""
        return self._clustering.freedom if self._clustering else self.size - 1

    @property
    def large_sample_freedom(self) -> float:
        """For a method that takes a variance as known, unless it rests on a few clusters."""
        return self._clustering.freedom if self._clustering else inf

    def _of_units(self, influence: Influence) -> Iterable[Floats]:
        """Terms whose squares sum to the variance, once multiplied by `_scale`."""
        if self._clustering:
            return [self._clustering.sums(influence(slice(None)))]
        return map(influence, blocks(self.size))

    @property
    def _scale(self) -> float:
        return 1 / (self.size * (self.size - (self._clustering is None)))

    def standard_error(self, influence: Influence) -> float:
        second = 0.0
        for terms in self._of_units(influence):
            second += float(terms.dot(terms))
        return sqrt(second * self._scale) if self.size > 1 and second**2 else 0.0

    def spread(self, influence: Influence) -> Spread:
        second = third = fourth = 0.0
        for terms in self._of_units(influence):
            squares = terms * terms
            second += float(terms.dot(terms))
            third += float(squares.dot(terms))
            fourth += float(squares.dot(squares))
        if self.size < 2 or not (second**2):
            return Spread(0.0)
        freedom = 2 / max(fourth / second**2 - 1 / self.units, 2 / self.freedom)
        return Spread(sqrt(second * self._scale), third / second**1.5, freedom)

    def unit_terms(self, influence: Influence) -> UnitTerms:
        terms = np.concatenate(list(self._of_units(influence)))
        terms = terms * sqrt(self._scale) if self.size > 1 else np.zeros(self.size)
        return UnitTerms(self._clustering.names if self._clustering else self.clusters, terms)

    def covariance(self, influence: Influence) -> Floats:
        return np.asarray(sum(terms @ terms.T for terms in self._of_units(influence)) * self._scale)

    def effective_size(self, share: float, se: float) -> float:
        """The number of independent rows among which a proportion would be as precise. Few
        clusters lower it, as in Korn and Graubard (1998)."""
        if not self._clustering:
            return share * (1 - share) / se**2 * self.size / (self.size - 1)
        normal, student = scipy.special.stdtrit([1e12, self.freedom], 0.975)
        return float(share * (1 - share) * (normal / student / se) ** 2)

    @lazy
    def least_effective_size(self) -> float:
        """The same where no variance can be estimated: Kish's, with a cluster as one row."""
        if self._clustering:
            return 1 / float(self._clustering.shares.dot(self._clustering.shares))
        return (
            self.size if self.weights is None else self.size**2 / float(self.weights @ self.weights)
        )


class _Clustering:
    def __init__(self, codes: Integers, weights: Floats | None) -> None:
        if int(codes.max()) > 16 * len(codes):  # a pass over every cluster would cost more
            self.names, self._codes = np.unique(codes, return_inverse=True)
        else:
            is_filled = np.zeros(int(codes.max()) + 1, bool)
            is_filled[codes] = True
            self.names = np.flatnonzero(is_filled)
            self._codes = (np.cumsum(is_filled, dtype=np.intp) - 1).take(codes)
        self.count, self._weights = len(self.names), weights

    @lazy
    def shares(self) -> Floats:
        return np.asarray(np.bincount(self._codes, self._weights) / len(self._codes))

    @lazy
    def _for_leverage(self) -> Floats:
        return np.asarray(1 / np.sqrt(1 - self.shares))

    @lazy
    def freedom(self) -> float:
        """As if each cluster's sum varied with its size, as it does when its rows go together."""
        variances = self.shares**2
        return max(float(variances.sum() ** 2 / variances.dot(variances)) - 1, 1)

    def sums(self, influence: Floats) -> Floats:
        if influence.ndim > 1:
            return np.array([self.sums(line) for line in influence])
        return np.asarray(np.bincount(self._codes, influence) * self._for_leverage)
