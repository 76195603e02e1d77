"""The PDF, set with WeasyPrint by this module in a second process.

The worker first says whether WeasyPrint loaded, and reads the fonts. Then it answers each trial of
page one with whether it fits, and the whole document with the PDF and the characters that no font
has. The pictures follow the document, so that they can be drawn while it is read.
"""

import logging
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from typing import Any

from reporter.errors import InputError
from reporter.report.render.signature_fields import make_signature_fields
from reporter.report.render.worker import TYPESETTER, Worker, next_message, serve, started
from reporter.wording import listed

_NO_PANGO = (
    "No PDF was written, because WeasyPrint could not load Pango. Install it and build again. "
    "Linux: `apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0`, or `dnf install "
    "pango`. macOS: `brew install pango` and, if your Python is not Homebrew’s, `export "
    'DYLD_FALLBACK_LIBRARY_PATH="$(brew --prefix)/lib"`. Windows: install MSYS2, run `pacman -S '
    "mingw-w64-ucrt-x86_64-pango` in it, and set WEASYPRINT_DLL_DIRECTORIES to its ucrt64\\bin "
    "folder. The loader said: {error}"
)
_CJK = {"CJK", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "HANGUL", "IDEOGRAPHIC", "FULLWIDTH"}
PICTURE = "picture:"
PAGE_ONE = "page-one"  # the id of the element that must stay on one page
_OPTIONS = {"pdf_variant": "pdf/a-2a", "pdf_tags": True}
# For a table that is wider than the page, in turn. Only !important outranks the page's rules.
_SQUEEZES = (
    "#{id} .text, #{id} .name {{ max-width: 100pt }}"
    "#{id} .ranged {{ white-space: normal !important; padding-right: 0 !important }}",
    "#{id} td, #{id} th {{ white-space: normal !important; overflow-wrap: anywhere }}",
)
# The mark of PDF/UA-1, with the description of it that PDF/A asks for.
_ACCESSIBLE = b"""\
<rdf:Description rdf:about="" xmlns:pdfuaid="http://www.aiim.org/pdfua/ns/id/" pdfuaid:part="1"/>
<rdf:Description rdf:about="" xmlns:pdfaExtension="http://www.aiim.org/pdfa/ns/extension/"
 xmlns:pdfaSchema="http://www.aiim.org/pdfa/ns/schema#"
 xmlns:pdfaProperty="http://www.aiim.org/pdfa/ns/property#">
<pdfaExtension:schemas><rdf:Bag><rdf:li rdf:parseType="Resource">
<pdfaSchema:schema>PDF/UA identification</pdfaSchema:schema>
<pdfaSchema:namespaceURI>http://www.aiim.org/pdfua/ns/id/</pdfaSchema:namespaceURI>
<pdfaSchema:prefix>pdfuaid</pdfaSchema:prefix>
<pdfaSchema:property><rdf:Seq><rdf:li rdf:parseType="Resource">
<pdfaProperty:name>part</pdfaProperty:name>
<pdfaProperty:valueType>Integer</pdfaProperty:valueType>
<pdfaProperty:category>internal</pdfaProperty:category>
<pdfaProperty:description>The part of ISO 14289</pdfaProperty:description>
</rdf:li></rdf:Seq></pdfaSchema:property>
</rdf:li></rdf:Bag></pdfaExtension:schemas></rdf:Description>"""


class Typesetting:
    """The caller's side of the worker."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker

    def add_files(self, by_url: Mapping[str, bytes]) -> None:
        self._worker.send(by_url)

    def unavailable(self) -> str | None:
        """Say why no PDF can be set on this machine."""
        return _NO_PANGO.format(error=error) if (error := self._worker.receive()) else None

    def fits(self, page: str) -> bool:
        """Whether this version of page one stays on one page."""
        self._worker.send((page, None))
        return bool(self._worker.receive())

    def begin(self, page: str, for_fda: bool) -> None:
        """Begin a document. The FDA asks for whole fonts, and for fast web view."""
        self._worker.send((page, {"full_fonts": for_fda, "linearise": for_fda}))

    def begin_untagged(self, page: str) -> None:
        """Begin a page that will be drawn inside another PDF."""
        self._worker.send((page, {"pdf_variant": "pdf/a-2u", "pdf_tags": False}))

    def result(self) -> tuple[bytes, list[str]]:
        """Wait for the PDF, and give it with any warnings."""
        pdf, missing = self._worker.receive()
        return pdf, [_font_advice(missing)] if missing else []


@contextmanager
def typesetting() -> Iterator[Typesetting]:
    with started(TYPESETTER) as worker:
        yield Typesetting(worker)


def _font_for(character: str) -> str:
    script = unicodedata.name(character, "").partition(" ")[0]
    if script in _CJK:
        return "Noto Sans CJK"
    is_letter = script and unicodedata.category(character)[0] in "LM"
    return f"Noto Sans {script.title()}" if is_letter else "Noto Sans Symbols 2"


def _font_advice(missing: str) -> str:
    fonts = sorted(set(map(_font_for, missing)))
    characters = [f"{character} (U+{ord(character):04X})" for character in missing]
    return (
        f"No installed font has {listed(characters)}. The PDF shows boxes in their place and is "
        f"not valid PDF/A. Install {' and '.join(fonts)} (on Debian and Ubuntu, the packages "
        "fonts-noto-core and fonts-noto-cjk) and build again."
    )


def _finish(_: Any, pdf: Any) -> None:
    from pydyf import String
    from weasyprint.text.ffi import pango

    # Add the mark of PDF/UA: WeasyPrint names one standard in a file, but meets both.
    metadata, end = pdf.objects[int(pdf.catalog["Metadata"].split()[0])], b"</rdf:RDF>"
    metadata.stream = [part.replace(end, _ACCESSIBLE + end) for part in metadata.stream]
    make_signature_fields(pdf)
    pdf.catalog["PageMode"] = "/UseOutlines"
    # These belong to the machine. `verify` asks for the same bytes only where they are the same.
    fonts = (each for each in pdf.objects if isinstance(each, dict) and "BaseFont" in each)
    faces = sorted({font["BaseFont"].decode().partition("+")[2] for font in fonts})
    pdf.info["Typesetter"] = String(f"Pango {pango.pango_version()}; {', '.join(faces)}")


def _linearised(content: bytes) -> bytes:
    """Order a file so that a viewer can show page one before it has the rest."""
    import pikepdf

    output = BytesIO()
    with pikepdf.open(BytesIO(content)) as pdf:
        made_with = f"{pdf.docinfo['/Typesetter']}; qpdf {pikepdf.__libqpdf_version__}"
        pdf.docinfo["/Typesetter"] = made_with
        # With streams of objects, qpdf's own check faults the tables of hints that it writes.
        plain = pikepdf.ObjectStreamMode.disable
        pdf.save(
            output,
            linearize=True,
            deterministic_id=True,
            fix_metadata_version=False,
            object_stream_mode=plain,
        )
    return output.getvalue()


def _too_wide(document: Any) -> list[str]:
    """The ids of the tables that end to the right of their frames. An anchor is a rectangle."""
    return [
        cells
        for page in document.pages
        for frame, (_, _, right, _) in page.anchors.items()
        if (cells := f"{frame}-cells") in page.anchors and page.anchors[cells][2] > right + 1
    ]


def _answers() -> Iterator[object]:
    try:
        from weasyprint import CSS, HTML
        from weasyprint.text.fonts import FontConfiguration
        from weasyprint.urls import FatalURLFetchingError, URLFetcher, URLFetcherResponse
    except OSError as error:
        yield str(error)
        return
    yield None
    files = next_message()

    class Fetcher(URLFetcher):  # type: ignore[misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url.startswith(PICTURE) and f"{PICTURE}0" not in files:
                files.update(next_message())
            if url in files:
                return URLFetcherResponse(url, files[url], {"Content-Type": "image/svg+xml"})
            return super().fetch(url, headers)

    fetcher, fonts = Fetcher(allowed_protocols={"data"}, fail_on_errors=True), FontConfiguration()

    def lay_out(page: str, rules: str = "") -> Any:
        html = HTML(string=page, url_fetcher=fetcher)
        return html.render(fonts, stylesheets=[CSS(string=rules)], **_OPTIONS)

    def note_missing(record: logging.LogRecord) -> bool:
        """Collect the characters that no font has, which WeasyPrint only logs."""
        if str(record.msg).startswith(".notdef") and isinstance(record.args, tuple):
            missing.add(str(record.args[0]))
        return True

    missing: set[str] = set()
    logging.getLogger("weasyprint").addFilter(note_missing)
    try:
        page, options = next_message()
        while options is None:  # a trial
            yield sum(PAGE_ONE in each.anchors for each in lay_out(page).pages) <= 1
            page, options = next_message()
        document, rules = lay_out(page), ""
        for squeeze in _SQUEEZES:
            if tables := _too_wide(document):
                rules += "".join(squeeze.format(id=table) for table in tables)
                document = lay_out(page, rules)
        is_linear = options.pop("linearise", False)
        pdf = document.write_pdf(finisher=_finish, **_OPTIONS | options)
        yield _linearised(pdf) if is_linear else pdf, "".join(sorted(missing))
    except FatalURLFetchingError as error:
        yield InputError(
            f"A template or logo refers to something outside the report ({str(error)[:200]}). "
            "Nothing is fetched: embed it as a data: URL."
        )


if __name__ == "__main__":
    serve(_answers)
