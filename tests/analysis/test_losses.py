"""Strata of censoring that allow for every model, and drift with the start date."""

import numpy as np
import pandas as pd
import pytest
from helpers import codes, findings_of, numbers, row, settings

from reporter.analysis.assess import assess
from reporter.analysis.caveats.follow_up import _hazard_trend
from reporter.analysis.rows import AnalysedRows
from reporter.data.reading import read_cohort
from reporter.protocol.fixing import fix_plan
from reporter.protocol.history import Lock
from reporter.protocol.plan import Plan
from reporter.results.assessment import Subject
from reporter.spec.model import Spec
from reporter.stats.inference.design import Design


def followed(rng, hazard, loss):
    time = rng.exponential(5 / hazard)
    columns = {"time": np.minimum(time, loss), "status": (time <= loss) * 1}
    return pd.DataFrame(columns | {"p": -np.expm1(-hazard)})


def foreseen():
    """Only the right model, `p`, knows what makes cases leave."""
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 4000))
    frame = followed(rng, np.exp(-1.2 + 0.4 * a + 0.8 * b), rng.exponential(6 * np.exp(-0.8 * b)))
    return frame.assign(q=0.5 / (1 + np.exp(-a)))


def test_the_weights_allow_for_every_model_in_any_order():
    first, second = (findings_of("survival", foreseen(), models=m) for m in ("pq", "qp"))
    assert row(second, "oe_ratio").lower < 1 < row(second, "oe_ratio").upper
    for metric in ("oe_ratio", "brier", "auc", "ici", "calibration_slope"):
        for model in "pq":
            expected = numbers(row(first, metric, model))
            assert numbers(row(second, metric, model)) == pytest.approx(expected)


def test_an_earlier_plan_keeps_the_first_models_strata():
    spec = Spec.model_validate(settings("survival", "qp"))
    cohort, alone = read_cohort(spec, foreseen()), findings_of("survival", foreseen(), models="q")
    stored = fix_plan(spec, cohort.predictions).to_dict() | {"format": 2}
    del stored["loss_strata"]
    stored["forecasts"]["q"] = alone.plan.to_dict()["forecasts"]["q"]
    plan = Plan.from_dict(stored)
    subject = Subject(spec, plan, Lock(), "exploratory")
    found = assess(subject, AnalysedRows(spec, plan.protocol, cohort))
    assert row(found, "oe_ratio", "q").estimate == pytest.approx(
        row(alone, "oe_ratio", "q").estimate
    )
    assert row(found, "oe_ratio").upper < 1


def test_the_trend_in_the_hazard_is_that_of_r():
    i = np.arange(1, 61)
    time = i * 7 % 11 + 1.0
    x, design = i * 5 % 13 / 13 + time / 30, Design.of(60, 1.0 + i % 5)
    # From the score residuals of coxph(~ x + offset(log(h)) + strata(s), ties = "breslow") at 0.
    expected = -0.4809689295, 0.5156103340
    assert _hazard_trend(time, i % 3 != 0, x, 1.0 + i % 4, i % 2, design) == pytest.approx(expected)


@pytest.mark.parametrize("is_foreseen", [True, False])
def test_drift_is_raised_unless_the_model_foresees_it(is_foreseen):
    rng = np.random.default_rng(0)
    entry, hazard = rng.random(3000), np.exp(rng.normal(-1, 0.6, 3000))
    frame = followed(rng, hazard * np.exp(0.5 - entry), 9 - 7 * entry)
    if not is_foreseen:
        frame["p"] = -np.expm1(-hazard)
    start = pd.Timestamp("2010-01-01") + pd.to_timedelta(np.round(2555 * entry), "D")
    frame = frame.assign(start=start, end=start + pd.to_timedelta(np.ceil(frame.time * 365), "D"))
    dated = {"time": None, "start": "start", "end": "end", "unit": "days", "horizon": 1825}
    found = findings_of("survival", frame, outcome=dated)
    assert ("calendar_drift" in codes(found)) != is_foreseen
    for caveat in (c for c in found.caveats if c.code == "calendar_drift"):
        assert caveat.major
        assert caveat.facts["ratio"] == pytest.approx(np.exp(-0.8), rel=0.25)
