"""One period of a standing plan, analysed wherever its file can be read."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from reporter.analysis.assess import assess_fully, versions
from reporter.analysis.computed import Computed, Measured
from reporter.analysis.cores import ONE_BLAS_THREAD
from reporter.analysis.criteria import judge
from reporter.analysis.criterion_parts import span_of
from reporter.analysis.metrics import catalogue
from reporter.analysis.privacy.census import census_of_predictions
from reporter.analysis.privacy.withhold import with_shown_rows, withheld_sizes
from reporter.analysis.projection import cell_sizes
from reporter.analysis.rows import AnalysedRows
from reporter.analysis.stability import Snapshot, Stability
from reporter.analysis.updating import together
from reporter.data.cohort import Cohort, Predictions
from reporter.errors import InputError
from reporter.protocol.additions import additions_in
from reporter.protocol.plan import Run
from reporter.results.assessment import Assessment, Subject
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.review import Period
from reporter.results.table import HIDDEN, Table
from reporter.spec.model import Spec
from reporter.spec.outcome import Target
from reporter.stats.estimate import NotEstimable
from reporter.stats.regression import Points
from reporter.stats.vectors import Integers

Sketches = Mapping[Target, Points]


class Analysed(NamedTuple):
    """It holds no row of data."""

    period: Period
    shares_events: bool  # with the period before
    assessment: Assessment | None = None
    as_a_level: Sequence[Measured] = ()  # its whole-cohort rows and bins, before any is withheld
    is_blocked: bool = False


class _Opened(NamedTuple):
    subject: Subject
    predictions: Predictions
    rows: AnalysedRows | None  # None if it has no outcomes yet
    snapshot: Snapshot


@dataclass
class Analyst:
    """It goes fastest through neighbouring periods, since each is compared with the one before."""

    subject: Subject
    spec: Spec  # the user's, with any ids
    periods: Sequence[str]
    read: Callable[[str], Cohort | Predictions]
    baseline: Mapping[Key, Integers]  # its counts
    sketches: Sequence[Sketches] = ()  # of every period, if the plan has an update
    software: Mapping[str, str] = field(default_factory=versions)
    _latest: tuple[int, Snapshot] | None = None

    def _open(self, number: int) -> _Opened:
        if versions() != self.software:
            raise InputError(
                f"A worker has {versions()}, and this process {self.software}. Install the same "
                "versions on both, so that the report can be recomputed."
            )
        spec, data = self.spec, self.read(self.periods[number])
        predictions = data.predictions if isinstance(data, Cohort) else data
        additions = additions_in(spec, self.subject.protocol, predictions)
        subject, rows = replace(self.subject, additions=additions), None
        snapshot = Snapshot.of(spec, subject.protocol, predictions)
        if isinstance(data, Cohort):
            rows = AnalysedRows(spec, subject.protocol, data, together(self.sketches[:number]))
            snapshot.add_outcomes(rows.imputations[0])
        return _Opened(subject, predictions, rows, snapshot)

    def sketched(self, number: int) -> Sketches:
        """What an update for later periods is fitted to."""
        spec, rows, sketches = self.spec, self._open(number).rows, {}
        for target in (t for model, t in spec.forecasts if rows and model == spec.updated_model):
            with suppress(NotEstimable), ONE_BLAS_THREAD:
                assert rows is not None
                sketches[target] = rows.imputations[0].first_forecast(target)[0].points.sketch
        return sketches

    def analysed(self, number: int) -> Analysed:
        with ONE_BLAS_THREAD:
            return self._analysed(number, self._before(number))

    def _before(self, number: int) -> Snapshot | None:
        if number and not (self._latest and self._latest[0] == number - 1):
            self._latest = None
            if self.spec.privacy.withholds:  # it must also say which of its counts were withheld
                self._analysed(number - 1, self._open(number - 2).snapshot if number > 1 else None)
            else:
                self._latest = number - 1, self._open(number - 1).snapshot
        return self._latest[1] if number and self._latest else None

    def _analysed(self, number: int, before: Snapshot | None) -> Analysed:
        name, (subject, predictions, rows, now) = self.periods[number], self._open(number)
        stability = Stability(self.spec, self.subject.protocol, now, self.baseline, before)
        self._latest = number, now
        if not rows:
            period = _without_outcomes(subject, name, predictions, stability)
            return Analysed(period, stability.shares_events)
        shown, computed, is_blocked = assess_fully(subject, rows, None, stability)
        for key in (key for key in now.codes if key.model):
            reasons = [shown.table.get(Role.EVENTS, part).reason for part in subject.bins(key)]
            now.hidden_events[key] = np.array([reason == HIDDEN for reason in reasons])
        as_a_level = [
            Measured(row._replace(key=row.key._replace(level=name)), None, computed.tally(row.key))
            for row in computed.table
            if not (row.key.subgroup or row.key.versus or row.key.threshold)
        ]
        period = Period(name, rows.run, shown.table, shown.criteria, tuple(stability.series))
        return Analysed(period, stability.shares_events, shown, as_a_level, is_blocked)


def _without_outcomes(
    subject: Subject, name: str, predictions: Predictions, stability: Stability
) -> Period:
    spec, protocol, first = subject.spec, subject.protocol, predictions.imputation(0)
    sizes, computed = cell_sizes(spec, protocol, first), Computed(catalogue(spec))
    if spec.privacy.withholds:
        census = census_of_predictions(spec, protocol, first)
        sizes = withheld_sizes(subject, sizes, census, stability.changes_in_size())
    computed.extend(stability.rows)
    verdicts = judge(subject, computed, lambda criterion: span_of(spec, criterion) == "predictions")
    shown = (r.hidden() if (r.key, r.metric) in stability.secret else r for r in computed.table)
    table = Table(sizes.metrics, [*sizes, *shown])
    return Period(
        name,
        Run(predictions.digests),
        table,
        with_shown_rows(verdicts, table),
        tuple(stability.series),
    )
