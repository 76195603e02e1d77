"""Counts and follow-up."""

import numpy as np

from reporter.analysis.cells import Cell, Forecast
from reporter.analysis.registry import Scope, always, metric, numeric, probability, timed
from reporter.spec.outcome import TimedOutcome
from reporter.stats import follow_up
from reporter.stats.censoring import runs
from reporter.stats.estimate import Flags

_EVERYWHERE = Scope.GROUPS_AND_BINS


@metric("Cases", "Rows analysed.", of="cell", applies=always, unit="count", scope=_EVERYWHERE)
def n(cell: Cell) -> float:
    return len(cell.sample)


@metric(
    "Events",
    "Cases seen to have the event; with a horizon, to have it first and by then.",
    of="cell",
    applies=probability,
    unit="count",
    scope=_EVERYWHERE,
)
def events(cell: Cell) -> float:
    return cell.events


def competing_rows(cell: Cell) -> Flags:
    outcome = cell.spec.outcome
    assert cell.follow_up is not None and isinstance(outcome, TimedOutcome)
    rows: Flags = cell.follow_up.ended_by(outcome.horizon) & (cell.sample.response == 0)
    return rows


@metric(
    "Competing events",
    "Cases in which another event came first, by the horizon. Each is a known zero.",
    of="cell",
    applies=timed,
    unit="count",
)
def competing_events(cell: Cell) -> float:
    return int(np.count_nonzero(competing_rows(cell)))


@metric(
    "Censored",
    "Cases lost before the horizon. Their outcome is unknown, and weights stand in for them.",
    of="cell",
    applies=timed,
    unit="count",
)
def censored(cell: Cell) -> float:
    return cell.lost


@metric(
    "Event-free",
    "Cases followed to the horizon with no event: the number at risk at its end.",
    of="cell",
    applies=timed,
    unit="count",
)
def event_free(cell: Cell) -> float:
    return cell.non_events - competing_events(cell)


@metric(
    "Largest weight",
    "The largest censoring weight 1/G: how many cases one case can stand for.",
    of="cell",
    applies=timed,
)
def largest_weight(cell: Cell) -> float:
    return 1.0 if cell.sample.weight is None else float(cell.sample.weight.max())


@metric(
    "Longest supported horizon",
    "The latest time with enough cases still followed (caveats.min_at_risk) and no weight above "
    "the limit (caveats.max_weight), in every censoring stratum.",
    of="cell",
    applies=timed,
    unit="time",
)
def supported_horizon(cell: Cell) -> float:
    assert cell.follow_up is not None
    time, is_censored, limits = cell.follow_up.time, cell.follow_up.status == 0, cell.spec.caveats
    return min(
        follow_up.supported_horizon(
            time[rows], is_censored[rows], limits.min_at_risk, limits.max_weight
        )
        for rows in runs(cell.sample.stratum, len(time))
    )


def _bound(cell: Cell, events: int) -> float:
    cell.sample.require_cases()
    return events / len(cell.sample)


@metric(
    "Risk if no lost case had the event",
    "Events ÷ cases: the least that the risk can be, whatever caused the losses.",
    of="cell",
    applies=timed,
    unit="outcome",
)
def observed_least(cell: Cell) -> float:
    return _bound(cell, cell.events)


@metric(
    "Risk if every lost case had the event",
    "(Events + censored) ÷ cases: the most that the risk can be, whatever caused the losses.",
    of="cell",
    applies=timed,
    unit="outcome",
)
def observed_most(cell: Cell) -> float:
    return _bound(cell, cell.events + cell.lost)


@metric(
    "Exposure",
    "Σe, the summed exposure. Without an exposure column, e is 1 for each row.",
    of="cell",
    applies=numeric,
    unit="exposure",
    scope=_EVERYWHERE,
)
def exposure(cell: Cell) -> float:
    return cell.sample.total_exposure


@metric(
    "Cases with an outcome",
    "Rows whose outcome is not zero.",
    of="cell",
    applies=numeric,
    unit="count",
    scope=_EVERYWHERE,
)
def nonzero(cell: Cell) -> float:
    return int(np.count_nonzero(cell.sample.response))


@metric(
    "Distinct predictions",
    "How many different values the model predicts.",
    of="forecast",
    applies=always,
    scope=Scope.COHORT,
)
def distinct_predictions(forecast: Forecast) -> float:
    return forecast.ranks.distinct


@metric(
    "Predictions of 0 or 1",
    "Cases predicted to be impossible or certain.",
    of="forecast",
    applies=probability,
    unit="count",
    scope=Scope.COHORT,
)
def extreme_predictions(forecast: Forecast) -> float:
    return int(np.count_nonzero((forecast.predictions == 0) | (forecast.predictions == 1)))
