"""Each period's window: the days after it in which its outcomes are counted."""

import re
from calendar import monthrange
from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from reporter.data.parsing.periods import Place, last_month, place_of
from reporter.spec.base import fold
from reporter.spec.model import Spec

_DAYS_IN = {"day": 1, "week": 7}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Window(NamedTuple):
    after: date  # the period's last day
    until: date

    def is_open(self, as_of: date | None) -> bool:
        return as_of is not None and as_of < self.until


def windows_of(spec: Spec, places: Mapping[str, Place]) -> dict[str, Window]:
    """Give each period's window, or none if the plan sets none."""
    if not (spec.periods and spec.periods.window):
        return {}
    count, unit = spec.periods.window.removesuffix("s").split()
    windows = {}
    for name, place in places.items():
        try:
            last = _last_day(name, place)
            windows[name] = Window(last, _later(last, int(count), unit))
        except (ValueError, OverflowError):
            fault = f"the last day of the period '{name}' cannot be told"
            remedy = "Label the periods like 2024, 2024Q4, 2024-03, 2024-W05 or 2024-03-31"
            raise spec.error(f"{fault}. {remedy}", "periods", "window") from None
    return windows


def _last_day(name: str, place: Place) -> date:
    if place_of(name) is None:
        return date(1970, 1, 1) + timedelta(seconds=place.value)
    if month := last_month(name):
        return _end_of(*month)
    if week := re.fullmatch(r"(\d{4})-?w(\d\d?)", fold(name)):
        return date.fromisocalendar(int(week[1]), int(week[2]), 7)
    if not (digits := re.fullmatch(r"((?:19|20)\d\d)(\d\d)?(\d\d)?", name)):
        raise ValueError(name)
    end = _end_of(int(digits[1]), int(digits[2] or 12))
    return end.replace(day=int(digits[3] or end.day))


def _end_of(year: int, month: int) -> date:
    return date(year, month, monthrange(year, month)[1])


def _later(day: date, count: int, unit: str) -> date:
    """Move a day on. The end of a month goes to the end of another."""
    if unit in _DAYS_IN:
        return day + timedelta(count * _DAYS_IN[unit])
    year, month = divmod(12 * day.year + day.month - 1 + count * _MONTHS_IN[unit], 12)
    end = _end_of(year, month + 1)
    return end if day == _end_of(day.year, day.month) else end.replace(day=min(day.day, end.day))
