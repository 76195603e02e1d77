"""How the levels of each subgroup make up the pooled residual."""

from collections.abc import Iterator
from typing import NamedTuple

from reporter.report.blocks import PrintedTable, TableCell, TableColumn, text_column
from reporter.report.view import ReportView
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.table import Row


class _Contribution(NamedTuple):
    subgroup: str
    name: str
    contribution: Row
    level: Key | None = None


def _parts(view: ReportView, pool: Key, has_remainder: bool) -> Iterator[_Contribution]:
    get = view.table.get
    for name in view.subgroups_with_few_levels:
        for key in view.subject.levels(name, pool):
            yield _Contribution(name, view.name(name, key.level), get(Role.CONTRIBUTION, key), key)
        if has_remainder:
            remainder = get(Role.REMAINDER, pool._replace(subgroup=name))
            yield _Contribution(name, "Remainder", remainder)
        yield _Contribution(name, "Pooled residual", get(Role.RESIDUAL, pool))


def contributions(view: ReportView, pool: Key) -> PrintedTable:
    has_remainder = bool(view.having(Role.LOST)) and view.table.value(Role.LOST, pool) != 0
    parts = list(_parts(view, pool, has_remainder))
    pooled = view.table.get(Role.RESIDUAL, pool)
    notation = view.notation([pooled])
    finer = notation._replace(places=notation.places + 1)

    def of_levels(metric: Role) -> TableColumn:
        column = view.column(metric, [part.level for part in parts if part.level])
        cells = iter(column.cells)
        return column._replace(cells=[next(cells) if p.level else TableCell("") for p in parts])

    contributions = TableColumn(
        view.heading(parts[0].contribution),
        [view.cell(part.contribution, finer, interval=False) for part in parts],
        metrics=frozenset([parts[0].contribution.metric]),
    )
    rest = ", but for a remainder: each level estimates its own censoring weights"
    names = text_column("Group", [part.name for part in parts])
    return PrintedTable(
        view.titled("How the levels make up the pooled residual", pool),
        [names, of_levels(Role.SHARE), of_levels(Role.RESIDUAL), contributions],
        [view.name(part.subgroup) for part in parts],
        frozenset(index for index, part in enumerate(parts) if part.contribution == pooled),
        "Each level contributes its share × its residual. These add up to the pooled residual"
        + (f"{rest}." if has_remainder else "."),
    )
