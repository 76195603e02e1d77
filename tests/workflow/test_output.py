"""What a build leaves on disk, and `verify`."""

import errno
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import reporter
from reporter.workflow.output.manifest import read_manifest, sha256


@pytest.fixture
def built(study):
    study.lock()
    study.build()
    return study


@pytest.mark.slow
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
    study.run("build", "spec.yaml", "-o", "out", "--format", "json")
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
    built.build(formats="json")
    assert "results.csv" in built.files()
    built.run("verify", "out")
    built.save(bins={"quantiles": 2})
    built.amend()
    built.build(formats="json")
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


def rewrite(folder, name, content, **changes):
    """Edit a file, and make the manifest match."""
    (folder / name).write_bytes(content)
    manifest = read_manifest(folder).model_copy(update=changes)
    manifest.files[name] = sha256(content)
    (folder / "manifest.json").write_bytes(manifest.to_bytes())


@pytest.mark.slow
@pytest.mark.parametrize("other_libraries", [False, True])
@pytest.mark.parametrize("name", ["report.pdf", "report.html", "results.xlsx"])
def test_data_expose_a_page_changed_along_with_its_manifest(study, name, other_libraries):
    results = reporter.analyse("spec.yaml", exploratory=True)
    extension = name.partition(".")[2]
    if reporter.render(results, "out", formats=extension).warnings:
        pytest.skip("Pango is not installed")
    out = study.folder / "out"
    assert "the same byte for byte" in study.run("verify", "out", "--data", "cohort.csv")
    changes = {}
    if other_libraries:
        older = dict.fromkeys(("matplotlib", "xlsxwriter"), "1.0")
        changes = {"versions": read_manifest(out).versions | older}
    rewrite(out, name, (out / name).read_bytes() + b"\n" * (extension != "html"), **changes)
    if extension != "html":
        outcome = reporter.verify("out", "cohort.csv")
        assert (outcome.passed, len(outcome.unconfirmed)) == (other_libraries, other_libraries)
    study.save(criteria=[{"metric": "auc", "above": 0.50}])
    reporter.render(reporter.analyse("spec.yaml", exploratory=True), f"kinder.{extension}")
    rewrite(out, name, (study.folder / f"kinder.{extension}").read_bytes())
    study.run("verify", "out")
    assert f"{name} is not what" in study.run("verify", "out", "--data", "cohort.csv", status=1)


@pytest.mark.slow
def test_pages_with_a_logo_and_house_templates(study):
    (study.folder / "house").mkdir()
    (study.folder / "house/house.css").write_text("h1 { color: green }")
    Image.new("RGB", (30, 10), "red").save("mark.jpg")
    study.save(report={"logo": "mark.jpg"})
    study.lock()
    study.build("--templates", "house", formats="html")
    study.build()
    (study.folder / "mark.jpg").unlink()
    verify = ("verify", "out", "--data", "cohort.csv")
    assert "Not confirmed:\n  report.html" in study.run(*verify)
    assert "report.html was rendered again" in study.run(*verify, "--templates", "house")
    (study.folder / "house/house.css").write_text("")
    assert "other templates" in study.run(*verify, "--templates", "house", status=1)


@pytest.mark.slow
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_line_ends_that_git_converted_are_no_edit(study, line_end):
    study.lock()
    study.build(formats="html,csv")
    study.run("pack", "out", "-o", "before.zip")
    for name, content in study.files().items():
        converted = content.replace(b"\r\n", b"\n").replace(b"\n", line_end)
        (study.folder / "out" / name).write_bytes(converted)
    study.run("verify", "out", "--data", "cohort.csv")
    study.run("pack", "out", "-o", "after.zip")
    assert (study.folder / "after.zip").read_bytes() == (study.folder / "before.zip").read_bytes()
    study.build()
    assert "spec.as-built.yaml" not in study.files()


def test_signs_survive_an_encoding_that_lacks_them(study):
    study.save(criteria=[{"metric": "residual", "above": -0.27}])
    command = [sys.executable, "-m", "reporter", "build", "spec.yaml", "--exploratory"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*command, "--format", "json"], env=environment, capture_output=True)
    assert b"above -0.27" in done.stdout


def test_a_plan_too_large_as_a_whole_is_refused_at_lock(study):
    study.cohort = pd.DataFrame({"id": range(2000), "g": np.arange(2000) % 1000, "p": 0.1, "y": 0})
    models = dict.fromkeys("abcd", "p")
    study.save(models=models, thresholds=[(1 + t) / 101 for t in range(100)])
    assert "the limit is 500,000" in study.lock(status=2)
    study.save(thresholds=[0.1, 0.2, 0.3])
    study.lock()
