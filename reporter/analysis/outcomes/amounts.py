"""Amounts, for each row or for each unit of its exposure."""

from collections.abc import Iterator
from math import sqrt
from typing import TYPE_CHECKING

import numpy as np

from reporter.analysis.cells import LEAST_EVENTS_TO_FIT, Cell, Forecast
from reporter.analysis.outcomes.kind import OutcomeKind
from reporter.analysis.series import finite, ranking_shares
from reporter.analysis.value import Value, attempt, to_row
from reporter.protocol.bins import bin_by_edges
from reporter.results.key import Key
from reporter.results.series import Series
from reporter.spec.outcome import Target
from reporter.stats import intervals
from reporter.stats.amounts import Amounts
from reporter.stats.curve import SmoothCurve
from reporter.stats.design import Spread
from reporter.stats.heterogeneity import Tally
from reporter.stats.intervals import Limits, Z
from reporter.stats.links import LINKS
from reporter.stats.reasons import NotEstimable, Why
from reporter.stats.regression import Points
from reporter.stats.sample import Sample
from reporter.stats.vectors import Floats, Integers, split

if TYPE_CHECKING:
    from reporter.analysis.rows import AnalysedRows


class NumericOutcome(OutcomeKind):
    def sample(self, rows: "AnalysedRows", target: Target) -> tuple[Sample, None]:
        amount, exposure = rows.cohort.amount, rows.cohort.exposure
        assert amount is not None
        if cap := self.spec.outcome.row_cap:
            amount = np.minimum(amount, cap)
        rate = amount if exposure is None else amount / exposure
        return Sample(rate, rows.design, exposure), None

    def baseline(self, rows: "AnalysedRows", target: Target, sample: Sample) -> Floats:
        """The first model's amounts, unless exposure alone is the better guide."""
        exposure = np.ones(len(sample)) if sample.exposure is None else sample.exposure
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
            key=lambda b: Amounts(sample.amounts, b, sample.design).relative_variance,
        )

    def fates(self, rows: "AnalysedRows", horizon: float | None) -> Integers:
        return np.asarray(rows.cohort.amount == 0, np.int8)

    def observed_limits(self, cell: Cell) -> Limits | None:
        return _limits(cell, cell.sample.observed.spread, cell.cohort.dispersion)

    def residual_limits(self, forecast: Forecast) -> Limits | None:
        limits = _limits(forecast.cell, forecast.residual.spread, forecast.cohort.dispersion)
        return limits and limits.rescaled(1, -forecast.mean_prediction)

    def ratio_limits(self, forecast: Forecast) -> Limits | None:
        limits = _limits(forecast.cell, _ratio_spread(forecast), forecast.cohort.dispersion)
        return limits and limits.rescaled(1 / forecast.mean_prediction)

    def tally(self, forecast: Forecast) -> Tally | None:
        cell, observed = forecast.cell, forecast.sample.observed.value
        if cell.leaning and observed > 0:
            count = cell.leaning.as_count((_ratio_spread(forecast).se / observed) ** 2)
            return Tally(count, count * forecast.mean_prediction / observed) if count else None
        if cell.events or not (typical := _typical_amount(cell)):
            return None
        return Tally(0, forecast.mean_prediction * cell.sample.total_exposure / typical)

    def cases_and_controls(self, cell: Cell) -> tuple[Floats, Floats]:
        sample = cell.sample
        if sample.observed.value <= 0 or cell.lowest_response < 0:
            raise NotEstimable(Why.UNRANKABLE_AMOUNTS)
        return sample.weighted(sample.response), sample.weighted(np.ones(len(sample)))

    def ranking_series(self, model: str, forecast: Forecast) -> Series:
        grid, shares = ranking_shares(forecast)
        return Series("lorenz", model, forecast.cell.target, grid, finite(shares))

    def curve(self, forecast: Forecast, knots: tuple[float, ...]) -> SmoothCurve:
        cell, sample = forecast.cell, forecast.sample
        if cell.events < max(LEAST_EVENTS_TO_FIT, 2 * len(knots)):
            raise NotEstimable(Why.FEW_AMOUNTS)
        if forecast.link is LINKS["log"] and cell.lowest_response < 0:
            points = Points(
                forecast.predictions, sample.response, sample.design, sample.prior_weight
            )
            return SmoothCurve.fitted(LINKS["identity"], tuple(np.exp(knots).tolist()), points)
        return SmoothCurve.fitted(forecast.link, knots, forecast.points)

    def use_series(self, cell: Cell, forecasts: dict[str, Forecast]) -> Iterator[Series]:
        for model, forecast in forecasts.items():
            if forecast.fixed and (edges := forecast.fixed.ratio_edges):
                yield from self._double_lift(
                    model, forecast, forecasts[self.spec.primary_model], edges
                )

    def _double_lift(
        self, model: str, challenger: Forecast, first: Forecast, edges: tuple[float, ...]
    ) -> Iterator[Series]:
        def observed(cell: Cell) -> Value:
            return Value(cell.sample.observed.value, limits=self.observed_limits(cell))

        codes, target = (
            bin_by_edges(challenger.predictions / first.predictions, edges),
            first.cell.target,
        )
        parts: dict[str, list[float | None]] = {
            "n": [],
            "nonzero": [],
            "first": [],
            "challenger": [],
        }
        seen = []
        for rows in split(codes, len(edges) - 1):
            cell = first.cell.part(rows)
            seen.append(to_row(Key(), "", attempt(observed, cell)))
            parts["n"].append(len(rows))
            parts["nonzero"].append(cell.events)
            for name, forecast in (("first", first), ("challenger", challenger)):
                parts[name].append(forecast.part(cell, rows).mean_prediction if len(rows) else None)
        y, lower, upper = zip(*((row.estimate, row.lower, row.upper) for row in seen), strict=True)
        yield Series("double_lift", model, target, edges, y, lower, upper, "observed")
        for name, values in parts.items():
            yield Series("double_lift", model, target, edges, tuple(values), part=name)

    def projected_width(self, mean: float, size: float) -> float:
        dispersion = self.spec.assume.dispersion
        if dispersion is None and not self.spec.outcome.counts_events:
            raise NotEstimable(Why.DISPERSION_UNKNOWN)
        return 2 * Z * sqrt((dispersion or 1) / (size * mean))


def _ratio_spread(forecast: Forecast) -> Spread:
    """On the scale of the observed value."""
    spread = forecast.ratio.spread
    return spread._replace(se=spread.se * forecast.mean_prediction)


def _typical_amount(cell: Cell) -> float:
    """The whole cohort's variance over its mean; 0 unless its amounts are mostly positive."""
    cohort = cell.cohort
    return cohort.dispersion / cohort.sample.mean_response if cohort.scatter else 0.0


def _limits(cell: Cell, spread: Spread, dispersion: float) -> Limits | None:
    """For the observed value. `dispersion` is the cohort's, for a cell with none of its own."""
    value, exposure, scatter = (
        cell.sample.observed.value,
        cell.sample.total_exposure,
        cell.cohort.scatter,
    )
    limits = None
    if cell.leaning and value > 0:
        return cell.leaning.limits(value, spread.se)
    if not cell.events and (typical := _typical_amount(cell)):
        limits = intervals.none_seen(typical, exposure)
    elif cell.events and spread.se:
        limits = intervals.skew_corrected(value, spread)
    elif dispersion > (1e-12 * cell.cohort.sample.mean_response) ** 2 and cell.cohort.events:
        limits = intervals.wald(value, Spread(sqrt(dispersion / exposure)))
    return limits.without_upper() if limits and scatter and not scatter.has_upper_limit else limits
