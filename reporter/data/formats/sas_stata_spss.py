"""SAS, Stata and SPSS files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.data.arrays import ArrowColumn, Floats, to_numpy
from reporter.data.formats.date_formats import as_period_names, as_timestamps
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.stored_values import cell_text, from_cells
from reporter.errors import InputError
from reporter.spec.source import Data

READERS = {
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
}


class SasStataSpssFile(RawTable):
    def __init__(self, path: Path, settings: Data) -> None:
        try:
            import pyreadstat
        except ImportError:
            raise InputError(
                f"{path.name}: SAS, Stata and SPSS files need an extra. "
                "In reporter's folder, run: pip install '.[sas]'"
            ) from None
        self._reader = getattr(pyreadstat, READERS[path.suffix.lower()])
        self._path, self._settings = path, settings
        self._about = self._read(metadataonly=True)[1]
        self._names: list[str] = self._about.column_names
        self._columns: dict[int, ArrowColumn] = {}
        super().__init__(path.name, [name or "" for name in self._names])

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
        for position in positions:
            name = self._names[position]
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
        numbers = self._numbers(position)
        display = self._display(self._names[position])
        periods = None if numbers is None else as_period_names(numbers, display)
        return self.dates(position) if periods is None else periods

    def dates(self, position: int) -> ArrowColumn:
        numbers, display = self._numbers(position), self._display(self._names[position])
        suffix = self._path.suffix.lower()
        stamps = None if numbers is None else as_timestamps(numbers, display, suffix)
        return self.column(position) if stamps is None else stamps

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
