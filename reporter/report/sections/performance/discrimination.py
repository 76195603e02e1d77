"""Scores and ranking, against the reference and the other models: by event, and over classes."""

from reporter.report.blocks import (
    Figure,
    PrintedTable,
    TableCell,
    TableColumn,
    Text,
    filled_columns,
    folded,
)
from reporter.report.charts.curves import ranking_chart
from reporter.report.view import Blocks, Key, ReportView, Role, Row, Target, result_section
from reporter.spec.base import REFERENCE, TREAT_ALL
from reporter.wording import CI, findings, joined, plain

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
        own = [_in_comparison(view, target)]
        if view.spec.profile == "clinical" and view.subgroups_with_few_levels:
            own.append(ranking_by_level(view, lead))
        yield from view.if_main(lead, "Accuracy and ranking", own)
    if charts := [chart for target in view.targets if (chart := ranking_chart(view, target))]:
        terms = view.terms
        figure = Figure(terms.curve_name, charts, joined(terms.curve_note, view.figure_limits()))
        yield from view.if_usual(terms.curve, terms.curve_name, [figure])
    if spec.initial_auc is not None:
        table = view.tabulated(
            f"Test of the AUC against {plain(spec.initial_auc)}, its value at initial validation",
            view.leads[:1],
            {"Model": view.model_of},
            Role.AUC_TEST,
            note="One-sided: a small p-value is evidence that the AUC has fallen. A large one does "
            "not show that it has held.",
        )
        table.anchor = f"{view.anchor('discrimination', view.leads[0])}/fall"
        yield table
    if len(spec.models) > 1 and spec.reference is not None:
        tables = (_scores(view, target) for target in view.targets)
        yield from folded("Every model against the reference", tables)


def _in_comparison(view: ReportView, target: Target) -> PrintedTable:
    """The first model against the reference, and each other model against the first."""
    first, keys, whole = view.spec.primary_model, view.rankers(target), Key(target=target)
    # A measure that these outcomes do not allow is left to the supplementary results.
    metrics = [
        m
        for m in view.having(Role.SCORES)
        if Role.RANKING in m.roles or any(view.table.value(m, key) is not None for key in keys)
    ]
    if "other_scores" in view.words.aside:
        used = {f.metric for f in view.subject.findings} | {c.metric for c in view.spec.criteria}
        losses = {"scaled_brier", *(m.name for m in metrics if m.ideal == "lower")}
        metrics = [m for m in metrics if m.name in used or m.name not in losses]
    rows, differences, headings = [], [], []
    for key in keys:
        versus = REFERENCE if key.model == first else first
        own = [row for metric in metrics if (row := view.table.find(metric, key))]
        paired = [view.table.find(row.metric, key._replace(versus=versus)) for row in own]
        against = "the reference" if versus == REFERENCE else view.name(versus)
        heading = joined(view.model_of(key), any(paired) and f"against {against}", by=", ")
        rows += own
        differences += [view.cells([row], marks=[0])[0] for row in paired]
        headings += [heading] * len(own)
    columns = [
        TableColumn.of_text("Measure", map(view.heading, rows)),
        TableColumn.of_text("Better if", [str(view.metric(row.metric).ideal) for row in rows]),
        versus_column(view, [[row] for row in rows], None),
        TableColumn(f"Paired difference ({CI})", differences),
    ]
    caption, anchor = (
        view.titled("Accuracy and ranking", whole),
        view.anchor("discrimination", whole),
    )
    note = f"From {view.counts(whole) or 'all the rows analysed'}."
    return PrintedTable(caption, filled_columns(columns), headings, note=note, anchor=anchor)


def ranking_by_level(view: ReportView, lead: Key) -> PrintedTable:
    keys = [lead, *view.levels(lead, view.subgroups_with_few_levels)]
    caption = view.titled(f"{view.label(Role.RANKING)} by subgroup", lead)
    note = "A level whose cases are more alike is harder to rank, even for a right model."
    return view.level_table(caption, keys, *view.size_metrics, Role.RANKING, note=note)


def versus_column(view: ReportView, groups: list[list[Row]], versus: str | None) -> TableColumn:
    """Give each row's difference from `versus`, or its value. Each group has its own notation."""
    cells: list[TableCell] = []
    for rows in groups:
        found = [view.table.find(row.metric, row.key._replace(versus=versus)) for row in rows]
        cells += view.cells(found, marks=[0] if versus else [])
    name = {REFERENCE: "reference", TREAT_ALL: "flag all"}.get(versus or "")
    heading = f"Minus {name or view.name(versus)}" if versus else "Estimate"
    return TableColumn(f"{heading} ({CI})", cells, metrics={r.metric for g in groups for r in g})


def model_columns(view: ReportView, groups: list[list[Row]], baseline: str) -> list[TableColumn]:
    """Give each row's model, its value, and its differences from a baseline and the first model."""
    compared = (versus_column(view, groups, v) for v in (None, baseline, view.spec.primary_model))
    models = (view.model_of(row.key) for rows in groups for row in rows)
    return [TableColumn.of_text("Model", models), *filled_columns(compared)]


def _scores(view: ReportView, target: Target) -> PrintedTable:
    keys = [*view.rankers(target), Key(model=REFERENCE, target=target)]
    groups, names, models = [], [], []
    for metric in view.having(Role.SCORES):
        rows = [row for key in keys if (row := view.table.find(metric, key))]
        labels = [view.model_name(row.key.model) for row in rows]
        if len(rows) > 1 and all(r.estimate is None and r.reason == rows[0].reason for r in rows):
            rows, labels = rows[:1], ["All"]
        names += [f"{view.heading(rows[0])} ({metric.ideal} is better)"] * len(rows)
        groups.append(rows)
        models += labels
    caption = view.titled("Accuracy and ranking of every model", Key(target=target))
    columns = [TableColumn.of_text("Model", models), *model_columns(view, groups, REFERENCE)[1:]]
    note = f"From {view.counts(keys[0]) or 'all the rows analysed'}. Any differences are paired."
    return PrintedTable(caption, columns, names, note=note)


@result_section("All classes together")
def classes(view: ReportView) -> Blocks:
    if not (metrics := view.having(Role.OVER_CLASSES)):
        return
    first, keys = view.spec.primary_model, [Key(name) for name in (*view.spec.models, REFERENCE)]
    groups = [[row for key in keys if (row := view.table.find(m, key))] for m in metrics]
    headings = [
        f"{view.heading(row)} ({metric.ideal} is better)"
        for metric, rows in zip(metrics, groups, strict=True)
        for row in rows
    ]
    caption, columns = "Accuracy over all classes", model_columns(view, groups, REFERENCE)
    yield PrintedTable(caption, columns, headings, note="Any differences are paired.")
    if levels := view.levels(Key(first)):
        table = view.level_table(f"{caption}, by level", levels, *metrics)
        yield from folded("All classes together, by level", [table])
