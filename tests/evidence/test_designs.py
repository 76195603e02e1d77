"""Study designs against R. r/make_designs.R made the simulated cohort and the values."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import findings_of, row, stacked
from scipy import stats

FOLDER = Path(__file__).parent / "r"
COHORT = pd.read_csv(FOLDER / "designs.csv").rename(columns={"w": "size"})
EXPECTED = pd.read_csv(FOLDER / "designs_expected.csv").fillna({"level": ""})
PLANS = {
    "weights": {"design": {"weight": "size"}},
    "clusters": {"design": {"cluster": "pair"}},
    "both": {"design": {"weight": "size", "cluster": "pair"}},
    "cox": {"outcome": {"censoring": {"cox": ["age", "g"]}}},
    "sites": {"subgroups": [{"column": "site", "pool": True}]},
    "imputations": {"design": {"imputation": "imp"}, "data": {"id": "id"}},
}
# R takes a level's variance over all the cohort's units, and we over the level's own. Under Cox
# a level's own rows stand for the others' effect on the fit.
SE_TOLERANCE = {"weights": 0.002, "clusters": 0.003, "both": 0.003, "cox": 0.02}


@cache
def findings(study):
    cohort = COHORT
    if study == "imputations":
        cohort = stacked(COHORT.assign(p=COHORT[f"p{number}"]) for number in (1, 2, 3))
    if study == "sites":
        cohort = COHORT.loc[COHORT.index.repeat(8)]
    plan = {"subgroups": [{"column": "g"}]} | PLANS[study]
    return findings_of("survival" if study == "cox" else "binary", cohort, **plan)


@pytest.mark.parametrize("study", PLANS)
def test_agrees_with_r(study):
    for expected in EXPECTED[EXPECTED.study == study].itertuples():
        subgroup = "site" if study == "sites" else "g" if expected.level else None
        found = row(
            findings(study), expected.metric, subgroup=subgroup, level=expected.level or None
        )
        assert found.estimate == pytest.approx(expected.estimate, abs=1e-6)
        if study == "sites":
            limits = expected.lower, expected.upper
            assert (found.lower, found.upper) == pytest.approx(limits, abs=1e-6)
        else:
            assert found.se == pytest.approx(expected.se, rel=SE_TOLERANCE.get(study, 1e-9))


def test_a_pooled_interval_is_about_rubins():
    losses = [(COHORT.y - COHORT[f"p{number}"]) ** 2 for number in (1, 2, 3)]
    added = np.var(np.mean(losses, axis=1), ddof=1) * 4 / 3
    found = row(findings("imputations"), "brier")
    half = stats.t.ppf(0.975, 2 * (found.se**2 / added) ** 2) * found.se
    assert found.upper - found.lower == pytest.approx(2 * half, rel=0.01)


def test_sites_with_no_events_do_not_bias_the_pooled_ratio():
    # Each site expects 1.5 events, so a fifth have none. Without them the ratio would be over 1.5.
    rng, site = np.random.default_rng(0), np.repeat(np.arange(600), 30)
    cohort = {"p": 0.05, "site": site, "y": (rng.random(len(site)) < 0.05) * 1}
    found = findings_of("binary", cohort, **PLANS["sites"])
    pooled = row(found, "pooled_oe_ratio", subgroup="site")
    assert pooled.estimate == pytest.approx(row(found, "oe_ratio").estimate, rel=0.01)
    assert row(found, "levels_oe_ratio", subgroup="site").estimate == 600


def in_clusters(rng, count, size, levels, spanning, wrong=1.0):
    cluster = np.repeat(np.arange(count), size)
    level = rng.integers(levels, size=len(cluster)) if spanning else cluster % levels
    risk = 0.25 * rng.uniform(0.2, 1.8, count)[cluster]
    y = (rng.random(len(risk)) < risk * np.where(level == 0, wrong, 1)) * 1
    return {"p": 0.25, "y": y, "g": level, "c": cluster}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "least", "most"),
    [
        ({"count": 30, "size": 60, "levels": 3, "spanning": True}, 0.01, 0.1),
        ({"count": 30, "size": 60, "levels": 3, "spanning": False}, 0.01, 0.1),
        # Taken as independent, these levels would differ in one cohort in ten.
        ({"count": 30, "size": 60, "levels": 2, "spanning": True, "wrong": 1.25}, 0.6, 1),
    ],
)
def test_the_test_between_levels_allows_for_clusters(shape, least, most):
    rng, plan = np.random.default_rng(0), {"design": {"cluster": "c"}}
    every = [
        findings_of("binary", in_clusters(rng, **shape), subgroups=[{"column": "g"}], **plan)
        for _ in range(120)
    ]
    rejected = [row(found, "heterogeneity_p", subgroup="g").estimate < 0.05 for found in every]
    assert least <= np.mean(rejected) <= most
    means = [row(found, "equal_weight_residual", subgroup="g") for found in every]
    spread = np.std([mean.estimate for mean in means])
    assert np.mean([mean.se for mean in means]) == pytest.approx(spread, rel=0.15)
