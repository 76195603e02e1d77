"""Dense ranks within cells."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reporter.stats.arrays.partition import Partition
from reporter.stats.arrays.vectors import Floats, Integers, sums_before


class Ranks(NamedTuple):
    """Each row's place among the distinct values, counted up through one cell after another."""

    of_row: Integers
    distinct: Partition  # the values that each cell has

    @classmethod
    def of(cls, values: NDArray[Any], cells: Partition | None = None) -> "Ranks":
        order = np.argsort(values)
        ordered, ranks = values.take(order), np.zeros(len(order), np.intp)
        rises = np.cumsum(ordered[1:] != ordered[:-1], dtype=np.intp)
        ranks[order[1:]] = rises
        count = int(rises[-1]) + 1 if len(rises) else len(order)
        if cells and cells.count > 1:
            return cls.of_codes(ranks, count, cells)
        return cls(ranks, Partition([count]))

    @classmethod
    def of_codes(cls, codes: Integers, top: int, cells: Partition | None = None) -> "Ranks":
        """Rank whole numbers from 0 to below `top`, which is faster."""
        count = cells.count if cells else 1
        keys = cells.codes * top + codes if cells and count > 1 else codes
        if count * top > 16 * len(keys):  # a pass over all possible keys would cost more
            used, ranks = np.unique(keys, return_inverse=True)
            return cls(ranks, Partition(np.bincount(used // max(top, 1), minlength=count)))
        is_used = np.zeros(count * top, bool)
        is_used[keys] = True
        before = sums_before(is_used)
        return cls(before.take(keys), Partition(np.diff(before[np.arange(count + 1) * top])))

    def totals(self, values: Floats | None = None) -> Floats:
        """Sum the rows' values, or count the rows, at each rank."""
        return np.bincount(self.of_row, values, self.distinct.rows).astype(np.float64, copy=False)
