"""Lining up a column's numbers on their decimal points."""

import re

from reporter.report.blocks import TableCell, TableColumn
from reporter.wording import NBSP, joined

_WHOLE_PART = re.compile(r"[^\d]?[\d,]*")
# In widths of a digit, which is that of any other character here.
_WIDTHS = {".": 0.5, ",": 0.5, " ": 0.4, NBSP: 0.4, "(": 0.61, ")": 0.61}
_WIDTHS |= {"%": 1.66, "t": 0.68, "o": 1.09, "*": 0.84}


def split_number(text: str) -> tuple[str, str]:
    """Split a printed number after its units digit."""
    rest = _WHOLE_PART.sub("", text, count=1)
    return text.removesuffix(rest), rest


def decimal_room(column: TableColumn) -> int:
    """The longest ending in characters; or 0 if all are alike, and flush right lines them up."""
    numbers = (cell.text for cell in column.cells if cell.text and not cell.reason)
    endings = {re.sub(r"\d", "0", split_number(number)[1]) for number in numbers}
    return max(map(len, endings)) if len(endings) > 1 and not column.is_text else 0


def paddings(column: TableColumn) -> list[float]:
    """The room to leave after each cell of a column that is flush right, in widths of a digit.

    Print aligns so, and not with elements as a screen does, since each costs the PDF time.
    """
    endings = list(map(_ending, column.cells))
    widest = max(filter(None, endings), default=0)
    return [0 if ending is None else round(widest - ending, 2) for ending in endings]


def _ending(cell: TableCell) -> float | None:
    """The width of all that follows the units digit, if the cell is one number."""
    if cell.counts or not (cell.reason or re.search(r"\d", cell.text)):
        return None
    rest = split_number(joined(cell.text, cell.interval))[1]
    return sum(_WIDTHS.get(character, 1) for character in rest)
