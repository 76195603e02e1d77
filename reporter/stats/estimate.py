"""An estimate with its influence function, from which standard errors follow by arithmetic.

Long products in this package are written `a.dot(b)`: `a @ b` keeps other threads waiting.
"""

from dataclasses import dataclass
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reporter.stats.lazy import lazy

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.integer[Any]]

# A standard error this small beside its estimate is rounding error, not sampling error.
_ROUNDING = 1e-12
# Rows that are worked on together: few enough to stay in the processor's cache.
BLOCK = 1 << 16


class NotEstimable(Exception):
    """The data do not determine this number. The message says why."""


class Term(NamedTuple):
    scale: float
    values: Floats


@dataclass(frozen=True)
class Estimate:
    """A value whose influence is `shift` plus the sum of its `terms`.

    Row i's influence is n times the derivative of the value by that row's case weight. Arithmetic
    only combines the terms' scales, so ratios and differences copy no array.
    """

    value: float
    terms: tuple[Term, ...] = ()
    shift: float = 0.0

    @classmethod
    def of(cls, value: float, influence: Floats, shift: float = 0.0) -> "Estimate":
        return cls(value, (Term(1.0, influence),), shift)

    @property
    def size(self) -> int:
        return len(self.terms[0].values) if self.terms else 0

    def influence(self, rows: slice = slice(None)) -> Floats:
        first, *others = (v[rows] if scale == 1 else v[rows] * scale for scale, v in self.terms)
        if not others:
            return first + self.shift if self.shift else first
        influence = first + others.pop()
        for other in others:
            influence += other
        if self.shift:
            influence += self.shift
        return influence

    @lazy
    def power_sums(self) -> tuple[float, float, float]:
        """The sums of the influence's squares, cubes and fourth powers."""
        second = third = fourth = 0.0
        for rows in blocks(self.size):
            influence = self.influence(rows)
            squares = influence * influence
            second += float(influence.dot(influence))
            third += float(squares.dot(influence))
            fourth += float(squares.dot(squares))
        return second, third, fourth

    @lazy
    def se(self) -> float:
        n = self.size
        se = sqrt(self.power_sums[0] / (n * (n - 1))) if n > 1 else 0.0
        return se if se > _ROUNDING * max(abs(self.value), abs(self.shift), 1e-3) else 0.0

    def mapped(self, value: float, slope: float) -> "Estimate":
        """A smooth function of this estimate, given its value and slope here."""
        terms = tuple(Term(scale * slope, values) for scale, values in self.terms)
        return Estimate(value, terms, self.shift * slope)

    def __add__(self, other: "Estimate") -> "Estimate":
        merged = {id(term.values): term for term in self.terms}
        for scale, values in other.terms:
            already = merged[id(values)].scale if id(values) in merged else 0
            merged[id(values)] = Term(already + scale, values)
        return Estimate(self.value + other.value, tuple(merged.values()), self.shift + other.shift)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def __rsub__(self, constant: float) -> "Estimate":
        return self.mapped(constant - self.value, -1)

    def __mul__(self, constant: float) -> "Estimate":
        return self.mapped(self.value * constant, constant)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        ratio = self.value / other.value
        return (self - other * ratio).mapped(ratio, 1 / other.value)


def blocks(size: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, size, BLOCK)]


def mean(values: Floats, weight: Floats | None = None) -> Estimate:
    """The mean of `values`, with weights that average one."""
    if weight is None:
        value = float(values.sum()) / len(values)
        return Estimate.of(value, values, -value)
    value = float(values.dot(weight)) / len(values)
    influence = values - value
    influence *= weight
    return Estimate.of(value, influence)
