"""Criteria and verdicts in words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from reporter.results.assessment import Assessment
from reporter.results.conclusions import RULINGS, Light, Ruling, Verdict, light, worst
from reporter.results.metric import Role
from reporter.spec.analysis import Criterion
from reporter.spec.model import REFERENCE, TREAT_ALL, Spec
from reporter.wording.notation import plain
from reporter.wording.numbers import listed
from reporter.wording.voice import AnyVoice, Voice

WORDS = {ruling: ruling.replace("_", " ").capitalize() for ruling in RULINGS}
# From the worst. Each has a sign, so that it can be read without its colour.
SIGNS: dict[Light, str] = {
    "not_met": "×",
    "inconclusive": "?",
    "amber": "!",
    "not_rejected": "–",
    "met": "✓",
}
AMBER = "Amber: the criterion is passed, but its stricter amber limit is not."


def in_words(light: Light) -> str:
    return light.replace("_", " ")


def _rule(criterion: Criterion) -> str:
    low, high = (plain(limit or 0) for limit in criterion.limits)
    if criterion.within:
        return f"within {low} to {high}"
    return f"below {high}" if criterion.above is None else f"above {low}"


def requirement(voice: AnyVoice, criterion: Criterion, spec: Spec, each_bin: str = "") -> str:
    """Say what a criterion of `spec` asks, as in "O/E ratio within 0.8 to 1.25"."""
    rule, metric, name = _rule(criterion), voice.metric(criterion.metric), voice.name
    yardsticks = {REFERENCE: "the reference", TREAT_ALL: "flagging all"}
    if criterion.versus:
        versus = yardsticks.get(criterion.versus) or f"“{name(criterion.versus)}”"
        is_sign = not criterion.within and not any(criterion.limits) and criterion.watch is None
        rule = (
            f"{rule.split()[0]} that of {versus}" if is_sign else f"minus that of {versus}: {rule}"
        )
    if criterion.watch is not None:
        rule += f" (amber unless {_rule(criterion.watched)})"
    parts = [
        voice.label(metric),
        criterion.model and f"of “{name(criterion.model)}”",
        not criterion.model and criterion.versus == spec.primary_model and "of each later model",
        criterion.event and f"for {name(criterion.event)}",
        criterion.horizon and f"at horizon {criterion.horizon:,.12g}",
        criterion.threshold and f"at {100 * criterion.threshold:g}%",
        rule,
    ]
    if criterion.groups == "each":
        where = "" if Role.SUBGROUP_TESTS in metric.roles else "overall and "
        parts[-1] = f"{parts[-1]}, {where}in each subgroup"
    elif criterion.groups == "bins" and all(s.label != "bins" for s in spec.subgroups):
        parts[-1] = f"{parts[-1]}, in each {each_bin or 'bin or grade'}"
    elif criterion.groups != "overall":
        parts[-1] = f"{parts[-1]}, by {name(criterion.groups)}"
    return " ".join(str(part) for part in parts if part)


class Judged(NamedTuple):
    """One criterion's verdicts, taken together."""

    number: int
    requirement: str
    verdicts: list[Verdict]

    @property
    def outcome(self) -> Ruling:
        return worst(part.verdict for part in self.verdicts)

    @property
    def light(self) -> Light:
        return light(self.verdicts)


def by_criterion(voice: Voice[Assessment], verdicts: Sequence[Verdict], spec: Spec) -> list[Judged]:
    """Gather the verdicts on each criterion of `spec`."""
    parts = {number: list(group) for number, group in groupby(verdicts, lambda v: v.criterion)}
    return [Judged(n, _required(voice, spec.criteria[n - 1], spec), parts[n]) for n in parts]


def _required(voice: Voice[Assessment], criterion: Criterion, spec: Spec) -> str:
    is_graded = (criterion.model or spec.primary_model) in spec.grade_columns
    return requirement(voice, criterion, spec, "grade" if is_graded else "bin")


def tally(outcomes: Iterable[Light]) -> str:
    counts = Counter(outcomes)
    return ", ".join(f"{counts[o]:,} {in_words(o)}" for o in reversed(SIGNS) if counts[o])


def headline(criteria: Sequence[Judged]) -> str:
    if not criteria:
        return "The plan sets no acceptance criteria, so there is no verdict"
    if len(criteria) == 1:
        amber = ", but amber" if criteria[0].light == "amber" else ""
        return f"The one acceptance criterion is {in_words(criteria[0].outcome)}{amber}"
    counts = Counter(criterion.light for criterion in criteria)
    if len(counts) == 1:
        every = "Both" if len(criteria) == 2 else f"All {len(criteria):,}"
        return f"{every} acceptance criteria are {in_words(criteria[0].light)}"
    parts = [
        f"{counts[o]:,} {'is' if counts[o] == 1 else 'are'} {in_words(o)}"
        for o in SIGNS
        if counts[o]
    ]
    return f"Of {len(criteria):,} acceptance criteria, {listed(parts, most=len(parts))}"
