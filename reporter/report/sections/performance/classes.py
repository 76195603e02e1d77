"""Scores over all the classes of an outcome."""

from reporter.report.blocks import PrintedTable, folded
from reporter.report.sections.performance.discrimination import model_columns
from reporter.report.view import Blocks, Key, ReportView, Role, result_section
from reporter.spec.model import REFERENCE


@result_section("All classes together")
def classes(view: ReportView) -> Blocks:
    if not (metrics := view.having(Role.OVER_CLASSES)):
        return
    first, keys = view.spec.primary_model, [Key(name) for name in (*view.spec.models, REFERENCE)]
    groups = [[row for key in keys if (row := view.table.find(m, key))] for m in metrics]
    headings = [f"{view.heading(row)} (lower is better)" for rows in groups for row in rows]
    caption, columns = "Accuracy over all classes", model_columns(view, groups, REFERENCE)
    yield PrintedTable(caption, columns, headings, note="Any differences are paired.")
    if levels := view.levels(Key(first)):
        table = view.level_table(f"{caption}, by level", levels, *metrics)
        yield from folded("All classes together, by level", [table])
