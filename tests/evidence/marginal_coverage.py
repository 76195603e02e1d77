"""Coverage of the marginal risk's 95% interval, in simulated loans that can be prepaid.

Run it from `tests/`: python -m evidence.marginal_coverage
"""

import numpy as np
import pandas as pd
from helpers import settings

from reporter.analysis.metrics.term_structure import marginal_observed, steps
from reporter.analysis.rows import AnalysedRows
from reporter.data.reading import read_cohort
from reporter.protocol.fixing import fix_plan
from reporter.spec.model import Spec
from reporter.stats.inference.intervals import ALPHA

YEARS, PREPAYMENT = (1, 2, 3, 5), 0.1
HAZARDS = np.array([0.005, 0.015, 0.04, 0.12])  # of four equally common kinds of loan
PLAN = {
    "profile": "credit",
    "outcome": {"horizon": list(YEARS)},
    "models": {"p": {"a": {year: f"p{year}" for year in YEARS}}},
}
SETTINGS = {
    "300 loans": (300, {}),
    "3,000 loans": (3000, {}),
    "loss goes with risk": (3000, {"is_informative": True}),
    "weights": (3000, {"design": {"weight": "w"}}),
    "clusters": (3000, {"design": {"cluster": "c"}}),
}


def incidence(hazard, year):
    return hazard / (hazard + PREPAYMENT) * -np.expm1(-(hazard + PREPAYMENT) * year)


def loans(rng, size, is_informative=False, together=1):
    """Each run of `together` loans is of one kind, and defaults at one time."""
    hazard = rng.choice(HAZARDS, size // together)
    default, hazard = rng.exponential(1 / hazard).repeat(together), hazard.repeat(together)
    loss = 0.08 + 2 * hazard if is_informative else np.full(size, 0.15)
    ends = [rng.exponential(1 / loss), default, rng.exponential(1 / PREPAYMENT, size)]
    frame = pd.DataFrame({"time": np.min(ends, axis=0), "status": np.argmin(ends, axis=0)})
    risks = {f"p{year}": incidence(hazard, year) for year in YEARS}
    return frame.assign(**risks, c=np.arange(size) // together, w=rng.lognormal(0, 0.7, size))


def coverage(name, runs):
    (size, own), rng = SETTINGS[name], np.random.default_rng(0)
    design = own.get("design", {})
    spec = Spec.model_validate(settings("competing_risks", **PLAN, design=design))
    truth = np.diff([incidence(HAZARDS, year).mean() for year in (0, *YEARS)])
    covered = np.zeros(len(YEARS))
    for _ in range(runs):
        frame = loans(rng, size, "is_informative" in own, 3 if "cluster" in design else 1)
        cohort = read_cohort(spec, frame)
        rows = AnalysedRows(spec, fix_plan(spec, cohort.predictions).protocol, cohort)
        for place, (_, forecasts) in enumerate(steps(rows, "a")):
            lower, upper = marginal_observed.compute(forecasts["p"].cell).limits.at(ALPHA)
            covered[place] += lower.item() <= truth[place] <= upper.item()
    return covered / runs


if __name__ == "__main__":
    for each in SETTINGS:
        with np.errstate(all="ignore"):
            print(each, coverage(each, 1000).round(3), flush=True)
