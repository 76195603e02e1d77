"""The smooth calibration curve: a restricted cubic spline in the transformed prediction."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reporter.stats.estimate import Floats, blocks
from reporter.stats.intervals import Interval, Z
from reporter.stats.links import LINKS, Link
from reporter.stats.regression import Fit, Points, Regression

# The outermost knots' quantiles, by the number of knots; the others are evenly spread between.
_OUTER_QUANTILE = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}
_DRAWS, _GRID, _SCALES = 400, 99, 24


def place_knots(transformed: Floats, count: int) -> tuple[float, ...]:
    """Knots at quantiles. Ties leave fewer, and under three the curve is a straight line."""
    outer = _OUTER_QUANTILE[count]
    return tuple(np.unique(np.quantile(transformed, np.linspace(outer, 1 - outer, count))).tolist())


def _span(knots: tuple[float, ...]) -> float:
    return knots[-1] - knots[0] or 1.0


def basis(transformed: Floats, knots: tuple[float, ...]) -> Floats:
    """The spline's columns, with the outer knots moved to 0 and 1 to keep the fit well scaled."""
    x: Floats = (transformed - knots[0]) / _span(knots)
    inner = [(knot - knots[0]) / _span(knots) for knot in knots[:-1]]
    if len(inner) < 2:
        return x.reshape(1, -1)

    def cube(knot: float) -> Floats:
        beyond: Floats = np.maximum(x - knot, 0)
        return beyond * beyond * beyond

    last_inner, last = cube(inner[-1]), cube(1)
    bends = [
        cube(knot) - (last_inner * (1 - knot) - last * (inner[-1] - knot)) / (1 - inner[-1])
        for knot in inner[:-1]
    ]
    return np.array([x, *bends])


def _diagonal(knots: tuple[float, ...]) -> Floats:
    """The coefficients of perfect calibration."""
    return np.array([knots[0], _span(knots), *[0.0] * max(len(knots) - 2, 0)])


@dataclass(frozen=True)
class Curve:
    link: Link
    knots: tuple[float, ...]
    fit: Fit

    @classmethod
    def fitted(cls, link: Link, knots: tuple[float, ...], points: Points) -> "Curve":
        fit = Regression(link, points, partial(basis, knots=knots)).fit(_diagonal(knots))
        curve = cls(link, knots, fit)
        if link is not LINKS["identity"]:
            curve.fit.require_settled(curve._design(link.inverse(np.array(knots))))
        return curve

    def _design(self, predictions: Floats) -> Floats:
        columns = basis(self.link.transform(predictions), self.knots)
        return np.vstack([np.ones(len(predictions)), columns])

    def at(self, predictions: Floats) -> Floats:
        return self.link.inverse(self.fit.coefficients.dot(self._design(predictions)))

    def band(self, predictions: Floats) -> tuple[Floats, Floats]:
        """Pointwise 95% limits."""
        linear, se = self.fit.at(self._design(predictions))
        return self.link.inverse(linear - Z * se), self.link.inverse(linear + Z * se)

    def errors(self, sorted_predictions: Floats) -> Floats:
        """ICI, E50, E90 and Emax."""
        parts = [sorted_predictions[rows] for rows in blocks(len(sorted_predictions))]
        return _summaries(np.concatenate([np.abs(self.at(part) - part) for part in parts]))

    def error_intervals(self, sorted_predictions: Floats, errors: Floats) -> list[Interval]:
        """Intervals for the four errors, by inverting a test.

        Noise alone makes an absolute error positive, so a symmetric interval would never reach
        zero. Instead, the fitted departure from the diagonal is scaled from nothing upwards, and
        a scale is kept if the estimate lies in the central 95% of what that curve would yield.
        """
        shares = np.concatenate([[0], (np.arange(_GRID) + 0.5) / _GRID, [1]])
        grid = sorted_predictions[np.rint(shares * (len(sorted_predictions) - 1)).astype(int)]
        design = self._design(grid)
        diagonal = _diagonal(self.knots) @ design
        departure = self.fit.coefficients @ design - diagonal
        noise = _normal_draws(self.fit.covariance) @ design

        def summarise(linear: Floats) -> Floats:
            distance = np.abs(self.link.inverse(linear) - grid)
            summaries = _summaries(distance[..., 1:-1])
            summaries[3] = distance.max(axis=-1)
            return summaries

        reach = min(4 * float(noise.std(axis=0).mean() / (np.abs(departure).mean() + 1e-12)), 1e3)
        scales = np.linspace(max(0, 1 - reach), 1 + reach, _SCALES)
        curves = diagonal + scales[:, None] * departure
        truths, seen = summarise(curves), summarise(diagonal + departure)
        low, high = np.quantile(summarise(curves[:, None] + noise), [0.025, 0.975], axis=-1)
        intervals = []
        for i, error in enumerate(errors):
            lower, upper = (
                float(np.interp(seen[i], np.maximum.accumulate(limit[i]), truths[i]))
                for limit in (high, low)
            )
            # The grid stands in for the rows; the limits are carried over in proportion.
            to_rows = error / seen[i] if seen[i] > 0 else 1.0
            lower = lower * to_rows if lower > 1e-7 else 0.0
            intervals.append((min(lower, error), max(upper * to_rows, error)))
        return intervals


def quantile(ordered: Floats, share: float) -> Floats:
    """R's default quantile along the last axis, without the cost of sorting again."""
    last = ordered.shape[-1] - 1
    below, beyond = divmod(share * last, 1)
    low, high = ordered[..., int(below)], ordered[..., min(int(below) + 1, last)]
    return np.asarray(low + beyond * (high - low))


def _summaries(distance: Floats) -> Floats:
    ordered = np.sort(distance, axis=-1)
    return np.array([ordered.mean(axis=-1), *(quantile(ordered, s) for s in (0.5, 0.9, 1))])


def _normal_draws(covariance: Floats) -> Floats:
    # The legacy generator, because its stream is the same in every NumPy release.
    draws = np.random.RandomState(0).standard_normal((_DRAWS // 2, len(covariance)))
    values, vectors = np.linalg.eigh(covariance)
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    white = draws @ np.linalg.inv(np.linalg.cholesky(draws.T @ draws / len(draws))).T
    return np.asarray(np.concatenate([white, -white]) @ root)
