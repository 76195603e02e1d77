"""Which files may be written over: those that a manifest lists, and never an input.

A report has its manifest, and a committee paper its record. Plans, archives, emails and single
files are listed in a hidden manifest of their folder.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from reporter.data.files import files_named
from reporter.errors import InputError
from reporter.files import Folder
from reporter.protocol.store import LOCK_SUFFIX, lock_path
from reporter.report.formats import FILE_NAMES
from reporter.spec.model import Spec
from reporter.workflow.output.manifest import (
    MANIFEST,
    FileName,
    content_with_hash,
    listed_in,
    sha256,
)
from reporter.workflow.output.paper_record import RECORD, PaperRecord

LOOSE_MANIFEST = ".reporter.json"


class LooseFile(BaseModel):
    sha256: str
    min_cell: int


_LOOSE_FILES = TypeAdapter(dict[FileName, LooseFile])


def loose_files(folder: Path) -> dict[str, LooseFile]:
    """The files that were written into a folder outside any report, and are still there."""
    with suppress(OSError, ValueError):
        listed = _LOOSE_FILES.validate_json((folder / LOOSE_MANIFEST).read_bytes())
        return {name: entry for name, entry in listed.items() if (folder / name).is_file()}
    return {}


def is_ours(path: Path) -> bool:
    """Whether a manifest in its folder shows that an output is as reporter wrote it."""
    report = listed_in(path.parent) if path.name in FILE_NAMES.values() else None
    if report and report.is_intact(path.parent, path.name):
        return True
    with suppress(OSError, ValueError):
        paper = PaperRecord.model_validate_json(path.with_name(RECORD).read_bytes())
        if path.name == RECORD or content_with_hash(path, paper.files.get(path.name)):
            return True
    entry = loose_files(path.parent).get(path.name)
    return entry is not None and content_with_hash(path, entry.sha256) is not None


def write_loose(path: Path, files: Mapping[str, bytes], spec: Spec | None) -> None:
    """Write files that belong to no report into the folder `path`, and list them."""
    least = (spec.privacy.min_cell or 0) if spec else 0
    with Folder(path) as folder:
        for name in files:
            check_file(spec, path / name)
        listed = loose_files(path)
        listed |= {name: LooseFile(sha256=sha256(files[name]), min_cell=least) for name in files}
        folder.write({**files, LOOSE_MANIFEST: _LOOSE_FILES.dump_json(listed, indent=2)})


def is_input(spec: Spec, path: Path) -> bool:
    inputs = [spec.origin.path, lock_path(spec), *filter(None, spec.origin.sources.values())]
    inputs += [*files_named(spec, "file"), *files_named(spec, "outcomes")]
    inputs += map(spec.locate, filter(None, [spec.report.logo]))
    return any(
        path.samefile(each) if path.exists() and each.exists() else path.resolve() == each.resolve()
        for each in inputs
    )


def check_file(spec: Spec | None, path: Path) -> None:
    """Refuse to write a file outside any report, if that would lose something."""
    if path.name.casefold().endswith(LOCK_SUFFIX) or (spec and is_input(spec, path)):
        raise _refusal(path, "is an input, or a lock")
    if path.is_file() and path.stat().st_size and not is_ours(path):
        if path.name in loose_files(path.parent):
            raise _refusal(path, "has been edited")
        raise _refusal(path, "exists, and reporter did not write it or has no record of that")


def check_ours(path: Path) -> None:
    check_file(None, path)


def check_report(spec: Spec, folder: Path, names: list[str]) -> None:
    """Refuse to write these files of a report, if that would lose something."""
    earlier = listed_in(folder)
    for name in [*names, MANIFEST]:
        if is_input(spec, folder / name):
            raise _refusal(folder / name, "is an input")
        if (folder / name).is_file() and not (earlier and name in (*earlier.files, MANIFEST)):
            raise _refusal(folder / name, "exists, and is not part of an earlier report here")
        # It is made to be edited, and the edits are someone's work.
        is_editable = name == FILE_NAMES["docx"] and (folder / name).is_file()
        if is_editable and earlier and not earlier.is_intact(folder, name):
            raise _refusal(folder / name, "has been edited")


def _refusal(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path} {cause}, so it was not replaced. Write elsewhere with -o, or move it away."
    )
