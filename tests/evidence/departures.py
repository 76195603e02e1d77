"""What each departure from a published interval gains, and what it costs in width.

PYTHONPATH=tests python tests/evidence/departures.py
"""

import numpy as np
from scipy.special import expit

from reporter.stats.arrays.partition import Partition
from reporter.stats.comparison.heterogeneity import Tally, deviance_p
from reporter.stats.inference import intervals
from reporter.stats.inference.amounts import Extremes, Tail, Total, deviations, largest_step
from reporter.stats.inference.design import Design
from reporter.stats.inference.estimate import mean


def lognormal(sigma):
    return lambda rng, n: rng.lognormal(-(sigma**2) / 2, sigma, n)


def pareto(exponent, limit=np.inf):
    kept = 1 - limit**-exponent
    average = exponent / (exponent - 1) * (1 - limit ** (1 - exponent)) / kept
    return lambda rng, n: (1 - kept * rng.random(n)) ** (-1 / exponent) / average


def sparse(sizes, share):
    return lambda rng, n: sizes(rng, n) * (rng.random(n) < share) / share


def exponential(rng, n):
    return rng.exponential(size=n)


SIZES = {  # each with a mean of one
    "Normal": lambda rng, n: rng.normal(1, 0.1, n),
    "Shares, mostly near 1": lambda rng, n: rng.beta(0.9, 0.1, n) / 0.9,
    "Counts, 2% of rows": sparse(lambda _, n: np.ones(n), 0.02),
    "Exponential": exponential,
    "Exponential, 5% of rows": sparse(exponential, 0.05),
    "Lognormal, σ 1": lognormal(1),
    "Lognormal, σ 1.5": lognormal(1.5),
    "Lognormal, σ 2": lognormal(2),
    "Lognormal, σ 2, 5% of rows": sparse(lognormal(2), 0.05),
    "Pareto, α 1.8": pareto(1.8),
    "Pareto, α 1.5": pareto(1.5),
    "Pareto, α 1.2": pareto(1.2),
    "Pareto, α 1.3, ending at 100": pareto(1.3, 100),
}
IN_COHORTS = [("Normal", 50), ("Normal", 2000), ("Shares, mostly near 1", 50)] + [
    (name, rows) for name in list(SIZES)[3:] if "%" not in name for rows in (15, 50, 300, 2000)
]
IN_LEVELS = [
    ("Normal", 15, 40),
    ("Shares, mostly near 1", 15, 30),
    ("Counts, 2% of rows", 150, 20),
    ("Exponential", 5, 60),
    ("Exponential, 5% of rows", 60, 30),
    ("Exponential, 5% of rows", 3000, 5),
    ("Lognormal, σ 1.5", 15, 40),
    ("Lognormal, σ 2, 5% of rows", 1000, 10),
    ("Pareto, α 1.5", 100, 20),
]


def summary(limits, estimates, truth=1):
    """Give the misses above and below in percent, and the median width ÷ the estimates' spread."""
    lower, upper = limits
    width = np.nanmedian(upper - lower) / np.ptp(np.quantile(estimates, [0.025, 0.975]))
    misses = f"{100 * np.mean(lower > truth):.1f}, {100 * np.mean(upper < truth):.1f}"
    return f"{misses}, {width:.2f}".replace("inf", "∞")


def ratios(y, p, cells):
    design = Design(Partition([len(y) // cells] * cells))
    expected = design.cells.sum(p)
    ratio = mean(y, None, design) / mean(p, None, design)
    return ratio, expected, deviations(ratio, expected), design.cells


def amounts(name, rows, levels, runs):
    """Compare the published interval with ours on the O/E of a right model."""
    rng, found, tails, differ = np.random.default_rng(2), [], 0, 0
    for _ in range(runs):
        p = rng.lognormal(0, 0.4, rows * levels)
        y = p * SIZES[name](rng, len(p))
        (ratio, expected, own, cells), everyone = ratios(y, p, levels), ratios(y, p, 1)[2]
        tail = Tail.of(y[y > 0])
        reach = tail.reach if tail and tail.is_heavy and not tail.shows_a_limit else 1
        high, below = Extremes(everyone), Extremes(-everyone).one_more(-own, cells)
        published = Total(cells.sum(y), (ratio.se * expected) ** 2, cells.max(own))
        plain = published._replace(above=high.one_more(own, cells), below=below)
        plain = plain._replace(largest=largest_step(own, cells), freedom=len(y) - 1.0)
        each = published, plain, plain._replace(above=high.one_more(own, cells, reach))
        found.append([t.margins.rescaled(1 / expected, ratio.value).at(0.05) for t in each])
        found[-1].append([ratio.value] * 2)
        tails += reach > 1
        if levels > 1:
            counts = plain.size / plain.dispersion, expected / plain.dispersion
            differ += deviance_p(list(map(Tally, *counts))) < 0.05
    *each, (estimates, _) = np.moveaxis(found, 0, -1)
    last = differ if levels > 1 else tails
    return [*(summary(limits, estimates) for limits in each), f"{100 * last / runs:.0f}"]


def rare_brier(rng, n):
    p = expit(rng.normal(-4, 1, n))
    return ((rng.random(n) < p) - p) ** 2


def paired_squares(rng, n):
    p = rng.lognormal(0, 0.5, n)
    y = p * rng.exponential(size=n)
    return (y - p) ** 2 - (y - p * rng.lognormal(0, 0.3, n)) ** 2


LOSSES = [
    ("Brier score, 3% risk", rare_brier, 300),
    ("Absolute errors, exponential", exponential, 15),
    ("Squared errors, exponential", lambda rng, n: exponential(rng, n) ** 2, 50),
    ("Squared errors, lognormal σ 1", lognormal(2), 500),
    ("Difference of squared errors", paired_squares, 50),
    ("Difference of squared errors", paired_squares, 500),
]


def losses(make, rows, runs=4000):
    """Compare Student's interval, Hall's exact inverse and our series for a mean loss."""
    rng = np.random.default_rng(2)
    estimate = mean(make(rng, rows * runs), None, Design(Partition([rows] * runs)))
    value, (se, k, _), t = estimate.value, estimate.spread, intervals.quantile(0.05, rows - 1.0)
    hall = [value - 3 / k * (np.cbrt(1 + k * (u - k / 6)) - 1) * se for u in (t, -t)]
    ours = intervals.skew_corrected(value, estimate.spread).at(0.05)
    truth = make(rng, 5_000_000).mean()
    return [summary(each, value, truth) for each in ((value - t * se, value + t * se), hall, ours)]


def line(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        for name, rows in IN_COHORTS:
            line(name, rows, *amounts(name, rows, 1, 1000))
        for name, rows, levels in IN_LEVELS:
            line(name, f"{levels} of {rows}", *amounts(name, rows, levels, 400))
        for name, make, rows in LOSSES:
            line(name, rows, *losses(make, rows))
