"""The rules that raise caveats. Their sentences are in `reporter.wording.caveats`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from reporter.analysis.computing.computed import Computed
from reporter.analysis.rows import AnalysedRows
from reporter.results.assessment import Assessment, Subject
from reporter.results.conclusions import Caveat, Facts, Topic
from reporter.results.key import Key


@dataclass(frozen=True, repr=False)
class Evidence(Assessment):
    """What a rule looks at. Anything may trigger it, but its facts come from `table` and `flow`."""

    computed: Computed
    rows: AnalysedRows


class Block(NamedTuple):
    """The results on which no criterion may pass: those of some models or, with none, all."""

    models: frozenset[str | None] = frozenset()

    def __call__(self, key: Key) -> bool:
        return not self.models or not self.models.isdisjoint([key.model, key.versus])


class Raised(NamedTuple):
    facts: Facts
    major: bool = False
    blocks: Block | None = None
    from_rows: Facts | None = None  # further facts, which are left out if anything is withheld


# A rule is asked about the whole cohort (None) and, if it says so, about each subgroup.
# One on the topic `plan` is given the Assessment, and any other Evidence.
_Trigger = TypeVar("_Trigger", bound=Callable[[Any, str | None], Raised | None])


class Rule(NamedTuple):
    code: str
    topic: Topic
    by_subgroup: bool
    can_block: bool
    trigger: Callable[[Any, str | None], Raised | None]


RULES: list[Rule] = []
_Place = tuple[Rule, str | None]  # with the subgroup that it is asked about


def rule(
    topic: Topic, by_subgroup: bool = False, can_block: bool = False
) -> Callable[[_Trigger], _Trigger]:
    def register(trigger: _Trigger) -> _Trigger:
        RULES.append(Rule(trigger.__name__, topic, by_subgroup, can_block, trigger))
        return trigger

    return register


def data_caveats(
    whole: Assessment, shown: Assessment, computed: Computed, rows: AnalysedRows, in_full: bool
) -> tuple[tuple[Caveat, ...], list[Block]]:
    """The caveats and what they block. All the numbers trigger them; `shown` gives their facts.

    Unless `in_full`, only the rules that can block a verdict are asked.
    """
    rules = [rule for rule in RULES if rule.topic != "plan" and (in_full or rule.can_block)]
    found = _raised(Evidence(**vars(whole), computed=computed, rows=rows), rules)
    facts: dict[_Place, Facts] = {at: r.facts | (r.from_rows or {}) for at, r in found.items()}
    if shown is not whole:
        public = _raised(Evidence(**vars(shown), computed=computed, rows=rows), rules)
        facts = {at: raised.facts for at, raised in public.items()}
    caveats = tuple(_caveat(at, raised.major, facts.get(at)) for at, raised in found.items())
    assert all(rule.can_block for (rule, _), raised in found.items() if raised.blocks)
    return caveats, [raised.blocks for raised in found.values() if raised.blocks]


def all_caveats(assessment: Assessment) -> tuple[Caveat, ...]:
    """The data's caveats and the history's: one for each code and subgroup, the major first."""
    found = _raised(assessment, [rule for rule in RULES if rule.topic == "plan"])
    from_history = (_caveat(at, raised.major, raised.facts) for at, raised in found.items())
    from_data = (caveat for caveat in assessment.caveats if caveat.topic != "plan")
    return tuple(sorted((*from_history, *from_data), key=lambda caveat: not caveat.major))


def _raised(subject: Subject, rules: list[Rule]) -> dict[_Place, Raised]:
    return {
        (each, subgroup): raised
        for each in rules
        for subgroup in [None, *(subject.protocol.levels if each.by_subgroup else ())]
        if (raised := each.trigger(subject, subgroup))
    }


def _caveat(place: _Place, is_major: bool, facts: Facts | None) -> Caveat:
    rule, subgroup = place
    topic = "subgroups" if subgroup else rule.topic
    return Caveat(rule.code, subgroup, "", "", topic, is_major, facts)


def groups(subject: Subject, subgroup: str | None, key: Key) -> list[Key]:
    return subject.levels(subgroup, key) if subgroup else [key]


def tries_with(subject: Subject, key: Key) -> int:
    """The forecasts that share a significance level with this one. The first model's stand apart,
    so that adding a challenger cannot take away a warning about it."""
    first = subject.spec.primary_model
    return sum((other.model == first) == (key.model == first) for other in subject.forecasts)
