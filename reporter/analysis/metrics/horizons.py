"""Scores over all the horizons together."""

from dataclasses import dataclass

import numpy as np

from reporter.analysis.cells import Forecast
from reporter.analysis.metrics.definition import metric, on_request
from reporter.analysis.rows import AnalysedRows
from reporter.analysis.value import Value, skewed
from reporter.results.metric import Discloses, Role
from reporter.spec.base import REFERENCE
from reporter.spec.outcome import Target
from reporter.stats.arrays.vectors import Floats, Integers
from reporter.stats.inference.design import Design
from reporter.stats.inference.estimate import Estimate
from reporter.stats.reasons import NotEstimable, Reason


@dataclass
class OverTime:
    """One model's Brier scores and their influence, as a weighted sum over the horizons."""

    design: Design
    influence: Floats
    value: float = 0.0
    horizons: int = 0
    lacking: Reason | None = None  # why some horizon has no score

    def add(self, forecast: Forecast, order: Integers | slice, weight: float) -> None:
        self.horizons += 1
        self.lacking = self.lacking or forecast.lacking
        try:
            score = forecast.squared_error * weight
        except NotEstimable as error:
            self.lacking = error.reason
        else:
            self.value += score.value.item()
            self.influence[order] += score.influence()


def scores_over_time(rows: AnalysedRows) -> dict[str, dict[str, OverTime]]:
    """Integrate by the trapezoid rule, by event and then by each model that has every horizon."""
    spec, times = rows.spec, sorted(filter(None, rows.spec.outcome.horizons))
    gaps = np.diff([times[0], *times, times[-1]])
    weights = (gaps[:-1] + gaps[1:]) / (2 * gaps.sum())
    found: dict[str, dict[str, OverTime]] = {event: {} for event in spec.events}
    for time, weight in zip(times, weights.tolist(), strict=True):
        for event, own in found.items():
            arranged = rows.arranged(target := Target(event, time))
            forecasts = arranged.whole.forecasts | arranged.whole.unbinned
            if isinstance(constant := spec.reference_for(target), float):
                forecasts[REFERENCE] = Forecast(arranged.whole.cell, np.full(len(rows), constant))
            for name, forecast in forecasts.items():
                if not forecast.is_score:
                    total = own.setdefault(name, OverTime(rows.design, np.zeros(len(rows))))
                    total.add(forecast, arranged.order, weight)
    return {
        event: {name: total for name, total in own.items() if total.horizons == len(times)}
        for event, own in found.items()
    }


@metric(
    "Integrated Brier score",
    "The mean of the Brier score from the earliest horizon to the latest, by the trapezoid rule "
    "on the plan’s horizons. A case’s influence is the same mean of its influences. Hall's "
    "interval (1992).",
    of="horizons",
    applies=lambda spec: len(spec.outcome.horizons) > 1,
    featured=on_request("integrated_brier", "clinical"),
    is_costly=True,
    discloses=Discloses.PATTERN,
    source="Graf and others 1999",
    roles=(Role.OVER_HORIZONS,),
    ideal="lower",
    bounds=(0, 1),
    paired=True,
    baselines=(REFERENCE,),
)
def integrated_brier(total: OverTime) -> Value:
    if total.lacking:
        raise NotEstimable(*total.lacking)
    return skewed(Estimate.of(np.array([total.value]), total.influence, total.design))
