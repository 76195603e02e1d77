"""The whole-cohort series that figures draw, but for those of one form of outcome."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import isfinite

import numpy as np

from reporter.analysis.cells import Cell, Forecast, Group
from reporter.results.series import Series
from reporter.stats.curve import order_statistic
from reporter.stats.ranking import share_curve
from reporter.stats.reasons import NotEstimable
from reporter.stats.vectors import Floats

_CURVE_POINTS, _HISTOGRAM_BARS, _TIME_STEPS = 60, 40, 5
_WIDE = 30


def target_series(whole: Group) -> Iterator[Series]:
    made = {name: forecast for name, forecast in whole.forecasts.items() if not forecast.lacking}
    kind, whole = whole.cell.kind, replace(whole, forecasts=made)
    for model, forecast in whole.forecasts.items():
        yield _distribution(model, forecast)
        with suppress(NotEstimable):
            yield from () if forecast.is_score else [_calibration(model, forecast)]
    scores = {name: forecast for name, forecast in whole.unbinned.items() if forecast.is_score}
    for model, forecast in (whole.forecasts | scores).items():
        with suppress(NotEstimable):
            if model != kind.spec.updated_model:
                yield kind.ranking_series(model, forecast)
    if not any(forecast.is_score for forecast in whole.forecasts.values()):
        yield from kind.use_series(whole.cell, whole.forecasts)


def at_risk(cell: Cell) -> Series:
    follow_up = cell.follow_up
    times = np.linspace(0, follow_up.horizon, _TIME_STEPS + 1).tolist()
    counts = [np.count_nonzero((follow_up.time >= t) & ~follow_up.ended_by(t)) for t in times[1:]]
    target = cell.target._replace(event=None)
    return Series("at_risk", None, target, tuple(times), (len(cell.sample), *map(int, counts)))


def finite(values: Iterable[float]) -> tuple[float | None, ...]:
    return tuple(float(value) if isfinite(value) else None for value in values)


def central_span(forecast: Forecast) -> tuple[float, float]:
    """The middle 99% of the predictions: beyond it a curve would rest on a handful of cases."""
    low, high = (float(order_statistic(forecast.ordered, share)) for share in (0.005, 0.995))
    return low, high


def ranking_shares(forecast: Forecast) -> tuple[tuple[float, ...], Floats]:
    """The share of the cases at each share of the controls, from the lowest prediction up."""
    cases, controls = forecast.cell.kind.cases_and_controls(forecast.cell)
    grid = np.linspace(0, 1, 101)
    shares = share_curve(forecast.ranks, controls, cases, grid)
    shares[0] = 0
    return tuple(grid.tolist()), shares


def _distribution(model: str, forecast: Forecast) -> Series:
    (low, high), target = central_span(forecast), forecast.cell.target
    if high - low <= 1e-9 * abs(high):
        return Series("distribution", model, target, (low, high), (len(forecast.sample),))
    edges = np.linspace(low, high, _HISTOGRAM_BARS + 1)
    counts = np.diff(np.searchsorted(forecast.ordered, [*edges[:-1], np.nextafter(high, np.inf)]))
    return Series("distribution", model, target, tuple(edges.tolist()), tuple(counts.tolist()))


def _calibration(model: str, forecast: Forecast) -> Series:
    curve, (low, high) = forecast.curve, central_span(forecast)
    # Predictions that span orders of magnitude may be drawn on a logarithmic axis.
    is_wide = low > 0 and high > _WIDE * low
    grid = (
        np.geomspace(low, high, _CURVE_POINTS) if is_wide else np.linspace(low, high, _CURVE_POINTS)
    )
    fitted, lower, upper = map(finite, (curve.at(grid), *curve.band(grid)))
    target = forecast.cell.target
    return Series("calibration", model, target, tuple(grid.tolist()), fitted, lower, upper)
