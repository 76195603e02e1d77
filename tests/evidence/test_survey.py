"""Survey strata, and the measures that go by name, against R. r/make_survey.R made the values."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import codes, findings_of, projection_of, row, stacked

from reporter.errors import InputError
from reporter.stats.inference.design import Design, between_strata

FOLDER = Path(__file__).parent / "r"
COHORT = pd.read_csv(FOLDER / "survey.csv")
EXPECTED = pd.read_csv(FOLDER / "survey_expected.csv").fillna({"level": "", "versus": ""})
DESIGNS = {
    "simple": {},
    "weights": {"weight": "size"},
    "clusters": {"cluster": "pair"},
    "strata": {"strata": "stratum", "weight": "size"},
    "nested": {"strata": "stratum", "cluster": "psu", "weight": "size"},
}
TIMED = {"censoring": "kaplan_meier"}
PLANS = {
    "binary": {"models": ("p", "q"), "outcome": {"exposure": "e"}, "subgroups": [{"column": "g"}]},
    "survival": {"models": ("p", "q"), "outcome": TIMED | {"exposure": "e"}},
    "horizons": {"models": {"p": "p{horizon}"}, "outcome": TIMED | {"horizon": [2, 1, 5]}},
    "multiclass": {
        "models": {"p": {"a": "c1", "b": "c2", "c": "c3"}},
        "outcome": {"column": "class", "classes": {"a": "1", "b": "2", "c": "3"}},
    },
}


@cache
def findings(study, kind):
    own = "survival" if kind == "horizons" else kind
    return findings_of(own, COHORT, design=DESIGNS[study], **PLANS[kind])


@pytest.mark.parametrize(("study", "metric"), list(EXPECTED.groupby(["study", "metric"]).groups))
def test_agrees_with_r(study, metric):
    for expected in EXPECTED.query("study == @study and metric == @metric").itertuples():
        found = row(
            findings(study, expected.kind),
            metric,
            "q" if expected.versus else "p",
            None if expected.kind == "multiclass" else "a",
            versus=expected.versus or None,
            subgroup="g" if expected.level else None,
            level=expected.level or None,
        )
        # Without strata, we scale each cluster for its leverage and R does not.
        tolerance = 0.02 if study == "clusters" else 1e-5
        if metric == "calibration_p":
            assert found.estimate == pytest.approx(expected.estimate, rel=3 * tolerance)
        else:
            assert found.estimate == pytest.approx(expected.estimate, abs=1e-6)
            assert found.se == pytest.approx(expected.se, rel=tolerance)


def design_of(study):
    clusters = (COHORT.stratum * 5 + COHORT.psu).to_numpy() if study == "nested" else None
    return Design.of(len(COHORT), None, clusters, COHORT.stratum.to_numpy())


@pytest.mark.parametrize("study", ["strata", "nested"])
def test_a_domain_has_the_degrees_of_freedom_that_survey_gives(study):
    whole = design_of(study)
    domain = whole.take(whole.cells.where((COHORT.g == "x").to_numpy()))
    expected = EXPECTED.query("study == @study").groupby("level").freedom.first()
    assert [whole.freedom.item(), domain.freedom.item()] == list(expected)


@pytest.mark.parametrize("study", ["strata", "nested"])
def test_the_covariances_of_domains_add_up_to_the_variance_of_their_sum(study):
    whole, values = design_of(study), COHORT.y.to_numpy(float)
    chosen = whole.cells.cross((COHORT.g == "x").to_numpy().astype(int), 2)
    influence = values[chosen.rows] * chosen.cells.repeat(chosen.cells.sizes)
    first, second = each = whole.take(chosen).unit_terms(lambda rows: influence[rows])
    both = np.concatenate([first.terms, second.terms])
    if first.units is not None:
        both = np.bincount(np.concatenate([first.units, second.units]), both)
    total = whole.standard_error(lambda rows: values[rows] * len(values)).item()
    assert both @ both - between_strata(each).sum() == pytest.approx(total**2)


def test_one_name_in_two_strata_makes_two_clusters():
    renamed = COHORT.assign(psu=COHORT.stratum * 10 + COHORT.psu)
    found = findings_of("binary", renamed, design=DESIGNS["nested"])
    assert row(found, "clusters").estimate == 36
    assert row(found, "auc")[2:6] == pytest.approx(row(findings("nested", "binary"), "auc")[2:6])


def test_strata_reach_each_imputation():
    design = DESIGNS["nested"] | {"imputation": "imp"}
    found = findings_of("binary", stacked([COHORT] * 2), design=design, data={"id": "id"})
    expected = row(findings("nested", "binary"), "oe_ratio")
    assert row(found, "oe_ratio").se == pytest.approx(expected.se)


def test_a_stratum_with_one_unit_is_refused():
    lonely = (COHORT.stratum == 3) & (COHORT.psu == 2)
    with pytest.raises(InputError, match=r"(?s)only one cluster.*Merge it"):
        projection_of("binary", COHORT[~lonely], design=DESIGNS["nested"])
    gaps = COHORT.assign(y=COHORT.y.mask(lonely))
    with pytest.raises(InputError, match="only one cluster"):
        findings_of("binary", gaps, design=DESIGNS["nested"], missing="exclude")
    alone = COHORT.assign(stratum=COHORT.stratum.mask(COHORT.index == 0, 99))
    with pytest.raises(InputError, match="only one row"):
        findings_of("binary", alone, design=DESIGNS["strata"])


def test_strata_count_against_few_clusters():
    assert "few_clusters" in codes(
        findings_of("binary", COHORT[COHORT.stratum <= 4], design=DESIGNS["nested"])
    )
    assert "few_clusters" not in codes(findings("nested", "binary"))


def test_the_plan_hashes_the_strata():
    moved = COHORT.assign(stratum=COHORT.stratum.replace(1, 2))
    plans = [projection_of("binary", c, design=DESIGNS["strata"]).plan for c in (COHORT, moved)]
    assert plans[0].run.columns["stratum"] != plans[1].run.columns["stratum"]
