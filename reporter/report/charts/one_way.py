"""One-way charts: a factor's actual and expected values, over bars of its exposure."""

from collections.abc import Sequence
from textwrap import wrap

from reporter.report.charts.calibration import span
from reporter.report.charts.chart import (
    MOST_MODELS_DRAWN,
    PALE,
    Axis,
    Chart,
    Mark,
    Pen,
    Size,
    axis,
    known,
)
from reporter.report.view import Key, ReportView, Role
from reporter.results.impact import size_of
from reporter.wording import joined
from reporter.wording.voice import MOST_LEVELS

_CHARACTERS_ACROSS: dict[Size, int] = {"half": 48, "wide": 112}
_BARS, _HALF_A_BAR = 0.3, 0.35  # of the scale's height, and of a level's width
_END_OF_LATIN, _SIGNS = "\u0250", "≤≥–’"  # the rest may lack a glyph, or run the other way


def drawn_levels(view: ReportView, pool: Key, name: str) -> list[Key]:
    """Choose a factor's levels or, of many, the largest. They keep their order."""
    levels = view.levels(pool, [name])
    largest = sorted(levels, key=lambda key: -(size_of(view.table, key) or 0))[:MOST_LEVELS]
    return [key for key in levels if key in largest]


def _level_axis(names: Sequence[str]) -> tuple[Axis, Size]:
    """Name the levels in two lines on the narrowest panel that holds them, or else number them."""
    is_latin = all(c < _END_OF_LATIN or c in _SIGNS for name in names for c in name)
    for size, across in _CHARACTERS_ACROSS.items() if is_latin else ():
        room = across // len(names) - 1
        lines = [wrap(name, room, break_long_words=False) for name in names]
        if all(len(own) <= 2 and all(len(line) <= room for line in own) for own in lines):
            ticks = {float(place): name for place, name in enumerate(names, 1)}
            return Axis("", 0.5, len(names) + 0.5, ticks, characters=room), size
    numbers = {float(place): str(place) for place, _ in enumerate(names, 1)}
    return Axis("Level, as numbered below", 0.5, len(names) + 0.5, numbers), "half"


def _bars(view: ReportView, levels: Sequence[Key], y: Axis) -> list[Mark]:
    sizes = [size_of(view.table, key) for key in levels]
    if not (largest := max(known(sizes), default=0)):
        return []
    edges = [n + 1 + side * _HALF_A_BAR for n in range(len(levels)) for side in (-1, 1)]
    tops = [y.at(_BARS * (0.9 * size / largest - 1)) if size else None for size in sizes]
    with_gaps = [height for top in tops for height in (top, None)][:-1]
    label = view.label(Role.EXPOSURE if view.has_exposure else Role.SIZE)
    return [Mark("bars", Pen(PALE), edges, with_gaps, [y.at(-_BARS)], label=label)]


def one_way_chart(view: ReportView, levels: Sequence[Key]) -> Chart | None:
    first, words, x = levels[0], view.words, range(1, len(levels) + 1)
    rows = [view.table.get(Role.OBSERVED, key) for key in levels]
    actual = view.points(x, rows, f"{words.observed.capitalize()} with 95% CI")
    if not known(actual.y):
        return None
    marks = []
    for index, pool in enumerate(view.calibrated(first.target)[:MOST_MODELS_DRAWN]):
        means = [view.table.value(Role.PREDICTED, k._replace(model=pool.model)) for k in levels]
        label = joined(words.predicted.capitalize(), view.forecast_name(Key(pool.model)), by=": ")
        marks.append(view.line(index, x, means, label))
    marks.append(actual)
    reach = span(view, [value for mark in marks for value in known(mark.y)], actual.limits)
    y = axis(view.terms.scales[view.has_exposure], *reach, view.spec.is_probability)
    y = y._replace(gutter=y.low - y.at(-_BARS))
    across, size = _level_axis([view.level_name(key) for key in levels])
    factor, count = view.subgroup_name(first), len(view.protocol.levels[str(first.subgroup)])
    part = count > len(levels) and f"the {len(levels)} largest of {count:,} levels"
    title = joined(factor, part, by=": ")
    subject = view.titled(
        f"{words.observed.capitalize()} and {words.predicted} by {title}", Key(target=first.target)
    )
    marks = [*_bars(view, levels, y), *marks]
    return Chart("one-way", title, f"{subject}.", across, y, marks, size, subject, factor)
