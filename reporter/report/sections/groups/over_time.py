"""A standing plan over time: each criterion's lights, the trends, and the tests across periods."""

from collections.abc import Sequence

from reporter.report.blocks import (
    Blocks,
    Figure,
    Heading,
    PrintedTable,
    TableCell,
    TableColumn,
    Text,
    folded,
    in_parts,
    text_column,
)
from reporter.report.charts.trends import trend_chart
from reporter.report.sections.groups.sites import pooled_table
from reporter.report.sections.performance.calibration import figure_limits
from reporter.report.view import ReportView
from reporter.results.conclusions import lights
from reporter.results.key import Key
from reporter.results.metric import Metric, Role
from reporter.results.review import Period, Review, is_across
from reporter.stats.comparison.stability import size_of_normal_test
from reporter.stats.inference.intervals import ALPHA
from reporter.wording import criteria
from reporter.wording.notation import NBSP, cut
from reporter.wording.numbers import counted, joined
from reporter.wording.periods import across, earlier_lights

_MOST_LIGHTS_ACROSS, _MOST_TESTS_ACROSS, _CHARACTERS_ACROSS = 30, 13, 66
_MOST_ROWS = 12  # periods, in a table that is printed
_TRENDS = (Role.RATIO, Role.RANKING, Role.SHIFT)
_SIGNS = "; ".join(f"{sign}{NBSP}{criteria.in_words(of)}" for of, sign in criteria.SIGNS.items())
LIGHTS_KEY = (
    f"{_SIGNS}. {criteria.AMBER} Not rejected does not show that the model is right. A light is "
    "that of the criterion’s worst part: among many tests and periods, some fail by chance."
)
PSI_MEANS = "The population stability index (PSI) is the distance from the baseline’s mix."


def periods(view: ReportView) -> Blocks:
    if not (review := view.subject.review):
        return
    every = review.periods
    waiting = sum(not period.has_outcomes for period in every)
    count = counted(waiting, "period")
    yield Text(
        joined(
            f"The report covers {counted(len(every), 'period')}, and the baseline is "
            f"{review.baseline}. The other sections are about {review.reported} alone.",
            f"With no outcomes yet, {count} can show stability only." if waiting else "",
        )
    )
    for some, _, is_last in in_parts(every, _MOST_LIGHTS_ACROSS):
        yield from lights_table(view, some, LIGHTS_KEY if is_last else "")
    for target in view.targets:
        keys = view.subject.forecasts_of(target)
        yield from _trends(view, every, keys) if len(every) > 1 else ()
        yield from recent_and_all(
            view, review, keys[0], "Results by period", view.having(Role.COUNTS, *_TRENDS)
        )
        others = (
            by_period(view, every, key, "Results by period", view.having(*_TRENDS))
            for key in keys[1:]
        )
        yield from folded("Other models by period", others)
    if len(every) - waiting > 1:
        yield from _across(view, len(every) - waiting)


def _trends(view: ReportView, shown: Sequence[Period], keys: Sequence[Key]) -> Blocks:
    for caption, roles, note in (
        ("Calibration and ranking over time", (Role.RATIO, Role.RANKING), figure_limits(view)),
        ("Stability over time", (Role.SHIFT,), PSI_MEANS),
    ):
        if charts := [chart for role in roles if (chart := trend_chart(view, shown, keys, role))]:
            yield Figure(view.titled(caption, Key(target=keys[0].target)), charts, note)


def lights_table(view: ReportView, shown: Sequence[Period], note: str = "") -> Blocks:
    judged = criteria.by_criterion(view, view.subject.criteria, view.spec)
    judged = [c for c in judged if not is_across(view.table.metrics, c.verdicts[0].row)]
    rows = {each.number: f"{each.number}. {each.requirement}" for each in judged}
    for verdict in (verdict for period in shown for verdict in period.criteria):
        if verdict.criterion > len(view.spec.criteria):
            rows[verdict.criterion] = f"Dropped: {verdict.requirement}"
    if not rows:
        return

    def column(period: Period) -> TableColumn:
        own = map(lights(period.criteria).get, rows)
        cells = [TableCell(criteria.SIGNS[light] if light else "", outcome=light) for light in own]
        return TableColumn(cut(period.name, 24), cells, is_boxed=True)

    columns = list(map(column, shown))
    span = " to ".join(dict.fromkeys((shown[0].name, shown[-1].name)))
    waiting = "" if all(p.has_outcomes for p in shown) else "An empty square awaits outcomes."
    yield PrintedTable(
        f"Verdicts, {span}",
        [text_column("Criterion", list(rows.values())), *columns],
        note=joined(note, waiting, earlier_lights(view.subject, shown)),
        boxes="lights",
        has_upright_headings=len(columns) * max(len(c.heading) + 1 for c in columns)
        > _CHARACTERS_ACROSS,
        anchor="periods/lights",
    )


def by_period(
    view: ReportView,
    shown: Sequence[Period],
    key: Key,
    caption: str,
    metrics: Sequence[Metric],
    note: str = "",
) -> PrintedTable:
    def column(metric: Metric) -> TableColumn:
        rows = [p.table.find(metric, key) or p.table.find(metric, key.group) for p in shown]
        cells = iter(view.cells([row for row in rows if row]))
        filled = [next(cells) if row else TableCell("") for row in rows]
        heading = view.label(metric)
        if any(cell.interval for cell in filled):
            heading += f" (95%{NBSP}CI)"
        return TableColumn(heading, filled, metrics=frozenset([metric.name]))

    review = view.subject.review
    assert review is not None
    names = [
        joined(
            period.name,
            "(baseline)" if period.name == review.baseline else "",
            "" if period.has_outcomes else "(no outcomes)",
        )
        for period in shown
    ]
    columns = (each for each in map(column, metrics) if any(cell.text for cell in each.cells))
    return PrintedTable(
        view.titled(caption, key),
        [text_column("Period", names), *columns],
        totals=frozenset(i for i, period in enumerate(shown) if period.name == review.reported),
        note=note,
    )


def recent(review: Review, count: int) -> list[Period]:
    """List the last few periods, and any earlier one that is the baseline or is reported."""
    named, first = (review.baseline, review.reported), len(review.periods) - count
    return [p for place, p in enumerate(review.periods) if place >= first or p.name in named]


def recent_and_all(
    view: ReportView,
    review: Review,
    key: Key,
    caption: str,
    metrics: Sequence[Metric],
    note: str = "",
) -> Blocks:
    shown = recent(review, _MOST_ROWS)
    is_cut = len(shown) < len(review.periods)
    rest = "The supplementary results have every period." if is_cut else ""
    yield by_period(view, shown, key, caption, metrics, joined(note, rest))
    if is_cut:
        whole = by_period(view, review.periods, key, f"{caption}, in full", metrics)
        yield from folded(f"{caption}, in full", [whole])


def _across(view: ReportView, count: int) -> Blocks:
    yield Heading(f"Across the {count:,} periods with outcomes")
    if text := joined(*(across(view, key) for key in view.calibrated_leads)):
        yield Text(text)
    leads = [view.lead(target) for target in view.targets]
    for key in leads:
        yield from _across_tables(view, key, count)
    others = (
        t for key in view.forecasts if key not in leads for t in _across_tables(view, key, count)
    )
    yield from folded("Other models across the periods", others)


def _across_tables(view: ReportView, key: Key, count: int) -> Blocks:
    pooled = pooled_table(view, key, "Summary over the periods", "period")
    pooled.anchor = "periods/across"
    yield pooled
    if view.table.find(Role.ACROSS_PERIODS, key):
        yield from _normal_tests(view, key, count)


def _normal_tests(view: ReportView, pool: Key, count: int) -> Blocks:
    names = view.grades(pool) or [f"Bin {label}" for label in view.bin_labels(pool)]
    tested = zip(["All", *names], [pool, *view.subject.bins(pool)], strict=True)
    # A new grade is not tested.
    columns = [
        view.column(Role.ACROSS_PERIODS, [key], cut(name, 12))
        for name, key in tested
        if view.table.find(Role.ACROSS_PERIODS, key)
    ]
    note = (
        "One-sided, and not adjusted for the number of tests: a small p-value is evidence of "
        f"lasting underprediction. With {count:,} periods, a right model falls below {ALPHA:g} "
        f"about {size_of_normal_test(count, ALPHA):.0%} of the time. A large p-value does not show "
        "that the prediction is right."
    )
    for some, is_first, is_last in in_parts(columns, _MOST_TESTS_ACROSS):
        caption = f"Normal test, by {view.bin_word(pool)}{'' if is_first else ', continued'}"
        yield PrintedTable(
            view.titled(caption, pool),
            [text_column("Test", ["p-value"]), *some],
            note=note if is_last else "",
        )
