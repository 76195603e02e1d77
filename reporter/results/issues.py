"""Where each issue stands, by the spec, its history and the latest verdicts."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from reporter.protocol.history import Entry, Lock
from reporter.protocol.issues import followed_issues, issue_entries
from reporter.results.conclusions import Ruling, Verdict, worst
from reporter.spec.analysis import Criterion
from reporter.spec.base import fold
from reporter.spec.model import Spec
from reporter.spec.presentation import SEVERITIES, Issue


class IssueStanding(NamedTuple):
    issue: Issue
    overdue: bool
    vanished: bool = False  # from the spec, while it was open
    raised: str | None = None  # the day; None if the history does not hold it
    raised_in: str | None = None  # the period
    first_due: str | None = None  # if it has been moved
    closed_in: str | None = None
    # The verdict of its retest when that was first named, when the issue was closed, and now.
    then: str | None = None
    then_in: str | None = None
    at_closing: str | None = None
    now: str | None = None
    criterion_changed: bool = False  # since `then`

    @property
    def is_open(self) -> bool:
        return not self.issue.closed

    @property
    def urgency(self) -> tuple[bool, bool, int]:
        """A key that sorts the most pressing first."""
        return not self.is_open, not self.overdue, SEVERITIES.index(self.issue.severity)

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict()
        keys: dict[str, Any] = fields.pop("issue").model_dump()
        return keys | {"state": "open" if self.is_open else "closed"} | fields


def rulings(verdicts: Iterable[Verdict]) -> dict[int, Ruling]:
    """Give the ruling on each criterion, advisory or not, by its number."""
    by_number = groupby(verdicts, lambda verdict: verdict.criterion)
    return {number: worst(part.verdict for part in parts) for number, parts in by_number}


def standings(
    spec: Spec, lock: Lock, verdicts: Iterable[Verdict], time: str | None
) -> tuple[IssueStanding, ...]:
    """List the issues as of a time, in the order raised, with any that vanished while open."""
    history, listed, now = issue_entries(lock), followed_issues(spec), rulings(verdicts)

    def standing(issue: Issue, vanished: bool = False) -> IssueStanding:
        entries = history.get(fold(issue.id or ""), [])
        is_late = bool(time and issue.due_day and str(issue.due_day) < time[:10])
        number = _retested(issue, entries, spec)
        found = IssueStanding(issue, is_late and not issue.closed, vanished, now=now.get(number))
        criterion = spec.criteria[number - 1].unnamed if number else None
        return _with_its_past(found, entries, criterion) if entries else found

    known = ((listed.get(key, own[-1].issue), key not in listed) for key, own in history.items())
    followed = [standing(i, is_gone) for i, is_gone in known if i and not (is_gone and i.closed)]
    others = (issue for issue in spec.report.issues if fold(issue.id or "") not in history)
    return (*followed, *map(standing, others))


def _retested(issue: Issue, entries: Sequence[Entry], spec: Spec) -> int:
    """Find an issue's criterion by name or, if it has lost that, by what it asks. Else give 0."""
    last = entries[-1].retest if entries and issue.retest else None
    numbered = enumerate(spec.criteria, 1)
    alike = (number for number, each in numbered if last and each.unnamed == last.criterion)
    return spec.criterion_number(issue.retest) or next(alike, 0)


def _with_its_past(
    found: IssueStanding, entries: Sequence[Entry], criterion: Criterion | None
) -> IssueStanding:
    issue, first = found.issue, entries[0]
    due = next((e.issue.due for e in entries if e.issue and e.issue.due), None)
    found = found._replace(
        raised=first.time[:10], raised_in=first.period, first_due=due if due != issue.due else None
    )
    closings = (e for e in reversed(entries) if e.action == "issue_closed" and issue.closed)
    if closing := next(closings, None):
        verdict = closing.retest.verdict if closing.retest else None
        found = found._replace(closed_in=closing.period, at_closing=verdict)
    for entry in entries if issue.retest else ():
        # A criterion may be renamed, or given other limits, and still be the same retest.
        if (then := entry.retest) and entry.issue:
            is_same = then.criterion == criterion
            if is_same or fold(entry.issue.retest or "") == fold(issue.retest or ""):
                changed = bool(criterion) and not is_same
                return found._replace(
                    then=then.verdict, then_in=entry.period, criterion_changed=changed
                )
    return found
