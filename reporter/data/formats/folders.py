"""A table that was saved as a folder of parts, as by Spark, Dask or DuckDB."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from reporter.data.arrays import ArrowColumn, Mask, Rows, from_texts
from reporter.data.formats.raw_table import RawTable
from reporter.errors import InputError

# Other text files in one folder may be versions of one table, which must not be added up.
_TEXT_PART = r"(part|data_\d|\d).*\.(csv|tsv|txt)(\.\w+)?|.*\.part"
_NOT_DATA = r"[._][^=]*"  # such as _SUCCESS; but _Imputation_=1 is a partition


def parts_in(folder: Path) -> dict[Path, dict[str, str]]:
    """Each part, with the columns that its folders' names give, as in region=north."""
    if (folder / "_delta_log").exists():
        raise InputError(
            f"{folder.name}: a Delta table keeps rows that were deleted or replaced. "
            "Export its current version as Parquet."
        )
    parts = {}
    for path in sorted(folder.rglob("*")):
        names = path.relative_to(folder).parts
        if path.is_file() and not any(re.fullmatch(_NOT_DATA, name) for name in names):
            keys = (name.replace("__HIVE_DEFAULT_PARTITION__", "") for name in names[:-1])
            parts[path] = dict(unquote(key).split("=", 1) for key in keys if "=" in key)
    if not parts:
        raise InputError(f"{folder.name}: this folder holds no table. Name the data file.")
    return parts


def holds_text(folder: Path) -> bool:
    names = [path.name for path in parts_in(folder)]
    if all(re.fullmatch(_TEXT_PART, name) for name in names):
        return True
    if other := next((name for name in names if name.endswith((".csv", ".xlsx"))), None):
        raise InputError(f"{folder.name}: {other} is not a part of one table. Name the data file.")
    return False


def check_same_columns(folder: Path, headers: dict[Path, Sequence[str]]) -> None:
    first = next(iter(headers))
    for path, names in headers.items():
        if sorted(names) != sorted(headers[first]):
            raise InputError(
                f"{folder.name}: {path.name} has other columns than {first.name}. "
                "Keep the parts of one table in the folder, each with its header."
            )


class TextParts(RawTable):
    def __init__(self, folder: Path, open_part: Callable[[Path], RawTable]) -> None:
        keys = parts_in(folder)
        opened = {path: open_part(path) for path in keys}
        tables = {path: table for path, table in opened.items() if any(table.header)} or opened
        names = {
            p: [*t.header, *(k for k in keys[p] if k not in t.header)] for p, t in tables.items()
        }
        check_same_columns(folder, {path: [*map(str, enumerate(n))] for path, n in names.items()})
        super().__init__(folder.name, next(iter(names.values())))
        self._paths, self._parts = list(tables), list(tables.values())
        self._keys, self._width = [keys[path] for path in tables], len(self._parts[0].header)
        self.decimal_marks = self._parts[0].decimal_marks

    def load(self, positions: Sequence[int]) -> int:
        own = [position for position in positions if position < self._width]
        self._starts = np.cumsum([0, *(part.load(own or [0]) for part in self._parts)])
        self.notes = [note for part in self._parts for note in part.notes]
        return int(self._starts[-1])

    def column(self, position: int) -> ArrowColumn:
        if position < self._width:
            chunks = [chunk for part in self._parts for chunk in part.column(position).chunks]
        else:
            values = from_texts([keys[self.header[position]] for keys in self._keys])
            chunks = list(map(pa.repeat, values, np.diff(self._starts).tolist()))
        return pa.chunked_array(chunks, pa.string())

    def _locate(self, row: int) -> tuple[int, Rows]:
        number = int(self._starts.searchsorted(row, side="right")) - 1
        return number, np.array([row - self._starts[number]])

    def words(self, row: int, positions: Sequence[int]) -> list[str]:
        number, own = self._locate(row)
        return self._parts[number].words(int(own[0]), positions)

    def empty(self, rows: Rows) -> Mask:
        return np.concatenate([self._parts[n].empty(own) for n, own in map(self._locate, rows)])

    def places(self, rows: Rows) -> list[str]:
        return [
            f"{'/'.join(self._paths[n].parts[-2:])}, {self._parts[n].places(own)[0]}"
            for n, own in map(self._locate, rows)
        ]
