"""Pooling and comparing levels, sites and periods, against R and hand arithmetic."""

import numpy as np
import pytest
from scipy import stats

from reporter.stats.comparison import pooling, stability
from reporter.stats.comparison.heterogeneity import Tally
from reporter.stats.comparison.long_run import long_run_ratio
from reporter.stats.comparison.related_cells import Part, RelatedCells
from reporter.stats.inference import imputation, testing
from reporter.stats.inference.design import Design, UnitTerms

ESTIMATES = np.array([0.1, -0.3, 0.45, 0.2, 0.9])


def test_the_pooled_mean_and_tau_are_metafors():
    pooled = pooling.RandomEffects(ESTIMATES, np.array([0.01, 0.04, 0.02, 0.09, 0.05]))
    found = pooled.mean, *pooled.limits.at(0.05), pooled.between
    assert found == pytest.approx([0.26455662, -0.27992135, 0.80903459, 0.15086185], abs=1e-6)
    assert pooled.limits_of_deviation.at(0.05) == pytest.approx([0.17034914, 1.25830378], abs=1e-6)


def test_sites_without_error_give_the_textbook_prediction_interval():
    half = stats.t.ppf(0.975, 4) * ESTIMATES.std(ddof=1) * (1 + 1 / 5) ** 0.5
    limits = pooling.RandomEffects(ESTIMATES, np.full(5, 1e-9)).limits_for_another
    assert limits.at(0.05) == pytest.approx([0.27 - half, 0.27 + half], abs=1e-4)


def test_sites_that_agree_exactly_may_still_differ_by_their_errors():
    limits = pooling.RandomEffects(np.zeros(4), np.full(4, 0.04)).limits_for_another
    assert limits.at(0.05) == pytest.approx([-0.196, 0.196], abs=1e-4)


def test_the_counts_have_the_likelihood_of_a_poisson_normal_model():
    events = np.array([0, 1, 0, 7, 3, 12, 2, 0, 5, 9, 1, 20.0])
    expected = np.array([1.5, 2, 3, 3, 4, 5, 6, 2.5, 2, 11, 4, 9])
    mean, between = -0.31356339, 0.81027549  # the maximum, by glmer in R's lme4 with 25 points
    estimates, variances = pooling._as_normal(events, expected, mean, between)
    weights, errors = 1 / (variances + between), estimates - mean
    scores = weights @ errors, weights**2 @ errors**2 - weights.sum()
    assert scores == pytest.approx([0, 0], abs=1e-3)


def test_many_simulated_sites_of_one_event_give_the_true_mean_and_tau():
    rng = np.random.default_rng(1)
    events = rng.poisson(np.exp(0.5 * rng.normal(size=4000)))
    pooled = pooling.RandomEffects.of_counts([Tally(count, 1) for count in events])
    (low, high), (least, most) = pooled.limits.at(0.05), pooled.limits_of_deviation.at(0.05)
    assert -0.1 < low < 0 < high < 0.1 and 0.4 < least < 0.5 < most < 0.6


def test_the_long_run_ratio_by_hand():
    # The periods alternate, so all four count. The ratio is 1, and c² = (¼ + ¼ + ¼ + ¼) ÷ 3.
    given = np.array([0.01, 0.03, 0.01, 0.03]), np.full(4, 0.02)
    ratio, se, limits = long_run_ratio(*given, np.zeros(4), np.zeros(4))
    t = stats.t.ppf(0.975, 3)
    assert (ratio, se**2) == pytest.approx((1, 1 / 12))
    assert np.log(limits.at(0.05)) == pytest.approx([-t * se, t * (1 / 12 + 1 / 54) ** 0.5])


def test_a_run_of_bad_periods_counts_for_less():
    observed, none = np.repeat([0.01, 0.03], 6), np.zeros(12)
    se = long_run_ratio(observed, np.full(12, 0.02), none, none)[1]
    assert se**2 == pytest.approx(12 / 4 / 11 / 3)  # as three periods


def test_periods_without_events_keep_their_own_limits():
    ratio, _, limits = long_run_ratio(np.zeros(4), np.full(4, 0.02), np.zeros(4), np.full(4, 0.03))
    assert (ratio, *limits.at(0.05)) == pytest.approx((0, 0, 0.06 / 0.08))


def test_psi_is_tested_by_chi_square_or_where_sparse_exactly():
    psi = 0.1 * np.log(0.6 / 0.5) - 0.1 * np.log(0.4 / 0.5)
    large = stability.psi_p(np.array([60, 40]), np.array([200, 200]))
    assert large == pytest.approx(stats.chi2.sf(psi / (1 / 100 + 1 / 400), 1))
    exact = stats.fisher_exact([[8, 2], [3, 7]]).pvalue
    assert stability.psi_p(np.array([8, 2]), np.array([3, 7])) == pytest.approx(exact, abs=0.015)


def test_a_level_of_one_cluster_is_compared_by_students_test():
    others = np.array([0.8, 1.0, 1.3, 0.9, 1.1])
    terms = (others - others.mean()) / (5 * 4) ** 0.5
    lone = Part(1.5, 1, UnitTerms(np.array([5, 5]), np.array([0.1, -0.1])))
    cells = RelatedCells([Part(others.mean(), 5, UnitTerms(np.arange(5), terms)), lone], 5)
    assert cells.differ_p() == pytest.approx(stats.ttest_ind(others, [1.5]).pvalue)


def test_weighted_holm_by_hand():
    adjusted = testing.weighted_holm(np.array([0.02, 0.012, 0.3]), np.array([4.0, 1, 1]))
    assert adjusted == pytest.approx([0.02 * 6 / 4, 0.03, 0.3])  # not 0.024: it must not fall


def test_a_pooled_p_value_allows_for_the_variance_between_imputations():
    # Deviates of −1, −2 and −3 add 4/3 to the variance, on 2(1 + 3/4)² degrees of freedom.
    expected = stats.t.cdf(-2 / (1 + 4 / 3) ** 0.5, 2 * 1.75**2)
    assert imputation.p_value(stats.norm.cdf([-1, -2, -3]).tolist()) == pytest.approx(expected)


def test_few_clusters_lower_the_effective_size_as_in_korn_and_graubard():
    design = Design.of(50, None, np.arange(50) % 5)
    size = design.effective_size(np.array([0.2]), np.array([0.1]))
    assert size == pytest.approx(0.16 / 0.01 * (1.959964 / 2.776445) ** 2)
