"""Specs and in-memory analyses for the tests and the simulations."""

import json
from dataclasses import replace

import pandas as pd
import pytest

from reporter.analysis.assess import assess, project_plan
from reporter.analysis.rows import AnalysedRows
from reporter.analysis.verdicts.findings import find
from reporter.data.reading import read_cohort, read_predictions
from reporter.protocol.fixing import fix_plan
from reporter.protocol.history import Lock
from reporter.results.assessment import Subject
from reporter.results.key import Key
from reporter.results.table import Table
from reporter.spec.model import Spec
from reporter.spec.outcome import Target
from reporter.wording.texts import worded, worded_plan

_TIMED = {"time": "time", "status": "status", "censored": "0", "horizon": 5, "unit": "years"}
OUTCOMES = {
    "binary": {"kind": "binary", "name": "a", "column": "y", "event": "1", "no_event": "0"},
    "survival": {"kind": "survival", "name": "a", "event": "1", **_TIMED},
    "competing_risks": {"kind": "competing_risks", "events": {"a": "1", "b": "2"}, **_TIMED},
    "multiclass": {"kind": "multiclass", "column": "y", "classes": {"a": "1", "b": "0"}},
    "numeric": {"kind": "numeric", "name": "a", "column": "y"},
    "rate": {"kind": "numeric", "name": "a", "column": "y", "exposure": "e", "predictions": "rate"},
}


def settings(kind, models=("p",), outcome=None, **more):
    """A spec in which each model is named after its column, and predicts the event `a`."""
    return {
        "title": "Test",
        "data": {"file": "cohort.csv"},
        "outcome": OUTCOMES[kind] | (outcome or {}),
        "models": models if isinstance(models, dict) else {name: {"a": name} for name in models},
        "bins": {"quantiles": 1},
    } | more


def findings_of(kind, columns, **more):
    """Analyse a frame, with no files and no lock."""
    spec = Spec.model_validate(settings(kind, **more))
    cohort = read_cohort(spec, pd.DataFrame(columns))
    plan = fix_plan(spec, cohort.predictions)
    return worded(
        assess(
            Subject(spec, plan, Lock(), "exploratory"), AnalysedRows(spec, plan.protocol, cohort)
        )
    )


def projection_of(kind, columns, **more):
    spec = Spec.model_validate(settings(kind, **more))
    predictions = read_predictions(spec, pd.DataFrame(columns))
    return worded_plan(
        project_plan(Subject(spec, fix_plan(spec, predictions), Lock(), "exploratory"), predictions)
    )


def row(findings, metric, model="p", event="a", horizon=None, **key):
    target = Target(event, horizon or findings.spec.outcome.horizons[-1])
    return findings.table.get(metric, Key(model=model, target=target, **key))


def numbers(found):
    return found.estimate, found.se, found.lower, found.upper


def with_rows(findings, rows, **changes):
    """The same assessment with another table, and the findings that follow from that."""
    table = Table(findings.table.metrics, rows)
    return replace(findings, table=table, findings=find(findings, table), **changes)


def stacked(imputations):
    frames = enumerate(imputations, 1)
    return pd.concat(frame.assign(imp=number, id=range(len(frame))) for number, frame in frames)


def codes(findings):
    return {caveat.code for caveat in findings.caveats}


def seeds(count, quick):
    """The seeds of a sweep, of which `make test` takes only the first few."""
    return [pytest.param(n, marks=() if n < quick else pytest.mark.slow) for n in range(count)]


def write_spec(folder, spec):
    (folder / "spec.yaml").write_text(json.dumps(spec, indent=2))
    return folder / "spec.yaml"
