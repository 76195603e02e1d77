"""A document as HTML and as PDF. Each chart is drawn once for both."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reporter.report import fonts, look
from reporter.report.blocks import caveat_anchor
from reporter.report.charts.chart import SIZES
from reporter.report.outline import Outline
from reporter.report.page_one import Summary
from reporter.report.render.aligning import decimal_room, paddings, split_number
from reporter.report.render.embedding import font_url, with_font
from reporter.report.render.pdf import PAGE_ONE, PICTURE, Typesetting
from reporter.report.render.pictures import Painting
from reporter.report.render.templating import Templates

# Each face with a URL that stands in for it.
_FACES = {
    medium: {face: f"font:{number}" for number, face in enumerate(faces)}
    for medium, faces in (("print", fonts.PRINT_FACES), ("screen", fonts.SCREEN_FACES))
}
_BLANK = look.data_url(b'<svg xmlns="http://www.w3.org/2000/svg"/>')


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
            "panel_sizes": {size: SIZES[size] for size in ("half", "wide", "brief", "small")},
            "decimal_room": decimal_room,
            "split_number": split_number,
            "paddings": paddings,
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
                painter.begin(list(charts.values()), self.size, ["svg"])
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

    def _render(self, medium: str, urls: Mapping[str, str], **changes: object) -> str:
        own = {"medium": medium, "faces": _FACES[medium], "picture": lambda c: urls[repr(c)]}
        return self.templates.render(self.template, **self.context | own | changes)

    def _typeset(self, setter: Typesetting, urls: Mapping[str, str]) -> None:
        setter.add_files({url: face.path.read_bytes() for face, url in _FACES["print"].items()})

        def fits(summary: Summary) -> bool:
            blanks = dict.fromkeys(urls, _BLANK)
            page = self._render("print", blanks, summary=summary, is_trial=True)
            return PAGE_ONE not in page or setter.fits(page)

        # Choose the first of ever shorter summaries that fits, or else the last.
        summaries, chosen = self.document.summaries, 0
        if summaries[1:] and not fits(summaries[0]):
            chosen = bisect_left(summaries, True, 1, len(summaries) - 1, key=fits)
        setter.begin(self._render("print", urls, summary=summaries[chosen]), self.document.look.fda)

    def _screen(self, charts: Sequence[str], pictures: Sequence[bytes]) -> bytes:
        urls = dict(
            zip(charts, map(look.data_url, with_font(pictures, self.templates)), strict=True)
        )
        page = self._render("screen", urls)
        characters = "".join(sorted(set(page)))
        for face, placeholder in _FACES["screen"].items():
            page = page.replace(f'url("{placeholder}")', f'url("{font_url(face, characters)}")', 1)
        return page.encode()
