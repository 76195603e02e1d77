"""Amounts, for each row or for each unit of its exposure."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import nan, sqrt
from typing import Self

import numpy as np

from reporter.analysis.cells import LEAST_EVENTS_TO_FIT, Cell, Forecast
from reporter.analysis.outcomes.kind import OutcomeKind, Rows
from reporter.analysis.series import finite
from reporter.protocol.bins import bin_by_edges
from reporter.results.series import Series
from reporter.spec.outcome import Target
from reporter.stats.arrays.branching import alike, gathered, require
from reporter.stats.arrays.lazy import lazy
from reporter.stats.arrays.partition import Selection
from reporter.stats.arrays.vectors import Floats, Integers
from reporter.stats.calibration.curve import SmoothCurve
from reporter.stats.calibration.links import LINKS
from reporter.stats.calibration.regression import Points
from reporter.stats.comparison.heterogeneity import Tally
from reporter.stats.inference import intervals
from reporter.stats.inference.amounts import Amounts, CellAmounts, CohortAmounts
from reporter.stats.inference.design import Spread
from reporter.stats.inference.intervals import ALPHA, Limits, Z
from reporter.stats.reasons import NotEstimable, Why
from reporter.stats.sample import Sample

_POSITIVE_TO_NEGATIVE = 5


class NumericOutcome(OutcomeKind):
    def cell(self, rows: Rows, target: Target) -> tuple[Cell, slice]:
        amount, exposure = rows.cohort.amount, rows.cohort.exposure
        assert amount is not None
        if cap := self.spec.outcome.row_cap:
            amount = np.minimum(amount, cap)
        sample = Sample(amount if exposure is None else amount / exposure, rows.design, exposure)
        baseline = self._baseline(rows, target, sample)
        return AmountCell(self.spec, target, sample, baseline=baseline), slice(None)

    def _baseline(self, rows: Rows, target: Target, sample: Sample) -> Floats:
        """Take the first model's amounts, unless exposure alone is the better guide."""
        exposure = np.ones(len(rows)) if sample.exposure is None else sample.exposure
        if self.spec.primary_model in self.spec.scores:
            return exposure
        predicted = rows.predictions(self.spec.primary_model, target) * exposure
        if (
            predicted.min() < 0
            or not (predicted[sample.response != 0] > 0).all()
            or not predicted.any()
        ):
            return exposure
        return min(
            predicted,
            exposure,
            key=lambda b: Amounts(sample.amounts, b, sample.design).relative_variance.item(),
        )

    def fates(self, rows: Rows, horizon: float | None) -> Integers:
        return np.asarray(rows.cohort.amount == 0, np.int8)

    def projected_width(self, mean: float, size: float) -> float:
        dispersion = self.spec.assume.dispersion
        if dispersion is None and not self.spec.outcome.counts_events:
            raise NotEstimable(Why.DISPERSION_UNKNOWN)
        return 2 * Z * sqrt((dispersion or 1) / (size * mean))


@dataclass
class AmountCell(Cell):
    baseline: Floats | None = None  # what each row's amount is expected to be in proportion to

    def part(self, chosen: Selection) -> Self:
        part = super().part(chosen)
        part.baseline = None if self.baseline is None else self.baseline.take(chosen.rows)
        return part

    @lazy
    def _dispersion(self) -> Floats:
        return self.sample.dispersion(self.sample.cells.repeat(self.sample.mean_response))

    @lazy
    def _amounts(self) -> Amounts | None:
        """None unless some are positive and, beside those, few or none are negative."""
        seen, cells = self.sample.amounts, self.sample.cells
        is_positive = cells.sum(seen) > -_POSITIVE_TO_NEGATIVE * cells.sum(np.minimum(seen, 0))
        if self.baseline is None or not alike(is_positive):
            return None
        return Amounts(seen, self.baseline, self.sample.design)

    @lazy
    def _as_cohort(self) -> CohortAmounts | None:
        return CohortAmounts(self._amounts, self.spec.outcome.row_cap) if self._amounts else None

    @lazy
    def _beside_cohort(self) -> CellAmounts | None:
        """None unless the cell's total is positive, and so is the cohort's."""
        cohort = self.cohort._as_cohort
        if cohort and self._amounts and alike(self.sample.observed.value > 0):
            return CellAmounts(self._amounts, cohort)
        return None

    @property
    def _typical_amount(self) -> float:
        """The whole cohort's variance over its mean; 0 unless its amounts are mostly positive."""
        cohort = self.cohort
        return (cohort._dispersion / cohort.sample.mean_response).item() if cohort._as_cohort else 0

    def _limits(self, spread: Spread, dispersion: Floats) -> Limits | None:
        """Give the observed value's limits. With no spread, a cell takes this `dispersion`."""
        value, exposure, cohort = (
            self.sample.observed.value,
            self.sample.total_exposure,
            self.cohort,
        )
        if self._beside_cohort:
            return self._beside_cohort.limits(value, spread.se)
        if not alike(self.events > 0) and self._typical_amount:
            return self.loss_limits(intervals.none_seen(self._typical_amount, exposure))
        if alike((self.events > 0) & (spread.se > 0)):
            return self.loss_limits(intervals.skew_corrected(value, spread))
        if dispersion > (1e-12 * cohort.sample.mean_response) ** 2 and cohort.events:
            return self.loss_limits(intervals.wald(value, Spread(np.sqrt(dispersion / exposure))))
        return None

    def loss_limits(self, limits: Limits) -> Limits:
        """Drop the upper limit if the mean has none: a loss grows at least as the amount does."""
        cohort = self.cohort._as_cohort
        return limits.without_upper() if cohort and not cohort.has_upper_limit else limits

    def observed_limits(self) -> Limits | None:
        return self._limits(self.sample.observed.spread, self.cohort._dispersion)

    def residual_limits(self, forecast: Forecast) -> Limits | None:
        limits = self._limits(forecast.residual.spread, forecast.cohort.dispersion)
        return limits and limits.rescaled(1, -forecast.mean_prediction)

    def ratio_limits(self, forecast: Forecast) -> Limits | None:
        limits = self._limits(_ratio_spread(forecast), forecast.cohort.dispersion)
        return limits and limits.rescaled(1 / forecast.mean_prediction)

    def tally(self, forecast: Forecast) -> Tally | None:
        observed, predicted = self.sample.observed.value, forecast.mean_prediction
        if self._beside_cohort:
            count = self._beside_cohort.as_count((_ratio_spread(forecast).se / observed) ** 2)
            is_told = alike(np.isfinite(count) & (count > 0))
            return Tally(count, count * predicted / observed) if is_told else None
        if alike(self.events > 0) or not self._typical_amount:
            return None
        return Tally(0, predicted * self.sample.total_exposure / self._typical_amount)

    def cases_and_controls(self) -> tuple[Floats, Floats]:
        sample = self.sample
        require((sample.observed.value > 0) & (self.lowest_response >= 0), Why.UNRANKABLE_AMOUNTS)
        return sample.weighted(sample.response), sample.weighted(np.ones(sample.cells.rows))

    def curve(self, forecast: Forecast, knots: tuple[float, ...]) -> SmoothCurve:
        sample = self.sample
        require(self.events >= max(LEAST_EVENTS_TO_FIT, 2 * len(knots)), Why.FEW_AMOUNTS)
        if forecast.link is LINKS["log"] and alike(self.lowest_response < 0):
            points = Points(
                forecast.predictions, sample.response, sample.design, sample.prior_weight
            )
            return SmoothCurve.fitted(LINKS["identity"], tuple(np.exp(knots).tolist()), points)
        return SmoothCurve.fitted(forecast.link, knots, forecast.points)

    def ranking_series(self, model: str, grid: Floats, shares: Floats) -> Series:
        return Series("lorenz", model, self.target, tuple(grid.tolist()), finite(shares))

    def use_series(self, forecasts: dict[str, Forecast]) -> Iterator[Series]:
        for model, forecast in forecasts.items():
            if forecast.fixed and (edges := forecast.fixed.ratio_edges):
                yield from _double_lift(model, forecast, forecasts[self.spec.primary_model], edges)


def _ratio_spread(forecast: Forecast) -> Spread:
    """Give the ratio's spread, on the scale of the observed value."""
    spread = forecast.ratio.spread
    return spread._replace(se=spread.se * forecast.mean_prediction)


def _double_lift(
    model: str, challenger: Forecast, first: Forecast, edges: tuple[float, ...]
) -> Iterator[Series]:
    codes, target = (
        bin_by_edges(challenger.predictions / first.predictions, edges),
        first.cell.target,
    )
    bands = first.cells.cross(codes, len(edges) - 1)

    def numbers(cells: Integers) -> list[Floats]:
        cell = first.cell.part(chosen := bands.select(cells))
        means = [each.part(chosen, cell).mean_prediction for each in (first, challenger)]
        observed, limits = cell.sample.observed.value, cell.observed_limits()
        return [*means, observed, *(limits.at(ALPHA) if limits else [nan * observed] * 2)]

    *means, observed, lower, upper = map(finite, gathered(numbers, bands.cells.count, 5))
    yield Series("double_lift", model, target, edges, observed, lower, upper, "observed")
    nonzero = bands.cells.count_nonzero(first.sample.response.take(bands.rows))
    counts = tuple(bands.cells.sizes.tolist()), tuple(nonzero.tolist())
    for name, values in zip(
        ("n", "nonzero", "first", "challenger"), (*counts, *means), strict=True
    ):
        yield Series("double_lift", model, target, edges, values, part=name)
