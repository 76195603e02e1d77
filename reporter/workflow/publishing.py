"""Writing a report or a plan to disk."""

from collections.abc import Iterable
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from reporter.analysis.findings import Findings, Projection
from reporter.errors import InputError, suggestion
from reporter.files import write_file, write_files
from reporter.plan.store import lock_path
from reporter.report.outputs import plan_files, report_files
from reporter.workflow.manifest import MANIFEST, Manifest, read_manifest, sha256

RESULTS = "results.json"
FILE_NAMES = {
    "pdf": "report.pdf",
    "html": "report.html",
    "csv": "results.csv",
    "xlsx": "results.xlsx",
    "json": RESULTS,
}
DEFAULT_FORMATS = ("pdf", "html", "csv", "json")
_LIBRARIES = {
    "pdf": ("jinja2", "matplotlib", "weasyprint"),
    "html": ("jinja2", "matplotlib"),
    "xlsx": ("xlsxwriter",),
}


class Written(NamedTuple):
    files: tuple[Path, ...]
    warnings: tuple[str, ...] = ()


def checked_formats(formats: str | Iterable[str]) -> tuple[str, ...]:
    names = formats.split(",") if isinstance(formats, str) else formats
    chosen = tuple(name.strip().lower() for name in names)
    for name in chosen:
        if name not in FILE_NAMES:
            raise InputError(f"'{name}' is not a format. {suggestion(name, FILE_NAMES)}")
    return chosen


def render(
    results: Findings | Projection,
    path: str | PathLike[str],
    *,
    formats: str | Iterable[str] = DEFAULT_FORMATS,
    templates: str | PathLike[str] | None = None,
) -> Written:
    """Write a report with its manifest, or a plan, into the folder `path`.

    A path that ends in .pdf, .html, .csv, .xlsx or .json gets that one file alone.
    """
    path, overrides = Path(path), None if templates is None else Path(templates)
    single = path.suffix.lower().removeprefix(".")
    is_single = single in FILE_NAMES and not path.is_dir()
    chosen = (single,) if is_single else checked_formats(formats)
    if isinstance(results, Projection):
        files, warnings = plan_files(results, chosen, overrides)
    else:
        files, warnings = report_files(results, chosen, overrides)
        files[RESULTS] = results.to_json()

    if is_single:
        if not (made := [data for name, data in files.items() if name.endswith(single)]):
            raise InputError(
                " ".join(warnings) or f"A plan is written as PDF or HTML, not {single}."
            )
        write_file(path, made[0])
        return Written((path,), tuple(warnings))
    stale: tuple[str, ...] = ()
    if isinstance(results, Findings):
        files, stale = _with_manifest(results, path, files)
    write_files(path, files, stale)
    return Written(tuple(path / name for name in files), tuple(warnings))


def _with_manifest(
    findings: Findings, folder: Path, outputs: dict[str, bytes]
) -> tuple[dict[str, bytes], tuple[str, ...]]:
    """All the files of a report, and the names of an earlier report's that would contradict it."""
    earlier = read_manifest(folder)
    spec_name, lock_name = _copy_names(findings, folder, earlier)
    files = outputs | {
        spec_name: findings.spec.origin.text.encode(),
        lock_name: findings.lock.to_bytes(),
    }
    hashes = {name: sha256(content) for name, content in files.items()}
    versions = findings.provenance["versions"] | {
        library: version(library)
        for extension, libraries in _LIBRARIES.items()
        for library in libraries
        if FILE_NAMES[extension] in files
    }
    stale: tuple[str, ...] = ()
    if earlier:
        left = [n for n in earlier.files if n not in files and n in FILE_NAMES.values()]
        left = [name for name in left if earlier.is_intact(folder, name)]
        if all(earlier.files.get(name) == hashes[name] for name in (RESULTS, spec_name)):
            hashes |= {name: earlier.files[name] for name in left}
            versions = earlier.versions | versions if left else versions
        else:
            stale = tuple(left)
    manifest = Manifest(
        fingerprint=findings.fingerprint,
        spec=spec_name,
        lock=lock_name,
        files=dict(sorted(hashes.items())),
        data=findings.provenance["data"],
        versions=dict(sorted(versions.items())),
    )
    return files | {MANIFEST: manifest.to_bytes()}, stale


def _copy_names(findings: Findings, folder: Path, earlier: Manifest | None) -> tuple[str, str]:
    """The copies keep their names, unless that would overwrite a spec or lock that is in use."""
    path = findings.spec.origin.path
    names = (path.name, lock_path(path).name)

    def is_free(name: str) -> bool:
        return not (folder / name).exists() or bool(earlier and earlier.is_intact(folder, name))

    if folder.resolve() != path.parent.resolve() and all(map(is_free, names)):
        return names
    return f"{path.stem}.as-built.yaml", f"{path.stem}.as-built.lock.json"
