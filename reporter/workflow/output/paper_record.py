"""summary.json: what an email of a committee paper needs, once the reports are out of reach."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from reporter.errors import InputError
from reporter.workflow.output.manifest import listed_in, sha256
from reporter.workflow.signing.signed import Edited, is_signed, read_signed

PAPER_PDF, PAPER_HTML = "summary.pdf", "summary.html"
RECORD, PAPER_EMAIL = "summary.json", "summary.eml"
_AGAIN = "Run `reporter summary` again."


class Source(BaseModel):
    """A report that a paper rests on."""

    folder: str  # relative to the paper's
    seal: str | None


class PaperRecord(BaseModel):
    summary_format: Literal[1] = 1
    title: str
    time: str | None
    headline: str
    confidentiality: str | None
    lines: list[tuple[str, str, str, str]]  # each report's name, verdict, plan and chief finding
    # These three are not in the papers of release 0.2.0.
    report_files: list[str] = []  # by line
    decisions: list[tuple[str, str, str, str, list[tuple[str, str, bool]]]] = []
    sources: list[Source] = []
    with_small_counts: list[str]  # the titles of those whose spec has not decided on them
    files: dict[str, str]  # their SHA-256


def read_record(folder: Path) -> PaperRecord:
    try:
        return PaperRecord.model_validate_json((folder / RECORD).read_bytes())
    except ValueError:
        raise InputError(f"{folder / RECORD} cannot be read. {_AGAIN}") from None


def check_is_current(folder: Path, record: PaperRecord) -> None:
    """Refuse a paper if one of its reports is still in its place, and has been built again."""
    for source in record.sources:
        place = (folder / source.folder).resolve()
        if (now := listed_in(place)) and now.seal != source.seal:
            raise InputError(
                f"{folder}: the paper is older than the report in {place}, which has been built "
                f"again. {_AGAIN}"
            )


def read_paper(folder: Path) -> tuple[PaperRecord, bytes]:
    """Read a paper's record and its PDF, and refuse them unless they belong together."""
    record = read_record(folder)
    if PAPER_PDF not in record.files or not (folder / PAPER_PDF).is_file():
        raise InputError(f"{folder}: there is no PDF to attach. {_AGAIN}")
    if is_signed(folder / PAPER_PDF):
        try:
            return record, read_signed(folder / PAPER_PDF, record.files[PAPER_PDF]).content
        except Edited as how:
            raise InputError(f"{folder / PAPER_PDF} was edited: {how}.") from None
    if sha256(pdf := (folder / PAPER_PDF).read_bytes()) != record.files[PAPER_PDF]:
        raise InputError(f"{folder / PAPER_PDF} was edited. {_AGAIN}")
    return record, pdf
