"""Cohorts on which plain arithmetic gives a wrong number or verdict, worked by hand."""

import numpy as np
import pandas as pd
import pytest
import simulate
from helpers import codes, findings_of, numbers, row
from scipy import special, stats

BY_LEVEL = {
    "subgroups": [{"column": "g"}],
    "criteria": [{"metric": "oe_ratio", "within": [0.8, 1.25], "groups": "g"}],
}


def verdicts(found):
    return [verdict.verdict for verdict in found.criteria]


def test_a_last_event_does_not_make_the_risk_certain():
    cohort = {"p": 0.3, "time": np.linspace(0.1, 3, 50), "status": [0] * 49 + [1]}
    found = findings_of("survival", cohort, criteria=[{"metric": "oe_ratio", "below": 1.2}])
    assert "Follow-up" in row(found, "observed").reason
    assert verdicts(found) == ["inconclusive"]


def test_one_loss_in_a_hundred_is_too_few_to_matter():
    cohort = {"p": 0.9, "time": np.linspace(0.1, 3, 100), "status": [1] * 99 + [0]}
    assert row(findings_of("survival", cohort), "observed").estimate == pytest.approx(0.99)


def test_a_stratum_that_nobody_outlasts_joins_its_neighbour():
    # The high risks all end by year 2, half of them lost: alone they would have no estimate.
    time, status = [6] * 200 + [1, 2] * 100, [0] * 200 + [1, 0] * 100
    cohort = {"p": np.linspace(0.1, 0.6, 400), "time": time, "status": status}
    assert row(findings_of("survival", cohort), "observed").estimate == pytest.approx(0.25)


def test_times_a_rounding_error_from_the_horizon_are_at_it():
    cohort = {"p": 0.5, "time": [1, 5 + 1e-12, 5 - 1e-12, 5 - 1e-12], "status": [1, 1, 0, 0]}
    assert row(findings_of("survival", cohort), "observed").estimate == 0.5


def levels(events, size=100, risk=0.1):
    y = np.concatenate([np.arange(size) < count for count in events]) * 1
    return {"p": risk, "y": y, "g": np.repeat(np.arange(len(events)), size)}


@pytest.mark.parametrize(
    ("worst", "multiplicity", "verdict"),
    [
        (20, "none", "not_met"),
        (20, "holm", "inconclusive"),
        (23, "holm", "not_met"),
        (23, "bonferroni", "inconclusive"),
        (25, "bonferroni", "not_met"),
    ],
)
def test_not_met_allows_for_the_number_of_parts(worst, multiplicity, verdict):
    # Twice the chance of 20, 23 or 25 events at 12.5% is 0.045, 0.0054 and 0.00099. Holm counts a
    # fifth of the twenty parts, since the others look right, and Bonferroni counts them all.
    tails = 2 * stats.binom.sf([19, 22, 24], 100, 0.125)
    assert 0.05 > tails[0] > 0.05 / 4 > tails[1] > 0.05 / 20 > tails[2]
    found = findings_of(
        "binary", levels([worst] + [10] * 19), multiplicity=multiplicity, **BY_LEVEL
    )
    assert verdicts(found) == [verdict] + ["inconclusive"] * 19


def test_parts_too_sparse_to_look_right_all_count():
    # One default where 0.01 is expected has a chance of 1%, but among fifty grades of 40%.
    criteria = [{"metric": "oe_ratio", "below": 1.25, "groups": "g"}]
    cohort = levels([1] + [0] * 49, risk=1e-4)
    assert "not_met" not in verdicts(
        findings_of("binary", cohort, **BY_LEVEL | {"criteria": criteria})
    )


def test_no_default_cannot_fail_a_jeffreys_test():
    criteria = [{"metric": "jeffreys_p", "above": 0.05}]
    found = findings_of("binary", {"p": 1e-4, "y": [0] * 12}, criteria=criteria)
    assert row(found, "jeffreys_p").estimate < 0.05
    assert verdicts(found) == ["not_rejected"]


def test_one_very_large_claim_leaves_the_lower_limit_near_that_of_the_rest():
    y = np.random.default_rng(0).exponential(size=2000)
    rest = row(findings_of("numeric", {"p": 1.0, "y": y}), "oe_ratio")
    found = findings_of("numeric", {"p": 1.0, "y": np.append(y, 5000)})
    assert row(found, "oe_ratio").lower == pytest.approx(rest.lower, rel=0.02)
    assert "dominant_rows" in codes(found)


def test_with_no_upper_limit_a_model_is_not_called_prudent():
    cohort = {"p": 20.0, "y": np.random.default_rng(0).pareto(1.05, 2000)}
    found = findings_of("numeric", cohort, criteria=[{"metric": "oe_ratio", "below": 1}])
    assert row(found, "oe_ratio").estimate < 0.5
    assert row(found, "oe_ratio").upper is None
    assert verdicts(found) == ["inconclusive"]


def test_a_cap_applies_to_each_rows_total():
    cohort = {"p": 1.0, "e": [1, 2, 1, 4], "y": [1, 12, 5, 7]}
    found = findings_of("rate", cohort, outcome={"cap": 5})
    metrics = ("observed_total", "excess_total", "capped_rows", "observed")
    assert [row(found, metric).estimate for metric in metrics] == [16, 9, 2, 2]


def test_a_claim_count_has_about_the_exact_poisson_interval():
    found = findings_of("numeric", {"p": 0.001, "y": [1] * 6 + [0] * 5994})
    exact = stats.chi2.ppf([0.025, 0.975], [12, 14]) / 2 / 6
    # The variance is that of six rows in 6,000, which is a thousandth less than Poisson's.
    assert numbers(row(found, "oe_ratio"))[2:] == pytest.approx(exact, rel=1e-3)


@pytest.mark.parametrize(("rows", "knots"), [(300, 3), (500, 4), (1500, 5), (20_000, 7)])
def test_knots_follow_the_expected_events(rows, knots):
    frame = simulate.risks("binary", np.random.default_rng(0), rows)
    assert len(findings_of("binary", frame).protocol.forecasts["p"]["a"].knots) == knots


@pytest.mark.parametrize(("other", "zero"), [(0.11, 0.0025), (1 / 30, 1 / 120)])
def test_a_zero_is_a_quarter_of_the_rounding_unit_or_of_one_vote(other, zero):
    # Two points fix the line: 10 and 100 events in 1,000.
    cohort = {"p": np.repeat([0, other], 1000), "y": levels([10, 100], 1000)["y"]}
    slope = np.ptp(special.logit([0.01, 0.1])) / np.ptp(special.logit([zero, other]))
    assert row(findings_of("binary", cohort), "calibration_slope").estimate == pytest.approx(slope)


@pytest.mark.parametrize("kind", ["binary", "survival"])
@pytest.mark.parametrize("excess", [3, 6])
def test_fits_converge_on_overconfident_models(kind, excess):
    for seed in range(10):
        frame = simulate.risks(kind, np.random.default_rng(seed), 800)
        frame["p"] = special.expit(excess * special.logit(frame.p))
        found = findings_of(kind, frame)
        assert row(found, "calibration_slope").upper < 1
        assert row(found, "ici").lower > 0.05


def test_ties_at_the_low_end_keep_their_own_bin():
    cohort = {"p": [0.0] * 6 + [0.2, 0.3, 0.4, 0.5], "y": [0, 1] * 5}
    found = findings_of("binary", cohort, bins={"quantiles": 2})
    assert [row(found, "n", bin=number).estimate for number in (1, 2)] == [6, 4]


def test_the_deviance_of_nothing_against_nothing_is_nothing():
    found = findings_of("numeric", {"p": [0, 1, 1], "y": [0, 0, 1]})
    assert row(found, "poisson_deviance").estimate == pytest.approx(2 / 3)


def test_the_auc_test_ranks_by_bins_under_edges():
    # In the upper bin are two of three events and one of three others.
    cohort = pd.DataFrame({"p": [0.1, 0.2, 0.3, 0.6, 0.7, 0.8], "y": [0, 0, 1, 0, 1, 1]})
    found = findings_of("binary", cohort, bins={"edges": [0, 0.5, 1]}, initial_auc=0.8)
    assert row(found, "rating_auc").estimate == pytest.approx(2 / 3)


def test_a_doubt_about_units_blocks_a_pass():
    frame = simulate.risks("binary", np.random.default_rng(0), 2000)
    criteria = [{"metric": "auc", "above": 0.6}]
    assert verdicts(findings_of("binary", frame, criteria=criteria)) == ["met"]
    in_percent = frame.assign(p=frame.p / 100)
    assert verdicts(findings_of("binary", in_percent, criteria=criteria)) == ["inconclusive"]
