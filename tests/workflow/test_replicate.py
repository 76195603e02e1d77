"""The folder that `replicate` writes. tests/evidence/test_replication.py runs its script in R."""

import re
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.workflow.replication import replicating

NAMES = {"rows.csv", "columns.csv", "ours.csv", "check.R"}


def replicate(study, *words, status=0):
    return study.run("replicate", "spec.yaml", "-o", "again", *words, status=status)


def table(study, name):
    return pd.read_csv(study.folder / "again" / name)


def test_it_holds_the_analysed_rows_and_the_reports_numbers(study):
    study.cohort.loc[:9, "y"] = np.nan
    study.save(missing="exclude")
    study.lock()
    said = replicate(study)
    assert "holds a row for every case" in said and "Rscript" in said
    assert set(study.files("again")) == NAMES | {".reporter.json"}
    rows, kept = table(study, "rows.csv"), study.cohort.dropna()
    assert sorted(zip(rows.p_1_1, rows.status, rows.subgroup_1, strict=True)) == sorted(
        zip(kept.p, kept.y, kept.g.map({"x": 1, "y": 2, "z": 3}), strict=True)
    )
    assert list(table(study, "columns.csv").column) == list(rows)
    study.build()
    built = {(r["metric"], r["estimate"], r["se"]) for r in study.results["results"]}
    ours = table(study, "ours.csv").replace({np.nan: None})
    assert set(zip(ours.metric, ours.estimate, ours.se, strict=True)) <= built
    assert {"observed", "predicted", "oe_ratio", "calibration_slope", "auc"} <= set(ours.metric)


def test_it_is_a_reading_of_the_outcomes(study):
    assert "not locked" in replicate(study, status=2)
    assert not (study.folder / "again").exists()
    study.lock()
    replicate(study)
    assert [entry["action"] for entry in study.history] == ["locked", "outcomes_read"]
    study.save(criteria=[{"metric": "auc", "above": 0.5}])
    assert "the plan has changed" in replicate(study, status=2)
    study.amend()
    study.build()
    assert study.status == "amended_after_outcomes"


def test_exploring_is_recorded_too(study):
    replicate(study, "--exploratory")
    study.lock()
    study.build()
    assert study.status == "locked_after_outcomes"


def test_other_files_and_frames_can_stand_in(study):
    study.cohort[["id", "y"]].to_csv(study.folder / "y.csv", index=False)
    whole, study.cohort = study.cohort, study.cohort.drop(columns="y")
    study.save(data={"file": "cohort.csv", "outcomes": "y.csv", "id": "id"})
    study.lock()
    for name in ("cohort", "y"):
        (study.folder / f"{name}.csv").rename(study.folder / f"moved-{name}.csv")
    replicate(study, "--data", "moved-cohort.csv", "--outcomes", "moved-y.csv")
    reporter.replicate("spec.yaml", "frames", study.cohort[::-1], outcomes=whole[["id", "y"]])
    assert study.files("frames") == study.files("again")


def test_a_period_takes_nothing_later(study):
    study.cohort["year"] = np.repeat([2021, 2022, 2023, 2024], 100)
    study.save(periods={"column": "year"})
    study.lock()
    replicate(study, "--period", "2022")
    assert table(study, "rows.csv").period.value_counts().to_dict() == {1: 100, 2: 100}
    assert set(table(study, "ours.csv").period.dropna()) == {2021, 2022}
    assert {e["period"] for e in study.history if "outcomes" in e} == {"2021", "2022"}


def test_no_id_or_text_of_the_users_is_in_the_rows_or_the_script(study):
    replicate(study, "--exploratory")
    script, hostile = study.files("again")["check.R"], '=stop("x")\n`; system("x") #'
    study.cohort["g"] = study.cohort.g.replace({"x": "=1+1", "y": '"); quit() #'})
    study.cohort["home"] = [f"household{number // 2:03}" for number in range(400)]
    study.save(models={hostile.replace("\n", " "): "p"}, design={"cluster": "home"})
    replicate(study, "--exploratory")
    files = study.files("again")
    assert files["check.R"] == script
    header, _, body = files["rows.csv"].decode().partition("\n")
    assert re.fullmatch(r'[a-z0-9_",]+', header) and re.fullmatch(r"[-+e\d.,\n]+", body)
    assert not re.search(rb"case\d|household", b"".join(files.values()))
    for name in ("ours.csv", "columns.csv"):
        assert not table(study, name).astype(str).stack().str.match("[=@+]").any()
    rows = table(study, "rows.csv")
    assert rows.p_1_1.is_monotonic_increasing and list(rows.cluster.unique()) == [*range(1, 201)]
    pairs = [(rows.p_1_1, rows.cluster), (study.cohort.p, study.cohort.home)]
    ours, theirs = (sorted(p.groupby(by).apply(sorted)) for p, by in pairs)
    assert ours == theirs


def test_privacy_withholds_nothing_and_the_lock_is_as_a_build_leaves_it(study):
    study.save(privacy={"min_cell": 30})
    study.lock()
    assert "no count is withheld" in replicate(study)
    history, ours = study.history, table(study, "ours.csv")
    study.build()
    assert study.history == history and len(history) == 2
    ratio = ours.query("metric == 'oe_ratio' and level == 'z'").estimate.item()
    own = study.cohort.query("g == 'z'")
    assert ratio == pytest.approx(own.y.sum() / own.p.sum(), rel=1e-12)


def test_it_needs_a_folder_of_its_own_and_replaces_no_ones_work(study):
    study.lock()
    for folder, cause in ((".", "folder of its own"), ("cohort.csv", "is a file")):
        assert cause in study.run("replicate", "spec.yaml", "-o", folder, status=2)
    assert len(study.history) == 1  # refused before any outcome was read
    study.build()
    assert "folder of its own" in study.run("replicate", "spec.yaml", "-o", "out", status=2)
    replicate(study)
    (study.folder / "again" / "log.txt").write_text("R agreed")
    replicate(study)
    (study.folder / "again" / "check.R").write_text("# mine")
    before = study.files("again")
    assert "has been edited" in replicate(study, status=2)
    assert study.files("again") == before


def test_data_that_change_between_readings_write_nothing(study, monkeypatch):
    analyse = replicating.analyse

    def and_then_edit(*given, **named):
        results = analyse(*given, **named)
        study.cohort.loc[0, "y"] ^= 1
        study.save()
        return results

    monkeypatch.setattr(replicating, "analyse", and_then_edit)
    assert "changed while" in replicate(study, "--exploratory", status=2)
    assert not (study.folder / "again").exists()


@pytest.mark.slow
def test_the_rows_are_never_sent(study):
    study.save(privacy={"min_cell": 0})
    study.lock()
    study.run("replicate", "spec.yaml", "-o", "out")
    for command in ("pack", "email"):
        assert "no report here" in study.run(command, "out", status=2)
    study.run("build", "spec.yaml", "-o", "out", "--format", "html")
    study.run("replicate", "spec.yaml", "-o", "out/inside")
    study.run("pack", "out")
    packed = ZipFile(study.folder / "out" / "submission.zip").namelist()
    assert "report.html" in packed and not NAMES & {name.split("/")[-1] for name in packed}
