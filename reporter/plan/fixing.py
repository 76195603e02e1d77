"""Fixing a plan from a spec and predictions, and telling how two plans differ."""

import json
from collections.abc import Iterator
from typing import Any

from reporter.data.cohort import Predictions
from reporter.plan.bins import grade_order, quantile_edges
from reporter.plan.groups import strata_factor, subgroup_factor
from reporter.plan.model import ForecastPlan, LinkName, Plan, settings_of
from reporter.spec.model import Spec
from reporter.stats.curve import place_knots
from reporter.stats.links import LINKS

DOUBLE_LIFT_BINS = 10


def fix_plan(spec: Spec, predictions: Predictions) -> Plan:
    strata_factor(spec, predictions)  # too many strata are refused now, not at the build
    forecasts: dict[str, dict[str, ForecastPlan]] = {model: {} for model in spec.models}
    for model, event in spec.prediction_columns:
        forecasts[model][event] = _fix_forecast(spec, predictions, model, event)
    return Plan(
        settings=settings_of(spec),
        primary_model=spec.primary_model,
        digests=predictions.digests,
        levels={s.label: subgroup_factor(spec, s, predictions).levels for s in spec.subgroups},
        grades=grade_order(spec, predictions),
        forecasts=forecasts,
    )


def _fix_forecast(spec: Spec, predictions: Predictions, model: str, event: str) -> ForecastPlan:
    values = predictions.values[model, event]
    edges = spec.bins.edges_for(event)
    if spec.bins.quantiles:
        edges = quantile_edges(values, spec.bins.quantiles, (0, 1) if spec.is_probability else None)
    ratio_edges = None
    link: LinkName = "cloglog" if spec.is_timed else "logit"
    if not spec.is_probability:
        link = "log" if values.min() > 0 else "identity"
        first = predictions.values[spec.primary_model, event]
        if model != spec.primary_model and first.min() > 0:
            ratio_edges = quantile_edges(values / first, DOUBLE_LIFT_BINS, None)
    # Rounded, so that the last digit of a logarithm cannot make two machines' locks differ.
    knots = place_knots(LINKS[link].transform(values), spec.curve.knots)
    knots = tuple(sorted({float(f"{knot:.12g}") for knot in knots}))
    return ForecastPlan(edges=edges, link=link, knots=knots, ratio_edges=ratio_edges)


def spec_changes(locked: Plan, spec: Spec) -> list[str]:
    """How the spec's meaning differs from the locked one, a line for each change."""
    changes = list(_differences(settings_of(locked.spec(spec)), settings_of(spec), ""))
    if spec.primary_model != locked.primary_model:
        changes.append(f"model under validation: {locked.primary_model} → {spec.primary_model}")
    return changes


def data_changes(locked: Plan, predictions: Predictions) -> list[str]:
    """Without counts: the lock travels with the report, and a count of rows can be disclosive."""
    digests, id_column = predictions.digests, locked.settings["data"]["id"]
    changed = [
        name for name in sorted(digests) if locked.digests.get(name, digests[name]) != digests[name]
    ]
    if id_column in changed:
        return [f"rows were added or removed, or the ids in column '{id_column}' changed"]
    if changed and not id_column:  # without ids, a change in one column can reorder them all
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
        pairs = (f"{key}: {_shown(item)}" for key, item in value.items() if item is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_shown, value)) + "]"
    if value is None:
        return "none"
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
