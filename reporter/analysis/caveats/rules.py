"""The rules that raise caveats. Their sentences are in `reporter.wording.caveats`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from reporter.analysis.computed import Computed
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


# A rule is asked about the whole cohort (None) and, if it says so, about each subgroup.
# One on the topic `plan` is given a Subject, and any other Evidence.
_Trigger = TypeVar("_Trigger", bound=Callable[[Any, str | None], Raised | None])


class Rule(NamedTuple):
    code: str
    topic: Topic
    by_subgroup: bool
    trigger: Callable[[Any, str | None], Raised | None]
    is_about_privacy: bool


RULES: list[Rule] = []


def rule(
    topic: Topic, by_subgroup: bool = False, is_about_privacy: bool = False
) -> Callable[[_Trigger], _Trigger]:
    def register(trigger: _Trigger) -> _Trigger:
        RULES.append(Rule(trigger.__name__, topic, by_subgroup, trigger, is_about_privacy))
        return trigger

    return register


def data_caveats(
    whole: Assessment, shown: Assessment, computed: Computed, rows: AnalysedRows
) -> tuple[tuple[Caveat, ...], list[Block]]:
    """The caveats and what they block. All the numbers trigger them; `shown` gives their facts."""
    rules = [rule for rule in RULES if rule.topic != "plan"]
    found = list(_raised(Evidence(**vars(whole), computed=computed, rows=rows), rules))
    caveats, blocks = [caveat for caveat, _ in found], [block for _, block in found if block]
    if shown is whole:
        return tuple(caveats), blocks
    public = [c for c, _ in _raised(Evidence(**vars(shown), computed=computed, rows=rows), rules)]
    facts = {(caveat.code, caveat.subgroup): caveat.facts for caveat in public}
    caveats = [c._replace(facts=facts.get((c.code, c.subgroup))) for c in caveats]
    of_privacy = {rule.code for rule in rules if rule.is_about_privacy}
    return (*caveats, *(c for c in public if c.code in of_privacy)), blocks


def all_caveats(assessment: Assessment) -> tuple[Caveat, ...]:
    """The data's caveats and the history's: one for each code and subgroup, the major first."""
    from_history = (c for c, _ in _raised(assessment, [r for r in RULES if r.topic == "plan"]))
    from_data = (caveat for caveat in assessment.caveats if caveat.topic != "plan")
    return tuple(sorted((*from_history, *from_data), key=lambda caveat: not caveat.major))


def _raised(subject: Subject, rules: list[Rule]) -> Iterator[tuple[Caveat, Block | None]]:
    for code, topic, by_subgroup, trigger, _ in rules:
        for subgroup in [None, *(subject.protocol.levels if by_subgroup else ())]:
            if raised := trigger(subject, subgroup):
                about = "subgroups" if subgroup else topic
                yield (
                    Caveat(code, subgroup, "", "", about, raised.major, raised.facts),
                    raised.blocks,
                )


def groups(subject: Subject, subgroup: str | None, key: Key) -> list[Key]:
    return subject.levels(subgroup, key) if subgroup else [key]


def tries_with(subject: Subject, key: Key) -> int:
    """The forecasts that share a significance level with this one. The first model's stand apart,
    so that adding a challenger cannot take away a warning about it."""
    first = subject.spec.primary_model
    return sum((other.model == first) == (key.model == first) for other in subject.forecasts)
