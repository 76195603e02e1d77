"""Locking and amending a plan."""

import getpass
from os import PathLike
from typing import Literal

from reporter.analysis.criteria import check_criteria
from reporter.data.cohort import Predictions
from reporter.data.reading import Source, read_predictions
from reporter.errors import InputError
from reporter.plan.fixing import data_changes, fix_plan, spec_changes
from reporter.plan.history import Lock
from reporter.plan.store import lock_path, update_lock
from reporter.spec.loader import load_spec, restated
from reporter.spec.model import Spec

SpecSource = Spec | str | PathLike[str]


def checked_spec(source: SpecSource) -> Spec:
    spec = restated(source) if isinstance(source, Spec) else load_spec(source)
    check_criteria(spec)
    return spec


def changes_since(history: Lock, spec: Spec, predictions: Predictions | None = None) -> list[str]:
    """How the spec, and the predictions if given, differ from the plan in force."""
    if not (plan := history.plan):
        return []
    return spec_changes(plan, spec) + (data_changes(plan, predictions) if predictions else [])


def changed_plan(spec: Spec, changes: list[str], alternative: str = "") -> InputError:
    name = spec.origin.path.name
    lines = "".join(f"\n  {change}" for change in changes)
    return InputError(
        f"{name}: the plan has changed since it was locked:{lines}\n"
        f'Undo that, or record it with `reporter amend {name} --reason "..."`{alternative}.'
    )


def not_locked(spec: Spec, alternative: str = "") -> InputError:
    name = spec.origin.path.name
    return InputError(f"{name}: the plan is not locked. Run `reporter lock {name}`{alternative}.")


def lock(
    spec: SpecSource,
    data: Source | None = None,
    *,
    author: str | None = None,
    timestamp: str | None = None,
) -> Lock:
    """Freeze the plan in `<stem>.lock.json` beside the spec. No outcome is read.

    Locking an unchanged plan again does nothing, except to add a timestamp if `timestamp` gives
    the URL of an RFC 3161 authority.
    """
    spec = checked_spec(spec)
    predictions = read_predictions(spec, data)

    def extend(history: Lock) -> Lock:
        if changes := changes_since(history, spec, predictions):
            raise changed_plan(spec, changes)
        if not history.plan:
            history = history.append("locked", **_plan_details(spec, predictions, author))
        return _stamped(history, timestamp)

    return update_lock(lock_path(spec.origin.path), extend)


def amend(
    spec: SpecSource,
    data: Source | None = None,
    *,
    reason: str,
    severity: Literal["minor", "major"] = "major",
    author: str | None = None,
    timestamp: str | None = None,
) -> Lock:
    """Record a change to a locked plan, with its reason and the difference. No outcome is read."""
    if not reason.strip():
        raise InputError("An amendment needs a reason. Say why the plan changed.")
    if severity not in ("minor", "major"):
        raise InputError(f"An amendment is 'minor' or 'major', not '{severity}'.")
    spec = checked_spec(spec)
    predictions = read_predictions(spec, data)

    def extend(history: Lock) -> Lock:
        if not history.plan:
            raise not_locked(spec)
        if not (changes := changes_since(history, spec, predictions)):
            raise InputError(f"{spec.origin.path.name}: nothing to amend; it matches its lock.")
        details = _plan_details(spec, predictions, author)
        history = history.append(
            "amended", reason=reason.strip(), severity=severity, changes=changes, **details
        )
        return _stamped(history, timestamp)

    return update_lock(lock_path(spec.origin.path), extend)


def _plan_details(spec: Spec, predictions: Predictions, author: str | None) -> dict[str, object]:
    plan = fix_plan(spec, predictions)
    return {
        "author": author or _user(),
        "fingerprint": plan.fingerprint,
        "outcomes_in_file": predictions.outcomes_in_file,
        "plan": plan,
    }


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under an account with no name
        return "unknown"


def _stamped(history: Lock, url: str | None) -> Lock:
    if not url:
        return history
    from reporter.plan.timestamp import add_timestamp

    return add_timestamp(history, url)
