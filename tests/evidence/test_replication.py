"""R's own packages confirm page one, and notice a changed row.

Run as a script, it checks the studies in the folders that it is given, or else the demos.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import simulate
from helpers import settings, stacked, write_spec

import reporter

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("Rscript"), reason="Rscript is not on PATH"),
]

# What no package has, whatever the study.
NEVER_CHECKED = {"average_precision", "heterogeneity_p_adjusted", "c_index", "ks", "psi"}
SURVEY = {"weight": "w", "cluster": "site", "strata": "s"}
COX = {"censoring": {"cox": ["age", "g"]}}
HORIZONS = {"p": {"a": {"2": "early", "5": "p"}}}


def cohort(kind, seed=3, n=420):
    rng = np.random.default_rng(seed)
    if kind in ("numeric", "rate"):
        frame = simulate.amounts("severities" if kind == "numeric" else "costs", rng, n)
    else:
        frame = simulate.risks("binary" if kind == "multiclass" else kind, rng, n)
        frame = frame.assign(e=rng.gamma(2, 1, n), early=frame.p / 2, not_p=1 - frame.p)
    if "time" in frame:  # whole quarters tie with one another, and with the horizon
        frame["time"] = np.ceil(frame.time * 4) / 4
    site = rng.integers(60, size=n)
    frame = frame.assign(w=rng.uniform(1, 4, n), site=site, s=site % 3, age=rng.normal(60, 9, n))
    return frame.assign(p=frame.p.round(3), not_p=1 - frame.p.round(3), id=range(n))


def judged(*metrics, **more):
    return [{"metric": metric, "above": 0.01, **more} for metric in metrics]


def imputed(frame):
    noise = np.random.default_rng(1).uniform(0.8, 1, (3, len(frame)))
    return stacked([frame.assign(p=frame.p * each) for each in noise])


def over_years(frame):
    return pd.concat(cohort("binary", year).assign(year=year) for year in range(2010, 2015))


def in_large_sites(frame):
    rng = np.random.default_rng(2)
    frame = cohort("binary", n=900).assign(g=lambda d: d.id % 5)
    return frame.assign(y=1 * (rng.random(900) < frame.p * (0.7 + 0.15 * frame.g)))


def with_tiny_levels(frame):
    return frame.assign(g=["one", "two", "two", *["five"] * 5, *frame.g[8:]])


def cut_short(frame):
    """Nobody at high risk is followed to the horizon."""
    is_cut = (frame.p > 0.2) & (frame.time >= 4.5) & (frame.g == "z")
    return frame.assign(time=frame.time.mask(is_cut, 4.5), status=frame.status.mask(is_cut, 0))


# Each study's kind, settings, change to its cohort, and what else may go unchecked in it.
STUDIES = {
    "binary": (
        "binary",
        {
            "models": ("p", "q"),
            "reference": 0.3,
            "initial_auc": 0.75,
            "bins": {"quantiles": 4},
            "outcome": {"exposure": "e"},
            "thresholds": [0.3],
            "criteria": judged("sensitivity", "specificity", "ppv", "npv", "jeffreys_p"),
        },
    ),
    "clusters": ("binary", {"models": ("p", "q"), "design": {"cluster": "site"}}),
    "tiny": (
        "binary",
        {"criteria": judged("auc", groups="each")},
        with_tiny_levels,
        {"auc", "observed", "predicted", "oe_ratio"},
    ),
    "weights": ("binary", {"design": {"weight": "w"}, "update": "slope"}),
    "strata": ("binary", {"design": SURVEY}),
    "imputations": (
        "binary",
        {"design": {"imputation": "imp"}, "data": {"file": "cohort.csv", "id": "id"}},
        imputed,
    ),
    "sites": ("binary", {"subgroups": [{"column": "g", "pool": True}]}, in_large_sites),
    "periods": (
        "binary",
        {"periods": {"column": "year"}, "update": "intercept", "criteria": judged("normal_test_p")},
        over_years,
        {"pooled_oe_ratio", "new_level_oe_ratio", "tau_oe_ratio", "levels_oe_ratio"},
    ),
    "versions": (
        "binary",
        {"periods": {"column": "year", "window": "24 months", "versions": {"2011": "Refitted"}}},
        over_years,
        {"pooled_oe_ratio", "pooled_auc", "pooled_calibration_slope"},
    ),
    "multiclass": (
        "multiclass",
        {"models": {"m": {"a": "p", "b": "not_p"}}, "criteria": judged("mean_auc")},
    ),
    "numeric": ("numeric", {"outcome": {"cap": 2}}, None, {"calibration_slope"}),
    "rate": (
        "rate",
        {"models": ("p", "q"), "design": {"weight": "w"}, "profile": "actuarial"},
        None,
        {"calibration_slope"},
    ),
    "kaplan_meier": (
        "survival",
        {
            "outcome": {"censoring": "kaplan_meier", "exposure": "e"},
            "curve": {"variance": "binomial"},
            "thresholds": [0.3],
            "criteria": judged("harrell_c", "cox_slope"),
        },
    ),
    "by_risk": ("competing_risks", {"models": ("p", "q")}, cut_short),
    "horizons": (
        "survival",
        {
            "models": HORIZONS,
            "outcome": {"horizon": [2, 5], "censoring": {"strata": ["g"]}},
            "design": SURVEY,
            "criteria": judged("harrell_c", "cox_slope", "integrated_brier"),
        },
    ),
    "timed_clusters": ("survival", {"design": {"weight": "w", "cluster": "site"}}),
    "cox": (
        "competing_risks",
        {"outcome": COX, "design": {"weight": "w"}},
        None,
        {"observed", "oe_ratio"},
    ),
}


def write(folder, kind, plan, change=None, _=()):
    frame = change(cohort(kind)) if change else cohort(kind)
    frame.to_csv(folder / "cohort.csv", index=False)
    plan = {"subgroups": [{"column": "g"}], "bins": {"quantiles": 2}} | plan
    return write_spec(folder, settings(kind, **plan))


def replicated(spec, folder):
    reporter.replicate(spec, folder / "a folder", exploratory=True)
    return folder / "a folder"


def checked(folder):
    done = subprocess.run(["Rscript", folder / "check.R"], capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("name", STUDIES)
def test_r_confirms_page_one(name, tmp_path):
    kind, plan, _, also = (*STUDIES[name], None, None)[:4]
    status, said = checked(replicated(write(tmp_path, *STUDIES[name]), tmp_path))
    assert status == 0, said
    lines = [line.split() for line in said.partition("Unchecked:")[0].splitlines()]
    assert {words[0] for words in lines if "unchecked" in words} <= NEVER_CHECKED | (also or set())
    with_errors = {words[0] for words in lines if words.count("agrees") == 2}
    ranking = "gini" if kind in ("numeric", "rate") else "auc"
    assert {"observed", "predicted", "oe_ratio", ranking} <= with_errors
    agreed = {words[0] for words in lines if "agrees" in words}
    assert {"calibration_slope", *(each["metric"] for each in plan.get("criteria", ()))} <= agreed


@pytest.mark.parametrize(
    ("name", "file", "column", "change", "metric"),
    [
        ("clusters", "rows.csv", "status", lambda old: 1 - old, "events"),
        ("rate", "rows.csv", "p_1_1", lambda old: old * 1.01, "predicted"),
        ("timed_clusters", "rows.csv", "weight", lambda old: old + 1, "observed"),
        ("strata", "ours.csv", "se", lambda old: old * 1.0001, "observed"),
    ],
)
def test_r_fails_on_one_changed_number(name, file, column, change, metric, tmp_path):
    folder = replicated(write(tmp_path, *STUDIES[name]), tmp_path)
    table = pd.read_csv(folder / file)
    row = table[column].first_valid_index()
    table.loc[row, column] = change(table.loc[row, column])
    table.to_csv(folder / file, index=False)
    status, said = checked(folder)
    assert status == 1 and re.search(rf"^  {metric} .*DISAGREES", said, re.MULTILINE)


def test_a_users_names_are_only_printed(tmp_path):
    name = 'Zoë "); quit(status = 9) # %s'
    frame = cohort("binary").replace({"g": {"x": "NA", "y": 'a,"b"'}})
    frame.to_csv(tmp_path / "cohort.csv", index=False)
    plan = settings("binary", {name: "p"}, subgroups=[{"column": "g"}])
    status, said = checked(replicated(write_spec(tmp_path, plan), tmp_path))
    assert status == 0 and "quit(status = 9) # %s" in said and 'level a,"b"' in said


if __name__ == "__main__":
    demos = sorted(path.parent for path in Path(__file__).parents[2].glob("specs/*/spec.yaml"))
    for study in map(Path, sys.argv[1:] or demos):
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(shutil.copytree(study, Path(scratch, "study")))
            status, said = checked(replicated(copy / "spec.yaml", copy))
        print(f"{study.name}: status {status}", *re.findall("Of the .*", said), sep="\n  ")
