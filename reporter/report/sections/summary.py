"""Page one: all that a busy reader needs. The email and the notebook show the same."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from reporter.analysis.findings import Caveat
from reporter.analysis.table import Key
from reporter.analysis.wording import counted, listed
from reporter.report import sentences, verdicts
from reporter.report.blocks import Cell
from reporter.report.notation import NBSP, long_date
from reporter.report.sections import standing
from reporter.report.sections.criteria import result_cell
from reporter.report.view import AnyView, ReportView
from reporter.spec.model import REFERENCE

# What page one holds below its fixed parts, in lines of about this many characters.
_LINES, _LINE_LENGTH = 37, 105
_MOST_CRITERIA, _MOST_RIVALS, _LONGEST_USE = 6, 2, 260


class Fact(NamedTuple):
    name: str
    value: str
    detail: str = ""


class Finding(NamedTuple):
    topic: str
    text: str
    section: str
    priority: int = 0  # the highest number is the first to give way


class Criterion(NamedTuple):
    number: int
    requirement: str
    result: str
    verdict: Cell


@dataclass
class Summary:
    kind: str
    title: str
    date: str
    use: str
    facts: list[Fact]
    headline: str
    originally: str = ""
    criteria: list[Criterion] = field(default_factory=list)
    other_criteria: str = ""
    figures: list[Fact] = field(default_factory=list)
    figures_of: str = ""
    findings: list[Finding] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)
    closing: str = ""


def cut(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def title_block(view: AnyView, kind: str, headline: str) -> Summary:
    spec, subject = view.spec, view.subject
    rivals = list(spec.models)[1:]
    compared = listed(rivals) if len(rivals) in (1, 2) else counted(len(rivals), "other model")
    size = subject.flow.analysed
    kinds = {"competing_risks": "with competing risks", "binary": "Binary"}
    detail = f"Within {view.horizon} " * bool(view.horizon) + kinds.get(spec.outcome.kind, "")
    if not spec.is_probability:
        detail = " ".join(filter(None, (view.unit or "Numeric", "by exposure" * view.has_exposure)))
    facts = [
        Fact(
            "Model",
            cut(spec.primary_model, 50),
            cut(f"Compared with {compared}", 60) * bool(rivals),
        ),
        Fact("Outcome", cut(listed(spec.events), 60), cut(detail, 60)),
        Fact(
            view.label("n"),
            "Withheld" if size is None else f"{size:,}",
            cut(spec.about.period or "", 60),
        ),
        Fact("Plan", standing.status(subject)[0], standing.evidence_in_brief(subject)),
    ]
    use = cut(spec.about.intended_use or "", _LONGEST_USE)
    return Summary(kind, spec.title, long_date(subject.date), use, facts, headline)


def summary(view: ReportView) -> Summary:
    judged = verdicts.by_criterion(view, view.subject.criteria)
    page = title_block(view, "Validation report", verdicts.headline(judged))
    if original := verdicts.by_criterion(view, view.subject.original_criteria):
        page.originally = f"Under the plan as it stood before outcomes were read: {verdicts.tally(c.outcome for c in original)}."
    ranked = sorted(judged, key=lambda criterion: list(verdicts.WORDS).index(criterion.outcome))
    page.criteria = [_criterion(view, each) for each in sorted(ranked[:_MOST_CRITERIA])]
    if rest := ranked[_MOST_CRITERIA:]:
        page.other_criteria = f"Not listed here: {verdicts.tally(c.outcome for c in rest)}."
    lead = view.lead(_events(view)[0])
    page.figures, page.figures_of = list(_key_figures(view, lead)), view.forecast_name(lead)
    page.findings = list(_findings(view))
    page.caveats = [caveat for caveat in view.subject.caveats if caveat.major]
    _fit_to_page(page, view)
    return page


def _events(view: ReportView) -> list[str]:
    """Those that the model under validation predicts."""
    return [e for e in view.spec.events if view.spec.primary_model in view.spec.models_of(e)]


def _criterion(view: ReportView, judged: verdicts.Judged) -> Criterion:
    first = judged.verdicts[0]
    if len(judged.verdicts) > 1:
        result = verdicts.tally(verdict.verdict for verdict in judged.verdicts)
    else:
        cell = result_cell(view, first, view.spec.criteria[first.criterion - 1].limits)
        result = cell.reason or f"{cell.text} {cell.interval}".strip()
    requirement = cut(judged.requirement, 150)
    return Criterion(judged.number, requirement, result, verdicts.badge(judged.outcome))


def _key_figures(view: ReportView, key: Key) -> Iterator[Fact]:
    marks = {"observed": [], "predicted": [], "oe_ratio": [1], "calibration_slope": [1]}
    for metric in view.having(*marks, "auc", "gini"):
        row = view.table.get(metric, key)
        cell = view.cell(row, view.notation([row], marks.get(metric, [])))
        limits = cell.interval and f"95%{NBSP}CI {cell.interval[1:-1].replace(NBSP, ' ')}"
        yield Fact(cut(view.heading(row), 30), cell.text, cell.reason or limits)


def _findings(view: ReportView) -> Iterator[Finding]:
    events, title = _events(view), view.words.title
    for place, event in enumerate(events):
        key, later = view.lead(event), 10 * place
        named = f"{cut(event, 40)}: " * (len(events) > 1)

        def finding(
            topic: str, text: str, section: str, priority: int, named: str = named
        ) -> Finding:
            return Finding(named + (topic.lower() if named else topic), text, section, priority)

        level = sentences.joined(sentences.level(view, key), sentences.slope(view, key))
        yield finding("Calibration", level, "calibration", place)
        score = sentences.joined(
            sentences.ranking(view, key), sentences.difference(view, key, REFERENCE)
        )
        yield finding("Accuracy", score, "discrimination", 3 + later)
        if worst := sentences.worst_level(view, key):
            yield finding(title("subgroups").split()[-1].capitalize(), worst, "subgroups", later)
        rivals = view.forecasts(event)[1:]
        said = [
            sentences.difference(view, k, view.spec.primary_model) for k in rivals[:_MOST_RIVALS]
        ]
        if len(rivals) > _MOST_RIVALS:
            said.append(f"The report compares {counted(len(rivals) - _MOST_RIVALS, 'more model')}.")
        if said:
            yield finding("Other models", sentences.joined(*said), "discrimination", 5 + later)


def _lines(page: Summary, room: float) -> float:
    def taken(text: str, length: float) -> float:
        return float(-(-len(text) // (length * room)))

    return (
        2.1 * (taken(page.title, 44) - 1)
        + taken(page.use, 100)
        + taken(page.originally + page.other_criteria, _LINE_LENGTH)
        + sum(max(taken(c.requirement, 66), taken(c.result, 34)) + 0.45 for c in page.criteria)
        + sum(max(taken(f.text, 92), taken(f.topic, 14)) + 0.4 for f in page.findings)
        + sum(taken(c.title + c.message, _LINE_LENGTH) + 0.3 for c in page.caveats)
        + 5 * bool(page.figures)
    )


def _fit_to_page(page: Summary, view: ReportView) -> None:
    """Leave out the least needed until the rest fits. What goes is named in the closing line."""
    look = view.spec.report
    lines = _LINES - 3.7 * (look.paper == "letter" or look.fda) - 2 * bool(look.logo)
    events = len(view.spec.events)
    left_out: list[str] = []
    shown_before = len(page.findings)
    while _lines(page, 0.93 if look.fda else 1) > lines:
        last = max(page.findings, key=lambda finding: finding.priority)
        if last.priority >= 10:
            page.findings.remove(last)
        elif page.figures:
            page.figures = []
        elif last.priority > 1:
            page.findings.remove(last)
        elif len(page.caveats) > 1:
            left_out.insert(0, page.caveats.pop().title.lower())
        else:
            break
    is_partial = len(page.findings) < shown_before or len(_events(view)) < events
    page.closing = sentences.joined(
        f"Further main caveats: {', '.join(dict.fromkeys(left_out))}." if left_out else "",
        "The results hold for this population and period, and show no cause of any gap.",
        "The sections that follow have further findings." * is_partial,
    )
