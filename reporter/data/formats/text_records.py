"""The header and rows of delimited text, as the standard library's strict parser reads them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from reporter.data.formats.headers import are_units, find_header, holds_all
from reporter.errors import InputError

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars", " ": "spaces"}


@dataclass(frozen=True)
class TextHeader:
    cells: list[str]
    separator: str
    row: int
    last_line: int


def find_text_header(lines: Sequence[bytes], names: Sequence[str]) -> TextHeader:
    """Spaces come last, as they also separate the words of a title."""
    texts = [line.decode(errors="ignore") for line in lines]
    header = _best_header(texts, ",;\t|", names)
    if holds_all(header.cells, names):
        return header
    spaced = _best_header(texts, " ", names)
    is_better = holds_all(spaced.cells, names) or len(header.cells) == 1 < len(spaced.cells)
    return spaced if is_better else header


def _best_header(lines: Sequence[str], separators: str, names: Sequence[str]) -> TextHeader:
    each = (_header_candidates(lines, separator) for separator in separators)
    headers = sorted(chain(*each), key=lambda header: header.row) or [TextHeader([], ",", 0, 0)]
    return headers[find_header([header.cells for header in headers], names)]


def _header_candidates(lines: Sequence[str], separator: str) -> Iterator[TextHeader]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        for row, cells in enumerate(reader):
            yield TextHeader(cells, separator, row, reader.line_num)


def has_units_below(lines: Sequence[bytes], header: TextHeader) -> bool:
    below = [line.decode(errors="ignore") for line in lines[header.last_line :][:1]]
    return any(are_units(row.cells) for row in _header_candidates(below, header.separator))


def records(
    file: str, content: bytes, start: int, header: TextHeader
) -> Iterator[tuple[int, list[str]]]:
    """Each row from the byte `start` on, with the line on which it begins."""
    stream = io.BytesIO(content)
    stream.seek(start)
    text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
    lines = (_unpadded(line, header.separator) for line in text)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    line = header.last_line + 1
    try:
        for cells in reader:
            if cells:
                yield line, cells
            line = header.last_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file}, line {line}: a quote is misplaced or never closed ({error}). "
            'Enclose the field in quotes, and write a quote within it as "".'
        ) from None


def _unpadded(line: str, separator: str) -> str:
    """Strict parsing would refuse a space after a closing quote."""
    if separator == " " or '" ' not in line:
        return line
    return re.sub(f'" +(?=[{separator}\r\n]|$)', '"', line)


def doubled_quotes(content: bytes, start: int) -> bytes:
    """Spark's quotes as the standard has them. The parsers' `escapechar` would make N of \\N."""

    def doubled(field: re.Match[bytes]) -> bytes:
        return b"\\".join(part.replace(b'\\"', b'""') for part in field[0].split(b"\\\\"))

    return content[:start] + re.sub(rb'(?s)"(?:[^"\\]|\\.)*+"', doubled, content[start:])


def is_empty(cells: list[str]) -> bool:
    return not "".join(cells).strip(" \t\xa0\x1a")


def has_row_names(header: TextHeader, rows: list[list[str]], are_quoted: bool) -> bool:
    """Whether these first rows begin with a name that the header lacks, as R writes them.

    A decimal comma or an unnamed last column also gives a field too many, so R's habits must
    show: it quotes the names or numbers the rows, and never repeats one.
    """
    width = len(header.cells)
    if any(len(cells) != width + 1 for cells in rows) or all(is_empty(c[width:]) for c in rows):
        return False
    names = [cells[0] for cells in rows]
    # If the first column is an id, it cannot be the one that holds fractions.
    is_id = re.search(r"(?i)id$", header.cells[0].strip())
    if len(set(names)) < len(names) or (is_id and any(_is_fraction(c[1]) for c in rows)):
        return False
    return are_quoted or (header.separator != "," and all(map(str.isdigit, names)))


def _is_fraction(cell: str) -> bool:
    return bool(re.fullmatch(r"-?\d*[.,]\d+", cell))
