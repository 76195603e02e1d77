"""Nothing is written over but what reporter wrote, and a folder is never left half new."""

import errno
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest

import reporter


@pytest.mark.parametrize("name", ["results.csv", "results.xlsx"])
def test_a_cohort_with_the_name_of_an_output(study, name):
    (study.folder / name).write_bytes((study.folder / "cohort.csv").read_bytes())
    study.save(data={"file": name, "id": "id"})
    before = study.files(".")
    said = study.build("-o", ".", "--exploratory", formats="csv,xlsx", status=2)
    assert f"{name} is an input" in said
    assert study.files(".") == before


def test_a_cohort_saved_over_an_earlier_output(study):
    study.lock()
    study.build()
    study.cohort.to_csv("out/results.csv", index=False)
    cohort = study.files()["results.csv"]
    assert "is an input" in study.build("--data", "out/results.csv", status=2)
    study.build("--data", "out/results.csv", formats="json")
    assert study.files()["results.csv"] == cohort
    study.run("verify", "out")


@pytest.mark.parametrize("name", ["report.pdf", "results.json", "manifest.json"])
def test_the_demo_leaves_other_peoples_files(study, name):
    (study.folder / "shared").mkdir()
    (study.folder / "shared" / name).write_text("{}")
    assert name in study.run("demo", "loans", "-o", "shared", status=2)
    assert study.files("shared") == {name: b"{}"}


@pytest.mark.parametrize("name", ["cohort.csv", "spec.lock.json", "other.lock.json", "notes.html"])
def test_one_named_file_replaces_nothing_of_the_users(study, name):
    study.lock()
    (study.folder / "notes.html").write_text("<p>Mine</p>")
    before = study.files(".")
    assert "not replaced" in study.build("-o", name, status=2)
    assert study.files(".") == before


@pytest.mark.parametrize("extension", ["html", "csv", "json", "xlsx"])
def test_one_named_file_replaces_its_earlier_self(study, extension):
    results, path = reporter.analyse("spec.yaml", exploratory=True), Path(f"one.{extension}")
    reporter.render(results, path)
    first = path.read_bytes()
    study.save(bins={"quantiles": 2})
    reporter.render(reporter.analyse("spec.yaml", exploratory=True), path)
    assert path.read_bytes() != first


@pytest.mark.slow
def test_a_plan_and_an_archive_replace_only_their_own_kind(study):
    (study.folder / "plan.html").write_text("<p>Mine</p>")
    with pytest.raises(reporter.InputError, match="did not write it"):
        reporter.render(reporter.preview("spec.yaml"), ".", formats="html")
    study.lock()
    study.build(formats="html")
    with zipfile.ZipFile("cohort.zip", "w") as archive:
        archive.write("cohort.csv")
    assert "did not write it" in study.run("pack", "out", "-o", "cohort.zip", status=2)
    study.run("pack", "out")
    study.run("pack", "out")


@pytest.mark.parametrize("failing", range(1, 11))
def test_a_file_that_cannot_be_moved_rolls_all_back(study, monkeypatch, failing):
    study.lock()
    study.build()
    before, calls, replace = study.files(), [], Path.replace

    def held_open(source, target):
        calls.append(source)
        if len(calls) == failing:
            raise PermissionError(errno.EACCES, "In use by another process")
        return replace(source, target)

    study.save(privacy={"min_cell": 11})
    monkeypatch.setattr(Path, "replace", held_open)
    assert "Nothing was changed" in study.build(status=2)
    assert study.files() == before


@pytest.mark.slow
@pytest.mark.parametrize(("step", "count"), [("fsync", 2), ("replace", 3), ("replace", 7)])
def test_the_next_build_clears_up_after_a_killed_one(study, step, count):
    study.lock()
    study.build()
    names = set(study.files())
    study.save(privacy={"min_cell": 11})
    killed = f"""if True:
        import os, reporter
        results, real, calls = reporter.analyse("spec.yaml"), os.{step}, []
        def dying(*words):
            calls.append(1)
            return os._exit(9) if len(calls) == {count} else real(*words)
        os.{step} = dying
        reporter.render(results, "out", formats="csv")
    """
    assert subprocess.run([sys.executable, "-c", killed]).returncode == 9
    study.build()
    assert set(study.files()) == names
    study.run("verify", "out")


@pytest.mark.parametrize("name", [".writing-chapter1", ".writing-20240101", ".reporter.writing-up"])
def test_a_users_hidden_folder_is_left_alone(study, name):
    draft = study.folder / "out" / name / "new/draft.txt"
    draft.parent.mkdir(parents=True)
    draft.write_text("Mine")
    study.build("--exploratory")
    assert draft.read_text() == "Mine"


def test_a_plan_that_was_signed_or_annotated_is_not_replaced(study):
    plan = reporter.preview("spec.yaml")
    for _ in range(2):
        (page,) = reporter.render(plan, "plan", formats="html").files
    page.write_bytes(page.read_bytes() + b"<p>Approved</p>")
    with pytest.raises(reporter.InputError, match="has been edited"):
        reporter.render(plan, "plan", formats="html")


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_workbook_saved_again_does_not_outlive_a_raised_min_cell(study, is_listed):
    study.lock()
    study.build(formats="xlsx")
    openpyxl.load_workbook("out/results.xlsx").save("out/results.xlsx")
    if not is_listed:
        study.build()
    before = study.files()
    study.save(privacy={"min_cell": 11})
    assert "results.xlsx shows counts" in study.build(status=2)
    assert study.files() == before


@pytest.mark.parametrize(
    "name", ["figure-01-calibration.png", "report.eml", ".writing-0a1b2c3d/new/results.csv"]
)
def test_an_output_that_no_manifest_lists_does_not_outlive_min_cell(study, name):
    (left := study.folder / "out" / name).parent.mkdir(parents=True)
    left.write_text("3 events")
    study.save(privacy={"min_cell": 11})
    assert f"{left.name} shows counts" in study.build("--exploratory", status=2)
    assert left.exists()


def test_a_killed_build_still_removes_what_it_outdated(study):
    study.lock()
    study.build(formats="xlsx")
    study.save(privacy={"min_cell": 11})
    killed = """if True:
        import os, reporter
        results = reporter.analyse("spec.yaml")
        os.replace = lambda *_: os._exit(9)
        reporter.render(results, "out", formats="csv")
    """
    assert subprocess.run([sys.executable, "-c", killed]).returncode == 9
    study.build()
    assert "results.xlsx" not in study.files()


@pytest.mark.parametrize("place", ["cohort.csv", "cohort.csv/inside", "x" * 300])
def test_the_api_explains_an_unusable_path(study, place):
    results = reporter.analyse("spec.yaml", exploratory=True)
    stored = Path(__file__).parent / "stored/format-2/report"
    for write in (
        lambda: reporter.render(results, f"{place}/folder", formats="json"),
        lambda: reporter.render(results, f"{place}/one.csv"),
        lambda: reporter.email(stored, f"{place}/draft.eml"),
        lambda: reporter.verify(stored, certificate=f"{place}/root.pem"),
    ):
        with pytest.raises(reporter.InputError, match=place):
            write()


@pytest.mark.skipif(os.name != "posix", reason="permissions are POSIX modes here")
def test_nothing_private_is_left_in_a_shared_folder(study):
    before = os.umask(0o002)
    try:
        study.lock()
        study.build()
    finally:
        os.umask(before)
    written = [study.folder / "spec.lock.json", *(study.folder / "out").iterdir()]
    assert {path.stat().st_mode & 0o777 for path in written} == {0o664}
    assert list(study.folder.rglob(".*")) == []


def test_formats_add_up(study):
    study.lock()
    study.build("--format", "xlsx", formats="csv")
    assert {"results.csv", "results.xlsx"} <= set(study.files())
