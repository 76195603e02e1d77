"""A document as HTML and as PDF. Each chart is drawn once for both."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from html import unescape
from pathlib import Path
from re import findall
from typing import Any

from reporter.report import fonts, look
from reporter.report.blocks import caveat_anchor
from reporter.report.charts.chart import SIZES, Chart
from reporter.report.document import Outline
from reporter.report.page_one import Summary
from reporter.report.render.decimals import decimal_room, split_number
from reporter.report.render.pdf import Typesetting
from reporter.report.render.pictures import Painting
from reporter.report.render.templating import Templates
from reporter.report.render.typesetter import PAGE_ONE, PICTURE

_BLANK = look.svg_url(b'<svg xmlns="http://www.w3.org/2000/svg"/>')


class Pages:
    def __init__(
        self, document: Outline, template: str, context: dict[str, Any], overrides: Path | None
    ) -> None:
        self.document, self.template, self.templates = document, template, Templates(overrides)
        self.size = look.small_type(document.look)
        self.printed = {repr(chart): chart for chart in document.pictures(document.prints_detail)}
        self.context = context | {
            "document": document,
            "caveat_anchor": caveat_anchor,
            "summary": document.summary,
            "sections": document.sections,
            "small_type": self.size,
            "gap": look.COLUMN_GAP,
            "strip_size": SIZES["strip"],
            "panel_sizes": {size: SIZES[size] for size in ("half", "brief", "small")},
            "decimal_room": decimal_room,
            "split_number": split_number,
            "is_trial": False,
        }

    def files(
        self, wants_html: bool, painter: Painting | None, setter: Typesetting | None
    ) -> tuple[dict[str, bytes], list[str]]:
        """The files by name, and warnings. Each worker gets its part as soon as it is ready."""
        name, files, warnings = self.document.name, {}, []
        every = {repr(chart): chart for chart in self.document.pictures()} if wants_html else {}
        folded = {key: chart for key, chart in every.items() if key not in self.printed}
        if painter:
            for charts in (self.printed, folded):
                painter.begin(list(charts.values()), self.size)
        if setter and (warning := setter.unavailable()):
            setter, warnings = None, [warning]
        urls = {key: f"{PICTURE}{number}" for number, key in enumerate(self.printed)}
        if setter:
            self._typeset(setter, urls)
        pictures = painter.result() if painter else []
        if setter:
            setter.add_files(dict(zip(urls.values(), pictures, strict=True)))
        pictures += painter.result() if painter else []
        if wants_html:
            files[f"{name}.html"] = self._screen([*self.printed, *folded], pictures)
        if setter:
            pdf, warnings = setter.result()
            files = {f"{name}.pdf": pdf} | files
        return files, warnings

    def _render(
        self,
        medium: str,
        urls: Mapping[str, str],
        faces: Mapping[fonts.Face, str],
        **changes: object,
    ) -> str:
        def picture(chart: Chart) -> str:
            return urls[repr(chart)]

        context = self.context | {"medium": medium, "faces": faces, "picture": picture} | changes
        return self.templates.render(self.template, **context)

    def _typeset(self, setter: Typesetting, urls: Mapping[str, str]) -> None:
        faces = _placeholders(fonts.PRINT_FACES)
        setter.add_files({url: face.path.read_bytes() for face, url in faces.items()})

        def fits(summary: Summary) -> bool:
            blanks = dict.fromkeys(urls, _BLANK)
            page = self._render("print", blanks, faces, summary=summary, is_trial=True)
            return PAGE_ONE not in page or setter.fits(page)

        summary = _fullest(self.document.summaries, fits)
        page = self._render("print", urls, faces, summary=summary)
        setter.begin(page, whole_fonts=self.document.look.fda)

    def _screen(self, charts: Sequence[str], pictures: Sequence[bytes]) -> bytes:
        faces = _placeholders(fonts.SCREEN_FACES)
        urls = dict(zip(charts, self._with_font(pictures), strict=True))
        page = self._render("screen", urls, faces)
        characters = "".join(sorted(set(page)))
        for face, placeholder in faces.items():
            page = page.replace(f'url("{placeholder}")', f'url("{_embedded(face, characters)}")', 1)
        return page.encode()

    def _with_font(self, pictures: Sequence[bytes]) -> list[str]:
        """Give each picture as a URL with its own font, since a browser lends it none."""
        texts = [unescape("".join(findall(r">([^<]*)</text>", svg.decode()))) for svg in pictures]
        if not any(texts):
            return list(map(look.svg_url, pictures))
        url = _embedded(fonts.TEXT, "".join(texts))
        style = self.templates.render("font.svg", face=fonts.TEXT, url=url).encode()
        return [
            look.svg_url(svg.replace(b"<defs>", b"<defs>" + style, 1) if text else svg)
            for svg, text in zip(pictures, texts, strict=True)
        ]


def _fullest(summaries: Sequence[Summary], fits: Callable[[Summary], bool]) -> Summary:
    """Choose the first of ever shorter summaries that fits, or else the last."""
    last = len(summaries) - 1
    if not last or fits(summaries[0]):
        return summaries[0]
    return summaries[bisect_left(summaries, True, 1, last, key=fits)]


def _placeholders(faces: Sequence[fonts.Face]) -> dict[fonts.Face, str]:
    return {face: f"font:{number}" for number, face in enumerate(faces)}


def _embedded(face: fonts.Face, characters: str) -> str:
    return look.data_url(fonts.subset(face, characters), "font/woff")
