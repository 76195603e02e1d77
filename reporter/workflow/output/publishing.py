"""Writing a report or a plan to disk."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from reporter.errors import InputError
from reporter.files import AnyPath, file_errors, replace_files, reserved
from reporter.protocol.history import today
from reporter.protocol.store import LOCK_SUFFIX, lock_path, read_lock
from reporter.report.formats import DEFAULT_FORMATS, FILE_NAMES, RESULTS, checked_formats
from reporter.report.ingredients import logo_file
from reporter.report.outputs import plan_files, report_files
from reporter.results.assessment import Assessment, Projection
from reporter.spec.model import Spec
from reporter.wording.issues import fallen_due
from reporter.workflow.finishing import with_readings_in
from reporter.workflow.output import overwriting
from reporter.workflow.output.manifest import AS_BUILT, MANIFEST, Manifest, is_figure, listed_in
from reporter.workflow.output.overwriting import check_file, check_report, is_input, write_loose


class Written(NamedTuple):
    files: tuple[Path, ...]
    warnings: tuple[str, ...] = ()


def single_format(path: Path, formats: Collection[str] = ()) -> str | None:
    """The format of a path that names one file, and not a folder."""
    own = [each for each, name in FILE_NAMES.items() if Path(name).suffix == path.suffix.lower()]
    asked = [each for each in own if each in formats or FILE_NAMES[each] == path.name.lower()]
    return (asked or own)[0] if own and not path.is_dir() else None


def check_destination(spec: Spec, path: Path, formats: Iterable[str]) -> None:
    """Refuse to write a report there, if that would lose a file."""
    if single_format(path):
        check_file(spec, path)
    elif path.is_dir():
        with reserved(path):
            check_report(spec, path, [RESULTS, *filter(None, map(FILE_NAMES.get, formats))])


@file_errors()
def render(
    results: Assessment | Projection,
    path: AnyPath,
    *,
    formats: str | Iterable[str] = DEFAULT_FORMATS,
    templates: AnyPath | None = None,
) -> Written:
    """Write a report with its manifest, or a plan, into the folder `path`.

    A path that ends in .pdf, .html, .docx, .csv, .xlsx or .json gets that one file alone. A
    Word file is the manuscript if it is named manuscript.docx, or `formats` asks for that.
    """
    path, overrides = Path(path), None if templates is None else Path(templates)
    if isinstance(results, Assessment) and _is_superseded(results):
        raise InputError("The plan has been amended since these results. Analyse it again.")
    single = single_format(path, chosen := checked_formats(formats))
    chosen = (single,) if single else chosen
    if isinstance(results, Projection):
        files, warnings = plan_files(results, chosen, overrides)
    elif single == "json":
        files, warnings = {RESULTS: results.to_json()}, []
    elif single:
        files, warnings = report_files(results, chosen, overrides)
    else:
        return _write_report(results, path, chosen, overrides)
    if single:
        if not files:
            cause = " ".join(warnings) or f"A plan is written as PDF or HTML, not {single}."
            raise InputError(cause)
        (content,) = files.values()
        path, files = path.parent, {path.name: content}
    write_loose(path, files, results.spec)
    if isinstance(results, Assessment):
        warnings += _fallen_due(results)
    return Written(tuple(path / name for name in files), tuple(warnings))


def _fallen_due(results: Assessment) -> list[str]:
    return fallen_due(results.issues, results.date, today(), "report")


def _is_superseded(results: Assessment) -> bool:
    """Tell whether the results' pages would leave out an amendment that applies to them."""
    history = read_lock(lock_path(results.spec))
    stood = history.as_it_stood(results.review.reported) if results.review else history
    is_older = history.continues(results.lock) and results.plan not in (history.plan, stood.plan)
    return is_older and results.status != "exploratory"


def _write_report(
    results: Assessment, path: Path, formats: tuple[str, ...], overrides: Path | None
) -> Written:
    assessment, spec = with_readings_in(path, results), results.spec
    files, warnings = report_files(assessment, formats, overrides)
    files[RESULTS] = assessment.to_json()
    if assessment.status != results.status:
        notice = f"{path} showed an earlier reading of these outcomes"
        warnings.insert(0, f"{notice}: the plan is {assessment.status.replace('_', ' ')}.")
    with reserved(path):
        earlier = listed_in(path)
        copies = _copies(assessment, path, earlier)
        files |= dict(copies.values())
        check_report(spec, path, list(files))
        manifest = Manifest.of(assessment, files, {k: n for k, (n, _) in copies.items()}, overrides)
        removed = _left_over(path, earlier, manifest, spec) if earlier else []
        is_same = earlier is not None and _says_the_same(earlier, manifest)
        if earlier and is_same and removed:
            manifest, removed = _keeping(manifest, earlier, removed), []
        settled = [*manifest.files, *removed]
        outdated, notices = overwriting.outdated_files(spec, path, settled, not is_same)
        files[MANIFEST] = manifest.to_bytes()
        replace_files(path, files, removed + outdated)
    return Written(
        tuple(path / name for name in files), (*warnings, *notices, *_fallen_due(assessment))
    )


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
    text, lock = spec.origin.text.encode(), assessment.lock.to_bytes()
    copies = {"spec": (names[0], text), "lock": (names[1], lock)}
    return copies | ({"logo": logo} if (logo := logo_file(spec)) else {})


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
    files = dict(sorted((manifest.files | {name: earlier.files[name] for name in names}).items()))
    changes = {"files": files, "versions": earlier.versions | manifest.versions}
    if templates := {n: value for n, value in earlier.templates.items() if n in names}:
        changes["templates"] = manifest.templates | templates
    return manifest.model_copy(update=changes)
