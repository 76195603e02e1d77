"""Sending a built report on its way: a submission archive, or an email draft."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from reporter.analysis.assess import projection_of
from reporter.errors import InputError
from reporter.files import AnyPath, file_errors
from reporter.report.delivery import archive
from reporter.report.delivery.message import Letter, attachment_name, draft, report_letter
from reporter.report.formats import FILE_NAMES
from reporter.report.outputs import plan_files
from reporter.report.render.templating import Templates
from reporter.report.render.zipping import zipped
from reporter.results.assessment import Assessment, Flow, Projection
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.results.table import Table
from reporter.workflow.audit.opening import intact_report
from reporter.workflow.output.disclosure import may_disclose, undecided
from reporter.workflow.output.manifest import MANIFEST, holds_report, is_figure, sha256
from reporter.workflow.output.overwriting import ARCHIVE, EMAIL, write_loose
from reporter.workflow.output.paper_record import PAPER_EMAIL, RECORD, check_is_current, read_paper
from reporter.workflow.output.publishing import Written

# Gateways take lower-case letters, digits and hyphens, with one full stop.
_SPEC, _LOCK, _AS_BUILT = "spec.yaml", "spec-lock.json", "manifest-as-built.json"
_INDEX, _CHECKSUMS = "index.html", "sha256sums.txt"
_DESCRIPTIONS = {
    "report.pdf": "The validation report",
    "report.html": "The same report, for a browser",
    "report.docx": "An editable copy of the report",
    "manuscript.docx": "A draft for a journal, with blanks for its author",
    "plan.pdf": "The analysis plan, rendered at packing",
    "plan.html": "The same plan, for a browser",
    _SPEC: "The spec",
    _LOCK: "The lock: the plan and its history",
    "results.json": "Every result, verdict and caveat",
    "results.csv": "The table of results",
    "results.xlsx": "The tables as a workbook",
    _AS_BUILT: "The manifest written when the report was built",
    MANIFEST: "The hashes of these files, for “reporter verify”",
    _CHECKSUMS: "The same for “sha256sum --check”",
}


@file_errors()
def pack(
    folder: AnyPath, path: AnyPath | None = None, *, templates: AnyPath | None = None
) -> Written:
    """Write the report in `folder` as a zip archive, with its plan, spec, lock, results, figures,
    an index and checksums. By default it is `submission.zip` in that folder.

    `templates` applies to the plan and the index: the report goes in as it was built.
    """
    folder, overrides = Path(folder), None if templates is None else Path(templates)
    report = intact_report(folder)
    manifest, assessment = report.manifest, report.assessment
    target = _target(folder, path, ARCHIVE, manifest.files)
    formats = [name for name in ("pdf", "html") if FILE_NAMES[name] in manifest.files]
    if not formats:
        raise InputError(f"{folder}: there is no report to pack. Build it with --format pdf,html.")

    renamed = {manifest.spec: _SPEC, manifest.lock: _LOCK}
    files = {renamed.get(name, name): report.content(name) for name in manifest.files}
    files[_AS_BUILT] = manifest.to_bytes()
    plans, warnings = plan_files(_projection(assessment), formats, overrides, is_rebuilt=True)
    figures = archive.svg_figures(assessment)
    files = {figure.name: figure.content for figure in figures} | files | plans

    listed = {n: text for n, text in _DESCRIPTIONS.items() if n in (*files, MANIFEST, _CHECKSUMS)}
    listed |= {manifest.logo: "The logo"} if manifest.logo else {}
    described = {Path(figure.name).stem: figure.description for figure in figures}
    listed |= {n: described.get(Path(n).stem, "A figure") for n in sorted(files) if is_figure(n)}
    files[_INDEX] = archive.index_page(assessment, listed, manifest.seal, overrides)
    as_built = files | {name: report.as_built(name) for name in report.signed}
    hashes = {name: sha256(as_built[name]) for name in sorted(files)}
    packed = manifest.model_copy(update={"spec": _SPEC, "lock": _LOCK, "files": hashes})
    files[MANIFEST] = packed.to_bytes()
    files[_CHECKSUMS] = archive.checksums(files)
    write_loose(target.parent, {target.name: zipped(files, assessment.date)}, assessment.spec)
    if "pdf" not in formats:
        warnings.append("The archive has no PDF, because the report was built without one.")
    return Written((target,), tuple(warnings))


def _projection(assessment: Assessment) -> Projection:
    """The plan behind a report, with the sizes of its cohort or of its baseline period."""
    table, flow = assessment.table, assessment.flow
    if (review := assessment.review) and review.baseline != review.reported:
        table = review[review.baseline].table
        size = table.value(Role.SIZE, Key(target=assessment.spec.targets[0]))
        flow = Flow(None, {}, None if size is None else int(size), 0, ())
        flow = replace(flow, variable_labels=assessment.flow.variable_labels)
    if assessment.spec.design.weight:  # weighted up, the exposure would promise too much precision
        exposure = table.metrics.name(Role.EXPOSURE)
        table = Table(table.metrics, (row for row in table if row.metric != exposure))
    return projection_of(assessment, flow, table)


@file_errors()
def email(
    folder: AnyPath,
    path: AnyPath | None = None,
    *,
    to: str | Iterable[str] = (),
    sender: str | None = None,
) -> Written:
    """Write an email draft with the summary of the report in `folder` as its body and the PDF
    attached. By default it is `report.eml` in that folder. Nothing is sent. A folder that `summary`
    wrote gets `summary.eml`, with the committee paper.

    A report with counts under 11 is refused, unless its spec sets `privacy.min_cell`.
    """
    folder, recipients = Path(folder), [to] if isinstance(to, str) else list(to)
    if (folder / RECORD).is_file() and not holds_report(folder):
        letter, target = _paper_letter(folder), _target(folder, path, PAPER_EMAIL, ())
        spec = None
    else:
        report = intact_report(folder)
        spec, target = report.assessment.spec, _target(folder, path, EMAIL, report.manifest.files)
        if may_disclose(report.assessment):
            raise undecided(f"{folder}: the report")
        if FILE_NAMES["pdf"] not in report.manifest.files:
            raise InputError(f"{folder}: there is no PDF to attach. Build it with --format pdf.")
        letter = report_letter(report.assessment, report.content(FILE_NAMES["pdf"]))
    write_loose(target.parent, {target.name: draft(letter, recipients, sender)}, spec)
    return Written((target,))


def _paper_letter(folder: Path) -> Letter:
    record, pdf = read_paper(folder)
    check_is_current(folder, record)
    if record.with_small_counts:
        raise undecided(f"{folder}: the report “{record.with_small_counts[0]}”")
    text, html = (Templates().render(f"paper_brief.{end}", paper=record) for end in ("txt", "html"))
    name = attachment_name(record.title, (record.time or "")[:10])
    return Letter(record.title, record.time, text, html, pdf, name)


def _target(folder: Path, path: AnyPath | None, default: str, built: Iterable[str]) -> Path:
    own, remedy = (*built, *FILE_NAMES.values(), MANIFEST), "Choose another name with -o."
    target = folder / default if path is None else Path(path)
    if target.is_dir():
        target /= default
    is_own = target.name.casefold() in {name.casefold() for name in own}
    if is_own and target.parent.resolve() == folder.resolve():
        raise InputError(f"{target} is a file of the report. {remedy}")
    if target.exists() and target.suffix.lower() != (suffix := Path(default).suffix):
        raise InputError(f"{target} exists and is not a {suffix} file. {remedy}")
    return target
