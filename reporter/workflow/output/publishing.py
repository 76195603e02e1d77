"""Writing a report or a plan to disk."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from reporter.errors import InputError
from reporter.files import Folder, file_errors
from reporter.protocol.store import LOCK_SUFFIX, lock_path
from reporter.report.formats import DEFAULT_FORMATS, FILE_NAMES, RESULTS, checked_formats
from reporter.report.ingredients import library_versions, logo_file
from reporter.report.outputs import plan_files, report_files
from reporter.results.assessment import Assessment, Projection
from reporter.spec.model import Spec
from reporter.workflow.analysing import refuse_if_superseded, with_readings_in
from reporter.workflow.output.manifest import (
    AS_BUILT,
    MANIFEST,
    MANIFEST_FORMAT,
    Manifest,
    formats_among,
    is_figure,
    listed_in,
    sha256,
    templates_hash,
)
from reporter.workflow.output.outdated import outdated_files
from reporter.workflow.output.overwriting import check_file, check_report, is_input, write_loose

_PAGES = (FILE_NAMES["pdf"], FILE_NAMES["html"])


class Written(NamedTuple):
    files: tuple[Path, ...]
    warnings: tuple[str, ...] = ()


def single_format(path: Path) -> str | None:
    """The format of a path that names one file, and not a folder."""
    extension = path.suffix.lower().removeprefix(".")
    return extension if extension in FILE_NAMES and not path.is_dir() else None


def check_destination(spec: Spec, path: Path, formats: Iterable[str]) -> None:
    """Refuse to write a report there, if that would lose a file."""
    if single_format(path):
        check_file(spec, path)
    elif path.is_dir():
        with Folder(path):
            check_report(spec, path, [RESULTS, *filter(None, map(FILE_NAMES.get, formats))])


@file_errors()
def render(
    results: Assessment | Projection,
    path: str | PathLike[str],
    *,
    formats: str | Iterable[str] = DEFAULT_FORMATS,
    templates: str | PathLike[str] | None = None,
) -> Written:
    """Write a report with its manifest, or a plan, into the folder `path`.

    A path that ends in .pdf, .html, .docx, .csv, .xlsx or .json gets that one file alone.
    """
    path, overrides = Path(path), None if templates is None else Path(templates)
    if isinstance(results, Assessment):
        refuse_if_superseded(results)
    if single := single_format(path):
        return _write_single(results, path, single, overrides)
    chosen = checked_formats(formats)
    if isinstance(results, Assessment):
        assessment = with_readings_in(path, results)
        written = _write_report(assessment, path, chosen, overrides)
        if assessment.status == results.status:
            return written
        status = assessment.status.replace("_", " ")
        notice = f"{path} showed an earlier reading of these outcomes: the plan is {status}."
        return written._replace(warnings=(notice, *written.warnings))
    files, warnings = plan_files(results, chosen, overrides)
    write_loose(path, files, results.spec)
    return Written(tuple(path / name for name in files), tuple(warnings))


def _write_single(
    results: Assessment | Projection, path: Path, extension: str, overrides: Path | None
) -> Written:
    if isinstance(results, Projection):
        files, warnings = plan_files(results, [extension], overrides)
    elif extension == "json":
        files, warnings = {RESULTS: results.to_json()}, []
    else:
        files, warnings = report_files(results, [extension], overrides)
    if not files:
        cause = " ".join(warnings) or f"A plan is written as PDF or HTML, not {extension}."
        raise InputError(cause)
    (content,) = files.values()
    write_loose(path.parent, {path.name: content}, results.spec)
    return Written((path,), tuple(warnings))


def _write_report(
    assessment: Assessment, path: Path, formats: tuple[str, ...], overrides: Path | None
) -> Written:
    spec = assessment.spec
    files, warnings = report_files(assessment, formats, overrides)
    files[RESULTS] = assessment.to_json()
    with Folder(path) as folder:
        earlier = listed_in(path)
        copies = _copies(assessment, path, earlier)
        files |= dict(copies.values())
        check_report(spec, path, list(files))
        manifest = _manifest(assessment, files, copies, overrides)
        removed = _left_over(path, earlier, manifest, spec) if earlier else []
        is_same = earlier is not None and _says_the_same(earlier, manifest)
        if earlier and is_same:
            manifest, removed = _keeping(manifest, earlier, removed), []
        outdated, notices = outdated_files(spec, path, [*manifest.files, *removed], not is_same)
        files[MANIFEST] = manifest.to_bytes()
        folder.write(files, removed + outdated)
    return Written(tuple(path / name for name in files), (*warnings, *notices))


def _copies(
    assessment: Assessment, folder: Path, earlier: Manifest | None
) -> dict[str, tuple[str, bytes]]:
    """The copies of the spec, lock and logo by the manifest's key, under names that are free."""
    spec = assessment.spec
    names = (spec.origin.path.name, lock_path(spec).name)

    def is_free(name: str) -> bool:
        is_copy = earlier is not None and earlier.is_intact(folder, name)
        return not is_input(spec, folder / name) and (is_copy or not (folder / name).exists())

    if not all(map(is_free, names)):
        stem = spec.origin.path.stem + AS_BUILT
        names = (f"{stem}.yaml", stem + LOCK_SUFFIX)
    copies = {
        "spec": (names[0], spec.origin.text.encode()),
        "lock": (names[1], assessment.lock.to_bytes()),
    }
    return copies | ({"logo": logo} if (logo := logo_file(spec)) else {})


def _manifest(
    assessment: Assessment,
    files: dict[str, bytes],
    copies: dict[str, tuple[str, bytes]],
    overrides: Path | None,
) -> Manifest:
    optional: dict[str, object] = {key: name for key, (name, _) in copies.items()}
    if overrides and (pages := [name for name in _PAGES if name in files]):
        optional["templates"] = dict.fromkeys(pages, templates_hash(overrides))
    return Manifest.model_validate(
        {
            "format": MANIFEST_FORMAT,
            "fingerprint": assessment.fingerprint,
            "files": {name: sha256(files[name]) for name in sorted(files)},
            "data": assessment.provenance["data"],
            "versions": assessment.provenance["versions"] | library_versions(formats_among(files)),
        }
        | optional
    )


def _says_the_same(earlier: Manifest, manifest: Manifest) -> bool:
    names = filter(None, (RESULTS, manifest.spec, manifest.logo))
    return all(earlier.files.get(name) == manifest.files[name] for name in names)


def _left_over(folder: Path, earlier: Manifest, manifest: Manifest, spec: Spec) -> list[str]:
    """The earlier build's unedited files that are not written again.

    A copy of a lock is never among them: it may be the last of its history.
    """
    figures = filter(is_figure, earlier.files)
    names = filter(None, (*FILE_NAMES.values(), *figures, earlier.spec, earlier.logo))
    unwritten = [name for name in names if name not in manifest.files]
    return [n for n in unwritten if earlier.is_intact(folder, n) and not is_input(spec, folder / n)]


def _keeping(manifest: Manifest, earlier: Manifest, names: list[str]) -> Manifest:
    if not names:
        return manifest
    files = dict(sorted((manifest.files | {name: earlier.files[name] for name in names}).items()))
    changes = {"files": files, "versions": earlier.versions | manifest.versions}
    if templates := {n: value for n, value in earlier.templates.items() if n in names}:
        changes["templates"] = manifest.templates | templates
    return manifest.model_copy(update=changes)
