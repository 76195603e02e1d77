"""Date columns. Instants are whole seconds, so differences are exact."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.data.arrays import ArrowColumn, Floats, Mask, to_mask, to_numpy
from reporter.data.formats.stored_values import as_text, decoded, distinct, means_missing, tidy
from reporter.data.parsing.date_spellings import DAY, Day, read_day, split_clock
from reporter.data.parsing.selection import Selection

# Outside these lie the stand-ins for "unknown" and "still open": 1900-01-01 and 9999-12-31.
_EARLIEST, _LATEST = (datetime(year, 1, 2, tzinfo=UTC).timestamp() for year in (1900, 2099))
_SERIAL_OF_1970 = 25_569
_SERIAL = re.compile(r"[1-7]\d{4}([.,]\d+)?", re.ASCII)
_UTC_NAMES = (None, "UTC", "Etc/UTC", "+00:00")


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
            read = written[at].read(order, _evident_order(peers))
        else:
            read = _read_stored(stored[at], zone)
        unreal = (read.seconds < _EARLIEST) | (read.seconds > _LATEST)
        remedy = "Give the real date; for an open case, the last date on which it was seen"
        table.refuse_rows(unreal, f"'{name}' looks like a stand-in for a date", remedy, name)
        read.seconds[unreal] = np.nan
        dates.append(read)
    return dates


def _as_timestamps(column: ArrowColumn) -> ArrowColumn | None:
    """Stored dates, and text in ISO form, need no parsing of ours."""
    column = decoded(column)
    if not pa.types.is_temporal(column.type):
        with suppress(pa.ArrowInvalid):
            column = as_text(column).cast(pa.timestamp("us"))
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("s"), safe=False)
    return column if pa.types.is_timestamp(column.type) else None


def _read_stored(column: ArrowColumn, zone: str | None) -> Dates:
    """Columns that have a zone are all read on the clock of one `zone`."""
    ticks = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[column.type.unit]
    missing = to_mask(column.is_null())
    seconds = np.where(missing, np.nan, to_numpy(column, np.int64) // ticks)
    offset = np.broadcast_to(np.nan if column.type.tz is None else 0.0, len(column))
    if column.type.tz and zone:
        local = pc.local_timestamp(column.cast(pa.timestamp(column.type.unit, zone)))
        offset = to_numpy(local, np.int64) // ticks - seconds
    return Dates(seconds, offset, missing, np.zeros(len(column), np.bool_))


class _WrittenDates:
    """The distinct days that a column's texts name, and each row's time of day."""

    def __init__(self, table: Selection, name: str) -> None:
        self.table, self.name = table, name
        texts, codes = distinct(table.column(name))
        parts = [split_clock(tidy(text).lower()) for text in texts]
        index: dict[str, int] = {}
        days = [index.setdefault(day, len(index)) for day, _, _ in parts]
        self._codes = np.array(days, np.int32)[codes]
        self._clock = np.array([clock for _, clock, _ in parts], np.float64)[codes]
        self._offset = np.array([offset for _, _, offset in parts], np.float64)[codes]
        self._texts = list(index)
        self.days = [read_day(text) for text in self._texts]
        self._serials = [_serial_seconds(text) for text in self._texts]
        self.has_serials = not np.isnan(self._serials).all()

    def _rows(self, flags: Sequence[object]) -> Mask:
        return np.array([bool(flag) for flag in flags], np.bool_)[self._codes]

    def read(self, declared: str | None, evident: str | None) -> Dates:
        order = declared or evident
        serial = ~np.isnan(self._serials)
        midnights = np.where(serial, self._serials, [_midnight(day, order) for day in self.days])
        seconds, is_serial = midnights[self._codes], self._rows(serial.tolist())
        seconds += self._clock - np.nan_to_num(self._offset)
        seconds[is_serial & (self._clock != 0)] = np.nan
        missing = self._rows([means_missing(text) for text in self._texts])
        doubtful = self._rows([not declared and _is_doubtful(day, evident) for day in self.days])
        self.table.refuse_rows(
            doubtful,
            f"'{self.name}' does not show which number is the day",
            "Set 'data.dates' to 'day_first' or 'month_first', or write dates like 2026-03-31",
            self.name,
        )
        seconds[doubtful] = np.nan
        self.table.refuse_rows(
            np.isnan(seconds) & ~missing & ~doubtful,
            f"'{self.name}' is not a date" + (f" ({order.replace('_', ' ')})" if order else ""),
            "Write it like 2026-03-31, or leave the cell empty",
            self.name,
        )
        self._check_half_converted()
        self._note_spellings(order)
        return Dates(seconds, self._offset, missing, is_serial)

    def _check_half_converted(self) -> None:
        """A spreadsheet set to the other order swaps the dates it can, and skips the rest."""
        texts = [max(day.numbers) for day in self.days if day.numbers]
        dates = [None if day.has_month_name else day.readings.get(None) for day in self.days]
        if texts and min(texts) > 12 and all(it.day <= 12 for it in dates if it):
            self.table.refuse_rows(
                self._rows([it and it.day != it.month for it in dates]),
                f"'{self.name}' is partly text, and a spreadsheet may have swapped day and month",
                "Export it again from its source, with dates like 2026-03-31",
                self.name,
            )

    def _note_spellings(self, order: str | None) -> None:
        if self.has_serials:
            self.table.note(f"'{self.name}' was read as serial day numbers.")
        if order and any(day.numbers for day in self.days):
            self.table.note(f"Dates in '{self.name}' were read {order.replace('_', ' ')}.")
        if any(day.has_short_year for day in self.days):
            self.table.note(f"Two-digit years in '{self.name}' were read as 1969 to 2068.")


def _serial_seconds(text: str) -> float:
    if not _SERIAL.fullmatch(text):
        return np.nan
    return round((float(text.replace(",", ".")) - _SERIAL_OF_1970) * DAY)


def _evident_order(columns: Sequence[_WrittenDates]) -> str | None:
    pairs = [day.numbers for column in columns for day in column.days if day.numbers]
    day_first = any(left > 12 for left, _ in pairs)
    month_first = any(right > 12 for _, right in pairs)
    if day_first == month_first:
        return None
    return "day_first" if day_first else "month_first"


def _is_doubtful(day: Day, order: str | None) -> bool:
    """With a two-digit year, even the year may be the first number."""
    if not day.numbers:
        return False
    return day.has_short_year or (not order and day.numbers[0] != day.numbers[1])


def _midnight(day: Day, order: str | None) -> float:
    read = day.readings.get(None) or day.readings.get(order or "day_first")
    return (read - date(1970, 1, 1)).days * DAY if read else np.nan
