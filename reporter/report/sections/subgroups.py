"""Each level's own result, and its part in the pooled one."""

from reporter.analysis.table import Key, Row
from reporter.report import sentences
from reporter.report.blocks import Blocks, Cell, Column, Figure, Heading, Table, Text, text_column
from reporter.report.figures.calibration import level_charts
from reporter.report.figures.forest import Forest
from reporter.report.view import MOST_LEVELS, ReportView

# Over all events. Beyond this the panels cost more time and pages than they repay.
MOST_PANELS = 40


def subgroups(view: ReportView) -> Blocks:
    if not view.plan.levels:
        return
    for event in view.spec.events:
        key = view.lead(event)
        if len(view.spec.events) > 1:
            yield Heading(f"Event: {event}")
        yield Text(sentences.worst_level(view, key))
        if levels := view.levels(key, view.drawn_subgroups):
            yield _forest(view, [key, *levels])
            yield _contributions(view, key, levels)
            yield from _panels(view, key, levels)
    yield _tests(view)
    if elsewhere := _elsewhere(view):
        yield Text(f"The results of {elsewhere} are under “{view.words.title('details')}”.")


def _elsewhere(view: ReportView) -> str:
    others = "the other models by level" * (len(view.spec.models) > 1)
    is_cut = len(view.drawn_subgroups) < len(view.plan.levels)
    return " and of ".join(
        filter(None, (others, f"subgroups with over {MOST_LEVELS} levels" * is_cut))
    )


def _forest(view: ReportView, keys: list[Key]) -> Table:
    forest = Forest(view, keys)
    note = sentences.joined(
        "Left of the line the model overpredicts; right of it, it underpredicts.",
        "The scale is logarithmic." * forest.scale.is_log,
        "Shading marks the range that a criterion accepts." * forest.shows_criterion,
        "An arrow marks what runs off the scale." * forest.runs_off,
    )
    return Table(
        view.titled(f"{view.label(forest.metric)} by subgroup", keys[0]),
        [
            view.level_column(keys),
            *view.columns(view.size_metrics, keys),
            view.column("predicted", keys),
            view.column("observed", keys, interval=False),
            view.column(forest.metric, keys),
            forest.column(),
        ],
        [key.subgroup for key in keys],
        frozenset([0]),
        note,
        chart=forest.chart(),
    )


def _contributions(view: ReportView, pool: Key, levels: list[Key]) -> Table:
    get, is_censored = (
        view.table.get,
        view.table.value("censored", pool) != 0 and view.spec.is_timed,
    )
    lines: list[tuple[str | None, str, Row | None, Row | None, Row | None]] = []
    for name in view.drawn_subgroups:
        whole = pool._replace(subgroup=name)
        lines += [
            (name, str(k.level), get("share", k), get("residual", k), get("contribution", k))
            for k in levels
            if k.subgroup == name
        ]
        if is_censored:
            lines.append((name, "Remainder", None, None, get("contribution_remainder", whole)))
        lines.append((name, "Pooled residual", None, None, get("residual", pool)))
    residual = get("residual", pool)
    notation = view.notation([residual])
    finer = notation._replace(places=notation.places + 1)
    unit = f", {view.unit_name(residual)}" * bool(view.unit_name(residual))
    headings, names, shares, residuals, parts = zip(*lines, strict=True)
    note = "Each level contributes its share × its residual, and the contributions add up to the pooled residual"
    if is_censored:
        note += ", but for a remainder: each level estimates its own censoring weights"
    return Table(
        view.titled("How the levels make up the pooled residual", pool),
        [
            text_column("Group", names),
            Column(
                "Share",
                [view.cell(r) if r else Cell("") for r in shares],
                metrics=frozenset(["share"]),
            ),
            Column(
                f"Residual{unit} (95% CI)",
                [view.cell(r, notation) if r else Cell("") for r in residuals],
            ),
            Column(
                f"Contribution{unit}",
                [view.cell(row, finer, interval=False) for row in parts],
                metrics=frozenset(["contribution"]),
            ),
        ],
        headings,
        frozenset(i for i, line in enumerate(lines) if line[4] == residual),
        f"{note}.",
    )


def _panels(view: ReportView, key: Key, levels: list[Key]) -> Blocks:
    if len(levels) * len(view.spec.events) > MOST_PANELS:
        yield Text(
            f"Calibration within each level is not drawn beyond {MOST_PANELS} panels; results.csv has the numbers.",
            style="note",
        )
    elif charts := level_charts(view, levels):
        words = view.words
        note = sentences.joined(
            f"Each panel has {words.predicted} across and {words.observed} up, on one scale.",
            "A level with no bin that can be shown has no panel." * (len(charts) < len(levels)),
        )
        yield Figure(view.titled("Calibration within each level", key), charts, note)


def _tests(view: ReportView) -> Table:
    pools = view.subject.forecasts
    keys = [pool._replace(subgroup=name) for pool in pools for name in view.plan.levels]
    return Table(
        "Whether the levels of a subgroup differ",
        [
            text_column("Subgroup", [str(key.subgroup) for key in keys]),
            view.column(
                "residual", [k._replace(subgroup=None) for k in keys], "Pooled residual", False
            ),
            view.column("equal_weight_residual", keys, "Equal-weight residual"),
            view.column("contribution_remainder", keys, "Remainder"),
            view.column("heterogeneity_p", keys, "p-value"),
            view.column("heterogeneity_p_adjusted", keys, "Adjusted"),
        ],
        [view.forecast_name(key) or None for key in keys],
        note=sentences.joined(
            f"Residuals are in {unit}."
            if (unit := view.unit_name(view.table.get("residual", pools[0])))
            else "",
            "The equal-weight residual counts each level alike, whatever its size. A small p-value is "
            "evidence that calibration differs between levels; a large one does not show that it is the same.",
        ),
    )
