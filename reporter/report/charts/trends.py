"""Calibration, ranking and stability, period by period."""

from collections.abc import Sequence
from math import ceil

from reporter.report.charts.calibration import model_line, points
from reporter.report.charts.chart import (
    GUIDE,
    MOST_MODELS_DRAWN,
    Axis,
    Chart,
    Mark,
    Pen,
    axis,
    known,
    tint,
)
from reporter.report.view import Key, ReportView, Role
from reporter.results.review import Period

_CHARACTERS_ACROSS, _LONGEST_NAME, _MOST_POINTS = 42, 12, 24


def _period_axis(periods: Sequence[Period]) -> Axis:
    names, label = [period.name for period in periods], "Period"
    if not all(n.isascii() and n.isprintable() and len(n) <= _LONGEST_NAME for n in names):
        names, label = [str(n + 1) for n in range(len(names))], "Period, in order"
    every = ceil(len(names) * (max(map(len, names)) + 2) / _CHARACTERS_ACROSS)
    places, last = range(len(names))[::-every][::-1], len(names) - 1
    room = max(0.5, every / 3)  # for half of the last label
    return Axis(label, -0.5, last + room, {float(n): names[n] for n in places})


def trend_chart(
    view: ReportView, periods: Sequence[Period], keys: Sequence[Key], role: Role
) -> Chart | None:
    """A line for each model, with the first one's intervals."""
    x, across, metric = range(len(periods)), _period_axis(periods), view.metric(role)
    lines = (
        model_line(view, key, index, x, [period.table.value(role, key) for period in periods])
        for index, key in enumerate(keys[:MOST_MODELS_DRAWN])
    )
    marks = [line for line in lines if known(line.y)]
    if not marks:
        return None
    first = view.model_name(keys[0].model)
    rows = [period.table.get(role, keys[0]) for period in periods]
    dots = points(x, rows, "" if metric.is_exact else f"{first}, with 95% CI")
    values = [y for mark in marks for y in known(mark.y)] + known([*dots.lower, *dots.upper])
    if len(periods) <= _MOST_POINTS:
        marks.append(dots)
    elif known(dots.lower):
        pen, label = Pen(tint(view.accent, 0.2)), f"95% CI of {first}"
        marks.append(Mark("band", pen, x, (), dots.lower, dots.upper, label))
    if metric.mark is not None:
        values.append(metric.mark)
        marks.append(
            Mark("line", GUIDE, (across.low, across.high), [metric.mark] * 2, label="Ideal")
        )
    for criterion in view.spec.criteria if role is Role.SHIFT else ():
        if criterion.metric == metric.name and criterion.groups == "overall" and criterion.below:
            values.append(criterion.below)
            ends = across.low, across.high
            marks.append(Mark("line", GUIDE, ends, [criterion.below] * 2, label="Planned limit"))
    low, high = min(values), max(values)
    margin, label = 0.06 * (high - low), view.label(metric)
    y = axis(label, 0 if role is Role.SHIFT else low - margin, high + margin)
    subject = view.titled(f"{label} by period", Key(target=keys[0].target))
    kind = f"{metric.name.replace('_', '-')}-by-period"
    return Chart(kind, subject, f"{subject}.", across, y, marks, subject=subject)
