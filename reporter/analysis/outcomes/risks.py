"""Risks of an event that is known, for every row, to have happened or not."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from reporter.analysis.cells import LEAST_EVENTS_TO_FIT, Cell, Forecast
from reporter.analysis.outcomes.kind import NO_EVENT, UNPREDICTED_EVENT, OutcomeKind
from reporter.analysis.series import central_span, finite, ranking_shares
from reporter.results.series import Series
from reporter.spec.model import TREAT_ALL
from reporter.spec.outcome import Target
from reporter.stats.curve import SmoothCurve
from reporter.stats.heterogeneity import Tally
from reporter.stats.intervals import ALPHA, Limits, proportion
from reporter.stats.reasons import NotEstimable
from reporter.stats.sample import Sample
from reporter.stats.vectors import Floats, Integers

if TYPE_CHECKING:
    from reporter.analysis.rows import AnalysedRows

_DECISION_POINTS = 30
# With this many events, a cell's own design effect counts as much as the cohort's.
_HALF_CREDIBLE = 30


class Risks(OutcomeKind):
    def status_of(self, target: Target) -> int:
        return 1 + self.spec.outcome.event_names.index(str(target.event))

    def sample(self, rows: "AnalysedRows", target: Target) -> tuple[Sample, Integers | None]:
        response = np.asarray(rows.cohort.status == self.status_of(target), np.float64)
        return Sample(response, rows.design), None

    def fates(self, rows: "AnalysedRows", horizon: float | None) -> Integers:
        events = self.spec.events
        by_status = [len(events) + NO_EVENT] + [
            events.index(name) if name in events else len(events) + UNPREDICTED_EVENT
            for name in self.spec.outcome.event_names
        ]
        return np.array(by_status, np.int8).take(np.asarray(rows.cohort.status))

    def observed_limits(self, cell: Cell) -> Limits:
        return cell.sample.risk_limits()

    def residual_limits(self, forecast: Forecast) -> Limits:
        return self._given_predictions(forecast).rescaled(1, -forecast.mean_prediction)

    def ratio_limits(self, forecast: Forecast) -> Limits:
        return self._given_predictions(forecast).rescaled(1 / forecast.mean_prediction)

    def _given_predictions(self, forecast: Forecast) -> Limits:
        """For the observed risk. The predictions explain some of its variance."""
        sample, predicted = forecast.sample, forecast.mean_prediction
        if not (sample.observed.se and 0 < predicted < 1):
            return sample.risk_limits()
        # A lucky small sample must not look more precise than a right model would make it.
        explained = forecast.prediction_variance / _inflation(sample)
        if (
            sample.design.is_clustered
        ):  # where a cluster's predictions go together, they explain more
            explained = forecast.predicted.se**2 * sample.effective_size
        if_right = 1 - explained / (predicted * (1 - predicted))
        return sample.risk_limits(
            max((forecast.residual.se / sample.observed.se) ** 2, if_right, 0.1)
        )

    def tally(self, forecast: Forecast) -> Tally | None:
        """With the variance that it would have if its ratio were the whole cohort's."""
        cell, cohort = forecast.cell, forecast.cohort
        try:
            ratio, slope = cohort.sample.mean_response / cohort.mean_prediction, cohort.linear_slope
            usual = _inflation(cohort.sample)
        except NotEstimable:
            return None
        if cell.sample.lost != cohort.sample.lost:  # its own share of losses tells how it differs
            usual *= (_per_known(cell.sample) / _per_known(cohort.sample)) ** 0.5
        own = min(cell.events, cell.non_events)
        # A few rows cannot show how far their weights vary, so they borrow the cohort's variance.
        borrowed = max(usual, _inflation(cell.sample)) if cell.sample.lost else usual
        inflation = (own * _inflation(cell.sample) + _HALF_CREDIBLE * borrowed) / (
            own + _HALF_CREDIBLE
        )
        risk = min(ratio * forecast.mean_prediction, 0.99)
        explained = (
            forecast.prediction_variance * ratio * (2 * slope - ratio) / (risk * (1 - risk) or 1)
        )
        trials = len(cell.sample) / max(inflation - explained, 0.1 * inflation)
        return Tally(trials * cell.sample.observed.value, trials * forecast.mean_prediction, trials)

    def cases_and_controls(self, cell: Cell) -> tuple[Floats, Floats]:
        cell.require_both_classes()
        sample = cell.sample
        return sample.weighted(sample.response), sample.weighted(1 - sample.response)

    def ranking_series(self, model: str, forecast: Forecast) -> Series:
        grid, shares = ranking_shares(forecast)
        return Series("roc", model, forecast.cell.target, grid, finite(1 - shares[::-1]))

    def curve(self, forecast: Forecast, knots: tuple[float, ...]) -> SmoothCurve:
        forecast.cell.require_both_classes(LEAST_EVENTS_TO_FIT)
        return SmoothCurve.fitted(forecast.link, knots, forecast.points)

    def use_series(self, cell: Cell, forecasts: dict[str, Forecast]) -> Iterator[Series]:
        """Decision curves (Vickers and Elkin 2006)."""
        thresholds = self.spec.thresholds_for(cell.target)
        highest = max(*(central_span(f)[1] for f in forecasts.values()), *thresholds, 1e-6)
        grid = np.linspace(0, min(highest, max([0.95, *thresholds])), _DECISION_POINTS + 1)
        grid = np.union1d(grid, thresholds)
        predictions = {name: forecast.predictions for name, forecast in forecasts.items()}
        for model, values in (predictions | {TREAT_ALL: np.ones(len(cell.sample))}).items():
            benefit = tuple(_net_benefits(cell.sample, values, grid))
            yield Series("decision", model, cell.target, tuple(grid.tolist()), benefit)

    def projected_width(self, mean: float, size: float) -> float:
        low, high = proportion(mean, size).at(ALPHA)
        return (high - low) / mean


def _inflation(sample: Sample) -> float:
    """Of the risk's variance, by censoring and the design."""
    return len(sample) / sample.effective_size


def _per_known(sample: Sample) -> float:
    return len(sample) / (len(sample) - sample.lost)


def _net_benefits(sample: Sample, predictions: Floats, grid: Floats) -> Iterator[float | None]:
    """Each threshold flags some of those whom the last one flagged, so the rows only shrink."""
    share = 1.0
    for threshold in grid.tolist():
        if predictions.min(initial=1) < threshold:
            rows, weights = np.flatnonzero(predictions >= threshold), sample.design.weights
            share *= (len(rows) if weights is None else weights.take(rows).sum()) / len(sample)
            sample, predictions = sample.take(rows), predictions.take(rows)
        try:
            risk = sample.mean_response if len(sample) else 0.0
            yield share * (risk - threshold) / (1 - threshold)
        except NotEstimable:
            yield None
