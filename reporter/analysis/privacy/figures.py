"""Figures' data under `privacy.min_cell`.

A fine curve gives back counts from its steps. Each is rounded to a step of `min_cell` cases, and
left out where that would be coarse enough to mislead.
"""

from collections.abc import Iterator
from itertools import pairwise

from reporter.analysis.metrics.follow_up import event_free
from reporter.analysis.privacy.rounding import rounded_axis
from reporter.analysis.privacy.screen import Screen
from reporter.protocol.bins import bin_by_edges
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.series import Series
from reporter.results.table import Table
from reporter.spec.model import Spec

# The largest step, as a share of a figure's height.
_COARSEST = 0.05


def solving_nothing(all_series: list[Series], screen: Screen) -> list[Series]:
    """Leave out the figures that a hidden count could be solved from, however coarse they are."""
    first, pattern = screen.subject.spec.primary_model, screen.pattern
    unsafe = set()
    for bands in (s for s in all_series if (s.kind, s.part) == ("double_lift", "n")):
        own, base = (pattern.census.predictions[m, bands.target] for m in (str(bands.model), first))
        is_stepped = Key(first, None, bands.target) in screen.stepped
        if is_stepped or pattern.is_undone_by(bin_by_edges(own / base, bands.x), len(bands.y)):
            unsafe.add((bands.kind, bands.model))
    kept = (s for s in all_series if (s.kind, s.model) not in unsafe)
    return [s for s in kept if Key(s.model, None, s.target) not in screen.stepped]


def coarsened(all_series: list[Series], table: Table, spec: Spec) -> Iterator[Series]:
    least = spec.privacy.min_cell or 0
    crowded = {s.model for s in all_series if s.part in ("n", "nonzero")} - {
        s.model for s in all_series if s.part == "nonzero" and _has_small_part(s, all_series, least)
    }
    for series in all_series:
        if series.kind in ("calibration", "double_lift", "distribution"):
            series = series._replace(x=rounded_axis(series.x))
        key = Key(target=series.target._replace(event=series.target.event or spec.events[0]))
        n = table.value(Role.SIZE, key)
        events = table.value(Role.EVENTS, key)
        # Curves at two horizons could be subtracted, and so could the numbers at risk.
        is_timeline = series.kind == "at_risk" and len(spec.outcome.horizons) > 1
        if not n or events is None or series.target.horizon != spec.horizon or is_timeline:
            continue
        match series.kind:
            case "calibration":
                yield _in_few_digits(series)
            case "double_lift" if series.model in crowded:
                yield series if series.part in ("n", "nonzero") else _in_few_digits(series)
            case "at_risk" if _leaves_in_crowds(series, table.value(event_free, key), least):
                yield series
            case "distribution":
                yield from _in_steps(series, least, max(y or 0 for y in series.y))
            case "decision":
                yield from _in_steps(series, least / n, events / n)
            case "roc" | "lorenz":
                yield from _in_steps(series, least / max(events, 1), 1)


def _in_few_digits(series: Series) -> Series:
    lower, upper = (limits and rounded_axis(limits) for limits in (series.lower, series.upper))
    return series._replace(y=rounded_axis(series.y), lower=lower, upper=upper)


def _has_small_part(nonzero: Series, all_series: list[Series], least: int) -> bool:
    sizes = next(s for s in all_series if s.part == "n" and s.model == nonzero.model)
    pairs = zip(sizes.y, nonzero.y, strict=True)
    return any(0 < c < least for n, k in pairs for c in (k or 0, (n or 0) - (k or 0)))


def _leaves_in_crowds(at_risk: Series, free: float | None, least: int) -> bool:
    counts = [count or 0 for count in (*at_risk.y, 0)]
    return free is not None and not any(0 < a - b < least for a, b in pairwise(counts))


def _in_steps(series: Series, step: float, height: float) -> Iterator[Series]:
    if step <= _COARSEST * height:
        yield series._replace(
            y=tuple(None if y is None else round(y / step) * step for y in series.y)
        )
