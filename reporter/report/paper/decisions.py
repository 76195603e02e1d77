"""What a committee must decide: each model's rating, decision and open issues."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from reporter.protocol.statements import JUDGEMENTS
from reporter.report.blocks import Blocks, PrintedTable, TableCell, filled_columns
from reporter.report.sections.front.issues import issue_columns
from reporter.report.view import ReportView
from reporter.results.issues import IssueStanding, standings
from reporter.wording import counted, cut, is_or_are, joined, sentence
from reporter.wording import issues as words

_LONGEST_ISSUE = 300


class Matter(NamedTuple):
    """One model's business before the committee."""

    name: str
    anchor: str
    view: ReportView
    issues: list[IssueStanding]  # open, or closed in the period; the most pressing first

    @property
    def is_empty(self) -> bool:
        return not (self.issues or any(getattr(self.view.spec.report, key) for key in JUDGEMENTS))


class Decision(NamedTuple):
    """One model's business in words, for an email."""

    name: str
    ownership: str
    rating: str
    decision: str
    issues: list[tuple[str, str, bool]]  # what each is, how it stands, and whether it is overdue


def matters(reports: Sequence[tuple[str, str, ReportView]], time: str | None) -> list[Matter]:
    """Take each model's latest report, as of the paper's time; or none, if none has business."""
    found = []
    histories = [view.subject.lock for *_, view in reports if view.subject.status != "exploratory"]
    for name, anchor, view in reports:
        subject = view.subject
        if not any(lock != subject.lock and lock.continues(subject.lock) for lock in histories):
            every = standings(subject.spec, subject.lock, subject.criteria, time)
            current = (i for i in every if i.is_open or i.closed_in == subject.period)
            found.append(Matter(name, anchor, view, sorted(current, key=lambda i: i.urgency)))
    found.sort(key=lambda it: (not any(issue.overdue for issue in it.issues), it.is_empty))
    return [] if all(matter.is_empty for matter in found) else found


def headline(every: Sequence[Matter]) -> str:
    still = [issue for matter in every for issue in matter.issues if issue.is_open]
    if not still:
        return ""
    late = sum(issue.overdue for issue in still)
    overdue = f"{late:,} {is_or_are(late)}" if late else "none is"
    opening = f"{counted(len(still), 'issue')} {is_or_are(len(still))} open"
    return f"{opening} ({words.by_severity(still)}), and {overdue} overdue."


def in_words(matter: Matter) -> Decision:
    view, issues = matter.view, []
    for each in matter.issues:
        about = f"{each.issue.severity.capitalize()}; {each.issue.owner or 'no owner'}."
        retest = words.retest(view, each)
        state = joined(about, words.state(view, each), retest and f"Retest of {retest}")
        issues.append((sentence(cut(words.title(each), _LONGEST_ISSUE)), state, each.overdue))
    rating, decision = _judgements(view)
    return Decision(matter.name, words.ownership(view.spec.report), rating, decision, issues)


def _judgements(view: ReportView) -> tuple[str, str]:
    """Give the rating, or else the author's opinion, and the decision."""
    rating, decision, opinion = (words.judgement(view, key) for key in JUDGEMENTS)
    return rating or joined("Not rated.", opinion and f"Opinion: {opinion}"), decision


def tables(every: Sequence[Matter], time: str | None) -> Blocks:
    if not every:
        return
    rows = []
    for matter in every:
        rating, decision = _judgements(matter.view)
        still = [issue for issue in matter.issues if issue.is_open]
        late = sum(issue.overdue for issue in still)
        counts = joined(words.by_severity(still) or "None", late and f"{late:,} overdue", by="; ")
        rows.append(
            (
                TableCell(cut(matter.name, 110), link=matter.anchor),
                words.ownership(matter.view.spec.report),
                rating,
                decision or "None stated",
                TableCell(counts, is_warning=bool(late)),
            )
        )
    headings = ("Model", "Tier and owner", "Rating", "Decision", "Open issues")
    note = "Ratings, decisions and issues are their authors’ judgements."
    table = PrintedTable.of_texts("Ratings and decisions", headings, rows, note)
    yield replace(table, columns=filled_columns(table.columns))
    pressing = sorted((m for m in every if m.issues), key=lambda m: m.issues[0].urgency)
    if listed := [(matter, issue) for matter in pressing for issue in matter.issues]:
        columns = issue_columns([(matter.view, issue) for matter, issue in listed])
        under = [cut(matter.name, 110) for matter, _ in listed]
        closed = "" if all(issue.is_open for _, issue in listed) else ", and those just closed"
        note = words.as_of((issue for _, issue in listed), time, "paper")
        yield PrintedTable(f"Open issues{closed}", columns, under, note=note)
