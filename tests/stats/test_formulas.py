import numpy as np
import pytest
from scipy import integrate, stats

from reporter.stats.arrays.partition import Partition
from reporter.stats.calibration import scoring
from reporter.stats.censoring import adequacy
from reporter.stats.censoring.follow_up import FollowUp
from reporter.stats.censoring.kaplan_meier import KaplanMeier
from reporter.stats.comparison import heterogeneity
from reporter.stats.inference import intervals, testing
from reporter.stats.inference.design import Design
from reporter.stats.inference.estimate import mean


@pytest.mark.parametrize(("events", "n"), [(0, 20), (5, 100), (7, 7)])
def test_the_exact_interval(events, n):
    expected = stats.binomtest(events, n).proportion_ci(method="exact")
    assert intervals.proportion(events / n, n).at(0.05) == pytest.approx(tuple(expected))


def test_symmetric_data_get_the_t_interval():
    values = np.array([1.0, 2, 3, 4, 5])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    spread = mean(values, None, Design.of(5)).spread
    assert intervals.skew_corrected(3, spread).at(0.05) == pytest.approx(tuple(expected))


def test_jeffreys_p_on_the_ecb_example():
    assert testing.jeffreys_p(1000, 15, 0.01) == pytest.approx(0.063228, abs=5e-7)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("holm", [0.09, 0.04, 0.09, 0.5]),
        ("bonferroni", [0.16, 0.04, 0.12, 1]),
        ("benjamini_hochberg", [0.16 / 3, 0.04, 0.16 / 3, 0.5]),
        ("none", [0.04, 0.01, 0.03, 0.5]),
    ],
)
def test_adjustment(method, expected):
    assert testing.adjust(np.array([0.04, 0.01, 0.03, 0.5]), method) == pytest.approx(expected)


def test_heterogeneity_of_two_symmetric_intervals_is_the_z_test():
    estimates, half = np.array([1.0, 2.0]), intervals.Z * np.array([0.3, 0.4])
    p = heterogeneity.cochran_p(estimates, estimates - half, estimates + half)
    assert p == pytest.approx(2 * stats.norm.sf(2))


@pytest.mark.parametrize(
    ("loss", "power"),
    [(scoring.poisson, 1), (scoring.gamma, 2), (lambda y, p: scoring.tweedie(y, p, 1.3), 1.3)],
)
def test_deviance_is_the_quasi_likelihood_integral(loss, power):
    expected = 2 * integrate.quad(lambda t: (3 - t) / t**power, 0.7, 3)[0]
    assert loss(np.array([3.0]), np.array([0.7])) == pytest.approx([expected])


def test_supported_horizon():
    time, censored = np.arange(1.0, 11), np.arange(10) < 6
    given = FollowUp.of(time, 1 - censored, 20), Partition([10]), Partition([10]), 3
    assert adequacy.supported_horizon(*given, 100) == 8  # 8, 9 and 10 remain
    assert adequacy.supported_horizon(*given, 1.9) == 5  # then 1/G reaches 10/5


def test_expected_losses_on_a_tie():
    # The event on day 1 leaves first: one of three is lost that day, then one of two.
    lost = np.array([False, True, True, False])
    follow_up = FollowUp.of(np.array([1.0, 1, 2, 3]), 1 - lost, 5)
    expected = KaplanMeier(follow_up, Design.of(4)).expected_losses()
    assert expected == pytest.approx([0, 1 / 3, 5 / 6, 5 / 6])


@pytest.mark.parametrize("method", ["holm", "bonferroni", "benjamini_hochberg", "none"])
def test_rejecting_by_intervals_is_rejecting_by_adjusted_p_values(method):
    rng = np.random.default_rng(0)
    for _ in range(200):
        p = rng.random(6) ** 5
        candidates = np.flatnonzero(p < 0.05).tolist()
        found = testing.rejected(candidates, lambda i, level, p=p: p[i] < level, 6, 0.05, method)
        assert found == np.flatnonzero(testing.adjust(p, method) < 0.05).tolist()


def test_large_levels_differ_as_the_g_test_says():
    events, sizes = np.array([100, 130, 90]), np.array([1000, 1000, 1200])
    tallies = [heterogeneity.Tally(e, 0.2 * n, n) for e, n in zip(events, sizes, strict=True)]
    expected = stats.chi2_contingency([events, sizes - events], lambda_="log-likelihood").pvalue
    assert heterogeneity.deviance_p(tallies) == pytest.approx(expected)


def test_a_singular_matrix_is_inverted_without_a_warning():
    from reporter.stats.calibration.regression import _inverse

    singular, empty = _inverse(np.array([np.ones((2, 2)), np.zeros((2, 2))]))
    assert singular == pytest.approx(np.full((2, 2), 0.25)) and np.isnan(empty).all()
