"""The findings as page one gives them: a conclusion, and messages in the findings' order."""

from collections.abc import Callable

from reporter.report.page_one import KeyMessage
from reporter.report.view import Key, ReportView
from reporter.results.conclusions import Finding, Question
from reporter.spec.model import REFERENCE
from reporter.wording import capital, cut, findings, periods, subgroups

# Each finding in a clause without numbers, for the conclusion.
_CLAIMS: dict[Question, Callable[[ReportView, Finding], str]] = {
    "level": findings.gap_claim,
    "slope": findings.slope_claim,
    "levels_differ": subgroups.claim,
    "level_gap": subgroups.claim,
    "score": findings.comparison_claim,
    "ranking": findings.comparison_claim,
    "ranking_fell": lambda view, _: f"{view.terms.tested_auc} is below that at initial validation",
    "level_by_exposure": findings.gap_claim,
    "level_across_periods": findings.gap_claim,
    "level_changed": periods.change_claim,
    "ranking_changed": periods.change_claim,
}
_LONGEST_CLAIM = 170


def conclusion(view: ReportView, verdict: str) -> str:
    """One sentence: the criteria's `verdict`, and the finding that matters most."""
    if not (claim := chief_claim(view)):
        return f"{verdict}."
    if not view.subject.criteria:
        return f"{capital(claim)}; the plan sets no acceptance criteria."
    return f"{verdict}; {claim}."


def chief_claim(view: ReportView) -> str:
    ranked, words, first = view.subject.findings, view.words, view.spec.primary_model
    if any(caveat.code == "implausible_scale" for caveat in view.subject.caveats):
        return "the units need checking"
    inverted = (c for c in view.subject.caveats if c.code == "inverted_ranking" and c.major)
    if any(key.model == first for c in inverted if c.facts for key in c.facts["keys"]):
        return "higher predictions go with lower outcomes, so their direction needs checking"
    if top := next((f for f in ranked if f.concern != "none" and f.question in _CLAIMS), None):
        return cut(_CLAIMS[top.question](view, top), _LONGEST_CLAIM)
    if {f.answer for f in ranked if f.question == "level" and f.key.model == first} == {
        "undecided"
    }:
        return f"the overall gap between {words.observed} and {words.predicted} could be chance"
    return ""


def messages(view: ReportView) -> list[KeyMessage]:
    """Findings that are told together have one message, which takes the place of the first."""
    told: dict[str, KeyMessage] = {}
    for finding in view.subject.findings:
        if (message := _message(view, finding)) and message.text:
            message.is_concern = finding.concern != "none"
            if len(view.targets) > 1 and finding.key.event:
                message.topic += f", {cut(view.name(finding.key.event), 30)}"
            told.setdefault(message.text, message)
    return list(told.values())


def _message(view: ReportView, finding: Finding) -> KeyMessage | None:
    key, pool, first = finding.key, finding.key.pool, view.spec.primary_model

    def told(topic: str, text: str, section: str, about: Key = pool) -> KeyMessage:
        return KeyMessage(topic, text, view.anchor(section, about))

    if finding.since:  # the page opens with these
        return None
    if finding.question == "level_across_periods":
        text = periods.across(view, pool) if finding.concern != "none" else ""
        return KeyMessage("All periods", text, "periods/across")
    if key.versus == first:
        return told("Other model", findings.comparison(view, pool, first), "discrimination")
    if key.model != first:
        return None
    if key.target not in view.targets:
        # Only each event's worst: neighbouring horizons tell the same story.
        earlier = (f for f in view.subject.findings if f.key.target not in view.targets)
        if finding.concern == "none" or finding != next(
            f for f in earlier if f.key.event == key.event
        ):
            return None
        return told("Calibration", findings.level(view, key), "horizons", key)
    if finding.question in ("level", "level_by_exposure", "slope"):
        return told("Calibration", findings.calibration(view, pool), "calibration")
    if finding.question in ("score", "ranking", "ranking_fell") and key.versus in (None, REFERENCE):
        return told("Accuracy", findings.discrimination(view, pool), "discrimination")
    if key.subgroup in subgroups.notable(view, pool):
        return told(
            "Subgroups", subgroups.subgroup(view, pool, str(key.subgroup)), "subgroups", key
        )
    return told("Subgroups", subgroups.the_rest(view, pool), "subgroups") if key.subgroup else None
