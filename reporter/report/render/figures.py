"""Each figure as files of its own, for a journal or an archive."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from reporter.report.document import Document
from reporter.report.render.pictures import Painting
from reporter.wording import listed

FORMATS = ("pdf", "svg", "png")


class FigureFile(NamedTuple):
    name: str
    description: str
    content: bytes


def figure_files(
    document: Document, painter: Painting, formats: Sequence[str] = FORMATS
) -> tuple[list[FigureFile], list[str]]:
    """Draw each figure in each format, and give the files and any warnings."""
    charts = list(document.charts())
    painter.begin([chart for _, chart in charts], None, formats)
    panels, seen = Counter(block.number for block, _ in charts), Counter[str]()
    contents, files = iter(painter.result()), []
    for block, chart in charts:
        seen[block.number] += 1
        panel = f"-{seen[block.number]:02}" if panels[block.number] > 1 else ""
        stem = f"figure-{block.number.lower():0>2}{panel}-{chart.kind}"  # never a user's label
        about = f"{block.label}. {chart.subject}"
        files += [FigureFile(f"{stem}.{each}", about, next(contents)) for each in formats]
    if not painter.missing_characters or tuple(formats) == ("svg",):
        return files, []
    return files, [
        f"The figures’ font lacks {listed(painter.missing_characters)}, so their PDF and PNG files "
        "show boxes in those labels. The SVG files keep the text."
    ]
