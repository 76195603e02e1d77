"""Running sums, on which every estimator here spends much of its time."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Number = TypeVar("_Number", bound=np.inexact[Any])
_RUN = 8
# By the bytes in a value: a complex number is summed as two real ones.
_TRIANGLES = {8 * k: np.kron(np.triu(np.ones((_RUN, _RUN))), np.eye(k)) for k in (1, 2)}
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
    whole, triangle = n - n % _RUN, _TRIANGLES[values.itemsize]
    runs = values[:whole].reshape(-1, _RUN).copy()
    reals = runs.view(np.float64)
    totals = reals.dot(triangle[:, -values.itemsize // 8 :]).ravel().view(values.dtype)
    runs[:, 0] += sums_before(totals)[:-1]
    np.dot(reals, triangle, out=sums[1 : whole + 1].view(np.float64).reshape(reals.shape))
    sums[whole + 1 :] = sums[whole] + np.cumsum(values[whole:])
    return sums
