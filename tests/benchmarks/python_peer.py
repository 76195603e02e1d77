"""The binary and numeric workloads' main quantities, by scikit-learn and statsmodels.

It leaves out most intervals, the paired differences and the smooth curve.
"""

import sys

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import logit
from sklearn import metrics


def binary(y, p, group):
    for score in (metrics.brier_score_loss, metrics.log_loss, metrics.roc_auc_score):
        score(y, p)
    for threshold in (0.1, 0.2, 0.3):
        metrics.confusion_matrix(y, p >= threshold)
    x, family = logit(p), sm.families.Binomial()
    intercept = sm.GLM(y, np.ones(len(y)), family, offset=x).fit()
    return intercept.bse, sm.GLM(y, sm.add_constant(x), family).fit().bse


def numeric(y, p, group):
    exposure = group.e.to_numpy()
    rate = y / exposure
    for score in (
        metrics.mean_squared_error,
        metrics.mean_absolute_error,
        metrics.mean_poisson_deviance,
    ):
        score(rate, p, sample_weight=exposure)
    metrics.mean_tweedie_deviance(rate, p, sample_weight=exposure, power=1.5)
    order = np.argsort(p)
    metrics.auc(np.cumsum(exposure[order]), np.cumsum(y[order]))
    ratio = sm.GLM(y, np.ones(len(y)), sm.families.Poisson(), exposure=p * exposure)
    return ratio.fit(cov_type="HC0").bse


cohort = pd.read_csv("cohort.csv")
for model in ("m0_relapse", "m1_relapse"):
    cohort["bin"] = pd.qcut(cohort[model], 10, labels=False)
    levels = [rows for name in ("sex", "region", "stage") for _, rows in cohort.groupby(name)]
    for group in (cohort, *levels):
        {"binary": binary, "numeric": numeric}[sys.argv[1]](
            group.y.to_numpy(), group[model].to_numpy(), group
        )
        group.groupby("bin")[["y", model]].agg(["count", "mean", "sem"])
