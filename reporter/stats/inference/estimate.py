"""An estimate with its influence function, from which standard errors follow by arithmetic."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple, Protocol

import numpy as np

from reporter.stats.arrays.lazy import lazy
from reporter.stats.arrays.vectors import Floats, Numbers
from reporter.stats.inference.design import Design, Spread

# A standard error this small beside its estimate is rounding error, not sampling error.
_ROUNDING = 1e-12


class ByRow(Protocol):
    """An array, or something that works out its values when asked."""

    def __getitem__(self, rows: slice, /) -> Floats: ...


class Term(NamedTuple):
    scale: Numbers
    values: ByRow


@dataclass
class Estimate:
    """A value for each cell, whose influence is `shift` plus the sum of `terms` (Hampel 1974).

    Row i's influence is n times the derivative of its cell's value by a factor on its weight.
    Arithmetic only combines the terms' scales, so ratios and differences copy no array.
    """

    value: Floats
    design: Design
    terms: tuple[Term, ...] = ()  # none for a constant
    shift: Numbers = 0.0
    simple_se: Floats | None = None  # the textbook's own, which holds under a simple design

    @classmethod
    def of(
        cls, value: Floats, influence: ByRow, design: Design, shift: Numbers = 0.0
    ) -> "Estimate":
        return cls(value, design, (Term(1.0, influence),), shift)

    def influence(self, rows: slice = slice(None)) -> Floats:
        if not self.terms:
            return np.broadcast_to(0.0, self.design.cells.rows)[rows]
        repeat, ((scale, values), *others) = self.design.cells.repeat, self.terms
        if _is(scale, 1) and not others:
            return values[rows] if _is(self.shift, 0) else values[rows] + repeat(self.shift)
        total: Floats = values[rows] * repeat(scale)
        for scale, values in others:
            if _is(scale, -1):
                total -= values[rows]
            else:
                total += values[rows] * repeat(scale)
        if not _is(self.shift, 0):
            total += repeat(self.shift)
        return total

    @lazy
    def spread(self) -> Spread:
        if self.simple_se is not None and self.design.is_simple:
            return Spread(self.simple_se)
        if not self.terms:
            return Spread(np.zeros(len(self.value)))
        se, skewness, freedom = self.design.spread(self.influence)
        is_real = se > self._rounding_error
        return Spread(np.where(is_real, se, 0), skewness, np.where(is_real, freedom, inf))

    @lazy
    def se(self) -> Floats:
        """The standard error, which is cheaper than the spread if nobody has asked for that."""
        if not self.terms or self.simple_se is not None or "spread" in vars(self):
            return np.asarray(self.spread.se)
        se = self.design.standard_error(self.influence)
        return np.where(se > self._rounding_error, se, 0)

    @property
    def _rounding_error(self) -> Floats:
        size: Floats = np.maximum(abs(self.value), abs(self.shift))
        return _ROUNDING * np.maximum(size, 1e-3)

    def mapped(self, value: Floats, slope: Numbers) -> "Estimate":
        """Apply a smooth function, given its value and slope here (the delta method)."""
        terms = tuple([Term(scale * slope, values) for scale, values in self.terms])
        shift = 0.0 if _is(self.shift, 0) else self.shift * slope
        return Estimate(value, self.design, terms, shift)

    def __add__(self, other: "Estimate") -> "Estimate":
        merged = {id(term.values): term for term in self.terms}
        for scale, values in other.terms:
            already = merged.get(id(values))
            merged[id(values)] = Term(already.scale + scale if already else scale, values)
        terms, shift = tuple(merged.values()), self.shift + other.shift
        return Estimate(self.value + other.value, self.design, terms, shift)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def __rsub__(self, constant: float) -> "Estimate":
        return self.mapped(constant - self.value, -1)

    def __mul__(self, constant: Numbers) -> "Estimate":
        return self.mapped(self.value * constant, constant)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        ratio = self.value / other.value
        return (self - other * ratio).mapped(ratio, 1 / other.value)


def _is(numbers: Numbers, constant: float) -> bool:
    return isinstance(numbers, float) and numbers == constant


def mean(values: Floats, weight: Floats | None, design: Design) -> Estimate:
    """Estimate each cell's mean of `values`, with weights that average one there."""
    value = design.cells.mean(values, weight)
    if weight is None:
        return Estimate.of(value, values, design, -value)
    influence = values - design.cells.repeat(value)
    influence *= weight
    return Estimate.of(value, influence, design)
