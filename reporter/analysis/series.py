"""The whole-cohort series that figures draw, but for those of one form of outcome."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import isfinite

import numpy as np

from reporter.analysis.cells import Cell, Forecast, Group
from reporter.results.series import Series
from reporter.stats.reasons import NotEstimable

_CURVE_POINTS, _HISTOGRAM_BARS, _TIME_STEPS = 60, 40, 5
_WIDE = 30


def target_series(whole: Group) -> Iterator[Series]:
    made = {name: forecast for name, forecast in whole.forecasts.items() if not forecast.lacking}
    whole = replace(whole, forecasts=made)
    for model, forecast in whole.forecasts.items():
        yield _distribution(model, forecast)
        with suppress(NotEstimable):
            yield from () if forecast.is_score else [_calibration(model, forecast)]
    scores = {name: forecast for name, forecast in whole.unbinned.items() if forecast.is_score}
    for model, forecast in (whole.forecasts | scores).items():
        with suppress(NotEstimable):
            if model != whole.cell.spec.updated_model:
                yield forecast.ranking_series(model)
    if not any(forecast.is_score for forecast in whole.forecasts.values()):
        yield from whole.cell.use_series(whole.forecasts)


def at_risk(cell: Cell) -> Series:
    follow_up = cell.follow_up
    times = np.linspace(0, follow_up.horizon, _TIME_STEPS + 1).tolist()
    counts = [np.count_nonzero((follow_up.time >= t) & ~follow_up.ended_by(t)) for t in times[1:]]
    target = cell.target._replace(event=None)
    return Series(
        "at_risk", None, target, tuple(times), (cell.sample.cells.rows, *map(int, counts))
    )


def finite(values: Iterable[float]) -> tuple[float | None, ...]:
    return tuple(float(value) if isfinite(value) else None for value in values)


def _is_wide(low: float, high: float) -> bool:
    """Whether predictions span orders of magnitude, and so may be drawn on a logarithmic axis."""
    return low > 0 and high > _WIDE * low


def _distribution(model: str, forecast: Forecast) -> Series:
    (low, high), target = forecast.central_span, forecast.cell.target
    if high - low <= 1e-9 * abs(high):
        return Series("distribution", model, target, (low, high), (forecast.cells.rows,))
    # Where nearly all are small, bars of one width would put them in the first few.
    is_crowded = _is_wide(low, high) and forecast.ordered[len(forecast.ordered) // 2] < high / 10
    edges = (np.geomspace if is_crowded else np.linspace)(low, high, _HISTOGRAM_BARS + 1)
    counts = np.diff(np.searchsorted(forecast.ordered, [*edges[:-1], np.nextafter(high, np.inf)]))
    return Series("distribution", model, target, tuple(edges.tolist()), tuple(counts.tolist()))


def _calibration(model: str, forecast: Forecast) -> Series:
    curve, (low, high) = forecast.curve, forecast.central_span
    grid = (np.geomspace if _is_wide(low, high) else np.linspace)(low, high, _CURVE_POINTS)
    fitted, lower, upper = map(finite, (curve.at(grid), *curve.band(grid)))
    target = forecast.cell.target
    return Series("calibration", model, target, tuple(grid.tolist()), fitted, lower, upper)
