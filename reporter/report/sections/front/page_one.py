"""What page one of a report or a plan holds."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from reporter.report.blocks import (
    CriterionLine,
    Fact,
    Glance,
    Headline,
    KeyMessage,
    KeyNumbers,
    MainCaveats,
    Opinion,
    Particulars,
    Scorecard,
    SummaryBlock,
)
from reporter.report.view import AnyView
from reporter.results.conclusions import Caveat
from reporter.results.key import Key
from reporter.results.metric import Role
from reporter.wording import lock_status
from reporter.wording.notation import cut, long_date
from reporter.wording.numbers import counted, listed, percent

_LONGEST_USE = 260


@dataclass
class Summary:
    kind: str
    title: str
    date: str
    use: str
    facts: list[Fact]
    headline: str
    originally: str = ""
    criteria: list[CriterionLine] = field(default_factory=list)
    other_criteria: str = ""
    key_numbers: list[Fact] = field(default_factory=list)
    findings: list[KeyMessage] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)
    closing: str = ""
    opinion: Opinion | None = None
    glance: Glance | None = None
    period: str = ""
    changes: KeyMessage | None = None  # since the period before

    @property
    def blocks(self) -> Iterator[SummaryBlock]:
        """All that stands below the title."""
        yield Particulars(self.facts)
        yield Headline(self.headline)
        if self.changes:
            yield self.changes
        if self.criteria or self.originally:
            yield Scorecard(self.criteria, self.other_criteria, self.originally)
        if self.opinion:
            yield self.opinion
        if self.key_numbers:
            yield KeyNumbers(self.key_numbers)
        if self.glance:
            yield self.glance
        yield from self.findings
        if self.closing:
            yield MainCaveats(self.caveats, self.closing)


def _size(view: AnyView) -> Fact:
    spec, size = view.spec, view.subject.flow.analysed
    design, clusters = spec.design, view.table.value(Role.CLUSTERS, Key(target=spec.targets[0]))
    lost = view.table.value(Role.LOST, Key(target=view.targets[-1]))
    details = [
        lost and size and f"{percent(lost / size)} censored before {view.horizon}",
        design.cluster and f"In {counted(clusters, 'cluster') if clusters else 'clusters'}",
        design.weight and "Weighted",
        design.imputation and "Imputations pooled",
        not (spec.data.id or design.cluster) and "No id: independence not checked",
        cut(spec.about.period or "", 60).rstrip("."),
    ]
    return Fact(
        view.label(Role.SIZE),
        "Withheld" if size is None else f"{size:,}",
        ". ".join(str(detail) for detail in details if detail),
    )


def title_block(view: AnyView, kind: str, headline: str) -> Summary:
    spec, subject = view.spec, view.subject
    challengers = list(map(view.name, spec.models))[1:]
    compared = (
        listed(challengers)
        if len(challengers) in (1, 2)
        else counted(len(challengers), "other model")
    )
    detail = spec.outcome.in_brief(view.horizon)
    facts = [
        Fact(
            "Model",
            cut(view.name(spec.primary_model), 50),
            cut(f"Compared with {compared}", 60) if challengers else "",
        ),
        Fact("Outcome", cut(listed(list(map(view.name, spec.events))), 60), cut(detail, 60)),
        _size(view),
        Fact(
            "Plan",
            lock_status.status(subject)[0],
            lock_status.evidence_in_brief(subject),
            lock_status.is_doubtful(subject),
        ),
    ]
    use = cut(spec.about.intended_use or "", _LONGEST_USE)
    return Summary(kind, spec.title, long_date(subject.date), use, facts, headline)
