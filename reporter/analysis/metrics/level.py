"""Observed against predicted, on average."""

from math import sqrt

import numpy as np

from reporter.analysis.cells import Cell, Forecast
from reporter.analysis.metrics.counts import capped_rows
from reporter.analysis.metrics.definition import (
    Scope,
    always,
    metric,
    numeric,
    probability,
)
from reporter.analysis.rows import AnalysedRows
from reporter.analysis.value import Value
from reporter.results.metric import Discloses, Role
from reporter.stats.design import Design
from reporter.stats.reasons import NotEstimable, Why
from reporter.stats.related_cells import Part
from reporter.stats.sample import Sample

_EVERYWHERE = Scope.GROUPS_AND_BINS
_TOTAL = {
    "applies": numeric,
    "unit": "total",
    "scope": _EVERYWHERE,
    "is_exact": True,
}
_OF_TOTALS = {
    "applies": always,
    "scope": _EVERYWHERE,
    "discloses": Discloses.TOTALS,
    "holds_when_sparse": probability,
}


@metric(
    "{observed} total",
    "The sum of the outcome.",
    of="cell",
    discloses=Discloses.TOTALS,
    roles=(Role.CALIBRATION, Role.OUTCOME_TOTALS, Role.LIFT),
    **_TOTAL,
)
def observed_total(cell: Cell) -> float:
    total = cell.sample.design.gross(cell.sample.amounts)
    return float(f"{total:.13g}")  # rates times exposures give whole counts back, to the digit


@metric(
    "Total above the cap",
    "The sum of what each row's amount exceeds the cap by. No other result includes it.",
    of="rows",
    applies=lambda spec: spec.outcome.row_cap is not None,
    discloses=Discloses.OWN_COUNT,
    counted_by=capped_rows,
    roles=(Role.CALIBRATION,),
    unit="total",
    is_exact=True,
    can_be_judged=False,
)
def excess_total(rows: AnalysedRows) -> float:
    assert rows.cohort.amount is not None
    return rows.design.gross(np.maximum(rows.cohort.amount - (rows.spec.outcome.row_cap or 0), 0))


@metric(
    "{predicted} total",
    "Σep, the sum of the predicted amounts.",
    of="forecast",
    discloses=Discloses.SIZE,
    roles=(Role.CALIBRATION, Role.LIFT),
    **_TOTAL,
)
def predicted_total(forecast: Forecast) -> float:
    sample = forecast.sample
    return forecast.mean_prediction * sample.design.gross(sample.exposure) if len(sample) else 0.0


def observed_value(cell: Cell) -> Value:
    estimate = cell.sample.observed
    return Value(estimate.value, estimate.se, cell.kind.observed_limits(cell))


@metric(
    "{observed}",
    "Σwy ÷ Σw.",
    particulars=(
        ("risks", "Here y is 1 if the event happened."),
        ("risks", "The interval is the exact binomial one at the effective number of cases."),
        ("amounts", "Here y is the amount for each unit of exposure, and w is the exposure."),
        ("amounts", "The interval is that for amounts."),
    ),
    of="cell",
    roles=(Role.OBSERVED, Role.CALIBRATION, Role.KEY_NUMBERS),
    unit="outcome",
    **_OF_TOTALS,
)
def observed(cell: Cell) -> Value:
    return observed_value(cell)


@metric(
    "Aalen-Johansen risk",
    "The observed risk under one Kaplan-Meier estimate of censoring for the whole cell, as R's "
    "survfit gives it. It is biased where loss to follow-up goes with risk.",
    of="cell",
    source="Aalen and Johansen 1978",
    roles=(Role.CALIBRATION,),
    unit="outcome",
    **_OF_TOTALS
    | {"applies": lambda spec: spec.outcome.censoring_model not in (None, "kaplan_meier")},
)
def aalen_johansen(cell: Cell) -> Value:
    cell.sample.require_cases()
    return observed_value(Cell(cell.kind, cell.target, cell.sample.unstratified))


@metric(
    "{predicted}",
    "The mean prediction p, weighted by exposure if there is one.",
    particulars=(("timed", "Censored cases count in full."),),
    of="forecast",
    applies=always,
    discloses=Discloses.SIZE,
    roles=(Role.PREDICTED, Role.CALIBRATION, Role.KEY_NUMBERS),
    unit="outcome",
    scope=_EVERYWHERE,
    is_exact=True,
)
def predicted(forecast: Forecast) -> Value:
    estimate = forecast.predicted
    return Value(estimate.value, estimate.se)


@metric(
    "Residual",
    "Observed − predicted: positive when the model underpredicts. The interval is built as for the "
    "observed value, from the variance of the difference.",
    of="forecast",
    roles=(Role.RESIDUAL, Role.CALIBRATION),
    unit="outcome",
    is_signed=True,
    ideal=0,
    **_OF_TOTALS,
)
def residual(forecast: Forecast) -> Value:
    estimate = forecast.residual
    return Value(estimate.value, estimate.se, forecast.cell.kind.residual_limits(forecast))


@metric(
    "{ratio} ratio",
    "Observed ÷ predicted: above 1 when the model underpredicts. The interval is built as for the "
    "observed value, from the variance that the predictions leave unexplained.",
    of="forecast",
    roles=(Role.RATIO, Role.CALIBRATION, Role.KEY_NUMBERS),
    places=2,
    ideal=1,
    **_OF_TOTALS,
)
def oe_ratio(forecast: Forecast) -> Value:
    # Predictions of both signs can cancel to a rounding error, which is no total to divide by.
    if forecast.mean_prediction <= max(-1e-12 * forecast.span[0], 1e-100):
        raise NotEstimable(Why.PREDICTED_NOT_POSITIVE)
    ratio, kind = forecast.ratio, forecast.cell.kind
    limits, tally = kind.ratio_limits(forecast), kind.tally(forecast)
    return Value(ratio.value, ratio.se, limits, tally=tally, part=_part(forecast))


def _part(forecast: Forecast) -> Part | None:
    """Of a level, or of one of the whole cohort's bins."""
    design, cohort = forecast.sample.design, forecast.cell.cohort
    is_whole = design.size == len(cohort.sample)
    is_in_a_level = forecast.bins is None and len((forecast.parent or forecast).sample) < len(
        cohort.sample
    )
    if cohort.sample.design.is_simple or is_whole or is_in_a_level:
        return None
    if design.cluster_count < 2:
        return None
    expected = forecast.mean_prediction * forecast.sample.total_exposure
    return Part(forecast.ratio.value, expected, forecast.ratio.unit_terms(design))


@metric(
    "{ratio} by exposure",
    "Σey ÷ Σep, where e is the exposure. The interval is the exact one at the effective number of "
    "cases, which a few large exposures make small.",
    of="forecast",
    roles=(Role.RATIO_BY_STAKE, Role.CALIBRATION),
    places=2,
    ideal=1,
    **_OF_TOTALS | {"applies": lambda spec: bool(spec.outcome.stake_column)},
)
def exposure_oe_ratio(forecast: Forecast) -> Value:
    cell = forecast.cell
    assert cell.stake is not None
    cell.sample.require_cases()
    rows = np.flatnonzero(cell.stake)
    if not forecast.predictions.take(rows).any():
        raise NotEstimable(Why.PREDICTED_NOT_POSITIVE)
    design = cell.sample.design.take(rows)
    weights = cell.stake.take(rows) * (1 if design.weights is None else design.weights)
    sample = Sample(cell.sample.response.take(rows), Design.of(len(rows), weights, design.clusters))
    weighted = Forecast(Cell(cell.kind, cell.target, sample), forecast.predictions.take(rows))
    return Value(weighted.ratio.value, weighted.ratio.se, cell.kind.ratio_limits(weighted))


@metric(
    "Lift",
    "A bin's observed value ÷ its group's. The interval is the bin's own, rescaled by the delta "
    "method for the part that the two share.",
    of="cell",
    applies=numeric,
    discloses=Discloses.TOTALS,
    roles=(Role.LIFT,),
    scope=Scope.BINS,
    places=2,
    can_be_judged=False,
)
def lift(cell: Cell) -> Value:
    assert cell.parent is not None
    own, group = observed_value(cell), cell.parent.sample.observed
    if group.value <= 0:
        raise NotEstimable(Why.GROUP_NOT_POSITIVE)
    value, se = own.estimate / group.value, own.se or 0.0
    share = cell.sample.total_exposure / cell.parent.sample.total_exposure
    if share == 1 or not own.limits:
        return Value(value)
    spread = sqrt(max(se**2 * (1 - 2 * share * value) + (value * group.se) ** 2, 0))
    scale = (spread / se if se else 1) / group.value
    limits = own.limits.rescaled(scale, value - own.estimate * scale)
    return Value(
        value,
        spread / group.value,
        limits.within(0) if cell.cohort.lowest_response >= 0 else limits,
    )
