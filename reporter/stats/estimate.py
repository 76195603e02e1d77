"""An estimate with its influence function, from which standard errors follow by arithmetic."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]

# A standard error this small beside its estimate is rounding error, not sampling error.
_ROUNDING = 1e-12


class NotEstimable(Exception):
    """The data do not determine this number. The message says why."""


@dataclass(frozen=True)
class Estimate:
    """`influence[i]` is n times the derivative of `value` by the case weight of row i."""

    value: float
    influence: Floats

    @cached_property
    def se(self) -> float:
        n = len(self.influence)
        se = sqrt(self.influence @ self.influence / (n * (n - 1))) if n > 1 else 0.0
        return se if se > _ROUNDING * max(abs(self.value), 1e-3) else 0.0

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value + other.value, self.influence + other.influence)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.influence - other.influence)

    def __rsub__(self, constant: float) -> "Estimate":
        return Estimate(constant - self.value, -self.influence)

    def __mul__(self, constant: float) -> "Estimate":
        return Estimate(self.value * constant, self.influence * constant)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        ratio = self.value / other.value
        influence = other.influence * -ratio
        influence += self.influence
        influence /= other.value
        return Estimate(ratio, influence)


def mean(values: Floats, weight: Floats | None = None) -> Estimate:
    """The mean of `values`, with weights that average one."""
    if weight is None:
        value = float(values.mean())
        return Estimate(value, values - value)
    value = float(values @ weight) / len(values)
    influence = values - value
    influence *= weight
    return Estimate(value, influence)
