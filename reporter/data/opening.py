"""From a path or a frame to a table of the columns that the spec names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, Union

import numpy as np

from reporter.data import frames
from reporter.data.cells import is_blank
from reporter.data.findings import Findings, printable
from reporter.data.sheet import MAX_ROWS, Sheet
from reporter.data.statistical import READERS, Statistical
from reporter.data.table import Table
from reporter.errors import InputError, suggestion
from reporter.spec.base import fold
from reporter.spec.source import Data

if TYPE_CHECKING:
    import pandas
    import polars

Source: TypeAlias = Union[str, PathLike[str], "pandas.DataFrame", "polars.DataFrame"]
Role: TypeAlias = Literal["data", "outcomes"]

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
ARROW = {".arrow", ".arrows", ".feather", ".ipc"}
PARQUET = {".parquet", ".parq", ".pq"}
UNSUPPORTED = {".rds", ".rda", ".rdata", ".json", ".jsonl", ".pkl", ".pdf", ".docx", ".7z", ".tar"}
_LIBRARY_ERRORS = ("pyarrow", "python_calamine", "pyreadstat", "zipfile", "zlib", "_lzma", "_csv")


@dataclass(frozen=True)
class Wanted:
    """Columns by the spec's names. The header is the row that holds the `identifying` ones."""

    identifying: Sequence[str]
    required: Sequence[str] = ()
    optional: Sequence[str] = ()


@contextmanager
def plain_errors(name: str) -> Iterator[None]:
    """Turn what a reading library raises about a damaged file into an InputError."""
    try:
        yield
    except MemoryError:
        advice = "Save it as Parquet, or use a machine with more memory"
        raise InputError(f"{name}: there is not enough memory to read it. {advice}.") from None
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{error.filename or name}: {error.strerror}. Check the path.") from None
    except Exception as error:
        library = type(error).__module__.startswith(_LIBRARY_ERRORS)
        if not (library or isinstance(error, OSError | EOFError | UnicodeError | RuntimeError)):
            raise
        raise InputError(
            f"{name}: cannot be read ({str(error)[:200]}). Check that the file is whole, has no "
            "password and is of the format that its extension says."
        ) from None


def name_of(source: Source, role: Role) -> str:
    return Path(source).name if isinstance(source, str | PathLike) else f"The {role} frame"


def open_sheet(source: Source, names: Sequence[str], settings: Data, role: Role) -> Sheet:
    if isinstance(source, str | PathLike):
        return _open_file(Path(source), names, settings, role)
    classes = {(kind.__module__.split(".")[0], kind.__name__) for kind in type(source).__mro__}
    if ("pandas", "DataFrame") in classes:
        return frames.pandas_sheet(source, name_of(source, role))
    if ("polars", "DataFrame") in classes:
        return frames.polars_sheet(source, name_of(source, role))
    kind = type(source).__name__
    raise InputError(f"Give the {role} as a path, or a pandas or polars DataFrame, not a {kind}.")


def _open_file(path: Path, names: Sequence[str], settings: Data, role: Role) -> Sheet:
    suffix = path.suffix.lower()
    if not path.exists():
        key = "data.file" if role == "data" else "data.outcomes"
        raise InputError(f"{path}: no such file. Check the path ('{key}' is relative to the spec).")
    if path.is_dir() or suffix in PARQUET:
        from reporter.data.parquet import Parquet

        return Parquet(path)
    if not path.is_file() or suffix in UNSUPPORTED:
        raise InputError(f"{path.name}: this kind of file is not read. Save it as CSV or Parquet.")
    if suffix in WORKBOOKS:
        from reporter.data.workbook import open_worksheet

        key = "sheet" if role == "data" else "outcomes_sheet"
        return open_worksheet(
            path, names, getattr(settings, key), f"'data.{key}'" if names else "--sheet"
        )
    if suffix in ARROW:
        return frames.arrow_sheet(path)
    if suffix in READERS:
        return Statistical(path, settings)
    from reporter.data.delimited import Delimited

    return Delimited(path, names, settings.encoding)


def read_header(path: Path, sheet: str | None) -> tuple[list[str], str | None]:
    """The column names, and the worksheet that has them if the file is a workbook."""
    with plain_errors(path.name):
        opened = open_sheet(path, (), Data.model_construct(sheet=sheet), "data")
    _check_header(opened)
    return opened.header, opened.title


def _check_header(sheet: Sheet) -> None:
    if not any(sheet.header):
        raise InputError(f"{sheet.name}: it is empty. Export the table again, with its header.")


def open_table(
    source: Source, wanted: Wanted, settings: Data, role: Role, findings: Findings
) -> Table:
    """The wanted columns of all rows that are not empty."""
    sheet = open_sheet(source, wanted.identifying, settings, role)
    positions = _positions(sheet, wanted)
    size = sheet.load(sorted(set(positions.values())))
    if size > MAX_ROWS:
        raise InputError(f"{sheet.name}: {size:,} rows; the limit is {MAX_ROWS:,}. Split it.")
    findings.notes.extend(sheet.notes)
    if any(sheet.header[positions[name]] != name for name in wanted.identifying):
        findings.notes.append("Column names were matched without regard to letter case.")
    table = _without_empty_rows(Table(sheet, positions, size, settings.id, findings))
    sheet.release()
    if not table.size:
        raise InputError(f"{sheet.name}: there are no rows below the header. Export it again.")
    return table


def _positions(sheet: Sheet, wanted: Wanted) -> dict[str, int]:
    _check_header(sheet)
    folded = [fold(title) for title in sheet.header]
    titles = [printable(title) for title in sheet.header[:200] if title]
    required = dict.fromkeys([*wanted.identifying, *wanted.required])
    problems = [
        f"{sheet.name}: no column is called '{name}'. {suggestion(name, titles)}"
        for name in required
        if fold(name) not in folded
    ]
    names = dict.fromkeys([*required, *wanted.optional])
    problems += [
        f"{sheet.name}: the header names '{name}' more than once. Rename or remove the others."
        for name in names
        if folded.count(fold(name)) > 1
    ]
    if problems:
        raise InputError("\n".join(problems))
    return {name: folded.index(fold(name)) for name in names if fold(name) in folded}


def _without_empty_rows(table: Table) -> Table:
    """A row with anything at all in it is a case, even if every column that is read is blank."""
    empty = is_blank(table.column(next(iter(table.positions))))
    if empty.any():
        rows = np.flatnonzero(empty)
        empty[rows] = table.sheet.empty(rows)
    if empty.any():
        table.note("Empty rows were skipped.")
    return table.where(~empty)
