"""Reading what earlier releases locked. Nothing stored is rewritten: its hashes must hold."""

from collections.abc import Callable
from typing import Any, NamedTuple

# Format 3 only adds keys to the history's entries. A plan's format tells how it hashed its data.
PLAN_FORMAT = LOCK_FORMAT = 3
FIRST_RELEASE = "0.1.0"  # its history entries do not name their release

Record = dict[str, Any]


class ChangedDefault(NamedTuple):
    release: str  # the first with the new default
    section: str
    key: str
    former: object


CHANGED_DEFAULTS = (
    ChangedDefault("0.2.0", "outcome", "censoring", "kaplan_meier"),
    ChangedDefault("0.2.0", "curve", "knots", 3),
)


def release_number(release: str) -> tuple[int, ...]:
    return tuple(int(part) for part in release.split(".")[:3])


def plan_format(plan: Record) -> int:
    return int(plan.get("format", 1))


def _plan_1_to_2(plan: Record) -> Record:
    forecasts = {
        model: {event: fixed | {"strata_edges": None} for event, fixed in events.items()}
        for model, events in plan["forecasts"].items()
    }
    return plan | {"format": 2, "forecasts": forecasts}


_PLAN_STEPS: dict[int, Callable[[Record], Record]] = {
    1: _plan_1_to_2,
    2: lambda plan: plan | {"format": 3},
}


def migrated_plan(plan: Record) -> Record:
    while plan_format(plan) != PLAN_FORMAT:
        plan = _PLAN_STEPS[plan_format(plan)](plan)
    return plan
