"""The table of characteristics."""

from reporter.report.blocks import PrintedTable, TableCell, TableColumn, Text
from reporter.report.view import Blocks, Key, ReportView, Role
from reporter.results.characteristics import EVERYONE, LEFT_OUT, WITHOUT, Characteristic
from reporter.results.table import HIDDEN
from reporter.wording import DASH, NBSP, capital, joined, number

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
    every = dict.fromkeys(cell[:2] for cell in found)
    lines = [line for line in every if any(cells[*line, among].size != 0 for among in shown)]
    labels = ["Median (quartiles)" if x is None else view.name(str(c), x) for c, x in lines[1:]]
    columns = [TableColumn.of_text("Characteristic", [view.label(Role.SIZE), *labels])]
    for among in shown:
        own = [_cell(cells[*line, among], cells[None, None, among].size) for line in lines]
        columns.append(TableColumn(names[among], own))
    hidden = [view.name(c) for c in spec.describe if all(cell.column != c for cell in found)]
    note = joined(
        "Levels have their count and share.",
        view.horizon and f"Outcomes are those seen within {view.horizon}.",
        spec.design.weight and "No weights are used.",
        spec.design.imputation and "They are those of the first imputation.",
        *(f"The values of {name} name clusters, and are not shown." for name in hidden),
    )
    headings = [view.name(column) if column else "" for column, _ in lines]
    yield PrintedTable("Characteristics", columns, headings, [0], note)
    if row := view.table.find(Role.MEDIAN_FOLLOW_UP, Key(target=view.any_event)):
        what = "The median follow-up"
        if row.estimate is None:
            yield Text(view.lacking(what, row))
        else:
            yield Text(f"{what} was {view.in_brackets(row)}, by the reverse Kaplan-Meier method.")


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
