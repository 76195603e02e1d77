"""The findings as page one gives them: the faults by their impact, and the rest in brief."""

from collections.abc import Callable, Iterator

from reporter.report.page_one import KeyMessage
from reporter.report.view import Key, ReportView
from reporter.results.conclusions import Finding, Question
from reporter.spec.base import REFERENCE
from reporter.wording import (
    capital,
    claims,
    cut,
    drift,
    findings,
    joined,
    listed,
    periods,
    subgroups,
)
from reporter.wording.challengers import largest_change

_MOST_IN_BRIEF = 3  # other models, or other events
# Each one's topic, its words, and the section and part that bear it out.
_OF_THE_COHORT: dict[Question, tuple[str, Callable[[ReportView, Key], str], str, str]] = {
    "level": ("Overall", findings.level, "calibration", ""),
    "level_by_exposure": ("By exposure", findings.level_by_exposure, "calibration", "exposure"),
    "slope": ("Spread", findings.slope, "calibration", ""),
    "ranking": ("Ranking", findings.ranking, "discrimination", ""),
    "ranking_fell": ("Ranking", findings.auc_test, "discrimination", "fall"),
}


def messages(view: ReportView, lead: Key) -> list[KeyMessage]:
    """Findings that are told together have one message, which takes the place of the first."""
    told: dict[str, KeyMessage] = {}
    for finding in view.subject.findings:
        if finding.concern != "none" and (message := _fault(view, finding)):
            message.is_concern = finding.is_material
            told.setdefault(f"{message.topic} {message.text}", message)
    faults = list(told.values())
    material = [message for message in faults if message.is_concern]
    rest = (
        *_over_time(view, lead),
        *material[1:],
        *faults[len(material) :],
        *_unjudged(view, lead),
        *_comparisons(view, lead),
        *_other_events(view, lead),
    )
    return [*material[:1], *(message for message in rest if message.text)]


def _topic(view: ReportView, topic: str, key: Key) -> str:
    return joined(topic, len(view.targets) > 1 and cut(view.event_name(key), 30), by=", ")


def _fault(view: ReportView, finding: Finding) -> KeyMessage | None:
    key, pool, question = finding.key, finding.key.pool, finding.question

    def told(topic: str, text: str, section: str, part: str = "") -> KeyMessage:
        anchor = joined(view.anchor(section, key), part, by="/")
        return KeyMessage(_topic(view, topic, key), text, anchor)

    if question == "onset" and finding.is_material:
        claim = f"{findings.gap_claim(view, finding)} {claims.place(view, key)}"
        text = f"{capital(claim)} ({findings.evidence(view, findings.row_of(view, finding))})."
        return told(f"By {view.bin_word(key)}", text, "periods/groups")
    if finding.since:  # these are told with the periods
        return None
    if question == "level_across_periods":
        return told("Across periods", periods.across(view, pool), "periods/across")
    if question == "search_gap":
        return told("Found by search", findings.search_gap(view, finding), "search")
    if key.target not in view.targets:
        # Only each event's worst: neighbouring horizons tell the same story.
        earlier = (f for f in view.subject.findings if f.key.target not in view.targets)
        is_worst = finding == next(f for f in earlier if f.key.event == key.event)
        return told("Overall", findings.level(view, key), "horizons") if is_worst else None
    if key.subgroup:
        text = subgroups.subgroup(view, pool, key.subgroup, in_brief=True)
        return told(f"By {cut(view.variable(key.subgroup), 40)}", text, "subgroups")
    if key.versus:
        text = findings.comparison(view, pool, key.versus, in_brief=True)
        if key.model == view.spec.updated_model:
            return told("Update", text, "update")
        return told(
            "Reference" if key.versus == REFERENCE else "Challenger", text, "discrimination"
        )
    topic, tell, section, part = _OF_THE_COHORT[question]
    return told(topic, tell(view, pool), section, part)


def _over_time(view: ReportView, lead: Key) -> Iterator[KeyMessage]:
    if not (review := view.subject.review):
        return
    began, moved = drift.began(view, review), drift.population(view, review, lead)
    dated = (view.anchor("periods/groups", onset.key.pool) for onset in drift.onsets(view, review))
    anchors = [next(dated)] if began else []
    if moved:
        anchors += [
            view.anchor("stability/bins", lead),
            *(["stability/levels"] if view.protocol.levels else []),
        ]
    if anchors:
        yield KeyMessage("Over time", joined(began, moved), anchors[0], bool(began), anchors[1:])


def _unjudged(view: ReportView, lead: Key) -> Iterator[KeyMessage]:
    """Say why the overall gap does not count, where it has no answer or the cycle allows it."""
    gaps = findings.found(view, "level", lead)
    if any(gap.concern == "none" and gap.answer != "undecided" for gap in gaps):
        yield KeyMessage("Overall", findings.level(view, lead), view.anchor("calibration", lead))


def _comparisons(view: ReportView, lead: Key) -> Iterator[KeyMessage]:
    """Give a line to the reference, to each challenger and to the update, unless it is a fault."""
    first, updated = view.spec.primary_model, view.spec.updated_model
    others = [key for key in view.rankers(lead.target) if key.model not in (first, updated)]
    pairs = [(lead, REFERENCE), *((key, first) for key in others[:_MOST_IN_BRIEF])]
    pairs += [(lead._replace(model=updated), first)] if updated else []
    lines = {key: findings.comparison(view, key, versus, in_brief=True) for key, versus in pairs}
    faults = {f.key for f in view.subject.findings if f.concern != "none"}
    lines = {
        k: lines[k] for k, versus in pairs if lines[k] and k._replace(versus=versus) not in faults
    }
    sections = ("update" if key.model == updated else "discrimination" for key in lines)
    anchors = [view.anchor(section, lead) for section in dict.fromkeys(sections)]
    by_level = largest_change(view, lead)
    anchors += [view.anchor("subgroups/models", lead)] if by_level else []
    if anchors:
        yield KeyMessage(
            _topic(view, "Comparison", lead),
            joined(*lines.values(), by_level),
            anchors[0],
            further=anchors[1:],
        )


def _other_events(view: ReportView, lead: Key) -> Iterator[KeyMessage]:
    keys = [k for k in view.calibrated_leads if k.model == lead.model and k != lead]
    keys = [k for k in keys if all(f.concern == "none" for f in findings.found(view, "level", k))]
    if keys := keys[:_MOST_IN_BRIEF]:
        first, *further = (view.anchor("calibration", key) for key in keys)
        text = joined(*(findings.level_in_brief(view, key) for key in keys))
        yield KeyMessage(
            "Other outcomes" if further else "Other outcome", text, first, further=further
        )


def nothing_shown(view: ReportView, lead: Key, is_alone: bool) -> KeyMessage | None:
    """Gather in one sentence the questions on which nothing was shown."""
    places = {"level": "the overall level", "slope": "the calibration slope"}
    asked = [f for f in view.subject.findings if f.key.pool == lead and f.answer == "undecided"]
    quiet = [f for f in asked if f.question in places]
    rest = subgroups.the_rest(view, lead)
    if not (quiet or rest):
        return None
    anchors = [view.anchor("calibration", lead)] if quiet else []
    anchors += [view.anchor("subgroups", lead)] if rest else []
    said = joined(
        quiet and f"no fault is shown in {listed([places[f.question] for f in quiet], last='or')}",
        subgroups.unremarkable(view, lead),
        by=", and ",
    )
    opening = joined(
        any(f.among_many for f in quiet) and "allowing for the number of questions asked",
        said,
        by=", ",
    )
    text = joined(
        subgroups.may_differ(view, lead),
        said and f"{capital(opening)}; that does not rule out a gap.",
        subgroups.untested(view, lead),
    )
    return KeyMessage(
        _topic(view, "Findings" if is_alone else "Otherwise", lead),
        text,
        anchors[0],
        further=anchors[1:],
    )
