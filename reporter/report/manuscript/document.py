"""A manuscript's sections in order. Its references, tables and figures follow from its text."""

from collections.abc import Iterable
from dataclasses import dataclass

from reporter.report.blocks import (
    Block,
    Chapter,
    Exhibit,
    Figure,
    Folded,
    Heading,
    Text,
    caveat_title,
)
from reporter.report.charts.chart import Chart
from reporter.report.manuscript import framing, study
from reporter.report.manuscript.passages import Cite, Passage, See
from reporter.report.manuscript.results import results
from reporter.report.manuscript.statistics import statistical_analysis
from reporter.report.manuscript.tripod import checklist
from reporter.report.outline import Document, Place
from reporter.report.page_one import title_block
from reporter.report.sections.appendix.references import numbered
from reporter.report.view import ReportView
from reporter.results.assessment import Assessment
from reporter.wording.tense import past

_METHODS = (
    study.participants,
    study.outcome,
    study.models,
    study.size_and_missing_data,
    statistical_analysis,
    study.prespecification,
)
_TOLD_IN_THE_TEXT = ("scope", "withheld_cells")


class _PastView(ReportView):
    verb = staticmethod(past)


@dataclass
class Manuscript(Document):
    """Its supplement is folded, so as to have numbers of its own, but is always printed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        shown = (block for block in self.blocks() if isinstance(block, Exhibit))
        self._places |= {block.id: Place(block.id, block.label) for block in shown}

    @property
    def prints_detail(self) -> bool:
        return True


def manuscript(assessment: Assessment) -> Manuscript:
    view = _PastView(assessment)
    text = [
        Chapter("title", view.spec.title, list(framing.title_page())),
        Chapter("abstract", "Abstract", list(framing.abstract(view))),
        Chapter("introduction", "Introduction", list(framing.introduction(view))),
        Chapter("methods", "Methods", [block for tell in _METHODS for block in tell(view)]),
        Chapter("results", "Results", list(results(view))),
        Chapter("discussion", "Discussion", list(framing.discussion(view))),
        Chapter("declarations", "Declarations", list(framing.declarations())),
    ]
    parts = [p for c in text for b in c.blocks if isinstance(b, Passage) for p in b.parts]
    works = (work for part in parts if isinstance(part, Cite) for work in part.works)
    named = [See([part]) if isinstance(part, Exhibit) else part for part in parts]
    pointers = [part for part in named if isinstance(part, See)]
    main = _once(each for see in pointers for each in see.main)
    main.sort(key=lambda each: each.kind != "Table")
    supplement: list[Block] = [*_once(each for see in pointers for each in see.supplementary)]
    for figure in (each for each in (*main, *supplement) if isinstance(each, Figure)):
        figure.panels = _filling_a_page(figure.panels)
    if minor := [c for c in view.caveats if not c.major and c.code not in _TOLD_IN_THE_TEXT]:
        supplement += [
            Heading("Further caveats"),
            *(Text(c.message, f"{caveat_title(c)}.") for c in minor),
        ]
    chapters = [
        *text,
        Chapter("references", "References", numbered(works)),
        *(Chapter(f"exhibit-{place}", "", [each]) for place, each in enumerate(main, 1)),
        Chapter("supplement", "Supplement", [Folded("", [*supplement, checklist(text)])]),
    ]
    summary = title_block(view, "Manuscript", "")
    return Manuscript("manuscript", view.spec.report, [summary], chapters, assessment)


def _filling_a_page(panels: list[Chart]) -> list[Chart]:
    """Enlarge one or two panels. More than that fill the width as they are."""
    if panels[2:] or any(chart.size not in ("half", "wide") for chart in panels):
        return panels
    return [chart._replace(size="page") for chart in panels]


def _once(exhibits: Iterable[Exhibit]) -> list[Exhibit]:
    return list({id(each): each for each in exhibits}.values())
