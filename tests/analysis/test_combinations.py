"""Designs, kinds and options drawn together at random, on small and awkward simulated cohorts."""

import json

import numpy as np
import pytest
import simulate
from helpers import findings_of, projection_of, seeds, stacked

from reporter.workflow.output.disclosure import shows_small_counts

KINDS = ["binary", "survival", "competing_risks", "multiclass", "rate"]


def drawn(seed):
    rng = np.random.default_rng(seed)
    kind, n = KINDS[seed % len(KINDS)], int(rng.choice([12, 60, 400]))

    def maybe():
        return rng.random() < 0.5

    if kind == "rate":
        frame = simulate.amounts("costs", rng, n)
    else:
        frame = simulate.risks(kind.replace("multiclass", "binary"), rng, n, centre=-rng.choice(4))
    frame = frame.assign(
        id=np.arange(n),
        c=rng.integers(rng.choice([1, 3, n // 2]), size=n),
        k=rng.choice([0, 1, 1.5, 20], n),
        x=np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
        site=rng.integers(6, size=n).astype(str),
    )
    models = {"p": {"a": "p"}, "q": {"a": "q"}}
    plan = {"design": {}, "outcome": {}, "data": {"id": "id"}, "bins": {"quantiles": 3}}
    if kind == "multiclass":
        models = {name: {"a": name, "b": f"not_{name}"} for name in models}
    elif "time" in frame:
        censoring = ["by_risk", "kaplan_meier", {"strata": ["g"]}, {"cox": ["x", "site"]}]
        plan["outcome"] = {"censoring": censoring[rng.integers(4)], "horizon": [2, 5][maybe() :]}
        models = {name: {"a": f"{name}{{horizon}}"} for name in models}
    plan["models"] = models | ({"s": {"score": "c"}} if maybe() else {})
    plan["design"] |= {"cluster": rng.choice(["c", "site"])} if maybe() else {}
    plan["design"] |= {"weight": "k"} if maybe() else {}
    plan["subgroups"] = [{"column": "g"}, {"column": "site", "pool": True}]
    plan["describe"] = ["x", "g"] * maybe()
    plan["privacy"] = {"min_cell": 5 * maybe()}
    plan["reference"] = {"a": "q" if maybe() else 0.2}
    plan["thresholds"] = [0.25] * (kind != "rate")
    plan["criteria"] = [
        {"metric": "oe_ratio", "within": [0.8, 1.25], "groups": "each"},
        {"metric": "new_level_oe_ratio", "below": 2},
    ]
    plan |= {"update": rng.choice(["intercept", "slope"])} if maybe() else {}
    plan |= {"search": {"columns": ["x", "g"]}} if maybe() else {}
    if maybe():
        plan["design"]["imputation"] = "imp"
        frame = stacked(
            frame.assign(p=frame.p * rng.uniform(0.7, 1, n), g=np.roll(frame.g, shift))
            for shift in range(3)
        )
    for name in "pq":
        frame[[f"not_{name}", f"{name}2", f"{name}5"]] = np.outer(frame[name], [-1, 0.5, 1])
        frame[f"not_{name}"] += 1
    return kind, frame, plan


@pytest.mark.parametrize("seed", seeds(25, quick=len(KINDS)))
def test_every_row_is_sound(seed):
    kind, frame, plan = drawn(seed)
    found = findings_of(kind, frame, **plan)
    assert len(projection_of(kind, frame, **plan).prospects) == len(plan["criteria"])
    assert json.loads(found.to_json())["results"]
    for row in found.table:
        metric = found.table.metrics[row.metric]
        assert (row.estimate is None) == bool(row.reason), row
        if row.lower is not None:
            assert row.lower - 1e-9 <= row.estimate <= (row.upper or np.inf) + 1e-9, row
            if row.metric == "observed" and kind != "rate":
                assert 0 <= row.lower < row.upper <= 1, row
        if metric.unit == "p_value" and row.estimate is not None:
            assert 0 <= row.estimate <= 1, row
    if not plan["design"].keys() & {"weight", "imputation"} and "time" not in frame:
        assert not shows_small_counts(found, plan["privacy"]["min_cell"])
