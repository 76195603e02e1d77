"""The author's issues, rating, decision and opinion, in words."""

from collections import Counter
from collections.abc import Iterable, Sequence

from reporter.protocol.statements import given_for
from reporter.results.assessment import Assessment
from reporter.results.issues import IssueStanding
from reporter.spec.presentation import SEVERITIES, Issue, Look
from reporter.wording import counted, cut, is_or_are, joined, listed, long_date, sentence
from reporter.wording.voice import Voice


def judgement(voice: Voice[Assessment], key: str) -> str:
    """Give the rating, decision or opinion, with its period if it was given for another."""
    assessment = voice.subject
    text = " ".join((getattr(assessment.spec.report, key) or "").split())
    period, review = given_for(assessment.lock, assessment.spec, key), assessment.review
    if not (text and period and review and period != review.reported):
        return text
    if key == "opinion":  # page one may cut a long one short
        return f"Given for {voice.period_name(period)}: {text}"
    return f"{text.removesuffix('.')} (given for {voice.period_name(period)})."


def ownership(look: Look) -> str:
    tier = look.tier and f"Tier {look.tier.removeprefix('Tier ')}"
    return joined(tier, look.owner and f"Owner: {look.owner}", by=". ")


def by_severity(issues: Sequence[IssueStanding]) -> str:
    counts = Counter(each.issue.severity for each in issues)
    return ", ".join(f"{counts[s]} {s}" for s in SEVERITIES if s in counts)


def tally(issues: Sequence[IssueStanding], period: str | None) -> str:
    """Count the open issues, and name those that are overdue, vanished or newly closed."""

    def named(some: list[IssueStanding], one: str, several: str) -> str:
        ids = [each.issue.id for each in some if each.issue.id]
        who = listed(ids) if ids and len(ids) == len(some) else f"{len(some):,}"
        return f"{who} {several if some[1:] else one}." if some else ""

    still = [each for each in issues if each.is_open]
    opening = "No issue is open." if issues else ""
    if still and any(each.issue.id for each in issues):
        opening = f"{counted(len(still), 'open issue')} ({by_severity(still)})."
    elif still:
        opening = f"The author raises {counted(len(still), 'issue')} ({by_severity(still)})."
    gone = "vanished from the spec while open"
    closed = [each for each in issues if not each.is_open and each.closed_in == period]
    return joined(
        opening,
        named([each for each in still if each.overdue], "is overdue", "are overdue"),
        named([each for each in still if each.vanished], gone, gone),
        named(closed, "is closed", "are closed"),
    )


def as_of(issues: Iterable[IssueStanding], time: str | None, document: str) -> str:
    """Say on which day it was judged whether these are overdue, if any could be."""
    if not any(each.is_open and each.issue.due_day for each in issues):
        return ""
    if not time:
        return f"This {document} has no date, so it marks no issue as overdue."
    return f"Overdue is judged as of {long_date(time)}, the date of this {document}."


def fallen_due(
    issues: Iterable[IssueStanding], time: str | None, today: str, document: str
) -> list[str]:
    """Warn of the issues that are overdue today, though not by a document's date."""
    unmarked = (each.issue for each in issues if each.is_open and not each.overdue)
    late = [
        f"{issue.id or cut(issue.issue, 40)} (due {long_date(issue.due)})"
        for issue in unmarked
        if issue.due_day and str(issue.due_day) < today
    ]
    if not late:
        return []
    dated = f"is dated {long_date(time)}" if time else "has no date"
    return [
        f"{listed(late)} {is_or_are(len(late))} now overdue, which the {document} does not "
        f"show: it {dated}. A locked build takes a new date when an issue or data.as_of changes."
    ]


def title(standing: IssueStanding) -> str:
    return joined(standing.issue.id, " ".join(standing.issue.issue.split()), by=": ")


def state(voice: Voice[Assessment], standing: IssueStanding) -> str:
    """Say whether an issue is open, and when it is due."""
    issue = standing.issue
    if issue.closed:
        when = f" in {voice.period_name(standing.closed_in)}" if standing.closed_in else ""
        return sentence(joined(f"Closed{when}", issue.reason_closed, by=": "))
    due = long_date(issue.due) if issue.due_day else issue.due
    said = f"Overdue: due {due}" if standing.overdue else f"Due {due}" if due else "Open, no date"
    return joined(
        sentence(said),
        standing.first_due and f"First due {long_date(standing.first_due)}.",
        standing.vanished and "Vanished from the spec while open.",
    )


def issue_entry(issue: Issue) -> str:
    """Describe an issue as the history entered it."""
    due, closed = issue.due and f"due {issue.due}", cut(issue.reason_closed, 200)
    about = joined(issue.severity, issue.owner, due, by="; ")
    return joined(f"{issue.id} ({about})", closed or cut(issue.issue, 200), by=": ").rstrip(".")


def stated(key: str, text: str | None) -> str:
    name = "Data as of" if key == "as_of" else f"{key.capitalize()}:"
    return f"{name} {cut(text or 'none stated', 200).rstrip('.')}"


def retest(voice: Voice[Assessment], standing: IssueStanding) -> str:
    """Give the verdict of an issue's criterion then and now."""
    if not standing.issue.retest:
        return ""
    now, steps = standing.now or "not_judged", []
    if standing.then and (standing.then_in, standing.then) != (voice.subject.period, now):
        first = f"in {voice.period_name(standing.then_in)}" if standing.then_in else "at first"
        steps.append((standing.then, first))
    if standing.at_closing and standing.at_closing != now:
        steps.append((standing.at_closing, "at closing"))
    review, since = voice.subject.review, standing.then_in
    is_new = review and since and review.model_changes(since)
    steps.append((now, "now, after a change of model" if is_new else "now"))
    said = ", ".join(f"{verdict.replace('_', ' ')} {when}" for verdict, when in steps)
    return joined(
        f"{standing.issue.retest}: {said}.",
        standing.criterion_changed and "The criterion has been changed since.",
    )
