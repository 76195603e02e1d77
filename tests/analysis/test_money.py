"""Results in money and by exposure."""

import numpy as np
import pytest
import simulate
from helpers import findings_of, numbers, row

PLAN = {"models": ("p", "q"), "bins": {"quantiles": 3}, "subgroups": [{"column": "g"}]}


def with_exposure(kind, size=600, seed=0):
    rng = np.random.default_rng(seed)
    return simulate.risks(kind, rng, size).assign(e=rng.integers(0, 6, size))


@pytest.mark.parametrize("kind", ["rate", "binary", "competing_risks"])
def test_the_shortfall_mirrors_its_ratio_everywhere(kind):
    if kind == "rate":
        frame = simulate.amounts("costs", np.random.default_rng(0), 600)
        found, ratio = findings_of(kind, frame, **PLAN), "oe_ratio"
    else:
        frame, ratio = with_exposure(kind), "exposure_oe_ratio"
        found = findings_of(kind, frame, outcome={"exposure": "e"}, **PLAN)
    rows = [r for r in found.table if r.metric == "shortfall"]
    assert len(rows) == 2 * 4 * 4
    for own in rows:
        value, _, lower, upper = numbers(found.table.get(ratio, own.key))
        predicted = own.estimate / (value - 1)
        expected = (lower - 1) * predicted, (upper - 1) * predicted
        assert (own.lower, own.upper) == pytest.approx(expected)
    if kind != "competing_risks":
        observed = frame.y if kind == "rate" else frame.y * frame.e
        assert row(found, "shortfall").estimate == pytest.approx(sum(observed - frame.p * frame.e))


def test_a_shortfall_needs_no_ratio():
    found = findings_of("numeric", {"p": [-1, 0, 1] * 20, "y": [-2, 3, 2] * 20})
    assert row(found, "oe_ratio").estimate is None
    expected = [60 * each for each in numbers(row(found, "residual"))]
    assert numbers(row(found, "shortfall")) == pytest.approx(expected)
    assert expected[0] == pytest.approx(60)


def test_under_censoring_whole_exposures_count_as_repeated_rows():
    frame, plain = with_exposure("competing_risks"), {"censoring": "kaplan_meier"}
    found = findings_of("competing_risks", frame, outcome=plain | {"exposure": "e"})
    repeated = findings_of("competing_risks", frame.loc[frame.index.repeat(frame.e)], outcome=plain)
    ratio, residual = (row(repeated, name).estimate for name in ("oe_ratio", "residual"))
    assert row(found, "exposure_oe_ratio").estimate == pytest.approx(ratio)
    assert row(found, "shortfall").estimate == pytest.approx(residual * frame.e.sum())


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_the_gini_of_risks_restates_the_auc(kind):
    found = findings_of(kind, with_exposure(kind), profile="credit", **PLAN)
    rows = [r for r in found.table if r.metric == "gini"]
    assert len(rows) == 3 * 4
    for own in rows:
        value, se, lower, upper = (2 * x for x in numbers(found.table.get("auc", own.key)))
        shift = 0 if own.key.versus else 1
        assert numbers(own) == pytest.approx((value - shift, se, lower - shift, upper - shift))
