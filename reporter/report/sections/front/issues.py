"""The author's own rating, decision, opinion and issues. None is a result of the analysis."""

from collections.abc import Sequence

from reporter.report.blocks import PrintedTable, TableCell, TableColumn, Text, filled_columns
from reporter.report.page_one import Opinion
from reporter.report.view import Blocks, ReportView
from reporter.results.issues import IssueStanding
from reporter.wording import issues as words
from reporter.wording import joined, long_date, sentence

SHORT_OPINION = 300  # characters, to which page one may cut it


def decision(view: ReportView) -> Text | None:
    rated, decided = (words.judgement(view, key) for key in ("rating", "decision"))
    if rated:
        text = decided and f"Decision: {sentence(decided)}"
        return Text(text, f"Rating: {sentence(rated)}", "commentary")
    return Text(decided, "Decision.", "commentary") if decided else None


def opinion(view: ReportView) -> Opinion | None:
    text = words.judgement(view, "opinion")
    tally = words.tally(view.subject.issues, view.subject.period)
    return Opinion(text, tally) if text or tally else None


def issues(view: ReportView) -> Blocks:
    if len(text := words.judgement(view, "opinion")) > SHORT_OPINION:
        yield Text(text, "Author’s opinion.", "commentary")
    if not (every := view.subject.issues):
        return
    yield Text(
        joined(
            "These are the author’s judgements, and no result of the analysis.",
            any(each.issue.retest for each in every)
            and "A retest is the verdict of a criterion; only the author closes an issue.",
            words.as_of(every, view.subject.date, "report"),
        )
    )
    columns = issue_columns([(view, each) for each in every])
    yield PrintedTable("Issues, with severity and owner", columns, anchor="issues/list")


def issue_columns(issues: Sequence[tuple[ReportView, IssueStanding]]) -> list[TableColumn]:
    """Lay out issues, each with its report. A column that none fills is left out."""
    rows = []
    for number, (view, each) in enumerate(issues, 1):
        issue, is_pressing = each.issue, each.overdue or each.vanished
        is_high = each.is_open and issue.severity == "high"
        state = words.state(view, each) if issue.id or issue.due or issue.closed else ""
        rows.append(
            (
                TableCell(words.title(each) if issue.id else f"{number}. {issue.issue}"),
                TableCell(issue.severity.capitalize(), is_warning=is_high),
                TableCell(issue.owner or "Not assigned"),
                TableCell(
                    view.period_name(each.raised_in) if each.raised_in else long_date(each.raised)
                ),
                TableCell(state, is_warning=is_pressing),
                TableCell(words.retest(view, each)),
            )
        )
    headings = ("Issue", "Severity", "Owner", "Raised", "State", "Retest")
    columns = map(TableColumn.of_text, headings, zip(*rows, strict=True))
    return filled_columns(columns)
