"""From a path or a frame to a raw table."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, Union

from reporter.data.formats import frames
from reporter.data.formats.folders import open_folder
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.sas_stata_spss import READERS, SasStataSpssFile
from reporter.data.formats.unpack import USUAL_ENCODINGS
from reporter.errors import InputError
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
    unread: Sequence[str] = ()  # only their names are looked for, in a header of two rows
    is_suspect: Callable[[str], bool] | None = None  # of other columns' names: read those too
    role: Role = "data"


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


def open_raw_table(
    source: Source, wanted: Wanted, settings: Data, encodings: Sequence[str] | None
) -> RawTable:
    names, role = wanted.identifying, wanted.role
    if not isinstance(source, str | PathLike):
        return frames.open_frame(source, name_of(source, role), role)
    path = Path(source)
    suffix = path.suffix.lower()
    if not path.exists():
        key = "data.file" if role == "data" else "data.outcomes"
        raise InputError(f"{path}: no such file. Check the path ('{key}' is relative to the spec).")
    if path.is_dir():
        open_text = partial(open_raw_table, wanted=wanted, settings=settings, encodings=encodings)
        return open_folder(path, open_text, _open_parquet)
    if suffix in PARQUET:
        return _open_parquet(path)
    if not path.is_file() or suffix in UNSUPPORTED:
        raise InputError(f"{path.name}: this kind of file is not read. Save it as CSV or Parquet.")
    if suffix in WORKBOOKS:
        from reporter.data.formats.spreadsheets import open_worksheet

        key = "sheet" if role == "data" else "outcomes_sheet"
        others = [*wanted.required, *wanted.optional, *wanted.unread]
        chosen_by = f"'data.{key}'" if names else "--sheet"
        return open_worksheet(path, names, others, getattr(settings, key), chosen_by)
    if suffix in ARROW:
        return frames.arrow_table(path)
    if suffix in READERS:
        return SasStataSpssFile(path, settings)
    from reporter.data.formats.delimited_text import DelimitedText

    return DelimitedText(path, names, settings.encoding, encodings)


def _open_parquet(path: Path) -> RawTable:
    from reporter.data.formats.parquet import Parquet

    return Parquet(path)


def read_header(path: Path, sheet: str | None) -> tuple[list[str], str | None]:
    """The column names, and the worksheet that has them if the file is a workbook."""
    with plain_errors(path.name):
        settings = Data.model_construct(sheet=sheet)
        opened = open_raw_table(path, Wanted(()), settings, USUAL_ENCODINGS)
    check_header(opened)
    return opened.header, opened.title


def check_header(raw: RawTable) -> None:
    if not any(raw.header):
        raise InputError(f"{raw.name}: it is empty. Export the table again, with its header.")
