"""What the predictions would do in use: decisions, a back-test, or lift."""

from reporter.report.blocks import (
    Blocks,
    Figure,
    PrintedTable,
    TableColumn,
    Text,
    folded,
    text_column,
)
from reporter.report.charts.calibration import by_bin_charts
from reporter.report.charts.chart import MOST_MODELS_DRAWN
from reporter.report.charts.curves import decision_chart, double_lift_chart
from reporter.report.sections.performance.back_test import back_test
from reporter.report.sections.performance.calibration import figure_limits
from reporter.report.sections.performance.discrimination import model_columns
from reporter.report.sections.titles import result_section
from reporter.report.view import ReportView
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.spec.model import TREAT_ALL
from reporter.spec.outcome import Target
from reporter.wording import findings
from reporter.wording.numbers import joined
from reporter.wording.voice import threshold_name

_MOST_THRESHOLDS = 3  # across a page


@result_section("Use")
def use(view: ReportView) -> Blocks:
    if not view.calibrated_leads:
        return
    is_expected = view.has_back_test or view.grades(view.calibrated_leads[0])
    yield from back_test(view) if is_expected else ()
    yield from _decisions(view) if view.spec.is_probability else _lift(view)
    if not is_expected:
        yield from folded("Test of underprediction in each bin", back_test(view))


def _decisions(view: ReportView) -> Blocks:
    said = (findings.benefit(view, lead) for lead in view.calibrated_leads)
    if text := joined(*said):
        yield Text(text)
    if charts := [chart for target in view.targets if (chart := decision_chart(view, target))]:
        note = (
            "A prediction at or above the threshold is flagged. A model helps only where its curve "
            "lies above both flagging all and flagging none. The curves have no intervals."
        )
        yield Figure("Decision curve", charts, joined(note, figure_limits(view)))
    leads = [lead for lead in view.calibrated_leads if view.thresholds(lead.target)]
    yield from (_at_thresholds(view, lead) for lead in leads)
    yield from folded(
        "Net benefit and classification of every model",
        (table(view, lead.target) for lead in leads for table in (_net_benefit, _rates)),
    )
    if leads and view.protocol.levels:
        yield from folded(
            "Sensitivity and specificity by level", (_by_level(view, k) for k in leads)
        )


def _at_thresholds(view: ReportView, lead: Key) -> PrintedTable:
    """The first model, with a column for each threshold."""
    keys = [key._replace(model=lead.model) for key in view.thresholds(lead.target)]
    benefit = view.metric(Role.BENEFIT)
    lines = {view.label(benefit): [view.table.get(benefit, key) for key in keys]}
    lines["Net benefit, minus that of flagging all"] = [
        view.table.get(benefit, key._replace(versus=TREAT_ALL)) for key in keys
    ]
    for metric in view.having(Role.RATES, Role.DECISION_COUNTS):
        lines[view.label(metric)] = [view.table.get(metric, key) for key in keys]
    metrics = frozenset(rows[0].metric for rows in lines.values())
    by_threshold = zip(keys, zip(*map(view.cells, lines.values()), strict=True), strict=True)
    columns = [
        TableColumn(f"At {threshold_name(key)}", cells, metrics=metrics)
        for key, cells in by_threshold
    ]
    notes = ["Estimates with 95% intervals.", _meaning_of_benefit(view)]
    if view.spec.is_timed or view.spec.design.weight:
        notes.append("The counts are estimates, which allow for censoring and any weights.")
    if view.spec.design.weight:
        case = view.words.case
        notes.append(f"They are for as many {case}s drawn at random from the population.")
    if len(columns) > _MOST_THRESHOLDS:
        notes.append("The supplementary results have the other thresholds.")
    return PrintedTable(
        view.titled("Decisions at the planned thresholds", lead),
        [text_column("Measure", list(lines)), *columns[:_MOST_THRESHOLDS]],
        note=joined(*notes),
    )


def _meaning_of_benefit(view: ReportView) -> str:
    return (
        f"Net benefit is true positives per {view.words.case}, less false positives weighted by "
        "the odds of the threshold. That of flagging none is zero."
    )


def _net_benefit(view: ReportView, target: Target) -> PrintedTable:
    keys = [*view.calibrated(target), Key(model=TREAT_ALL, target=target)]
    rows = [
        row
        for planned in view.thresholds(target)
        for key in keys
        if (row := view.table.find(Role.BENEFIT, key._replace(threshold=planned.threshold)))
    ]
    return PrintedTable(
        view.titled("Net benefit at the planned thresholds", Key(target=target)),
        model_columns(view, [rows], TREAT_ALL),
        [f"Threshold {threshold_name(row.key)}" for row in rows],
        note=_meaning_of_benefit(view),
    )


def _rates(view: ReportView, target: Target) -> PrintedTable:
    keys = [
        planned._replace(model=key.model)
        for key in view.calibrated(target)
        for planned in view.thresholds(target)
    ]
    return PrintedTable(
        view.titled("Classification at the planned thresholds", Key(target=target)),
        [
            text_column("Threshold", list(map(threshold_name, keys))),
            *view.columns([Role.RATES], keys),
        ],
        [view.forecast_name(Key(model=key.model)) or None for key in keys],
    )


def _by_level(view: ReportView, lead: Key) -> PrintedTable:
    planned = view.thresholds(lead.target)
    keys = [key for at in planned for key in view.levels(lead._replace(threshold=at.threshold))]
    return PrintedTable(
        view.titled("Sensitivity and specificity by level", lead),
        [
            text_column("Group", list(map(view.group_name, keys))),
            *view.columns([Role.COUNTS], [key.group for key in keys]),
            *view.columns([Role.RATES_BY_LEVEL], keys),
        ],
        [f"Threshold {threshold_name(key)}" for key in keys],
    )


def _lift(view: ReportView) -> Blocks:
    lead, *challengers = view.calibrated(view.targets[0])[:MOST_MODELS_DRAWN]
    words = view.words
    if not view.has_back_test and (charts := by_bin_charts(view, [lead, *challengers])):
        note = "The steeper the points, the better the model separates low from high."
        yield Figure("Lift", charts, joined(note, figure_limits(view)))
    keys = view.subject.bins(lead)
    metrics = [*view.size_metrics, *view.having(Role.LIFT)]
    totals = PrintedTable(
        view.titled(f"Totals and lift by {view.bin_word(lead)}", lead),
        [view.bin_column(keys), *view.columns(metrics, keys)],
        note=f"Lift is the bin’s {words.observed} value ÷ that of the {words.cohort.lower()}.",
    )
    yield from folded("Totals and lift", [totals]) if view.has_back_test else [totals]
    if charts := [chart for key in challengers if (chart := double_lift_chart(view, key))]:
        note = (
            "Rows are banded by the ratio of the other model’s prediction to the first model’s, so "
            "the two disagree most at the ends. Look for the line that follows the points there."
        )
        yield Figure("Double lift", charts, note)
