"""One-sided tests of underprediction, as supervisors ask for them."""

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
from reporter.stats.inference import testing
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
