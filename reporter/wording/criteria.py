"""Criteria and verdicts in words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from reporter.results.assessment import Assessment
from reporter.results.conclusions import LIGHTS, RULINGS, Light, Ruling, Verdict, light, worst
from reporter.results.metric import Role
from reporter.spec.analysis import Criterion
from reporter.spec.base import REFERENCE, TREAT_ALL
from reporter.spec.model import Spec
from reporter.wording import is_or_are, joined, listed, listed_in_full, plain
from reporter.wording.voice import AnyVoice, Voice

WORDS = {ruling: ruling.replace("_", " ").capitalize() for ruling in RULINGS}
# Each has a sign, so that it can be read without its colour.
SIGNS: dict[Light, str] = {
    "not_met": "×",
    "inconclusive": "?",
    "amber": "!",
    "not_rejected": "–",
    "met": "✓",
}
RULE = (
    "A criterion is met when the whole 95% interval lies inside its range, and not met when the "
    "whole interval lies outside, even after allowing for the number of its parts. Otherwise it is "
    "inconclusive: too little data is never a pass."
)
TEST_RULE = "A test is not met or not rejected; not rejected does not show that the model is right."
AMBER = "Amber: the criterion is passed, but its stricter amber limit is not."
ADVISORY = "An advisory criterion is judged and shown, but counts in no tally."


def in_words(light: Light) -> str:
    return light.replace("_", " ")


def _rule(criterion: Criterion) -> str:
    low, high = (plain(limit or 0) for limit in criterion.limits)
    if criterion.within:
        return f"within {low} to {high}"
    return f"below {high}" if criterion.above is None else f"above {low}"


def yardstick(voice: AnyVoice, versus: str) -> str:
    named = {REFERENCE: "the reference", TREAT_ALL: "flagging all"}
    return named.get(versus) or f"“{voice.name(versus)}”"


def _thresholds(voice: AnyVoice, criterion: Criterion, spec: Spec) -> str:
    """Name the thresholds at which a measure of decisions is judged."""
    roles = {Role.BENEFIT, Role.RATES, Role.DECISION_COUNTS}
    if roles.isdisjoint(voice.metric(criterion.metric).roles):
        return ""
    targets = (t for t in spec.targets if criterion.event in (None, t.event))
    planned = {
        n for t in targets if criterion.horizon in (None, t.horizon) for n in spec.thresholds_for(t)
    }
    own = [
        f"{100 * n:g}%" for n in sorted({criterion.threshold} if criterion.threshold else planned)
    ]
    return f"at {listed(own)}" if own else ""


def requirement(voice: AnyVoice, criterion: Criterion, spec: Spec, each_bin: str = "") -> str:
    """Say what a criterion of `spec` asks, as in "O/E ratio within 0.8 to 1.25"."""
    rule, metric, name = _rule(criterion), voice.metric(criterion.metric), voice.name
    if criterion.versus:
        versus = yardstick(voice, criterion.versus)
        is_sign = not criterion.within and not any(criterion.limits) and criterion.watch is None
        side = rule.split()[0]
        rule = f"{side} that of {versus}" if is_sign else f"minus that of {versus}: {rule}"
    if criterion.watch is not None:
        rule += f" (amber unless {_rule(criterion.watched)})"
    where = f"by {voice.variable(criterion.groups)}" if criterion.groups != "overall" else ""
    if criterion.groups == "each":
        where = joined(
            Role.SUBGROUP_TESTS not in metric.roles and "overall and", "in each subgroup"
        )
    elif criterion.groups == "bins" and all(s.label != "bins" for s in spec.subgroups):
        where = f"in each {each_bin or 'bin or grade'}"
    return joined(
        voice.label(metric),
        criterion.model and f"of “{name(criterion.model)}”",
        not criterion.model and criterion.versus == spec.primary_model and "of each later model",
        criterion.event and f"for {name(criterion.event)}",
        criterion.horizon and f"at {voice.time_in_words(criterion.horizon)}",
        _thresholds(voice, criterion, spec),
        joined(rule, where, by=", "),
    )


def all_periods(voice: Voice[Assessment]) -> str:
    """Say which periods a result across them covers."""
    first = voice.subject.review.since_version[0] if voice.subject.review else None
    if first and first.version:
        return f"the periods from {voice.period_name(first.name)}"
    return "all periods"


def titled(criterion: Criterion, asked: str) -> str:
    """Set a criterion's name and source around what it asks, and say if it is advisory."""
    about = joined(criterion.advisory and "advisory", criterion.source, by="; ")
    name = criterion.name and f"{criterion.name}:"
    return joined(name, asked, about and f"({about})")


def called(spec: Spec, *numbers: int) -> str:
    """Refer to criteria within a sentence, as in "criterion 2" or "criteria “Grades” and 3"."""
    names = [spec.criteria[number - 1].name for number in numbers]
    each = [f"“{name}”" if name else str(n) for n, name in zip(numbers, names, strict=True)]
    return f"{'criteria' if numbers[1:] else 'criterion'} {listed(each)}"


class Judged(NamedTuple):
    """One criterion's verdicts, taken together."""

    number: int
    requirement: str  # with any name and source
    verdicts: list[Verdict]

    @property
    def is_advisory(self) -> bool:
        return bool(self.verdicts[0].advisory)

    @property
    def outcome(self) -> Ruling:
        return worst(part.verdict for part in self.verdicts)

    @property
    def light(self) -> Light:
        return light(self.verdicts)


def by_criterion(voice: Voice[Assessment], verdicts: Sequence[Verdict], spec: Spec) -> list[Judged]:
    """Gather the verdicts on each criterion of `spec`."""
    judged = []
    for number, parts in groupby(verdicts, lambda verdict: verdict.criterion):
        criterion = spec.criteria[number - 1]
        each_bin = (
            "grade" if (criterion.model or spec.primary_model) in spec.grade_columns else "bin"
        )
        asked = requirement(voice, criterion, spec, each_bin)
        judged.append(Judged(number, titled(criterion, asked), list(parts)))
    return judged


def tally(outcomes: Iterable[Light]) -> str:
    counts = Counter(outcomes)
    return ", ".join(f"{counts[o]:,} {in_words(o)}" for o in reversed(LIGHTS) if counts[o])


def headline(judged: Sequence[Judged]) -> str:
    if not (criteria := [each for each in judged if not each.is_advisory]):
        which = "only advisory" if judged else "no acceptance"
        return f"The plan sets {which} criteria, so there is no verdict"
    if len(criteria) == 1:
        amber = ", but amber" if criteria[0].light == "amber" else ""
        return f"The one acceptance criterion is {in_words(criteria[0].outcome)}{amber}"
    counts = Counter(criterion.light for criterion in criteria)
    if len(counts) == 1:
        every = "Both" if len(criteria) == 2 else f"All {len(criteria):,}"
        return f"{every} acceptance criteria are {in_words(criteria[0].light)}"
    found = [(counts[light], in_words(light)) for light in LIGHTS if counts[light]]
    parts = [f"{count:,} {is_or_are(count)} {word}" for count, word in found]
    return f"Of {len(criteria):,} acceptance criteria, {listed_in_full(parts)}"
