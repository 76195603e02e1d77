"""How a spec and its data stand to a locked plan."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from reporter.data.parsing.earlier_releases import misreadings
from reporter.protocol.history import Entry
from reporter.protocol.migrations import CHANGED_DEFAULTS, release_number
from reporter.protocol.plan import Plan, Run, changed_columns, digest, settings_of
from reporter.spec.model import Spec

# A reading's definition is hashed from these keys, however many later releases add.
_DEFINING_KEYS = {"kind", "name", "column", "time", "start", "end", "status", "unit", "exposure"}
_DEFINING_KEYS |= {"event", "events", "no_event", "censored", "predictions", "tweedie_power"}
_DEFINING_KEYS |= {"classes"}
# These count only away from the value that reads the outcome as release 0.1.0 did.
_LATER_DEFINING_KEYS = {"unknown": None, "observed": "total"}


def as_locked(spec: Spec, plan: Plan, first_release: str) -> Spec:
    """Give its locked value to each key of `spec` that was left to an earlier default."""
    for release, name, key, former in CHANGED_DEFAULTS:
        section = getattr(spec, name)
        if (
            release_number(first_release) < release_number(release)
            and plan.protocol.settings[name].get(key) == former
            and key in type(section).model_fields.keys() - section.model_fields_set
        ):
            spec = spec.model_copy(update={name: section.model_copy(update={key: former})})
    return spec


def outcome_definition(spec: Spec, run: Run, missing: str | None = None) -> str:
    """Hash which outcome is read and for which cases, by the spec's rule for gaps or `missing`."""
    outcome = {
        key: value
        for key, value in spec.outcome.model_dump(mode="json").items()
        if key in _DEFINING_KEYS or value != _LATER_DEFINING_KEYS.get(key, value)
    }
    if spec.is_probability and not spec.outcome.stake_column:
        outcome.pop("exposure", None)
    if spec.design.weight:  # it is hashed with the outcomes
        outcome["weight"] = spec.design.weight
    cases = run.columns.get(spec.data.id or "", run.columns)
    return digest([outcome, missing or spec.missing, cases])


def spec_changes(locked: Plan, spec: Spec) -> list[str]:
    """List how the spec's meaning differs from the locked one, a line for each change."""
    protocol = locked.protocol
    changes = list(_differences(settings_of(protocol.spec(spec)), settings_of(spec), ""))
    if spec.primary_model != protocol.primary_model:
        changes.append(f"model under validation: {protocol.primary_model} → {spec.primary_model}")
    return changes


def data_changes(locked: Plan, spec: Spec, run: Run) -> list[str]:
    changes = _column_changes(locked.run.columns, run.columns, locked.protocol.rules.data.id)
    return changes + misreadings(spec, locked.format) if changes else []


def period_changes(registered: Mapping[str, Entry], spec: Spec, runs: dict[str, Run]) -> list[str]:
    """List how the predictions of `runs` differ from those that were registered."""
    changes = [
        f"period {name}: {change}"
        for name, run in runs.items()
        if name in registered
        for change in _column_changes(registered[name].columns or {}, run.columns, spec.data.id)
    ]
    earlier = spec.origin.plan_format
    return changes + misreadings(spec, earlier) if changes and earlier else changes


def periods_gone(registered: Mapping[str, Entry], names: Collection[str]) -> list[str]:
    """List the periods that were left out, which is a change like any other."""
    return [f"period {name} is no longer in the data" for name in registered if name not in names]


def baseline_moved(
    registered: Mapping[str, Entry], spec: Spec, names: Collection[str]
) -> list[str]:
    """Say so if another period now comes first, and so would fix the bins and levels."""
    was, now = next(iter(registered), None), next(iter(names), None)
    if spec.periods and not spec.periods.baseline and was in names and now not in registered:
        return [f"period {now} comes before {was}, and would replace it as the baseline"]
    return []


def _column_changes(before: dict[str, str], after: dict[str, str], ids: str | None) -> list[str]:
    """Name the columns that changed, with no count: the lock travels with the report."""
    changed = changed_columns(before, after)
    if ids in changed:
        return [f"rows were added or removed, or the ids in column '{ids}' changed"]
    if changed and not ids:  # a change in one column can reorder them all
        return [f"the rows changed, in one or more of the columns {', '.join(changed)}"]
    return [f"the values in column '{name}' changed" for name in changed]


def _differences(old: Any, new: Any, path: str) -> Iterator[str]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() | new.keys()):
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}".lstrip("."))
    elif isinstance(old, list) and isinstance(new, list) and isinstance((old + new)[0], dict):
        removed = [f"{path}: removed {_shown(item)}" for item in old if item not in new]
        added = [f"{path}: added {_shown(item)}" for item in new if item not in old]
        yield from removed + added or [f"{path}: reordered or repeated"]
    else:
        yield f"{path}: {_shown(old)} → {_shown(new)}"


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{k}: {_shown(v)}" for k, v in value.items() if v is not None and v is not False)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_shown, value)) + "]"
    if value is None:
        return "none"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
