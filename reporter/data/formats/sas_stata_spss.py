"""SAS, Stata and SPSS files, with the display formats by which they mark a number as a date.

pyreadstat converts only the commonest. Its option for others has no months or quarters, and
changes every later reading in the process.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.data.arrays import ArrowColumn, Floats, from_numpy, from_texts, null_where, to_numpy
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.stored_values import cell_text, from_cells, tidy
from reporter.errors import missing_extra
from reporter.spec.source import Data

READERS = {".sas7bdat": "sas7bdat", ".xpt": "xport", ".dta": "dta", ".sav": "sav", ".zsav": "sav"}
_DAY = 86_400
_FROM_1960 = 3653 * _DAY  # seconds before 1970
_FROM_1582 = 141_428 * _DAY

_SAS_SECONDS = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601(D[NTXZ]|LX)"
    r"|NLDATM[A-Z]*|EURDFDT"
)
_SAS_DAYS = (
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MONYY|(B|E|IS)8601DA"
    r"|(WEEK|WORD)DAT[EX]|(YY)?WEEK[UVW]|JULIAN|JULDAY|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)"
    r"|YEAR|QTRR?|MONTH|MONNAME|DAY|WEEKDAY|DOWNAME|MINGUO|NENGO"
)
_STATA_PERIOD = re.compile(r"%-?t([wmqh])")
_PERIODS_IN_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


class SasStataSpssFile(RawTable):
    def __init__(self, path: Path, settings: Data) -> None:
        try:
            import pyreadstat
        except ImportError:
            raise missing_extra(f"{path.name}: a SAS, Stata or SPSS file", "sas") from None
        self._reader = getattr(pyreadstat, f"read_{READERS[path.suffix.lower()]}")
        self._path, self._settings = path, settings
        self._about = self._read(metadataonly=True)[1]
        self._names: list[str] = self._about.column_names
        self._columns: dict[int, ArrowColumn] = {}
        super().__init__(path.name, [name or "" for name in self._names])
        described = enumerate(self._about.column_labels)
        self.variable_labels = {at: tidy(label) for at, label in described if label}

    def _read(self, **options: Any) -> Any:
        options |= {"encoding": self._settings.encoding, "output_format": "dict"}
        try:
            return self._reader(str(self._path), **options)
        except (OverflowError, TypeError, ValueError) as error:  # as for a date out of range
            raise OSError(error) from None

    def load(self, positions: Sequence[int]) -> None:
        names = [self._names[position] for position in positions]
        # pyreadstat takes the seconds of this format for days.
        raw = [name for name in names if self._display(name).upper().startswith("DTDATE")]
        values: dict[str, Any] = {}
        for group, is_raw in ((raw, True), ([name for name in names if name not in raw], False)):
            if group:
                values |= self._read(usecols=group, disable_datetime_conversion=is_raw)[0]
        for position, name in zip(positions, names, strict=True):
            self._columns[position] = self._convert(name, list(values[name]))
        self.size = len(self._columns[positions[0]])

    def _display(self, name: str) -> str:
        return self._about.original_variable_types.get(name) or ""

    def _convert(self, name: str, cells: list[Any]) -> ArrowColumn:
        labels = self._about.variable_value_labels.get(name)
        if labels and self._settings.value_labels == "labels":
            return from_cells([labels.get(cell, cell) for cell in cells])
        column = from_cells(cells)
        # Stata's usual type has 32 bits: widened as it stands, 0.7 would fall below that bin edge.
        single = self._about.readstat_variable_types[name] == "float"
        return column.cast(pa.float32()) if single and column.type == pa.float64() else column

    def column(self, position: int) -> ArrowColumn:
        if position not in self._columns:
            self.load([position])
        return self._columns[position]

    def labels(self, position: int) -> ArrowColumn:
        period = _STATA_PERIOD.match(self._display(self._names[position]))
        if period and (numbers := self._numbers(position)) is not None:
            return _period_names(numbers, period[1])
        return self.dates(position)

    def dates(self, position: int) -> ArrowColumn:
        if (numbers := self._numbers(position)) is None:
            return self.column(position)
        display, is_spss = self._display(self._names[position]), "sav" in self._path.suffix.lower()
        if (seconds := _seconds(np.nan_to_num(numbers), display, is_spss)) is None:
            return self.column(position)
        seconds = np.clip(seconds, -6e10, 2.5e11).astype(np.int64)  # the years 68 to 9892
        stamps = from_numpy(seconds).cast(pa.timestamp("s"))
        return null_where(from_numpy(np.isnan(numbers)), stamps)

    def _numbers(self, position: int) -> Floats | None:
        """A column as numbers; None for text, value labels and dates that pyreadstat converted."""
        column = self.column(position)
        if self._about.readstat_variable_types[self._names[position]] == "string":
            return None
        if column.type == pa.string():  # as whole numbers are
            column = pc.replace_substring_regex(column, "^$", "nan")
        try:
            return to_numpy(column, np.float64, np.nan)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return None

    def words(self, row: int, positions: Sequence[int]) -> list[str]:
        names = [self._names[position] for position in positions]
        texts = [name for name in names if self._about.readstat_variable_types[name] == "string"]
        values = self._read(usecols=texts, row_offset=row, row_limit=1)[0] if texts else {}
        return [cell_text(cells[0]) for cells in values.values()]


def _period_starts(counts: Floats, period: str) -> Floats:
    """Stata counts periods from 1960. Its year has 52 weeks, of which the last is longer."""
    years, within = np.divmod(np.floor(counts), _PERIODS_IN_YEAR[period])
    months = 0 if period == "w" else within * 12 / _PERIODS_IN_YEAR[period]
    firsts = ((years - 10) * 12 + months).astype(np.int64).astype("datetime64[M]")
    seconds: Floats = firsts.astype("datetime64[s]").astype(np.float64)
    return seconds + within * 7 * _DAY if period == "w" else seconds


def _seconds(numbers: Floats, display: str, is_spss: bool) -> Floats | None:
    """Seconds since 1970, if the display format is one of dates."""
    name = re.sub(r"\d*\.?\d*$", "", display.upper())
    if is_spss:
        return np.floor(numbers) - _FROM_1582 if name in ("MOYR", "QYR", "WKYR") else None
    if period := _STATA_PERIOD.match(display):
        return _period_starts(numbers, period[1])
    if re.match(r"%-?t[cC]", display):
        return np.floor(numbers / 1000) - _FROM_1960
    if re.match(r"%-?t?d", display) or re.fullmatch(_SAS_DAYS, name):
        return np.rint(numbers * _DAY) - _FROM_1960
    return np.floor(numbers) - _FROM_1960 if re.fullmatch(_SAS_SECONDS, name) else None


def _period_names(numbers: Floats, period: str) -> ArrowColumn:
    """Stata's periods by name, so that 768 months are 2024m1."""
    counts, codes = np.unique(np.floor(numbers), return_inverse=True)
    years, within = np.divmod(np.nan_to_num(counts), _PERIODS_IN_YEAR[period])
    names = [
        "" if np.isnan(count) else f"{1960 + year:.0f}{period}{1 + number:.0f}"
        for count, year, number in zip(counts, years, within, strict=True)
    ]
    return from_texts(names).take(from_numpy(codes))
