"""One-sided tests of underprediction, as supervisors ask for them."""

import numpy as np

from reporter.analysis.cells import Forecast
from reporter.analysis.metrics.definition import (
    Scope,
    metric,
    numeric,
    on_request,
    untimed_risk,
)
from reporter.results.metric import Discloses, Role
from reporter.stats.arrays.vectors import Floats
from reporter.stats.inference import one_factor, testing
from reporter.stats.reasons import NotEstimable, Why


@metric(
    "Jeffreys p-value",
    "The Beta(D + ½, N − D + ½) distribution function at the mean prediction, for D events among N "
    "cases. One-sided: small when the model underpredicts.",
    of="forecast",
    applies=untimed_risk,
    discloses=Discloses.TOTALS,
    source="European Central Bank 2019",
    roles=(Role.BACK_TEST,),
    unit="p_value",
    scope=Scope.GROUPS_AND_BINS,
    needs_an_event=True,
)
def jeffreys_p(forecast: Forecast) -> Floats:
    if not forecast.cell.cohort.sample.design.is_simple:
        raise NotEstimable(Why.NOT_BINOMIAL)
    return testing.jeffreys_p(forecast.sample.sizes, forecast.cell.events, forecast.mean_prediction)


@metric(
    "One-factor p-value",
    "The chance of at least the D events seen, if each case has probability Φ((Φ⁻¹(p) − √ρ Z) ÷ "
    "√(1 − ρ)) for one standard normal Z and the plan’s asset correlation ρ. One-sided: small when "
    "the model underpredicts. Predictions in one band of Φ⁻¹(p), 0.05 wide, take their mean. Given "
    "Z the tail is then exact, and it is integrated at 64 Gauss-Legendre points over the range in "
    "which it is not 0 or 1. The bins of one period share Z, so their tests fail together.",
    of="forecast",
    applies=lambda spec: spec.design.asset_correlation is not None,
    discloses=Discloses.TOTALS,
    source="Basel Committee on Banking Supervision 2005",
    roles=(Role.BACK_TEST,),
    unit="p_value",
    scope=Scope.GROUPS_AND_BINS,
    needs_an_event=True,
)
def one_factor_p(forecast: Forecast) -> Floats:
    forecast.sample.require_cases()
    correlation = forecast.cell.spec.design.asset_correlation or 0
    cells = np.split(forecast.predictions, forecast.cells.edges[1:-1])
    counted = zip(cells, forecast.cell.events.tolist(), strict=True)
    return np.array([one_factor.one_factor_p(own, events, correlation) for own, events in counted])


@metric(
    "t-test p-value",
    "Student's test on the rows' residuals, unweighted. One-sided: small when the model "
    "underpredicts.",
    of="forecast",
    applies=lambda spec: (
        numeric(spec) and bool(spec.initial_auc or on_request("t_test_p", "credit", numeric)(spec))
    ),
    discloses=Discloses.PATTERN,
    source="European Central Bank 2019",
    roles=(Role.BACK_TEST,),
    unit="p_value",
    scope=Scope.GROUPS_AND_BINS,
)
def t_test_p(forecast: Forecast) -> Floats:
    sample = forecast.sample
    sample.require_cases()
    if not forecast.cell.cohort.sample.design.is_simple:
        raise NotEstimable(Why.NOT_INDEPENDENT)
    return testing.mean_above_zero_p(
        sample.response - forecast.predictions, sample.cells, sample.sizes - 1.0
    )
