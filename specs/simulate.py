"""Writes the three simulated example cohorts. Run it from this folder."""

import numpy as np
import pandas as pd
from scipy.special import expit


def readmission(rng: np.random.Generator, n: int = 4000) -> pd.DataFrame:
    """The model is too low at one hospital and too high at the other, and right on average."""
    hospital = rng.choice(["Hillside", "Riverside"], n)
    age = rng.integers(40, 95, n)
    hazard = 0.003 * np.exp(0.015 * (age - 67) + 0.6 * rng.normal(size=n))
    event = rng.exponential(1 / (hazard * np.where(hospital == "Hillside", 1.4, 0.65)))
    loss = np.minimum(rng.exponential(500, n), 120)
    return pd.DataFrame(
        {
            "stay": np.arange(1, n + 1),
            "hospital": hospital,
            "age": age,
            "risk": -np.expm1(-90 * hazard).round(4),
            "days": np.ceil(np.minimum(event, loss)).astype(int),
            "readmitted": (event <= loss).astype(int),
        }
    )


def loans(rng: np.random.Generator, n: int = 8000) -> pd.DataFrame:
    """The scorecard misses the extra risk of broker loans; the challenger has it."""
    channel = rng.choice(["branch", "online", "broker"], n, p=[0.5, 0.3, 0.2])
    score = -3.3 + 1.1 * rng.normal(size=n)
    truth = score + 0.6 * (channel == "broker") + 0.4 * rng.normal(size=n)
    risk = expit(score).round(5)
    return pd.DataFrame(
        {
            "loan": np.arange(1, n + 1),
            "channel": channel,
            "product": rng.choice(["car", "personal"], n),
            "grade": np.array(list("ABCDEF"))[np.digitize(risk, [0.015, 0.03, 0.05, 0.1, 0.2])],
            "pd_scorecard": risk,
            "pd_challenger": expit(truth).round(5),
            "defaulted": (rng.random(n) < expit(truth)).astype(int),
        }
    )


def claims(rng: np.random.Generator, n: int = 8000) -> pd.DataFrame:
    """The tariff is too flat: it undercharges young drivers. Claims are overdispersed."""
    age = rng.integers(18, 80, n)
    area = rng.choice(["city", "town", "rural"], n)
    base = 0.14 * np.exp(0.3 * (area == "city") + 0.35 * rng.normal(size=n))
    youth = np.exp(-(age - 18) / 9)
    truth = base * (1 + 2.5 * youth)
    years = rng.uniform(0.1, 1, n).round(3)
    return pd.DataFrame(
        {
            "policy": np.arange(1, n + 1),
            "driver_age": age,
            "area": area,
            "rate_tariff": (base * (1.25 + 0.6 * youth)).round(5),
            "rate_proposed": truth.round(5),
            "years": years,
            "claims": rng.poisson(truth * years * rng.gamma(2, 0.5, n)),
        }
    )


if __name__ == "__main__":
    for simulate in (readmission, loans, claims):
        simulate(np.random.default_rng(1)).to_csv(f"{simulate.__name__}/cohort.csv", index=False)
