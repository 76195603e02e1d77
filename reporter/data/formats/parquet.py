"""Parquet: one file, or a folder of parts. A column is read when asked for, and not kept."""

from collections.abc import Sequence
from copy import copy
from itertools import accumulate, compress, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from reporter.data.arrays import ArrowColumn, Rows, from_texts
from reporter.data.formats.folders import check_same_columns, parts_in
from reporter.data.formats.pandas_metadata import as_pandas_shows, range_indexes, without_extension
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.stored_values import as_text, is_text, written_out
from reporter.errors import InputError


class _PartFile:
    def __init__(self, path: Path, keys: dict[str, str]) -> None:
        self.path = path
        self.metadata = pq.read_metadata(path)
        self.schema = self.metadata.schema.to_arrow_schema()
        self.constants = {key: value for key, value in keys.items() if key not in self.schema.names}
        self.names = [*self.schema.names, *self.constants]
        self.indexes = range_indexes(self.schema, self.metadata.num_rows)
        sizes = (self.metadata.row_group(n).num_rows for n in range(self.metadata.num_row_groups))
        self.starts = [0, *accumulate(sizes)]  # of its row groups

    def read(self, name: str, groups: Sequence[int]) -> ArrowColumn:
        if name in self.constants:
            size = sum(self.metadata.row_group(group).num_rows for group in groups)
            return pa.chunked_array([pa.repeat(from_texts([self.constants[name]])[0], size)])
        if name in self.indexes:
            pieces = (self.indexes[name][self.starts[g] : self.starts[g + 1]] for g in groups)
            return pa.chunked_array([c for piece in pieces for c in piece.chunks], pa.int64())
        texts = [name] if is_text(self.schema.field(name).type) else None
        with pq.ParquetFile(self.path, metadata=self.metadata, read_dictionary=texts) as file:
            return without_extension(file.read_row_groups(groups, [name]).column(name))

    def words(self, group: int, row: int, names: Sequence[str]) -> list[str]:
        stored = [field.name for field in self.schema if is_text(field.type)]
        texts = [name for name in names if name in self.constants or name in stored]
        return [self.read(name, [group])[row].as_py() or "" for name in texts]


class _RowGroup(NamedTuple):
    part: _PartFile
    number: int

    @property
    def size(self) -> int:
        return self.part.starts[self.number + 1] - self.part.starts[self.number]


class Parquet(RawTable):
    def __init__(self, path: Path) -> None:
        files = parts_in(path) if path.is_dir() else {path: {}}
        parts = [_PartFile(file, keys) for file, keys in files.items()]
        self._parts = [part for part in parts if part.metadata.num_rows] or parts[:1]
        self._names = self._parts[0].names
        check_same_columns(path, {part.path: part.names for part in self._parts})
        shared = set.intersection(*(set(part.indexes) for part in self._parts))
        self._names = [*self._names, *sorted(shared - set(self._names))]
        self._groups = [_RowGroup(p, n) for p in self._parts for n in range(len(p.starts) - 1)]
        self._narrowed: Parquet | None = None
        self._kept: dict[int, ArrowColumn] | None = None
        super().__init__(path.name, self._names)

    def load(self, positions: Sequence[int]) -> int:
        return sum(group.size for group in self._groups)

    def column(self, position: int) -> ArrowColumn:
        if self._kept is not None and position not in self._kept:
            self._kept[position] = self._read(position)
        return self._read(position) if self._kept is None else self._kept[position]

    def _read(self, position: int) -> ArrowColumn:
        name, by_part = self._names[position], groupby(self._groups, lambda group: group.part)
        pieces = [part.read(name, [group.number for group in own]) for part, own in by_part]
        pieces = pieces or [self._parts[0].read(name, [])]
        if len({piece.type for piece in pieces}) > 1:
            pieces = self._unified(name, pieces)
        return pa.chunked_array([c for piece in pieces for c in piece.chunks], pieces[0].type)

    def labels(self, position: int) -> ArrowColumn:
        column, name, schema = self.column(position), self._names[position], self._parts[0].schema
        shown = as_pandas_shows(schema.field(name), column) if name in schema.names else None
        return written_out(column) if shown is None else shown

    def _unified(self, name: str, pieces: Sequence[ArrowColumn]) -> list[ArrowColumn]:
        """Parts that were written one by one may each have guessed another type."""
        kinds = {piece.type for piece in pieces if piece.null_count < len(piece)}
        if any(map(pa.types.is_duration, kinds)):
            return [piece.cast(pa.duration("us"), safe=False) for piece in pieces]
        texts = [as_text(piece) for piece in pieces]
        if not any(map(pa.types.is_floating, kinds)):
            return texts
        if any(map(is_text, kinds)):
            raise InputError(
                f"{self.name}: '{name}' is text in some parts and numbers in others. "
                "Write the parts with one schema."
            )
        return [piece.cast(pa.float64()) for piece in texts]

    def narrowed(self, rows: Rows) -> tuple["Parquet", Rows]:
        """To their row groups, whose columns are kept in case the next rows lie there too."""
        ends = np.cumsum([group.size for group in self._groups])
        counts = np.diff(rows.searchsorted(ends), prepend=0)
        groups = list(compress(self._groups, counts))
        if not self._narrowed or self._narrowed._groups != groups:
            self._narrowed = None
            narrow = copy(self)
            narrow._groups, narrow._kept = groups, {}
            self._narrowed = narrow
        skipped = np.cumsum(np.diff(ends, prepend=0) * (counts == 0))
        return self._narrowed, rows - skipped.repeat(counts)

    def words(self, row: int, positions: Sequence[int]) -> list[str]:
        (part, group), row = self._locate(row)
        names = [self._names[position] for position in positions]
        return part.words(group, row, [name for name in names if self._names.count(name) == 1])

    def places(self, rows: Rows) -> list[str]:
        where = "{file}, row {row}" if len(self._parts) > 1 else "row {row}"
        return [
            where.format(file="/".join(part.path.parts[-2:]), row=part.starts[group] + row + 1)
            for (part, group), row in map(self._locate, rows.tolist())
        ]

    def _locate(self, row: int) -> tuple[_RowGroup, int]:
        groups = iter(self._groups)
        while row >= (group := next(groups)).size:
            row -= group.size
        return group, row
