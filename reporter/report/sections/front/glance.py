"""Page one's key numbers and picture."""

from collections.abc import Iterator

from reporter.report.blocks import PrintedTable
from reporter.report.charts.calibration import cohort_charts
from reporter.report.charts.chart import Chart
from reporter.report.charts.curves import ranking_chart
from reporter.report.charts.forest import Forest
from reporter.report.charts.trends import trend_chart
from reporter.report.page_one import Fact, Glance
from reporter.report.view import Key, Metric, ReportView, Role
from reporter.results.impact import aspect, has_money
from reporter.wording import DASH, capital, claims, cut, drift, joined, subgroups
from reporter.wording.reasons import text_of

_MOST_LINES, _LONGEST_NAME = 8, 20
_MOST_NUMBERS, _MOST_TICKS = 6, 3


def _key_metrics(view: ReportView, key: Key) -> list[Metric]:
    metrics = view.having(Role.KEY_NUMBERS)
    if has_money(view.spec) and view.metric(Role.RATIO) in metrics:
        metrics.insert(metrics.index(view.metric(Role.RATIO)) + 1, view.metric(Role.SHORTFALL))
    if key.model in view.spec.scores:
        metrics = [
            metric
            for metric in metrics
            if aspect(metric) == "ranking" or Role.OBSERVED in metric.roles
        ]
    if len(metrics) > _MOST_NUMBERS:  # money and a second measure of ranking take its place
        metrics.remove(view.metric(Role.SLOPE))
    return metrics


def key_numbers(view: ReportView, key: Key) -> Iterator[Fact]:
    for metric in _key_metrics(view, key):
        row = view.table.get(metric, key)
        value, detail = DASH, text_of(row.reason) or ""
        if row.estimate is not None:
            value, detail = view.spoken(row, row.estimate), view.with_limits(row, metric.mark)[1]
        yield Fact(cut(view.heading(row), 30), value, cut(detail, 70))


def numbers_note(view: ReportView, key: Key) -> str:
    """Say whose the key numbers are, and what each term means."""
    words, metrics = view.words, _key_metrics(view, key)
    gap = joined(f"{words.observed} − {words.predicted}", view.spec.is_probability and "exposure")
    meanings = {
        Role.RATIO: f"{words.ratio} is {words.observed} ÷ {words.predicted}.",
        Role.SHORTFALL: f"The shortfall is {gap}.",
        Role.SLOPE: "Predictions are too extreme at a slope under 1, and too alike over 1.",
    }
    chances = [f"{m.chance:g} for the {view.label(m)}" for m in metrics if m.chance is not None]
    basis = view.has_exposure and f"per {view.exposure_unit}"
    return joined(
        capital(joined(view.outcome(key), basis, view.counts(key), by=", ")) + ".",
        *(meanings[role] for metric in metrics for role in metric.roles if role in meanings),
        chances and f"Ranking by chance gives {' and '.join(chances)}.",
        "CI is confidence interval.",
    )


def glance(view: ReportView, pool: Key) -> Glance | None:
    """Draw the forecast that matters most, beside its levels or, if it has none, its bins."""
    chart, note = _drift(view, pool) or _calibration(view, pool) or _ranking(view, pool)
    groups = None
    if pool.model not in view.spec.scores:
        bins = view.subject.bins(pool)
        levels = _levels(view, pool)
        parts = levels or (bins if 1 < len(bins) <= _MOST_LINES else [])
        groups = _groups(view, [pool, *parts]) if parts or not chart else None
        is_partial = 0 < len(levels) < len(view.levels(pool))
        note = joined(note, is_partial and "Not every subgroup level is shown.")
    return Glance(chart and chart._replace(size="brief"), groups, note) if chart or groups else None


_Drawn = tuple[Chart | None, str]


def _drift(view: ReportView, pool: Key) -> _Drawn | None:
    """Draw the group whose gap began before this period, if there is one."""
    if not (review := view.subject.review):
        return None
    onsets = [f for f in drift.onsets(view, review)[:1] if f.since != review.reported]
    periods = review.so_far
    for key in (onset.key for onset in onsets if onset.key.pool == pool):
        if chart := trend_chart(view, periods, [key], Role.RATIO):
            ticks = list((chart.x.named or {}).items())
            fewer = dict(ticks[:: -len(ticks) // _MOST_TICKS])
            what = joined(f"The {view.label(Role.RATIO)}", claims.place(view, key))
            return chart._replace(
                x=chart.x._replace(named=fewer)
            ), f"{what}, by period, with 95% CI."
    return None


def _calibration(view: ReportView, pool: Key) -> _Drawn | None:
    words = view.words
    for chart in () if pool.model in view.spec.scores else cohort_charts(view, [pool], steps=4):
        note = (
            f"{capital(words.observed)} against {words.predicted}: squares are "
            f"{view.bin_word(pool)}s with 95% CI, and above the diagonal the model underpredicts."
        )
        return chart._replace(y=chart.y._replace(label=capital(words.observed))), note
    return None


def _ranking(view: ReportView, pool: Key) -> _Drawn:
    if not (chart := ranking_chart(view, pool.target)):
        return None, ""
    own = [mark for mark in chart.marks if mark.label in (view.model_of(pool), "Chance")]
    return chart._replace(marks=own), f"{view.terms.curve_name}. {view.terms.curve_note}"


def _levels(view: ReportView, pool: Key) -> list[Key]:
    """Choose the levels that stand out, and then whole subgroups while there is room."""
    notable, few = subgroups.notable(view, pool), view.subgroups_with_few_levels
    gaps: list[Key] = []
    for name in notable:
        found = subgroups.standing_out(view, pool, name)[:3] or subgroups.extremes(view, pool, name)
        gaps += [each.key for each in found]
    order, chosen = list(dict.fromkeys([*notable, *few])), set[Key]()
    for more in (*([key] for key in gaps), *(view.levels(pool, [n]) for n in order if n in few)):
        both = chosen | set(more)
        headings = len({key.subgroup for key in both})
        if len(both) + (headings if headings > 1 else 0) <= _MOST_LINES:
            chosen = both
    return [key for key in view.levels(pool, order) if key in chosen]


def _groups(view: ReportView, keys: list[Key]) -> PrintedTable:
    """Lay out one line for each group, so that the table is no taller than the chart."""
    forest, names = Forest(view, keys), [capital(view.subgroup_name(key)) for key in keys]
    heading, is_one = names[-1], len(set(names[1:])) <= 1

    def name(key: Key) -> str:
        return cut(capital(view.bin_name(key)) if key.bin else view.level_name(key), _LONGEST_NAME)

    first = cut(heading, _LONGEST_NAME) if is_one and heading else "Group"
    is_in_money = has_money(view.spec) and not view.spec.is_probability
    last = Role.SHORTFALL if is_in_money else forest.column()
    columns = view.columns(
        keys, {first: name}, view.metric(view.terms.counts[0]), forest.metric, last
    )
    return PrintedTable("", columns, [] if is_one else [cut(s, 60) for s in names], [0])
