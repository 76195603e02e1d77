"""Date columns, as whole seconds so that differences are exact.

Written dates are read by `strptime` and `fromisoformat`, neither of which guesses a missing part.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.data.arrays import ArrowColumn, Floats, Mask, to_mask, to_numpy
from reporter.data.formats.stored_values import as_text, decoded, distinct, means_missing, tidy
from reporter.data.parsing.selection import Selection

# Outside these lie the stand-ins for "unknown" and "still open": 1900-01-01 and 9999-12-31.
_EARLIEST, _LATEST = (datetime(year, 1, 2, tzinfo=UTC).timestamp() for year in (1900, 2099))
_SERIAL_OF_1970 = 25_569
_SERIAL = re.compile(r"[1-7]\d{4}([.,]\d+)?", re.ASCII)
_UTC_NAMES = (None, "UTC", "Etc/UTC", "+00:00")
DAY = 86_400
TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}  # in a second, by Arrow's unit

# Months are numbered here, because strptime knows their names only in the process's language.
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: f"m{at}" for at, name in enumerate(_NAMES.split(), 1) for n in (3, 4, None)}
_FORMATS = ("%Y %m %d", "%Y m%m %d", "%d m%m %Y", "m%m %d %Y", "%d m%m %y", "m%m %d %y")
_ORDERS = {"day_first": "%d %m", "month_first": "%m %d"}
_ENDS_IN_CLOCK = re.compile(
    r"((?:[a-z]+\.? \d\d?\D+)?.*?\d)(?:t|:|,? )"
    r"(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?) ?([ap]m)? ?(z|utc|[-+][\d:]+)?"
)


@dataclass(frozen=True)
class Dates:
    """A column of dates. `seconds` is NaN where a cell is `missing` or was refused."""

    seconds: Floats  # since 1970 in UTC, which a time with no zone is taken to be in
    offset: Floats  # how far the local clock is ahead of UTC; NaN where no zone is given
    missing: Mask
    serial: Mask  # written as a count of days, whose day 0 differs between programs

    @cached_property
    def has_zone(self) -> bool:
        return not np.isnan(self.offset).all()

    @property
    def local(self) -> Floats:
        return self.seconds + np.nan_to_num(self.offset) if self.has_zone else self.seconds


def read_dates(columns: Sequence[tuple[Selection, str]], order: str | None) -> list[Dates]:
    """Columns of one file are read together, as one may show whether the day comes first."""
    stored = [_as_timestamps(table.dates(name)) for table, name in columns]
    written = {at: _WrittenDates(*columns[at]) for at, it in enumerate(stored) if it is None}
    if any(cells.has_serials for cells in written.values()):
        # Beside a bare count of days, a count that is only displayed as a date is one too.
        stored = [_as_timestamps(table.column(name)) for table, name in columns]
        written = {at: _WrittenDates(*columns[at]) for at, it in enumerate(stored) if it is None}
    zones = (column.type.tz for column in stored[::-1] if column is not None)
    zone = next((name for name in zones if name not in _UTC_NAMES), None)
    dates = []
    for at, (table, name) in enumerate(columns):
        if at in written:
            peers = [cells for cells in written.values() if cells.table.raw is table.raw]
            read = written[at].read(order, peers)
        else:
            read = _read_stored(stored[at], zone)
        unreal = (read.seconds < _EARLIEST) | (read.seconds > _LATEST)
        remedy = "Give the real date; for an open case, the last date on which it was seen"
        table.refuse_rows(unreal, f"'{name}' looks like a stand-in for a date", remedy, name)
        read.seconds[unreal] = np.nan
        dates.append(read)
    return dates


def _as_timestamps(column: ArrowColumn) -> ArrowColumn | None:
    """Stored dates or ISO text as timestamps; None for a column that needs our parsing."""
    column = decoded(column)
    if not pa.types.is_temporal(column.type):
        with suppress(pa.ArrowInvalid):
            column = as_text(column).cast(pa.timestamp("us"))
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("s"), safe=False)
    return column if pa.types.is_timestamp(column.type) else None


def _read_stored(column: ArrowColumn, zone: str | None) -> Dates:
    """Read timestamps. Columns that have a zone are all read on the clock of one `zone`."""
    ticks, missing = TICKS[column.type.unit], to_mask(column.is_null())
    seconds = np.where(missing, np.nan, to_numpy(column, np.int64) // ticks)
    offset = np.broadcast_to(np.nan if column.type.tz is None else 0.0, len(column))
    if column.type.tz and zone:
        local = pc.local_timestamp(column.cast(pa.timestamp(column.type.unit, zone)))
        offset = to_numpy(local, np.int64) // ticks - seconds
    return Dates(seconds, offset, missing, np.zeros(len(column), np.bool_))


class _Day(NamedTuple):
    """What a text names: one date, or for 03/04/2026 one in each order that gives any."""

    readings: dict[str | None, datetime]
    numbers: tuple[int, int] | None = None  # the two that may each be the day
    has_short_year: bool = False
    has_month_name: bool = False
    is_serial: bool = False

    def seconds(self, order: str | None) -> float:
        read = self.readings.get(None) or self.readings.get(order or "day_first")
        return (read - datetime(1970, 1, 1)).total_seconds() if read else np.nan

    def is_doubtful(self, order: str | None) -> bool:
        """Whether it may be another day. A two-digit year may even be the first number."""
        is_either_way = self.numbers and not order and self.numbers[0] != self.numbers[1]
        return bool(is_either_way or (self.numbers and self.has_short_year))


class _WrittenDates:
    """The distinct days that a column's texts name, and each row's time of day."""

    def __init__(self, table: Selection, name: str) -> None:
        self.table, self.name = table, name
        texts, codes = distinct(table.column(name))
        parts = [_split_clock(tidy(text).lower()) for text in texts]
        index: dict[str, int] = {}
        days = [index.setdefault(day, len(index)) for day, _, _ in parts]
        self._codes = np.array(days, np.int32)[codes]
        self._clock = np.array([clock for _, clock, _ in parts], np.float64)[codes]
        self._offset = np.array([offset for _, _, offset in parts], np.float64)[codes]
        self._missing = self._rows(map(means_missing, index))
        self.days = list(map(_read_day, index))
        self.has_serials = any(day.is_serial for day in self.days)

    def _rows(self, flags: Iterable[object]) -> Mask:
        return np.array([bool(flag) for flag in flags], np.bool_)[self._codes]

    def read(self, declared: str | None, peers: Sequence["_WrittenDates"]) -> Dates:
        table, name = self.table, self.name
        pairs = [day.numbers for column in peers for day in column.days if day.numbers]
        evident = [it for at, it in enumerate(_ORDERS) if any(pair[at] > 12 for pair in pairs)]
        order = declared or (evident[0] if len(evident) == 1 else None)
        seconds = np.array([day.seconds(order) for day in self.days], np.float64)[self._codes]
        seconds += self._clock - np.nan_to_num(self._offset)
        is_serial = self._rows(day.is_serial for day in self.days)
        doubtful = self._rows(not declared and day.is_doubtful(order) for day in self.days)
        seconds[doubtful | (is_serial & (self._clock != 0))] = np.nan
        remedy = "Set 'data.dates' to 'day_first' or 'month_first', or write dates like 2026-03-31"
        table.refuse_rows(doubtful, f"'{name}' does not show which number is the day", remedy, name)
        cause = f"'{name}' is not a date" + (f" ({order.replace('_', ' ')})" if order else "")
        remedy = "Write it like 2026-03-31, or leave the cell empty"
        table.refuse_rows(np.isnan(seconds) & ~self._missing & ~doubtful, cause, remedy, name)
        self._check_half_converted()
        if self.has_serials:
            table.note(f"'{name}' was read as serial day numbers.")
        if order and any(day.numbers for day in self.days):
            table.note(f"Dates in '{name}' were read {order.replace('_', ' ')}.")
        if any(day.has_short_year for day in self.days):
            table.note(f"Two-digit years in '{name}' were read as 1969 to 2068.")
        return Dates(seconds, self._offset, self._missing, is_serial)

    def _check_half_converted(self) -> None:
        """A spreadsheet set to the other order swaps the dates it can, and skips the rest."""
        texts = [max(day.numbers) for day in self.days if day.numbers]
        dates = [
            None if d.has_month_name or d.is_serial else d.readings.get(None) for d in self.days
        ]
        if texts and min(texts) > 12 and all(it.day <= 12 for it in dates if it):
            swapped = self._rows(it and it.day != it.month for it in dates)
            cause = "is partly text, and a spreadsheet may have swapped day and month"
            remedy = "Export it again from its source, with dates like 2026-03-31"
            self.table.refuse_rows(swapped, f"'{self.name}' {cause}", remedy, self.name)


def _split_clock(text: str) -> tuple[str, float, float]:
    """The day's text, the seconds since midnight (NaN if unreal) and those ahead of UTC, or NaN."""
    if not (found := _ENDS_IN_CLOCK.fullmatch(text)):
        return text, 0, np.nan
    day, clock, half, zone = found.groups("")
    hour, rest = clock.split(":", 1)
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    try:
        read = time.fromisoformat(f"{hours:02}:{rest}{'Z' if zone.isalpha() else zone}")
    except ValueError:
        return day, np.nan, np.nan
    offset = read.utcoffset()
    seconds = read.hour * 3600 + read.minute * 60 + read.second
    return day, seconds, np.nan if offset is None else offset.total_seconds()


def _read_day(text: str) -> _Day:
    """The day that a text in lower case names, with no readings if it is no date."""
    if _SERIAL.fullmatch(text):
        seconds = round((float(text.replace(",", ".")) - _SERIAL_OF_1970) * DAY)
        return _Day({None: datetime(1970, 1, 1) + timedelta(seconds=seconds)}, is_serial=True)
    if re.fullmatch(r"\d{8}(\.0)?", text, re.ASCII):
        text = f"{text[:4]} {text[4:6]} {text[6:8]}"
    plain = re.sub(r"(?<=\d)(st|nd|rd|th)", "", text)
    words = [_MONTHS.get(word, word) for word in re.findall(r"\d+|[a-z]+|[^-/., ]", plain)]
    if len(words) != 3:
        return _Day({})
    spaced, is_named = " ".join(words), not "".join(words).isdecimal()
    if is_named or len(words[0]) > 2:
        found = next(filter(None, (_parse(spaced, form) for form in _FORMATS)), None)
        is_short = max(len(word) for word in words if word.isdecimal()) == 2 if found else False
        return _Day({None: found} if found else {}, None, is_short, is_named)
    if not (year := {2: "%y", 4: "%Y"}.get(len(words[2]))):
        return _Day({})
    readings: dict[str | None, datetime]
    readings = {o: day for o, form in _ORDERS.items() if (day := _parse(spaced, f"{form} {year}"))}
    return _Day(readings, (int(words[0]), int(words[1])), year == "%y")


def _parse(text: str, form: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(text, form)
    return None
