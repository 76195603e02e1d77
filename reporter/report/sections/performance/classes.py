"""Scores over all the classes of an outcome."""

from reporter.report.blocks import Blocks, PrintedTable, folded
from reporter.report.sections.performance.discrimination import model_columns
from reporter.report.sections.titles import result_section
from reporter.report.view import ReportView
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.spec.model import REFERENCE


@result_section("All classes together")
def classes(view: ReportView) -> Blocks:
    if not (metrics := view.having(Role.OVER_CLASSES)):
        return
    first, keys = view.spec.primary_model, [Key(name) for name in (*view.spec.models, REFERENCE)]
    groups = [[row for key in keys if (row := view.table.find(m, key))] for m in metrics]
    rows = [row for some in groups for row in some]
    yield PrintedTable(
        "Accuracy over all classes",
        model_columns(view, groups, REFERENCE),
        [f"{view.heading(row)} (lower is better)" for row in rows],
        note="Any differences are paired.",
    )
    if levels := view.levels(Key(first)):
        columns = view.columns(metrics, levels)
        table = view.level_table("Accuracy over all classes, by level", levels, columns)
        yield from folded("All classes together, by level", [table])
