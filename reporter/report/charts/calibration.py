"""Observed against predicted: for the whole cohort, for each level, and bin by bin."""

from collections.abc import Sequence
from itertools import pairwise

from reporter.report.charts.chart import (
    GUIDE,
    INK,
    PALE,
    Axis,
    Chart,
    Mark,
    Pen,
    Values,
    axis,
    known,
    log_axis,
    model_pen,
    tint,
)
from reporter.report.view import Key, ReportView, Role, Row
from reporter.results.series import Series
from reporter.wording import findings

# The share of the height that the histogram takes, below the scale.
_HISTOGRAM = 0.14
_MOST_BIN_TICKS, _LONGEST_GRADE = 12, 4
# An axis is logarithmic if the largest mean prediction is this many times the least.
_WIDE_SPAN = 25
_LONGEST_STEP = 2
POINTS = Pen(INK, width=0.8)


def _bins(view: ReportView, key: Key) -> list[tuple[float, Row]]:
    """The mean prediction and observed value of each bin that has both."""
    pairs = [
        (view.table.value(Role.PREDICTED, part), view.table.get(Role.OBSERVED, part))
        for part in view.subject.bins(key)
    ]
    return [(mean, row) for mean, row in pairs if mean is not None and row.estimate is not None]


def points(x: Sequence[float], rows: Sequence[Row], label: str) -> Mark:
    y, lower, upper = ([getattr(row, f) for row in rows] for f in ("estimate", "lower", "upper"))
    return Mark("points", POINTS, x, y, lower, upper, label)


def model_line(view: ReportView, key: Key, index: int, x: Sequence[float], y: Values) -> Mark:
    """Draw the line of the key's model, which is the `index`th of those that are drawn."""
    return Mark("line", model_pen(view.accent, index), x, y, label=view.model_name(key.model))


def _bin_points(view: ReportView, key: Key) -> Mark:
    bins = _bins(view, key)
    label = f"{view.bin_word(key).capitalize()} with 95% CI"
    return points([mean for mean, _ in bins], [row for _, row in bins], label)


def span(view: ReportView, values: Sequence[float], limits: Sequence[float]) -> tuple[float, float]:
    """Room for every value, and for the limits of intervals unless they would dwarf the values."""
    low, high = min(values), max(values)
    reach = 0.35 * ((high - low) or abs(high))
    low = max(min([low, *limits]), low - reach)
    high = min(max([high, *limits]), high + reach)
    margin = 0.04 * (high - low)
    low = 0 if min(values) >= 0 and low < 0.4 * high else low - margin
    return low, min(high + margin, 1) if view.spec.is_probability else high + margin


def _is_wide(means: Sequence[float]) -> bool:
    return 0 < _WIDE_SPAN * min(means, default=0) <= max(means, default=0)


def _fitted_axis(
    view: ReportView,
    means: Sequence[float],
    values: Sequence[float],
    limits: Sequence[float],
    steps: int = 6,
    prefers_log: bool = False,
) -> Axis:
    """Fit an axis with no label. `means`, the bins' mean predictions, decide its kind of scale."""
    is_risk = view.spec.is_probability
    if min(values) < 0 or not (_is_wide(means) or (prefers_log and max(values) > 0)):
        return axis("", *span(view, values, limits), is_percent=is_risk, steps=steps)
    low, high = min(value for value in values if value > 0), max(values)
    low = max(min([low, *limits]), low / 2)
    scale = log_axis("", low, min(max([high, *limits]), 2 * high), is_risk)
    return scale._replace(high=min(scale.high, 1) if is_risk else scale.high, steps=steps)


def _labelled(scale: Axis, label: str) -> Axis:
    return scale._replace(label=f"{label} (log)" if scale.is_log else label)


def with_zeros(marks: Sequence[Mark], y: Axis) -> list[Mark]:
    """A logarithmic scale has no zero: such a point is an arrow at its foot."""
    zeros = [
        x
        for mark in marks
        if y.is_log and mark.kind == "points"
        for x, value in zip(mark.x, mark.y, strict=True)
        if value == 0
    ]
    arrows = Mark("points", POINTS, zeros, [y.low] * len(zeros), label="Zero", symbol="down")
    return [*marks, arrows] if zeros else list(marks)


def _square(
    view: ReportView, key: Key, marks: Sequence[Mark], steps: int
) -> tuple[Axis, Axis] | None:
    """One scale for both axes of all the panels, so that the diagonal means agreement."""
    binned = [mark for mark in marks if mark.kind == "points"]
    values = [x for mark in marks for x in mark.x] + [y for m in binned for y in known(m.y)]
    if not values:
        return None
    limits = [n for mark in binned for n in known([*mark.lower, *mark.upper])]
    limits += [y for mark in marks if mark.kind == "line" for y in known(mark.y)]
    scale = _fitted_axis(view, [x for mark in binned for x in mark.x], values, limits, steps)
    noun = "per unit of exposure" if view.has_exposure else "mean"
    noun = "risk" if view.spec.is_probability else noun
    return (
        _labelled(scale, f"{view.words.predicted.capitalize()} {noun}{view.by_time(key.horizon)}"),
        _labelled(scale, f"{view.words.observed.capitalize()} {noun}"),
    )


def _diagonal(x: Axis) -> Mark:
    return Mark("line", GUIDE, (x.low, x.high), (x.low, x.high), label="Perfect agreement")


def _curve(view: ReportView, key: Key, is_log: bool) -> list[Mark]:
    if not (curve := view.series("calibration", key)):
        return []
    # On a logarithmic scale, a straight line between points that lie far apart is not the curve.
    close = (i for i, (x, then) in enumerate(pairwise(curve.x)) if 0 < then <= _LONGEST_STEP * x)
    start = next(close, len(curve.x)) if is_log else 0
    colour, x = view.accent, curve.x[start:]
    line = Mark("line", Pen(colour), x, curve.y[start:], label="Smooth curve")
    if not curve.lower or not curve.upper:
        return [line]
    lower, upper = curve.lower[start:], curve.upper[start:]
    return [line, Mark("band", Pen(tint(colour, 0.2)), x, (), lower, upper, "Its 95% band")]


def _histogram(series: Series, y: Axis) -> Mark:
    height = _HISTOGRAM * (y.high - y.low)
    base, scale = y.low - height, 0.8 * height / (max(known(series.y)) or 1)
    tops = [base + (count or 0) * scale for count in series.y]
    return Mark("bars", Pen(PALE), series.x, tops, [base], label="Histogram of predictions")


def cohort_charts(view: ReportView, keys: Sequence[Key], steps: int = 6) -> list[Chart]:
    binned = {key: _bin_points(view, key) for key in keys}
    is_log = _is_wide([x for mark in binned.values() for x in mark.x])
    drawn = {key: [*_curve(view, key, is_log), mark] for key, mark in binned.items()}
    drawn = {key: [mark for mark in marks if mark.x] for key, marks in drawn.items()}
    every = [mark for marks in drawn.values() for mark in marks]
    if not (axes := every and _square(view, keys[0], every, steps)):
        return []
    charts = []
    for key, marks in drawn.items():
        if not marks:
            continue
        x, y = axes
        marks = [*with_zeros(marks, y), _diagonal(x)]
        # The histogram's bars are of one width, which a logarithmic scale would distort.
        if not y.is_log:
            if spread := view.series("distribution", key):
                marks.append(_histogram(spread, y))
            y = y._replace(gutter=_HISTOGRAM * (y.high - y.low))
        title = view.forecast_name(Key(model=key.model))
        alt = f"Calibration plot. {findings.calibration(view, key)}"
        subject = view.titled("Calibration", key)
        charts.append(Chart("calibration", title, alt, x, y, marks, subject=subject))
    return charts


def level_charts(view: ReportView, levels: Sequence[Key]) -> list[Chart]:
    drawn = {key: mark for key in levels if (mark := _bin_points(view, key)).x}
    if not (axes := drawn and _square(view, levels[0], list(drawn.values()), 3)):
        return []
    x, y = axes
    return [
        Chart(
            "level-calibration",
            name := view.group_name(key),
            f"{y.label} against {x.label.lower()}, by bin, in {name}.",
            x,
            y,
            [*with_zeros([mark], y), _diagonal(x)],
            "small",
            view.titled(f"Calibration in {name}", key),
        )
        for key, mark in drawn.items()
    ]


def bin_axis(label: str, names: Sequence[str]) -> Axis:
    every = -(-len(names) // _MOST_BIN_TICKS)
    ticks = {float(n): name for n, name in enumerate(names, 1) if (n - 1) % every == 0}
    return Axis(label, 0.5, len(names) + 0.5, ticks)


def _bin_scale(view: ReportView, key: Key) -> Axis:
    model, count = str(key.model), len(view.subject.bins(key))
    grades = [view.grade_name(model, grade) for grade in view.protocol.grades_of(model, key.target)]
    if grades and all(g.isascii() and g.isprintable() and len(g) <= _LONGEST_GRADE for g in grades):
        return bin_axis("Grade", grades)
    label = "Grade, in the table's order" if grades else "Bin, from the lowest prediction"
    return bin_axis(label, [str(number + 1) for number in range(count)])


def by_bin_charts(view: ReportView, keys: Sequence[Key]) -> list[Chart]:
    """The back-test of a rating, or the lift chart of a numeric outcome."""
    drawn, words = {}, view.words
    for key in keys:
        bins = view.subject.bins(key)
        x = range(1, len(bins) + 1)
        means = [view.table.value(Role.PREDICTED, part) for part in bins]
        rows = [view.table.get(Role.OBSERVED, part) for part in bins]
        pen = model_pen(view.accent, 0)
        line = Mark("line", pen, x, means, label=words.predicted.capitalize())
        if known(row.estimate for row in rows):
            drawn[key] = [line, points(x, rows, f"{words.observed.capitalize()} with 95% CI")]
    if not drawn:
        return []
    y = marks_axis(
        view, [mark for marks in drawn.values() for mark in marks], view.spec.is_probability
    )
    name = "Back-test" if view.spec.is_probability or view.has_back_test else "Lift"
    return [
        Chart(
            name.lower(),
            view.forecast_name(Key(model=key.model)),
            f"{name} chart: {words.observed} and {words.predicted} {view.event_name(key)} "
            "in each bin.",
            _bin_scale(view, key),
            y,
            with_zeros(marks, y),
            subject=view.titled(name, key),
        )
        for key, marks in drawn.items()
    ]


def marks_axis(view: ReportView, marks: Sequence[Mark], prefers_log: bool = False) -> Axis:
    """An axis on the outcome's scale, for observed points and predicted lines together."""
    values = [y for mark in marks for y in known(mark.y)]
    limits = [limit for mark in marks for limit in known([*mark.lower, *mark.upper])]
    label = "Outcome per unit of exposure" if view.has_exposure else "Mean outcome"
    means = [y for mark in marks if mark.kind == "line" for y in known(mark.y)]
    scale = _fitted_axis(view, means, values, limits, prefers_log=prefers_log)
    return _labelled(scale, "Risk" if view.spec.is_probability else label)
