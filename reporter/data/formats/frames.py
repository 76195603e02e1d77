"""Tables that a library holds: pandas and polars frames, and Arrow files."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from reporter.data.arrays import ArrowColumn
from reporter.data.formats.pandas_metadata import as_pandas_shows, range_indexes, without_extension
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.stored_values import from_cells, is_text


class Frame(RawTable):
    """A table in memory. `fetch` converts a whole column, and `peek` gives a single cell."""

    def __init__(
        self,
        name: str,
        header: Sequence[Any],
        size: int,
        fetch: Callable[[int], ArrowColumn],
        peek: Callable[[int, int], object],
        fields: Sequence[pa.Field] = (),
    ) -> None:
        super().__init__(name, [str(title) for title in header])
        self.size = size
        self._fetch, self._peek = cache(fetch), peek
        self._fields = dict(enumerate(fields))

    def words(self, row: int, positions: Sequence[int]) -> list[str]:
        return [cell for at in positions if isinstance(cell := self._peek(row, at), str)]

    def column(self, position: int) -> ArrowColumn:
        column = self._fetch(position)
        if pa.types.is_dictionary(column.type) and column.type.value_type == pa.string_view():
            return column.cast(pa.dictionary(column.type.index_type, pa.string()))
        return column.cast(pa.string()) if column.type == pa.string_view() else column

    def labels(self, position: int) -> ArrowColumn:
        field = self._fields.get(position)
        shown = None if field is None else as_pandas_shows(field, self.column(position))
        return super().labels(position) if shown is None else shown


def from_series(series: Any) -> ArrowColumn:
    """A pandas column. One of Python objects may mix types, as a spreadsheet's does."""
    with suppress(pa.ArrowException, TypeError):
        if series.dtype != object:
            column = pa.array(series, from_pandas=True)
            # Intervals, as from pd.cut, and periods are read as the text that pandas shows.
            if not isinstance(getattr(column.type, "value_type", column.type), pa.ExtensionType):
                return column
    cells = series.astype(object).where(series.notna(), None).tolist()
    if any(issubclass(kind, Decimal | np.floating) for kind in set(map(type, cells))):
        cells = [_as_builtin(cell) for cell in cells]
    return from_cells(cells)


def _as_builtin(cell: Any) -> Any:
    if isinstance(cell, Decimal) and cell.is_finite() and cell == int(cell):
        return int(cell)
    return float(str(cell)) if isinstance(cell, Decimal | np.floating) else cell


def pandas_table(frame: Any, name: str) -> Frame:
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    frame = frame.reset_index(levels) if levels else frame
    return Frame(
        name,
        frame.columns,
        len(frame),
        lambda at: from_series(frame.iloc[:, at]),
        lambda row, at: frame.iat[row, at],
    )


def polars_table(frame: Any, name: str) -> Frame:
    return Frame(
        name, frame.columns, len(frame), lambda at: frame.to_series(at).to_arrow(), frame.item
    )


def arrow_table(path: Path) -> Frame:
    opener = pa.ipc.open_stream if path.suffix.lower() == ".arrows" else pa.ipc.open_file
    with pa.OSFile(str(path)) as file:
        try:
            schema = opener(file).schema
        except TypeError as error:  # pandas fails on its own categories of intervals
            raise OSError(error) from None

    def fetch(position: int) -> ArrowColumn:
        if position >= len(schema):
            return list(indexes.values())[position - len(schema)]
        with pa.OSFile(str(path)) as file:
            options = pa.ipc.IpcReadOptions(included_fields=[position])
            table = opener(file, options=options).read_all()
        table.validate(full=True)  # Arrow trusts a file's offsets, and crashes if they are damaged
        return without_extension(table.column(0))

    def peek(row: int, position: int) -> object:
        has_text = position < len(schema) and is_text(schema.field(position).type)
        return fetch(position)[row].as_py() if has_text else None

    size = len(fetch(0)) if schema.names else 0
    indexes = range_indexes(schema, size)
    return Frame(path.name, [*schema.names, *indexes], size, fetch, peek, list(schema))
