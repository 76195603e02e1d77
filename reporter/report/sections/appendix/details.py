"""The appendix of detailed tables."""

from collections.abc import Collection

from reporter.report.blocks import PrintedTable, TableColumn, Text, folded
from reporter.report.sections.performance.calibration import BY_BIN
from reporter.report.view import Blocks, Key, ReportView, Role
from reporter.wording import joined

# In each family of tables. More would add pages that nobody reads.
MOST_ROWS = 600
_MEASURES_ACROSS = 3
_EVEN = "Whether censoring is even"


def details(view: ReportView) -> Blocks:
    # A page travels alone, so it names formats, and no file that may not have been written.
    spec = view.spec
    where = "Tables and figures numbered with an S are supplementary."
    if spec.report.detail != "full":
        where += (
            " The HTML format has them, folded. The PDF and Word formats have them only with "
            "“detail: full” in the spec."
        )
    exported = "The JSON, CSV and Excel formats have every result unrounded, with standard errors."
    if spec.subgroups:
        benefit = " and net benefit" if spec.thresholds else ""
        exported += f" They alone have any paired differences{benefit} within levels."
    yield Text(f"{where} {exported}")
    if view.having(Role.LOSS_TESTS):
        yield from folded(_EVEN, [_censoring(view)])
    yield from folded("Results by level", _levels(view))
    yield from folded("Results by level and bin", _bins(view))


def _levels(view: ReportView) -> Blocks:
    levels = {key: view.levels(key) for key in view.forecasts}
    shown = _within_limit(levels, view.leads)
    for key in shown:
        yield from _by_level(view, key, levels[key])
    yield from _left_out("by level", levels, shown)


def _bins(view: ReportView) -> Blocks:
    crossed = {key: view.bins_within_levels(key) for key in view.forecasts}
    shown = _within_limit(crossed, view.calibrated_leads)
    for key in view.forecasts:
        overall = [] if key in view.calibrated_leads else view.subject.bins(key)
        if keys := overall + (crossed[key] if key in shown else []):
            caption = joined("Calibration by", key in shown and "level and", view.bin_word(key))
            table = view.bin_table(caption, keys, *view.size_metrics, *BY_BIN)
            table.headings = list(map(view.group_name, keys))
            yield table
    yield from _left_out("by level and bin", crossed, shown)


def _within_limit(rows: dict[Key, list[Key]], leads: list[Key]) -> list[Key]:
    """Choose every model's tables if they fit; else the first model's; else none."""
    fitting = (keys for keys in (list(rows), leads) if sum(len(rows[k]) for k in keys) <= MOST_ROWS)
    return [key for key in next(fitting, []) if rows[key]]


def _left_out(what: str, rows: dict[Key, list[Key]], shown: list[Key]) -> Blocks:
    if any(rows[key] for key in rows if key not in shown):
        whose = "The other models’ results" if shown else "The results"
        yield Text(f"{whose} {what} run to over {MOST_ROWS:,} rows, and are only exported.")


def _by_level(view: ReportView, key: Key, levels: list[Key]) -> Blocks:
    is_drawn = key in view.calibrated_leads and not view.subgroups_with_many_levels
    if not is_drawn and key in view.calibrated(key.target):
        roles = (Role.PREDICTED, Role.OBSERVED, Role.RATIO, Role.CONTRIBUTION)
        caption = view.titled("Calibration by level", key)
        yield view.level_table(caption, levels, *view.size_metrics, *roles)
    wanted = view.having(Role.FITS, Role.SCORES)
    metrics = [m for m in wanted if any(view.table.value(m, level) is not None for level in levels)]
    for start in range(0, len(metrics), _MEASURES_ACROSS):
        caption = "Further measures by level, continued" if start else "Further measures by level"
        tests = [] if start else view.having(Role.BACK_TEST)
        across = [view.metric(Role.SIZE), *metrics[start : start + _MEASURES_ACROSS], *tests]
        yield view.level_table(view.titled(caption, key), levels, *across)


def _censoring(view: ReportView) -> PrintedTable:
    def between(key: Key) -> str:
        return (
            f"Levels of {view.variable(key.subgroup)}" if key.subgroup else view.titled("Bins", key)
        )

    keys = [Key(target=view.any_event, subgroup=name) for name in view.protocol.levels]
    return view.tabulated(_EVEN, keys + view.forecasts, {"Between": between}, Role.LOSS_TESTS)


def leftovers(view: ReportView, printed: Collection[str]) -> Blocks:
    """Whole-cohort values of the metrics that no other table has, so that none goes unreported."""

    def place(key: Key) -> str:
        parts = (view.forecast_name(key), view.subgroup_name(key), view.at_threshold(key))
        return joined(*parts, by=", ") or view.words.cohort

    unprinted = [metric.name for metric in view.metrics if metric.name not in printed]
    found = (row for row in view.table if row.metric in unprinted)
    overall = (row for row in found if not (row.key.level or row.key.bin or row.key.versus))
    if rows := sorted(overall, key=lambda row: unprinted.index(row.metric)):
        columns = [
            TableColumn.of_text("Measure", map(view.heading, rows)),
            TableColumn.of_text("Of", [place(row.key) for row in rows]),
            view.values("Value", rows, list(map(view.cell, rows))),
        ]
        yield from folded("Other results", [PrintedTable("Other results", columns)])
