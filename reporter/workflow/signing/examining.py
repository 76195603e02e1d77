"""Checking, with pyHanko, that all that follows a PDF's built bytes is sound signatures."""

from datetime import UTC
from io import BytesIO
from typing import Any

from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.fields import enumerate_sig_fields
from pyhanko.sign.validation.generic_cms import validate_sig_integrity
from pyhanko.sign.validation.status import SignatureCoverageLevel

from reporter.report.render.signature_fields import FIELD_PREFIX
from reporter.workflow.signing.keys import holder
from reporter.workflow.signing.revisions import only_signs
from reporter.workflow.signing.signed import Edited, Signature, SignedPdf

_OTHER_ADDITION = "something other than a signature was added to it"
_BROKEN_HASHES = ("md2", "md5", "sha1")


def lines_of(pdf: PdfFileReader, is_signed: bool | None = None) -> dict[str, str]:
    """The role on each line of the sign-off table, by the name of its field."""
    fields = enumerate_sig_fields(pdf, filled_status=is_signed)
    own = ((name, field.get_object()) for name, _, field in fields if name.startswith(FIELD_PREFIX))
    return {name: str(field.get("/TU", name)) for name, field in own}


def examine(built: bytes, content: bytes) -> SignedPdf:
    """List the signatures that follow `built` in `content`. Raise Edited if there is any more."""
    try:
        return _examine(built, content)
    except (Edited, MemoryError):
        raise
    except Exception:  # a damaged file can stop the libraries anywhere
        raise Edited("what was added to it cannot be read as signatures") from None


def _examine(built: bytes, content: bytes) -> SignedPdf:
    original, pdf = PdfFileReader(BytesIO(built)), PdfFileReader(BytesIO(content))
    last_built = original.xrefs.total_revisions - 1  # a linearised file starts with two
    starts = {each.xrefs.get_startxref_for_revision(last_built) for each in (original, pdf)}
    embedded = pdf.embedded_regular_signatures
    # Each revision after the built one is one signature, so that nothing lies between two.
    added = list(range(last_built + 1, pdf.xrefs.total_revisions))
    if len(starts) > 1 or not added or [each.signed_revision for each in embedded] != added:
        raise Edited(_OTHER_ADDITION)
    roles, signatures = lines_of(original), []
    for place, each in enumerate(embedded):
        _check_covers(each, is_last=each is embedded[-1])
        if not only_signs(each, embedded[:place], last_built):
            raise Edited(f"more than a signature was added when {holder(each.signer_cert)} signed")
        certificates = tuple(c.dump() for c in (each.signer_cert, *each.other_embedded_certs))
        time = each.self_reported_timestamp.astimezone(UTC)
        name = holder(each.signer_cert)
        signatures.append(Signature(roles.get(each.field_name), name, time, certificates))
    signed = {each.field_name for each in embedded}
    if _properties(pdf) != _properties(original):
        raise Edited(_OTHER_ADDITION)
    return SignedPdf(built, content, signatures, [roles[f] for f in roles if f not in signed])


def _check_covers(signature: Any, is_last: bool) -> None:
    signature.compute_integrity_info(skip_diff=True)
    levels = SignatureCoverageLevel
    if signature.coverage != (levels.ENTIRE_FILE if is_last else levels.ENTIRE_REVISION):
        raise Edited(_OTHER_ADDITION)
    certificate, digest = signature.signer_cert, signature.compute_digest()
    name = holder(certificate)
    if not all(validate_sig_integrity(signature.signer_info, certificate, "data", digest)):
        raise Edited(f"the signature of {name} does not match it")
    if signature.md_algorithm in _BROKEN_HASHES:
        raise Edited(f"the signature of {name} uses {signature.md_algorithm}, which can be forged")


def _properties(pdf: PdfFileReader) -> list[str]:
    about = pdf.document_meta_view
    return list(map(str, (about.title, about.author, about.subject, about.keywords)))
