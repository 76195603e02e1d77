"""The report's summary: all that a busy reader needs. The terminal, the email and the notebook
show the same."""

from collections.abc import Iterator
from dataclasses import replace

from reporter.report.page_one import CriterionLine, Fact, KeyMessage, Summary, title_block
from reporter.report.sections.front.acceptance import badge, in_brief
from reporter.report.sections.front.glance import glance
from reporter.report.sections.front.issues import decision, opinion
from reporter.report.sections.front.messages import conclusion, messages
from reporter.report.view import Key, ReportView, Role
from reporter.results.conclusions import binding
from reporter.wording import CI, NBSP, cut, joined, periods, subgroups
from reporter.wording import criteria as verdicts

_MOST_CRITERIA, _FEWEST_MESSAGES = 6, 3


def summaries(view: ReportView) -> list[Summary]:
    """The whole summary, then ever shorter versions for a page that cannot hold it."""
    whole = replace(in_words(view), glance=glance(view))
    if len(view.targets) == 1:  # with more, the numbers would not say whose they are
        whole.key_numbers = list(_key_numbers(view, view.leads[0]))
    return [replace(page, closing=_closing(view, page, whole)) for page in _shortened(whole)]


def in_words(view: ReportView, most_criteria: int | None = _MOST_CRITERIA) -> Summary:
    """The whole summary, without its picture."""
    subject = view.subject
    judged = verdicts.by_criterion(view, subject.criteria, view.spec)
    page = title_block(view, "Validation report", conclusion(view, verdicts.headline(judged)))
    blind = binding(subject.original_criteria)
    if original := verdicts.by_criterion(view, blind, subject.original_spec):
        tally = verdicts.tally(criterion.outcome for criterion in original)
        page.originally = f"Under the plan as it stood before outcomes were read: {tally}."
    ranked = sorted(judged, key=lambda c: (c.is_advisory, list(verdicts.SIGNS).index(c.light)))
    page.criteria = [_line(view, each) for each in sorted(ranked[:most_criteria])]
    if rest := ranked[len(page.criteria) :]:
        tally = verdicts.tally(c.light for c in rest if not c.is_advisory)
        advisory = sum(c.is_advisory for c in rest)
        unlisted = joined(tally, advisory and f"{advisory:,} advisory", by=", ")
        page.other_criteria = f"Not listed here: {unlisted}."
    if review := subject.review:
        page.period = cut(view.period_name(review.reported), 40)
        registered = periods.registration(subject, review.reported)
        page.facts.insert(0, Fact("Period", page.period, registered))
        page.changes = KeyMessage(*periods.changes(view, review), "periods/lights")
    page.decision = decision(view)
    page.opinion, page.findings = opinion(view), messages(view)
    page.caveats = [caveat for caveat in view.caveats if caveat.major]
    page.closing = _closing(view, page, page)
    return page


def _line(view: ReportView, judged: verdicts.Judged) -> CriterionLine:
    verdict = badge(judged.light, is_advisory=judged.is_advisory)
    asked = cut(judged.requirement, 200)
    return CriterionLine(judged.number, asked, in_brief(view, judged), verdict)


def _key_numbers(view: ReportView, key: Key) -> Iterator[Fact]:
    for metric in view.having(Role.KEY_NUMBERS):
        if not (view.table.find(metric, key) or view.table.find(metric, key.group)):
            continue
        row = view.table.get(metric, key)
        cell = view.cell(row, view.notation([row], [] if metric.mark is None else [metric.mark]))
        limits = cell.interval and f"{CI} {cell.interval[1:-1].replace(NBSP, ' ')}"
        yield Fact(cut(view.heading(row), 30), cell.text, cell.reason or limits)


def _shortened(page: Summary) -> Iterator[Summary]:
    """The page, and what is left each time that the least needed part is taken out."""
    yield page
    if page.key_numbers:
        yield (page := replace(page, key_numbers=[]))
    while len(page.findings) > _FEWEST_MESSAGES and not page.findings[-1].is_concern:
        yield (page := replace(page, findings=page.findings[:-1]))
    if page.glance:
        yield (page := replace(page, glance=None))
    while len(page.findings) > _FEWEST_MESSAGES:
        yield (page := replace(page, findings=page.findings[:-1]))
    while len(page.caveats) > 1:
        yield (page := replace(page, caveats=page.caveats[:-1]))
    while len(page.findings) > 1:
        yield (page := replace(page, findings=page.findings[:-1]))


def _closing(view: ReportView, page: Summary, whole: Summary) -> str:
    """It names each main caveat, and each subgroup with a gap, that the page leaves out."""
    caveats = dict.fromkeys(caveat.title.lower() for caveat in whole.caveats[len(page.caveats) :])
    left_out = whole.findings[len(page.findings) :]
    anchors = {message.anchor for message in left_out}
    names = dict.fromkeys(
        name
        for pool in view.calibrated_leads
        for name in subgroups.notable(view, pool)
        if view.anchor("subgroups", pool._replace(subgroup=name)) in anchors
    )
    is_partial = left_out or any(key.model != view.spec.primary_model for key in view.leads)
    return joined(
        f"Further main caveats: {', '.join(caveats)}." if caveats else "",
        f"There are also gaps by {', '.join(map(view.name, names))}." if names else "",
        "The full report has further findings." if is_partial else "",
        "This report measures gaps in this population and period; it cannot say what caused them.",
    )
