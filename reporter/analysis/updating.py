"""Recalibrating the first model, and predicting each row without its own outcome."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reporter.analysis.cells import LEAST_EVENTS_TO_FIT, Forecast
from reporter.spec.outcome import Target
from reporter.stats.arrays.branching import one_at_a_time, require
from reporter.stats.arrays.vectors import Floats, Integers
from reporter.stats.calibration.links import Link
from reporter.stats.calibration.regression import Fit, Points, Regression
from reporter.stats.inference.design import Design
from reporter.stats.reasons import NotEstimable, Why

FOLDS = 10


class Update(NamedTuple):
    link: Link
    has_slope: bool

    def fit(self, points: Points) -> Fit:
        one_at_a_time(points.design.cells)
        mean, centre = (np.average(v, weights=points.weight) for v in (points.y, points.x))
        level = self.link.transform(np.array([mean]))[0]
        if not self.has_slope:
            return Regression(self.link, points).fit(np.array([level - centre]))
        low, high = points.span.T
        require(high - low > 1e-12 * (1 + abs(high)), Why.SAME_PREDICTIONS)
        regression = Regression(self.link, points, np.atleast_2d)
        return regression.fit(np.array([0.0, 1.0]), np.array([level, 0]))

    def applied(self, fit: Fit, x: Floats) -> Floats:
        intercept, slope = [*fit.coefficients[0], 1.0][:2]
        return self.link.inverse(intercept + slope * x)


def update_of(forecast: Forecast) -> Update:
    cell = forecast.cell
    if cell.spec.is_probability:
        cell.require_both_classes(2 * LEAST_EVENTS_TO_FIT)
    elif forecast.fixed and forecast.fixed.link == "log":
        require(cell.sample.mean_response > 0, Why.OBSERVED_NOT_POSITIVE)
    return Update(forecast.link, cell.spec.update == "slope")


def out_of_fold(forecast: Forecast, folds: Integers) -> Floats:
    update, points = update_of(forecast), forecast.points
    predictions = np.empty(len(folds))
    for fold in np.unique(folds):
        own, rest = np.flatnonzero(folds == fold), forecast.cells.where(folds != fold)
        if not rest.cells.rows:
            raise NotEstimable(Why.ONE_FOLD)
        predictions[own] = update.applied(update.fit(points.take(rest)), points.x.take(own))
    return predictions


def together(sketches: Sequence[Mapping[Target, Points]]) -> dict[Target, Points]:
    """Join several periods' sketches into one for each target."""
    pooled = {}
    for target in {target for some in sketches for target in some}:
        own = [some[target] for some in sketches if target in some]
        x, y, weight = (np.hstack([getattr(p, name) for p in own]) for name in ("x", "y", "weight"))
        pooled[target] = Points(x, y, Design.of(len(x)), weight)
    return pooled
