"""Periods, in the order that people expect."""

import re
from calendar import timegm
from typing import NamedTuple

import numpy as np

from reporter.data.factor import Factor
from reporter.data.parsing.dates import read_dates
from reporter.data.parsing.levels import LevelReader
from reporter.data.parsing.selection import Selection
from reporter.errors import InputError
from reporter.spec.base import MAX_PERIODS, MISSING_LEVEL, fold

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*"
_MONTHS_IN = {"h": 6, "q": 3, "m": 1, "": 1}
_LONG = r"(?:[fc]y ?)?(?P<year>\d{4})"
_YEAR = r"(?:[fc]y ?)?'?(?P<year>\d{4}|\d\d)(?:[/-](?:\d\d|\d{4}))??"  # or 2023/24
_UNIT, _PART, _GAP = r"(?P<unit>[hqm])", r"(?P<part>\d\d?)", r"[ ./_-]"
_SPELLINGS = (
    rf"{_LONG}[ /_-]{_PART}",
    rf"{_LONG}\.(?P<part>0?[1-9]|1[0-2])",
    rf"{_PART}{_GAP}{_LONG}",
    rf"{_YEAR}{_GAP}?{_UNIT}{_PART}",
    rf"{_UNIT}{_PART}(?:{_GAP}+|(?=['fc]|\d{{4}}$)){_YEAR}",
    rf"(?P<part>[1-4])(?P<unit>[hq]){_GAP}?{_YEAR}",
    rf"{_MONTH}[ .'_-]*(?P<year>\d\d|\d{{4}})",
    rf"{_LONG}[ _-]?{_MONTH}",
    r"(?:[fc]y ?'?|(?=\d{4}[/-]\d{4}))(?P<year>\d{4}|\d\d)(?:[/-](?:\d\d|\d{4}))?",
)
# A year and a count within it, such as 2024-W05, P13 2024 or 2024年1月.
_COUNTED = (
    rf"{_YEAR}{_GAP}?(?P<word>[^\W\d]+) ?{_PART}[^\W\d]*",
    rf"(?P<word>[^\W\d]+) ?{_PART}[ ,./_-]+{_YEAR}",
)
# What bare digits may be. strptime's %m and %d would also take one digit anywhere.
_FIELDS = {
    "Y": r"(?P<year>(?:19|20)\d\d)",
    "y": r"(?P<year>\d\d)",
    "m": r"(?P<month>0[1-9]|1[0-2]|^[1-9]|[1-9]$)",
    "d": r"(?P<day>0[1-9]|[12]\d|3[01]|^[1-9])",
}
_LAYOUTS = {"Ym": 5, "Ymd": 8, "mY": 5, "dmY": 7, "mdY": 7, "ymd": 6, "dmy": 6, "mdy": 6}
_LAYOUTS |= {"Y": 4, "ym": 4, "my": 4}  # each with its fewest digits
_RULED_OUT = {"day_first": "md", "month_first": "dm"}
_RELABEL = "Write them like 2024-03 or 2024-03-31"


class Place(NamedTuple):
    """Periods can be ordered only if they share a `form`."""

    form: str
    value: float


def read_periods(table: Selection, name: str, dates: str | None) -> tuple[Factor, list[Place]]:
    factor = LevelReader(table, {name: ()}).read(table, name, MAX_PERIODS)
    if MISSING_LEVEL in factor.levels:
        is_missing = factor.codes == len(factor.levels) - 1
        table.refuse_rows(is_missing, f"the period '{name}' is missing", "Fill it in")
    table.log.raise_problems()
    places = list(map(place_of, factor.levels))
    if None in places:
        firsts = table.at(np.unique(factor.codes, return_index=True)[1]).quiet()
        seconds = read_dates([(firsts, name)], dates)[0].seconds
        if firsts.log.problems:
            firsts.refuse(f"write the periods in '{name}' as dates, numbers, 2024Q4 or Jan 2025")
            firsts.log.raise_problems()
        places = [Place("date", each) for each in seconds.tolist()]
    return factor, list(filter(None, places))


def _year(digits: str) -> int:
    """The year of a label, in which two digits are 1950 to 2049."""
    return int(digits) if len(digits) > 2 else 1950 + (int(digits) - 50) % 100


def place_of(label: str) -> Place | None:
    """Where a label stands among others of its form; None for what can only be a date."""
    text = fold(label)
    for spelling in _SPELLINGS:
        if found := re.fullmatch(spelling, text, re.ASCII):
            fields, year = found.groupdict(), _year(found["year"])
            months, name = _MONTHS_IN[fields.get("unit", "")], fields.get("month")
            before = _MONTHS.index(name) if name else int(fields.get("part", 1)) - 1
            month = before * months + 1
            # A count past 12, as of weeks or in 2023/24, keeps its order within December.
            if year and (months == 1 or 1 <= month <= 12):
                start = timegm((year, min(max(month, 1), 12), 1, 0, 0, 0))
                return Place("date", start + (0 if 1 <= month <= 12 else month - 12))
    for spelling in _COUNTED:
        if (found := re.fullmatch(spelling, text)) and not re.search(_MONTH, text):
            return Place(found["word"], 100 * _year(found["year"]) + int(found["part"]))
    if found := re.fullmatch(r"(\D*?)(-?\d+(?:\.\d+)?)(\D*)", text, re.ASCII):
        prefix, number, suffix = found.groups()
        return Place(f"{prefix}#{suffix}", abs(float(number)) if prefix else float(number))
    return None


def last_month(label: str) -> tuple[int, int] | None:
    """Give the year and month in which a month, quarter or half of a calendar year ends."""
    text = fold(label)
    found = next(filter(None, (re.fullmatch(s, text, re.ASCII) for s in _SPELLINGS[:-1])), None)
    if not found or "fy" in text:
        return None
    fields = found.groupdict()
    if "unit" in fields and re.match(r"[/-]\d\d", text[found.end("year") :]):  # as in 2023/24 Q1
        return None
    part = _MONTHS.index(fields["month"]) + 1 if "month" in fields else int(fields["part"])
    return _year(fields["year"]), part * _MONTHS_IN[fields.get("unit", "")]


def in_time_order(places: dict[str, Place], dates: str | None) -> list[str]:
    """The labels from the earliest on. Some spellings show their meaning only all together."""
    forms = {(place.form, "fy" in fold(name)): name for name, place in places.items()}
    if len(forms) > 1:
        first, second, *_ = forms.values()
        raise InputError(f"The periods '{first}' and '{second}' have no order. Write them alike.")
    names = sorted(places, key=places.__getitem__)
    if all(name.isdecimal() for name in names):
        return _digits_in_order(names, dates)
    if _may_be_days(names):
        raise InputError(
            f"The periods '{names[0]}' to '{names[-1]}' have no order: their numbers may be "
            f"days or years. {_RELABEL}."
        )
    return names


def _digits_in_order(names: list[str], dates: str | None) -> list[str]:
    """Order labels of digits as the dates that lie closest together, or else as numbers."""
    spans: dict[tuple[str, ...], float] = {}
    for layout, fewest in _LAYOUTS.items():
        pattern = "".join(_FIELDS[letter] for letter in layout)
        found = [len(name) >= fewest and re.fullmatch(pattern, name) for name in names]
        if all(found) and layout[:2] != _RULED_OUT.get(dates or ""):
            days = {it.string: _day_number(**it.groupdict()) for it in found if it}
            order = tuple(sorted(days, key=days.__getitem__))
            spans[order] = min(spans.get(order, np.inf), days[order[-1]] - days[order[0]])
    if all(len(name) == 2 for name in names) and names[0] < "20" and names[-1] >= "80":
        gaps = np.diff(list(map(int, names)))
        return sorted(names, key=_year) if gaps.max() > 50 else names
    best, *others = sorted(spans, key=spans.__getitem__) or [tuple(names)]
    if others and spans[others[0]] < 2 * spans[best]:
        raise InputError(
            f"The periods {', '.join(names[:4])} have no order: they can be read as dates in "
            f"several ways. {_RELABEL}, or set 'data.dates'."
        )
    return list(best)


def _day_number(year: str, month: str = "1", day: str = "1") -> float:
    return 365.25 * (_year(year) + int(month) / 12) + int(day) * 0.98


def _may_be_days(names: list[str]) -> bool:
    """Whether labels such as Mar 31, in their order as years, look more like days of one year."""
    found = [re.fullmatch(rf"{_MONTH}[ .-]*([0-2]\d|3[01])", fold(name)) for name in names]
    days = [(_MONTHS.index(it[1]), int(it[2])) for it in found if it]
    if len(days) < len(names) or days == sorted(days):
        return False
    gaps = np.diff([month + 12 * _year(f"{number:02}") for month, number in days])
    is_regular = set(gaps.tolist()) in ({1}, {3}, {6}, {12})
    return not is_regular and bool(gaps.mean() > 24 or min(number for _, number in days) >= 28)
