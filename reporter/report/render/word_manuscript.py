"""The Word writer with a journal's page, and with the blocks that only a manuscript has."""

from collections.abc import Sequence
from typing import Any

from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt, RGBColor
from docx.text.paragraph import Paragraph

from reporter.report.blocks import Chapter, Exhibit, Folded, TableCell
from reporter.report.manuscript.passages import Blank, Cite, FlowDiagram, Passage, See, Stage, Tells
from reporter.report.render.word import Writer, element
from reporter.wording import NBSP

_BODY, _BLANK = "Body Text", "Blank"
_SIDES = ("top", "left", "bottom", "right")
# A stage's box spans two columns, so that the line down from it is the rule between them.
_FLOW_COLUMNS, _LINE = (5, 5, 1, 10), 14


class ManuscriptWriter(Writer):
    notice = ""

    def _opening(self) -> None:
        """Set the page as journals ask: in black, with wide and numbered lines."""
        styles = self.file.styles
        for name in ("Title", "Heading 1", "Heading 2", "Caption", "Table Group"):
            styles[name].font.color.rgb = RGBColor(0, 0, 0)
        styles["Title"].font.size = min(styles["Title"].font.size, Pt(16))
        body = styles[_BODY]
        body.font.size, body.paragraph_format.line_spacing = Pt(11), 1.5
        blank = styles.add_style(_BLANK, WD_STYLE_TYPE.CHARACTER)
        blank.element.get_or_add_rPr().append(element("shd", val="clear", fill="FFF2A8"))
        self._style_ids[_BLANK] = blank.style_id
        (margins,) = self.file.element.xpath("//w:pgMar")
        margins.addnext(element("lnNumType", countBy="1", restart="continuous"))

    def _chapter_heading(self, chapter: Chapter) -> Paragraph:
        """Tables and figures, and so the supplement, start a page."""
        style = "Title" if chapter.id == "title" else "Heading 1" if chapter.title else "Picture"
        heading = self._add(chapter.title, style)
        if isinstance(chapter.blocks[0], Exhibit | Folded):
            heading.paragraph_format.page_break_before = True
        return heading

    def _cell(self, paragraph: Paragraph, cell: TableCell, style: str, bold: bool = False) -> None:
        super()._cell(paragraph, cell, style, bold)
        if cell.is_blank:
            paragraph.runs[-1]._r.style = self._style_ids[_BLANK]

    def passage(self, block: Passage) -> None:
        paragraph = self._add("", _BODY, block.lead)
        for place, part in enumerate(p for p in block.parts if not isinstance(p, Tells)):
            space = " " if place or block.lead else ""
            if isinstance(part, str):
                self._fill(paragraph, part if part[0] in ".,;" else space + part)
            elif isinstance(part, Blank):
                self._fill(paragraph, space).add_run(part.text)._r.style = self._style_ids[_BLANK]
            elif isinstance(part, Cite):
                works = sorted(part.works, key=lambda work: int(self._number(work)))
                self._links(paragraph, f"{NBSP}[", [(w, self._number(w)) for w in works], ",", "]")
            elif isinstance(part, See):
                shown = list(map(_pointer, (*part.main, *part.supplementary)))
                self._links(paragraph, " (", shown, ", ", ")")
            else:
                self._link(self._fill(paragraph, space), *_pointer(part))

    def _number(self, work: str) -> str:
        return self.document.place(work).label.strip("[]")

    def _links(
        self,
        paragraph: Paragraph,
        start: str,
        links: Sequence[tuple[str, str]],
        between: str,
        end: str,
    ) -> None:
        for place, (anchor, text) in enumerate(links):
            self._link(self._fill(paragraph, between if place else start), anchor, text)
        self._fill(paragraph, end)

    def flow_diagram(self, block: FlowDiagram) -> None:
        """Draw it as a table, so that an author can add the steps that came before the data."""
        self._caption(block, self._add(""))
        every = self._grid(5 * len(block.stages) - 4, _FLOW_COLUMNS, None)
        for place in (place for row in every for place in row.cells):
            self._fill(place.paragraphs[0], "", "Picture")
        rows = iter(every)
        for stage in block.stages:
            left, right, *_ = next(rows).cells
            self._flow_box(left.merge(right), stage.lines, WD_ALIGN_PARAGRAPH.CENTER)
            if stage is not block.stages[-1]:
                self._onward(stage, [next(rows) for _ in range(4)])
        self._add(block.note, "Note")

    def _onward(self, stage: Stage, rows: list[Any]) -> None:
        """Draw the line down from a box, and any branch. The branch's box spans two rows."""
        _, upper, lower, _ = rows
        for row in rows:
            is_branch = stage.leaving and row is upper
            _rule(row.cells[1], "left", *(["bottom"] if is_branch else []))
        if stage.leaving:
            _rule(upper.cells[2], "bottom")
            upper.height = lower.height = Pt(_LINE * len(stage.leaving) / 2)
            _rule(lower.cells[3], *_SIDES)
            self._flow_box(
                upper.cells[3].merge(lower.cells[3]), stage.leaving, WD_ALIGN_PARAGRAPH.LEFT
            )

    def _flow_box(self, place: Any, lines: Sequence[str], alignment: WD_ALIGN_PARAGRAPH) -> None:
        paragraph = place.paragraphs[0]
        self._fill(paragraph, "", lead=lines[0])
        self._fill(paragraph, "".join(f"\n{line}" for line in lines[1:]))
        layout = paragraph.paragraph_format
        layout.alignment, layout.space_before, layout.space_after = alignment, Pt(4), Pt(4)
        _rule(place, *_SIDES)


def _pointer(exhibit: Exhibit) -> tuple[str, str]:
    return exhibit.id, exhibit.label.replace(" ", NBSP)


def _rule(place: Any, *sides: str) -> None:
    borders = element("tcBorders")
    borders.extend(element(side, val="single", sz="6", color="1C2127") for side in sides)
    place._tc.get_or_add_tcPr().append(borders)
