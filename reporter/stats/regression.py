"""Newton's method for the small regressions of calibration."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from math import sqrt
from statistics import median
from typing import NamedTuple

import numpy as np

from reporter.stats.design import Design
from reporter.stats.estimate import Estimate, Term
from reporter.stats.lazy import lazy
from reporter.stats.links import Link, RowTerms
from reporter.stats.reasons import NotEstimable, Why
from reporter.stats.vectors import Flags, Floats, blocks

# On the scale of a logarithm, a standard error above this says nothing at all.
_LARGEST_SE = 25
_MOST_STEPS, _LONGEST_STEP = 200, 4
# Newton's error after a step is about the square of the step, and the covariance, taken before
# the step, is off by about the step. Another pass over a large cohort is not worth that digit.
_LAST_STEP, _LAST_STEP_IF_LARGE = 1e-7, 1e-4
_LARGEST_CONDITION = 1e13
_SKETCH_POINTS, _LEAST_ROWS_TO_SKETCH = 2048, 30_000


@dataclass(frozen=True)
class Fit:
    regression: "Regression"
    coefficients: Floats
    bread: Floats  # the inverse of the information
    simple_covariance: Floats  # the textbook's own, which holds under a simple design

    def influence(self, rows: slice) -> Floats:
        """A line for each coefficient."""
        scores = self.regression.scores(self.coefficients, rows)
        return np.asarray(self.bread @ scores * len(self.regression.points.x))

    @lazy
    def covariance(self) -> Floats:
        design = self.regression.points.design
        return self.simple_covariance if design.is_simple else design.covariance(self.influence)

    def coefficient(self, index: int) -> Estimate:
        if not self.is_settled(np.array([self.regression.points.span])).all():
            raise NotEstimable(Why.SEPARATION)
        return Estimate(
            float(self.coefficients[index]),
            self.regression.points.design,
            (Term(1.0, _OneCoefficient(self, index)),),
            simple_se=sqrt(max(self.simple_covariance[index, index], 0)),
        )

    def at(self, columns: Floats) -> tuple[Floats, Floats]:
        """The linear combination in each column, and its standard error."""
        variance = (self.covariance @ columns * columns).sum(axis=0)
        return self.coefficients @ columns, np.sqrt(np.maximum(variance, 0))

    def is_settled(self, x: Floats) -> Flags:
        """At each of `x`. A fit whose estimates run off can stop, as rounding hides its slope."""
        link, columns = self.regression.link, self.regression.design_matrix(x.ravel())
        covariance = self.bread if link.is_for_risks else self.simple_covariance
        return np.asarray((covariance @ columns * columns).sum(axis=0) < _LARGEST_SE**2)


@dataclass(frozen=True)
class _OneCoefficient:
    """Its influence, which a simple design never asks for."""

    fit: Fit
    index: int

    def __getitem__(self, rows: slice) -> Floats:
        return np.asarray(self.fit.influence(rows)[self.index])


@dataclass(frozen=True)
class Points:
    """Responses `y` at transformed predictions `x`."""

    x: Floats
    y: Floats
    design: Design
    weight: Floats | None = None

    @lazy
    def span(self) -> tuple[float, float]:
        return float(self.x.min()), float(self.x.max())

    @lazy
    def sketch(self) -> "Points":
        """Means in narrow bands of x. A fit to these starts the exact one a step from its end."""
        low, width = self.span[0], self.span[1] - self.span[0] or 1.0
        band = ((self.x - low) * (_SKETCH_POINTS / width)).astype(np.intp)
        size = np.bincount(band, self.weight).astype(np.float64)
        x, y = (
            np.bincount(band, values if self.weight is None else values * self.weight)[size > 0]
            for values in (self.x, self.y)
        )
        size = size[size > 0]
        return Points(x / size, y / size, Design(len(size)), size)


class _Totals(NamedTuple):
    loss: float
    score: Floats
    curvature: Floats
    information: Floats
    spread: Floats  # the variance of the score


@dataclass(frozen=True)
class Regression:
    """y on an intercept and the `columns` made from x; without them, x is an offset.

    The sandwich variance is that of Huber (1967) and White (1980).
    """

    link: Link
    points: Points
    columns: Callable[[Floats], Floats] | None = None

    def design_matrix(self, x: Floats) -> Floats:
        """A line for each coefficient."""
        return np.array([np.ones(len(x)), *(self.columns(x) if self.columns else ())])

    def fit(self, *starts: Floats) -> Fit:
        """From the best of `starts`: far from the answer, Newton's steps can be wild."""
        if len(self.points.x) > _LEAST_ROWS_TO_SKETCH:
            with suppress(NotEstimable):
                near = replace(self, points=self.points.sketch).fit(*starts).coefficients
                return self._descend(near, _LAST_STEP_IF_LARGE)
        start = starts[0] if len(starts) == 1 else min(starts, key=lambda s: self._totals(s).loss)
        return self._descend(start, _LAST_STEP)

    def _descend(self, start: Floats, last_step: float) -> Fit:
        accepted, step, lowest = start, np.zeros(len(start)), np.inf
        reach = self.design_matrix(np.linspace(*self.points.span, 9))
        for _ in range(_MOST_STEPS):
            loss, score, curvature, information, spread = self._totals(accepted + step)
            if not loss <= lowest + 1e-12 * abs(lowest):
                step /= 2
                continue
            # Where a tail has no events, the fit settles while coefficients there still run off.
            is_level = lowest - loss <= 1e-13 * abs(loss)
            accepted, lowest = accepted + step, loss
            is_convex = np.isfinite(curvature).all() and np.linalg.eigvalsh(curvature)[0] > 0
            step = _inverse(curvature if is_convex else information) @ score
            if (
                is_last := np.abs(step).max() < last_step * (1 + np.abs(accepted).max() / 10)
            ) or is_level:
                bread = _inverse(information)
                covariance = bread @ spread @ bread if self.link.sandwich else bread
                return Fit(self, accepted + step * is_last, bread, covariance)
            if self.link.is_for_risks:  # a longer step could land where the loss is flat
                step /= max(median(np.abs(step @ reach).tolist()) / _LONGEST_STEP, 1)
        raise NotEstimable(Why.SEPARATION)

    def _totals(self, coefficients: Floats) -> _Totals:
        parts = [self._block(coefficients, rows) for rows in blocks(len(self.points.x))]
        return parts[0] if len(parts) == 1 else _Totals._make(map(sum, zip(*parts, strict=True)))

    def _terms(self, coefficients: Floats, rows: slice) -> tuple[Floats, RowTerms]:
        x, weight = self.points.x[rows], self.points.weight
        columns = self.columns(x) if self.columns else np.empty((0, len(x)))
        linear = coefficients[0] + (np.dot(coefficients[1:], columns) if self.columns else x)
        terms = self.link.terms(linear, self.points.y[rows])
        if weight is not None:
            terms = RowTerms(*(term * weight[rows] for term in terms))
        return columns, terms

    def scores(self, coefficients: Floats, rows: slice) -> Floats:
        columns, terms = self._terms(coefficients, rows)
        return np.vstack([terms.score, columns * terms.score])

    def _block(self, coefficients: Floats, rows: slice) -> _Totals:
        columns, terms = self._terms(coefficients, rows)
        return _Totals(
            float(terms.loss.sum()),
            np.array(_sums(columns, terms.score)),
            *(_products(columns, v) for v in (terms.curvature, terms.information, terms.score**2)),
        )


def _sums(columns: Floats, values: Floats) -> list[float]:
    return [values.sum(), *(column.dot(values) for column in columns)]


def _products(columns: Floats, values: Floats) -> Floats:
    """X' diag(values) X, where X has an intercept before the columns."""
    products = np.empty((len(columns) + 1, len(columns) + 1))
    products[0] = products[:, 0] = _sums(columns, values)
    for i, column in enumerate(columns, 1):
        weighted = column * values
        products[i, i:] = products[i:, i] = [other.dot(weighted) for other in columns[i - 1 :]]
    return products


def _inverse(matrix: Floats) -> Floats:
    """A combination of columns that the data cannot tell from nothing is left where it is."""
    if not (np.isfinite(matrix).all() and matrix[0, 0] > 1e-100):
        raise NotEstimable(Why.SEPARATION)
    scale = np.sqrt(np.maximum(matrix.diagonal(), 1e-100))
    scales = scale[:, None] * scale
    values, vectors = np.linalg.eigh(matrix / scales)
    is_told = abs(values) * _LARGEST_CONDITION > abs(values).max()
    return np.asarray((vectors[:, is_told] / values[is_told]) @ vectors[:, is_told].T / scales)
