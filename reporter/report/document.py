"""A report or a plan: its sections in order, numbered."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import count
from pkgutil import walk_packages
from string import ascii_uppercase
from typing import NamedTuple

from reporter.report import sections
from reporter.report.blocks import (
    Block,
    Caveats,
    Chapter,
    Exhibit,
    Figure,
    Folded,
    Glance,
    Links,
    PrintedTable,
    SignOff,
    Text,
    caveat_anchor,
    caveat_title,
    unfolded,
)
from reporter.report.charts.chart import Chart
from reporter.report.sections.appendix.checklist import checklist
from reporter.report.sections.appendix.details import details, leftovers
from reporter.report.sections.appendix.methods import methods
from reporter.report.sections.appendix.record import record
from reporter.report.sections.front.acceptance import criteria
from reporter.report.sections.front.issues import issues
from reporter.report.sections.front.page_one import Summary
from reporter.report.sections.front.summary import summaries
from reporter.report.sections.groups.over_time import periods
from reporter.report.sections.study import planned_precision as planned
from reporter.report.sections.study.plan_history import plan
from reporter.report.sections.study.population import cohort
from reporter.report.sections.titles import RESULTS, TITLES
from reporter.report.view import AnyView, ReportView, View
from reporter.results.assessment import Assessment, Projection, Subject
from reporter.spec.presentation import Look

for _module in walk_packages(
    sections.__path__, f"{sections.__name__}."
):  # importing one registers its section
    import_module(_module.name)


class Place(NamedTuple):
    id: str
    label: str


@dataclass
class Outline:
    name: str  # of its files
    look: Look
    summaries: list[Summary]  # ever shorter: a PDF has the first that fits its page
    sections: list[Chapter]

    @property
    def summary(self) -> Summary:
        return self.summaries[0]

    @property
    def prints_detail(self) -> bool:
        return self.look.detail == "full"

    def blocks(self, with_detail: bool = True) -> Iterator[Block]:
        return unfolded((b for section in self.sections for b in section.blocks), with_detail)

    def pictures(self, with_detail: bool = True) -> Iterator[Chart]:
        """All that the pages show: panels, legends' keys, and forest plots' scales and rows."""
        glance = self.summary.glance or Glance(None, None, "")
        yield from filter(None, [glance.chart])
        for block in (glance.groups, *self.blocks(with_detail)):
            if isinstance(block, Figure):
                yield from (*block.panels, *block.legend.values())
            elif isinstance(block, PrintedTable):
                for column in block.columns:
                    yield from filter(None, (column.ruler, *(cell.strip for cell in column.cells)))

    def charts(self) -> Iterator[tuple[Exhibit, Chart]]:
        """Every chart that can stand alone, with its block."""
        for block in self.blocks():
            if isinstance(block, Figure):
                yield from ((block, chart) for chart in block.panels)
            elif isinstance(block, PrintedTable) and block.chart:
                yield block, block.chart

    def place(self, anchor: str) -> Place:
        """Where a link goes: to what has the anchor, or the longest start of it."""
        while anchor and anchor not in self._places:
            anchor = anchor.rpartition("/")[0]
        return self._places.get(anchor, Place("summary", "Summary"))

    @cached_property
    def _places(self) -> dict[str, Place]:
        places: dict[str, Place] = {}
        numbers = count(1)
        for section in self.sections:
            label = f"{'Appendix' if section.is_appendix else 'Section'} {section.number}"
            places[section.id] = Place(section.id, label)
            for block in section.blocks:
                if isinstance(block, Exhibit) and block.anchor:
                    places.setdefault(block.anchor, Place(block.id, block.label))
                for caveat in block.items if isinstance(block, Caveats) else ():
                    places[caveat_anchor(caveat)] = Place(f"caveat-{next(numbers)}", label)
        return places


@dataclass
class Document(Outline):
    """The report or plan of one study."""

    subject: Subject


def report(assessment: Assessment) -> Document:
    view = ReportView(assessment)
    parts: dict[str, Iterable[Block]] = {"periods": periods(view), "criteria": criteria(view)}
    parts["issues"] = issues(view)
    parts |= {name: RESULTS[name](view) for name in dict.fromkeys([*view.words.order, *RESULTS])}
    parts |= {"cohort": cohort(view), "caveats": (), "plan": plan(view)}
    body = {name: list(blocks) for name, blocks in parts.items()}
    _place_caveats(view, body)
    body |= _sign_off(view)
    detailed = list(details(view))
    blocks = [block for part in (*body.values(), detailed) for block in part]
    appendices: dict[str, Iterable[Block]] = {
        "details": [*detailed, *leftovers(view, _tabled(unfolded(blocks)))],
        "methods": methods(view, _tabled(unfolded(blocks, with_detail=False))),
        "record": record(view),
    }
    present = {name for name, blocks in body.items() if blocks} | set(appendices)
    appendices["checklist"] = checklist(view, present)
    return _assembled("report", view, summaries(view), body, appendices)


def _tabled(blocks: Iterable[Block]) -> set[str]:
    """The metrics that have a column."""
    tables = (block for block in blocks if isinstance(block, PrintedTable))
    return {metric for table in tables for column in table.columns for metric in column.metrics}


def analysis_plan(projection: Projection, is_rebuilt: bool = False) -> Document:
    view = View(projection)
    body = {
        "plan": list(plan(view)),
        "criteria": list(planned.planned_criteria(view)),
        "precision": list(planned.precision(view)),
        "bins": list(planned.bins(view)),
    }
    body |= {} if is_rebuilt else _sign_off(view)
    appendices: dict[str, Iterable[Block]] = {
        "cells": planned.cells(view),
        "methods": methods(view),
        "record": record(view),
    }
    return _assembled("plan", view, [planned.plan_summary(view, is_rebuilt)], body, appendices)


def _sign_off(view: AnyView) -> dict[str, list[Block]]:
    roles = view.spec.report.sign_off
    return {"sign_off": [SignOff(roles)] if roles else []}


def _place_caveats(view: ReportView, body: dict[str, list[Block]]) -> None:
    """Each stands once, after the results that it concerns. The section of caveats has the others,
    and leads to those."""
    caveats = view.caveats
    beside = [caveat for caveat in caveats if body.get(caveat.topic)]
    for topic in dict.fromkeys(caveat.topic for caveat in beside):
        blocks = body[topic]
        end = max((i + 1 for i, b in enumerate(blocks) if not isinstance(b, Folded)), default=0)
        blocks.insert(end, Caveats([caveat for caveat in beside if caveat.topic == topic]))
    if others := [caveat for caveat in caveats if caveat not in beside]:
        body["caveats"].append(Caveats(others))
    if beside:
        links = [(caveat_title(caveat), caveat_anchor(caveat)) for caveat in beside]
        body["caveats"].append(
            Links("Other caveats stand with the results that they concern.", links)
        )


def _prose(text: str) -> list[Block]:
    paragraphs = [" ".join(part.split()) for part in text.split("\n\n") if part.strip()]
    return [
        Text(part, "" if i else "Author’s note.", "commentary") for i, part in enumerate(paragraphs)
    ]


def _assembled(
    name: str,
    view: AnyView,
    page_one: list[Summary],
    body: dict[str, list[Block]],
    appendices: dict[str, Iterable[Block]],
) -> Document:
    # Commentary on results has no place in a plan.
    prose = view.spec.report.prose if name == "report" else {}
    own = [(heading, text) for heading, text in prose.items() if heading not in TITLES]
    chapters = [
        Chapter(f"prose-{i}", heading, _prose(text)) for i, (heading, text) in enumerate(own, 1)
    ]
    chapters += [
        Chapter(key, view.title(key), [*_prose(prose.get(key, "")), *blocks], key in appendices)
        for key, blocks in {**body, **appendices}.items()
    ]
    document = Document(
        name, view.spec.report, page_one, [s for s in chapters if s.blocks], view.subject
    )
    number(document)
    return document


def number(document: Outline) -> None:
    numbers, letters = count(1), iter(ascii_uppercase)
    for section in document.sections:
        section.number = next(letters) if section.is_appendix else str(next(numbers))
    # Detail has numbers of its own, so that the others are alike in every format, with no gaps.
    seen: Counter[tuple[str, str]] = Counter()
    for outer in (block for section in document.sections for block in section.blocks):
        prefix = "S" if isinstance(outer, Folded) else ""
        for block in unfolded([outer]):
            if isinstance(block, Exhibit):
                seen[prefix, block.kind] += 1
                block.number = f"{prefix}{seen[prefix, block.kind]}"
