"""Simulated cohorts with a known truth. `p` is the model under test and `q` a noisier rival."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

HORIZON = 5


def true_risk(kind, p, intercept=0.0, slope=1.0):
    if kind == "binary":
        return expit(intercept + slope * logit(p))
    return -np.expm1(-np.exp(intercept + slope * np.log(-np.log1p(-p))))


def risks(kind, rng, n, intercept=0.0, slope=1.0, centre=-1.1, loss_rate=0.08):
    """About 28% have the event; by default a quarter are lost before the horizon."""
    score = centre + 0.9 * rng.normal(size=n)
    p, q = expit(score), expit(score + 0.7 * rng.normal(size=n))
    frame = pd.DataFrame({"p": p, "q": q, "g": rng.choice(list("xyz"), n, p=[0.5, 0.3, 0.2])})
    return with_outcomes(kind, rng, frame, true_risk(kind, p, intercept, slope), loss_rate)


def with_outcomes(kind, rng, frame, risk, loss_rate=0.08):
    n = len(frame)
    draw = rng.random(n)
    if kind == "binary":
        return frame.assign(y=(draw < risk).astype(int))
    time = HORIZON * np.log1p(-draw) / np.log1p(-np.minimum(risk, 1 - 1e-12))
    status = np.ones(n, int)
    if kind == "competing_risks":
        competes = (draw >= risk) & (rng.random(n) < 0.2)
        time = np.where(competes, HORIZON * rng.random(n), time)
        status[competes] = 2
    loss = np.minimum(rng.exponential(size=n) / np.maximum(loss_rate, 1e-12), 2 * HORIZON)
    return frame.assign(time=np.minimum(time, loss), status=np.where(time <= loss, status, 0))


def amounts(shape, rng, n, level=1.0, rate=0.5):
    """`counts` are overdispersed claims, `costs` their skewed sum, `severities` always positive."""
    p = rate * np.exp(0.5 * rng.normal(size=n) - 0.125)
    frame = pd.DataFrame(
        {
            "p": p,
            "q": p * np.exp(0.4 * rng.normal(size=n) - 0.08),
            "g": rng.choice(list("xyz"), n, p=[0.5, 0.3, 0.2]),
            "e": np.ones(n) if shape == "severities" else rng.uniform(0.2, 1, n),
        }
    )
    if shape == "severities":
        return frame.assign(y=level * p * rng.gamma(2, 0.5, n))
    counts = rng.poisson(level * p * frame.e * rng.gamma(2, 0.5, n))
    return frame.assign(y=counts if shape == "counts" else rng.gamma(2 * counts, 0.5))
