"""Follow-up: who was lost, who stayed free of every event, and whether losses were even."""

from dataclasses import dataclass, replace

import numpy as np

from reporter.analysis.cells import Cell
from reporter.analysis.metrics.definition import metric, timed
from reporter.analysis.metrics.level import observed_value
from reporter.analysis.value import Value
from reporter.results.metric import Discloses, Role
from reporter.stats.censoring import adequacy
from reporter.stats.lazy import lazy
from reporter.stats.reasons import NotEstimable, Why
from reporter.stats.vectors import Floats, Integers

_FOLLOW_UP = {"applies": timed, "discloses": Discloses.FOLLOW_UP}
_COUNT = _FOLLOW_UP | {"of": "cell", "unit": "count"}
_EXTREME = {
    "of": "cell",
    "applies": timed,
    "unit": "outcome",
    "is_exact": True,
    "roles": (Role.EXTREMES,),
}


@metric(
    "Competing events",
    "Cases in which another event came first, by the horizon. Each is a known zero.",
    roles=(Role.COMPETING,),
    **_COUNT,
)
def competing_events(cell: Cell) -> float:
    return int(np.count_nonzero(cell.competing))


@metric(
    "Censored",
    "Cases lost before the horizon. Their outcome is unknown, and weights stand in for them.",
    roles=(Role.LOST, Role.FOLLOW_UP),
    **_COUNT,
)
def censored(cell: Cell) -> float:
    return cell.sample.lost


@metric(
    "Event-free",
    "Cases followed to the horizon with no event: the number at risk at its end.",
    roles=(Role.FOLLOW_UP,),
    **_COUNT,
)
def event_free(cell: Cell) -> float:
    return cell.non_events - int(np.count_nonzero(cell.competing))


@metric(
    "Largest weight",
    "The largest censoring weight 1/G: how many cases one case can stand for.",
    of="cell",
    roles=(Role.FOLLOW_UP,),
    places=2,
    is_exact=True,
    **_FOLLOW_UP,
)
def largest_weight(cell: Cell) -> float:
    return cell.sample.largest_censoring_weight


@metric(
    "Longest supported horizon",
    "The latest time with enough cases still followed (caveats.min_at_risk) and no weight above "
    "the limit (caveats.max_weight), in each of any censoring strata that the plan names.",
    of="cell",
    roles=(Role.FOLLOW_UP,),
    unit="time",
    is_exact=True,
    **_FOLLOW_UP,
)
def supported_horizon(cell: Cell) -> float:
    cell.sample.require_cases()
    censoring = (cell.sample if cell.spec.strata else cell.sample.unstratified).censoring
    assert censoring is not None
    time, is_censored, limits = (
        censoring.follow_up.time,
        censoring.follow_up.status == 0,
        cell.spec.caveats,
    )
    return min(
        adequacy.supported_horizon(
            time[rows], is_censored[rows], limits.min_at_risk, limits.max_weight
        )
        for rows in censoring.planned_strata()
    )


@metric(
    "Risk if no lost case had the event",
    "Events ÷ cases: the least that the risk can be, whatever caused the losses.",
    heading="If none of the lost had it",
    discloses=Discloses.TOTALS,
    **_EXTREME,
)
def observed_least(cell: Cell) -> float:
    return cell.sample.prior_mean(cell.sample.response).value


@metric(
    "Risk if every lost case had the event",
    "(Events + censored) ÷ cases: the most that the risk can be, whatever caused the losses.",
    heading="If all of the lost had it",
    discloses=Discloses.FOLLOW_UP,
    **_EXTREME,
)
def observed_most(cell: Cell) -> float:
    return cell.sample.prior_mean(cell.sample.response + cell.follow_up.lost).value


_REMAINDER = {
    "applies": timed,
    "unit": "outcome",
    "roles": (Role.EVENT_FREE,),
    "can_be_judged": False,
}


@metric(
    "{predicted} event-free",
    "The mean of 1 − the sum of a model's predicted risks, for a model that predicts every event.",
    of="model_remainder",
    discloses=Discloses.SIZE,
    **_REMAINDER,
)
def predicted_event_free(risks: list[float | None]) -> float:
    """`risks` has the model's mean for every event."""
    if None in risks:
        raise NotEstimable(Why.UNPREDICTED_EVENT)
    return max(1 - sum(filter(None, risks)), 0.0)


@metric(
    "{observed} event-free",
    "The Kaplan-Meier chance of no event of any kind by the horizon. Its interval is built as for "
    "an observed risk.",
    of="remainder",
    discloses=Discloses.FOLLOW_UP,
    source="Kaplan and Meier 1958",
    **_REMAINDER,
)
def observed_event_free(cell: Cell) -> Value:
    follow_up = cell.follow_up
    is_free = ~(follow_up.lost | follow_up.ended_by(follow_up.horizon))
    sample = replace(cell.sample, response=is_free.astype(np.float64))
    return observed_value(Cell(cell.kind, cell.target, sample))


@metric(
    "Median follow-up",
    "The time by which half would have been censored, had no event come first.",
    of="remainder",
    applies=lambda spec: timed(spec) and bool(spec.describe),
    discloses=Discloses.SIZE,
    source="Schemper and Smith 1996",
    roles=(Role.MEDIAN_FOLLOW_UP,),
    unit="time",
    is_exact=True,
    can_be_judged=False,
)
def median_follow_up(cell: Cell) -> float:
    sample = cell.sample.unstratified
    assert sample.censoring is not None
    return adequacy.median_follow_up(sample.censoring.follow_up, sample.design.weights)


@dataclass(frozen=True)
class Losses:
    """The whole cohort's, and what a log-rank test expects of each row."""

    cell: Cell

    @lazy
    def expected(self) -> Floats:
        assert self.cell.sample.censoring is not None
        return self.cell.sample.censoring.expected_losses()


@dataclass(frozen=True)
class LossesBy:
    """Divided by a subgroup's levels, or by a model's bins."""

    losses: Losses
    codes: Integers

    @lazy
    def comparison(self) -> tuple[float, float]:
        cell = self.losses.cell
        return adequacy.compare_losses(
            cell.follow_up.lost, self.losses.expected, self.codes, cell.sample.design
        )


_LOSS_TEST = _FOLLOW_UP | {"of": "losses", "roles": (Role.LOSS_TESTS,), "can_be_judged": False}


@metric(
    "Censoring ratio",
    "The highest rate of loss ÷ the lowest, each as (lost + ½) ÷ expected, among a subgroup's "
    "levels or a model's bins. Those that expect under five losses are left out.",
    heading="Highest ÷ lowest rate of loss",
    places=2,
    **_LOSS_TEST,
)
def censoring_ratio(losses: LossesBy) -> float:
    return losses.comparison[1]


@metric(
    "Uneven censoring p-value",
    "A log-rank test that cases are lost at the same rate in each of those, beyond what the "
    "model of censoring expects.",
    heading="p-value",
    unit="p_value",
    source="Mantel 1966",
    **_LOSS_TEST,
)
def censoring_p(losses: LossesBy) -> float:
    return losses.comparison[0]
