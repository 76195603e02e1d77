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
    "The weighted mean of |c(p) − p|. The smooth curve c is the slope’s regression on a restricted "
    "cubic spline in g(p) (Harrell 2015), with k coefficients b, their covariance V, and knots "
    "that the plan fixes. Its band is the pointwise Wald interval on the scale of g. "
    "An error’s limits are its extremes over the region (β − b)′V⁻¹(β − b) ≤ r² (Scheffé 1953), "
    "taken at the 200 quantiles (i − ½)/200 of p. They are sought among the curves "
    "b ± rVa ÷ √(a′Va), where a is the gradient of the ICI, of the mean of c, or of c at the 5th, "
    "15th, …, 195th of those places. For the upper limit r = 1.96, as in an intersection-union "
    "test (Berger 1982). For the lower, each error keeps the sign of its estimate, so that one "
    "which crosses the diagonal counts as negative, and r² is the 97.5% point of χ² on k degrees "
    "of freedom. Where Wald’s statistic W for c(p) = p exceeds that point, we depart from Scheffé: "
    "r = √W − √λ, with λ the lower 97.5% limit of W’s noncentrality, and W at most 10,000. "
    "The change from the estimate at those places is carried to the estimate over all cases: as a "
    "difference upwards, and as a ratio downwards.",
    particulars=(
        (
            "design",
            "Where clusters leave ν degrees of freedom, W is multiplied by 1 − (k + 1)/ν, and each "
            "radius by Student’s 97.5% point ÷ 1.96. Quantiles are those of rows repeated by their "
            "weights, with the lightest as one case.",
        ),
    ),
)
def ici(forecast: Forecast) -> Value:
    return _curve_error(forecast, 0)


@_error(
    "E50",
    "The median of |c(p) − p|. Limits as for the ICI. E90’s are raised to these, if lower, and "
    "Emax’s to E90’s.",
)
def e50(forecast: Forecast) -> Value:
    return _curve_error(forecast, 1)


@_error(
    "E90",
    "The 90th percentile of |c(p) − p|, by R’s default rule. The upper limit is as for the ICI. "
    "The lower is the percentile of the distance from the diagonal to "
    "a simultaneous band (Hotelling 1939; Naiman 1986). Its half-width in standard errors is the "
    "ICI’s lower r or, if larger, √(2 log(20(1 + L/π))), where L sums the arccosines of the "
    "correlations between the curve’s neighbouring places.",
)
def e90(forecast: Forecast) -> Value:
    return _curve_error(forecast, 2)


@_error(
    "Emax",
    "The largest |c(p) − p| in this cohort. The lower limit is the largest distance to the band of "
    "E90, and the upper the largest to the far side of the pointwise band (Berger 1982), both "
    "taken out to the least and the greatest p. Few cases lie there, so we add an allowance of our "
    "own: the upper limit also covers the Wald interval, at each end, of the straight line in p "
    "through c at the 2nd and 10th places from that end.",
)
def emax(forecast: Forecast) -> Value:
    return _curve_error(forecast, 3)
