"""Whether predictions are right across their range: intercept, slope and the smooth curve."""

from functools import partial

import numpy as np

from reporter.analysis.cells import LEAST_EVENTS_TO_FIT, Forecast
from reporter.analysis.metrics.definition import Scope, metric, probability
from reporter.analysis.value import Value
from reporter.results.metric import Discloses, Role
from reporter.stats.arrays.branching import require
from reporter.stats.calibration.regression import Fit, Regression
from reporter.stats.inference import intervals
from reporter.stats.reasons import Why

_shape = partial(metric, of="forecast", applies=probability, discloses=Discloses.PATTERN)
_fit = partial(_shape, places=2, source="Cox 1958")
_error = partial(
    _shape,
    source="Austin and Steyerberg 2019",
    roles=(Role.CALIBRATION,),
    unit="outcome",
    scope=Scope.COHORT,
    ideal=0,
    bounds=(0, 1),
)


def coefficient_of(fit: Fit, index: int) -> Value:
    estimate = fit.coefficient(index)
    return Value(estimate.value, estimate.se, intervals.wald(estimate.value, estimate.spread))


@_fit(
    "Calibration intercept",
    "a in g(risk) = a + g(p), with a Wald interval.",
    particulars=(
        ("untimed", "The link g is the logit, fitted by maximum likelihood."),
        ("timed", "The link g is the complementary log-log."),
        ("timed", "The fit is by least squares to exact jackknife pseudo-values."),
        ("timed", "It has a sandwich variance."),
    ),
    roles=(Role.CALIBRATION, Role.FITS),
    ideal=0,
)
def calibration_intercept(forecast: Forecast) -> Value:
    forecast.cell.require_both_classes(LEAST_EVENTS_TO_FIT)
    means = np.array([forecast.mean_prediction, forecast.sample.observed.value])
    start = np.diff(forecast.link.transform(means).T)
    return coefficient_of(Regression(forecast.link, forecast.points).fit(start), 0)


@_fit(
    "Calibration slope",
    "b in g(risk) = a + b g(p), fitted as for the intercept. Below 1, predictions are too extreme. "
    "Wald interval.",
    particulars=(("timed", "This is a pseudo-value slope, not a Cox slope."),),
    roles=(Role.SLOPE, Role.CALIBRATION, Role.FITS, Role.KEY_NUMBERS),
    ideal=1,
)
def calibration_slope(forecast: Forecast) -> Value:
    require(forecast.varies, Why.SAME_PREDICTIONS)
    forecast.cell.require_both_classes(LEAST_EVENTS_TO_FIT)
    regression = Regression(forecast.link, forecast.points, np.atleast_2d)
    flat = forecast.link.transform(forecast.sample.observed.value)
    return coefficient_of(regression.fit(np.array([0.0, 1.0]), np.outer(flat, [1, 0])), 1)


def _curve_error(forecast: Forecast, index: int) -> Value:
    value, limits = forecast.curve_errors[index]
    return Value(value, limits=limits)


@_error(
    "ICI",
    "The mean over cases of |c(p) − p|, where the smooth curve c is the slope's regression on a "
    "restricted cubic spline in g(p), with its knots fixed in the plan. The interval inverts a "
    "test along the fitted departure from the diagonal, so that it can reach zero.",
)
def ici(forecast: Forecast) -> Value:
    return _curve_error(forecast, 0)


@_error(
    "E50",
    "The median of |c(p) − p|. Interval as for the ICI.",
)
def e50(forecast: Forecast) -> Value:
    return _curve_error(forecast, 1)


@_error(
    "E90",
    "The 90th percentile of |c(p) − p|. Interval as for the ICI.",
)
def e90(forecast: Forecast) -> Value:
    return _curve_error(forecast, 2)


@_error(
    "Emax",
    "The largest |c(p) − p| in this cohort. Interval as for the ICI.",
)
def emax(forecast: Forecast) -> Value:
    return _curve_error(forecast, 3)
