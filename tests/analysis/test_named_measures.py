"""Where the measures that reviewers ask for by name are computed, judged and withheld."""

import numpy as np
import pytest
import simulate
from helpers import findings_of, row

from reporter.analysis.computing import tabulate
from reporter.results.metric import Role

HORIZONS = {"models": {"p": "p{horizon}", "q": "q{horizon}"}, "outcome": {"horizon": [5, 1]}}


def cohort(size=400):
    frame = simulate.risks("survival", np.random.default_rng(0), size)
    early = {f"{name}1": 1 - (1 - frame[name]) ** 0.2 for name in "pq"}
    return frame.assign(p5=frame.p, q5=frame.q, **early)


def test_the_integrated_brier_score_of_two_horizons_is_their_mean():
    criteria = [{"metric": "integrated_brier", "below": 0.5}]
    found = findings_of("survival", cohort(), reference=0.2, criteria=criteria, **HORIZONS)
    for model, versus in (("p", None), ("q", "p"), ("p", "reference"), ("reference", None)):
        ends = [row(found, "brier", model, horizon=time, versus=versus) for time in (1, 5)]
        own = row(found, "integrated_brier", model, horizon=5, versus=versus)
        assert own.estimate == pytest.approx((ends[0].estimate + ends[1].estimate) / 2)
    assert [(v.row.key.horizon, v.verdict) for v in found.criteria] == [(5, "met")]


def test_it_is_withheld_with_the_score_at_any_horizon():
    frame = cohort()
    early = frame.index[(frame.time <= 1) & (frame.status == 1)]
    plan = HORIZONS | {"outcome": {"horizon": [1, 5]}, "privacy": {"min_cell": 5}}
    found = findings_of("survival", frame.drop(early[3:]), **plan)
    assert row(found, "brier", horizon=1).is_withheld
    assert not row(found, "brier", horizon=5).is_withheld
    assert row(found, "integrated_brier", horizon=5).is_withheld


@pytest.mark.parametrize("name", ["harrell_c", "cox_slope", "integrated_brier"])
def test_a_large_cohort_has_a_costly_measure_only_on_request(name, monkeypatch):
    def has_it(**more):
        found = findings_of("survival", cohort(100), **HORIZONS, **more)
        is_shown = name in [m.name for m in found.table.metrics.having(*Role)]
        return any(own.metric == name for own in found.table), is_shown

    assert has_it() == (True, False)
    monkeypatch.setattr(tabulate, "_MOST_ROWS_FOR_THE_COSTLY", 99)
    assert has_it() == (False, False)
    assert has_it(profile="clinical") == (True, True)
    assert has_it(criteria=[{"metric": name, "above": 0}]) == (True, True)


def test_a_cox_slope_that_runs_off_is_not_given():
    time = np.arange(1, 41) / 5
    found = findings_of("survival", {"p": 0.9 - time / 10, "time": time, "status": 1})
    assert row(found, "harrell_c").estimate == 1
    assert "no finite solution" in row(found, "cox_slope").reason


@pytest.mark.parametrize("kind", ["survival", "multiclass"])
def test_whole_weights_repeat_rows_and_clusters_of_one_are_none(kind):
    frame = cohort(200).assign(size=np.arange(200) % 3 + 1, own=range(200), e=np.arange(200) % 7)
    plan = HORIZONS | {"outcome": {"horizon": [1, 5], "censoring": "kaplan_meier", "exposure": "e"}}
    names = {"harrell_c", "cox_slope", "integrated_brier", "gini", "shortfall"}
    if kind == "multiclass":
        frame = frame.assign(y=frame.status, r=1 - frame.p, s=1 - frame.q)
        plan, names = (
            {"models": {"p": {"a": "p", "b": "r"}, "q": {"a": "q", "b": "s"}}},
            {"mean_auc"},
        )
    weighted, clustered, plain = (
        findings_of(kind, frame, design=design, **plan)
        for design in ({"weight": "size"}, {"cluster": "own"}, {})
    )
    repeated = findings_of(kind, frame.loc[frame.index.repeat(frame["size"])], **plan)
    rows = [own for own in plain.table if own.metric in names]
    assert {own.metric for own in rows} == names
    for own in rows:
        assert own.lower < own.estimate < own.upper
        assert clustered.table.get(own.metric, own.key)[2:6] == pytest.approx(own[2:6])
        expected = repeated.table.value(own.metric, own.key)
        assert weighted.table.value(own.metric, own.key) == pytest.approx(expected)
