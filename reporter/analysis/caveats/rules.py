"""Caveats. Each rule holds its trigger and its wording, and sees only what the reader may see."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from reporter.analysis.findings import Caveat, Findings, Topic
from reporter.analysis.table import Key


class Raised(NamedTuple):
    message: str
    major: bool = False


# A rule is asked about the whole cohort (None) and, if it says so, about each subgroup.
Trigger = Callable[[Findings, str | None], Raised | None]


class Rule(NamedTuple):
    code: str
    title: str
    topic: Topic
    by_subgroup: bool
    trigger: Trigger


RULES: list[Rule] = []


def rule(title: str, topic: Topic, by_subgroup: bool = False) -> Callable[[Trigger], Trigger]:
    def register(trigger: Trigger) -> Trigger:
        RULES.append(Rule(trigger.__name__, title, topic, by_subgroup, trigger))
        return trigger

    return register


def raise_caveats(findings: Findings) -> tuple[Caveat, ...]:
    """One entry for each code and subgroup, the major ones first."""
    caveats = [
        Caveat(
            code, subgroup, title, raised.message, "subgroups" if subgroup else topic, raised.major
        )
        for code, title, topic, by_subgroup, trigger in RULES
        for subgroup in [None, *(findings.plan.levels if by_subgroup else ())]
        if (raised := trigger(findings, subgroup))
    ]
    return tuple(sorted(caveats, key=lambda caveat: not caveat.major))


def groups(findings: Findings, subgroup: str | None, key: Key) -> list[Key]:
    return findings.levels(subgroup, key) if subgroup else [key]


def place(key: Key) -> str:
    group = f"{key.subgroup} {key.level}" if key.level else "the whole cohort"
    return f"bin {key.bin} of {group}" if key.bin else group


def subject(findings: Findings, key: Key) -> str:
    """Which model and event, where there is more than one to choose from."""
    spec = findings.spec
    model = f"model {key.model}" if len(spec.models) > 1 else "the model"
    return f"{model} for {key.event}" if len(spec.events) > 1 else model
