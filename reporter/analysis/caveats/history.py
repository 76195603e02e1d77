"""Caveats from the lock's history."""

from reporter.analysis.caveats.rules import Raised, rule
from reporter.results.assessment import Assessment


@rule("plan")
def not_prespecified(subject: Assessment, _: str | None) -> Raised | None:
    if subject.status not in ("exploratory", "locked_after_outcomes"):
        return None
    return Raised({"status": subject.status}, major=True)


@rule("plan")
def amended_after_outcomes(subject: Assessment, _: str | None) -> Raised | None:
    lock = subject.lock
    if subject.status == "exploratory" or not (late := lock.late_amendments):
        return None
    assert lock.first_reading is not None
    return Raised({"read_on": lock.first_reading.moment[0][:10], "amendments": len(late)}, True)


@rule("plan")
def outcomes_changed(subject: Assessment, _: str | None) -> Raised | None:
    changes = [
        entry for entry in subject.lock.on(None).readings if entry.action == "outcomes_changed"
    ]
    gone = subject.review.vanished(subject.lock) if subject.review else []
    if not (changes or gone):
        return None
    periods = sorted({entry.period for entry in changes if entry.period})
    days = sorted({entry.moment[0][:10] for entry in changes})
    return Raised(
        {"periods": periods, "changes": len(changes), "days": days, "gone": list(gone)}, True
    )


@rule("plan")
def model_changed(subject: Assessment, _: str | None) -> Raised | None:
    periods = subject.review.since_version if subject.review else ()
    moved = [period.name for period in periods if period.rescaled]
    return Raised({"periods": moved}, major=True) if moved else None


@rule("plan")
def new_level(subject: Assessment, _: str | None) -> Raised | None:
    new = subject.additions
    return (
        Raised({}, major=True)
        if new and any([*new.levels.values(), *new.grades.values()])
        else None
    )
