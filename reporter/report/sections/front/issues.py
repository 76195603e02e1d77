"""The author's own opinion and list of issues. Neither is a result of the analysis."""

from collections import Counter
from dataclasses import replace

from reporter.report.blocks import PrintedTable, TableCell, Text
from reporter.report.page_one import Opinion
from reporter.report.view import Blocks, ReportView
from reporter.wording import counted


def opinion(view: ReportView) -> Opinion | None:
    look = view.spec.report
    counts = Counter(issue.severity for issue in look.issues)
    severities = ", ".join(f"{counts[s]} {s}" for s in ("high", "medium", "low") if s in counts)
    tally = (
        f"The author raises {counted(counts.total(), 'issue')} ({severities})." if counts else ""
    )
    text = " ".join((look.opinion or "").split())
    return Opinion(text, tally) if text or tally else None


def issues(view: ReportView) -> Blocks:
    if not (raised := view.spec.report.issues):
        return
    yield Text("These are the author’s judgements, and no result of the analysis.")
    rows = []
    for number, each in enumerate(raised, 1):
        severity = TableCell(each.severity.capitalize(), is_warning=each.severity == "high")
        rows.append(
            (f"{number}. {each.issue}", severity, each.owner or "Not assigned", each.due or "")
        )
    headings = ["Issue", "Severity", "Owner", *(["Due"] if any(i.due for i in raised) else [])]
    table = PrintedTable.of_texts("Issues, with severity and owner", headings, rows)
    yield replace(table, anchor="issues/list")
