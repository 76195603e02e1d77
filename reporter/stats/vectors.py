"""Array types, and the blocks in which long arrays are worked on.

Long products in this package are written `a.dot(b)`: `a @ b` keeps other threads waiting.
"""

from itertools import pairwise
from math import frexp, inf, ldexp, nan, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]

# Rows that are worked on together: few enough to stay in the processor's cache.
BLOCK = 1 << 15
_LEAST_TO_SUM_AS_INTEGERS = 4096


def blocks(size: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, size, BLOCK)]


def as_integers(values: Floats) -> tuple[Integers, float]:
    """In a unit so small that any sum of them is as precise as one of floats; and that unit."""
    most = sqrt(len(values) * float(values.dot(values)))  # no sum is larger
    unit = ldexp(1, max(frexp(most)[1], -900) - 60)
    scaled = values * (1 / unit)
    return np.rint(scaled, out=scaled).astype(np.int64), unit if most < inf else nan


def counts_before(values: Integers | Flags) -> Integers:
    """The sums of the first 0, 1, ..., n values."""
    sums = np.empty(len(values) + 1, np.int64)
    sums[0] = 0
    values.cumsum(out=sums[1:])
    return sums


def sums_before(values: Floats) -> Floats:
    """The same for floats. NumPy runs through integers ten times as fast, which repays turning
    a long array into them and back."""
    sums = np.empty(len(values) + 1)
    sums[0] = 0
    if len(values) < _LEAST_TO_SUM_AS_INTEGERS:
        values.cumsum(out=sums[1:])
    else:
        whole, unit = as_integers(values)
        sums[1:] = whole.cumsum(out=whole)
        sums *= unit
    return sums


def stable_order(codes: Integers) -> Integers:
    """Of numbers below 2³¹. Sorting each with its row in one integer is much the fastest way."""
    packed = codes.astype(np.int64, copy=False) << 32
    packed |= np.arange(len(packed))
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed


def split(codes: Integers, count: int) -> list[Integers]:
    """The rows that have each code, in their order."""
    order = codes.argsort(kind="stable")
    ends = codes.take(order).searchsorted(np.arange(1, count, dtype=codes.dtype)).tolist()
    return [order[start:stop] for start, stop in pairwise([0, *ends, len(order)])]
