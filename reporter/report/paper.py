"""One paper for a committee over many reports, worst first. It repeats them, and judges nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from reporter.report import blocks
from reporter.report.blocks import Block, Chapter, PrintedTable, TableCell, Text
from reporter.report.document import Outline
from reporter.report.look import logo_url
from reporter.report.page_one import Scorecard, Summary
from reporter.report.sections.front.acceptance import badge
from reporter.report.sections.front.messages import chief_claim
from reporter.report.sections.front.summary import in_words
from reporter.report.sections.groups import over_time
from reporter.report.view import Blocks, ReportView, Role
from reporter.results.assessment import Assessment
from reporter.results.conclusions import CONCERNS, PASSING, Light, lights
from reporter.spec.presentation import Look
from reporter.wording import capital, counted, criteria, cut, inline, joined, listed, long_date
from reporter.wording.lock_status import is_doubtful, status
from reporter.wording.periods import trend

TITLE = "Model validation: summary for the committee"
_MOST_LIGHTS, _MOST_PERIODS, _MOST_FINDINGS = 12, 4, 3
_SHARED = ("organisation", "colour", "paper", "sign_off")
_PASSED = "every criterion met or not rejected"
# From the worst, each with what the headline says of one report and of several.
_STANDINGS: dict[Light | str, tuple[str, str]] = {
    "failed": ("fails verification", "fail verification"),
    "not_met": ("has a criterion that is not met", "have a criterion that is not met"),
    "inconclusive": ("has an inconclusive criterion", "have an inconclusive criterion"),
    "amber": ("is amber", "are amber"),
    "unjudged": ("has no criteria", "have no criteria"),
    "not_rejected": (f"has {_PASSED}", f"have {_PASSED}"),
    "met": ("meets every criterion", "meet every criterion"),
}
_READING = {
    "Verification": "Each report’s files match its manifest, and its spec, history and results "
    "agree. No number was recomputed from the data, and no timestamp was checked: “reporter "
    "verify” can do both. Compare each seal with the one that its author quotes.",
    "Verdicts": joined(criteria.RULE, criteria.TEST_RULE, criteria.AMBER),
    "Order": "Reports that fail verification come first, and the rest by their worst verdict, "
    "counting those from before any late amendment. Each has its own criteria, so the order "
    "does not compare the models.",
    "Measures": "O/E, or A/E, is the observed outcome ÷ the predicted one: above 1, the model "
    "underpredicts. The AUC and the Gini measure ranking: higher is better.",
    "Trend": "A measure is said to have changed only where its two 95% intervals (CI) do not "
    f"overlap. {over_time.PSI_MEANS}",
}


class Verified(NamedTuple):
    assessment: Assessment
    seal: str


class Failed(NamedTuple):
    """A report that fails verification, of which only the title is repeated."""

    title: str
    faults: Sequence[str]


class Line(NamedTuple):
    """A report's row in the overview."""

    name: str
    verdict: TableCell
    criteria: str = ""
    plan: TableCell = TableCell("")
    trend: str = ""
    finding: str = ""


class _Item(NamedTuple):
    standing: Light | str
    order: tuple[float, ...]  # among those of the same standing
    line: Line
    account: list[Block]


@dataclass
class Paper(Outline):
    time: str | None
    logo: str | None
    lines: list[Line]


def paper(reports: Sequence[Verified | Failed], title: str | None = None) -> Paper:
    items = [_failed(each) if isinstance(each, Failed) else _verified(each) for each in reports]
    items.sort(key=lambda item: (list(_STANDINGS).index(item.standing), item.order))
    sound = [each.assessment for each in reports if isinstance(each, Verified)]
    time = max(filter(None, (assessment.date for assessment in sound)), default=None)
    page = Summary("Committee paper", title or TITLE, long_date(time), "", [], _headline(items))
    lines = [item.line for item in items]
    reading: list[Block] = [Text(_READING[lead], f"{lead}.", "small_print") for lead in _READING]
    roles = _shared_look(sound).sign_off
    chapters = [
        Chapter("overview", "Overview", [_overview(lines)]),
        *(Chapter(f"report-{n}", i.line.name, i.account) for n, i in enumerate(items, 1)),
        *([Chapter("sign_off", "Sign-off", [blocks.SignOff(roles)])] if roles else []),
        Chapter("reading", "How to read this paper", reading, is_appendix=True),
    ]
    logos = {logo_url(assessment.spec) for assessment in sound}
    logo = logos.pop() if len(logos) == 1 else None
    return Paper("summary", _shared_look(sound), [page], chapters, time, logo, lines)


def _shared_look(reports: Sequence[Assessment]) -> Look:
    """Take the look that the reports agree on, with every one's confidentiality line."""
    looks = [report.spec.report for report in reports]
    values = {key: {getattr(look, key) for look in looks} for key in _SHARED}
    shared = {key: found.pop() for key, found in values.items() if len(found) == 1}
    marks = dict.fromkeys(filter(None, (look.confidentiality for look in looks)))
    return Look().model_copy(update=shared | {"confidentiality": "; ".join(marks) or None})


def _headline(items: Sequence[_Item]) -> str:
    counts = Counter(item.standing for item in items)
    parts = [f"{counts[s]:,} {said[counts[s] > 1]}" for s, said in _STANDINGS.items() if counts[s]]
    doubtful = sum(item.line.plan.is_warning for item in items)
    return joined(
        f"Of {counted(len(items), 'report')}, {listed(parts, most=len(parts))}.",
        doubtful and f"{doubtful:,} {'are' if doubtful > 1 else 'is'} not wholly prespecified.",
    )


def _overview(lines: Sequence[Line]) -> PrintedTable:
    headings = ("Report", "Worst verdict", "Criteria", "Plan", "Chief finding and trend")
    rows = []
    for number, (name, verdict, tally, plan, moved, finding) in enumerate(lines, 1):
        linked = TableCell(cut(name, 110), link=f"report-{number}")
        rows.append((linked, verdict, tally, plan, joined(finding, moved, by="\n")))
    note = "Each report passed verification unless it is marked. Only a periodic one has a trend."
    return PrintedTable.of_texts("The reports, worst first", headings, rows, note)


def _failed(report: Failed) -> _Item:
    warning = "Its files do not pass their checks. Do not rely on it."
    line = Line(report.title, TableCell("Not verified", outcome="not_met"), finding=warning)
    faults = listed(report.faults, "; ")
    text = f"{warning} None of its results is repeated here. The faults: {faults}."
    return _Item("failed", (), line, [Text(text, lead="Fails verification.")])


def _verified(report: Verified) -> _Item:
    assessment = report.assessment
    if assessment.review and assessment.status != "exploratory":
        # Release 0.2.0 stored earlier periods' verdicts as the plan in force gave them.
        assessment = replace(assessment, review=assessment.review.as_first_judged(assessment.lock))
    view = ReportView(assessment)
    page, review = in_words(view, most_criteria=None), assessment.review
    own = list(lights(assessment.criteria).values())
    # A late amendment must not lift a report out of the committee's sight.
    original = list(lights(assessment.original_criteria).values())
    worst = min([*own, *original], key=list(criteria.SIGNS).index, default=None)
    tally = criteria.tally(own)
    if original:
        tally = f"{tally or 'None'}; before the amendment, {criteria.tally(original)}"
    doubtful = is_doubtful(assessment)
    claim = capital(chief_claim(view) or "no finding counts against the model")
    line = Line(
        joined(page.title, page.period, by=", "),
        badge(worst) if worst else TableCell("No criteria"),
        tally,
        TableCell(status(assessment)[0], is_warning=doubtful),
        trend(view, review) if review else "",
        joined(f"{claim}.", page.caveats and f"{counted(len(page.caveats), 'main caveat')}."),
    )
    concern = min((CONCERNS.index(f.concern) for f in assessment.findings), default=len(CONCERNS))
    failures = 0 if worst is None or worst in PASSING else own.count(worst)
    account = list(_account(view, page, report.seal))
    return _Item(worst or "unjudged", (-failures, -doubtful, concern), line, account)


def _account(view: ReportView, page: Summary, seal: str) -> Blocks:
    yield Text(page.originally, lead=page.headline)
    built = f"Built by reporter {view.subject.provenance['versions']['reporter']}."
    facts = (joined(f"{f.name}: {f.value}", f.detail and f"({f.detail})") for f in page.facts)
    yield Text(f"{'. '.join([*facts, f'Report of {page.date}'])}. {built}", role="small_print")
    if page.changes:
        yield Text(page.changes.text, lead=f"{page.changes.topic}.")
    if page.criteria:
        yield Scorecard(page.criteria).table("Criteria")
    if (review := view.subject.review) and len(review.periods) > 1:
        yield from over_time.lights_table(view, review.periods[-_MOST_LIGHTS:])
        metrics = view.having(Role.COUNTS, Role.RATIO, Role.RANKING, Role.SHIFT)
        shown = over_time.recent(review, _MOST_PERIODS)
        yield over_time.by_period(view, shown, view.leads[0], "Recent periods", metrics)
    concerns = [finding for finding in page.findings if finding.is_concern]
    for finding in concerns[:_MOST_FINDINGS] or page.findings[:1]:
        yield Text(finding.text, lead=f"{finding.topic}.")
    if topics := dict.fromkeys(inline(finding.topic) for finding in concerns[_MOST_FINDINGS:]):
        yield Text(f"The report has further findings against the model: {'; '.join(topics)}.")
    for caveat in page.caveats:
        yield Text(
            caveat.message, f"Main caveat: {inline(blocks.caveat_title(caveat))}.", "small_print"
        )
    if opinion := page.opinion:
        yield Text(joined(opinion.text, opinion.issues), "Author’s opinion.", "commentary")
    yield blocks.Facts([("Verified, with the seal", seal)], "hashes")
