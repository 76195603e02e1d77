"""Follow-up times: plain numbers, stored durations, or text such as `12 days`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.data.arrays import ArrowColumn, Floats, matches, may_have_letters, to_mask, to_numpy
from reporter.data.formats.stored_values import as_text, decoded, distinct, is_text
from reporter.data.parsing.dates import DAY, TICKS
from reporter.data.parsing.numbers import NumberReader, Numbers, plain_numbers
from reporter.data.parsing.selection import Selection
from reporter.spec.outcome import DAYS_IN

# A lone m could be minutes or months.
_SPELLINGS = {
    1.0: "second sec s",
    60.0: "minute min",
    3600.0: "hour hr h",
    DAY * DAYS_IN["days"]: "day d",
    DAY * DAYS_IN["weeks"]: "week wk w",
    DAY * DAYS_IN["months"]: "month mon mo",
    DAY * DAYS_IN["years"]: "year yr y",
}
_SECONDS_IN = {
    spelling: seconds
    for seconds, words in _SPELLINGS.items()
    for word in words.split()
    for spelling in ((word, f"{word}s") if len(word) > 1 else (word,))
}
_UNIT = f"(?:{'|'.join(_SECONDS_IN)})"
# pandas writes "12 days 06:00:00"; Python "12 days, 6:00:00", and for under a day "6:00:00".
_DURATION = (
    rf"(?i)^\s*(?:(?P<count>[^a-z:]*\d(?:e[-+]?\d+)?|na) ?(?P<unit>{_UNIT}))?,? ?\+?"
    r"(?:(?P<hours>\d+):(?P<minutes>[0-5]\d):(?P<seconds>[0-5]\d(?:\.\d+)?))?\s*$"
)


def read_times(table: Selection, name: str, unit: str, reader: NumberReader) -> Numbers:
    """Follow-up times in the spec's `unit`, which plain numbers are taken to be in."""
    column = decoded(table.column(name))
    is_stored = pa.types.is_duration(column.type)
    # A column of bare clock times is no duration: those start again every 24 hours.
    is_worded = is_text(column.type) and may_have_letters(as_text(column))
    if not (is_stored or (is_worded and matches(as_text(column), rf"(?i)\d ?{_UNIT}\b").any())):
        return reader.read(table, name)
    if (length := _SECONDS_IN.get(unit.lower())) is None:
        table.refuse(
            f"'{name}' holds durations, which cannot be converted to '{unit}'. Set 'outcome.unit' "
            "to seconds, minutes, hours, days, weeks, months or years"
        )
        return Numbers(np.full(table.size, np.nan), *np.zeros((2, table.size), np.bool_))
    table.note(f"Durations in '{name}' were converted to {unit}.")
    if not is_stored:
        return _read_written(table, name, as_text(column), length, reader)
    ticks = TICKS[column.type.unit]
    whole, part = np.divmod(to_numpy(column, np.int64), ticks)
    return plain_numbers(np.where(to_mask(column.is_null()), np.nan, whole + part / ticks) / length)


def _read_written(
    table: Selection, name: str, texts: ArrowColumn, length: float, reader: NumberReader
) -> Numbers:
    parts = pc.extract_regex(texts, _DURATION)
    units, codes = distinct(pc.struct_field(parts, "unit"))
    unit_seconds = np.array([_SECONDS_IN.get(unit.lower(), length) for unit in units])[codes]
    has_unit = np.array(list(map(bool, units)), np.bool_)[codes]
    clock = _field(parts, "hours") * 3600 + _field(parts, "minutes") * 60 + _field(parts, "seconds")
    is_duration = has_unit | ~np.isnan(clock)
    counts = pc.if_else(pc.is_valid(parts), pc.struct_field(parts, "count"), texts)
    numbers = reader.read(table, name, counts)
    if (unit_seconds != length).any():
        bare = ~is_duration & (np.nan_to_num(numbers.values) != 0)
        table.refuse_rows(bare, f"'{name}' has units, but lacks one", "Add the unit", name)
    count = np.where(is_duration & ~has_unit, 0, numbers.values)
    values = (count * unit_seconds + np.nan_to_num(clock)) / length
    # A count in the spec's own unit stays the very number that was written.
    values = np.where((unit_seconds == length) & ~(clock > 0), count, values)
    return Numbers(values, numbers.missing & np.isnan(values), numbers.percent)


def _field(parts: ArrowColumn, name: str) -> Floats:
    digits = pc.replace_substring_regex(pc.struct_field(parts, name), "^$", "nan")
    return to_numpy(digits, np.float64, np.nan)
