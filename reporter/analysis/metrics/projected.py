"""What to expect of a cell if the predictions are right. These need no outcome."""

from functools import partial
from math import expm1, log1p
from typing import NamedTuple

from reporter.analysis.metrics.definition import always, metric, probability
from reporter.analysis.outcomes import OutcomeKind
from reporter.results.metric import Discloses, Role
from reporter.results.table import Row
from reporter.stats.reasons import NotEstimable, Why

_projected = partial(metric, of="projection", discloses=Discloses.SIZE, can_be_judged=False)


class PlannedCell(NamedTuple):
    kind: OutcomeKind
    predicted: Row
    size: float | None  # cases, or exposure
    inflation: float  # of its variance

    def mean_and_size(self) -> tuple[float, float]:
        if self.predicted.estimate is None:
            raise NotEstimable(*self.predicted.why)
        if self.size is None:
            raise NotEstimable(Why.EXPOSURE_UNKNOWN)
        return self.predicted.estimate, self.size


@_projected(
    "Expected events",
    "Σp, the sum of the predicted risks.",
    particulars=(("timed", "Less those that the assumed losses to follow-up would hide."),),
    applies=probability,
    roles=(Role.EXPECTED_EVENTS,),
    places=1,
)
def expected_events(cell: PlannedCell) -> float:
    mean, size = cell.mean_and_size()
    spec, horizon = cell.kind.spec, cell.predicted.key.horizon
    if not (horizon and spec.assume.lost):
        return mean * size
    # Losses come at one rate, and events evenly up to the horizon.
    losses = -log1p(-spec.assume.lost) * horizon / max(filter(None, spec.outcome.horizons))
    return mean * size * -expm1(-losses) / losses


@_projected(
    "Width of {ratio} interval",
    "The upper limit less the lower, if the observed value were to equal the predicted one.",
    applies=always,
    roles=(Role.PROJECTED_WIDTH,),
    places=2,
)
def projected_oe_width(cell: PlannedCell) -> float:
    mean, size = cell.mean_and_size()
    if mean <= 0:
        raise NotEstimable(Why.PREDICTED_NOT_POSITIVE)
    return cell.kind.projected_width(mean, size / cell.inflation)
