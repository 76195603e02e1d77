"""Coverage under survey strata, and of the measures in money and by name. All data are simulated.

It prints how often each 95% interval held its truth, and each test rejected a right model at 5%.

PYTHONPATH=tests python tests/evidence/survey_coverage.py [COHORTS]
"""

import sys

import numpy as np
import pandas as pd
import simulate
from helpers import findings_of
from scipy.special import expit, softmax

SURVEY = {"strata": "stratum", "cluster": "psu", "weight": "size"}
LEVELS = {"subgroups": [{"column": "g"}]}
STRATUM_EFFECTS = np.linspace(-0.8, 0.8, 15)


def timed(rng, scale):
    frame = simulate.risks("survival", rng, 400 * scale)
    return frame.assign(p5=frame.p, p1=1 - (1 - frame.p) ** 0.2, e=rng.lognormal(size=len(frame)))


def classes(rng, scale):
    chances = softmax(rng.normal(size=(300 * scale, 3)) + np.array([0, 0.5, -1]), axis=1)
    drawn = (rng.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
    return pd.DataFrame(chances, columns=list("abc")).assign(y=drawn)


def survey(rng, scale, is_clustered=True):
    """Fifteen strata of two clusters of 40. The model knows the strata and not the clusters."""
    cluster = np.repeat(np.arange(30 * scale), 40)
    stratum, size = cluster % 15, len(cluster)
    p = expit(-1.6 + STRATUM_EFFECTS[stratum] + 0.6 * rng.normal(size=size)).clip(max=0.7)
    mean = p * (rng.uniform(0.6, 1.4, 30 * scale)[cluster] if is_clustered else 1)
    columns = {"stratum": stratum, "psu": cluster // 15, "size": 1 + stratum % 4, "p": p}
    y = 1 * (rng.random(size) < mean)
    amount = y * rng.gamma(2, 0.5, size)
    return pd.DataFrame(columns).assign(y=y, amount=amount, g=rng.choice(list("xyz"), size))


def losses(rng, scale):
    p = rng.beta(2, 3, 200 * scale)
    y = rng.beta(p, 1 - p)
    return pd.DataFrame({"p": p, "y": y, "e": rng.lognormal(size=len(p))})


STUDIES = {
    "400 times to event": (
        timed,
        "survival",
        {"models": {"p": "p{horizon}"}, "outcome": {"horizon": [1, 5], "exposure": "e"}},
        "harrell_c cox_slope integrated_brier gini exposure_oe_ratio shortfall calibration_p",
    ),
    "300 in three classes": (
        classes,
        "multiclass",
        {
            "models": {"p": {name: name for name in "abc"}},
            "outcome": {"classes": {"a": "0", "b": "1", "c": "2"}},
        },
        "mean_auc calibration_p",
    ),
    "Risks, 15 strata of 2 clusters": (
        survey,
        "binary",
        {"design": SURVEY, **LEVELS},
        "observed oe_ratio auc brier calibration_slope calibration_p heterogeneity_p",
    ),
    "Risks, 15 strata of 80 rows": (
        lambda rng, scale: survey(rng, scale, is_clustered=False),
        "binary",
        {"design": SURVEY | {"cluster": None}, **LEVELS},
        "observed oe_ratio auc brier calibration_slope calibration_p heterogeneity_p",
    ),
    "Amounts, 15 strata of 2 clusters": (
        survey,
        "numeric",
        {"design": SURVEY, "outcome": {"column": "amount"}, **LEVELS},
        "observed oe_ratio shortfall gini heterogeneity_p",
    ),
    "200 losses given default": (
        losses,
        "rate",
        {"outcome": {"observed": "rate"}, "profile": "credit"},
        "observed_by_count oe_ratio_by_count shortfall",
    ),
}


def rates(make, kind, plan, names, cohorts):
    def rows(seed, scale=1):
        frame, own = make(np.random.default_rng(seed), scale), {"profile": "clinical"} | plan
        found = findings_of(kind, frame, **own)
        for row in found.table:
            is_plain = not row.key.bin and row.key.level in (None, "x")
            if row.metric in names.split() and is_plain and row.key.horizon in (None, 5):
                yield row

    truths = {(row.key, row.metric): row.estimate for row in rows(0, 400)}
    hits = []
    for row in (row for seed in range(1, cohorts + 1) for row in rows(seed)):
        truth = 0 if row.metric == "shortfall" else truths[row.key, row.metric]
        if row.metric.endswith("_p"):
            hit = row.estimate < 0.05
        else:
            hit = row.lower <= truth <= (np.inf if row.upper is None else row.upper)
        hits.append((row.metric, "level" if row.key.level else "cohort", 100 * hit))
    return pd.DataFrame(hits).groupby([0, 1], sort=False)[2].mean().unstack().round(1)


if __name__ == "__main__":
    for title, study in STUDIES.items():
        table = rates(*study, int(sys.argv[1]) if sys.argv[1:] else 400)
        print(title, table.rename_axis(index=None, columns=None).to_string(na_rep=""), sep="\n")
