"""Observed against predicted, for each event apart."""

from collections.abc import Sequence

from reporter.report.blocks import Figure, PrintedTable, TableCell, TableColumn, Text, folded
from reporter.report.charts.calibration import cohort_charts
from reporter.report.charts.chart import MOST_MODELS_DRAWN
from reporter.report.view import Blocks, Key, ReportView, Role, result_section
from reporter.wording import NBSP, capital, findings, joined

_MODELS_ACROSS = 3
BY_BIN = (Role.PREDICTED, Role.OBSERVED, Role.RESIDUAL, Role.RATIO)
_IN_TOTALS = (Role.PREDICTED, Role.OBSERVED, Role.RATIO, Role.SHORTFALL)
_BY_EXPOSURE = (Role.COUNTS, Role.EXPOSURE, Role.RATIO, Role.RATIO_BY_STAKE, Role.SHORTFALL)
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
                view.figure_limits(),
            )
            caption, is_aside = view.titled("Calibration", lead.group), view.is_aside(lead)
            plots = Figure(caption, charts, note, anchor=anchor if is_aside else "")
            if not is_aside and (view.has_back_test or not view.spec.is_probability):
                # The back-test or the lift chart draws the same bins.
                yield from view.if_usual("smooth_curve", "Calibration plots", [plots])
            else:
                yield plots
        starts = range(0, len(keys), _MODELS_ACROSS)
        measures = (_measures(view, keys[n : n + _MODELS_ACROSS], anchor) for n in starts)
        yield from view.if_main(lead, "Measures of calibration", measures)
        bins = [_by_bin(view, lead)]
        quoted = (key for caveat in view.caveats if caveat.major for key in caveat.quoted)
        is_quoted = not set(view.subject.bins(lead)).isdisjoint(quoted)
        yield from (
            folded("Residuals and ratios by grade or bin", bins)
            if view.has_back_test and not is_quoted
            else view.if_main(lead, "Calibration by bin", bins)
        )
        if view.having(Role.RATIO_BY_STAKE):
            yield from view.if_main(lead, "By exposure", _by_exposure(view, lead))
        if view.having(Role.BY_COUNT):
            yield _by_count(view, lead)
    if view.calibrated_leads and view.having(Role.EVENT_FREE):
        yield from folded("The remainder, free of every event", [_event_free(view)])


def _measures(view: ReportView, keys: Sequence[Key], anchor: str) -> PrintedTable:
    metrics = view.having(Role.CALIBRATION)
    lines = [[view.table.get(metric, key) for key in keys] for metric in metrics]
    fitted = {view.metric(Role.SLOPE).name: view.terms.slope_fit}
    names = [joined(view.heading(own[0]), fitted.get(own[0].metric), by=", ") for own in lines]
    columns = [
        TableColumn.of_text("Measure", names),
        TableColumn("Ideal", [TableCell("" if m.ideal is None else f"{m.ideal}") for m in metrics]),
        *view.across(map(view.model_of, keys), lines),
    ]
    caption = view.titled("Measures of calibration", Key(target=keys[0].target))
    basis = f"Estimates with 95% intervals, from {view.counts(keys[0]) or 'all rows'}."
    note = joined(basis, any(m.name == "ici" for m in metrics) and view.terms.distances)
    return PrintedTable(caption, columns, note=note, anchor=anchor)


def _by_bin(view: ReportView, key: Key) -> PrintedTable:
    caption, keys = f"Calibration by {view.bin_word(key)}", [*view.subject.bins(key), key]
    in_totals = "totals" in view.words.aside and not view.spec.is_probability
    gap = "shortfall is the total of" if in_totals else "residual is"
    note = joined(
        f"The {gap} {view.words.observed} − {view.words.predicted}: positive where the model "
        "underpredicts.",
        view.has_exposure and f"Means are per {view.exposure_unit}.",
    )
    roles = _IN_TOTALS if in_totals else BY_BIN
    table = view.bin_table(caption, keys, *view.size_metrics, *roles, note=note)
    table.anchor = f"{view.anchor('calibration', key)}/bins"
    return table


def _by_exposure(view: ReportView, lead: Key) -> Blocks:
    """Weigh risks by their exposure, in the bins and then in the levels."""
    bins, levels = view.subject.bins(lead), view.levels(lead, view.subgroups_with_few_levels)
    bins = bins if bins[1:] else []
    keys = [lead, *bins, *levels]
    names = [view.words.cohort, *view.bin_names(lead)[: len(bins)], *map(view.level_name, levels)]
    by = capital(view.bin_word(lead))
    headings = ["", *[by] * len(bins), *map(view.subgroup_name, levels)]
    yield PrintedTable(
        view.titled("By count and by exposure", lead),
        view.columns(keys, TableColumn.of_text("Group", names), *_BY_EXPOSURE),
        headings,
        totals=[0],
        note=joined(
            f"Every other result counts each {view.words.case} once, whatever its exposure.",
            "The shortfall is in exposure, before any recovery.",
            _concentration(view, lead),
        ),
        anchor=f"{view.anchor('calibration', lead)}/exposure",
    )


def _concentration(view: ReportView, lead: Key) -> str:
    row = view.table.find("exposure_herfindahl", lead)
    if view.subject.review or not (view.grades(lead) and row) or row.estimate is None:
        return ""  # periods have a table of it
    return (
        f"The Herfindahl index of exposure over the grades, from 0 for an even "
        f"spread to 1, is {view.cell(row).text}."
    )


def _by_count(view: ReportView, key: Key) -> PrintedTable:
    keys, counted = [*view.subject.bins(key), key], view.having(Role.BY_COUNT)
    columns = [view.column(m, keys, interval=m.unit != "outcome") for m in counted]
    caption = f"By count and by exposure, by {view.bin_word(key)}"
    note = joined(
        f"By count, each {view.words.case} counts once. The last two columns are by exposure.",
        _concentration(view, key),
    )
    return view.bin_table(
        caption, keys, Role.COUNTS, *columns, Role.RATIO, Role.SHORTFALL, note=note
    )


def _event_free(view: ReportView) -> PrintedTable:
    models = dict.fromkeys(str(key.model) for t in view.targets for key in view.calibrated(t))
    keys = [Key(model, None, view.any_event) for model in models]
    caption = f"The remainder: free of every event at {view.horizon.replace(' ', NBSP)}"
    return view.tabulated(caption, keys, {"Model": view.model_of}, Role.EVENT_FREE)
