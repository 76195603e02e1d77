"""Running a plan on outcomes, under the rules of its lock."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path

from reporter.analysis.assess import assess, project_plan
from reporter.analysis.caveats import all_caveats
from reporter.analysis.cores import Progress
from reporter.analysis.review import Panel, review_periods
from reporter.analysis.rows import AnalysedRows
from reporter.data.cohort import Cohort, Predictions
from reporter.data.reading import PeriodReader, Source, open_periods, read_cohort, read_predictions
from reporter.errors import InputError
from reporter.protocol.comparing import data_changes, spec_changes
from reporter.protocol.history import Lock
from reporter.protocol.plan import Run
from reporter.protocol.store import lock_path, read_lock
from reporter.results.assessment import Assessment, Projection, Subject
from reporter.results.conclusions import Verdict
from reporter.results.key import Key
from reporter.results.table import Row
from reporter.spec.model import Spec
from reporter.spec.published import published
from reporter.wording.texts import worded
from reporter.workflow.earlier_readings import lock_copies, locks_near
from reporter.workflow.locking import changes_since, new_plan
from reporter.workflow.recording import recorded, witness_of
from reporter.workflow.registering import period_changes, periods_gone
from reporter.workflow.results import Results
from reporter.workflow.study import SpecSource, changed_plan, not_locked, open_study

_OR_EXPLORE = "; or build with --exploratory, which marks every page"

Reader = Callable[[Spec], Cohort]


def preview(spec: SpecSource, data: Source | None = None) -> Projection:
    """The analysis plan with its expected cell sizes, for sign-off. No outcome is read."""
    spec, history = open_study(spec, data)
    if history.plan and not spec_changes(history.plan, spec):
        changes, predictions = changes_since(history.plan, spec, data)
        if not changes:
            subject = Subject(published(spec), history.plan, history, history.status)
            return project_plan(subject, predictions)
    predictions = read_predictions(spec, data)
    draft = Subject(published(spec), new_plan(spec, predictions), history, "exploratory")
    return project_plan(draft, predictions)


def analyse(
    spec: SpecSource,
    data: Source | None = None,
    *,
    outcomes: Source | None = None,
    period: str | None = None,
    exploratory: bool = False,
    progress: Progress | None = None,
    executor: Executor | None = None,
) -> Results:
    """Run the locked plan, and record in the lock that outcomes were read.

    An unlocked or changed plan is refused unless `exploratory`, which marks the results so.
    With `periods`, the results are of `period`, or of the latest that has outcomes. An
    `executor`, such as a Dask client's, is handed the periods; its workers read the files.
    """
    spec, history = open_study(spec, data, outcomes)
    if period is not None and not spec.periods:
        raise spec.error("add 'periods', or choose no period")
    if executor and not spec.periods:
        raise spec.error("workers are handed periods. Add 'periods', or use no workers")
    if executor and None in spec.origin.sources.values():
        raise InputError("Workers read their own files. Give paths, and not a data frame.")
    if not exploratory:
        if not history.plan:
            raise not_locked(spec, _OR_EXPLORE)
        _refuse_changes(spec, spec_changes(history.plan, spec))
    locked = None if exploratory else history.plan
    reading = locked.reading(spec) if locked else spec

    def subject(predictions: Predictions) -> Subject:
        if not locked:
            return Subject(published(spec), new_plan(spec, predictions), history, "exploratory")
        _refuse_changes(spec, data_changes(locked, spec, Run(predictions.digests)))
        return Subject(published(spec), locked, history, history.status)

    if spec.periods:
        reader = open_periods(reading, data, outcomes, is_blind=False)
        panel = _panel(reader, spec, history if locked else Lock())
        reported = None if period is None else reader.named(str(period))
        assessment = review_periods(
            subject(panel.baseline_predictions), spec, panel, reported, progress, executor
        )
        del reader, panel
    else:
        cohort = read_cohort(reading, data, outcomes)
        about = subject(cohort.predictions)
        assessment = assess(about, AnalysedRows(spec, about.protocol, cohort), progress)
        del cohort

    # Nothing is shown to anyone until the reading is on record.
    witness, nearby = witness_of(spec, assessment), locks_near(spec.origin.path.parent)
    assessment = recorded(worded(assessment), lambda lock: witness.carried(lock, nearby))
    return Results(**vars(complete(assessment, spec, lambda s: read_cohort(s, data, outcomes))))


def _refuse_changes(spec: Spec, changes: list[str]) -> None:
    if changes:
        raise changed_plan(spec, changes, _OR_EXPLORE)


def _panel(reader: PeriodReader, spec: Spec, history: Lock) -> Panel:
    _refuse_changes(spec, periods_gone(history, reader.periods))
    read = partial(_read_as_registered, reader, spec, history)
    return Panel(reader.periods, reader.baseline, reader.predictions(reader.baseline), read)


def _read_as_registered(
    reader: PeriodReader, spec: Spec, history: Lock, name: str
) -> Cohort | Predictions:
    data = reader.cohort(name)
    run = Run((data.predictions if isinstance(data, Cohort) else data).digests)
    _refuse_changes(spec, period_changes(history, spec, {name: run}))
    return data


def with_readings_in(folder: Path, assessment: Assessment) -> Assessment:
    """`assessment`, once the lock has every reading that an earlier report in `folder` shows."""
    spec, sources = assessment.spec, assessment.spec.origin.sources

    def source(key: str) -> Path | None:
        if key in sources and sources[key] is None:
            raise InputError("The data frame is no longer at hand.")
        return sources.get(key)

    witness = witness_of(spec, assessment, lambda theirs: read_predictions(theirs, source("file")))

    def carry(lock: Lock) -> Lock:
        return witness.carried(lock, lock_copies(folder), keep_all=True)

    if carry(assessment.lock.on(None)) == assessment.lock:
        return assessment
    return complete(
        recorded(assessment, carry),
        spec,
        lambda like: read_cohort(like, source("file"), source("outcomes")),
    )


def with_history(
    assessment: Assessment, spec: Spec, data: Source | None, outcomes: Source | None
) -> Assessment:
    return complete(assessment, spec, lambda like: read_cohort(like, data, outcomes))


def refuse_if_superseded(results: Assessment) -> None:
    """Refuse results whose pages would leave a later amendment out of the history."""
    history, own = read_lock(lock_path(results.spec)), results.lock.records
    is_older = history.records[: len(own)] == own and history.plan != results.plan
    if is_older and results.status != "exploratory":
        raise InputError("The plan has been amended since these results. Analyse it again.")


def complete(assessment: Assessment, spec: Spec, read: Reader) -> Assessment:
    """Add what depends on the history. `spec` is the user's own, with any ids."""
    verdicts: tuple[Verdict, ...] = ()
    if assessment.status == "amended_after_outcomes":
        verdicts = _blind_verdicts(assessment, spec, read)
        if spec.privacy.withholds:  # two plans' numbers could be subtracted from each other
            verdicts = tuple(map(Verdict.hidden, verdicts))
    return worded(replace(assessment, original_criteria=verdicts, caveats=all_caveats(assessment)))


def _blind_verdicts(assessment: Assessment, like: Spec, read: Reader) -> tuple[Verdict, ...]:
    """The verdicts of the last plan that was fixed before outcomes were read."""
    entry = assessment.lock.blind_entry
    assert entry is not None and entry.plan is not None
    spec = entry.plan.spec(like)
    if not spec.criteria:
        return ()
    try:  # a period's verdicts rest on other periods too, so the recorded ones stand
        cohort = None if assessment.review else read(spec)
        if cohort and not data_changes(entry.plan, spec, Run(cohort.predictions.digests)):
            return assess(
                Subject(spec, entry.plan, assessment.lock, "locked"),
                AnalysedRows(spec, entry.plan.protocol, cohort),
            ).criteria
    except InputError:
        pass  # the data no longer hold what that plan needs; the history may hold its verdicts
    for reading in reversed(assessment.lock.readings):
        if reading.fingerprint == entry.fingerprint and reading.verdicts:
            note = f"As recorded on {reading.moment[0][:10]}"
            note += "; its data are no longer at hand" * (not assessment.review)
            return tuple(
                Verdict.from_dict(v | {"note": note, "reason": note}) for v in reading.verdicts
            )
    note = "Never judged, and its data are no longer at hand"
    return tuple(
        Verdict(number, "", Row(Key(), c.metric, reason=note), "inconclusive", note)
        for number, c in enumerate(spec.criteria, 1)
    )
