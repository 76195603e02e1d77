"""Excel and OpenDocument workbooks.

Calamine gives values alone. openpyxl also tells which cells of an .xlsx file are percentages or
formulas, but is far slower, so it is asked only when there is a doubt.
"""

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import python_calamine as calamine
from python_calamine import CalamineSheet, CalamineWorkbook

from reporter.data.arrays import ArrowColumn, Mask, Rows
from reporter.data.formats import headers
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.stored_values import cell_text, from_cells
from reporter.data.formats.unpack import check_unpacked_size
from reporter.errors import InputError, suggestion
from reporter.spec.base import fold

MAX_WORKBOOK_BYTES = 1_000_000_000
_Grid = list[list[Any]]
_AFTER_FORMULA = rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^<>]*/>)\s*"
_NO_RESULT = re.compile(_AFTER_FORMULA + rb"<(?:/(?:\w+:)?c>|(?:\w+:)?v\s*(?:/>|><))")
_ZERO_RESULT = re.compile(_AFTER_FORMULA + rb"<(?:\w+:)?v>0<")
_TO_RECALCULATE = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
# In quotes, or after an escape, the sign is only printed and the number is not scaled.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')


class Worksheet(RawTable):
    def __init__(
        self, path: Path, sheet: CalamineSheet, names: Sequence[str], others: Sequence[str]
    ) -> None:
        top = [
            [cell_text(cell) for cell in row] for row in _grid(sheet, headers.HEADER_WITHIN)
        ] or [[]]
        self._merges = [] if path.suffix.lower() == ".ods" else sheet.merged_cell_ranges
        header = headers.find_sheet_header(top, self._merges, names, others)
        super().__init__(f"{path.name}, sheet '{sheet.name}'", header.titles)
        self.title = sheet.name
        self._path, self._sheet, self._above = path, sheet, header.end
        self._rows: _Grid = []
        self._columns: dict[int, ArrowColumn] = {}
        self._uncalculated: dict[int, list[int]] = {}
        if header.first_row:
            self.notes.append(headers.TITLE_NOTE)
        if header.end > header.first_row + 1:
            self.notes.append(headers.TWO_ROWS_NOTE)

    @cached_property
    def _is_xlsx(self) -> bool:
        if not zipfile.is_zipfile(self._path):
            return False
        with zipfile.ZipFile(self._path) as archive:
            return "xl/workbook.xml" in archive.namelist()

    @cached_property
    def _details(self) -> dict[tuple[str, int], set[int]]:
        return _read_details(self._path, self._sheet.name)

    def places(self, rows: Rows) -> list[str]:
        return super().places(rows + self._above)

    def load(self, positions: Sequence[int]) -> None:
        grid = _grid(self._sheet, None)
        if self._is_xlsx and (unreal := _placeholders(self._path)):
            for position in positions:
                self._find_uncalculated(grid, position, unreal)
        for (top, left), (bottom, _) in self._merges:
            if self._above <= top < bottom and left in positions:
                self.notes.append("A cell merged over several rows was read in each of them.")
                for row in grid[top + 1 : bottom + 1]:
                    row[left] = grid[top][left]
        self._rows = grid[self._above :]
        self.size = len(self._rows)

    def _find_uncalculated(self, grid: _Grid, position: int, unreal: set[float | None]) -> None:
        """Record a column's formulas as uncalculated, unless one has a real result."""
        rows = sorted(row for row in self._details["formula", position] if row >= self._above)
        if rows and all(grid[row][position] in unreal for row in rows if row < len(grid)):
            self._uncalculated[position] = [row - self._above for row in rows]
            # Calamine leaves out last rows that hold no value.
            grid += [[None] * len(self.header) for _ in range(len(grid), rows[-1] + 1)]

    def uncalculated(self, position: int) -> Rows:
        return np.array(self._uncalculated.get(position, []), np.intp)

    def empty(self, rows: Rows) -> Mask:
        formulas = [row for column in self._uncalculated.values() for row in column]
        return super().empty(rows) & ~np.isin(rows, formulas)

    def shown_as_percent(self, position: int) -> Mask | None:
        stored = np.array([type(row[position]) in (int, float) for row in self._rows], np.bool_)
        if not stored.any():
            return stored
        if not self._is_xlsx:
            return None
        shown = np.arange(len(self._rows)) + self._above
        return stored & np.isin(shown, list(self._details["percentage", position]))

    def column(self, position: int) -> ArrowColumn:
        if position not in self._columns:
            cells = [row[position] for row in self._rows]
            values = [cell.value if type(cell) is calamine.CellError else cell for cell in cells]
            self._columns[position] = from_cells(values)
        return self._columns[position]

    def words(self, row: int, positions: Sequence[int]) -> list[str]:
        return [cell for at in positions if isinstance(cell := self._rows[row][at], str)]


def _grid(sheet: CalamineSheet, rows: int | None) -> _Grid:
    return sheet.to_python(False, rows, preserve_errors=True, empty_as_none=True)


def open_worksheet(
    path: Path, names: Sequence[str], others: Sequence[str], title: str | None, key: str
) -> Worksheet:
    """The sheet called `title`, or else the only visible one that has the columns."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_unpacked_size(path, size, MAX_WORKBOOK_BYTES)
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        if not (titles := _titles(book, title)):
            advice = suggestion(title or "", book.sheet_names)
            raise InputError(f"{path.name}: no sheet is called '{title}' ({key}). {advice}")
        tells_merges = path.suffix.lower() != ".ods"
        read = (book.get_sheet_by_name(name, load_merged_cells=tells_merges) for name in titles)
        sheets = [Worksheet(path, sheet, names, others) for sheet in read]
    fitting = [str(sheet.title) for sheet in sheets if headers.holds_all(sheet.header, names)]
    if len(fitting) > 1:
        cause = f"the table could be on any of the sheets {', '.join(fitting)}"
        raise InputError(f"{path.name}: {cause}. Name one with {key}.")
    return max(sheets, key=lambda sheet: headers.header_score(sheet.header, names)[0])


def _titles(book: CalamineWorkbook, title: str | None) -> list[str]:
    sheets = [
        sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    if title:
        return [sheet.name for sheet in sheets if fold(sheet.name) == fold(title)]
    return [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]


def _placeholders(path: Path) -> set[float | None]:
    """What may stand in this file for the result of a formula that was never calculated.

    Programs that write formulas store nothing, or store 0 and ask Excel to calculate on opening.
    """
    found: set[float | None] = set()
    with zipfile.ZipFile(path) as archive:
        is_stale = _TO_RECALCULATE.search(archive.read("xl/workbook.xml"))
        for name in archive.namelist():
            is_sheet = name.startswith("xl/worksheets/") and name.endswith(".xml")
            if is_sheet and (b"<f" in (content := archive.read(name)) or b":f" in content):
                if _NO_RESULT.search(content):
                    found.add(None)
                if is_stale and _ZERO_RESULT.search(content):
                    found.add(0.0)
    return found


def _read_details(path: Path, title: str) -> dict[tuple[str, int], set[int]]:
    """The rows with a 'formula' or a 'percentage' in each column, both counted from 0."""
    import openpyxl
    from openpyxl.worksheet.cell_range import CellRange

    rows = defaultdict(set)
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about what it would lose on saving
        try:
            sheet = openpyxl.load_workbook(file, read_only=True, keep_links=False)[title]
            sheet.reset_dimensions()  # some programs state a wrong size
            for cell in (it for row in sheet.iter_rows() for it in row if it.value is not None):
                if "%" in (shown := cell.number_format) and "%" in _LITERALS.sub("", shown):
                    rows["percentage", cell.column - 1].add(cell.row - 1)
                if cell.data_type == "f":
                    # An array formula stands in the first cell of the range that it fills.
                    ref = getattr(cell.value, "ref", None)
                    for row, column in CellRange(ref).cells if ref else [(cell.row, cell.column)]:
                        rows["formula", column - 1].add(row - 1)
        except (LookupError, SyntaxError, TypeError, ValueError) as error:
            raise OSError(error) from None
    return rows
