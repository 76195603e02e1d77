"""The program that sets a PDF, run as a worker by `pdf`.

It first says whether WeasyPrint loaded, and reads the fonts. Then it answers each trial of page
one with whether it fits, and the whole document with the PDF and the characters that no font has.
The pictures follow the document, so that they can be drawn while it is read.
"""

import logging
from collections.abc import Callable, Iterator
from typing import Any

from reporter.report.render.worker import next_message, serve

PICTURE = "picture:"
PAGE_ONE = "page-one"  # the id of the element that must stay on one page
_OPTIONS = {"pdf_variant": "pdf/a-2a", "pdf_tags": True}
# For a table that is wider than the page, in turn. Only !important outranks the page's rules.
_SQUEEZES = (
    "#{id} .text, #{id} .name {{ max-width: 100pt }}"
    "#{id} .interval {{ white-space: normal !important; width: auto !important }}",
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


class _MissingCharacters(logging.Handler):
    """Collects the characters that no font has, which WeasyPrint only logs."""

    def __init__(self) -> None:
        super().__init__()
        self.found: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith(".notdef") and isinstance(record.args, tuple):
            self.found.add(str(record.args[0]))


def _claim_accessibility(pdf: Any) -> None:
    """Add the mark of PDF/UA: WeasyPrint names one standard in a file, but meets both."""
    metadata = pdf.objects[int(pdf.catalog["Metadata"].split()[0])]
    end = b"</rdf:RDF>"
    metadata.stream = [part.replace(end, _ACCESSIBLE + end) for part in metadata.stream]


def _finish(_: Any, pdf: Any) -> None:
    from pydyf import String
    from weasyprint.text.ffi import pango

    _claim_accessibility(pdf)
    pdf.catalog["PageMode"] = "/UseOutlines"
    # These belong to the machine. `verify` asks for the same bytes only where they are the same.
    fonts = (each for each in pdf.objects if isinstance(each, dict) and "BaseFont" in each)
    faces = sorted({font["BaseFont"].decode().partition("+")[2] for font in fonts})
    pdf.info["Typesetter"] = String(f"Pango {pango.pango_version()}; {', '.join(faces)}")


def _too_wide(document: Any) -> list[str]:
    """The ids of the tables that end to the right of their frames. An anchor is a rectangle."""
    return [
        cells
        for page in document.pages
        for frame, (_, _, right, _) in page.anchors.items()
        if (cells := f"{frame}-cells") in page.anchors and page.anchors[cells][2] > right + 1
    ]


def _within_margins(page: str, lay_out: Callable[[str, str], Any]) -> Any:
    rules = ""
    document = lay_out(page, rules)
    for squeeze in _SQUEEZES:
        if tables := _too_wide(document):
            rules += "".join(squeeze.format(id=table) for table in tables)
            document = lay_out(page, rules)
    return document


def _answers() -> Iterator[tuple[str, Any]]:
    try:
        from weasyprint import CSS, HTML
        from weasyprint.text.fonts import FontConfiguration
        from weasyprint.urls import FatalURLFetchingError, URLFetcher, URLFetcherResponse
    except OSError as error:
        yield "no_pango", str(error)
        return
    yield "ready", None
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

    missing = _MissingCharacters()
    logging.getLogger("weasyprint").addHandler(missing)
    try:
        page, options = next_message()
        while options is None:  # a trial
            yield "fits", sum(PAGE_ONE in each.anchors for each in lay_out(page).pages) <= 1
            page, options = next_message()
        document = _within_margins(page, lay_out)
        pdf = document.write_pdf(finisher=_finish, **_OPTIONS, **options)
    except FatalURLFetchingError as error:
        yield "refused", str(error)
        return
    yield "done", (pdf, "".join(sorted(missing.found)))


if __name__ == "__main__":
    serve(_answers)
