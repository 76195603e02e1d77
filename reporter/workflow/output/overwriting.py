"""Which files may be written over: those that a manifest lists, and never an input.

A report has its manifest, and a committee paper its record. Plans, archives, emails and single
files are listed in a hidden manifest of their folder.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from reporter.data.files import files_named
from reporter.errors import InputError
from reporter.files import replace_files, reserved
from reporter.protocol.store import LOCK_SUFFIX, lock_path
from reporter.report.formats import EDITABLE, FILE_NAMES
from reporter.spec.model import Spec
from reporter.workflow.output import manifest
from reporter.workflow.output.manifest import MANIFEST, content_with_hash, is_figure, listed_in
from reporter.workflow.output.paper_record import RECORD, read_record
from reporter.workflow.signing.signed import is_signed

LOOSE_MANIFEST = ".reporter.json"
ARCHIVE, EMAIL = "submission.zip", "report.eml"
_OUTPUTS = (*FILE_NAMES.values(), ARCHIVE, EMAIL)


class LooseFile(BaseModel):
    sha256: str
    min_cell: int


_LOOSE_FILES = TypeAdapter(dict[manifest.FileName, LooseFile])


def loose_files(folder: Path) -> dict[str, LooseFile]:
    """The files that were written into a folder outside any report, and are still there."""
    with suppress(OSError, ValueError):
        listed = _LOOSE_FILES.validate_json((folder / LOOSE_MANIFEST).read_bytes())
        return {name: entry for name, entry in listed.items() if (folder / name).is_file()}
    return {}


def is_delivery(path: Path) -> bool:
    """Tell whether a file is an archive or an email, and so holds copies of other outputs."""
    return path.suffix.lower() in (".zip", ".eml")


def is_ours(path: Path) -> bool:
    """Whether a manifest in its folder shows that an output is as reporter wrote it."""
    report = listed_in(path.parent) if path.name in FILE_NAMES.values() else None
    if report and report.is_intact(path.parent, path.name):
        return True
    with suppress(OSError, ValueError):
        paper = read_record(path.parent)
        if path.name == RECORD or content_with_hash(path, paper.files.get(path.name)):
            return True
    entry = loose_files(path.parent).get(path.name)
    return entry is not None and content_with_hash(path, entry.sha256) is not None


def write_loose(path: Path, files: Mapping[str, bytes], spec: Spec | None) -> None:
    """Write files that belong to no report into the folder `path`, and list them."""
    least = (spec.privacy.min_cell or 0) if spec else 0
    with reserved(path):
        listed = loose_files(path)
        for name, content in files.items():
            check_file(spec, path / name)
            listed[name] = LooseFile(sha256=manifest.sha256(content), min_cell=least)
        replace_files(path, {**files, LOOSE_MANIFEST: _LOOSE_FILES.dump_json(listed, indent=2)})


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
    _check_unsigned(path)
    if path.is_file() and path.stat().st_size and not is_ours(path):
        if path.name in loose_files(path.parent):
            raise _refusal(path, "has been edited")
        raise _refusal(path, "exists, and reporter did not write it or has no record of that")


def check_report(spec: Spec, folder: Path, names: list[str]) -> None:
    """Refuse to write these files of a report, if that would lose something."""
    earlier = listed_in(folder)
    _check_unsigned(folder / FILE_NAMES["pdf"])  # in any format: its results must stay with it
    for path in (folder / name for name in [*names, MANIFEST]):
        if is_input(spec, path):
            raise _refusal(path, "is an input")
        if not path.is_file():
            continue
        if not (earlier and path.name in (*earlier.files, MANIFEST)):
            raise _refusal(path, "exists, and is not part of an earlier report here")
        # It is made to be edited, and the edits are someone's work.
        if path.name in EDITABLE and not earlier.is_intact(folder, path.name):
            raise _refusal(path, "has been edited")


def _check_unsigned(path: Path) -> None:
    if is_signed(path):
        raise _refusal(path, "is signed")


def _refusal(path: Path, cause: str) -> InputError:
    remedy = "Write elsewhere with -o, or move it away."
    return InputError(f"{path} {cause}, so it was not replaced. {remedy}")


def outdated_files(
    spec: Spec, folder: Path, settled: Collection[str], has_changed: bool
) -> tuple[list[str], list[str]]:
    """Deal with earlier outputs that may show what is now withheld.

    Give the names to remove and warnings, or refuse the build.
    `settled` names the files that the build writes, keeps in its manifest or removes already.
    """
    loose, least = loose_files(folder), spec.privacy.min_cell or 0
    removed, warnings = [], []
    # A build that was killed may have left files in the folder where it wrote them aside.
    for path in sorted([*folder.iterdir(), *folder.glob(".*writing-*/*/*")]):
        entry = loose.get(path.name) if path.parent == folder else None
        is_output = entry is not None or path.name in _OUTPUTS or is_figure(path.name)
        if not is_output or path in map(folder.joinpath, settled) or is_input(spec, path):
            continue
        if least <= max(entry.min_cell if entry else 0, 1):
            if has_changed and (is_delivery(path) or not entry):
                warnings.append(f"{path} is of an earlier build.")
        elif path.name in (ARCHIVE, EMAIL) and is_ours(path):
            removed.append(path.name)
            warnings.append(f"{path} was removed: it showed counts that are now withheld.")
        elif entry and not is_delivery(path):
            warnings.append(f"{path} may show counts that this report withholds. Check it.")
        else:
            raise InputError(
                f"{path} shows counts that privacy.min_cell now withholds, or may do. Delete it or "
                "move it out of the folder, and build again."
            )
    return removed, warnings
