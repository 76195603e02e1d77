"""Scores and ranking, against the frozen reference and the other models."""

from reporter.report.blocks import (
    Blocks,
    Figure,
    PrintedTable,
    TableCell,
    TableColumn,
    Text,
    folded,
    text_column,
)
from reporter.report.charts.curves import ranking_chart
from reporter.report.sections.performance.calibration import figure_limits
from reporter.report.sections.titles import result_section
from reporter.report.view import ReportView
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.table import Row
from reporter.spec.model import REFERENCE, TREAT_ALL
from reporter.spec.outcome import Target
from reporter.wording import findings
from reporter.wording.notation import NBSP, plain
from reporter.wording.numbers import joined

_MOST_CHALLENGERS_IN_WORDS = 4


@result_section("Accuracy and discrimination")
def discrimination(view: ReportView) -> Blocks:
    spec = view.spec
    for target in view.targets:
        lead, *challengers = view.rankers(target)
        compared = (
            findings.comparison(view, key, spec.primary_model)
            for key in challengers[:_MOST_CHALLENGERS_IN_WORDS]
        )
        yield from view.event_heading(lead)
        yield Text(joined(findings.discrimination(view, lead), *compared))
        yield _in_comparison(view, target)
    yield from _curves(view)
    if spec.initial_auc is not None:
        yield _auc_test(view, spec.initial_auc)
    if len(spec.models) > 1 and spec.reference is not None:
        tables = (_scores(view, target) for target in view.targets)
        yield from folded("Every model against the reference", tables)


def _in_comparison(view: ReportView, target: Target) -> PrintedTable:
    """The first model against the reference, and each other model against the first."""
    first, groups, headings = view.spec.primary_model, [], []
    keys = view.rankers(target)
    # A measure that these outcomes do not allow is left to the supplementary results.
    metrics = [
        metric
        for metric in view.having(Role.SCORES)
        if Role.RANKING in metric.roles
        or any(view.table.value(metric, k) is not None for k in keys)
    ]
    for key in keys:
        versus = REFERENCE if key.model == first else first
        rows = [row for metric in metrics if (row := view.table.find(metric, key))]
        is_paired = any(view.table.find(r.metric, key._replace(versus=versus)) for r in rows)
        other = "the reference" if versus == REFERENCE else view.name(versus)
        groups.append((rows, versus))
        model = view.model_name(key.model)
        headings += [f"{model}, against {other}" if is_paired else model] * len(rows)
    rows = [row for some, _ in groups for row in some]
    columns = [
        text_column("Measure", [view.heading(row) for row in rows]),
        text_column("Better if", [str(view.metric(row.metric).ideal) for row in rows]),
        *filter(None, [versus_column(view, [[row] for row in rows], None)]),
    ]
    differences = [
        view.table.find(row.metric, row.key._replace(versus=versus))
        for some, versus in groups
        for row in some
    ]
    if any(differences):
        cells = [view.cell(d, view.notation([d], [0])) if d else TableCell("") for d in differences]
        columns.append(TableColumn(f"Paired difference (95%{NBSP}CI)", cells))
    key = Key(target=target)
    return PrintedTable(
        view.titled("Accuracy and ranking", key),
        columns,
        headings,
        note=f"From {view.counts(key) or 'all the rows analysed'}.",
        anchor=view.anchor("discrimination", key),
    )


def _curves(view: ReportView) -> Blocks:
    if not (charts := [chart for e in view.targets if (chart := ranking_chart(view, e))]):
        return
    yield Figure(view.terms.curve_name, charts, joined(view.terms.curve_note, figure_limits(view)))


def versus_column(
    view: ReportView, groups: list[list[Row]], versus: str | None
) -> TableColumn | None:
    """Each row's difference from `versus`, or its own value; each group in its own notation."""
    cells: list[TableCell] = []
    for rows in groups:
        found = [view.table.find(row.metric, row.key._replace(versus=versus)) for row in rows]
        present = [row for row in found if row]
        notation = view.notation(present, [0] if versus else []) if present else None
        cells += [view.cell(row, notation) if row else TableCell("") for row in found]
    if not any(cell.text for cell in cells):
        return None
    name = {REFERENCE: "reference", TREAT_ALL: "flag all"}.get(versus or "")
    heading = f"Minus {name or view.name(versus)}" if versus else "Estimate"
    metrics = frozenset(row.metric for rows in groups for row in rows)
    return TableColumn(f"{heading} (95%{NBSP}CI)", cells, metrics=metrics)


def model_columns(view: ReportView, groups: list[list[Row]], baseline: str) -> list[TableColumn]:
    """Give each row's model, its value, and its differences from a baseline and the first model."""
    compared = (versus_column(view, groups, v) for v in (None, baseline, view.spec.primary_model))
    return [view.model_column(row.key for rows in groups for row in rows), *filter(None, compared)]


def _scores(view: ReportView, target: Target) -> PrintedTable:
    keys = [*view.rankers(target), Key(model=REFERENCE, target=target)]
    groups, names, models = [], [], []
    for metric in view.having(Role.SCORES):
        rows = [row for key in keys if (row := view.table.find(metric, key))]
        labels = [view.model_name(row.key.model) for row in rows]
        if len(rows) > 1 and all(r.estimate is None and r.reason == rows[0].reason for r in rows):
            rows, labels = rows[:1], ["All"]
        better = metric.ideal
        names += [f"{view.heading(rows[0])} ({better} is better)"] * len(rows)
        groups.append(rows)
        models += labels
    counts = view.counts(keys[0]) or "all the rows analysed"
    return PrintedTable(
        view.titled("Accuracy and ranking of every model", Key(target=target)),
        [text_column("Model", models), *model_columns(view, groups, REFERENCE)[1:]],
        names,
        note=f"From {counts}. Any differences are paired.",
    )


def _auc_test(view: ReportView, initial: float) -> PrintedTable:
    keys = [view.lead(view.targets[0])]
    return PrintedTable(
        f"Test of the AUC against {plain(initial)}, its value at initial validation",
        [view.model_column(keys), *view.columns([Role.AUC_TEST], keys)],
        note="One-sided: a small p-value is evidence that the AUC has fallen. A large one does not "
        "show that it has held.",
    )
