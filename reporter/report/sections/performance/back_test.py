"""Each grade's outcomes against its prediction, with the test and its light."""

from reporter.report.blocks import Figure, PrintedTable, TableColumn, folded
from reporter.report.charts.calibration import by_bin_charts
from reporter.report.charts.chart import MOST_MODELS_DRAWN
from reporter.report.sections.front.acceptance import badge
from reporter.report.view import Blocks, Key, ReportView, Role
from reporter.results.conclusions import light
from reporter.wording import criteria, joined


def back_test(view: ReportView) -> Blocks:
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
    keys, test = [*view.subject.bins(pool), pool], view.metric(Role.BACK_TEST)
    has_exposure = view.has_exposure or bool(view.having(Role.RATIO_BY_STAKE))
    sizes = [Role.COUNTS, Role.EXPOSURE] if has_exposure else [Role.COUNTS]
    columns = view.columns(keys, *sizes, Role.PREDICTED, Role.OBSERVED, test)
    judged = [v for v in view.subject.criteria if v.row.metric == test.name]
    parts = [[verdict for verdict in judged if verdict.row.key == key] for key in keys]
    lights = "The plan sets no limit for these tests, so they have no lights."
    if any(parts):
        lights = "A light is the verdict of the plan’s criteria on this test."
        columns.append(TableColumn.of_text("Light", [badge(light(p)) if p else "" for p in parts]))
    note = joined(
        "One-sided, and not adjusted for the number of tests: a small p-value is evidence of "
        "underprediction. A large one does not show that the prediction is right.",
        (any(parts) or view.has_back_test) and lights,
        any(verdict.watch for own in parts for verdict in own) and criteria.AMBER,
    )
    caption = f"{view.terms.back_test} by {view.bin_word(pool)}"
    return view.bin_table(caption, keys, *columns, note=note)
