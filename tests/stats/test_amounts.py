"""The intervals for amounts, against hand arithmetic and R's qgamma."""

import numpy as np
import pytest
from helpers import findings_of, row
from scipy import stats

from reporter.stats.arrays.partition import Partition
from reporter.stats.inference.amounts import Extremes, Tail, Total


def limits(found):
    return found.lower, found.upper


def heavy_tail(found):
    return next((caveat for caveat in found.caveats if caveat.code == "heavy_tail"), None)


def pareto_quantiles(exponent, rows, limit=np.inf):
    return (1 - (np.arange(rows) + 0.5) / rows * (1 - limit**-exponent)) ** (-1 / exponent)


def test_the_gamma_interval_is_fay_and_feuers():
    # R: qgamma(c(0.025, 0.975), c(100^2 / 900, 120^2 / 1300), scale = c(9, 1300 / 120))
    total = Total(np.array([100.0]), np.array([900.0]), np.array([20.0]))
    assert np.ravel(total.margins.at(0.05)) + 100 == pytest.approx([50.124100, 200.310328])


def test_a_small_cell_borrows_the_cohorts_extremes():
    cohort = Extremes(np.array([12.0, 6, 3, 1, 1, 1, -24]))
    # With none: the mean of all six. With one of 2: the mean of the top three, × (2 ÷ 4)^(1/11).
    found = cohort.one_more(np.array([0.0, 0, 2, -2, 30, -30]), Partition([2, 2, 2]))
    assert found == pytest.approx([4, 7 * 0.5 ** (1 / 11), 30])


def test_a_level_with_no_claims_has_the_poisson_limit():
    cohort = {"p": 0.01, "y": [1] * 10 + [0] * 1990, "g": ["a"] * 1500 + ["b"] * 500}
    found = findings_of("numeric", cohort, subgroups=[{"column": "g"}])
    for metric, shift, scale in (("observed", 0, 500), ("oe_ratio", 0, 5), ("residual", 0.01, 500)):
        expected = -shift, -np.log(0.025) / scale - shift
        own = row(found, metric, subgroup="g", level="b")
        assert limits(own) == pytest.approx(expected, rel=0.015)


def test_signed_amounts_mirror_each_other():
    y = np.random.default_rng(0).lognormal(size=80) - 2
    first, second = (row(findings_of("numeric", {"p": 1.0, "y": z}), "observed") for z in (y, -y))
    assert limits(first) == pytest.approx((-second.upper, -second.lower))


def test_the_order_of_the_models_changes_no_limit():
    rng = np.random.default_rng(0)
    p = rng.lognormal(size=400)
    cohort = {"p": p, "q": p**0.5, "y": p * rng.lognormal(0, 1.3, 400), "g": np.arange(400) % 8}
    first, second = (
        findings_of("numeric", cohort, models=order, subgroups=[{"column": "g"}])
        for order in (("p", "q"), ("q", "p"))
    )
    at = {"model": "p", "subgroup": "g", "level": "3"}
    assert limits(row(first, "oe_ratio", **at)) == limits(row(second, "oe_ratio", **at))


def test_hills_tail_by_hand():
    tail = Tail.of(np.array([1, 1, 1, 1, 1, 2, 2 * np.e**0.2, 2 * np.e**0.6]))
    assert tail.heaviness == pytest.approx(0.4)
    assert tail.reach == pytest.approx(1 / (1 - 0.4 * (1 + 0.5**0.5)))


def test_a_tail_with_no_limit_widens_the_interval_and_the_caveat_gives_the_plain_one():
    y = pareto_quantiles(1.5, 3000)
    found = findings_of("numeric", {"p": 3.0, "y": y})
    step = (y.max() - y.mean()) * (3000 / 2999) ** 0.5
    mean, variance = y.sum() + step, 3000 * y.var(ddof=1) + step**2
    plain = stats.gamma.ppf(0.975, mean**2 / variance, scale=variance / mean) / 9000
    ratio, caveat = row(found, "oe_ratio"), heavy_tail(found)
    assert caveat.major
    assert caveat.facts["plain"] == pytest.approx([ratio.lower, plain])
    assert f"{plain:.2f}" in caveat.message
    assert ratio.upper > 1.2 * plain
    assert row(found, "mse").upper is None


@pytest.mark.parametrize("why", ["limit", "cap", "foreseen"])
def test_no_tail_is_fitted_to_amounts_that_are(why):
    y = pareto_quantiles(1.2, 5000, 100 if why == "limit" else np.inf)
    p = y * np.random.default_rng(0).uniform(0.8, 1.2, 5000) if why == "foreseen" else 4.0
    found = findings_of("numeric", {"p": p, "y": y}, outcome={"cap": 300} if why == "cap" else {})
    ratio = row(found, "oe_ratio")
    assert heavy_tail(found) is None
    assert ratio.upper < ratio.estimate + 5 * ratio.se


def test_the_ratio_by_exposure_allows_for_the_largest_that_did_not_default():
    cohort = {"p": 0.02, "y": [1] * 10 + [0] * 990, "e": [1.0] * 999 + [200]}
    found = row(findings_of("binary", cohort, outcome={"exposure": "e"}), "exposure_oe_ratio")
    expected = 0.02 * 1199
    mean, variance = 210, (found.se * expected) ** 2 + 200**2
    upper = stats.gamma.ppf(0.975, mean**2 / variance, scale=variance / mean) / expected
    assert found.upper == pytest.approx(upper)


def test_net_benefit_may_be_positive_though_no_flagged_case_had_the_event():
    cohort = {"p": [0.5] * 4 + [0.1] * 96, "y": [0] * 90 + [1] * 10}
    found = row(findings_of("binary", cohort, thresholds=[0.2]), "net_benefit", threshold=0.2)
    assert found.upper == pytest.approx(0.04 * (1 - 0.025**0.25 - 0.2) / 0.8)
