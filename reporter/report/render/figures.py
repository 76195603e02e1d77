"""Each figure as files of its own, for a journal or an archive."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reporter.report.document import Document
from reporter.report.render.pictures import Painting
from reporter.wording import listed

FORMATS = ("pdf", "svg", "png")


class FigureFile(NamedTuple):
    name: str
    description: str
    content: bytes


def stems(document: Document) -> Iterator[tuple[str, str]]:
    """Each chart's name, by number and kind and never by a label; and its description."""
    charts = list(document.charts())
    panels, seen = Counter(block.number for block, _ in charts), Counter[str]()
    for block, chart in charts:
        seen[block.number] += 1
        panel = f"-{seen[block.number]:02}" if panels[block.number] > 1 else ""
        stem = f"figure-{block.number.lower():0>2}{panel}-{chart.kind}"
        yield stem, f"{block.label}. {chart.subject}"


def figure_files(
    document: Document, painter: Painting, formats: Sequence[str] = FORMATS
) -> tuple[list[FigureFile], list[str]]:
    """Draw each figure in each format, and give the files and any warnings."""
    painter.begin([chart for _, chart in document.charts()], None, formats)
    named = [(f"{stem}.{each}", text) for stem, text in stems(document) for each in formats]
    files = [FigureFile(*about, file) for about, file in zip(named, painter.result(), strict=True)]
    if not painter.missing_characters or tuple(formats) == ("svg",):
        return files, []
    return files, [
        f"The figures’ font lacks {listed(painter.missing_characters)}, so their PDF and PNG files "
        "show boxes in those labels. The SVG files keep the text."
    ]
