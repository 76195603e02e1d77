"""Each caveat fires on its own fault, and not on a large cohort with a right model."""

from functools import cache

import numpy as np
import pytest
import simulate
from helpers import codes, findings_of, row

from reporter.analysis.caveats import RULES

PLAN = {"subgroups": [{"column": "g"}], "bins": {"quantiles": 3}, "reference": 0.3}


def cohort(risk=lambda frame: frame.p, loss=lambda frame: 0.08):
    rng = np.random.default_rng(0)
    frame = simulate.risks("survival", rng, 6000)
    return simulate.with_outcomes("survival", rng, frame, risk(frame), loss(frame))


def with_first(column, value):
    frame = cohort()
    frame.loc[0, column] = value
    return frame


FAULTS = {
    "small_group": lambda: (cohort().head(200), {}),
    "offsetting_subgroups": lambda: (
        cohort(lambda f: f.p * np.where(f.g == "x", 1.15, 0.85) ** 2 % 1),
        {},
    ),
    "offsetting_bins": lambda: (cohort(lambda f: 0.14 + f.p / 2), {}),
    "thin_follow_up": lambda: (cohort(loss=lambda f: 0.7), {}),
    "uneven_censoring": lambda: (cohort(loss=lambda f: np.where(f.g == "x", 0.2, 0.05)), {}),
    "unstable_ratio": lambda: (cohort().assign(p=lambda f: f.p * (f.g != "z")), {}),
    "inverted_ranking": lambda: (cohort().assign(p=lambda f: 1 - f.p), {}),
    "constant_prediction": lambda: (cohort().assign(p=0.3), {}),
    "extreme_predictions": lambda: (with_first("p", 1), {}),
    "excluded_rows": lambda: (with_first("p", None), {"missing": "exclude"}),
    "missing_subgroup": lambda: (with_first("g", None), {}),
    "withheld_cells": lambda: (with_first("g", "rare"), {"privacy": {"min_cell": 11}}),
    "implausible_scale": lambda: (cohort().assign(p=lambda f: f.p / 100), {}),
    "unused_rule": lambda: (cohort(), {"eligibility": [{"column": "g", "none_of": ["w"]}]}),
    "unused_design": lambda: (cohort().assign(ipw=lambda f: 1 / f.p), {}),
    "few_clusters": lambda: (cohort(), {"design": {"cluster": "g"}}),
    "falling_risk": lambda: (
        cohort(),
        {"outcome": {"horizon": [4, 5]}, "models": {"p": {4: "q", 5: "p"}}},
    ),
    "unplanned_gap": lambda: (
        cohort(lambda f: f.p * np.where(f.g == "z", 0.6, 1)),
        {"search": {"columns": ["g", "q"]}},
    ),
    "no_reference": lambda: (cohort(), {"reference": None}),
    "many_comparisons": lambda: (cohort(), {"bins": {"quantiles": 10}}),
}


@cache
def sound():
    return codes(findings_of("survival", cohort(), **PLAN))


@pytest.mark.parametrize("code", FAULTS)
def test_fires_on_its_fault_only(code):
    frame, changes = FAULTS[code]()
    caveats = findings_of("survival", frame, **PLAN | changes).caveats
    assert code in {caveat.code for caveat in caveats} - sound()
    assert len({(caveat.code, caveat.subgroup) for caveat in caveats}) == len(caveats)


def amounts(sizes):
    rng = np.random.default_rng(0)
    return {"p": np.ones(2000), "y": sizes(rng)}


AMOUNT_FAULTS = {
    "heavy_tail": (lambda rng: rng.pareto(1.05, 2000), {}),
    "dominant_rows": (lambda rng: np.append(rng.exponential(size=1999), 300), {}),
    "capped_amounts": (lambda rng: rng.exponential(size=2000), {"outcome": {"cap": 3}}),
}


@pytest.mark.parametrize("code", AMOUNT_FAULTS)
def test_fires_on_its_amounts_only(code):
    sizes, changes = AMOUNT_FAULTS[code]
    light = findings_of("numeric", amounts(lambda rng: rng.exponential(size=2000)))
    assert code in codes(findings_of("numeric", amounts(sizes), **changes)) - codes(light)


def test_a_sound_cohort_gets_only_the_scope():
    assert sound() == {"scope"}


def test_every_rule_about_data_is_tried_here():
    assert {rule.code for rule in RULES if rule.topic != "plan"} == {
        *FAULTS,
        *AMOUNT_FAULTS,
        "scope",
        "implementation_differs",  # in test_left_out.py
        "calendar_drift",  # in test_losses.py
    }


def test_errors_in_one_direction_do_not_offset():
    frame = cohort(lambda f: f.p * np.where(f.g == "x", 0.5, 1))
    assert "offsetting_subgroups" not in codes(findings_of("survival", frame, **PLAN))


def test_thresholds_come_from_the_spec():
    assert "small_group" in codes(
        findings_of("survival", cohort(), caveats={"min_cases": 2000}, **PLAN)
    )


def test_errors_too_small_to_matter_do_not_offset():
    # 400,000 rows a level, 1.5% above and below a risk of a half: 9.5 standard errors each.
    counts = [203_000, 197_000, 197_000, 203_000]
    frame = {"p": 0.5, "g": np.repeat(list("xxyy"), counts), "y": np.repeat([1, 0, 1, 0], counts)}
    plan = {"subgroups": [{"column": "g"}]}
    assert "offsetting_subgroups" not in codes(findings_of("binary", frame, **plan))
    strict = findings_of("binary", frame, caveats={"material_gap": 0.01}, **plan)
    assert "offsetting_subgroups" in codes(strict)


def test_more_models_take_no_warning_from_the_first():
    # Levels 2.4 standard errors apart pass 2.5%, and would not pass a fifth of it.
    counts = [228, 772, 184, 816]
    frame = {"g": np.repeat(list("xxyy"), counts), "y": np.repeat([1, 0, 1, 0], counts)}
    frame |= dict.fromkeys("pqrst", 0.206)
    for models in ("p", "pqrst"):
        found = findings_of("binary", frame, models=tuple(models), subgroups=[{"column": "g"}])
        assert "offsetting_subgroups" in codes(found)


def test_survival_given_as_risk_blocks_that_model_alone():
    frame = cohort().assign(q=lambda f: 1 - f.p)
    criteria = [{"metric": "brier", "model": model, "below": 0.9} for model in "pq"]
    found = findings_of("survival", frame, models=("p", "q"), criteria=criteria)
    (caveat,) = (c for c in found.caveats if c.code == "inverted_ranking")
    assert caveat.major
    assert "“q”" in caveat.message and "probability of survival" in caveat.message
    assert [verdict.verdict for verdict in found.criteria] == ["met", "inconclusive"]


@pytest.mark.parametrize("kind", ["binary", "numeric", "multiclass"])
def test_an_inverted_ranking_blocks_a_pass_for_any_kind(kind):
    rng = np.random.default_rng(0)
    p = rng.uniform(0.1, 0.9, 400)
    frame = {"p": p, "q": 1 - p, "y": rng.binomial(1, p)}
    criteria = [{"metric": "oe_ratio", "within": [0.5, 2]}]
    for columns, verdict in (("pq", "met"), ("qp", "inconclusive")):
        events = "ab" if kind == "multiclass" else "a"
        models = {"m": dict(zip(events, columns, strict=False))}
        found = findings_of(kind, frame, models=models, criteria=criteria)
        assert {each.verdict for each in found.criteria} == {verdict}
        assert ("inverted_ranking" in codes(found)) == (verdict != "met")


def test_a_useless_model_is_not_called_inverted():
    # Half of these have an AUC under one half, and the rule allows one in four hundred.
    rng = np.random.default_rng(0)
    frames = ({"p": rng.random(200), "y": rng.binomial(1, 0.3, 200)} for _ in range(40))
    assert not any("inverted_ranking" in codes(findings_of("binary", frame)) for frame in frames)


def test_three_low_amounts_are_no_inversion():
    # Three of 200 lie in the lowest third one time in 27, though their interval excludes zero.
    found = findings_of(
        "numeric", {"p": np.arange(1, 201), "y": np.isin(np.arange(200), [58, 60, 62]) * 1}
    )
    assert row(found, "gini").upper < 0
    assert "inverted_ranking" not in codes(found)


def test_a_score_of_one_is_no_extreme_prediction():
    frame = {"p": np.arange(100) % 5, "y": np.arange(100) % 2}
    found = findings_of("binary", frame, models={"p": {"score": "p"}})
    assert "extreme_predictions" not in codes(found)


def test_the_search_names_a_group_that_is_predicted_at_zero():
    frame = cohort().assign(p=lambda f: f.p * (f.g != "z"))
    (found,) = findings_of("survival", frame, search={"columns": ["g"]}).candidates
    assert (found.conditions, found.is_confirmed) == (("g is “z”",), True)
