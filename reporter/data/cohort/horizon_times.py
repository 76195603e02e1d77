"""Follow-up times as an analysis at one horizon must see them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_TOLERANCE = float(np.sqrt(np.finfo(np.float64).eps))
# A stand-in such as 999999999 must not widen the tolerance until real times merge.
_MOST_HORIZONS = 1000
_LONGEST_MONTHS = 12 * 1000
_DAY, _MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")


@dataclass(frozen=True)
class Calendar:
    """Each row's start and end on the local clock, where the unit is months or years."""

    start: NDArray[np.datetime64]
    end: NDArray[np.datetime64]
    months_in_unit: int

    def anniversaries(self, horizon: float) -> NDArray[np.datetime64] | None:
        """Each start's anniversary at the horizon; None if that is not in whole months."""
        months = horizon * self.months_in_unit
        if abs(months - round(months)) > _TOLERANCE or not 0.5 < months < _LONGEST_MONTHS:
            return None
        # Converting days to months is slow, so it is done once for each day in the range.
        days = self.start.astype("datetime64[D]")
        each = np.arange(days.min(), days.max() + _DAY, _DAY)
        month = each.astype("datetime64[M]")
        later = month + round(months) * _MONTH
        same_day = later.astype("datetime64[D]") + (each - month.astype("datetime64[D]"))
        last_day = (later + _MONTH).astype("datetime64[D]") - _DAY
        gaps = np.minimum(same_day, last_day) - each
        due: NDArray[np.datetime64] = self.start + gaps[(days - each[0]).astype(np.intp)]
        return due


def times_for(
    time: NDArray[np.float64], calendar: Calendar | None, horizon: float
) -> NDArray[np.float64]:
    time = _merge_near_ties(time, horizon)
    if calendar is None or (due := calendar.anniversaries(horizon)) is None:
        return time
    before = np.minimum(time, np.nextafter(horizon, 0))
    after = np.maximum(time, np.nextafter(horizon, np.inf))
    return np.where(calendar.end == due, horizon, np.where(calendar.end < due, before, after))


def _merge_near_ties(time: NDArray[np.float64], horizon: float) -> NDArray[np.float64]:
    """The rule of `aeqSurv` in R's survival package, with the horizon as one more time.

    Neighbours within the tolerance, absolute or relative to the mean of the distinct times, form
    a run. Each run becomes its smallest time, or the horizon if that is in it.
    """
    ordered = np.sort(time)
    values = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    tolerance = _TOLERANCE * max(1, min(float(values.mean()), _MOST_HORIZONS * horizon))
    at = int(np.searchsorted(values, horizon))
    if at == len(values) or values[at] != horizon:
        values = np.insert(values, at, horizon)
    starts_run = np.append(True, np.diff(values) > tolerance)
    if starts_run.all():
        return time
    run = np.cumsum(starts_run) - 1
    merged = values[starts_run]
    merged[run[at]] = horizon
    moved = merged[run] != values
    old, new = values[moved], merged[run[moved]]
    found = np.minimum(np.searchsorted(old, time), len(old) - 1)
    return np.where(old[found] == time, new[found], time)
