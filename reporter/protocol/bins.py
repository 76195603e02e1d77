"""Bins, from predictions alone. Each is closed on the left, and the last on both sides."""

import numpy as np
from numpy.typing import NDArray

from reporter.data.cohort import Predictions
from reporter.protocol.groups import in_order
from reporter.protocol.plan import Protocol
from reporter.spec.base import MAX_BINS, fold
from reporter.spec.model import Spec
from reporter.spec.outcome import Target
from reporter.stats.arrays.vectors import Floats
from reporter.stats.calibration.curve import quantiles


def quantile_edges(
    values: Floats, count: int, span: tuple[float, float] | None, weights: Floats | None = None
) -> tuple[float, ...]:
    """Edges at quantiles. One that ties would leave with an empty bin below it moves above them."""
    ordered, shares = np.sort(values), np.arange(1, count) / count
    if weights is None:
        inner = np.quantile(ordered, shares)
    else:
        inner = quantiles(ordered, shares, weights.take(values.argsort()) / weights.min())
    is_spare = np.diff(np.searchsorted(ordered, inner), prepend=0) == 0
    above = np.searchsorted(ordered, inner[is_spare], side="right")
    inner = np.sort(np.concatenate([inner[~is_spare], ordered[above[above < len(ordered)]]]))
    _, first = np.unique(np.searchsorted(ordered, inner), return_index=True)
    low, high = span or (float(ordered[0]), float(ordered[-1]))
    return (low, *inner[first].tolist(), high)


def bin_by_edges(values: Floats, edges: tuple[float, ...]) -> NDArray[np.int8]:
    # For a hundred edges at most, comparing with each is faster than a binary search.
    codes = np.zeros(len(values), np.int8)
    for edge in edges[1:-1]:
        codes += (values >= edge).view(np.int8)
    return codes


def grade_order(spec: Spec, predictions: Predictions, model: str) -> tuple[str, ...] | None:
    """The spec's order, or else from the lowest mean prediction to the highest."""
    if model not in spec.grade_columns:
        return None
    grades = predictions.labels[spec.grade_columns[model]]
    if spec.bins.order:
        if unlisted := [g for g in grades.levels if fold(g) not in map(fold, spec.bins.order)]:
            raise spec.error(f"add the baseline's grade '{unlisted[0]}'", "bins", "order")
        return spec.bins.order
    if (count := len(grades.levels)) > MAX_BINS:
        cause = f"the column has {count:,} grades and the limit is {MAX_BINS}"
        raise spec.error(f"{cause}. Use 'quantiles' or 'edges'", "bins", "grades")
    key = min(key for key in spec.forecasts if key[0] == model)
    means = np.bincount(grades.codes, predictions.values[key]) / np.bincount(grades.codes)
    return tuple(grades.levels[i] for i in np.argsort(means, kind="stable"))


def bin_codes(
    spec: Spec, protocol: Protocol, predictions: Predictions, model: str, target: Target
) -> NDArray[np.int8]:
    if edges := protocol.forecast(model, target).edges:
        return bin_by_edges(predictions.values[model, target], edges)
    grades = predictions.labels[spec.grade_column(model)]
    return in_order(grades, protocol.grades_of(model, target)).codes.astype(np.int8)
