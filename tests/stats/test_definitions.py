"""Parts of the estimators, each against its definition, SciPy or a simulation."""

import numpy as np
import pytest
import simulate
from helpers import findings_of, row
from scipy import stats
from scipy.special import expit, logit, xlogy

from reporter.stats.arrays.partition import Partition
from reporter.stats.arrays.ranks import Ranks
from reporter.stats.calibration.curve import SmoothCurve, place_knots
from reporter.stats.calibration.links import LINKS, margin_for
from reporter.stats.calibration.regression import Points
from reporter.stats.censoring.cox import CoxFit
from reporter.stats.censoring.follow_up import FollowUp
from reporter.stats.comparison.heterogeneity import Tally, deviance_p
from reporter.stats.comparison.overlap import Overlap
from reporter.stats.comparison.pooling import RandomEffects
from reporter.stats.comparison.rule_search import Column, Condition, RuleSearch, rows_under
from reporter.stats.discrimination.ranking import share_curve
from reporter.stats.inference import testing
from reporter.stats.inference.amounts import Tail
from reporter.stats.inference.design import Design


def test_a_mean_above_zero_has_students_or_the_normal_test():
    values = np.array([3.0, -1, 8, 4, 0.1, 0.3, -0.2])
    tests = [stats.ttest_1samp(own, 0, alternative="greater") for own in (values[:4], values[4:])]
    by_t = testing.mean_above_zero_p(values, Partition([4, 3]), np.array([3, 2]))
    assert by_t == pytest.approx([test.pvalue for test in tests])
    by_normal = testing.mean_above_zero_p(values, Partition([4, 3]))
    assert by_normal == pytest.approx(stats.norm.sf([test.statistic for test in tests]))


def test_running_sums_of_tiny_values_keep_their_digits():
    sums = Partition([2, 2]).running_sum(np.array([1, 2, 3, 4]) * 1e-30)
    assert sums * 1e30 == pytest.approx([1, 3, 3, 7], rel=1e-14)


@pytest.mark.parametrize(
    ("risks", "margin"),
    [
        ([0.01, 0.99], 0),
        ([0, 0.02, 0.35], 0.0025),
        ([0.123, 0.5, 1], 0.00025),
        (np.float32([0, 0.07, 0.93]), 0.0025),
        ([0, 0.1000002, 0.5], 0.1000002 / 4),
        ([0, 1e-12, 0.5], 1e-12 / 4),
    ],
)
def test_a_risk_of_zero_moves_in_by_a_quarter_of_its_unit_or_least_step(risks, margin):
    assert margin_for(np.array(risks, float)) == pytest.approx(margin, rel=1e-9, abs=0)


def test_a_tail_reaches_to_its_fitted_largest_if_that_was_not_seen():
    # Nine amounts lie e^0.3 above the threshold. A Pareto tail would have its largest at 9^0.3.
    tail = Tail(np.full(9, 2 * np.e**0.3), 2, 0.3, is_uneven=False)
    assert tail.reach == pytest.approx(9**0.3 / np.e**0.3 / (1 - 0.4))


@pytest.mark.parametrize("mean", [0.4, 2])
def test_sparse_levels_have_the_tail_of_the_deviance_given_their_total(mean):
    draws = np.random.default_rng(0).multinomial(round(60 * mean), np.full(60, 1 / 60), 10_000)
    deviances = xlogy(draws, draws / mean).sum(axis=1).round(9)
    seen = deviances.argsort()[9000]
    mid_p = np.mean([deviances > deviances[seen], deviances >= deviances[seen]])  # it has ties
    assert deviance_p([Tally(count, 1) for count in draws[seen]]) == pytest.approx(mid_p, abs=0.015)


def test_large_sites_of_common_events_are_pooled_with_binomial_variances():
    events = np.array([6000, 6080, 5950, 6130, 5890, 6010])
    pooled = RandomEffects.of_counts([Tally(count, 5000, 10_000) for count in events])
    normal = RandomEffects(np.log(events / 5000), 1 / events - 1 / 10_000)
    assert pooled.between == pytest.approx(normal.between, rel=0.02)
    assert pooled.limits.at(0.05) == pytest.approx(normal.limits.at(0.05), abs=2e-4)


def test_the_variance_of_overlapping_periods_is_unbiased():
    overlap = Overlap.of(np.arange(6.0), np.arange(6.0) + 4)
    # With these as the errors' independent sources, a quadratic form's mean is its sum over them.
    sources = np.linalg.cholesky(overlap.correlations).T
    assert sum(overlap.variance(each - each.mean()) for each in sources) == pytest.approx(1)


@pytest.mark.parametrize("planted", [("up to", 1), ("above", 2), ("is", 3)])
def test_the_search_finds_a_group_without_noise_exactly(planted):
    codes, other = np.divmod(np.arange(1200) % 60, 12)  # an ordered column's code 4 is missing
    columns = [Column(other, 12, False), Column(codes, 5, planted[0] != "is")]
    rule = (Condition(1, *planted),)
    inside = rows_under(rule, columns)
    assert set(codes[inside]) == {"up to": {0, 1}, "above": {3}, "is": {3}}[planted[0]]
    assert RuleSearch(columns, inside - inside.mean(), np.ones(1200), 20).best() == rule


@pytest.mark.parametrize("censoring", ["kaplan_meier", {"cox": ["q"]}])
def test_whole_weights_leave_the_censoring_weights_of_repeated_rows(censoring):
    frame = simulate.risks("survival", np.random.default_rng(0), 200)
    frame["k"], plan = 1 + frame.index % 4, {"outcome": {"censoring": censoring}}
    weighted = findings_of("survival", frame, design={"weight": "k"}, **plan)
    repeated = findings_of("survival", frame.loc[frame.index.repeat(frame.k)], **plan)
    for metric in ("observed", "brier", "largest_weight"):
        assert row(weighted, metric).estimate == pytest.approx(row(repeated, metric).estimate)


def test_a_curve_of_shares_joins_the_ranks_by_straight_lines():
    ranks = Ranks.of(np.array([0.3, 0.1, 0.2, 0.2]), Partition([4]))
    across, up = np.array([1.0, 2, 0.5, 0.5]), np.array([6.0, 1, 3, 0])
    shares = share_curve(ranks, across, up, np.array([0, 0.25, 0.5, 0.75, 1]))
    assert shares == pytest.approx([0, 0.05, 0.1, 0.4, 1])


def test_a_small_level_under_cox_has_about_the_error_of_its_derivatives():
    rng = np.random.default_rng(0)
    frame = simulate.risks("survival", rng, 300, loss_rate=0.2).sort_values("time")
    frame["g"] = np.where(frame.index < 45, "x", "y")
    inside, had_it = (frame.g == "x").to_numpy(), (frame.status == 1) & (frame.time <= 5)
    follow_up = FollowUp.of(frame.time.to_numpy(), frame.status.to_numpy(), 5)

    def risk(weights):
        fit = CoxFit(follow_up, Design.of(300, weights), frame.q.to_numpy()[None])
        return np.average(had_it, weights=weights * inside * ~follow_up.lost * np.exp(fit.hazard))

    plain = risk(np.ones(300))
    slopes = [(risk(weights) - plain) / 1e-4 for weights in 1 + 1e-4 * np.eye(300)]
    plan = {"outcome": {"censoring": {"cox": ["q"]}}, "subgroups": [{"column": "g"}]}
    found = row(findings_of("survival", frame, **plan), "observed", subgroup="g", level="x")
    assert found.estimate == pytest.approx(plain)
    assert found.se == pytest.approx(np.linalg.norm(slopes), rel=0.02)


def test_emax_allows_for_a_curve_that_goes_straight_on_at_its_ends():
    rng, link = np.random.default_rng(0), LINKS["logit"]
    p = np.sort(expit(rng.normal(-2.5, 1, 4000)))
    points = Points(logit(p), (rng.random(4000) < 1.2 * p) * 1.0, Design.of(4000))
    curve = SmoothCurve.fitted(link, place_knots(points.x, 3), points)
    far, near, end = places = np.quantile(p, [0.9525, 0.9925, 1])  # on its grid of 200

    def error(coefficients):
        at_far, at_near, _ = expit(coefficients @ curve.columns(places))
        return at_near + (at_near - at_far) / (near - far) * (end - near) - end

    fitted = curve.fit.coefficients[0]
    slopes = np.array([error(fitted + step) - error(fitted) for step in 1e-6 * np.eye(3)]) / 1e-6
    expected = abs(error(fitted)) + 1.96 * (slopes @ curve.fit.covariance @ slopes) ** 0.5
    assert curve.errors(p, None)[3][1].at(0.05)[1] == pytest.approx(expected, rel=1e-3)
