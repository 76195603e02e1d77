"""The files that a name, a list or a pattern stands for."""

import glob
from collections.abc import Iterator
from os import PathLike
from pathlib import Path, PureWindowsPath

from reporter.data.formats.opening import Source
from reporter.spec.model import Spec


def files_named(spec: Spec, key: str, folder: Path | None = None) -> Iterator[Path]:
    """The files of `data.file` or `data.outcomes`, or those with the same names in `folder`."""
    named = getattr(spec.data, key) or ()
    for name in [named] if isinstance(named, str) else named:
        pattern = PureWindowsPath(name).name if folder else name
        yield from _matching(folder or spec.origin.path.parent, pattern)


def _matching(folder: Path, pattern: str) -> list[Path]:
    if (folder / pattern).exists() or not glob.has_magic(pattern):
        return [folder / pattern]
    # Path.glob refuses an absolute pattern.
    found = (folder / name for name in sorted(glob.glob(pattern, root_dir=folder)))  # noqa: PTH207
    return [path for path in found if not path.name.startswith("~$")]  # an open workbook's lock


def sources_of(spec: Spec, key: str, given: Source | None) -> list[Source]:
    if given is None:
        return list(files_named(spec, key))
    if not isinstance(given, str | PathLike):
        return [given]
    path = Path(given)
    is_table = path.suffix.lower() in (".parquet", ".csv") or (path / "_SUCCESS").exists()
    if path.is_dir() and not is_table:
        return list(files_named(spec, key, path.absolute()))
    return list(_matching(Path.cwd(), str(path)))
