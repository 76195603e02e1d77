"""What metrics are computed on: a cell of rows, a model's forecast in it, a decision from that."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from reporter.protocol.plan import FixedForecast
from reporter.spec.model import Spec
from reporter.spec.outcome import Target
from reporter.stats import scoring
from reporter.stats.amounts import Amounts, Leaning, Scatter
from reporter.stats.censoring.follow_up import FollowUp
from reporter.stats.curve import SmoothCurve
from reporter.stats.estimate import Estimate
from reporter.stats.intervals import Interval, Limits
from reporter.stats.lazy import lazy
from reporter.stats.links import LINKS, Link, margin_for
from reporter.stats.ranking import Ranks
from reporter.stats.reasons import NotEstimable, Reason, Why
from reporter.stats.regression import Points
from reporter.stats.sample import Sample
from reporter.stats.vectors import Flags, Floats, Integers

if TYPE_CHECKING:
    from reporter.analysis.outcomes.kind import OutcomeKind

# A regression on fewer events, or fewer non-events, than this gives intervals that mislead.
LEAST_EVENTS_TO_FIT = 5
_POSITIVE_TO_NEGATIVE = 5


@dataclass(frozen=True)
class Cell:
    """One target in a group or bin."""

    kind: "OutcomeKind"
    target: Target
    sample: Sample
    parent: "Cell | None" = None
    baseline: Floats | None = None  # of amounts: what each row's is expected to be in proportion to
    stake: Floats | None = None  # of a risk: each row's exposure

    def part(self, rows: Integers) -> "Cell":
        baseline, stake = (None if x is None else x.take(rows) for x in (self.baseline, self.stake))
        return Cell(self.kind, self.target, self.sample.take(rows), self, baseline, stake)

    @property
    def spec(self) -> Spec:
        return self.kind.spec

    @property
    def cohort(self) -> "Cell":
        return self.parent.cohort if self.parent else self

    @property
    def follow_up(self) -> FollowUp:
        assert self.sample.censoring is not None
        return self.sample.censoring.follow_up

    @lazy
    def events(self) -> int:
        """Or, of amounts, those other than zero."""
        return int(np.count_nonzero(self.sample.response))

    @property
    def non_events(self) -> int:
        return len(self.sample) - self.events - self.sample.lost

    @property
    def competing(self) -> Flags:
        """The rows in which another event came first, by the horizon."""
        rows: Flags = self.follow_up.ended_by(self.follow_up.horizon) & (self.sample.response == 0)
        return rows

    @lazy
    def response_ranks(self) -> Ranks:
        return Ranks.of(self.sample.response)

    @lazy
    def lowest_response(self) -> float:
        return float(self.sample.response.min())

    @lazy
    def dispersion(self) -> float:
        return dispersion(self.sample, self.sample.mean_response)

    @lazy
    def amounts(self) -> Amounts | None:
        """None unless some are positive and, beside those, few or none are negative."""
        seen = self.sample.amounts
        if (
            self.baseline is None
            or not seen.sum() > -_POSITIVE_TO_NEGATIVE * seen.clip(max=0).sum()
        ):
            return None
        return Amounts(seen, self.baseline, self.sample.design)

    @lazy
    def scatter(self) -> Scatter | None:
        """Of the whole cohort's cell."""
        return Scatter(self.amounts, self.spec.outcome.row_cap) if self.amounts else None

    @lazy
    def leaning(self) -> Leaning | None:
        scatter = self.cohort.scatter
        return Leaning(self.amounts, scatter) if scatter and self.amounts else None

    def require_both_classes(self, least: int = 1) -> None:
        _ = self.sample.weight  # an empty cell or short follow-up is the better reason
        for count, none, few in (
            (self.events, Why.NO_EVENTS, Why.FEW_EVENTS),
            (self.non_events, Why.NO_NON_EVENTS, Why.FEW_NON_EVENTS),
        ):
            if count < least:
                raise NotEstimable(few, least) if count else NotEstimable(none)


def dispersion(sample: Sample, fitted: Floats | float) -> float:
    """The variance of the amount about `fitted` rates, for each unit of exposure."""
    error = (sample.response - fitted) * (1 if sample.exposure is None else sample.exposure)
    return sample.design.total(error * error) / sample.total_exposure


@dataclass(frozen=True)
class Forecast:
    """One model's predictions for the rows of a cell."""

    cell: Cell
    predictions: Floats
    fixed: FixedForecast | None = None  # None for the reference and treat_all
    bins: Integers | None = None
    parent: "Forecast | None" = None
    rows: Integers | None = None  # within the parent
    is_score: bool = False  # it only ranks
    lacking: Reason | None = None  # why its predictions only stand in for the real ones

    def part(self, cell: Cell, rows: Integers, bins: bool = False) -> "Forecast":
        kept = self.bins.take(rows) if bins and self.bins is not None else None
        return Forecast(
            cell,
            self.predictions.take(rows),
            self.fixed,
            kept,
            self,
            rows,
            self.is_score,
            self.lacking,
        )

    @property
    def sample(self) -> Sample:
        return self.cell.sample

    @property
    def cohort(self) -> "Forecast":
        return self.parent.cohort if self.parent else self

    @lazy
    def predicted(self) -> Estimate:
        return self.sample.prior_mean(self.predictions)

    @property
    def mean_prediction(self) -> float:
        return self.predicted.value

    @lazy
    def span(self) -> Interval:
        self.sample.require_cases()
        return float(self.predictions.min()), float(self.predictions.max())

    @lazy
    def squared_error(self) -> Estimate:
        return self.sample.mean(scoring.squared(self.sample.response, self.predictions))

    @lazy
    def ratio(self) -> Estimate:
        return self.sample.observed / self.predicted

    @lazy
    def residual(self) -> Estimate:
        return self.sample.observed - self.predicted

    @lazy
    def dispersion(self) -> float:
        observed, predicted = self.sample.mean_response, self.mean_prediction
        level = observed / predicted if self.span[0] > 0 else 1
        return dispersion(self.sample, self.predictions * level)

    @lazy
    def ranks(self) -> Ranks:
        if self.parent is None:
            return Ranks.of(self.predictions)
        ranks = self.parent.ranks
        return ranks if self.rows is None else ranks.take(self.rows).without_gaps()

    @lazy
    def ordered(self) -> Floats:
        return np.sort(self.predictions)

    @lazy
    def margin(self) -> float:
        """How far inside the fits take a risk of 0 or 1 to be."""
        return margin_for(self.predictions) if self.cell.spec.is_probability else 0.0

    @property
    def link(self) -> Link:
        assert self.fixed is not None
        return LINKS[self.fixed.link].inside(self.cohort.margin)

    @lazy
    def prediction_variance(self) -> float:
        centred = self.predictions - self.mean_prediction
        return self.sample.prior_mean(centred * centred).value

    @lazy
    def linear_slope(self) -> float:
        """Of the response on the predictions, by least squares."""
        sample = self.sample
        centred = sample.weighted(sample.response - sample.mean_response)
        return (
            float(centred.dot(self.predictions)) / len(sample) / (self.prediction_variance or inf)
        )

    @lazy
    def points(self) -> Points:
        """What the calibration regressions fit."""
        sample, x = self.sample, self.link.transform(self.predictions)
        return Points(x, sample.pseudo_values, sample.design, sample.prior_weight)

    def require_spread(self) -> None:
        if self.span[0] == self.span[1]:
            raise NotEstimable(Why.SAME_PREDICTIONS)

    @lazy
    def curve(self) -> SmoothCurve:
        assert self.fixed is not None
        self.require_spread()
        return self.cell.kind.curve(self, self.fixed.knots)

    @lazy
    def curve_errors(self) -> list[tuple[float, Limits]]:
        curve, ordered = self.curve, self.ordered
        errors = curve.errors(ordered)
        return list(zip(errors.tolist(), curve.error_limits(ordered, errors), strict=True))


@dataclass(frozen=True)
class Decision:
    """Acting on the rows whose prediction is at least the threshold."""

    forecast: Forecast
    threshold: float

    @lazy
    def flags(self) -> Flags:
        self.forecast.sample.require_cases()
        return self.forecast.predictions >= self.threshold

    @lazy
    def flagged(self) -> Estimate:
        if (count := np.count_nonzero(self.flags)) in (0, len(self.flags)):
            return Estimate(count / len(self.flags))
        return self.forecast.sample.prior_mean(self.flags.astype(np.float64))

    @lazy
    def true_positive(self) -> Estimate:
        return self.forecast.sample.share_with_event(self.flags)

    @lazy
    def false_negative(self) -> Estimate:
        return self.forecast.sample.share_with_event(~self.flags)

    @property
    def false_positive(self) -> Estimate:
        return self.flagged - self.true_positive

    @property
    def true_negative(self) -> Estimate:
        return (1 - self.flagged) - self.false_negative


@dataclass(frozen=True)
class Group:
    """The whole cohort or one level, for one target."""

    cell: Cell
    forecasts: dict[str, Forecast]  # by model
    unbinned: dict[str, Forecast]  # later scores, and a reference that is a column

    def with_forecasts(self, cell: Cell, change: Callable[[Forecast], Forecast]) -> "Group":
        both = self.forecasts, self.unbinned
        return Group(cell, *({name: change(f) for name, f in some.items()} for some in both))

    def part(self, rows: Integers) -> "Group":
        cell = self.cell.part(rows)
        return self.with_forecasts(cell, lambda forecast: forecast.part(cell, rows, bins=True))
