"""The table of characteristics."""

from reporter.report.blocks import Blocks, PrintedTable, TableCell, TableColumn, Text, text_column
from reporter.report.view import ReportView
from reporter.results.characteristics import EVERYONE, LEFT_OUT, WITHOUT, Characteristic
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.table import HIDDEN
from reporter.wording.notation import DASH, NBSP
from reporter.wording.numbers import capital, joined, number
from reporter.wording.voice import lacking

_MOST_EVENTS = 3  # across a page


def characteristics(view: ReportView) -> Blocks:
    if not (found := view.subject.characteristics):
        return
    cells, spec = {cell[:3]: cell for cell in found}, view.spec
    names = {EVERYONE: "All"}
    if len(spec.events) <= _MOST_EVENTS:
        names |= {event: capital(view.name(event)) for event in spec.events}
        names[WITHOUT] = "Others"
    if not spec.is_probability:
        names |= {spec.events[0]: "Not zero", WITHOUT: "Zero"}
    names[LEFT_OUT] = "Left out"
    shown = [among for among in names if cells[None, None, among].size != 0]
    lines = [
        line
        for line in dict.fromkeys(cell[:2] for cell in found)
        if any(cells[*line, among].size != 0 for among in shown)
    ]
    columns = [
        TableColumn(
            names[among],
            [_cell(cells[*line, among], cells[None, None, among].size) for line in lines],
        )
        for among in shown
    ]
    labels = [_label(view, *line) for line in lines]
    yield PrintedTable(
        "Characteristics",
        [text_column("Characteristic", labels), *columns],
        [column and view.name(column) for column, _ in lines],
        frozenset([0]),
        joined(
            "Levels have their count and share.",
            f"Outcomes are those seen within {view.horizon}." if spec.is_timed else "",
            "No weights are used." if spec.design.weight else "",
            "They are those of the first imputation." if spec.design.imputation else "",
            *(
                f"The values of {view.name(column)} name clusters, and are not shown."
                for column in spec.describe
                if not any(cell.column == column for cell in found)
            ),
        ),
    )
    if row := view.table.find(Role.MEDIAN_FOLLOW_UP, Key(target=view.any_event)):
        what = "The median follow-up"
        if row.estimate is None:
            yield Text(lacking(what, row))
        else:
            yield Text(f"{what} was {view.in_brackets(row)}, by the reverse Kaplan-Meier method.")


def _label(view: ReportView, column: str | None, level: str | None) -> str:
    if column is None:
        return view.label(Role.SIZE)
    return "Median (quartiles)" if level is None else view.name(column, level)


def _cell(cell: Characteristic, total: int | None) -> TableCell:
    if cell.size is None:
        return TableCell(DASH, reason=HIDDEN)
    if cell.column is None or cell.level is not None:
        share = f"({cell.size / total:.0%})" if total and cell.column else ""
        return TableCell(f"{cell.size:,}", share)
    if not cell.quartiles:
        return TableCell(DASH, reason=HIDDEN if cell.size else "No row has a value")
    low, median, high = map(number, cell.quartiles)
    return TableCell(median, f"({low}{NBSP}to{NBSP}{high})")
