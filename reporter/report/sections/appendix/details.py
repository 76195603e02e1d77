"""The appendix of detailed tables."""

from collections.abc import Collection, Sequence

from reporter.report.blocks import (
    Blocks,
    PrintedTable,
    TableCell,
    TableColumn,
    Text,
    folded,
    text_column,
)
from reporter.report.sections.performance.calibration import bin_columns
from reporter.report.view import ReportView
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.table import Row
from reporter.wording.notation import NBSP
from reporter.wording.voice import threshold_name

# In each family of tables. More would add pages that nobody reads.
MOST_ROWS = 600
_MEASURES_ACROSS = 3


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
        yield from folded("Whether loss to follow-up is even", [_censoring(view)])
    yield from folded("Results by level", _levels(view))
    yield from folded("Results by level and bin", _bins(view))


def _levels(view: ReportView) -> Blocks:
    forecasts, leads = view.forecasts, [view.lead(target) for target in view.targets]
    levels = {key: view.levels(key) for key in forecasts}
    shown = _within_limit(levels, leads)
    for key in shown:
        yield from _by_level(view, key, levels[key])
    yield from _left_out("by level", levels, shown)


def _bins(view: ReportView) -> Blocks:
    forecasts, leads = view.forecasts, view.calibrated_leads
    overall = {key: view.subject.bins(key) for key in forecasts if key not in leads}
    crossed = {
        key: [b for k in view.levels(key) for b in view.subject.bins(k)] for key in forecasts
    }
    shown = _within_limit(crossed, leads)
    for key in forecasts:
        if keys := overall.get(key, []) + (crossed[key] if key in shown else []):
            yield _by_bin(view, key, keys)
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
    def table(caption: str, columns: list[TableColumn]) -> PrintedTable:
        return view.level_table(view.titled(caption, key), levels, columns)

    is_drawn = key in view.calibrated_leads and not view.subgroups_with_many_levels
    if not is_drawn and key in view.calibrated(key.target):
        roles = (Role.PREDICTED, Role.OBSERVED, Role.RATIO, Role.CONTRIBUTION)
        yield table("Calibration by level", view.columns([*view.size_metrics, *roles], levels))
    wanted = view.having(Role.FITS, Role.SCORES)
    metrics = [m for m in wanted if any(view.table.value(m, level) is not None for level in levels)]
    for start in range(0, len(metrics), _MEASURES_ACROSS):
        caption = "Further measures by level, continued" if start else "Further measures by level"
        tests = [] if start else view.having(Role.BACK_TEST)
        across = [view.metric(Role.SIZE), *metrics[start : start + _MEASURES_ACROSS], *tests]
        yield table(caption, view.columns(across, levels))


def _by_bin(view: ReportView, key: Key, keys: list[Key]) -> PrintedTable:
    by = view.bin_word(key)
    caption = f"Calibration by level and {by}" if keys[-1].level else f"Calibration by {by}"
    headings = [view.group_name(each) for each in keys]
    return PrintedTable(view.titled(caption, key), bin_columns(view, keys), headings)


def _censoring(view: ReportView) -> PrintedTable:
    keys = [
        *(Key(target=view.any_event, subgroup=name) for name in view.protocol.levels),
        *view.forecasts,
    ]
    names = [
        f"Levels of {view.subgroup_name(k)}" if k.subgroup else view.titled("Bins", k) for k in keys
    ]
    return PrintedTable(
        "Whether loss to follow-up is even",
        [
            text_column("Between", names),
            *view.columns([Role.LOSS_TESTS], keys),
        ],
    )


def leftovers(view: ReportView, printed: Collection[str]) -> Blocks:
    """Whole-cohort values of the metrics that no other table has, so that none goes unreported."""
    unprinted = [metric.name for metric in view.metrics if metric.name not in printed]
    rows = [
        r
        for r in view.table
        if r.metric in unprinted and not (r.key.level or r.key.bin or r.key.versus)
    ]
    if rows := sorted(rows, key=lambda row: unprinted.index(row.metric)):
        yield from folded("Other results", [_listed(view, rows)])


def _place(view: ReportView, key: Key) -> str:
    threshold = key.threshold and f"at {threshold_name(key)}"
    parts = (view.forecast_name(key), view.subgroup_name(key), threshold)
    return ", ".join(str(part) for part in parts if part) or view.words.cohort


def _listed(view: ReportView, rows: Sequence[Row]) -> PrintedTable:
    cells: list[TableCell] = [view.cell(row) for row in rows]
    heading = f"Value (95%{NBSP}CI)" if any(cell.interval for cell in cells) else "Value"
    return PrintedTable(
        "Other results",
        [
            text_column("Measure", [view.heading(row) for row in rows]),
            text_column("Of", [_place(view, row.key) for row in rows]),
            TableColumn(heading, cells, metrics=frozenset(row.metric for row in rows)),
        ],
    )
