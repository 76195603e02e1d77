"""What the values in an .xlsx file do not tell: which are percentages, and which are not real.

Calamine gives values alone. openpyxl gives the rest but is far slower, so it is asked only when
there is a doubt.
"""

import re
import warnings
import zipfile
from collections import defaultdict
from pathlib import Path

_AFTER_FORMULA = rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^<>]*/>)\s*"
_NO_RESULT = re.compile(_AFTER_FORMULA + rb"<(?:/(?:\w+:)?c>|(?:\w+:)?v\s*(?:/>|><))")
_ZERO_RESULT = re.compile(_AFTER_FORMULA + rb"<(?:\w+:)?v>0<")
_TO_RECALCULATE = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
# In quotes, or after an escape, the sign is only printed and the number is not scaled.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')


def is_xlsx(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def placeholders(path: Path) -> set[float | None]:
    """What may stand in this file for the result of a formula that was never calculated.

    Programs that write formulas store nothing, or store 0 and ask Excel to calculate on opening.
    """
    found: set[float | None] = set()
    with zipfile.ZipFile(path) as archive:
        is_stale = _TO_RECALCULATE.search(archive.read("xl/workbook.xml"))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                content = archive.read(name)
                if b"<f" not in content and b":f" not in content:
                    continue
                if _NO_RESULT.search(content):
                    found.add(None)
                if is_stale and _ZERO_RESULT.search(content):
                    found.add(0.0)
    return found


def read_details(path: Path, title: str) -> dict[tuple[str, int], set[int]]:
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
