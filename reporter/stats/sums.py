"""Running sums, on which every estimator here spends much of its time."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Number = TypeVar("_Number", bound=np.inexact[Any])
_RUN = 8
_TRIANGLE = np.triu(np.ones((_RUN, _RUN)))
_LEAST_ROWS = 4096


def sums_before(values: NDArray[_Number]) -> NDArray[_Number]:
    """The sums of the first 0, 1, ..., n values.

    `np.cumsum` waits for each sum before it starts the next. Multiplying short runs by a triangle
    of ones does not, and is over twice as fast.
    """
    n = len(values)
    sums = np.empty(n + 1, values.dtype)
    sums[0] = 0
    if n < _LEAST_ROWS:
        np.cumsum(values, out=sums[1:])
        return sums
    whole, triangle = n - n % _RUN, _TRIANGLE.astype(values.dtype)
    runs = values[:whole].reshape(-1, _RUN).copy()
    runs[:, 0] += sums_before(runs @ triangle[0])[:-1]
    np.matmul(runs, triangle, out=sums[1 : whole + 1].reshape(runs.shape))
    sums[whole + 1 :] = sums[whole] + np.cumsum(values[whole:])
    return sums
