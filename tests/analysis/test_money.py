"""Results in money and by exposure."""

import numpy as np
import pandas as pd
import pytest
import simulate
from helpers import findings_of, numbers, row, settings, write_spec
from scipy import stats

import reporter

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


def test_amounts_by_count_are_those_without_exposure():
    frame = simulate.amounts("severities", np.random.default_rng(0), 300)
    frame["e"] = np.random.default_rng(1).lognormal(size=300)
    weighted = findings_of("rate", frame, outcome={"observed": "rate"}, profile="credit", **PLAN)
    plain = findings_of("numeric", frame, **PLAN)
    rows = [r for r in weighted.table if r.metric.endswith("_by_count")]
    assert len(rows) > 80
    for own in rows:
        expected = plain.table.get(own.metric.removesuffix("_by_count"), own.key)
        assert numbers(own) == pytest.approx(numbers(expected))
    assert row(weighted, "oe_ratio").estimate != pytest.approx(row(plain, "oe_ratio").estimate)


def test_concentration_by_exposure_is_withheld_with_any_grade():
    frame = {
        "p": 0.1,
        "y": [0, 1] * 21,
        "r": list("a" * 20 + "b" * 20 + "cc"),
        "e": [1] * 40 + [20] * 2,
    }
    plan = {"outcome": {"exposure": "e"}, "bins": {"grades": "r"}}
    expected = 1 + np.log(1 / 16 + 1 / 16 + 1 / 4) / np.log(3)
    assert row(
        findings_of("binary", frame, **plan), "exposure_herfindahl"
    ).estimate == pytest.approx(expected)
    hidden = findings_of("binary", frame, privacy={"min_cell": 5}, **plan)
    assert row(hidden, "exposure_herfindahl").is_withheld


def test_bins_of_equal_exposure_and_the_bands_of_dislocation():
    frame = simulate.amounts("costs", np.random.default_rng(0), 3000)
    frame["e"] *= frame.p  # so that equal rows are far from equal exposure
    found = findings_of(
        "rate", frame, models=("p", "q"), bins={"quantiles": 4, "equal": "exposure"}
    )
    for model in "pq":
        sums = [row(found, "exposure", model, bin=number).estimate for number in (1, 2, 3, 4)]
        assert sums == pytest.approx([frame.e.sum() / 4] * 4, abs=frame.e.max())
    assert "e" in found.plan.run.columns
    assert row(found, "predicted_total").estimate == pytest.approx(frame.p @ frame.e)

    parts = {s.part: s for s in found.series if s.kind == "double_lift"}
    band = np.searchsorted(parts["n"].x[1:-1], frame.q / frame.p, "right")
    sums = frame.assign(p=frame.p * frame.e, q=frame.q * frame.e).groupby(band).sum()
    expected = {
        "exposure_share": sums.e / sums.e.sum(),
        "first_share": sums.p / sums.p.sum(),
        "challenger_share": sums.q / sums.q.sum(),
        "first_ratio": sums.y / sums.p,
        "challenger_ratio": sums.y / sums.q,
        "change": sums.q / sums.p,
    }
    for name, values in expected.items():
        assert parts[name].y == pytest.approx(list(values)), name
    assert parts["exposure_share"].y == pytest.approx([0.1] * 10, abs=0.003)
    ratio = parts["first_ratio"]
    assert all(np.less(ratio.lower, ratio.y) & np.less(ratio.y, ratio.upper))


def test_the_generalised_auc_ignores_the_bins_shown():
    rng = np.random.default_rng(0)
    p = rng.beta(2, 3, 400).round(2)
    frame = {"p": p, "y": (p + rng.normal(0, 0.3, 400)).clip(0, 1.1).round(1)}
    cuts = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
    expected = (
        1 + stats.somersd(np.digitize(p, cuts), np.digitize(frame["y"], cuts)).statistic
    ) / 2
    for bins in ({"quantiles": 5}, {"edges": [0, 0.5, 1]}):
        found = findings_of("numeric", frame, bins=bins, initial_auc=0.7)
        assert row(found, "generalised_auc").estimate == pytest.approx(expected)
    in_money = findings_of("numeric", {k: 100 * v for k, v in frame.items()}, initial_auc=0.7)
    assert "shares" in row(in_money, "generalised_auc").reason


def test_with_grades_an_outcome_on_an_estimate_belongs_below_it():
    frame = {"p": [0.1] * 3 + [0.3] * 3, "r": list("aaabbb"), "y": [0.1, 0.1, 0.3, 0.1, 0.3, 0.4]}
    found = findings_of("numeric", frame, bins={"grades": "r"}, initial_auc=0.7)
    # Of nine pairs, five rise with the grade and one falls.
    assert row(found, "generalised_auc").estimate == pytest.approx((1 + 4 / 9) / 2)


def test_long_run_rates_are_given_by_grade(tmp_path):
    rows = [(2021, "A", 0.1, 10, 1), (2022, "A", 0.1, 20, 6), (2021, "B", 0.4, 10, 5)]
    rows.append((2022, "B", 0.5, 10, 9))
    cases = [(*rest, int(i < k)) for *rest, size, k in rows for i in range(size)]
    pd.DataFrame(cases, columns=["year", "grade", "p", "y"]).to_csv(
        tmp_path / "cohort.csv", index=False
    )
    spec = settings("binary", periods={"column": "year"}, bins={"grades": "grade"})
    results = reporter.analyse(write_spec(tmp_path, spec), exploratory=True)
    expected = {"long_run_observed": [0.4, 0.2, 0.7], "long_run_predicted": [29 / 120, 0.1, 0.45]}
    for name, values in expected.items():
        assert list(results.frame(name).estimate) == pytest.approx(values)
