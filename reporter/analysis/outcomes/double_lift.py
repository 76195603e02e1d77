"""Two models in bands of the one ÷ the other: the data of the double lift and of dislocation."""

from collections.abc import Iterator
from math import nan

from reporter.analysis.cells import Forecast
from reporter.analysis.series import finite
from reporter.protocol.bins import bin_by_edges
from reporter.results.series import Series
from reporter.stats.arrays.branching import gathered, require
from reporter.stats.arrays.vectors import Floats, Integers
from reporter.stats.inference.intervals import ALPHA, Limits
from reporter.stats.reasons import Why


def double_lift(
    model: str, challenger: Forecast, first: Forecast, edges: tuple[float, ...]
) -> Iterator[Series]:
    codes = bin_by_edges(challenger.predictions / first.predictions, edges)
    bands, target = first.cells.cross(codes, len(edges) - 1), first.cell.target

    def series(part: str, values: Floats, *limits: Floats) -> Series:
        lower, upper = map(finite, limits) if limits else (None, None)
        return Series("double_lift", model, target, edges, finite(values), lower, upper, part)

    def observed(cells: Integers) -> list[Floats]:
        cell = first.cell.part(bands.select(cells))
        return _with_limits(cell.sample.observed.value, cell.observed_limits())

    def ratio(forecast: Forecast) -> Floats:
        def numbers(cells: Integers) -> list[Floats]:
            part = forecast.part(bands.select(cells))
            require(part.mean_prediction > 0, Why.PREDICTED_NOT_POSITIVE)
            return _with_limits(part.ratio.value, part.cell.ratio_limits(part))

        return gathered(numbers, bands.cells.count, 3)

    yield series("observed", *gathered(observed, bands.cells.count, 3))
    sample = first.sample.take(bands)
    for part, counts in (("n", sample.sizes), ("nonzero", sample.events)):
        yield Series("double_lift", model, target, edges, tuple(counts.tolist()), part=part)
    exposure = sample.total_exposure
    yield series("exposure_share", exposure / exposure.sum())
    totals = []
    for name, forecast in (("first", first), ("challenger", challenger)):
        own = 1 if sample.exposure is None else sample.exposure
        totals.append(total := sample.design.total(forecast.predictions.take(bands.rows) * own))
        yield series(name, total / exposure)
        yield series(f"{name}_share", total / total.sum())
        yield series(f"{name}_ratio", *ratio(forecast))
    yield series("change", totals[1] / totals[0])


def _with_limits(value: Floats, limits: Limits | None) -> list[Floats]:
    return [value, *(limits.at(ALPHA) if limits else [nan * value] * 2)]
