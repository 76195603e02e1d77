"""An estimate with its influence function, from which standard errors follow by arithmetic."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from reporter.stats.design import Design, Spread, UnitTerms
from reporter.stats.lazy import lazy
from reporter.stats.reasons import NotEstimable as NotEstimable
from reporter.stats.vectors import Floats

# A standard error this small beside its estimate is rounding error, not sampling error.
_ROUNDING = 1e-12


class ByRow(Protocol):
    """An array, or something that works out its values when asked."""

    def __getitem__(self, rows: slice, /) -> Floats: ...


class Term(NamedTuple):
    scale: float
    values: ByRow


@dataclass(frozen=True)
class Estimate:
    """A value whose influence is `shift` plus the sum of its `terms` (Hampel 1974).

    Row i's influence is n times the derivative of the value by a factor on that row's weight.
    Arithmetic only combines the terms' scales, so ratios and differences copy no array.
    """

    value: float
    design: Design | None = None  # None for a constant
    terms: tuple[Term, ...] = ()
    shift: float = 0.0
    simple_se: float | None = None  # the textbook's own, which holds under a simple design

    @classmethod
    def of(cls, value: float, influence: ByRow, design: Design, shift: float = 0.0) -> "Estimate":
        return cls(value, design, (Term(1.0, influence),), shift)

    def influence(self, rows: slice = slice(None)) -> Floats:
        (scale, values), *others = self.terms
        if scale == 1 and not others:
            return values[rows] + self.shift if self.shift else values[rows]
        influence = values[rows] * scale
        for scale, values in others:
            if scale == -1:
                influence -= values[rows]
            else:
                influence += values[rows] if scale == 1 else values[rows] * scale
        if self.shift:
            influence += self.shift
        return influence

    @lazy
    def spread(self) -> Spread:
        if self.design is None or (self.simple_se is not None and self.design.is_simple):
            return Spread(self.simple_se or 0.0)
        spread = self.design.spread(self.influence)
        return spread if self._is_real(spread.se) else Spread(0.0)

    @lazy
    def se(self) -> float:
        """The spread's, which is the cheaper if nobody has asked for the rest of it."""
        if self.design is None or self.simple_se is not None or "spread" in vars(self):
            return self.spread.se
        se = self.design.standard_error(self.influence)
        return se if self._is_real(se) else 0.0

    def _is_real(self, se: float) -> bool:
        return se > _ROUNDING * max(abs(self.value), abs(self.shift), 1e-3)

    def unit_terms(self, design: Design) -> UnitTerms:
        """`design` is its own, which a constant does not carry."""
        return design.unit_terms(
            self.influence if self.terms else np.zeros(design.size).__getitem__
        )

    def mapped(self, value: float, slope: float) -> "Estimate":
        """A smooth function of this estimate, given its value and slope here."""
        terms = tuple([Term(scale * slope, values) for scale, values in self.terms])
        return Estimate(value, self.design, terms, self.shift * slope)

    def __add__(self, other: "Estimate") -> "Estimate":
        merged = {id(term.values): term for term in self.terms}
        for scale, values in other.terms:
            already = merged[id(values)].scale if id(values) in merged else 0
            merged[id(values)] = Term(already + scale, values)
        design, terms = self.design or other.design, tuple(merged.values())
        return Estimate(self.value + other.value, design, terms, self.shift + other.shift)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return self + other * -1

    def __rsub__(self, constant: float) -> "Estimate":
        return self.mapped(constant - self.value, -1)

    def __mul__(self, constant: float) -> "Estimate":
        return self.mapped(self.value * constant, constant)

    def __truediv__(self, other: "Estimate") -> "Estimate":
        ratio = self.value / other.value
        return (self - other * ratio).mapped(ratio, 1 / other.value)


def mean(values: Floats, weight: Floats | None, design: Design) -> Estimate:
    """The mean of `values`, with weights that average one."""
    if weight is None:
        value = float(values.sum()) / len(values)
        return Estimate.of(value, values, design, -value)
    value = float(values.dot(weight)) / len(values)
    influence = values - value
    influence *= weight
    return Estimate.of(value, influence, design)
