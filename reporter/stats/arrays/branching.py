"""Plain `if` in code that works on a family of cells at once.

Where the cells of a family would take different branches, `alike` stops the work, and `by_branch`
begins it again on each set of cells that go together. So no estimator meets a cell that it cannot
estimate, and each cell gets the reason that it would have got alone.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from reporter.stats.arrays.partition import Partition
from reporter.stats.arrays.vectors import Flags, Floats, Integers
from reporter.stats.reasons import NotEstimable, Reason, Why

_Result = TypeVar("_Result")


class _Divided(Exception):
    def __init__(self, *parts: Integers) -> None:
        self.parts = parts


def alike(holds: Flags) -> bool:
    """Tell whether a condition holds of all the cells, or of none."""
    count = np.count_nonzero(holds)
    if 0 < count < len(holds):
        raise _Divided(holds.nonzero()[0], (~holds).nonzero()[0])
    return bool(count)


def require(holds: Flags, why: Why, detail: int | None = None) -> None:
    if not alike(holds):
        raise NotEstimable(why, detail)


def one_at_a_time(cells: Partition) -> None:
    """Go on only with a single cell."""
    if cells.count > 1:
        raise _Divided(*np.arange(cells.count)[:, None])


def by_branch(
    compute: Callable[[Integers], _Result], cells: Integers
) -> Iterator[tuple[Integers, _Result | Reason]]:
    """Yield sets of the cells that are numbered, each with its result or why there is none."""
    pending = [cells]
    while pending:
        cells = pending.pop()
        result: _Result | Reason
        try:
            result = compute(cells)
        except _Divided as division:
            pending += [cells.take(part) for part in division.parts]
            continue
        except NotEstimable as error:
            result = error.reason
        yield cells, result


def gathered(compute: Callable[[Integers], list[Floats]], count: int, lines: int) -> Floats:
    """Compute some numbers for each of `count` cells, as (lines, count), with NaN for none."""
    numbers = np.full((lines, count), np.nan)
    for cells, result in by_branch(compute, np.arange(count)):
        if not isinstance(result, Reason):
            numbers[:, cells] = result
    return numbers
