"""CSV and its relatives.

The standard library's parser says what a file means: it refuses a misplaced quote, and knows the
line of each row. A file whose every line is plainly one row goes to Arrow instead, which saves
two fifths of a whole run: 3.4 s against 5.7 s to build a million rows as JSON.
"""

import csv
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reporter.data.arrays import ArrowColumn, Mask, Rows, from_texts
from reporter.data.formats.headers import HEADER_WITHIN, TITLE_NOTE, TWO_ROWS_NOTE
from reporter.data.formats.raw_table import LAST_ROWS, RawTable
from reporter.data.formats.text_records import (
    SEPARATORS,
    doubled_quotes,
    find_text_header,
    has_row_names,
    has_units_below,
    is_empty,
    records,
)
from reporter.data.formats.unpack import read_utf8
from reporter.data.reading_log import SHOWN, describe
from reporter.errors import InputError

_WINDOW = 1 << 20
_TAIL = 1 << 17
_BATCH = 1000
_ESCAPES_NOTE = "A backslash before a quote was read as an escape."


class DelimitedText(RawTable):
    def __init__(
        self, path: Path, names: Sequence[str], encoding: str | None, guesses: Sequence[str] | None
    ) -> None:
        self._content, self._encoding = read_utf8(path, encoding, guesses)
        lines = self._content[:_WINDOW].splitlines(keepends=True)[:HEADER_WITHIN]
        self._header = header = find_text_header(lines, names)
        super().__init__(path.name, header.cells)
        if has_units_below(lines, header):
            self._header = header = replace(header, last_line=header.last_line + 1)
            self.notes.append(TWO_ROWS_NOTE)
        self._start = sum(map(len, lines[: header.last_line]))
        self._columns: dict[int, ArrowColumn] = {}
        self._path = path
        self._tail: bytes | None = None  # the last lines, where each line is a row
        self._last_rows: dict[int, list[str]] = {}  # otherwise these and the empty rows are kept
        self._empty_rows: list[int] = []
        self.decimal_marks = "." if header.separator == "," else ""
        if not self._encoding.startswith("utf-8"):
            self.notes.append(f"Text was decoded as {self._encoding}.")
            if not encoding:
                self.advice = f" The text was read as {self._encoding}; 'data.encoding' sets that."
        if header.separator != ",":
            self.notes.append(f"Fields were separated by {SEPARATORS[header.separator]}.")
        if header.row:
            self.notes.append(TITLE_NOTE)

    @cached_property
    def _content(self) -> bytes:
        """Read again only if a message needs line numbers after `release`."""
        return read_utf8(self._path, self._encoding)[0]

    def release(self) -> None:
        if _ESCAPES_NOTE not in self.notes:
            del self._content

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        return records(self.name, self._content, self._start, self._header)

    def load(self, positions: Sequence[int]) -> None:
        if self._has_backslash_quotes():
            self._content = doubled_quotes(self._content, self._start)
            self.notes.append(_ESCAPES_NOTE)
        skipped = int(self._has_row_names())
        if skipped:
            self.notes.append("A first column of row names, with no heading, was ignored.")
        columns = self._read_plain(positions, skipped) or self._read_strictly(positions, skipped)
        self._columns = dict(zip(positions, columns, strict=True))
        self._skipped, self.size = skipped, len(columns[0])

    def _has_backslash_quotes(self) -> bool:
        """Whether the text has them, and makes no table unless they are escapes."""
        if b'\\"' not in self._content:
            return False
        try:
            return len({len(cells) for _, cells in self._records() if not is_empty(cells)}) > 1
        except InputError:
            return True

    def _has_row_names(self) -> bool:
        rows = (cells for _, cells in self._records() if not is_empty(cells))
        try:
            first = next(rows, [])
        except InputError:  # Arrow may yet read it; otherwise the fault is reported then
            return False
        if len(first) != len(self.header) + 1:
            return False
        are_quoted = self._content.startswith(b'"', self._start)
        return has_row_names(self._header, [first, *islice(rows, _BATCH)], are_quoted)

    def _read_plain(self, positions: Sequence[int], skipped: int) -> list[ArrowColumn] | None:
        body = memoryview(self._content)[self._start :]
        names = [str(position) for position in range(-skipped, len(self.header))]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(_as_buffer(body or b"\n")),
                pyarrow.csv.ReadOptions(column_names=names, block_size=_WINDOW),
                pyarrow.csv.ParseOptions(delimiter=self._header.separator),
                pyarrow.csv.ConvertOptions(
                    include_columns=[str(position) for position in positions],
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if not self._is_plain(table.num_rows):
            return None
        self._tail = bytes(body[-_TAIL:])
        return list(table.columns)

    def _is_plain(self, size: int) -> bool:
        """Arrow lets an unclosed quote swallow the rows below it, and knows no padding."""
        content, start = self._content, self._start
        paddings = (b"  ", b"\n ") if self._header.separator == " " else ()
        if any(content.find(padding, start - 1) >= 0 for padding in paddings):
            return False
        if content.find(b'"', start) < 0:
            return True
        lines = content.count(b"\n", start) + (not content.endswith(b"\n"))
        return lines == size and (bool(paddings) or content.find(b' "', start) < 0)

    def _read_strictly(self, positions: Sequence[int], skipped: int) -> list[ArrowColumn]:
        width = len(self.header) + skipped
        chunks: dict[int, list[ArrowColumn]] = {position: [] for position in positions}
        last: deque[tuple[int, list[str]]] = deque(maxlen=LAST_ROWS)
        widths: Counter[int] = Counter()
        overflows = False
        rows = enumerate(cells for _, cells in self._records())
        while batch := list(islice(rows, _BATCH)):
            for row, cells in batch:
                if is_empty(cells):
                    self._empty_rows.append(row)
                else:
                    widths[len(cells)] += 1
                    overflows = overflows or not is_empty(cells[width:])
                    last.append((row, cells))
                cells += [""] * (width - len(cells))
            for position, parts in chunks.items():
                parts.append(from_texts([cells[position + skipped] for _, cells in batch]))
        self._last_rows = dict(last)
        self._check_widths(widths, overflows, skipped)
        return [_blank_as_null(pa.chunked_array(parts, pa.string())) for parts in chunks.values()]

    def _check_widths(self, widths: Counter[int], overflows: bool, skipped: int) -> None:
        """Spare separators are harmless only if every row has them: else fields may have moved."""
        width = len(self.header) + skipped
        usual = widths.most_common(1)[0][0] if widths else width
        if overflows or any(self.header[usual - skipped :]) or widths[width]:
            usual = width
        if count := widths.total() - widths[usual]:
            ragged = (
                f"line {line}: {len(cells)} {'field' if len(cells) == 1 else 'fields'}"
                for line, cells in self._records()
                if len(cells) != usual and not is_empty(cells)
            )
            expected = f"{len(self.header)} fields{' after the row name' if skipped else ''}"
            cause = f"the header has {expected}, but another number stands"
            remedy = "Put quotes around text that holds the separator, and remove footnotes"
            raise InputError(describe(self.name, cause, count, remedy, [*islice(ragged, SHOWN)]))
        if usual != width:
            self.notes.append("Spare separators at the ends of lines were ignored.")

    def column(self, position: int) -> ArrowColumn:
        return self._columns[position]

    def places(self, rows: Rows) -> list[str]:
        wanted = set(rows.tolist())
        numbered = enumerate(islice(self._records(), max(wanted) + 1))
        lines = {row: line for row, (line, _) in numbered if row in wanted}
        return [f"line {lines[row]}" for row in rows]

    def words(self, row: int, positions: Sequence[int]) -> list[str]:
        if self._tail is None:
            cells = self._last_rows.get(row, [])[self._skipped :]
        else:
            cells = self._split_lines(self._tail, np.array([row]))[0][self._skipped :]
        return [cells[position] for position in positions if position < len(cells)]

    def empty(self, rows: Rows) -> Mask:
        if self._tail is None:
            return np.isin(rows, self._empty_rows)
        return np.array(list(map(is_empty, self._split_lines(self._tail, rows))), np.bool_)

    def _split_lines(self, tail: bytes, rows: Rows) -> list[list[str]]:
        # A tail of full length may begin within a line.
        lines = list(filter(None, tail.splitlines()[len(tail) == _TAIL :]))
        if self.size - rows.min() > len(lines):
            lines = list(filter(None, self._content[self._start :].splitlines()))
        texts = (lines[row - self.size].decode() for row in rows)
        return [next(csv.reader([text], delimiter=self._header.separator)) for text in texts]


def _as_buffer(content: bytes | memoryview) -> pa.Buffer:
    """A thread of Arrow's that lets go of Python's memory while Python exits aborts the process.

    So Arrow gets a copy, unless the text is so long that the run cannot end that soon.
    """
    if len(content) > 16 * _WINDOW:
        return pa.py_buffer(content)
    buffer = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(buffer).write(content)
    return buffer


def _blank_as_null(texts: ArrowColumn) -> ArrowColumn:
    return pc.if_else(pc.binary_length(texts).cast(pa.bool_()), texts, pa.nulls(1, pa.string())[0])
