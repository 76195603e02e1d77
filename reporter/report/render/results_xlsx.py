"""results.xlsx: the tables, with numbers as numbers and every label as text."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from io import BytesIO
from typing import Any

from xlsxwriter import Workbook

from reporter.protocol.plan import Additions
from reporter.report.look import legible
from reporter.report.records import Records, result_records, verdict_records
from reporter.report.sections.appendix.methods import method
from reporter.report.sections.performance.calibration import BY_BIN
from reporter.report.view import ReportView, Role
from reporter.results.assessment import Assessment
from reporter.results.review import Period
from reporter.wording import lock_status
from reporter.wording.criteria import requirement
from reporter.wording.issues import judgement
from reporter.wording.labels import spaced

_MOST_ROWS = 1_048_575  # below the heading of one sheet
_WIDEST_COLUMN, _ROWS_MEASURED = 70, 200


def results_xlsx(assessment: Assessment) -> bytes:
    output = BytesIO()
    with Workbook(output, {"in_memory": True}) as book:
        created = datetime.fromisoformat(assessment.date or "1980-01-01")
        book.set_properties({"title": assessment.spec.title, "created": created})
        style = {
            "bold": True,
            "font_color": "white",
            "bg_color": legible(assessment.spec.report.colour),
        }
        heading = book.add_format(style)
        label = lock_status.status(assessment)[0]
        for name, (columns, rows) in _sheets(ReportView(assessment)):
            for number, start in enumerate(range(0, len(rows), _MOST_ROWS), 1):
                page = book.add_worksheet(f"{name} {number}" if start else name)
                page.set_footer(f"&LPlan {assessment.fingerprint[:12]}: {label}&RPage &P of &N")
                _fill(page, Records(columns, rows[start : start + _MOST_ROWS]), heading)
    return output.getvalue()


def _fill(page: Any, sheet: Records, heading: Any) -> None:
    page.write_row(0, 0, sheet.columns, heading)
    for line, row in enumerate(sheet.rows, 1):
        for column, value in enumerate(row):
            # `write` would take a label for a formula or a link.
            if isinstance(value, str):
                page.write_string(line, column, value)
            elif isinstance(value, bool):
                page.write_boolean(line, column, value)
            elif value is not None:
                page.write_number(line, column, value)
    for column, cells in enumerate(zip(sheet.columns, *sheet.rows[:_ROWS_MEASURED], strict=True)):
        longest = max(len(cell) if isinstance(cell, str) else 8 for cell in cells)
        page.set_column(column, column, min(longest + 4, _WIDEST_COLUMN))
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, len(sheet.rows), len(sheet.columns) - 1)


def _sheets(view: ReportView) -> Iterator[tuple[str, Records]]:
    assessment = view.subject
    yield "About", Records(["item", "value"], _about(view))
    yield "Criteria", _labelled(view, verdict_records(assessment))
    yield "Original criteria", _labelled(view, verdict_records(assessment, of_original_plan=True))
    if issues := [each.to_dict() for each in assessment.issues]:
        yield "Issues", Records(list(issues[0]), [list(each.values()) for each in issues])
    yield "Groups", _labelled(view, _cells(view, are_bins=False))
    yield "Bins", _labelled(view, _cells(view, are_bins=True))
    yield "Results", _labelled(view, result_records(assessment))
    caveats = [(c.code, c.subgroup, c.title, c.message) for c in view.caveats]
    yield "Caveats", Records(["code", "subgroup", "title", "message"], caveats)
    measures = [(m.name, view.label(m), method(view, m)) for m in view.metrics]
    yield "Methods", Records(["metric", "label", "method"], measures)
    yield "Labels", Records(["name", "level", "label"], list(view.labels.listed()))


def _labelled(view: ReportView, sheet: Records) -> Records:
    """Put labels in place of names. A name that has none stays exact, for programs that read it."""
    subject = view.subject
    plans = ((subject.original_criteria, subject.original_spec), (subject.criteria, subject.spec))
    requirements = {
        v.requirement: requirement(view, spec.criteria[v.criterion - 1], spec)
        for verdicts, spec in (plans if any(view.labels.listed()) else ())
        for v in verdicts
    }

    @cache
    def name(given: str) -> str:
        return given if (label := view.name(given)) == spaced(given) else label

    changes: dict[str, Callable[[str], str]] = {
        **dict.fromkeys(("model", "versus", "event", "subgroup"), name),
        "period": view.period_name,
        "requirement": lambda text: requirements.get(text, text),
    }
    places = [(at, changes[each]) for at, each in enumerate(sheet.columns) if each in changes]
    subgroup, level = map(sheet.columns.index, ("subgroup", "level"))

    def line(row: Sequence[Any]) -> list[Any]:
        cells = list(row)
        if row[level] is not None:
            cells[level] = view.name(row[subgroup], row[level])
        for at, change in places:
            cells[at] = row[at] and change(row[at])
        return cells

    return Records(sheet.columns, list(map(line, sheet.rows)))


def _about(view: ReportView) -> list[tuple[str, object]]:
    assessment = view.subject
    flow, review = assessment.flow, assessment.review
    counts = {
        "Rows received": flow.received,
        **{view.not_analysed(why): count for why, count in flow.excluded.items()},
        "Rows analysed": flow.analysed,
    }
    look = assessment.spec.report
    stated = {"Owner": look.owner, "Tier": look.tier}
    stated |= {key.capitalize(): judgement(view, key) for key in ("rating", "decision")}
    return [
        ("Title", assessment.spec.title),
        *([("Period reported", view.period_name(review.reported))] if review else []),
        *((name, text) for name, text in stated.items() if text),
        ("Confidentiality", assessment.spec.report.confidentiality or "None stated"),
        ("Plan", ". ".join(lock_status.status(assessment))),
        ("Fingerprint", assessment.fingerprint),
        ("Date", assessment.date),
        *((name, "Withheld" if count is None else count) for name, count in counts.items()),
        ("Units", "Risks are shares of 1. Intervals are at 95%. An empty cell has a reason."),
    ]


def _cells(view: ReportView, are_bins: bool) -> Records:
    """A sheet with one row a cell, for those who would rather not pivot the long table."""
    assessment, review = view.subject, view.subject.review
    exposure = view.having(Role.EXPOSURE) if view.having(Role.RATIO_BY_STAKE) else []
    metrics = view.size_metrics + exposure + view.having(*BY_BIN)
    parts = ("estimate", "lower", "upper")
    fields = [(m, part) for m in metrics for part in (parts[:1] if m.is_exact else parts)]

    def lines(own: ReportView, has_outcomes: bool = True) -> Iterator[list[object]]:
        for pool in assessment.forecasts:
            groups, names = [pool, *own.levels(pool)], own.bin_names(pool)
            for key in [b for k in groups for b in own.subject.bins(k)] if are_bins else groups:
                found = {metric: own.table.get(metric, key) for metric in metrics}
                place = [key.bin, names[key.bin - 1]] if key.bin else []
                reason = next((row.reason for row in found.values() if row.reason), None)
                if not has_outcomes and found[metrics[0]].estimate is not None:
                    reason = "No outcomes yet"
                numbers = [getattr(found[metric], part) for metric, part in fields]
                yield [key.model, key.event, key.subgroup, key.level, *place, *numbers, reason]

    headings = ["model", "event", "subgroup", "level", *(("bin", "range") if are_bins else ())]
    headings += [m.name if part == "estimate" else f"{m.name}_{part}" for m, part in fields]
    if not review:
        return Records([*headings, "reason"], list(lines(view)))
    rows = [
        [period.name, *line]
        for period in review.periods
        for line in lines(_view_of(view, period), period.has_outcomes)
    ]
    return Records(["period", *headings, "reason"], rows)


def _view_of(view: ReportView, period: Period) -> ReportView:
    """A view of one period. Only the reported one's new grades have names; others have numbers."""
    assessment, planned = view.subject, view.subject.plan.protocol
    if assessment.review and period.name == assessment.review.reported:
        return view
    levels: dict[str, tuple[str, ...]] = defaultdict(tuple)
    grades: dict[str, tuple[str, ...]] = defaultdict(tuple)
    keys = dict.fromkeys(row.key for row in period.table)
    for name, level in dict.fromkeys((key.subgroup, key.level) for key in keys):
        if name and level is not None and level not in planned.levels[name]:
            levels[name] += (level,)
    for key in keys:
        is_new = key.model and key.bin and key.bin > planned.bin_count(key.model, key.target)
        if is_new and f"Bin {key.bin}" not in grades[str(key.model)]:
            grades[str(key.model)] += (f"Bin {key.bin}",)
    new = Additions(levels=dict(levels), grades=dict(grades))
    return ReportView(replace(assessment, table=period.table, additions=new))
