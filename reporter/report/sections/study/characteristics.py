"""The table of characteristics."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from reporter.report.blocks import PrintedTable, TableCell, TableColumn, Text
from reporter.report.view import Blocks, Key, ReportView, Role
from reporter.results.characteristics import (
    CENSORED,
    COMPETING,
    EVERYONE,
    LEFT_OUT,
    WITHOUT,
    Characteristic,
)
from reporter.results.table import HIDDEN
from reporter.spec.base import IMPUTED
from reporter.wording import DASH, NBSP, capital, decimals_for, fixed, joined, percent

_MOST_EVENTS, _MOST_WIDE_GROUPS = 3, 4  # across a page
_MOST_PLACES = 10
_WITHHELD = TableCell(DASH, reason=HIDDEN)
_Cells = dict[tuple[str | None, str | None, str], Characteristic]
_Show = Callable[[Characteristic], TableCell]


class _Line(NamedTuple):
    heading: str
    label: str
    cell: Callable[[str], TableCell]  # of a group


def characteristics(view: ReportView) -> Blocks:
    if not view.subject.characteristics:
        return
    yield characteristics_table(view)
    if row := view.table.find(Role.MEDIAN_FOLLOW_UP, Key(target=view.any_event)):
        what = "The median follow-up"
        if row.estimate is None:
            yield Text(view.lacking(what, row))
        else:
            yield Text(f"{what} was {view.in_brackets(row)}, by the reverse Kaplan-Meier method.")


def characteristics_table(view: ReportView) -> PrintedTable:
    """Lay out the columns of `describe`, which must have some, by what became of the rows."""
    spec, cells = view.spec, {cell[:3]: cell for cell in view.subject.characteristics}
    groups = _groups(view, cells)
    lines = [
        _Line("", view.label(Role.SIZE), lambda among: view.count(cells[None, None, among].size)),
        *_described(view, cells, list(groups)),
        *(_outcomes(view) if LEFT_OUT in groups else ()),
    ]
    columns = [TableColumn.of_text("Characteristic", (line.label for line in lines))]
    for among, heading in groups.items():
        own = [line.cell(among) for line in lines]
        is_narrow = len(groups) > _MOST_WIDE_GROUPS
        columns.append(TableColumn(heading, list(map(_stacked, own)) if is_narrow else own))
    hidden = [view.variable(c) for c in spec.describe if all(column != c for column, _, _ in cells)]
    weighting = "No weights are used."  # by release 0.2.0
    if any(cell.share is not None for cell in cells.values()):
        but = ", but for the outcomes and the rows left out" if LEFT_OUT in groups else ""
        weighting = f"Counts are of sampled rows. All else is weighted{but}."
    note = joined(
        "Levels have their count and share.",
        view.subject.flow.ineligible and "Rows that were not eligible are not described.",
        view.horizon and f"Outcomes are those seen within {view.horizon}.",
        spec.design.weight and weighting,
        spec.design.imputation and "The values are those of the first imputation.",
        *(f"The values of {name} name clusters, and are not shown." for name in hidden),
    )
    return PrintedTable("Characteristics", columns, [line.heading for line in lines], [0], note)


def _stacked(cell: TableCell) -> TableCell:
    return cell._replace(interval="", counts=cell.interval.replace(f"to{NBSP}", "to "))


def _groups(view: ReportView, cells: _Cells) -> dict[str, str]:
    """Name the groups that have any rows."""
    spec, names = view.spec, {EVERYONE: "Analysed"}
    if not spec.is_probability:
        names |= {spec.events[0]: "Not zero", WITHOUT: "Zero"}
    elif len(spec.events) <= _MOST_EVENTS:
        names |= {event: capital(view.name(event)) for event in spec.events}
        # Release 0.2.0 stored the competing, the censored and the event-free as one group.
        is_mixed = spec.is_timed and (None, None, CENSORED) not in cells
        without = "Others" if is_mixed or spec.outcome.is_exhaustive else "No event"
        names |= {COMPETING: "Competing event", WITHOUT: without, CENSORED: "Censored"}
    names[LEFT_OUT] = "Left out"
    sizes = {among: cell.size for (column, _, among), cell in cells.items() if column is None}
    return {among: name for among, name in names.items() if sizes.get(among, 0) != 0}


def _described(view: ReportView, cells: _Cells, groups: list[str]) -> Iterator[_Line]:
    def line(column: str, level: str | None, label: str, show: _Show) -> _Line:
        def cell(among: str) -> TableCell:
            own = cells[column, level, among]
            return _WITHHELD if own.size is None else show(own)

        return _Line(view.name(column), label, cell)

    for column, level in dict.fromkeys(place[:2] for place in cells):
        own = [cells[column, level, among] for among in groups]
        if column is None or all(cell.size == 0 for cell in own):
            continue
        if level is not None:
            label = "Missing, and imputed" if level == IMPUTED else view.name(column, level)
            yield line(column, level, label, partial(_count, view, cells))
            continue
        # One number of places for a column, which suits its typical size.
        sizes = (
            max(map(abs, cell.quartiles)) or abs(cell.mean or 0) for cell in own if cell.quartiles
        )
        write = partial(fixed, places=min(decimals_for(next(sizes, 0)), _MOST_PLACES))
        if any(cell.mean is not None for cell in own):
            yield line(column, None, "Mean (SD)", partial(_mean, write))
        yield line(column, None, "Median (quartiles)", partial(_median, write))


def _count(view: ReportView, cells: _Cells, cell: Characteristic) -> TableCell:
    count, total = cell.size or 0, cells[None, None, cell.among].size
    if view.spec.design.weight and cell.among != LEFT_OUT:
        return _with_share(count, cell.share)
    return _with_share(count, count / total if total else None)


def _with_share(count: int, share: float | None) -> TableCell:
    return TableCell(f"{count:,}", "" if share is None else f"({share:.0%})")


def _mean(write: Callable[[float], str], cell: Characteristic) -> TableCell:
    if cell.mean is None:
        return _lacking(cell)
    return TableCell(write(cell.mean), "" if cell.sd is None else f"({write(cell.sd)})")


def _median(write: Callable[[float], str], cell: Characteristic) -> TableCell:
    if not cell.quartiles:
        return _lacking(cell)
    low, median, high = map(write, cell.quartiles)
    return TableCell(median, f"({low}{NBSP}to{NBSP}{high})")


def _lacking(cell: Characteristic) -> TableCell:
    return _WITHHELD if cell.size else TableCell(DASH, reason="No row has a value")


def _outcomes(view: ReportView) -> Iterator[_Line]:
    """Give the events of the rows analysed and left out, as shares of the known outcomes."""
    flow = view.subject.flow
    seen = [each for each in flow.outcomes if each.reason not in flow.ineligible]

    def cell(event: str, is_total: bool, among: str) -> TableCell:
        if among not in (EVERYONE, LEFT_OUT):
            return TableCell("")
        own = [s for s in seen if s.event == event and (s.reason is None) == (among == EVERYONE)]
        if any(each.known is None for each in own):
            return _WITHHELD
        known, events = sum(s.known or 0 for s in own), sum(s.events or 0 for s in own)
        return (
            view.count(known)
            if is_total
            else TableCell(f"{events:,}", f"({percent(events / known)})")
        )

    if any(each.reason for each in seen):
        yield _Line("Outcome", "Known", partial(cell, view.spec.events[0], True))
        for event in view.spec.events:
            label = capital(view.name(event)) if view.spec.is_probability else "Not zero"
            yield _Line("Outcome", label, partial(cell, event, False))
