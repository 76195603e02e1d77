"""Caveats from the lock's history."""

from reporter.analysis.caveats.rules import Raised, rule
from reporter.results.assessment import Subject


@rule("plan")
def not_prespecified(subject: Subject, _: str | None) -> Raised | None:
    if subject.status not in ("exploratory", "locked_after_outcomes"):
        return None
    return Raised({"status": subject.status}, major=True)


@rule("plan")
def amended_after_outcomes(subject: Subject, _: str | None) -> Raised | None:
    lock = subject.lock
    if subject.status == "exploratory" or not lock.readings:
        return None
    if not (late := [entry for entry in lock.since_first_reading if entry.action == "amended"]):
        return None
    return Raised({"read_on": lock.readings[0].moment[0][:10], "amendments": len(late)}, major=True)


@rule("plan")
def outcomes_changed(subject: Subject, _: str | None) -> Raised | None:
    changes = [
        entry for entry in subject.lock.on(None).readings if entry.action == "outcomes_changed"
    ]
    if not changes:
        return None
    periods = sorted({entry.period for entry in changes if entry.period})
    days = sorted({entry.moment[0][:10] for entry in changes})
    return Raised({"periods": periods, "changes": len(changes), "days": days}, major=True)


@rule("plan")
def new_level(subject: Subject, _: str | None) -> Raised | None:
    new = subject.additions
    return (
        Raised({}, major=True)
        if new and any([*new.levels.values(), *new.grades.values()])
        else None
    )
