"""Adding to an assessment what depends on its history, and passing it through the privacy gate."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reporter.analysis.caveats import all_caveats
from reporter.analysis.privacy import publishable
from reporter.analysis.verdicts.findings import find
from reporter.errors import InputError
from reporter.results.assessment import Assessment
from reporter.results.conclusions import Verdict
from reporter.results.key import Key
from reporter.results.recorded import as_first_judged, previous_verdicts, recorded_verdicts
from reporter.results.table import Row
from reporter.spec.analysis import Criterion
from reporter.spec.model import Spec
from reporter.wording.texts import worded
from reporter.workflow.plan.earlier_readings import ReadingMatcher, lock_copies
from reporter.workflow.plan.recording import is_on_record, recorded, runs_of
from reporter.workflow.running import (
    Request,
    run_plan,
    without_passes_on_what_is_left,
)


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
    assessment = without_passes_on_what_is_left(assessment)
    verdicts: tuple[Verdict, ...] = ()
    if assessment.status == "amended_after_outcomes":
        verdicts = _blind_verdicts(assessment, spec, request)
    if assessment.review and assessment.status != "exploratory":
        review = as_first_judged(assessment.review, assessment.lock)
        compared = {None, *(each.criterion for each in previous_verdicts(review, assessment.lock))}
        assessment = replace(assessment, review=review)
        findings = (f for f in find(assessment, assessment.table) if f.criterion in compared)
        assessment = replace(assessment, findings=tuple(findings))
    whole = replace(assessment, original_criteria=verdicts, caveats=all_caveats(assessment))
    return worded(publishable(whole))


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
            return run_plan(spec, lock, entry, again).criteria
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
