"""Which files may be written over: those that reporter wrote, and never an input."""

import re
from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

from reporter.data.files import files_named
from reporter.errors import InputError
from reporter.protocol.store import LOCK_SUFFIX, lock_path
from reporter.report.formats import FILE_NAMES
from reporter.report.ingredients import OUR_MARK
from reporter.spec.model import Spec
from reporter.workflow.manifest import MANIFEST, listed_in

_HEAD_BYTES = 1 << 16


def inputs_of(spec: Spec) -> list[Path]:
    named = [*files_named(spec, "file"), *files_named(spec, "outcomes")]
    named += map(spec.locate, filter(None, [spec.report.logo]))
    given = filter(None, spec.origin.sources.values())
    return [spec.origin.path, lock_path(spec), *named, *given]


def is_input(spec: Spec, path: Path) -> bool:
    return any(
        path.samefile(each) if path.exists() and each.exists() else path.resolve() == each.resolve()
        for each in inputs_of(spec)
    )


def check_file(spec: Spec, path: Path) -> None:
    """For a file that no manifest lists, and that has to be known by its content."""
    if path.name.casefold().endswith(LOCK_SUFFIX) or is_input(spec, path):
        raise _refusal(path, "is an input, or a lock")
    check_ours(path)


def check_ours(path: Path) -> None:
    if path.is_file() and path.stat().st_size and not is_ours(path):
        raise _refusal(path, "exists, and reporter did not write it")


def check_report(spec: Spec, folder: Path, names: list[str]) -> None:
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
    return InputError(f"{path} {cause}, so it was not replaced. Write elsewhere with -o.")


def is_ours(path: Path) -> bool:
    try:
        return _RECOGNISERS[path.suffix.lower()](path)
    except Exception:  # whatever a library cannot open, we did not write
        return False


def _starts(pattern: bytes) -> Callable[[Path], bool]:
    def matches(path: Path) -> bool:
        with path.open("rb") as file:
            return bool(re.search(pattern, file.read(_HEAD_BYTES)))

    return matches


def _is_our_pdf(path: Path) -> bool:
    from pypdf import PdfReader

    about = PdfReader(path).metadata if _starts(rb"\A%PDF-")(path) else None
    return about is not None and about.creator == "reporter"


def _is_unedited_docx(path: Path) -> bool:
    with ZipFile(path) as archive:
        return archive.comment == OUR_MARK.encode()


def _has_member(name: str, pattern: bytes) -> Callable[[Path], bool]:
    def matches(path: Path) -> bool:
        with ZipFile(path) as archive, archive.open(name) as member:
            return bool(re.search(pattern, member.read(_HEAD_BYTES)))

    return matches


_RECOGNISERS: dict[str, Callable[[Path], bool]] = {
    ".pdf": _is_our_pdf,
    ".html": _starts(rb'<meta name="generator" content="reporter">'),
    ".docx": _is_unedited_docx,
    ".csv": _starts(
        rb"\A(\xef\xbb\xbf)?(period,)?model,versus,event,.*,estimate,se,lower,upper,reason\r?\n"
    ),
    ".json": _starts(rb'\A\{("format": \d+, "title": .*"prespecification"|\s+"summary_format": )'),
    ".xlsx": _has_member("xl/workbook.xml", rb'name="About".*name="Results".*name="Methods"'),
    ".zip": _has_member(MANIFEST, rb'"lock": "spec-lock\.json"'),
    ".eml": _starts(rb'boundary="=_all_[0-9a-f]{32}"'),
}
