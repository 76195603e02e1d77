"""Scores: the mean of a loss."""

from math import inf

import numpy as np

from reporter.analysis.cells import Forecast
from reporter.analysis.metrics.definition import always, metric, numeric, probability, untimed_risk
from reporter.analysis.value import Value, skewed
from reporter.results.metric import Discloses, Role
from reporter.spec.model import REFERENCE
from reporter.spec.outcome import Numeric
from reporter.stats import scoring
from reporter.stats.estimate import Estimate
from reporter.stats.reasons import NotEstimable, Why
from reporter.stats.vectors import Floats

_SCORE = {"of": "forecast", "paired": True, "baselines": (REFERENCE,)}
_SCORE |= {"discloses": Discloses.PATTERN, "roles": (Role.SCORES,)}
_LOSS = _SCORE | {"ideal": "lower", "bounds": (0, inf)}


@metric(
    "Brier score",
    "Σw(y − p)² ÷ Σw. Skew-corrected interval.",
    applies=probability,
    source="Brier 1950; Graf and others 1999",
    is_headline=always,
    **_LOSS | {"bounds": (0, 1)},
)
def brier(forecast: Forecast) -> Value:
    return skewed(forecast.squared_error)


@metric(
    "Scaled Brier score",
    "1 − Brier ÷ o(1 − o), where o is the group's own observed risk: 0 for a model no better than "
    "that one number. Skew-corrected interval.",
    applies=probability,
    source="Kattan and Gerds 2018",
    places=3,
    ideal="higher",
    bounds=(-inf, 1),
    **_SCORE,
)
def scaled_brier(forecast: Forecast) -> Value:
    forecast.cell.require_both_classes()
    risk = forecast.sample.observed
    null = risk.mapped(risk.value * (1 - risk.value), 1 - 2 * risk.value)
    return skewed(1 - forecast.squared_error / null)


@metric(
    "Log loss",
    "−Σw(y log p + (1 − y) log(1 − p)) ÷ Σw. Skew-corrected interval.",
    applies=probability,
    by_level=untimed_risk,
    **_LOSS,
)
def log_loss(forecast: Forecast) -> Value:
    sample = forecast.sample
    chance = np.abs((1 - sample.response) - forecast.predictions)
    if sample.lost:
        chance += forecast.cell.follow_up.lost  # any finite loss will do where the weight is zero
    if not chance.all():
        raise NotEstimable(Why.IMPOSSIBLE_OUTCOME)
    return skewed(sample.mean(-np.log(chance)))


def _of_amounts(forecast: Forecast, loss: Estimate) -> Value:
    """A loss grows as fast as the amount or faster: it has no upper limit if the mean has none."""
    value, scatter = skewed(loss), forecast.cell.cohort.scatter
    if value.limits and scatter and not scatter.has_upper_limit:
        return value._replace(limits=value.limits.without_upper())
    return value


@metric(
    "Mean squared error",
    "Σw(y − p)² ÷ Σw. Skew-corrected interval.",
    applies=numeric,
    is_headline=always,
    **_LOSS,
)
def mse(forecast: Forecast) -> Value:
    return _of_amounts(forecast, forecast.squared_error)


@metric(
    "Mean absolute error",
    "Σw|y − p| ÷ Σw. It rewards the median, not the mean. Skew-corrected interval.",
    applies=numeric,
    unit="outcome",
    **_LOSS,
)
def mae(forecast: Forecast) -> Value:
    return _of_amounts(
        forecast, forecast.sample.mean(np.abs(forecast.sample.response - forecast.predictions))
    )


def _deviance_inputs(forecast: Forecast, zero_allowed: bool = True) -> tuple[Floats, Floats]:
    if forecast.span[0] < 0:
        raise NotEstimable(Why.NEGATIVE_PREDICTIONS)
    if forecast.span[0] == 0 and forecast.sample.response[forecast.predictions == 0].any():
        raise NotEstimable(Why.IMPOSSIBLE_AMOUNT)
    if forecast.cell.lowest_response < 0:
        raise NotEstimable(Why.NEGATIVE_OUTCOMES)
    if forecast.cell.lowest_response == 0 and not zero_allowed:
        raise NotEstimable(Why.ZERO_OUTCOMES)
    return forecast.sample.response, forecast.predictions


@metric(
    "Poisson deviance",
    "2Σw(y log(y/p) − y + p) ÷ Σw. Skew-corrected interval.",
    applies=numeric,
    source="McCullagh and Nelder 1989",
    is_headline=lambda spec: spec.outcome.counts_events,
    **_LOSS,
)
def poisson_deviance(forecast: Forecast) -> Value:
    return _of_amounts(forecast, forecast.sample.mean(scoring.poisson(*_deviance_inputs(forecast))))


@metric(
    "Gamma deviance",
    "2Σw(y/p − log(y/p) − 1) ÷ Σw. Skew-corrected interval.",
    applies=numeric,
    source="McCullagh and Nelder 1989",
    **_LOSS,
)
def gamma_deviance(forecast: Forecast) -> Value:
    inputs = _deviance_inputs(forecast, zero_allowed=False)
    return _of_amounts(forecast, forecast.sample.mean(scoring.gamma(*inputs)))


@metric(
    "Tweedie deviance",
    "2Σw(y^b/(ab) − y p^a/a + p^b/b) ÷ Σw, where a = 1 − k and b = 2 − k for the power k in the "
    "plan. Skew-corrected interval.",
    applies=numeric,
    source="Jørgensen 1987",
    is_headline=lambda spec: (
        not spec.outcome.counts_events and bool(spec.exposure_column or spec.profile == "actuarial")
    ),
    **_LOSS,
)
def tweedie_deviance(forecast: Forecast) -> Value:
    outcome = forecast.cell.spec.outcome
    assert isinstance(outcome, Numeric)
    deviance = scoring.tweedie(*_deviance_inputs(forecast), outcome.tweedie_power)
    return _of_amounts(forecast, forecast.sample.mean(deviance))
