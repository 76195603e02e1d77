"""Scores and ranking, against the frozen reference and the other models."""

from reporter.analysis.metrics import METRICS
from reporter.analysis.table import Key, Row
from reporter.report import sentences
from reporter.report.blocks import Blocks, Cell, Column, Figure, Table, Text, text_column
from reporter.report.figures.curves import ranking_chart
from reporter.report.notation import NBSP, plain
from reporter.report.sections.calibration import models_drawn
from reporter.report.view import ReportView
from reporter.spec.model import REFERENCE

_MOST_RIVALS_IN_WORDS = 4


def discrimination(view: ReportView) -> Blocks:
    spec = view.spec
    for event in spec.events:
        lead, *rivals = view.forecasts(event)
        said = [
            sentences.ranking(view, lead),
            sentences.difference(view, lead, REFERENCE),
            *(
                sentences.difference(view, k, spec.primary_model)
                for k in rivals[:_MOST_RIVALS_IN_WORDS]
            ),
        ]
        name = view.forecast_name(lead)
        yield Text(sentences.joined(*said), lead=name and f"For {name}.")
        yield _scores(view, event)
    if charts := [chart for event in spec.events if (chart := ranking_chart(view, event))]:
        if spec.is_probability:
            caption, reading = (
                "ROC curve",
                "The further above the diagonal, the better the ranking.",
            )
        else:
            caption = "Lorenz curve"
            reading = "From the lowest prediction up. The further below the diagonal, the better the ranking."
        yield Figure(caption, charts, sentences.joined(reading, models_drawn(view)))
    if spec.initial_auc is not None:
        yield _auc_test(view, spec.initial_auc)


def score_metrics(view: ReportView) -> list[str]:
    return [m for m in view.metrics if METRICS[m].paired and METRICS[m].of == "forecast"]


def versus_column(view: ReportView, groups: list[list[Row]], versus: str | None) -> Column | None:
    """Each row's difference from `versus`, or its own value; each group in its own notation."""
    cells: list[Cell] = []
    for rows in groups:
        found = [view.table.find(row.metric, row.key._replace(versus=versus)) for row in rows]
        present = [row for row in found if row]
        notation = view.notation(present, [0] if versus else []) if present else None
        cells += [view.cell(row, notation) if row else Cell("") for row in found]
    if not any(cell.text for cell in cells):
        return None
    name = (
        view.model_name(versus) if versus in view.spec.models else view.model_name(versus).lower()
    )
    heading = f"Minus {name}" if versus else "Estimate"
    metrics = frozenset(row.metric for rows in groups for row in rows)
    return Column(f"{heading} (95%{NBSP}CI)", cells, metrics=metrics)


def _scores(view: ReportView, event: str) -> Table:
    keys = [*view.forecasts(event), Key(model=REFERENCE, event=event)]
    groups = [
        [row for key in keys if (row := view.table.find(metric, key))]
        for metric in score_metrics(view)
    ]
    lacking = [rows for rows in groups if rows and all(row.estimate is None for row in rows)]
    groups = [rows[:1] if rows in lacking else rows for rows in groups if rows]
    names = [
        Cell(
            f"{view.heading(row)} {'↓' if METRICS[row.metric].ideal == 'lower' else '↑'}",
            style="first",
        )
        if row is rows[0]
        else Cell("")
        for rows in groups
        for row in rows
    ]
    models = [
        "All"
        if rows[0] in (each[0] for each in lacking if len(each) > 1)
        else view.model_name(row.model)
        for rows in groups
        for row in rows
    ]
    compared = (versus_column(view, groups, v) for v in (None, REFERENCE, view.spec.primary_model))
    return Table(
        view.titled("Accuracy and ranking", Key(event=event)),
        [text_column("Measure", names), text_column("Model", models), *filter(None, compared)],
        note=f"↓ Lower is better. ↑ Higher is better. Differences are paired, on the same "
        f"{sentences.counts(view, keys[0]).split(' in ')[-1] or 'rows'}.",
    )


def _auc_test(view: ReportView, initial: float) -> Table:
    keys = view.subject.forecasts
    return Table(
        f"Test of the AUC against {plain(initial)}, its value at initial validation",
        [
            text_column("Model", [str(key.model) for key in keys]),
            *view.columns(["rating_auc", "auc_test_statistic", "auc_test_p"], keys),
        ],
        note="One-sided: a small p-value is evidence that the AUC has fallen. A large one does not "
        "show that it has held.",
    )
