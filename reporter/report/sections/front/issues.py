"""The author's own opinion and list of issues. Neither is a result of the analysis."""

from collections import Counter

from reporter.report.blocks import Blocks, Opinion, PrintedTable, TableCell, Text, text_column
from reporter.report.view import ReportView
from reporter.wording.numbers import counted


def opinion(view: ReportView) -> Opinion | None:
    look = view.spec.report
    counts = Counter(issue.severity for issue in look.issues)
    severities = ", ".join(f"{counts[s]} {s}" for s in ("high", "medium", "low") if s in counts)
    tally = (
        f"The author raises {counted(len(look.issues), 'issue')} ({severities})." if counts else ""
    )
    text = " ".join((look.opinion or "").split())
    return Opinion(text, tally) if text or tally else None


def issues(view: ReportView) -> Blocks:
    if not (raised := view.spec.report.issues):
        return
    yield Text("These are the author’s judgements, and no result of the analysis.")
    severities = [
        TableCell(issue.severity.capitalize(), is_warning=issue.severity == "high")
        for issue in raised
    ]
    columns = [
        text_column("Issue", [f"{n}. {issue.issue}" for n, issue in enumerate(raised, 1)]),
        text_column("Severity", severities),
        text_column("Owner", [issue.owner or "Not assigned" for issue in raised]),
    ]
    if any(issue.due for issue in raised):
        columns.append(text_column("Due", [issue.due or "" for issue in raised]))
    yield PrintedTable("Issues, with severity and owner", columns, anchor="issues/list")
