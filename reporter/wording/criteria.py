"""Criteria and verdicts in words."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from reporter.errors import suggestion
from reporter.results.assessment import Assessment
from reporter.results.conclusions import PASSING, RULINGS, Doubt, Ruling, Verdict, worst
from reporter.results.metric import Metric, Role
from reporter.spec.analysis import Criterion
from reporter.spec.model import REFERENCE, TREAT_ALL, Spec
from reporter.wording.notation import plain
from reporter.wording.numbers import listed
from reporter.wording.profiles import VOCABULARIES, Vocabulary
from reporter.wording.voice import Voice

WORDS = {ruling: ruling.replace("_", " ").capitalize() for ruling in RULINGS}
Light = Ruling | Literal["amber"]
# From the worst. Each has a sign, so that it can be read without its colour.
SIGNS: dict[Light, str] = {
    "not_met": "×",
    "inconclusive": "?",
    "amber": "!",
    "not_rejected": "–",
    "met": "✓",
}
AMBER = "Amber: the criterion is passed, but its stricter amber limit is not."
NO_REFERENCE = "the spec has no 'reference'. Add one"
NEEDS_GROUPS = "this compares a subgroup's levels. Add 'groups: each', or a subgroup"
NOTHING_FITS = "no model and event fit this criterion. Check 'model', 'versus' and 'event'"
_NOTES = {
    Doubt.NO_INTERVAL: "There is no interval to judge by",
    Doubt.NOT_REJECTED: "A test that fails to reject does not show that the model is right",
    Doubt.NO_UPPER_LIMIT: "The largest amounts are too extreme for an upper limit",
    Doubt.NO_EVENTS: "With no events, a prediction cannot be shown to be too low",
    Doubt.MANY_PARTS: "Outside the range, but by no more than chance gives among so many parts",
    Doubt.BLOCKED: "A main caveat puts these numbers in doubt",
    Doubt.TOO_FEW: "Too few cases or events for this interval to be trusted",
}


def needs_thresholds(criterion: Criterion) -> str:
    return f"'{criterion.metric}' needs 'thresholds' in the spec. Add them"


def unknown_metric(criterion: Criterion, names: Sequence[str]) -> str:
    return f"not a metric to judge in this plan. {suggestion(criterion.metric, names)}"


def does_not_apply(criterion: Criterion, given: str, allowed: Sequence[str]) -> str:
    advice = suggestion(given, allowed) if allowed else "Remove it"
    return f"'{given}' does not apply to {criterion.metric} here. {advice}"


def note(doubt: Doubt | None) -> str | None:
    return doubt and _NOTES[doubt]


def light(parts: Sequence[Verdict]) -> Light:
    ruling = worst(part.verdict for part in parts)
    return "amber" if ruling in PASSING and any(part.watch for part in parts) else ruling


def lights(verdicts: Iterable[Verdict]) -> dict[int, Light]:
    """By criterion."""
    return {n: light(list(parts)) for n, parts in groupby(verdicts, lambda v: v.criterion)}


def in_words(light: Light) -> str:
    return light.replace("_", " ")


def _rule(criterion: Criterion) -> str:
    low, high = (plain(limit or 0) for limit in criterion.limits)
    if criterion.within:
        return f"within {low} to {high}"
    return f"below {high}" if criterion.above is None else f"above {low}"


def requirement(
    criterion: Criterion,
    metric: Metric,
    words: Vocabulary = VOCABULARIES["general"],
    first_model: str | None = None,
    each_bin: str = "in each bin or grade",
) -> str:
    """Without `first_model`, a model named by `versus` is taken to be the first."""
    rule = _rule(criterion)
    yardsticks = {REFERENCE: "the reference", TREAT_ALL: "flagging all"}
    is_model = criterion.versus is not None and criterion.versus not in yardsticks
    is_between = is_model and first_model in (None, criterion.versus)
    if versus := criterion.versus and yardsticks.get(criterion.versus, f"“{criterion.versus}”"):
        is_sign = not criterion.within and not any(criterion.limits) and criterion.watch is None
        rule = (
            f"{rule.split()[0]} that of {versus}" if is_sign else f"minus that of {versus}: {rule}"
        )
    if criterion.watch is not None:
        rule += f" (amber unless {_rule(criterion.watched)})"
    parts = [
        words.label(metric),
        f"of “{criterion.model}”" if criterion.model else "of each later model" * is_between,
        criterion.event and f"for {criterion.event}",
        criterion.horizon and f"at horizon {criterion.horizon:,.12g}",
        criterion.threshold and f"at {100 * criterion.threshold:g}%",
        rule,
    ]
    if criterion.groups == "each":
        where = "" if Role.SUBGROUP_TESTS in metric.roles else "overall and "
        parts[-1] = f"{parts[-1]}, {where}in each subgroup"
    elif criterion.groups == "bins":
        parts[-1] = f"{parts[-1]}, {each_bin}"
    elif criterion.groups != "overall":
        parts[-1] = f"{parts[-1]}, by {criterion.groups}"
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
    """`spec` is the one that the verdicts are of."""
    parts = {number: list(group) for number, group in groupby(verdicts, lambda v: v.criterion)}
    return [Judged(n, _required(voice, spec.criteria[n - 1], spec), parts[n]) for n in parts]


def _required(voice: Voice[Assessment], criterion: Criterion, spec: Spec) -> str:
    is_graded = (criterion.model or spec.primary_model) in spec.grade_columns
    each_bin = f"in each {'grade' if is_graded else 'bin'}"
    if any(subgroup.label == criterion.groups for subgroup in spec.subgroups):
        each_bin = f"by {criterion.groups}"
    metric = voice.metric(criterion.metric)
    return requirement(criterion, metric, voice.words, spec.primary_model, each_bin)


def tally(outcomes: Iterable[Light]) -> str:
    counts = Counter(outcomes)
    return ", ".join(f"{counts[o]:,} {in_words(o)}" for o in reversed(SIGNS) if counts[o])


def headline(criteria: Sequence[Judged]) -> str:
    if not criteria:
        return "The plan sets no acceptance criteria, so there is no verdict"
    if len(criteria) == 1:
        amber = ", but amber" * (criteria[0].light == "amber")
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
