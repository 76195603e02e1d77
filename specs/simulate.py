"""Writes the simulated example cohorts. Run it from this folder."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, softmax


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


def kidney(rng: np.random.Generator, n: int = 2400) -> pd.DataFrame:
    """Twelve clinics whose risks differ. Older patients are lost sooner, and fail sooner too."""
    clinic, age, severity = rng.integers(12, size=n), rng.integers(35, 90, n), rng.normal(size=n)
    hazard = 0.05 * np.exp(0.9 * severity)
    truth = hazard * np.exp(rng.normal(0, 0.25, 12)[clinic] + (age - 62) / 60)
    ends = rng.exponential(1 / np.array([0.05 * np.exp((age - 62) / 25), truth]))
    frame = pd.DataFrame(
        {
            "patient": np.arange(1, n + 1),
            "clinic": np.array(list("ABCDEFGHIJKL"))[clinic],
            "age": age,
            "sex": rng.choice(["female", "male"], n),
            "points": np.clip(np.round(5 + 1.5 * severity + 1.5 * rng.normal(size=n)), 0, 12),
            **{f"risk_{years}y": -np.expm1(-years * hazard).round(4) for years in (1, 3, 5)},
            "years": ends.min(axis=0).clip(max=8).round(3),
            "failed": (ends[1] < ends[0].clip(max=8)).astype(int),
        }
    )
    return frame.assign(risk_5y=frame.risk_5y.mask(rng.random(n) < 0.02))


def implants(rng: np.random.Generator, patients: int = 6000) -> pd.DataFrame:
    """Up to three implants a patient. Of patients with no failure, one in eight was kept."""
    patient = np.repeat(np.arange(1, patients + 1), rng.integers(1, 4, patients))
    n, smokes = len(patient), (rng.random(patients + 1) < 0.25)[patient]
    score = -3.7 + 0.8 * rng.normal(size=patients + 1)[patient] + 0.5 * rng.normal(size=n)
    failed = rng.random(n) < expit(score + 0.6 * smokes)
    is_case = np.isin(patient, patient[failed])
    frame = pd.DataFrame(
        {
            "implant": np.arange(1, n + 1),
            "patient": patient,
            "smoker": np.where(smokes, "yes", "no"),
            "weight": np.where(is_case, 1, 8),
            "risk": expit(score + 0.15).round(4),
            "registry_risk": expit(-3.25 + 0.4 * (score + 3.7) + 0.2 * rng.normal(size=n)).round(4),
            "failed": failed.astype(int),
        }
    )
    return frame[is_case | (rng.random(patients + 1) < 1 / 8)[patient]]


def triage(rng: np.random.Generator, n: int = 900) -> pd.DataFrame:
    """Three classes. A third of the visits lack a measurement, which was imputed five times."""
    seen, measured, is_missing = rng.normal(size=n), rng.normal(size=n), rng.random(n) < 1 / 3

    def chances(measure: np.ndarray) -> np.ndarray:
        return softmax(np.outer(seen + 0.7 * measure, [0, 0.6, 1.3]) - [0, 0.4, 1.1], axis=1)

    went = (rng.random((n, 1)) > chances(measured).cumsum(axis=1)).sum(axis=1)
    visits = {"visit": np.arange(1, n + 1), "shift": rng.choice(["day", "night"], n)}
    names, copies = ["home", "ward", "intensive"], []
    for number in range(1, 6):
        # Drawn in proportion to how well each value explains the outcome, as imputation should be.
        draws = rng.normal(size=(50, n))
        fits = np.array([chances(draw)[np.arange(n), went] for draw in draws])
        drawn = draws[(np.log(fits) + rng.gumbel(size=fits.shape)).argmax(axis=0), np.arange(n)]
        imputed = chances(np.where(is_missing, drawn, measured)).round(3)
        risks = {f"p_{name}": column for name, column in zip(names, imputed.T, strict=True)}
        copies.append({"imputation": number, **visits, **risks, "went": np.array(names)[went]})
    return pd.concat(map(pd.DataFrame, copies))


def falls(rng: np.random.Generator, n: int = 9000) -> pd.DataFrame:
    """The risks are too spread out, and women over 75 fall more than the model knows."""
    age, sex = rng.integers(50, 90, n), rng.choice(["female", "male"], n)
    score = 0.02 * (age - 70) + 0.8 * rng.normal(size=n)
    hazard = np.exp(-2.75 + 0.75 * score) * np.where((age > 75) & (sex == "female"), 2, 1)
    event, loss = rng.exponential(1 / hazard), rng.exponential(11, n).clip(max=3)
    return pd.DataFrame(
        {
            "person": np.arange(1, n + 1),
            "age": age,
            "sex": sex,
            "bmi": rng.normal(27, 4, n).round(1),
            "region": rng.choice(["north", "south", "east", "west"], n),
            "risk": -np.expm1(-2 * np.exp(-2.8 + score)).round(4),
            "years": np.minimum(event, loss).round(3),
            "fell": (event <= loss).astype(int),
        }
    )


def scorecard(rng: np.random.Generator, n: int = 6000) -> pd.DataFrame:
    """Production closes one band on the wrong side, and those with no credit file fare worse."""
    age, utilisation = rng.integers(18, 75, n), rng.beta(1.3, 2, n).round(2)
    housing, arrears = rng.choice(3, n, p=[0.5, 0.4, 0.1]), rng.poisson(0.25, n)
    others = 500 + np.array([0, 12, 25, 38])[np.digitize(age, [25, 35, 50])]
    others += np.array([22, 6, 0])[housing] + np.where(arrears, -10 * arrears.clip(max=3), 30)
    documented, production = (
        others + np.array([60, 42, 20, 0])[np.digitize(utilisation, [0.2, middle, 0.8])]
        for middle in (0.5, 0.505)
    )
    has_no_file = rng.random(n) < 0.04
    odds = 2 ** ((590 - documented) / 25) / 20 * np.where(has_no_file, 3, 1)
    return pd.DataFrame(
        {
            "account": np.arange(1, n + 1),
            "age": age,
            "utilisation": np.where(has_no_file, np.nan, utilisation),
            "housing": np.array(["owner", "tenant", "other"])[housing],
            "arrears": arrears,
            "production_points": pd.Series(production, dtype="Int64").mask(has_no_file),
            "defaulted": (rng.random(n) < odds / (1 + odds)).astype(int),
        }
    )


def review(rng: np.random.Generator, n: int = 2500) -> Iterator[pd.DataFrame]:
    """A book of loans, quarter by quarter. Those that default or are repaid are replaced."""
    loan, score, channel = np.arange(n), rng.normal(size=n), rng.choice(["branch", "broker"], n)
    for step, quarter in enumerate(map(str, pd.period_range("2024Q2", "2026Q1", freq="Q"))):
        grade = np.digitize(score, [-0.8, 0, 0.7, 1.4])
        risk = np.array([0.008, 0.02, 0.04, 0.08, 0.18])[grade]
        defaulted = rng.random(n) < risk * np.where(channel == "broker", 2.6 if step > 2 else 1, 1)
        yield pd.DataFrame(
            {
                "loan": loan,
                "quarter": quarter,
                "channel": channel,
                "balance": np.exp(8.5 + 0.7 * np.sin(loan)).astype(int),
                "grade": np.array(list("ABCDE"))[grade],
                "pd": risk if step < 5 else (1.7 * risk).round(3),  # the master scale is raised
                # Only a month of the last quarter's window has passed.
                "defaulted": (defaulted & ((step < 7) | (loan % 3 == 0))) * 1,
            }
        )
        is_new = defaulted | (rng.random(n) < 0.12)
        loan = np.where(is_new, loan.max() + is_new.cumsum(), loan)
        score = np.where(
            is_new, rng.normal(0.3, 1, n), score + rng.normal(0.06 * step * (step < 5), 0.3, n)
        )
        channels = ["branch", "broker", "online"][: 2 + (step >= 3)]
        channel = np.where(is_new, rng.choice(channels, n), channel)


if __name__ == "__main__":
    for rows in review(np.random.default_rng(1)):
        rows.to_csv(f"review/loans-{rows.quarter[0]}.csv", index=False)
    for simulate in (readmission, loans, claims, kidney, implants, triage, falls, scorecard):
        simulate(np.random.default_rng(1)).to_csv(f"{simulate.__name__}/cohort.csv", index=False)
