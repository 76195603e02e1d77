"""A recalibration of the first model, and how much it could gain."""

from dataclasses import replace
from functools import partial

from reporter.analysis.cells import Forecast
from reporter.analysis.metrics.definition import Scope, metric
from reporter.analysis.metrics.shape import coefficient_of
from reporter.analysis.updating import update_of
from reporter.analysis.value import Value, skewed
from reporter.results.metric import Discloses, Role
from reporter.stats.arrays.vectors import Floats
from reporter.stats.calibration import scoring

_of_the_first = partial(
    metric,
    of="forecast",
    applies=lambda spec: spec.update is not None,
    discloses=Discloses.PATTERN,
    scope=Scope.COHORT,
    first_model_only=True,
)
_of_the_fit = partial(_of_the_first, roles=(Role.UPDATE,), places=4)
_part = partial(_of_the_first, roles=(Role.LOSS_PARTS,), can_be_judged=False)


def _coefficient(forecast: Forecast, index: int) -> Value:
    fit, is_risk = update_of(forecast).fit(forecast.points), forecast.cell.spec.is_probability
    if is_risk:
        return coefficient_of(forecast, fit, index)
    return skewed(replace(fit.coefficient(index), simple_se=None))


@_of_the_fit(
    "Intercept of the update",
    "a in g(updated) = a + b g(p), fitted to all the rows as the calibration slope is, with "
    "a Wald interval.",
    particulars=(
        (
            "amounts",
            "Unless a prediction is not positive, g is the logarithm and the fit is quasi-Poisson. "
            "The interval is instead that of a score: Hall’s, on the plain sandwich variance.",
        ),
    ),
)
def update_intercept(forecast: Forecast) -> Value:
    return _coefficient(forecast, 0)


@_of_the_fit(
    "Slope of the update",
    "b in the same; 1 if only the intercept is updated.",
)
def update_slope(forecast: Forecast) -> Value:
    return _coefficient(forecast, 1) if forecast.cell.spec.update == "slope" else Value(1.0)


def _loss(forecast: Forecast, predictions: Floats) -> float:
    is_rate = forecast.fixed and forecast.fixed.link == "log" and forecast.cell.lowest_response >= 0
    loss = scoring.poisson if is_rate else scoring.squared
    return forecast.sample.mean(loss(forecast.sample.response, predictions)).value.item()


def _on_the_curve(forecast: Forecast) -> float:
    fitted = _loss(forecast, forecast.curve.at(forecast.predictions))
    return min(fitted, _loss(forecast, forecast.predictions))


@_part(
    "Loss from miscalibration",
    "The score less that of the smooth calibration curve’s values: about the most that any "
    "recalibration could remove.",
    particulars=(
        ("risks", "The score is the Brier score."),
        ("amounts", "The score is the Poisson deviance or, without one, the mean squared error."),
    ),
    source="Murphy 1973",
)
def miscalibration_loss(forecast: Forecast) -> float:
    return _loss(forecast, forecast.predictions) - _on_the_curve(forecast)


@_part(
    "Loss from lack of discrimination",
    "The rest of the score, which only a model that ranks better could lower.",
)
def discrimination_loss(forecast: Forecast) -> float:
    return _on_the_curve(forecast)
