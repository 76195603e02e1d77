"""A document as HTML and as PDF. Each figure is drawn once for both."""

from collections.abc import Collection, Iterator
from pathlib import Path

from reporter.report import fonts, look
from reporter.report.blocks import Table
from reporter.report.columns import GAP, as_lines, set_table
from reporter.report.document import Document
from reporter.report.figures.chart import Chart
from reporter.report.pdf import Typesetting
from reporter.report.templating import Templates, common_context
from reporter.report.typesetter import PICTURE


class Pages:
    def __init__(self, document: Document, overrides: Path | None) -> None:
        self.document, self.templates = document, Templates(overrides)
        spec = document.subject.spec
        self.size = look.small_type(spec)
        tables = [block for block in document.blocks() if isinstance(block, Table)]
        settings = {table.label: set_table(table, self.size) for table in tables}
        self.context = common_context(document.subject) | {
            "summary": document.summary,
            "sections": document.sections,
            "logo": look.logo_url(spec),
            "small_type": self.size,
            "gap": GAP,
            "strip_size": look.STRIP_SIZE,
            "panel_sizes": look.PANEL_SIZES,
            "settings": settings,
            "as_lines": as_lines,
            "svg_url": lambda svg: look.data_url(svg.encode(), "image/svg+xml"),
        }

    def _render(self, medium: str, pictures: dict[int, str], faces: dict[fonts.Face, str]) -> str:
        return self.templates.render(
            f"{self.document.name}.html",
            **self.context,
            medium=medium,
            faces=faces,
            picture=lambda chart: pictures[id(chart)],
        )

    def files(
        self, wants_html: bool, setter: Typesetting | None
    ) -> tuple[dict[str, bytes], list[str]]:
        name, charts = self.document.name, self.document.panels()
        urls = {id(chart): f"{PICTURE}{number}" for number, chart in enumerate(charts)}
        if setter:
            faces = {face: f"font:{number}" for number, face in enumerate(fonts.PRINT_FACES)}
            content = {url: face.path.read_bytes() for face, url in faces.items()}
            setter.send((self._render("print", urls, faces), content))
        pictures = {}
        for chart, svg in zip(charts, _drawn(charts, self.size), strict=True):
            pictures[id(chart)] = look.data_url(svg, "image/svg+xml")
            if setter:
                setter.send({urls[id(chart)]: svg})
        files = {f"{name}.html": self._screen(pictures)} if wants_html else {}
        pdf, warnings = setter.result() if setter else (None, [])
        return ({f"{name}.pdf": pdf} if pdf else {}) | files, warnings

    def _screen(self, pictures: dict[int, str]) -> bytes:
        faces = {face: f"font:{number}" for number, face in enumerate(fonts.SCREEN_FACES)}
        page = self._render("screen", pictures, faces)
        characters = "".join(sorted(set(page)))
        for face, placeholder in faces.items():
            embedded = look.data_url(fonts.subset(face, characters), "font/woff")
            page = page.replace(f'url("{placeholder}")', f'url("{embedded}")', 1)
        return page.encode()


def _drawn(charts: Collection[Chart], size: float) -> Iterator[bytes]:
    if not charts:
        return
    from reporter.report.figures import drawing

    with drawing.repeatable():
        for chart in charts:
            yield drawing.to_svg(drawing.panel(chart, size))
