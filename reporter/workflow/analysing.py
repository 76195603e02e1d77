"""Running a plan on outcomes, under the rules of its lock."""

from collections import defaultdict
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from reporter.analysis.assess import assess, project_plan
from reporter.analysis.caveats import all_caveats
from reporter.analysis.computing.cores import Progress
from reporter.analysis.periods.review import Panel, review_periods
from reporter.analysis.privacy import publishable
from reporter.analysis.rows import AnalysedRows
from reporter.analysis.verdicts.criteria import without_a_pass
from reporter.analysis.verdicts.findings import find
from reporter.data.cohort import Cohort, Predictions
from reporter.data.reading import PeriodReader, Source, open_periods, read_cohort, read_predictions
from reporter.errors import InputError
from reporter.files import file_errors
from reporter.protocol import comparing
from reporter.protocol.comparing import baseline_moved, data_changes, periods_gone, spec_changes
from reporter.protocol.groups import check_labelled_levels
from reporter.protocol.history import Entry, Lock
from reporter.protocol.plan import Run
from reporter.protocol.statements import as_recorded, is_as_recorded
from reporter.results.assessment import Assessment, Projection, Subject
from reporter.results.conclusions import Verdict
from reporter.results.key import Key
from reporter.results.review import is_across, recorded_verdicts
from reporter.results.table import Row
from reporter.spec.analysis import Criterion
from reporter.spec.loader import restated
from reporter.spec.model import Spec
from reporter.spec.published import published
from reporter.wording.texts import worded, worded_plan
from reporter.workflow.plan.earlier_readings import ReadingMatcher, lock_copies, locks_near
from reporter.workflow.plan.locking import changes_since, new_plan
from reporter.workflow.plan.recording import is_on_record, recorded, runs_of
from reporter.workflow.plan.study import SpecSource, changed_plan, not_locked, open_study
from reporter.workflow.results import Results

_OR_EXPLORE = "; or build with --exploratory, which marks every page"


class Request(NamedTuple):
    """The data to analyse, and how to run the analysis."""

    data: Source | None
    outcomes: Source | None
    period: str | None = None
    progress: Progress | None = None
    executor: Executor | None = None


@file_errors()
def preview(spec: SpecSource, data: Source | None = None) -> Projection:
    """Draw up the analysis plan with its expected cell sizes, for sign-off. No outcome is read."""
    spec, history = open_study(spec, data)
    if history.plan and not spec_changes(history.plan, spec):
        changes, predictions = changes_since(history, spec, data, {})
        if not changes:
            check_labelled_levels(spec, history.plan.protocol)
            subject = Subject(published(spec), history.plan, history, history.status)
            return worded_plan(project_plan(subject, predictions))
    predictions = read_predictions(spec, data)
    draft = Subject(published(spec), new_plan(spec, predictions), history, "exploratory")
    return worded_plan(project_plan(draft, predictions))


@file_errors()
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
    With `periods`, the results are of the latest that has outcomes. Given a `period`, they use
    nothing later, and an old review is rebuilt as it stood. An `executor`, such as a Dask
    client's, is handed the periods; its workers read the files.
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
        check_labelled_levels(spec, history.plan.protocol)
    request = Request(data, outcomes, None if period is None else str(period), progress, executor)

    def matcher(assessment: Assessment) -> ReadingMatcher:
        # To hash the data by other plans' rules takes time, so only a new period has it done.
        is_new = bool(assessment.review and not history.on(assessment.review.reported).readings)
        runs, nearby = runs_of(assessment), locks_near(spec)
        return ReadingMatcher(spec, runs, nearby, data, may_rehash=is_new, keep_all=False)

    if request.period and not exploratory and (old := _old_review(spec, history, request)):
        own, assessment = old
        if is_on_record(assessment, matcher(assessment)):
            return Results(**vars(with_history(assessment, own, request)))
    assessment = _assessed(spec, history, None if exploratory else history.plan_entry, request)
    # Nothing is shown to anyone until the reading is on record.
    assessment = recorded(assessment, matcher(assessment))
    return Results(**vars(with_history(assessment, spec, request)))


def _old_review(spec: Spec, history: Lock, request: Request) -> tuple[Spec, Assessment] | None:
    """Analyse a period under the spec and history of its last report, if the data still allow."""
    read = [entry.period for entry in history.readings if entry.period]
    period = str(request.period)
    if read and period not in read:
        period = open_periods(spec, request.data).named(period)
    then = history.as_it_stood(period).on(period)
    if then == history or not then.plan:
        return None
    is_latest = not any(entry.outcomes for entry in history.entries[len(then.entries) :])
    if is_latest and not is_as_recorded(then, spec):  # its author is still at work on it
        return None
    try:
        if spec_changes(then.plan, spec) or not is_as_recorded(then, spec):
            stood = as_recorded(then, then.plan.spec(spec))
            spec = restated(stood).with_origin(sources=spec.origin.sources)
        assessment = _assessed(spec, then, then.plan_entry, request)
    except InputError:
        return None
    return None if assessment.review and assessment.review.vanished(then) else (spec, assessment)


def _assessed(spec: Spec, history: Lock, entry: Entry | None, request: Request) -> Assessment:
    """Run the plan of a history's entry or, without one, explore."""
    locked, data = entry.plan if entry else None, request.data
    reading = locked.reading(spec) if locked else spec

    def subject(predictions: Predictions) -> Subject:
        if not locked:
            return Subject(published(spec), new_plan(spec, predictions), history, "exploratory")
        _refuse_changes(spec, data_changes(locked, spec, Run(predictions.digests)))
        return Subject(published(spec), locked, history, history.status)

    if not spec.periods:
        cohort = read_cohort(reading, data, request.outcomes)
        about = subject(cohort.predictions)
        return worded(assess(about, AnalysedRows(spec, about.protocol, cohort), request.progress))
    reader = open_periods(reading, data, request.outcomes, is_blind=False)
    names, registered = reader.periods, history.registered(entry) if entry else {}
    reported, needed = request.period and reader.named(request.period), registered
    if reported:
        read = {reading.period for reading in history.on(None).readings}
        needed = {name: each for name, each in registered.items() if name in read}
    _refuse_changes(spec, periods_gone(needed, names) + baseline_moved(registered, spec, names))
    opened = names[: names.index(reported) + 1] if reported else names
    read_period = partial(_read_as_registered, reader, reading, registered, opened)
    names = names[: max(len(opened), names.index(reader.baseline) + 1)]
    typical = reader.predictions(reader.baseline)
    panel = Panel(names, reader.baseline, typical, read_period, reader.windows)
    about = subject(panel.baseline_predictions)
    review = review_periods(about, spec, panel, reported, request.progress, request.executor)
    return _without_passes_on_what_is_left(worded(review))


def _refuse_changes(spec: Spec, changes: list[str]) -> None:
    if changes:
        raise changed_plan(spec, changes, _OR_EXPLORE)


def _read_as_registered(
    reader: PeriodReader, spec: Spec, registered: dict[str, Entry], opened: list[str], name: str
) -> Cohort | Predictions:
    data = reader.cohort(name) if name in opened else reader.predictions(name)
    run = Run((data.predictions if isinstance(data, Cohort) else data).digests)
    _refuse_changes(spec, comparing.period_changes(registered, spec, {name: run}))
    return data


def with_readings_in(folder: Path, assessment: Assessment) -> Assessment:
    """Give the lock and the assessment every reading that an earlier report in `folder` shows."""
    spec, sources = assessment.spec, assessment.spec.origin.sources
    data, has_files = sources.get("file"), None not in sources.values()
    matcher = ReadingMatcher(spec, runs_of(assessment), lock_copies(folder), data, has_files)
    if is_on_record(assessment, matcher):
        return assessment
    request = Request(data, sources.get("outcomes")) if has_files else None
    return with_history(recorded(assessment, matcher), spec, request)


def with_history(assessment: Assessment, spec: Spec, request: Request | None) -> Assessment:
    """Add what depends on the history. `spec` is the user's own, with any ids."""
    assessment = _without_passes_on_what_is_left(assessment)
    verdicts: tuple[Verdict, ...] = ()
    if assessment.status == "amended_after_outcomes":
        verdicts = _blind_verdicts(assessment, spec, request)
    if assessment.review and assessment.status != "exploratory":
        review = assessment.review.as_first_judged(assessment.lock)
        compared = {None, *(each.criterion for each in review.previous_verdicts(assessment.lock))}
        assessment = replace(assessment, review=review)
        findings = (f for f in find(assessment, assessment.table) if f.criterion in compared)
        assessment = replace(assessment, findings=tuple(findings))
    whole = replace(assessment, original_criteria=verdicts, caveats=all_caveats(assessment))
    return worded(publishable(whole))


def _without_passes_on_what_is_left(assessment: Assessment) -> Assessment:
    """Let no criterion across periods pass once some period's outcomes have vanished."""
    if not ((review := assessment.review) and review.vanished(assessment.lock)):
        return assessment
    metrics, own = assessment.table.metrics, review[review.reported]
    criteria = tuple(without_a_pass(v) if is_across(metrics, v.row) else v for v in own.criteria)
    periods = tuple(own._replace(criteria=criteria) if p is own else p for p in review.periods)
    return worded(replace(assessment, criteria=criteria, review=replace(review, periods=periods)))


def _blind_verdicts(
    assessment: Assessment, like: Spec, request: Request | None
) -> tuple[Verdict, ...]:
    """Judge the last blind plan again if the data still allow, or else find its record."""
    lock, review, entry = assessment.lock, assessment.review, assessment.lock.blind_entry
    assert entry is not None and entry.plan is not None
    spec = entry.plan.spec(like)
    is_whole = bool(spec.periods) == bool(review) and not (review and review.vanished(lock))
    if request and spec.criteria and is_whole:
        with suppress(InputError):
            again = request._replace(period=review.reported if review else None, progress=None)
            return _assessed(spec, lock, entry, again).criteria
    found: dict[int, list[Verdict]] = {}
    for reading in (each for each in lock.under(entry) if each.fingerprint == entry.fingerprint):
        is_own, parts = reading in lock.readings, defaultdict(list)
        for criterion, verdict in recorded_verdicts(lock, reading):
            if is_own or criterion in lock.criteria_across:
                parts[verdict.criterion].append(verdict)
        found |= parts
    note = "Never judged, and its data are no longer at hand"

    def unjudged(number: int, criterion: Criterion) -> Verdict:
        row = Row(Key(), criterion.metric, reason=note)
        return Verdict(number, "", row, "inconclusive", note, advisory=criterion.advisory or None)

    return tuple(
        verdict
        for number, criterion in enumerate(spec.criteria, 1)
        for verdict in found.get(number) or [unjudged(number, criterion)]
    )
