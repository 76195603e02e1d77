"""Grades, exposure, and the tests for loss given default."""

import numpy as np
import pytest
import simulate
from helpers import findings_of, numbers, row
from scipy import stats


def test_each_model_is_binned_by_its_own_grades_or_its_own_predictions():
    cohort = {"p": [0.1, 0.1, 0.1, 0.4], "q": [0.5, 0.4, 0.2, 0.1], "y": [1, 1, 0, 0]}
    cohort |= {"old": list("AAAB"), "new": ["low", "high", "high", "high"]}
    own = findings_of(
        "binary", cohort, models=("p", "q"), bins={"grades": {"p": "old", "q": "new"}}
    )
    assert [row(own, "n", model, bin=1).estimate for model in "pq"] == [3, 3]
    assert row(own, "events", "q", bin=2).estimate == 1
    without = findings_of("binary", cohort, models=("p", "q"), bins={"grades": "old"})
    assert [row(without, "events", "q", bin=number).estimate for number in (1, 2)] == [0, 2]


def test_exposure_stands_beside_counts_and_moves_nothing_else():
    frame = simulate.risks("binary", np.random.default_rng(0), 300).assign(e=np.arange(300))
    plan = {"subgroups": [{"column": "g"}], "bins": {"quantiles": 2}}
    found = findings_of("binary", frame, outcome={"exposure": "e"}, **plan)
    assert set(findings_of("binary", frame, **plan).table) < set(found.table)
    assert row(found, "exposure").estimate == 299 * 150
    ratio = (frame.e @ frame.y) / (frame.e @ frame.p)
    se = np.linalg.norm(frame.e * (frame.y - ratio * frame.p)) / (frame.e @ frame.p)
    assert numbers(row(found, "exposure_oe_ratio"))[:2] == pytest.approx((ratio, se), rel=0.002)


def test_the_lgd_tests_are_scipys():
    rng = np.random.default_rng(0)
    p = rng.uniform(0.05, 0.9, 200)
    y, edges = p + rng.normal(0.02, 0.3, 200), [0, 0.2, 0.5, 0.7, 1]
    found = findings_of("numeric", {"p": p, "y": y}, bins={"edges": edges}, initial_auc=0.8)
    expected = stats.ttest_1samp(y - p, 0, alternative="greater").pvalue
    assert row(found, "t_test_p").estimate == pytest.approx(expected)

    def auc(rows):
        cut = [np.digitize(values[rows], [0.05, *np.arange(1, 11) / 10]) for values in (p, y)]
        return (1 + stats.somersd(np.histogram2d(*cut, 12, [[0, 12]] * 2)[0]).statistic) / 2

    jackknife = np.std([auc(np.arange(200) != i) for i in range(200)]) * np.sqrt(199)
    generalised = row(found, "generalised_auc")
    assert generalised.estimate == pytest.approx(auc(slice(None)))
    assert generalised.se == pytest.approx(jackknife, rel=0.01)
    statistic = (0.8 - generalised.estimate) / generalised.se
    assert row(found, "auc_test_p").estimate == pytest.approx(stats.norm.sf(statistic))


def test_the_normalised_gini_is_one_for_a_perfect_ranking():
    cohort = {"p": [1, 2, 3, 4], "q": [2, 1, 3, 4], "y": [0, 1, 2, 5]}
    found = findings_of("numeric", cohort, models=("p", "q"), profile="actuarial")
    # Σ(2i − 5)y is 16 in the best order, and 14 with the first two swapped.
    assert [row(found, "normalised_gini", m).estimate for m in "pq"] == pytest.approx([1, 14 / 16])
