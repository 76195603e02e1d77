"""Observed against predicted, on average."""

from math import inf, sqrt

from reporter.analysis.cells import Cell, Forecast
from reporter.analysis.registry import Scope, Value, always, binary, metric, numeric
from reporter.stats import intervals, testing
from reporter.stats.estimate import Estimate, NotEstimable
from reporter.stats.intervals import Interval

_EVERYWHERE = Scope.GROUPS_AND_BINS


def _own(cell: Cell, estimate: Estimate) -> Interval | None:
    """A sum of amounts that are never negative is at least as skewed as a Poisson count."""
    if not estimate.se:
        return None
    seen = cell.sample.observed
    is_positive = cell.cohort.lowest_response >= 0 and seen.value > 0
    return intervals.skew_corrected(estimate, min(seen.se / seen.value, 1) if is_positive else -1)


def _borrowed(cell: Cell, dispersion: float) -> Interval | None:
    """For a numeric cell with no spread of its own: an interval from the whole cohort's."""
    value, exposure = cell.sample.observed.value, cell.sample.total_exposure
    overall = cell.cohort.sample.mean_response
    if dispersion <= (1e-12 * overall) ** 2:
        return None
    if value == 0 and cell.cohort.lowest_response >= 0:
        return intervals.none_seen(cell.cohort.dispersion / overall, exposure)
    return intervals.normal(value, sqrt(dispersion / exposure))


def _from(floor: float, cell: Cell, interval: Interval | None) -> Interval | None:
    """An outcome that is never negative puts a floor under an interval."""
    floor = floor if cell.cohort.lowest_response >= 0 else -inf
    return interval and (max(interval[0], floor), interval[1])


@metric(
    "Observed",
    "Σwy ÷ Σw. For a risk, y is 1 if the event happened and w is the censoring weight, which makes "
    "this the Aalen-Johansen estimate; the interval is Wilson's, at the effective number of cases. "
    "For a numeric outcome, y is the amount for each unit of exposure and w is the exposure; the "
    "interval is skew-corrected, and a cell with no spread borrows that of the whole cohort.",
    of="cell",
    applies=always,
    unit="outcome",
    scope=_EVERYWHERE,
)
def observed(cell: Cell) -> Value:
    estimate = cell.sample.observed
    if cell.spec.is_probability:
        interval = intervals.wilson(estimate.value, cell.sample.effective_size)
        return Value(estimate.value, estimate.se, interval)
    own = _own(cell, estimate) or _borrowed(cell, cell.cohort.dispersion)
    return Value(estimate.value, estimate.se, _from(0, cell, own))


@metric(
    "Predicted",
    "The mean prediction p, weighted by exposure if there is one. Censored cases count in full.",
    of="forecast",
    applies=always,
    unit="outcome",
    scope=_EVERYWHERE,
)
def predicted(forecast: Forecast) -> Value:
    estimate = forecast.predicted
    return Value(estimate.value, estimate.se)


@metric(
    "Residual",
    "Observed − predicted: positive when the model underpredicts. The interval is built as for the "
    "observed value, from the variance of the difference.",
    of="forecast",
    applies=always,
    unit="outcome",
    scope=_EVERYWHERE,
    ideal=0,
)
def residual(forecast: Forecast) -> Value:
    cell, expected = forecast.cell, forecast.mean_prediction
    value = forecast.sample.observed.value - expected
    if cell.spec.is_probability:
        low, high = forecast.risk_interval
        return Value(value, forecast.residual_se, (low - expected, high - expected))
    own = forecast.sample.observed - forecast.predicted
    interval = _own(cell, own)
    if not interval or (forecast.sample.is_constant and not forecast.sample.observed.value):
        borrowed = _borrowed(cell, forecast.cohort.dispersion)
        interval = borrowed and (borrowed[0] - expected, borrowed[1] - expected)
    return Value(value, own.se, _from(-expected, cell, interval))


@metric(
    "O/E ratio",
    "Observed ÷ predicted: above 1 when the model underpredicts. For a risk, the interval is the "
    "residual's, rescaled; for a numeric outcome it is skew-corrected, with a sandwich variance "
    "that allows for overdispersion.",
    of="forecast",
    applies=always,
    scope=_EVERYWHERE,
    ideal=1,
)
def oe_ratio(forecast: Forecast) -> Value:
    cell, expected = forecast.cell, forecast.mean_prediction
    # Predictions of both signs can cancel to a rounding error, which is no total to divide by.
    if expected <= max(-1e-12 * forecast.span[0], 1e-100):
        raise NotEstimable("The predicted total is not positive")
    ratio = forecast.sample.observed / forecast.predicted
    if cell.spec.is_probability:
        low, high = forecast.risk_interval
        return Value(ratio.value, ratio.se, (low / expected, high / expected))
    interval = _own(cell, ratio)
    if not interval and (borrowed := _borrowed(cell, forecast.cohort.dispersion)):
        interval = (borrowed[0] / expected, borrowed[1] / expected)
    return Value(ratio.value, ratio.se, _from(0, cell, interval))


@metric(
    "Observed total",
    "The sum of the outcome.",
    of="cell",
    applies=numeric,
    unit="total",
    scope=_EVERYWHERE,
)
def observed_total(cell: Cell) -> float:
    sample = cell.sample
    total = sample.response.sum() if sample.exposure is None else sample.response @ sample.exposure
    return float(f"{total:.13g}")  # rates times exposures give whole counts back, to the digit


@metric(
    "Predicted total",
    "Σep, the sum of the predicted amounts.",
    of="forecast",
    applies=numeric,
    unit="total",
    scope=_EVERYWHERE,
)
def predicted_total(forecast: Forecast) -> float:
    sample = forecast.sample
    return forecast.mean_prediction * sample.total_exposure if len(sample) else 0.0


@metric(
    "Lift",
    "A bin's observed value ÷ its group's. The interval is the bin's own, rescaled by the delta "
    "method for the part that the two share.",
    of="cell",
    applies=numeric,
    scope=Scope.BINS,
)
def lift(cell: Cell) -> Value:
    assert cell.parent is not None
    own, group = observed(cell), cell.parent.sample.observed
    if group.value <= 0:
        raise NotEstimable("The group's observed total is not positive")
    value, se = own.estimate / group.value, own.se or 0.0
    share = cell.sample.total_exposure / cell.parent.sample.total_exposure
    if share == 1 or not own.interval:
        return Value(value)
    spread = sqrt(max(se**2 * (1 - 2 * share * value) + (value * group.se) ** 2, 0))
    scale = (spread / se if se else 1) / group.value
    low, high = (value + (limit - own.estimate) * scale for limit in own.interval)
    return Value(value, spread / group.value, _from(0, cell, (low, high)))


@metric(
    "Jeffreys p-value",
    "The Beta(D + ½, N − D + ½) distribution function at the mean prediction, for D events among N "
    "cases. One-sided: small when the model underpredicts.",
    of="forecast",
    applies=binary,
    unit="p_value",
    scope=_EVERYWHERE,
)
def jeffreys_p(forecast: Forecast) -> float:
    return testing.jeffreys_p(len(forecast.sample), forecast.cell.events, forecast.mean_prediction)
