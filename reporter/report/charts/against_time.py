"""Risk and ranking, horizon by horizon."""

from reporter.report.charts.calibration import model_line, points, span
from reporter.report.charts.chart import MOST_MODELS_DRAWN, Chart, Mark, axis, known
from reporter.report.view import Key, ReportView, Role


def time_charts(view: ReportView, keys: list[Key], others: list[list[Key]]) -> list[Chart]:
    """`keys` are the first model's, in order of time, and `others` the other models'."""
    times, words = [key.horizon or 0 for key in keys], view.words
    x = axis(f"Horizon, {view.unit}", 0, 1.04 * times[-1])
    models = list(enumerate([keys, *others][:MOST_MODELS_DRAWN]))

    def lines(role: Role) -> list[Mark]:
        drawn = (
            model_line(view, own[0], index, times, [view.table.value(role, key) for key in own])
            for index, own in models
        )
        return [mark for mark in drawn if known(mark.y)]

    def dots(role: Role) -> Mark:
        return points(times, [view.table.get(role, key) for key in keys], "Estimate with 95% CI")

    ranking, charts = view.label(Role.RANKING), []
    for kind, label, marks in (
        ("risk-by-horizon", "Risk", [*lines(Role.PREDICTED), dots(Role.OBSERVED)]),
        ("ranking-by-horizon", ranking, [*lines(Role.RANKING), dots(Role.RANKING)]),
    ):
        if not known(marks[-1].y):
            continue
        values = [y for mark in marks for y in known(mark.y)]
        limits = known([*marks[-1].lower, *marks[-1].upper])
        is_risk = label == "Risk"
        reach = span(view, [0, *values] if is_risk else [0.5, *values, *limits], limits)
        title = (
            f"{words.predicted.capitalize()} lines, {words.observed} points" if is_risk else label
        )
        subject = f"{label} against time: {view.event_name(keys[0])}"
        y = axis(label, *reach, is_percent=is_risk)
        charts.append(Chart(kind, title, f"{subject}.", x, y, marks, subject=subject))
    return charts
