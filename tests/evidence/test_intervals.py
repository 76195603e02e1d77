"""Every kind of interval against a value from outside: R's standard errors, or a bootstrap."""

import numpy as np
import pandas as pd
import pytest
import simulate
from evidence import simulation
from evidence.test_agreement import EXPECTED, ours
from helpers import findings_of, row
from scipy import special, stats

Z = stats.norm.ppf(0.975)
WITH_SE = EXPECTED[(EXPECTED.se != "") & (EXPECTED.versus == "")]


def arms(found):
    return found.estimate - found.lower, found.upper - found.estimate


@pytest.mark.parametrize("metric", ["calibration_intercept", "calibration_slope"])
def test_a_coefficient_has_the_wald_interval_of_r(metric):
    for expected in WITH_SE[WITH_SE.metric == metric].itertuples():
        assert arms(ours(expected)) == pytest.approx([Z * float(expected.se)] * 2, rel=1e-5)


def test_the_auc_has_the_logit_interval_from_the_se_of_r():
    for expected in WITH_SE[WITH_SE.metric == "auc"].itertuples():
        auc, found = expected.estimate, ours(expected)
        half = Z * float(expected.se) / (auc * (1 - auc))
        low, high = special.expit(special.logit(auc) + np.array([-half, half]))
        # Student's point is up to 4% above the normal one at these sizes.
        assert np.divide(arms(found), (auc - low, high - auc)) == pytest.approx(
            [1.02] * 2, abs=0.02
        )


@pytest.mark.parametrize("sign", [1, -1])
def test_a_skewed_mean_has_about_the_bootstrap_t_interval(sign):
    rng = np.random.default_rng(0)
    errors = rng.exponential(size=300) ** 1.3
    errors = errors if sign > 0 else errors.max() - errors
    found = row(findings_of("numeric", {"p": np.zeros(300), "y": errors}), "mae")
    draws = rng.choice(errors, (40_000, 300))
    pivots = (draws.mean(1) - errors.mean()) / stats.sem(draws, axis=1)
    low, high = np.quantile(pivots, [0.025, 0.975]) * stats.sem(errors)
    # Two terms of an expansion come within 5% of it, and a symmetric interval would not.
    assert arms(found) == pytest.approx((high, -low), rel=0.05)
    assert sign * (-low - high) > 0.2 * high


def test_lift_has_about_the_bootstrap_interval():
    rng = np.random.default_rng(0)
    frame = simulate.amounts("severities", rng, 4000)
    found = findings_of("numeric", frame, bins={"edges": [0, 0.4, 0.7, 99]})
    rows = rng.integers(4000, size=(4000, 4000))
    y, top = frame.y.to_numpy()[rows], (frame.p >= 0.7).to_numpy()[rows]
    lifts = (y * top).sum(1) / top.sum(1) / y.mean(1)
    lift = row(found, "lift", bin=3)
    assert lift.se == pytest.approx(lifts.std(), rel=0.04)
    # Each limit allows for one more row, as extreme as any in the bin.
    own = frame.y[frame.p >= 0.7]
    one_more = np.ptp(own) / len(own) / own.sem() * lifts.std()
    width = np.ptp(np.quantile(lifts, [0.025, 0.975]))
    assert sum(arms(lift)) == pytest.approx(width + one_more, rel=0.06)


@pytest.mark.parametrize("kind", ["binary", "numeric"])
def test_the_equal_weight_residual_has_the_interval_of_a_mean_of_means(kind):
    rng = np.random.default_rng(0)
    make = simulate.risks if kind == "binary" else simulate.amounts
    frame = make(kind if kind == "binary" else "severities", rng, 30_000)
    found = findings_of(kind, frame, subgroups=[{"column": "g"}])
    se = np.sqrt(((frame.y - frame.p).groupby(frame.g).sem() ** 2).sum()) / 3
    equal = row(found, "equal_weight_residual", subgroup="g")
    assert equal.se == pytest.approx(se)
    # For amounts, each level's limits allow for one more row, as extreme as any of its own.
    errors, is_amount = (frame.y - frame.p).groupby(frame.g), kind == "numeric"
    steps = (errors.mean() - errors.min(), errors.max() - errors.mean())
    each = [Z * errors.sem() + is_amount * step / errors.size() for step in steps]
    assert arms(equal) == pytest.approx([np.linalg.norm(arm) / 3 for arm in each], rel=0.05)


def test_the_curves_band_is_that_of_a_saturated_fit():
    # With three values and three knots the curve passes through each share, whose logit has the
    # variance 1/events + 1/others.
    sizes, events = np.array([300, 400, 300]), np.array([30, 100, 180])
    y = np.concatenate([np.arange(n) < k for n, k in zip(sizes, events, strict=True)]) * 1
    cohort = {"p": np.repeat([0.1, 0.3, 0.5], sizes), "y": y}
    curve = next(s for s in findings_of("binary", cohort, curve={"knots": 3}).series if s.lower)
    half = Z * np.sqrt(1 / events + 1 / (sizes - events))[[0, -1]]
    centre = special.logit(events / sizes)[[0, -1]]
    assert [curve.lower[0], curve.lower[-1]] == pytest.approx(special.expit(centre - half))
    assert [curve.upper[0], curve.upper[-1]] == pytest.approx(special.expit(centre + half))


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["binary", "competing_risks", "costs"])
def test_intervals_hold_the_truth_in_simulation(scenario):
    # Of 200 cohorts, a 95% interval holds the truth in under 89% once in 5,000 tries.
    held = pd.Series(simulation.coverage(scenario, 200, truth_rows=300_000))
    assert len(held) > 15
    assert held.min() >= 89, held[held < 89]
    assert 93.5 < held.mean() < 97
