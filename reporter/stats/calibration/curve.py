"""The smooth calibration curve: a restricted cubic spline in the transformed prediction.

The spline and its knots are Harrell's (2015); the summaries are Austin and Steyerberg's (2019).
"""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from reporter.stats.arrays.branching import one_at_a_time
from reporter.stats.arrays.vectors import Floats, blocks
from reporter.stats.calibration.links import LINKS, Link
from reporter.stats.calibration.regression import Fit, Points, Regression
from reporter.stats.inference.intervals import ALPHA, Interval, Limits, Z, quantile
from reporter.stats.reasons import NotEstimable, Why

# The outermost knots' quantiles, by the number of knots; the others are evenly spread between.
_OUTER_QUANTILE = {3: 0.1, 4: 0.05, 5: 0.05, 6: 0.05, 7: 0.025}
_EVENTS_FOR_A_KNOT = (100, 300, 1000, 3000)  # for the fourth to the seventh
_DRAWS, _GRID, _SCALES = 400, 99, 19


def knot_count(expected_events: float) -> int:
    """Enough to follow a bend that so many events could show, and no more."""
    return 3 + sum(expected_events >= least for least in _EVENTS_FOR_A_KNOT)


def place_knots(transformed: Floats, count: int) -> tuple[float, ...]:
    """Knots at quantiles. Ties leave fewer, and under three the curve is a straight line."""
    outer = _OUTER_QUANTILE[count]
    return tuple(np.unique(np.quantile(transformed, np.linspace(outer, 1 - outer, count))).tolist())


def _span(knots: tuple[float, ...]) -> float:
    return knots[-1] - knots[0] or 1.0


def basis(transformed: Floats, knots: tuple[float, ...]) -> Floats:
    """The spline's columns, with the outer knots moved to 0 and 1 to keep the fit well scaled."""
    x: Floats = (transformed - knots[0]) / _span(knots)
    if len(knots) < 3:
        return x.reshape(1, -1)
    places, mixture = _bends(knots)
    columns = np.empty((len(knots) - 1, len(x)))
    columns[0] = x
    np.dot(mixture, _powers(x, places), out=columns[1:])
    return columns


def _powers(x: Floats, places: Floats) -> Floats:
    """Lines of one, of x, and of its cube beyond each place."""
    powers = np.empty((2 + len(places), len(x)))
    powers[0], powers[1] = 1, x
    beyond = np.subtract(x, places[:, None], out=powers[2:]).clip(0, np.inf, out=powers[2:])
    beyond *= beyond * beyond
    return powers


@lru_cache(64)
def _bends(knots: tuple[float, ...]) -> tuple[Floats, Floats]:
    """The moved knots, and how `_powers` combine into bends that end as straight lines.

    They are made orthogonal among the knots, or rounding would reach a limit's sixth digit.
    """
    places = (np.array(knots) - knots[0]) / _span(knots)
    inner, last_inner = places[:-2, None], places[-2]
    mixture = np.eye(len(knots), len(knots) + 2)
    mixture[2:, -2:] = np.hstack([inner - 1, last_inner - inner]) / (1 - last_inner)
    grid = np.interp(np.arange(0, len(places) - 0.9, 0.25), range(len(places)), places)
    triangle = np.linalg.qr((mixture @ _powers(grid, places)).T / len(grid) ** 0.5).R
    return places, np.linalg.solve(triangle.T * np.sign(triangle.diagonal()), mixture)[2:]


def _diagonal(knots: tuple[float, ...]) -> Floats:
    """The coefficients of perfect calibration."""
    return np.array([knots[0], _span(knots), *[0.0] * max(len(knots) - 2, 0)])


@dataclass(frozen=True)
class SmoothCurve:
    link: Link
    knots: tuple[float, ...]
    fit: Fit

    @classmethod
    def fitted(cls, link: Link, knots: tuple[float, ...], points: Points) -> "SmoothCurve":
        one_at_a_time(points.design.cells)
        flat = np.zeros(len(_diagonal(knots)))
        flat[:1] = link.transform(np.array([np.average(points.y, weights=points.weight)]))
        fit = Regression(link, points, partial(basis, knots=knots)).fit(_diagonal(knots), flat)
        if link is not LINKS["identity"] and not fit.is_settled(np.array([knots])).any():
            raise NotEstimable(Why.SEPARATION)
        return cls(link, knots, fit)

    def _columns(self, predictions: Floats) -> Floats:
        return self.fit.regression.design_matrix(self.link.transform(predictions))

    def at(self, predictions: Floats) -> Floats:
        return self.link.inverse(self.fit.coefficients[0].dot(self._columns(predictions)))

    def band(self, predictions: Floats) -> tuple[Floats, Floats]:
        """Pointwise 95% limits."""
        linear, se = self.fit.at(self._columns(predictions))
        half = se * quantile(ALPHA, self.fit.regression.points.design.large_sample_freedom)
        return self.link.inverse(linear - half), self.link.inverse(linear + half)

    def errors(self, sorted_predictions: Floats) -> Floats:
        """ICI, E50, E90 and Emax."""
        parts = [sorted_predictions[rows] for rows in blocks(len(sorted_predictions))]
        return _summaries(np.concatenate([np.abs(self.at(part) - part) for part in parts]))

    def error_limits(self, sorted_predictions: Floats, errors: Floats) -> list[Limits]:
        """Intervals for the four errors, by inverting a test.

        Noise alone makes an absolute error positive, so a symmetric interval would never reach
        zero. Instead, the fitted departure from the diagonal is scaled from nothing upwards, and
        a scale is kept if the estimate lies in the central 95% of what that curve would yield.
        """
        shares = np.concatenate([[0], (np.arange(_GRID) + 0.5) / _GRID, [1]])
        grid = sorted_predictions[np.rint(shares * (len(sorted_predictions) - 1)).astype(int)]
        columns = self._columns(grid)
        diagonal = _diagonal(self.knots) @ columns
        departure = self.fit.coefficients[0] @ columns - diagonal
        freedom = self.fit.regression.points.design.large_sample_freedom
        noise = _normal_draws(self.fit.covariance) @ columns * (quantile(ALPHA, freedom) / Z)

        def summarise(linear: Floats) -> Floats:
            distance = np.abs(self.link.inverse(linear) - grid)
            summaries = _summaries(distance[..., 1:-1])
            summaries[3] = distance.max(axis=-1)
            return summaries

        reach = min(4 * float(noise.std(axis=0).mean() / (np.abs(departure).mean() + 1e-12)), 1e3)
        scales = np.linspace(max(0, 1 - reach), 1 + reach, _SCALES)
        seen = summarise(diagonal + departure)

        def along(shape: Floats, scales: Floats) -> list[Limits]:
            curves = diagonal + scales[:, None] * shape
            # One curve at a time, so that its draws stay in the processor's cache.
            draws = np.sort(np.stack([summarise(curve + noise) for curve in curves], axis=1))
            each = zip(errors, seen, summarise(curves), draws, strict=True)
            return [Limits(_inverted, *parts) for parts in each]

        # Noise adds least to a plain shift, so that is the shape that can hide the largest error.
        shift = np.full(len(grid), np.copysign(np.abs(departure).mean(), departure.mean()))
        fitted, shifted = along(departure, scales), along(shift, scales[::3])
        return [*map(partial(Limits, _raised), fitted[:2], shifted[:2]), *fitted[2:]]


def _raised(limits: Limits, other: Limits, alpha: float) -> Interval:
    lower, upper = limits.at(alpha)
    return lower, max(upper, other.at(alpha)[1])


def _inverted(error: float, seen: float, truths: Floats, draws: Floats, alpha: float) -> Interval:
    """`draws` has a sorted line for each of `truths`; `seen` is the error as the grid gives it."""
    lower, upper = (
        float(np.interp(seen, np.maximum.accumulate(order_statistic(draws, share)), truths))
        for share in (1 - alpha / 2, alpha / 2)
    )
    # The grid stands in for the rows; the limits are carried over in proportion.
    to_rows = error / seen if seen > 0 else 1.0
    lower = lower * to_rows if lower > 1e-7 else 0.0
    return min(lower, error), max(upper * to_rows, error)


def order_statistic(ordered: Floats, share: float) -> Floats:
    """R's default quantile along the last axis, without the cost of sorting again."""
    last = ordered.shape[-1] - 1
    below, beyond = divmod(share * last, 1)
    low, high = ordered[..., int(below)], ordered[..., min(int(below) + 1, last)]
    return np.asarray(low + beyond * (high - low))


def _summaries(distance: Floats) -> Floats:
    ordered = np.sort(distance, axis=-1)
    return np.array([ordered.mean(axis=-1), *(order_statistic(ordered, s) for s in (0.5, 0.9, 1))])


def _normal_draws(covariance: Floats) -> Floats:
    # The legacy generator, because its stream is the same in every NumPy release.
    draws = np.random.RandomState(0).standard_normal((_DRAWS // 2, len(covariance)))
    values, vectors = np.linalg.eigh(covariance)
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    white = draws @ np.linalg.inv(np.linalg.cholesky(draws.T @ draws / len(draws))).T
    return np.asarray(np.concatenate([white, -white]) @ root)
