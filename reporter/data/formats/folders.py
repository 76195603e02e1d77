"""A table that was saved as a folder of parts, as by Spark, Dask or DuckDB."""

import re
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from reporter.data.arrays import ArrowColumn, Mask, Rows, chunks_of, from_texts
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.stored_values import as_text, is_text
from reporter.errors import InputError

# Other text files in one folder may be versions of one table, which must not be added up.
_TEXT_PART = r"(part|data_\d|\d).*\.(csv|tsv|txt)(\.\w+)?|.*\.part"
_Opener = Callable[[Path], RawTable]
_NOT_DATA = r"[._][^=]*"  # such as _SUCCESS; but _Imputation_=1 is a partition


def _parts_in(folder: Path) -> dict[Path, dict[str, str]]:
    """Each part, with the columns that its folders' names give, as in region=north."""
    if (folder / "_delta_log").exists():
        cause = "a Delta table keeps rows that were deleted or replaced"
        raise InputError(f"{folder.name}: {cause}. Export its current version as Parquet.")
    parts = {}
    for path in sorted(folder.rglob("*")):
        names = path.relative_to(folder).parts
        if path.is_file() and not any(re.fullmatch(_NOT_DATA, name) for name in names):
            keys = (name.replace("__HIVE_DEFAULT_PARTITION__", "") for name in names[:-1])
            parts[path] = dict(unquote(key).split("=", 1) for key in keys if "=" in key)
    return parts


def open_folder(folder: Path, open_text: _Opener, open_parquet: _Opener) -> RawTable:
    keys = _parts_in(folder)
    are_text = all(re.fullmatch(_TEXT_PART, path.name) for path in keys)
    if not keys or (not are_text and any(path.suffix in (".csv", ".xlsx") for path in keys)):
        raise InputError(f"{folder.name}: this folder does not hold one table. Name the data file.")
    open_part = open_text if are_text else open_parquet
    parts = [_Part(path, open_part(path), keys[path]) for path in keys]
    parts = [part for part in parts if not part.table.is_void] or parts[:1]
    for part in parts:
        if sorted(part.names) != sorted(parts[0].names):
            raise InputError(
                f"{folder.name}: {part.path.name} has other columns than {parts[0].path.name}. "
                "Keep the parts of one table in the folder, each with its header."
            )
    return _Folder(folder.name, parts)


class _Part(NamedTuple):
    path: Path
    table: RawTable
    keys: dict[str, str]

    @property
    def names(self) -> list[str]:
        return [*self.table.header, *(key for key in self.keys if key not in self.table.header)]


class _Folder(RawTable):
    def __init__(self, name: str, parts: list[_Part]) -> None:
        super().__init__(name, parts[0].names)
        self._parts, self.decimal_marks = parts, parts[0].table.decimal_marks

    def _stored(self, part: _Part, positions: Sequence[int]) -> list[int]:
        """Find these columns in a part, whose own may be in another order."""
        names = part.names
        own = (at if names == self.header else names.index(self.header[at]) for at in positions)
        return [at for at in own if at < len(part.table.header)]

    def load(self, positions: Sequence[int]) -> None:
        for part in self._parts:
            part.table.load(self._stored(part, positions) or [0])
        self.notes = [note for part in self._parts for note in part.table.notes]
        self.size = sum(part.table.size for part in self._parts)

    def column(self, position: int) -> ArrowColumn:
        return self._joined(position, lambda table, at: table.column(at))

    def labels(self, position: int) -> ArrowColumn:
        return self._joined(position, lambda table, at: table.labels(at))

    def _joined(self, position: int, read: Callable[[RawTable, int], ArrowColumn]) -> ArrowColumn:
        name = self.header[position]
        pieces = [
            read(part.table, own[0])
            if (own := self._stored(part, [position]))
            else pa.repeat(from_texts([part.keys[name]])[0], part.table.size)
            for part in self._parts
        ]
        if len({piece.type for piece in pieces}) > 1:
            pieces = self._unified(name, pieces)
        return pa.chunked_array([c for piece in pieces for c in chunks_of(piece)], pieces[0].type)

    def _unified(self, name: str, pieces: Sequence[ArrowColumn]) -> list[ArrowColumn]:
        """Give the pieces one type, as parts written one by one may each have guessed another."""
        kinds = {piece.type for piece in pieces if piece.null_count < len(piece)}
        if any(map(pa.types.is_duration, kinds)):
            return [piece.cast(pa.duration("us"), safe=False) for piece in pieces]
        texts = [as_text(piece) for piece in pieces]
        if not any(map(pa.types.is_floating, kinds)):
            return texts
        if any(map(is_text, kinds)):
            cause = f"'{name}' is text in some parts and numbers in others"
            raise InputError(f"{self.name}: {cause}. Write the parts with one schema.")
        return [piece.cast(pa.float64()) for piece in texts]

    def _split(self, rows: Rows) -> Iterator[tuple[_Part, Rows]]:
        """Each run of these rows that lies in one part, as that part's rows."""
        starts = np.cumsum([0, *(part.table.size for part in self._parts)])
        numbers = starts.searchsorted(rows, side="right") - 1
        for run in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(numbers)) + 1):
            yield self._parts[numbers[run[0]]], rows[run] - starts[numbers[run[0]]]

    def narrowed(self, rows: Rows) -> tuple[RawTable, Rows]:
        narrow, found = copy(self), []
        narrow._parts, narrow.size = [], 0
        for part, own in self._split(rows):
            table, own = part.table.narrowed(own)
            found.append(own + narrow.size)
            narrow._parts.append(part._replace(table=table))
            narrow.size += table.size
        return narrow, np.concatenate(found)

    def words(self, row: int, positions: Sequence[int]) -> list[str]:
        part, own = next(self._split(np.array([row])))
        return part.table.words(int(own[0]), self._stored(part, positions))

    def empty(self, rows: Rows) -> Mask:
        return np.concatenate([part.table.empty(own) for part, own in self._split(rows)])

    def places(self, rows: Rows) -> list[str]:
        return [
            f"{'/'.join(part.path.parts[-2:])}, {place}"
            for part, own in self._split(rows)
            for place in part.table.places(own)
        ]
