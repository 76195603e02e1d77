"""The lock and its history, through the command line."""

import subprocess
import sys

import pytest
import yaml
from scipy.stats import beta

import reporter

HISTORY_CAVEATS = {"not_prespecified", "amended_after_outcomes", "outcomes_changed"}


def actions(study):
    return [entry["action"] for entry in study.history]


def test_lock_then_build(study):
    assert "reporter lock" in study.build(status=2)
    study.lock("--author", "Validation")
    study.build()
    study.build()
    assert (study.status, actions(study)) == ("locked", ["locked", "outcomes_read"])
    assert not study.caveats & HISTORY_CAVEATS
    locked = study.history[0]
    assert (locked["author"], locked["outcomes_in_file"]) == ("Validation", True)
    assert locked["plan"]["settings"]["multiplicity"] == "holm"
    edges = locked["plan"]["forecasts"]["p"]["a"]["edges"]
    assert edges == pytest.approx([0, *study.cohort.p.quantile([0.25, 0.5, 0.75]), 1])
    assert "case0" not in (study.folder / "spec.lock.json").read_text()


def test_the_fingerprint_ignores_form_and_outcomes(study):
    study.lock()
    elsewhere = study.folder / "elsewhere"
    elsewhere.mkdir()
    study.cohort[::-1].assign(y="unreadable").to_parquet(elsewhere / "scores.parquet")
    data = {"id": "id", "file": "scores.parquet"}
    restyled = study.spec | {"data": data, "missing": "refuse", "report": {"paper": "letter"}}
    (elsewhere / "spec.yaml").write_text("# A comment\n" + yaml.safe_dump(restyled, sort_keys=True))
    study.run("lock", "elsewhere/spec.yaml")
    again = study.read("elsewhere/spec.lock.json")["history"][0]
    assert again["fingerprint"] == study.history[0]["fingerprint"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"bins": {"quantiles": 5}}, "bins.quantiles: 4 → 5"),
        ({"subgroups": []}, "subgroups: removed {column: g}"),
        ({"caveats": {"min_events": 1}}, "caveats.min_events: 100 → 1"),
        ({"criteria": [{"metric": "auc", "above": 0.5}]}, "above: 0.5"),
        ({"models": {"p": {"a": "q"}}}, "models.p.a: p → q"),
    ],
)
def test_a_changed_spec_is_refused_and_named(study, change, words):
    study.lock()
    study.save(**change)
    assert words in study.build(status=2)
    assert "reporter amend" in study.lock(status=2)
    assert actions(study) == ["locked"]


def test_swapping_the_first_model_is_a_change(study):
    study.save(models={"p": "p", "q": "q"})
    study.lock()
    study.save(models={"q": "q", "p": "p"})
    assert "model under validation: p → q" in study.build(status=2)


@pytest.mark.parametrize(("column", "value"), [("p", 0.123), ("g", "w"), ("id", "new")])
def test_changed_predictions_are_refused_and_named(study, column, value):
    study.lock()
    study.cohort.loc[7, column] = value
    study.save()
    assert f"column '{column}'" in study.build(status=2)


def test_an_outcome_is_no_subgroup(study):
    study.save(subgroups=[{"column": "Y"}])
    assert "outcome column" in study.lock(status=2)


def test_amendment_before_outcomes(study):
    study.lock()
    assert "nothing to amend" in study.amend(status=2)
    study.save(bins={"quantiles": 5})
    study.amend("--minor")
    study.build()
    amendment = study.history[1]
    assert (amendment["reason"], amendment["severity"]) == ("Asked for", "minor")
    assert amendment["changes"] == ["bins.quantiles: 4 → 5"]
    assert (study.status, study.results["original_criteria"]) == ("amended", [])
    assert not study.caveats & HISTORY_CAVEATS


@pytest.mark.parametrize("refitted", [False, True])
def test_a_late_amendment_keeps_the_original_verdicts(study, refitted):
    study.lock()
    study.build("--strict", status=1)
    if refitted:
        study.cohort["p"] = 0.1 + 0.6 * study.cohort.y + study.cohort.p / 4
    study.save(criteria=[{"metric": "auc", "above": 0.5}])
    study.amend()
    assert "AUC above 0.99: not met" in study.build("--strict")
    assert study.status == "amended_after_outcomes"
    assert "amended_after_outcomes" in study.caveats
    (now,), (original,) = study.results["criteria"], study.results["original_criteria"]
    assert (now["verdict"], original["verdict"]) == ("met", "not_met")
    assert (original["estimate"] is None) == refitted
    study.run("verify", "out", "--data", "cohort.csv")


def test_exploring_first_is_remembered(study):
    study.build("--exploratory")
    assert study.status == "exploratory"
    assert "not_prespecified" in study.caveats
    study.run("verify", "out", "--data", "cohort.csv")
    study.build(status=2)
    study.lock()
    study.build()
    assert study.status == "locked_after_outcomes"
    assert "not_prespecified" in study.caveats


def test_exploring_a_variant_makes_its_amendment_late(study):
    study.lock()
    study.save(criteria=[])
    study.build("--exploratory")
    study.amend()
    study.build()
    assert study.status == "amended_after_outcomes"
    assert [verdict["verdict"] for verdict in study.results["original_criteria"]] == ["not_met"]


def test_changed_outcomes_are_recorded(study):
    study.lock()
    study.build()
    study.cohort.loc[0, "y"] ^= 1
    study.save()
    study.build()
    assert actions(study) == ["locked", "outcomes_read", "outcomes_changed"]
    assert "outcomes_changed" in study.caveats


def test_outcomes_arrive_in_a_second_file(study):
    outcomes = study.cohort[["id", "y"]][::-1].copy()
    outcomes.loc[:397, "id"] = ["stranger", "visitor", "guest"]
    study.cohort = study.cohort.drop(columns="y")
    study.save(missing="exclude", data=study.spec["data"] | {"outcomes": "later.csv"})
    study.run("plan", "spec.yaml", "-o", "plan.html")
    study.lock()
    outcomes.to_csv(study.folder / "later.csv", index=False)
    study.build()
    flow = study.results["flow"]
    assert (flow["analysed"], *flow["excluded"].values(), flow["unmatched_outcomes"]) == (397, 3, 3)
    assert study.results["prespecification"]["outcomes_in_file_at_lock"] is False
    study.run("verify", "out", "--data", "cohort.csv")


@pytest.mark.parametrize(
    ("old", "new"), [('"quantiles": 4', '"quantiles": 5'), ('"head"', '"x"'), ("{", "")]
)
def test_an_edited_lock_is_refused(study, old, new):
    study.lock()
    path = study.folder / "spec.lock.json"
    path.write_text(path.read_text().replace(old, new, 1))
    assert "Restore it" in study.build(status=2)


def test_the_python_api_keeps_the_same_rules(study):
    spec = reporter.load_spec("spec.yaml")
    with pytest.raises(reporter.InputError, match="not locked"):
        reporter.analyse(spec, study.cohort)
    reporter.lock(spec, study.cohort.drop(columns="y"))
    with pytest.raises(reporter.InputError, match="column 'p'"):
        reporter.analyse(spec, study.cohort.assign(p=0.5))
    with pytest.raises(reporter.InputError, match="missing: refuse → exclude"):
        reporter.analyse(spec.model_copy(update={"missing": "exclude"}), study.cohort)
    results = reporter.analyse(spec, study.cohort)
    assert actions(study) == ["locked", "outcomes_read"]
    study.build()
    assert results.to_json() == study.files()["results.json"]


def test_a_spec_changed_in_python_is_reported_as_it_was_run(study):
    spec = reporter.load_spec("spec.yaml").model_copy(update={"bins": {"quantiles": 2}})
    reporter.render(reporter.analyse(spec, exploratory=True), "out", formats="json")
    assert reporter.load_spec("out/spec.yaml").bins.quantiles == 2
    assert reporter.verify("out", study.cohort).passed


@pytest.mark.slow
def test_builds_at_once_record_one_reading(study):
    study.lock()
    command = [sys.executable, "-m", "reporter", "build", "spec.yaml", "--format", "json", "-o"]
    builds = [subprocess.Popen([*command, name], stdout=subprocess.DEVNULL) for name in "aab"]
    assert [build.wait() for build in builds] == [0, 0, 0]
    assert actions(study) == ["locked", "outcomes_read"]
    assert study.files("a") == study.files("b")


def test_a_build_killed_while_writing_leaves_the_lock_whole(study):
    study.lock()
    killed = "import os, reporter; os.fsync = lambda _: os._exit(9); reporter.analyse('spec.yaml')"
    assert subprocess.run([sys.executable, "-c", killed]).returncode == 9
    assert actions(study) == ["locked"]
    study.build()
    assert study.status == "locked"


def test_the_plan_projects_cell_sizes(study):
    table = {
        (r.metric, r.key.level, r.key.bin): r.estimate for r in reporter.preview("spec.yaml").table
    }
    level = study.cohort.query("g == 'z'")
    assert table["n", "z", None] == len(level)
    assert table["expected_events", "z", None] == pytest.approx(level.p.sum())
    events, others = level.p.sum(), (1 - level.p).sum()
    width = beta.ppf(0.975, events + 1, others) - beta.ppf(0.025, events, others + 1)
    assert table["projected_oe_width", "z", None] == pytest.approx(width / level.p.mean())
    assert not (study.folder / "spec.lock.json").exists()
