"""What the predictions would do in use: decisions, a back-test, or lift."""

from dataclasses import replace

from reporter.report.blocks import Figure, PrintedTable, TableColumn, Text, folded
from reporter.report.charts.calibration import by_bin_charts
from reporter.report.charts.chart import MOST_MODELS_DRAWN, Chart
from reporter.report.charts.curves import decision_chart, double_lift_chart
from reporter.report.sections.front.acceptance import badge
from reporter.report.sections.performance.discrimination import model_columns
from reporter.report.sections.performance.dislocation import dislocation
from reporter.report.view import Blocks, Key, ReportView, Role, Target, result_section
from reporter.results.conclusions import binding, light
from reporter.spec.base import TREAT_ALL
from reporter.wording import capital, criteria, findings, inline, joined

_MOST_THRESHOLDS = 3  # across a page
_BY_LEVEL = "Sensitivity and specificity by level"
_STEEPER = "The steeper the points, the better the model separates low from high."
_BANDED = (
    "Rows are banded by the ratio of the other model’s prediction to the first model’s, so the two "
    "disagree most at the ends. Look for the line that follows the points there."
)


@result_section("Use")
def use(view: ReportView) -> Blocks:
    if not view.calibrated_leads:
        return
    is_expected = view.has_back_test or view.grades(view.calibrated_leads[0])
    yield from _back_test(view) if is_expected else ()
    yield from _decisions(view) if view.spec.is_probability else _lift(view)
    if not is_expected:
        yield from folded("Test of underprediction in each bin", _back_test(view))


def _decision_curve(view: ReportView) -> Blocks:
    if text := joined(*(findings.benefit(view, lead) for lead in view.calibrated_leads)):
        yield Text(text)
    if charts := [chart for target in view.targets if (chart := decision_chart(view, target))]:
        note = (
            "A prediction at or above the threshold is flagged. A model helps only where its curve "
            "lies above both flagging all and flagging none. The curves have no intervals."
        )
        yield Figure("Decision curve", charts, joined(note, view.figure_limits()))


def _decisions(view: ReportView) -> Blocks:
    yield from view.if_usual("decision_curve", "Decision curve", _decision_curve(view))
    leads = [lead for lead in view.calibrated_leads if view.thresholds(lead.target)]
    for lead in leads:
        yield from view.if_main(lead, "Decisions", [_at_thresholds(view, lead)])
    yield from folded(
        "Net benefit and classification of every model",
        (table(view, lead.target) for lead in leads for table in (_net_benefit, _rates)),
    )
    if view.protocol.levels:
        yield from folded(_BY_LEVEL, (_by_level(view, lead) for lead in leads))


def _at_thresholds(view: ReportView, lead: Key) -> PrintedTable:
    """The first model, with a column for each threshold."""
    keys = [key._replace(model=lead.model) for key in view.thresholds(lead.target)]
    benefit = view.metric(Role.BENEFIT)
    lines = {view.label(benefit): [view.table.get(benefit, key) for key in keys]}
    lines["Net benefit, minus that of flagging all"] = [
        view.table.get(benefit, key._replace(versus=TREAT_ALL)) for key in keys
    ]
    is_judged = any(criterion.metric == benefit.name for criterion in view.spec.criteria)
    if not (has_benefit := is_judged or "decision_curve" not in view.words.aside):
        lines.clear()
    for metric in view.having(Role.RATES, Role.DECISION_COUNTS):
        lines[view.label(metric)] = [view.table.get(metric, key) for key in keys]
    columns = view.across((capital(view.at_threshold(key)) for key in keys), list(lines.values()))
    weight, case = view.spec.design.weight, view.words.case
    note = joined(
        "Estimates with 95% intervals.",
        has_benefit and _meaning_of_benefit(view),
        (view.horizon or weight)
        and "The counts are estimates, which allow for censoring and any weights.",
        weight and f"They are for as many {case}s drawn at random from the population.",
        columns[_MOST_THRESHOLDS:] and "The supplementary results have the other thresholds.",
    )
    shown = [TableColumn.of_text("Measure", lines), *columns[:_MOST_THRESHOLDS]]
    return PrintedTable(view.titled("Decisions at the planned thresholds", lead), shown, note=note)


def _meaning_of_benefit(view: ReportView) -> str:
    return (
        f"Net benefit is true positives per {view.words.case}, less false positives weighted by "
        "the odds of the threshold. That of flagging none is zero."
    )


def _net_benefit(view: ReportView, target: Target) -> PrintedTable:
    keys = [*view.calibrated(target), Key(model=TREAT_ALL, target=target)]
    places = (at._replace(model=key.model) for at in view.thresholds(target) for key in keys)
    rows = [row for place in places if (row := view.table.find(Role.BENEFIT, place))]
    caption = view.titled("Net benefit at the planned thresholds", Key(target=target))
    headings = [f"Threshold {view.threshold_name(row.key)}" for row in rows]
    columns = model_columns(view, [rows], TREAT_ALL)
    return PrintedTable(caption, columns, headings, note=_meaning_of_benefit(view))


def _rates(view: ReportView, target: Target) -> PrintedTable:
    planned = view.thresholds(target)
    keys = [at._replace(model=key.model) for key in view.calibrated(target) for at in planned]
    caption = view.titled("Classification at the planned thresholds", Key(target=target))
    columns = view.columns(keys, {"Threshold": view.threshold_name}, Role.RATES)
    return PrintedTable(caption, columns, [view.forecast_name(Key(key.model)) for key in keys])


def _by_level(view: ReportView, lead: Key) -> PrintedTable:
    planned = view.thresholds(lead.target)
    keys = [key for at in planned for key in view.levels(lead._replace(threshold=at.threshold))]
    counts = view.columns([key.group for key in keys], Role.COUNTS)
    columns = view.columns(keys, {"Group": view.group_name}, *counts, Role.RATES_BY_LEVEL)
    headings = [f"Threshold {view.threshold_name(key)}" for key in keys]
    return PrintedTable(view.titled(_BY_LEVEL, lead), columns, headings)


def _lift(view: ReportView) -> Blocks:
    lead, *challengers = view.calibrated(view.targets[0])[:MOST_MODELS_DRAWN]
    words = view.words
    lifts = [] if view.has_back_test else by_bin_charts(view, [lead, *challengers])
    yield from _lift_figures(view, lifts, challengers)
    caption, keys = f"Totals and lift by {view.bin_word(lead)}", view.subject.bins(lead)
    note = f"Lift is the bin’s {words.observed} value ÷ that of the {words.cohort.lower()}."
    totals = view.bin_table(caption, keys, *view.size_metrics, Role.LIFT, note=note)
    is_aside = view.has_back_test or "totals" in words.aside
    yield from folded("Totals and lift", [totals]) if is_aside else [totals]
    yield from dislocation(view, challengers)


def _lift_figures(view: ReportView, lifts: list[Chart], challengers: list[Key]) -> Blocks:
    lift = Figure("Lift", lifts, joined(_STEEPER, view.figure_limits()))
    doubles = [chart for key in challengers if (chart := double_lift_chart(view, key))]
    if lifts and doubles and "other_lifts" in view.words.aside:
        # In one legend, the first model's line has one name.
        line, *points = lifts[0].marks
        marks = [line._replace(label=lifts[0].title), *points]
        note = joined(
            f"Lift: {inline(_STEEPER)} Double lift: {inline(_BANDED)}", view.figure_limits()
        )
        yield Figure("Lift and double lift", [lifts[0]._replace(marks=marks), *doubles], note)
        yield from folded(
            "Lift of the other models", [replace(lift, panels=lifts[1:])] if lifts[1:] else []
        )
        return
    if lifts:
        yield lift
    if doubles:
        yield Figure("Double lift", doubles, _BANDED)


def _back_test(view: ReportView) -> Blocks:
    if not view.having(Role.BACK_TEST):
        return
    lead, *others = keys = view.calibrated(view.calibrated_leads[0].target)
    # The lift chart of a numeric outcome is the same picture.
    is_drawn = view.has_back_test or (view.grades(lead) and view.spec.is_probability)
    if is_drawn and (charts := by_bin_charts(view, keys[:MOST_MODELS_DRAWN])):
        yield Figure(f"Back-test by {view.bin_word(lead)}", charts, view.figure_limits())
    yield from (_tests(view, key) for key in view.calibrated_leads)
    yield from folded("Back-test of the other models", (_tests(view, key) for key in others))


def _tests(view: ReportView, pool: Key) -> PrintedTable:
    keys, tests = [*view.subject.bins(pool), pool], view.having(Role.BACK_TEST)
    has_exposure = view.has_exposure or bool(view.having(Role.RATIO_BY_STAKE))
    sizes = [Role.COUNTS, Role.EXPOSURE] if has_exposure else [Role.COUNTS]
    columns = view.columns(keys, *sizes, Role.PREDICTED, Role.OBSERVED, *tests)
    judged = [v for v in binding(view.subject.criteria) if view.metric(v.row.metric) in tests]
    parts = [[verdict for verdict in judged if verdict.row.key == key] for key in keys]
    lights = "The plan sets no limit for these tests, so they have no lights."
    if any(parts):
        lights = "A light is the verdict of the plan’s criteria on these tests."
        columns.append(TableColumn.of_text("Light", [badge(light(p)) if p else "" for p in parts]))
    note = joined(
        "One-sided, and not adjusted for the number of tests: a small p-value is evidence of "
        "underprediction. A large one does not show that the prediction is right.",
        view.has_back_test and view.spec.is_probability and _dependence(view),
        view.has_exposure and "The means are weighted by exposure, and the t-test is not.",
        (any(parts) or view.has_back_test) and lights,
        any(verdict.watch for own in parts for verdict in own) and criteria.AMBER,
    )
    caption = f"{'Back-tests' if tests[1:] else view.terms.back_test} by {view.bin_word(pool)}"
    return view.bin_table(caption, keys, *columns, note=note)


def _dependence(view: ReportView) -> str:
    correlation = view.spec.design.asset_correlation
    return joined(
        "The Jeffreys test takes defaults as independent.",
        correlation and f"The one-factor test allows for an asset correlation of {correlation:g}.",
    )
