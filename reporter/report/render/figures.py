"""Each figure as files of its own, for a journal or an archive."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from reporter.report.outline import Document
from reporter.report.render.embedding import with_font
from reporter.report.render.pictures import Painting
from reporter.report.render.templating import Templates
from reporter.wording import listed

_LONGEST_LEVEL = 60
_SIGNS = str.maketrans({"<": " under ", ">": " over ", "≥": " from ", "≤": " to ", "’": ""})


class FigureFile(NamedTuple):
    name: str
    description: str
    content: bytes


def figure_files(
    document: Document, painter: Painting, formats: Sequence[str] = ()
) -> tuple[list[FigureFile], list[str]]:
    """Draw each figure in these formats, or else the spec's; and give any warnings too."""
    chosen = formats or document.look.figures.formats
    formats = [chosen] if isinstance(chosen, str) else list(dict.fromkeys(chosen))
    charts = list(document.charts())
    painter.begin([chart for _, chart in charts], None, formats)
    contents = painter.result()
    if "svg" in formats:
        svgs = slice(formats.index("svg"), None, len(formats))
        contents[svgs] = with_font(contents[svgs], Templates())
    panels, seen = Counter(block.number for block, _ in charts), Counter[str]()
    prefix = "" if document.name == "report" else f"{document.name}-"
    each_content, files = iter(contents), []
    for block, chart in charts:
        seen[block.number] += 1
        # The panel's number keeps names apart, whatever is left of the level's.
        panel = f"-{seen[block.number]:02}" if panels[block.number] > 1 else ""
        stem = (
            f"{prefix}figure-{block.number.lower():0>2}{panel}-{chart.kind}{_ending(chart.level)}"
        )
        about = f"{block.label}. {chart.subject}"
        files += [FigureFile(f"{stem}.{each}", about, next(each_content)) for each in formats]
    if not painter.missing_characters or formats == ["svg"]:
        return files, []
    return files, [
        f"The figures’ fonts lack {listed(painter.missing_characters)}, so their files show boxes "
        "in those labels. Only an SVG file keeps the text."
    ]


def _ending(level: str) -> str:
    """A level's name in the letters, digits and hyphens that any file system takes."""
    letters = unicodedata.normalize("NFKD", level.translate(_SIGNS).casefold())
    words = re.findall(r"[a-z0-9]+", "".join(c for c in letters if not unicodedata.combining(c)))
    return "".join(f"-{word}" for word in words)[:_LONGEST_LEVEL].rstrip("-")
