"""How rows were sampled. Every variance and effective size comes from here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np
import scipy

from reporter.stats.arrays.branching import alike
from reporter.stats.arrays.lazy import lazy
from reporter.stats.arrays.partition import Partition, Selection
from reporter.stats.arrays.ranks import Ranks
from reporter.stats.arrays.vectors import Floats, Integers, Numbers, blocks

# Each row's influence, for a block of rows: a vector, or one line for each of several estimates.
Influence = Callable[[slice], Floats]


class Spread(NamedTuple):
    """What is known of an estimate's sampling distribution."""

    se: Numbers
    skewness: Numbers = 0.0
    freedom: Numbers = inf  # Satterthwaite's degrees of freedom for the variance


class UnitTerms(NamedTuple):
    """Products of two estimates' terms, summed over the units that they share, are a covariance."""

    units: Integers | None  # None for rows, which no two cells share
    terms: Floats


@dataclass
class Design:
    """The sampling weights and clusters of the rows in a family of cells.

    Variances are by linearisation (Binder 1983). Each cluster's sum is scaled for its leverage, as
    in Bell and McCaffrey (2002); with equal clusters, or none, that is the usual n ÷ (n − 1).
    Every result has one value for each cell.
    """

    cells: Partition
    given: Floats | None = None  # weights that average one over the whole cohort
    clusters: Integers | None = None  # numbered over the whole cohort
    cases_in_a_row: float = 1.0  # the whole cohort's mean weight, before it was scaled

    @classmethod
    def of(
        cls, size: int, weights: Floats | None = None, clusters: Integers | None = None
    ) -> "Design":
        """Describe a whole cohort, which is a family of one cell."""
        if weights is None or not size:
            return cls(Partition([size]), None, clusters)
        mean, is_uneven = float(weights.mean()), weights.min() < weights.max()
        return cls(Partition([size]), weights / mean if is_uneven else None, clusters, mean)

    def take(self, chosen: Selection) -> "Design":
        given = None if self.given is None else self.given.take(chosen.rows)
        clusters = None if self.clusters is None else self.clusters.take(chosen.rows)
        return Design(chosen.cells, given, clusters, self.cases_in_a_row)

    @lazy
    def weights(self) -> Floats | None:
        """Weights that average one in each cell, or None if they are all one."""
        cells, given = self.cells, self.given
        if given is None or not alike(cells.min(given) < cells.max(given)):
            return None
        return np.asarray(given / cells.repeat(cells.mean(given)))

    def total(self, values: Floats | None = None) -> Floats:
        """Sum the values, or ones, with weights that average one over the whole cohort."""
        if values is None:
            return (
                self.cells.sizes.astype(float) if self.given is None else self.cells.sum(self.given)
            )
        return self.cells.sum(values) if self.given is None else self.cells.dot(values, self.given)

    def gross(self, values: Floats | None = None) -> Floats:
        """Sum the values, or ones, over all the cases that the rows stand for."""
        return self.total(values) * self.cases_in_a_row

    @lazy
    def _cluster_ranks(self) -> Ranks | None:
        if self.clusters is None:
            return None
        return Ranks.of_codes(self.clusters, int(self.clusters.max(initial=0)) + 1, self.cells)

    @property
    def cluster_count(self) -> Integers:
        return (self._cluster_ranks.distinct if self._cluster_ranks else self.cells).sizes

    @lazy
    def _clustering(self) -> "_Clustering | None":
        """None where rows are independent: each is alone in its cluster, or all share one."""
        ranks, count = self._cluster_ranks, self.cluster_count
        if ranks and alike((count > 1) & (count < self.cells.sizes)):
            return _Clustering(ranks, ranks.totals(self.weights), self.cells.sizes)
        return None

    @property
    def is_clustered(self) -> bool:
        return self._clustering is not None

    @property
    def is_simple(self) -> bool:
        """Whether the rows are independent and of equal weight, as textbook formulas assume."""
        return self.weights is None and self._clustering is None

    @property
    def units(self) -> Partition:
        """The independent units that were sampled: clusters, or else rows."""
        return self._clustering.ranks.distinct if self._clustering else self.cells

    @property
    def freedom(self) -> Floats:
        """The most degrees of freedom that a variance can have."""
        return self._clustering.freedom if self._clustering else self.cells.sizes.astype(float) - 1

    @property
    def large_sample_freedom(self) -> Numbers:
        """Infinite degrees of freedom, unless the variance rests on a few clusters."""
        return self._clustering.freedom if self._clustering else inf

    def _of_units(self, influence: Influence) -> Iterable[Floats]:
        """Give terms, by unit, whose squares sum to the variance once multiplied by `_scale`."""
        if self._clustering:
            return [self._clustering.sums(influence(slice(None)))]
        return map(influence, blocks(self.cells.rows) if self.cells.count == 1 else [slice(None)])

    @lazy
    def _scale(self) -> Floats:
        sizes = self.cells.sizes
        return np.where(sizes > 1, 1 / np.maximum(sizes * (sizes - (not self.is_clustered)), 1), 0)

    def standard_error(self, influence: Influence) -> Floats:
        second = sum(self.units.dot(terms, terms) for terms in self._of_units(influence))
        return np.asarray(np.sqrt(second * self._scale))

    def spread(self, influence: Influence) -> Spread:
        units, moments = self.units, np.zeros((3, self.cells.count))
        for terms in self._of_units(influence):
            squares = terms * terms
            moments += (
                units.dot(terms, terms),
                units.dot(squares, terms),
                units.dot(squares, squares),
            )
        second, third, fourth = moments
        freedom = 2 / np.maximum(fourth / second**2 - 1 / units.sizes, 2 / self.freedom)
        return Spread(np.sqrt(second * self._scale), third / second**1.5, freedom)

    def covariance(self, influence: Influence) -> Floats:
        """Give the covariance of several estimates in a single cell."""
        return np.asarray(sum(terms @ terms.T for terms in self._of_units(influence)) * self._scale)

    def unit_terms(self, influence: Influence) -> list[UnitTerms]:
        units, names = self.units, self.clusters
        terms = np.concatenate(list(self._of_units(influence))) * units.repeat(self._scale**0.5)
        if self._clustering and self.clusters is not None:
            names = np.empty(units.rows, np.intp)
            names[self._clustering.ranks.of_row] = self.clusters
        spans = map(slice, units.edges[:-1].tolist(), units.edges[1:].tolist())
        return [UnitTerms(None if names is None else names[own], terms[own]) for own in spans]

    def effective_size(self, share: Floats, se: Floats) -> Floats:
        """Find the number of independent rows among which a proportion would be as precise.

        Few clusters lower it, as in Korn and Graubard (1998).
        """
        size = share * (1 - share) / se**2
        if not self._clustering:
            return size * self.cells.sizes / (self.cells.sizes - 1)
        normal, student = (scipy.special.stdtrit(each, 0.975) for each in (1e12, self.freedom))
        return np.asarray(size * (normal / student) ** 2)

    @lazy
    def least_effective_size(self) -> Floats:
        """Kish's effective size with a cluster as one row, for where no variance is estimable."""
        if self._clustering:
            return 1 / self.units.dot(self._clustering.shares, self._clustering.shares)
        sizes, weights = self.cells.sizes, self.weights
        return (
            sizes.astype(float) if weights is None else sizes**2 / self.cells.dot(weights, weights)
        )


class _Clustering:
    def __init__(self, ranks: Ranks, weights: Floats, sizes: Integers) -> None:
        self.ranks, self.shares = ranks, weights / ranks.distinct.repeat(sizes)
        self._for_leverage = 1 / np.sqrt(1 - self.shares)

    @lazy
    def freedom(self) -> Floats:
        """As if each cluster's sum varied with its size, as it does when its rows go together."""
        variances, units = self.shares**2, self.ranks.distinct
        return np.maximum(units.sum(variances) ** 2 / units.dot(variances, variances) - 1, 1)

    def sums(self, influence: Floats) -> Floats:
        if influence.ndim > 1:
            return np.array([self.sums(line) for line in influence])
        return np.asarray(self.ranks.totals(influence) * self._for_leverage)
