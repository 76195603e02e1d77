"""Variances under stratified sampling with replacement, as R's survey package has them."""

from typing import NamedTuple

import numpy as np

from reporter.stats.arrays.partition import Partition
from reporter.stats.arrays.ranks import Ranks
from reporter.stats.arrays.vectors import Floats, Integers


class Strata(NamedTuple):
    """Each row's stratum, and how many units the whole cohort has in each."""

    of_row: Integers
    units: Integers

    @classmethod
    def of(cls, of_row: Integers, clusters: Integers | None) -> "Strata":
        """Count the rows of each stratum, or its clusters, which must each lie in one."""
        if clusters is None:
            return cls(of_row, np.bincount(of_row))
        return cls(of_row, np.bincount(of_row.take(np.unique(clusters, return_index=True)[1])))

    def take(self, rows: Integers) -> "Strata":
        return Strata(self.of_row.take(rows), self.units)


class Domains:
    """The strata of some cells. A unit with no row in a cell still counts there, as a zero.

    An array "by stratum" has a value for each stratum that each cell has a row in.
    """

    def __init__(self, of_unit: Integers, units: Partition, sampled: Integers) -> None:
        """Take the stratum of each unit in the cells, and the number `sampled` in each stratum."""
        self._ranks = ranks = Ranks.of_codes(of_unit, len(sampled), units)
        self.strata = ranks.distinct
        self.names = np.empty(self.strata.rows, np.intp)
        self.names[ranks.of_row] = of_unit
        self.sampled = sampled.take(self.names).astype(float)
        self.absent = self.sampled - ranks.totals()
        self._factors = np.sqrt(self.sampled / (self.sampled - 1))
        # Units less strata would leave nothing to a small cell that is spread over many strata.
        self.freedom = np.maximum(units.sizes - self.strata.sizes, (units.sizes - 1) / 2).clip(1)

    def scaled(self, sums: Floats) -> Floats:
        """Multiply each unit's sum by √(n ÷ (n − 1)), for the n units of its stratum."""
        return np.asarray(sums * self._factors.take(self._ranks.of_row))

    def means(self, terms: Floats) -> Floats:
        """Average over all the units of a stratum, by stratum."""
        if terms.ndim > 1:
            return np.array([self.means(line) for line in terms])
        return np.asarray(self._ranks.totals(terms) / self.sampled)

    def for_units(self, by_stratum: Floats) -> Floats:
        return np.asarray(by_stratum.take(self._ranks.of_row, axis=-1))
