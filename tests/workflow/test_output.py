"""What a build leaves on disk, and `verify`."""

import errno
import json
import os
import subprocess
import sys

import pytest

from reporter.workflow.manifest import read_manifest, sha256


@pytest.fixture
def built(study):
    study.lock()
    study.build()
    return study


def test_the_same_inputs_give_the_same_bytes(study):
    study.lock()
    for name, seed in (("first", "1"), ("second", "2")):
        command = [sys.executable, "-m", "reporter", "build", "spec.yaml", "-o", name]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run(command, env=environment, check=True, capture_output=True)
    assert "report.html" in study.files("first")
    assert study.files("first") == study.files("second")


@pytest.mark.parametrize(
    "name", ["results.json", "results.csv", "spec.yaml", "spec.lock.json", "manifest.json"]
)
def test_verify_names_an_edited_or_missing_file(built, name):
    built.run("verify", "out")
    path = built.folder / "out" / name
    path.write_bytes(path.read_bytes() + b"\n")
    assert name in built.run("verify", "out", status=1)
    path.unlink()
    assert name in built.run("verify", "out", status=1)


def test_verify_names_a_planted_report(built):
    (built.folder / "out/report.pdf").write_bytes(b"%PDF")
    assert "report.pdf is not part" in built.run("verify", "out", status=1)


def test_data_expose_a_number_changed_along_with_its_manifest(study):
    study.lock()
    study.build("--format", "json")
    out, results = study.folder / "out", study.results
    next(row for row in results["results"] if row["metric"] == "auc")["estimate"] = 0.999
    (out / "results.json").write_text(json.dumps(results))
    manifest = read_manifest(out)
    manifest.files["results.json"] = sha256((out / "results.json").read_bytes())
    (out / "manifest.json").write_bytes(manifest.to_bytes())
    said = study.run("verify", "out", "--data", "cohort.csv", status=1)
    assert "auc (model p, event a): estimate is 0.999" in said


def test_verify_with_other_data(built):
    assert "recomputed and agree" in built.run("verify", "out", "--data", "cohort.csv")
    built.cohort.loc[0, "y"] ^= 1
    built.save()
    said = built.run("verify", "out", "--data", "cohort.csv", status=1)
    assert "not the outcomes" in said
    assert "events (event a)" in said


def test_bad_input_leaves_the_earlier_report(built):
    before = built.files()
    built.cohort.loc[3, "y"] = 7
    built.save()
    assert "case003" in built.build(status=2)
    assert built.files() == before


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 2, "No space left"),
        (PermissionError(errno.EACCES, "Permission denied"), 2, "Permission denied"),
        (KeyboardInterrupt(), 130, "Interrupted"),
    ],
)
def test_a_failed_write_leaves_the_earlier_report(built, monkeypatch, fault, status, words):
    before, calls = built.files(), []

    def fail_on_the_second_file(_):
        calls.append(1)
        if len(calls) == 2:
            raise fault

    built.save(report={"paper": "letter"})
    monkeypatch.setattr(os, "fsync", fail_on_the_second_file)
    assert words in built.build(status=status)
    assert built.files() == before


def test_an_older_format_stays_only_while_it_is_true(built):
    built.build("--format", "json")
    assert "results.csv" in built.files()
    built.run("verify", "out")
    built.save(bins={"quantiles": 2})
    built.amend()
    built.build("--format", "json")
    assert "results.csv" not in built.files()
    built.run("verify", "out")


def test_no_output_holds_a_folder_or_an_id(study):
    study.save(data={"file": str(study.folder / "cohort.csv"), "id": "id"})
    study.lock()
    study.build("--format", "html,csv")
    for content in study.files().values():
        assert study.folder.name.encode() not in content
        assert b"case00" not in content
    spec = (study.folder / "spec.yaml").read_bytes()
    study.build("-o", ".")
    assert (study.folder / "spec.yaml").read_bytes() == spec
    study.run("verify", ".")
