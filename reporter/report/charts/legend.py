"""A legend's keys. Each is a tiny chart, so that its label can be the document's own text."""

from collections.abc import Iterable

from reporter.report.charts.chart import Axis, Chart, Mark

_UNIT = Axis("", 0, 1)


def keys(charts: Iterable[Chart]) -> dict[str, Chart]:
    """Make a key for each label in the charts."""
    return {mark.label: _key(mark) for chart in charts for mark in chart.marks if mark.label}


def _key(mark: Mark) -> Chart:
    limits = ([0], [1]) if mark.lower else ((), ())
    samples = {
        "line": Mark("line", mark.pen, (0, 1), (0.5, 0.5)),
        "band": Mark("band", mark.pen, (0, 1), (), (0, 0), (1, 1)),
        "points": Mark("points", mark.pen, [0.5], [0.5], limits[0], limits[1], symbol=mark.symbol),
        "bars": Mark("bars", mark.pen, (0.1, 0.3, 0.5, 0.7, 0.9), (0.5, 0.9, 0.6, 0.25), [0]),
    }
    return Chart("key", "", "Key:", _UNIT, _UNIT, [samples[mark.kind]], "key")
