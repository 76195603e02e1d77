"""How the levels of each subgroup make up the pooled residual."""

from reporter.report.blocks import PrintedTable, TableColumn
from reporter.report.view import Key, ReportView, Role, Row


def contributions(view: ReportView, pool: Key) -> PrintedTable:
    get, pooled = view.table.get, view.table.get(Role.RESIDUAL, pool)
    has_remainder = bool(view.having(Role.LOST)) and view.table.value(Role.LOST, pool) != 0
    lines: list[tuple[str, str, Key | None, Row]] = []
    for name in view.subgroups_with_few_levels:
        heading = view.name(name)
        for key in view.subject.levels(name, pool):
            lines.append((heading, view.name(name, key.level), key, get(Role.CONTRIBUTION, key)))
        if has_remainder:
            lines.append(
                (heading, "Remainder", None, get(Role.REMAINDER, pool._replace(subgroup=name)))
            )
        lines.append((heading, "Pooled residual", None, pooled))
    headings, names, levels, rows = zip(*lines, strict=True)
    notation = view.notation([pooled])
    cells = [view.cell(row, notation._replace(places=notation.places + 1), False) for row in rows]
    columns = [
        TableColumn.of_text("Group", names),
        *(view.column(role, levels) for role in (Role.SHARE, Role.RESIDUAL)),
        view.values(view.heading(rows[0]), rows[:1], cells),
    ]
    note = "Each level contributes its share × its residual. These add up to the pooled residual"
    if has_remainder:
        note += ", but for a remainder: each level estimates its own censoring weights"
    caption = view.titled("How the levels make up the pooled residual", pool)
    totals = [place for place, row in enumerate(rows) if row == pooled]
    return PrintedTable(caption, columns, headings, totals, f"{note}.")
