"""The one-factor test against plain convolution, the large-book limit and simulation."""

import numpy as np
import pytest
from helpers import findings_of, row
from scipy.special import ndtr, ndtri
from scipy.stats import norm

from reporter.stats.inference.one_factor import one_factor_p


def given(predictions, factor, correlation):
    return ndtr((ndtri(predictions) - correlation**0.5 * factor) / (1 - correlation) ** 0.5)


def by_convolution(predictions, correlation):
    """The chance of at least 0, 1, 2, ... defaults."""
    factor = np.linspace(-8, 8, 801)[:, None]
    mass = np.zeros((len(factor), len(predictions) + 1))
    mass[:, 0] = 1
    for p in predictions:
        chance = given(p, factor, correlation)
        mass = mass * (1 - chance) + np.roll(mass, 1, axis=1) * chance
    return (0.02 * norm.pdf(factor) * mass).sum(axis=0)[::-1].cumsum()[::-1]


BOOKS = {
    "unequal": np.random.default_rng(0).beta(0.5, 12, 200),
    "one grade": np.full(150, 0.0003),
    "one row": np.array([0.3]),
    "extremes": np.array([0, 0, 1, 0.5, 1e-9, 0.999, 0.02]),
}


@pytest.mark.parametrize("correlation", [0.001, 0.12, 0.5, 0.9])
@pytest.mark.parametrize("book", BOOKS)
def test_equals_convolution(book, correlation):
    predictions = BOOKS[book]
    expected = by_convolution(predictions, correlation)
    for defaults in (d for d in (0, 1, 2, 3, 5, 7, 12, 20, 40, 90) if d <= len(predictions)):
        found = one_factor_p(predictions, defaults, correlation)
        assert found == pytest.approx(expected[defaults], abs=3e-4)
        assert found == pytest.approx(expected[defaults], rel=0.02, abs=1e-9)


def test_a_large_book_follows_its_factor():
    predictions = np.random.default_rng(0).beta(1, 50, 300_000)
    for factor in (1, -1, -3):
        defaults = round(given(predictions, factor, 0.12).sum())
        assert one_factor_p(predictions, defaults, 0.12) == pytest.approx(ndtr(factor), rel=0.005)


def test_keeps_its_size_in_correlated_periods():
    rng = np.random.default_rng(0)
    predictions = rng.choice([0.005, 0.02, 0.08], 3000)
    chances = given(np.array([0.005, 0.02, 0.08]), rng.normal(size=(20_000, 1)), 0.12)
    defaults = rng.binomial(np.unique(predictions, return_counts=True)[1], chances).sum(axis=1)
    for level in (0.05, 0.01):
        critical = int(np.quantile(defaults, 1 - level))
        assert one_factor_p(predictions, critical, 0.12) == pytest.approx(level, rel=0.15)


def test_each_bin_is_tested_on_its_own_rows():
    frame = {"p": [0.1] * 30 + [0.3] * 10, "y": [1] * 6 + [0] * 29 + [1] * 5}
    plan = {"bins": {"edges": [0, 0.2, 0.5, 1]}, "design": {"asset_correlation": 0.2}}
    found = findings_of("binary", frame, **plan)
    expected = [by_convolution([0.1] * 30, 0.2)[6], by_convolution([0.3] * 10, 0.2)[5], None]
    assert [row(found, "one_factor_p", bin=b).estimate for b in (1, 2, 3)] == pytest.approx(
        expected
    )
