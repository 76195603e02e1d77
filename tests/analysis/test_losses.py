"""Strata of censoring that allow for every model, and drift with the start date."""

import numpy as np
import pandas as pd
import pytest
from helpers import findings_of, numbers, row, settings

from reporter.analysis.assess import assess
from reporter.analysis.rows import AnalysedRows
from reporter.data.reading import read_cohort
from reporter.protocol.fixing import fix_plan
from reporter.protocol.history import Lock
from reporter.protocol.plan import Plan
from reporter.results.assessment import Subject
from reporter.spec.model import Spec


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
