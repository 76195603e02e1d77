"""Observed against predicted, for each event apart."""

from collections.abc import Sequence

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
from reporter.report.charts.calibration import cohort_charts
from reporter.report.charts.chart import MOST_MODELS_DRAWN
from reporter.report.sections.titles import result_section
from reporter.report.view import ReportView
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.wording import findings
from reporter.wording.notation import NBSP
from reporter.wording.numbers import joined

_MODELS_ACROSS = 3
READING = "Points above the diagonal are underpredicted, and those below it overpredicted."


@result_section("Calibration")
def calibration(view: ReportView) -> Blocks:
    for lead in view.calibrated_leads:
        keys = view.calibrated(lead.target)
        yield from view.event_heading(lead)
        yield Text(findings.calibration(view, lead))
        anchor = view.anchor("calibration", lead)
        if charts := cohort_charts(view, keys[:MOST_MODELS_DRAWN]):
            note = joined(
                READING,
                "Any curve and histogram stay within the middle 99% of predictions. An interval "
                "that reaches the frame may go beyond it.",
                figure_limits(view),
            )
            yield Figure(view.titled("Calibration", lead.group), charts, note, anchor=anchor)
        for start in range(0, len(keys), _MODELS_ACROSS):
            yield _measures(view, keys[start : start + _MODELS_ACROSS], anchor)
        if view.has_back_test:
            yield from folded("Residuals and ratios by grade or bin", [bin_table(view, lead)])
        else:
            yield bin_table(view, lead)
        if view.having(Role.RATIO_BY_STAKE) and view.subgroups_with_few_levels:
            yield _by_exposure(view, lead)
    if view.calibrated_leads and view.having(Role.EVENT_FREE):
        yield from folded("The remainder, free of every event", [_event_free(view)])


def figure_limits(view: ReportView) -> str:
    is_coarse = view.spec.privacy.withholds
    is_cut = len(view.spec.models) > MOST_MODELS_DRAWN
    return joined(
        f"At most {MOST_MODELS_DRAWN} models are drawn; the tables have all." if is_cut else "",
        "To protect small counts, curves may be rounded or left out." if is_coarse else "",
    )


def _measures(view: ReportView, keys: Sequence[Key], anchor: str) -> PrintedTable:
    metrics = view.having(Role.CALIBRATION)
    rows = [[view.table.get(metric, key) for key in keys] for metric in metrics]
    cells = [view.cells(across) for across in rows]
    ideals = ["" if m.ideal is None else f"{m.ideal}" for m in metrics]
    note = f"Estimates with 95% intervals, from {view.counts(keys[0]) or 'all rows'}."
    if view.spec.is_probability:
        note += (
            " ICI, E50, E90 and Emax are the mean, median, 90th percentile and largest distance of "
            "the smooth curve from the diagonal."
        )
    return PrintedTable(
        view.titled("Measures of calibration", Key(target=keys[0].target)),
        [
            text_column("Measure", [view.heading(across[0]) for across in rows]),
            TableColumn("Ideal", list(map(TableCell, ideals))),
            *(
                TableColumn(
                    view.model_name(key.model), column, metrics=frozenset(m.name for m in metrics)
                )
                for key, column in zip(keys, zip(*cells, strict=True), strict=True)
            ),
        ],
        note=note,
        anchor=anchor,
    )


def bin_columns(view: ReportView, keys: Sequence[Key]) -> list[TableColumn]:
    roles = (Role.PREDICTED, Role.OBSERVED, Role.RESIDUAL, Role.RATIO)
    return [view.bin_column(keys), *view.columns([*view.size_metrics, *roles], keys)]


def bin_table(view: ReportView, key: Key) -> PrintedTable:
    keys = [*view.subject.bins(key), key]
    words = view.words
    return PrintedTable(
        view.titled(f"Calibration by {view.bin_word(key)}", key),
        bin_columns(view, keys),
        totals=frozenset([len(keys) - 1]),
        note=f"The residual is {words.observed} − {words.predicted}: positive where the model "
        "underpredicts." + (" Values are per unit of exposure." if view.has_exposure else ""),
    )


def _by_exposure(view: ReportView, lead: Key) -> PrintedTable:
    keys = [lead, *view.levels(lead, view.subgroups_with_few_levels)]
    roles = (Role.COUNTS, Role.EXPOSURE, Role.RATIO, Role.RATIO_BY_STAKE)
    return view.level_table(
        view.titled("By count and by exposure", lead),
        keys,
        view.columns(roles, keys),
        f"Every other result counts each {view.words.case} once, whatever its exposure.",
    )


def _event_free(view: ReportView) -> PrintedTable:
    models = dict.fromkeys(str(key.model) for t in view.targets for key in view.calibrated(t))
    keys = [Key(model, None, view.any_event) for model in models]
    return PrintedTable(
        f"The remainder: free of every event at {view.horizon.replace(' ', NBSP)}",
        [view.model_column(keys), *view.columns([Role.EVENT_FREE], keys)],
    )
