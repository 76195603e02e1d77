"""Can the study tell, where else is the model wrong, and what would fix it."""

import numpy as np
import pandas as pd
import pytest
import simulate
from evidence import questions
from helpers import codes, findings_of, numbers, projection_of, row
from scipy import stats
from scipy.special import expit, logit

from reporter.results.table import HIDDEN

Z95, Z90 = stats.norm.ppf([0.975, 0.9])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Survival", "Claim costs", "Binary, in clusters"])
def test_projected_chances_are_those_realised(name):
    # Three standard errors of a rate from 60 cohorts.
    for projected, realised in questions.chances(name, 60):
        assert projected == pytest.approx(realised, abs=20)


def test_rows_needed_follow_rileys_formulas():
    # Riley and others (2021) size a study for a standard error. A range is met in 80% of studies
    # when each half of it is z(0.975) + z(0.9) of those.
    p = expit(stats.norm.ppf((np.arange(2000) + 0.5) / 2000, -1.5, 0.8))
    criteria = [{"metric": m, "within": [0.9, 1.1]} for m in ("oe_ratio", "calibration_slope")]
    se = 0.1 / (Z95 + Z90)
    flat = projection_of("binary", {"p": np.linspace(0.199, 0.201, 2000)}, criteria=criteria[:1])
    assert flat.prospects[0].rows_needed == pytest.approx(0.8 / 0.2 / se**2, rel=0.06)
    a, ab, b = (np.mean(p * (1 - p) * logit(p) ** power) for power in range(3))
    slope = projection_of("binary", {"p": p}, criteria=criteria).prospects[1]
    assert slope.rows_needed == pytest.approx(a / (a * b - ab**2) / se**2, rel=0.06)


def test_rows_needed_match_a_published_example():
    # R's sampsizeval gives 1,536 rows for a slope's standard error of 0.1, at a risk of 10% and an
    # AUC of 0.75. Its predictor is normal, with these moments.
    p = expit(stats.norm.ppf((np.arange(2000) + 0.5) / 2000, -2.53, 2**0.5 * stats.norm.ppf(0.75)))
    assert p.mean() == pytest.approx(0.1, abs=0.001)
    half = 0.1 * (Z95 + Z90)
    criteria = [{"metric": "calibration_slope", "within": [1 - half, 1 + half]}]
    needed = projection_of("binary", {"p": p}, criteria=criteria).prospects[0].rows_needed
    assert 1536 <= needed <= 1700  # it is rounded up to two digits


def test_a_plan_says_what_it_cannot_know_or_cannot_reach():
    frame = simulate.amounts("costs", np.random.default_rng(0), 500)
    criteria = [questions.CLOSE, {"metric": "gini", "above": 0.9}]
    money = projection_of("rate", frame, outcome={"unit": "USD"}, criteria=criteria)
    assert [p.reason for p in money.prospects] == ["It needs assume.dispersion"] * 2
    assert row(money, "projected_oe_width").estimate is None
    known = projection_of("rate", frame, criteria=criteria, assume={"dispersion": 3})
    assert (len(money.unknowns), known.unknowns) == (1, ())
    assert known.prospects[1][1:] == (pytest.approx(0), None, "No number of rows would be enough")
    width = 2 * Z95 * np.sqrt(3 / (frame.p @ frame.e))
    assert row(known, "projected_oe_width").estimate == pytest.approx(width)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Survival, the old lost sooner", "Binary, in 40 clusters"])
def test_the_search_names_a_planted_group_and_seldom_another(name):
    assert questions.search_rates(name, 10, 1.7)[1] >= 70
    assert questions.search_rates(name, 10, 1)[0] <= 20


def test_the_search_judges_on_half_the_rows_and_changes_nothing_else():
    frame, criteria = questions.patients("binary", np.random.default_rng(0), 1.7), [questions.CLOSE]
    plan = {"criteria": criteria, "data": {"id": "id"}}
    frame["id"] = range(len(frame))
    found = findings_of("binary", frame, search={"columns": ["age", "sex"]}, **plan)
    plain = findings_of("binary", frame, **plan)
    assert (list(found.table), found.criteria) == (list(plain.table), plain.criteria)
    inside, outside = found.candidates[0][2:4]
    assert inside.n + outside.n == 6000
    assert inside.ratio.lower < 1.7 < inside.ratio.upper
    again = findings_of("binary", frame[::-1], search={"columns": ["sex", "age"]}, **plan)
    assert again.candidates == found.candidates


def test_a_found_group_with_few_events_is_withheld():
    x = np.arange(2000)
    frame = {"p": 0.2, "x": x, "y": ((x % 4 == 0) & (x >= 200)) * 1}
    found = findings_of("binary", frame, search={"columns": "x"}, privacy={"min_cell": 11})
    assert "unplanned_gap" in codes(found)
    assert [side.ratio.reason for side in found.candidates[0][2:4]] == [HIDDEN] * 2


@pytest.mark.parametrize("kind", ["binary", "survival"])
def test_the_coefficients_are_the_calibration_fit_and_repair_the_model(kind):
    frame = simulate.risks(kind, np.random.default_rng(0), 20_000, intercept=0.3, slope=0.6)
    found = findings_of(kind, frame, update="slope")
    intercept, slope = (row(found, f"update_{name}") for name in ("intercept", "slope"))
    assert numbers(slope) == pytest.approx(numbers(row(found, "calibration_slope")))
    assert intercept.lower < 0.3 < intercept.upper
    assert row(found, "calibration_slope", "p updated").estimate == pytest.approx(1, abs=0.01)
    assert row(found, "auc", "p updated").estimate is None
    truth = simulate.true_risk(kind, frame.p, 0.3, 0.6)
    gain = np.mean((truth - frame.p) ** 2)
    assert row(found, "brier", "p updated", versus="p").estimate == pytest.approx(-gain, rel=0.1)
    parts = [row(found, f"{name}_loss").estimate for name in ("miscalibration", "discrimination")]
    assert parts[0] == pytest.approx(gain, rel=0.1)
    assert sum(parts) == pytest.approx(row(found, "brier").estimate)


def test_no_row_is_predicted_from_its_own_cluster():
    # Ten clusters are ten folds, and the updated value of each is the mean of the other nine.
    means = np.arange(1.0, 11)
    frame = {"p": 2.0, "c": np.repeat(range(10), 5), "y": np.repeat(means, 5)}
    found = findings_of("numeric", frame, update="intercept", design={"cluster": "c"})
    expected = np.mean((means - (55 - means) / 9) ** 2)
    assert row(found, "mse", "p updated").estimate == pytest.approx(expected)
    assert row(found, "update_intercept").estimate == pytest.approx(np.log(5.5 / 2))


def test_an_update_that_cannot_be_fitted_leaves_the_rest():
    frame = pd.DataFrame({"p": np.linspace(0.1, 0.3, 50), "y": [1, 1] + [0] * 48})
    found = findings_of("binary", frame, update="slope", thresholds=[0.2])
    assert "cannot be fitted" in row(found, "net_benefit", "p updated", threshold=0.2).reason
    assert row(found, "oe_ratio").estimate == pytest.approx(0.2)
