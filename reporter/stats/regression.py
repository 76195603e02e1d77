"""Newton's method for the small regressions of calibration."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reporter.stats.estimate import Floats, NotEstimable
from reporter.stats.links import Link, Terms

NO_CONVERGENCE = "The data do not settle the fit; the predictions may separate the outcomes"
# On the scale of a logarithm, a standard error above this says nothing at all.
_LARGEST_SE = 25
_MOST_STEPS = 60
# Newton's error after a step is about the square of the step.
_LAST_STEP = 1e-4
_LARGEST_CONDITION = 1e13
# Rows that are worked on together: few enough to stay in the processor's cache.
_BLOCK = 1 << 15


class Fit(NamedTuple):
    coefficients: Floats
    covariance: Floats

    def at(self, design: Floats) -> tuple[Floats, Floats]:
        """The linear combination in each column of `design`, and its standard error."""
        variance = (self.covariance @ design * design).sum(axis=0)
        return self.coefficients @ design, np.sqrt(np.maximum(variance, 0))

    def require_settled(self, design: Floats) -> None:
        """A fit can stop because rounding hides its slope, while its estimates run off."""
        values, errors = self.at(design)
        if not (errors.max() < _LARGEST_SE and np.abs(values).max() < 4 * _LARGEST_SE):
            raise NotEstimable(NO_CONVERGENCE)


@dataclass(frozen=True)
class Regression:
    """`response` on an intercept and the rows of `columns` (k by n)."""

    link: Link
    response: Floats
    columns: Floats
    offset: Floats | None = None
    weight: Floats | None = None

    def fit(self, start: Floats) -> Fit:
        accepted, step, lowest = start, np.zeros(len(start)), np.inf
        for _ in range(_MOST_STEPS):
            loss, score, curvature = self._derivatives(accepted + step)
            if not loss <= lowest + 1e-12 * abs(lowest):
                step /= 2
                continue
            accepted, lowest = accepted + step, loss
            if np.linalg.eigvalsh(curvature)[0] <= 0:
                curvature = self._variances(accepted)[0]
            step = _inverse(curvature) @ score
            if (np.abs(step) < _LAST_STEP * (1 + np.abs(accepted) / 100)).all():
                return Fit(accepted + step, self._covariance(accepted + step))
        raise NotEstimable(NO_CONVERGENCE)

    def _blocks(self, coefficients: Floats) -> Iterator[tuple[Floats, Terms]]:
        for start in range(0, len(self.response), _BLOCK):
            rows = slice(start, start + _BLOCK)
            columns = self.columns[:, rows]
            linear = coefficients[0] + (0 if self.offset is None else self.offset[rows])
            for coefficient, column in zip(coefficients[1:], columns, strict=True):
                linear = coefficient * column + linear
            terms = self.link.terms(linear, self.response[rows])
            if self.weight is not None:
                terms = Terms(*(term * self.weight[rows] for term in terms))
            yield columns, terms

    def _derivatives(self, coefficients: Floats) -> tuple[float, Floats, Floats]:
        k = len(coefficients)
        loss, score, curvature = 0.0, np.zeros(k), np.zeros((k, k))
        for columns, terms in self._blocks(coefficients):
            loss += terms.loss.sum()
            score += _sums(columns, terms.score)
            curvature += _products(columns, terms.curvature)
        return loss, score, curvature

    def _variances(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The expected information, and the variance of the score."""
        information, spread = np.zeros((2, len(coefficients), len(coefficients)))
        for columns, terms in self._blocks(coefficients):
            information += _products(columns, terms.information)
            spread += _products(columns, terms.score**2)
        return information, spread

    def _covariance(self, coefficients: Floats) -> Floats:
        information, spread = self._variances(coefficients)
        bread = _inverse(information)
        return bread @ spread @ bread if self.link.sandwich else bread


def _sums(columns: Floats, values: Floats) -> list[float]:
    return [values.sum(), *(column @ values for column in columns)]


def _products(columns: Floats, values: Floats) -> Floats:
    """X' diag(values) X, where X has an intercept before the columns."""
    products = np.empty((len(columns) + 1, len(columns) + 1))
    products[0] = products[:, 0] = _sums(columns, values)
    for i, column in enumerate(columns, 1):
        weighted = column * values
        products[i, i:] = products[i:, i] = [other @ weighted for other in columns[i - 1 :]]
    return products


def _inverse(matrix: Floats) -> Floats:
    if not np.isfinite(matrix).all():
        raise NotEstimable(NO_CONVERGENCE)
    values, vectors = np.linalg.eigh(matrix)
    if not values[0] > max(values[-1] / _LARGEST_CONDITION, 1e-100):
        raise NotEstimable(NO_CONVERGENCE)
    inverse: Floats = (vectors / values) @ vectors.T
    return inverse
