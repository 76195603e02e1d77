"""The one table of performance."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from reporter.report.blocks import PrintedTable, TableColumn
from reporter.report.manuscript.names import the_model
from reporter.report.view import Key, Metric, ReportView, Role, Row, Target
from reporter.spec.model import REFERENCE, TREAT_ALL
from reporter.wording import capital, inline, joined, listed
from reporter.wording.criteria import yardstick

_MOST_ACROSS, _MOST_THRESHOLDS = 4, 3
# What reviewers ask for. Each study has some of them.
_MEASURES: tuple[Role | str, ...] = (
    *(Role.OBSERVED, Role.PREDICTED, Role.RATIO, Role.RATIO_BY_STAKE, "calibration_intercept"),
    *(Role.SLOPE, "cox_slope", "ici", Role.RANKING, "c_index", "harrell_c"),
    *("brier", "scaled_brier", "mse", "mae"),
)


def measures(view: ReportView) -> list[Metric]:
    """The measures of the table: the usual ones, and any score by which models were compared."""
    compared = (f.metric for f in view.subject.findings if f.question == "score")
    names = dict.fromkeys(map(view.table.metrics.name, (*_MEASURES, *compared)))
    present = {
        row.metric for key in view.forecasts for name in names if (row := _find(view, name, key))
    }
    return [view.metric(name) for name in names if name in present]


def _find(view: ReportView, metric: Metric | Role | str, key: Key) -> Row | None:
    """A group's counts and observed value belong to no model, and stand under each."""
    of_group = None if key.versus or key.threshold else view.table.find(metric, key.group)
    return view.table.find(metric, key) or of_group


class _Line(NamedTuple):
    name: str
    metric: Metric
    versus: str | None = None
    threshold: float | None = None


def performance_table(view: ReportView) -> PrintedTable:
    """Lay out models, horizons or events across the page, and the others down it."""
    spec, horizons = view.spec, _horizons(view)
    targets = [Target(event, horizon) for event in spec.events for horizon in horizons]
    keys = [key for target in targets for key in view.rankers(target)]
    names: list[Callable[[Key], str]] = [
        view.model_of,
        lambda key: (key.horizon and f"By {view.time(key.horizon)}") or "",
        lambda key: capital(view.event_name(key)),
    ]
    varying = [name for name in names if len(set(map(name, keys))) > 1]
    across = next((n for n in varying if len(set(map(n, keys))) <= _MOST_ACROSS), None)
    groups: dict[str, dict[str, Key]] = {}
    for key in keys:
        down = [name(key) for name in reversed(varying) if name is not across]
        heading = joined(*down[:1], *map(inline, down[1:]), by=", ")
        groups.setdefault(heading, {})[capital(across(key)) if across else "Estimate"] = key
    titles = list(dict.fromkeys(title for group in groups.values() for title in group))
    lines = [
        (heading, line.name, [_at(view, line, group.get(title)) for title in titles])
        for heading, group in groups.items()
        for line in _lines(view, list(group.values()))
    ]
    lines += _overall(view, titles if across is names[0] else [], len(titles))
    headings, labels, rows = zip(*(line for line in lines if any(line[2])), strict=True)
    cells = [
        view.cells(own, marks=[0] if any(r and r.key.versus for r in own) else []) for own in rows
    ]
    columns = [
        TableColumn.of_text("Measure", labels),
        *map(TableColumn, titles, zip(*cells, strict=True)),
    ]
    when = len(horizons) == 1 and view.horizon
    return PrintedTable(
        joined("Performance", when, by=" at "), columns, headings, note=_note(view, labels)
    )


def _horizons(view: ReportView) -> list[float | None]:
    """Take a few, evenly, of which one is that reported in full."""
    every = sorted(view.spec.outcome.horizons, key=lambda horizon: horizon or 0)
    step = -(-len(every) // _MOST_ACROSS)
    return every[every.index(view.spec.horizon) % step :: step]


def _at(view: ReportView, line: _Line, key: Key | None) -> Row | None:
    return key and _find(
        view, line.metric, key._replace(versus=line.versus, threshold=line.threshold)
    )


def _lines(view: ReportView, keys: Sequence[Key]) -> Iterator[_Line]:
    def heading(metric: Metric, versus: str | None = None) -> str:
        return view.heading(Row(Key(versus=versus), metric.name))

    for metric in (*view.having(Role.COUNTS), *measures(view)):
        fit = Role.SLOPE in metric.roles and view.terms.slope_fit
        yield _Line(joined(heading(metric), fit, by=", "), metric)
    asked = (f for f in view.subject.findings if f.question in ("ranking", "score"))
    for name, versus in sorted({(f.metric, f.key.versus) for f in asked if f.key.versus}):
        metric = view.metric(name)
        rival = the_model(view, versus)
        yield _Line(f"{heading(metric, versus)}, minus that of {rival}", metric, versus)
    planned = {t for key in keys for t in view.spec.thresholds_for(key.target)[:_MOST_THRESHOLDS]}
    for threshold in sorted(planned):
        at = view.at_threshold(Key(threshold=threshold))
        for metric in map(view.metric, ("sensitivity", "specificity", "net_benefit")):
            yield _Line(f"{view.label(metric)} {at}", metric, None, threshold)
        name = f"{view.label(metric)} {at}, minus that of {yardstick(view, TREAT_ALL)}"
        yield _Line(name, metric, TREAT_ALL, threshold)


def _overall(
    view: ReportView, titles: list[str], width: int
) -> Iterator[tuple[str, str, list[Row | None]]]:
    """Give the measures over all classes or horizons. `titles` are any models across the page."""
    metrics = {metric.name for metric in view.having(Role.OVER_CLASSES, Role.OVER_HORIZONS)}
    lines: dict[tuple[str, str], list[Row | None]] = {}
    for row in view.table if metrics else ():
        key = row.key
        if row.metric in metrics and key == key.pool and key.model != REFERENCE:
            model = capital(view.model_of(key))
            event = len(view.spec.events) > 1 and view.event_name(key)
            name = joined(
                view.label(row.metric),
                event,
                not titles and view.forecast_name(Key(key.model)),
                by=", ",
            )
            own = lines.setdefault(
                (f"Over all {'horizons' if key.horizon else 'classes'}", name), [None] * width
            )
            own[titles.index(model) if titles else -1] = row
    yield from ((*names, rows) for names, rows in lines.items())


def _note(view: ReportView, labels: Sequence[str]) -> str:
    spec, words = view.spec, view.words
    meanings = {
        "AUC": "area under the receiver operating characteristic curve",
        "ICI": "integrated calibration index",
        words.ratio: f"{words.observed} ÷ {words.predicted}",
    }
    used = [f"{a}, {b}" for a, b in meanings.items() if any(a in label for label in labels)]
    is_cut = len(spec.outcome.horizons) > _MOST_ACROSS or any(
        spec.thresholds_for(target)[_MOST_THRESHOLDS:] for target in spec.targets
    )
    return joined(
        "Brackets hold 95% confidence intervals.",
        spec.design.weight and "Estimates are weighted, and counts are not.",
        view.has_exposure and f"Amounts are per {view.exposure_unit}.",
        is_cut and "The full report has every horizon and threshold.",
        used and f"{listed(used, '; ')}.",
    )
