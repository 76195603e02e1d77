"""The report's summary: all that a busy reader needs. The terminal, the email and the notebook
show the same."""

from collections.abc import Sequence
from dataclasses import replace

from reporter.report.page_one import CriterionLine, Fact, KeyMessage, Summary, title_block
from reporter.report.sections.front.acceptance import badge, in_brief
from reporter.report.sections.front.glance import glance, key_numbers, numbers_note
from reporter.report.sections.front.headline import focus, headline
from reporter.report.sections.front.issues import SHORT_OPINION, decision, opinion
from reporter.report.sections.front.messages import messages, nothing_shown
from reporter.report.view import ReportView
from reporter.results.conclusions import LIGHTS, Caveat, binding
from reporter.wording import criteria as verdicts
from reporter.wording import cut, inline, joined, listed, periods

_MOST_CRITERIA, _MOST_FINDINGS, _LONGEST_RESULT = 6, 5, 260
_LIGHTS = "periods/lights"
# What a page that is too full keeps, in turn: criteria, findings and main caveats.
_ROOMS = (
    (6, 4, 9),
    (6, 4, 2),
    (6, 3, 2),
    (6, 3, 1),
    (4, 3, 1),
    (3, 3, 1),
    (3, 3, 0),
    (3, 2, 0),
    (2, 1, 0),
    (1, 0, 0),
)


def summaries(view: ReportView) -> list[Summary]:
    """The summary, then ever shorter ones for a page that cannot hold it. All keep the picture."""
    page = replace(_unabridged(view), glance=glance(view, focus(view)))
    pages = [
        _abridged(view, page, *room) for room in ((_MOST_CRITERIA, _MOST_FINDINGS, None), *_ROOMS)
    ]
    pages.append(last := replace(pages[-1], use=""))
    if last.opinion:
        short = replace(last.opinion, text=cut(last.opinion.text, SHORT_OPINION))
        pages.append(replace(last, opinion=short))
    return [each for each, before in zip(pages, [None, *pages], strict=False) if each != before]


def in_words(view: ReportView, most_criteria: int | None = _MOST_CRITERIA) -> Summary:
    """The summary, without its picture."""
    return _abridged(view, _unabridged(view), most_criteria, _MOST_FINDINGS, None)


def _unabridged(view: ReportView) -> Summary:
    subject, lead = view.subject, focus(view)
    page = title_block(view, "Validation report", headline(view))
    blind = binding(subject.original_criteria)
    if original := verdicts.by_criterion(view, blind, subject.original_spec):
        tally = verdicts.tally(criterion.outcome for criterion in original)
        page.originally = f"Under the plan as it stood before outcomes were read: {tally}."
    if review := subject.review:
        page.period = cut(view.period_name(review.reported), 40)
        registered = periods.registration(subject, review.reported)
        if (first := review.since_version[0]).version:
            model, since = page.facts[0], f"New version from {view.period_name(first.name)}"
            page.facts[0] = model._replace(detail=joined(since, model.detail, by=". "))
        page.facts.insert(0, Fact("Period", page.period, registered))
        page.changes = KeyMessage(
            *periods.changes(view, review), _LIGHTS, further=["periods/results"]
        )
    page.decision = decision(view)
    page.opinion, page.findings = opinion(view), messages(view, lead)
    page.key_numbers, page.numbers_note = list(key_numbers(view, lead)), numbers_note(view, lead)
    is_told = any(finding.question == "search_gap" for finding in subject.findings)
    main = (caveat for caveat in view.caveats if caveat.major)
    page.caveats = [c for c in main if not (is_told and c.code == "unplanned_gap")]
    return page


def _abridged(
    view: ReportView, whole: Summary, criteria: int | None, findings: int, caveats: int | None
) -> Summary:
    """Keep so many of each. What changed since the last period counts as a finding."""
    page = replace(
        whole, caveats=whole.caveats[:caveats], changes=whole.changes if findings > 1 else None
    )
    page.criteria, page.other_criteria = _scorecard(view, criteria)
    room, concerns = findings - bool(page.changes), sum(f.is_concern for f in whole.findings)
    quiet = (
        nothing_shown(view, focus(view), not whole.findings) if room > max(concerns, 1) else None
    )
    kept = whole.findings[: room - bool(quiet)]
    page.findings = [*kept, *filter(None, [quiet])]
    left_out = [message for message in whole.messages if message not in page.messages]
    page.closing = _closing(view, left_out, whole.caveats[len(page.caveats) :])
    return page


def _scorecard(view: ReportView, most: int | None) -> tuple[list[CriterionLine], str]:
    """Give a line to each of the worst criteria, and a sentence to the rest."""
    judged = verdicts.by_criterion(view, view.subject.criteria, view.spec)
    ranked = sorted(judged, key=lambda c: (c.is_advisory, LIGHTS.index(c.light)))
    lines = [_line(view, each) for each in sorted(ranked[:most])]
    rest = ranked[len(lines) :]
    advisory = sum(c.is_advisory for c in rest)
    tally = verdicts.tally(c.light for c in rest if not c.is_advisory)
    unlisted = joined(tally, advisory and f"{advisory:,} advisory", by=", ")
    return lines, joined(
        all(c.is_advisory for c in judged) and f"{verdicts.headline(judged)}.",
        unlisted and f"Not listed here: {unlisted}.",
    )


def _line(view: ReportView, judged: verdicts.Judged) -> CriterionLine:
    verdict = badge(judged.light, is_advisory=judged.is_advisory)
    asked = cut(judged.requirement, 200)
    result = cut(in_brief(view, judged), _LONGEST_RESULT)
    if judged.light == "not_met" and judged.verdicts[0].row.metric == "jeffreys_p":
        events = "defaults" if view.spec.profile == "credit" else "events"
        result = f"{result.removesuffix('.')}. The test takes {events} as independent."
    return CriterionLine(judged.number, asked, result, verdict)


def _closing(view: ReportView, findings: Sequence[KeyMessage], caveats: Sequence[Caveat]) -> str:
    """Name each main caveat and each fault that the page leaves out."""
    titles = dict.fromkeys(caveat.title.lower() for caveat in caveats)
    topics = dict.fromkeys(inline(message.topic) for message in findings if message.is_concern)
    is_cut = any(message.anchor == _LIGHTS for message in findings)
    is_partial = any(key.model != view.spec.primary_model for key in view.leads)
    return joined(
        topics and f"Further findings against the model: {listed(list(topics), '; ', most=4)}.",
        is_cut and f"For what changed, see “{view.title('periods')}”.",
        titles and f"Further main caveats: {', '.join(titles)}.",
        is_partial and "The full report has further outcomes.",
        "This report measures gaps in this population and period; it cannot say what caused them.",
    )
