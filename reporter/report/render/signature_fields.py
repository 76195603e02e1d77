"""The lines of the sign-off table as signature fields.

HTML has no such input, so the page has check boxes, which WeasyPrint places and tags.
"""

from typing import Any

FIELD_PREFIX = "sign-off-"
_HAS_SIGNATURE_FIELDS = 1


def make_signature_fields(pdf: Any) -> None:
    """Turn the check boxes of the sign-off table into empty signature fields."""
    if not (form := pdf.catalog.get("AcroForm")):
        return

    def resolved(reference: bytes) -> Any:
        return pdf.objects[int(reference.split()[0])]

    del form["NeedAppearances"], form["DR"]  # PDF/A forbids the first; no field needs a font
    form["SigFlags"] = _HAS_SIGNATURE_FIELDS
    for field in map(resolved, form["Fields"]):
        if field["T"].string.startswith(FIELD_PREFIX):
            tick = field["AP"]["N"]["on"]
            resolved(tick).stream.clear()  # PDF/A asks for an appearance, even a blank one
            resolved(tick).extra["Resources"] = "<<>>"
            field["FT"], field["AP"]["N"] = "/Sig", tick
            left, top, right, bottom = field["Rect"]
            field["Rect"][:] = left, bottom, right, top
            for key in ("AS", "MK", "V"):
                del field[key]
    # Validators allow a tagged field to be signed only if it is its tag's one child, in no array.
    for tag in pdf.objects:
        if isinstance(tag, dict) and tag.get("S") == "/Form":
            (tag["K"],) = tag["K"]
