"""Whether a revision of a PDF does nothing but add its signature.

A signature covers whatever else its revision changes, so that is compared with the revision before.
pyHanko's own comparison would accept a new stamp over any page. It also reads every object, which
takes ten seconds for a short tagged report; this reads only those that were written again.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from pyhanko.pdf_utils.generic import DictionaryObject, StreamObject

# What a signing program may change, in each of the dictionaries that it writes again.
_CATALOG_KEYS = ("/AcroForm", "/DSS", "/Extensions", "/MarkInfo", "/Metadata", "/Perms", "/Version")
_FORM_KEYS = ("/DA", "/DR", "/Fields", "/NeedAppearances", "/Q", "/SigFlags")
_FIELD_KEYS = ("/AP", "/AS", "/DA", "/F", "/Ff", "/Q", "/Type", "/V")
_INFO_KEYS = ("/ModDate", "/Producer")


def only_signs(signature: Any, earlier: Sequence[Any], last_built: int) -> bool:
    """Tell whether a signature's revision leaves the built file and earlier signatures alone."""
    revision, field = signature.signed_revision, signature.sig_field.container_ref
    built, old, new = map(
        signature.reader.get_historical_resolver, (last_built, revision - 1, revision)
    )
    # The objects that signing writes again, each with the keys that it may change there.
    free: dict[Any, Collection[str]] = {built.root_ref: _CATALOG_KEYS}
    # The title and the like are compared by value, wherever they are kept.
    replaceable = {built.trailer_view.raw_get("/Info").reference}
    replaceable.add(built.root.raw_get("/Metadata").reference)
    fields = _fields(old)
    if field in _fields(built):
        free[field] = _FIELD_KEYS
        replaceable.add(built(field)["/AP"].raw_get("/N").reference)
    else:
        page = new(field).raw_get("/P").reference
        before, after = old(page).get("/Annots", ()), new(page).raw_get("/Annots")
        if not _is_invisible(new(field)) or _references(after) != [*_references(before), field]:
            return False
        free[page], fields = ("/Annots",), [*fields, field]
    sealed = {each.idnum for each in _sealed(old, earlier, last_built)}
    rewritten = (each for each in new.explicit_refs_in_revision() if each.idnum in sealed)
    return (
        new.root_ref == built.root_ref
        and not new.refs_freed_in_revision()
        and _fields(new) == fields
        and _is_same(_form(old), _form(new), _FORM_KEYS)
        and _is_same(old.trailer_view["/Info"], new.trailer_view["/Info"], _INFO_KEYS)
        and all(
            each in replaceable or _is_same(old(each), new(each), free.get(each, ()))
            for each in rewritten
        )
    )


def _sealed(pdf: Any, signatures: Sequence[Any], last_built: int) -> Iterator[Any]:
    """The objects of the built file and of these signatures, with what their lines show."""
    for revision in range(last_built + 1):
        yield from pdf.reader.xrefs.explicit_refs_in_revision(revision)
    for signature in signatures:
        field = signature.sig_field.container_ref
        yield from (field, signature.sig_field.raw_get("/V").reference)
        yield from pdf.collect_dependencies(pdf(field).get("/AP"), last_built + 1)


def _is_invisible(field: Any) -> bool:
    """A signature may look like anything, so one that shows elsewhere could cover a result."""
    left, bottom, right, top = field.raw_get("/Rect")
    is_plain = field.raw_get("/Subtype") == "/Widget" and not {"/Kids", "/A", "/AA"} & set(field)
    return is_plain and float(left) == float(right) and float(bottom) == float(top)


def _form(pdf: Any) -> Any:
    return pdf.root["/AcroForm"] if "/AcroForm" in pdf.root else DictionaryObject()


def _fields(pdf: Any) -> list[Any]:
    return _references(form["/Fields"]) if (form := _form(pdf)) else []


def _references(array: Any) -> list[Any]:
    return [each.reference for each in array]


def _is_same(old: Any, new: Any, but_for: Collection[str]) -> bool:
    def content(value: Any) -> object:
        if not isinstance(value, DictionaryObject):
            return value
        entries = {key: value.raw_get(key) for key in value if key not in but_for}
        return entries, value.encoded_data if isinstance(value, StreamObject) else None

    return content(old) == content(new)
