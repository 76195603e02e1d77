"""Adding a PAdES signature to a line of a PDF's sign-off table, with pyHanko."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

from pyhanko.pdf_utils.content import AppearanceContent
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.fields import SigSeedSubFilter
from pyhanko.sign.general import SigningError
from pyhanko.sign.signers import PdfSignatureMetadata, PdfSigner, SimpleSigner
from pyhanko.stamp import TextStampStyle

from reporter.errors import InputError
from reporter.report.render.direction import printable
from reporter.report.render.signature_line import signature_line
from reporter.workflow.signing.examining import lines_of
from reporter.workflow.signing.keys import awaited, holder
from reporter.workflow.signing.signed import clock_time


def free_line(content: bytes, role: str, file: str) -> tuple[str, str]:
    """The field and the printed role of the first unsigned line for `role`."""
    pdf = PdfFileReader(BytesIO(content))
    if not (lines := lines_of(pdf)):
        raise InputError(
            f"{file} has no line to sign. Write it again with this release, and with at least one "
            "role in report.sign_off."
        )
    if not (matching := [name for name in lines if _plain(lines[name]) == _plain(role)]):
        roles = ", ".join(f"“{each}”" for each in dict.fromkeys(lines.values()))
        raise InputError(f"{file} has no line for “{role}”. Choose from: {roles}.")
    unsigned = lines_of(pdf, is_signed=False)
    if not (free := [name for name in matching if name in unsigned]):
        raise InputError(f"{file} is already signed as “{lines[matching[0]]}”.")
    return free[0], lines[free[0]]


def _plain(role: str) -> list[str]:
    return printable(role).casefold().split()


class _Page(AppearanceContent):  # type: ignore[misc]
    def __init__(self, writer: Any, box: Any, pdf: bytes) -> None:
        super().__init__(writer=writer, box=box)
        self.resources.xobject["/Line"] = writer.import_page_as_xobject(PdfFileReader(BytesIO(pdf)))

    def render(self) -> bytes:
        return b"/Line Do"


@dataclass(frozen=True)
class _Line(TextStampStyle):  # type: ignore[misc]
    """Our typesetting in place of pyHanko's, which embeds no font. Only a text style gets `ts`."""

    timestamp_format: str = "%Y-%m-%dT%H:%M:%S%z"
    role: str = ""
    warnings: list[str] = field(default_factory=list)

    def create_stamp(self, writer: Any, box: Any, text_params: dict[str, str]) -> _Page:
        time = clock_time(datetime.fromisoformat(text_params["ts"]).astimezone(UTC))
        size, name = (float(box.width), float(box.height)), text_params["signer"]
        if not (page := signature_line(size, name, self.role, time)):
            page = signature_line(size, "Named in the certificate", self.role, time)
            self.warnings.append(
                f"No installed font can print “{name}”, so the line refers to the certificate. "
                "`reporter verify` and PDF readers give the name."
            )
        if not page:
            raise InputError(f"No installed font can print “{self.role}”. Nothing was signed.")
        return _Page(writer, box, page)


def with_signature(
    content: bytes, field_name: str, role: str, key: SimpleSigner
) -> tuple[bytes, list[str]]:
    """The PDF with one more revision, which signs that field; and warnings."""
    name, line = holder(key.signing_cert), _Line(role=role)
    about = PdfSignatureMetadata(
        field_name, name=name, reason=role, subfilter=SigSeedSubFilter.PADES
    )
    signer = PdfSigner(about, key, stamp_style=line)
    writer = IncrementalPdfFileWriter(BytesIO(content))
    try:
        signed = awaited(signer.async_sign_pdf(writer, existing_fields_only=True))
    except SigningError as error:  # as when an earlier signature forbids any other
        raise InputError(f"Nothing was signed: {error}") from None
    return signed.getvalue(), line.warnings
