"""What users stored with an earlier release still opens. These folders are never regenerated."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest

import reporter
from reporter.workflow.output.manifest import read_manifest

STORED = Path(__file__).parent / "stored"
STATUSES = {"format-1": "amended_after_outcomes", "format-1-exploratory": "exploratory"}
each_study = pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir()))


def copied(name, tmp_path):
    return shutil.copytree(STORED / name, tmp_path / "study")


def data(study):
    return study / "cohort.csv"


def build(study):
    return reporter.analyse(study / "spec.yaml", exploratory=study_status(study) == "exploratory")


def study_status(study):
    report = json.loads((study / "report/results.json").read_text(encoding="utf-8"))
    return report["prespecification"]["status"]


@each_study
def test_a_stored_study_verifies_and_builds(name, tmp_path):
    study = copied(name, tmp_path)
    verified = reporter.verify(study / "report", data(study))
    assert verified.faults == []
    release = "0.1.0" if name.startswith("format-1") else "0.2.0"
    rest = [line for line in verified.unconfirmed if not line.startswith("the verdict")]
    assert rest[0].startswith(f"release {release} built this report")
    results = build(study)
    assert results.status == STATUSES.get(name, "locked")
    assert results.lock.to_bytes() == (STORED / name / "spec.lock.json").read_bytes()
    reporter.render(results, study / "report", formats=["json"])
    again = reporter.verify(study / "report", data(study))
    assert (again.faults, again.unconfirmed) == ([], [])


def test_a_locked_plan_keeps_the_defaults_that_it_was_locked_with(tmp_path):
    study = copied("format-1-survival", tmp_path)
    stored = json.loads((study / "report/results.json").read_text(encoding="utf-8"))["results"]
    now = build(study).frame().query("subgroup.isna() and bin.isna()").set_index("metric")
    for metric in ("observed", "ici"):
        was = next(row["estimate"] for row in stored if row["metric"] == metric)
        assert now.estimate[metric] == pytest.approx(was, rel=1e-9)


def verified_after(edit, name, tmp_path):
    """Edit a stored report's results, and rewrite its manifest to match."""
    report = copied(name, tmp_path) / "report"
    results = json.loads((report / "results.json").read_bytes())
    edit(results)
    after = json.dumps(results).encode()
    (report / "results.json").write_bytes(after)
    manifest = read_manifest(report)
    manifest.files["results.json"] = sha256(after).hexdigest()
    (report / "manifest.json").write_bytes(manifest.to_bytes())
    return reporter.verify(report, data(report.parent))


def raising(metric):
    def edit(results):
        rows = (row for row in results["results"] if row["metric"] == metric and row["estimate"])
        next(rows)["estimate"] += 1

    return edit


def raise_the_rows_analysed(results):
    results["flow"]["analysed"] += 1


def raise_a_move(results):
    line = next(s for s in results["series"] if s["kind"] == "migration" and any(s["y"]))
    line["y"] = [count and count + 1 for count in line["y"]]


@pytest.mark.parametrize("name", ["format-1-survival", "format-2-periods"])
@pytest.mark.parametrize("metric", ["observed", "auc"])
def test_another_releases_estimate_that_differs_is_not_confirmed(name, metric, tmp_path):
    verified = verified_after(raising(metric), name, tmp_path)
    assert verified.passed
    assert any(s.startswith(f"{metric} (") and "estimate is 1." in s for s in verified.unconfirmed)


@pytest.mark.parametrize(
    ("name", "edit", "words"),
    [
        ("format-1-survival", raising("events"), "events ("),
        ("format-2", raise_the_rows_analysed, "rows analysed: 201 in the report and 200"),
        ("format-2-periods", raising("n"), "n (period 2024Q1"),
        ("format-2-periods", raise_a_move, "moves of p in 2024Q2"),
    ],
)
def test_another_releases_count_that_differs_fails(name, edit, words, tmp_path):
    assert verified_after(edit, name, tmp_path).faults[0].startswith(words)


@pytest.mark.parametrize("name", ["format-2", "format-2-periods"])
def test_a_verdict_that_would_change_is_named_first(name, tmp_path):
    def edit(results):
        raising("observed")(results)
        assert results["criteria"][0]["verdict"] == "not_met"
        results["criteria"][0]["verdict"] = "met"

    first, second, *_ = verified_after(edit, name, tmp_path).unconfirmed
    assert first.startswith("the verdict of criterion 1 for auc")
    assert first.endswith("was met, and would now be not met")
    assert second.startswith("release 0.2.0")


def test_what_another_release_withheld_is_neither_faulted_nor_printed():
    study = STORED / "format-2-periods"
    assert b"Withheld" in (study / "report/results.json").read_bytes()
    verified = reporter.verify(study / "report", data(study))
    assert verified.passed
    assert not any("empty in the report" in line for line in verified.unconfirmed)


def test_changed_outcomes_are_noticed_under_an_old_lock(tmp_path):
    study = copied("format-1-binary", tmp_path)
    data = (study / "cohort.csv").read_bytes()
    (study / "cohort.csv").write_bytes(data.replace(b",0\n", b",1\n", 1))
    assert "outcomes_changed" in set(build(study).caveats_frame().code)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["format-1-dates", "format-2", "format-2-periods"])
def test_an_old_report_can_be_packed_and_mailed(name, tmp_path):
    report = copied(name, tmp_path) / "report"
    (archive,) = reporter.pack(report).files
    shutil.unpack_archive(archive, tmp_path / "unpacked")
    assert reporter.verify(tmp_path / "unpacked").faults == []
    (draft,) = reporter.email(report, to=["reader@example.org"]).files
    assert b"Subject: Validation report: Simulated" in draft.read_bytes()


@pytest.mark.slow
def test_old_reports_can_be_summarised_together(tmp_path):
    written = reporter.summary(sorted(STORED.glob("*/report")), tmp_path)
    assert written.failed == ()
    page = (tmp_path / "summary.html").read_text(encoding="utf-8")
    assert all(f"Simulated {title}" in page for title in ("dates", "loans", "panel"))


def test_a_paper_of_the_second_release_verifies_and_is_mailed(tmp_path):
    paper = shutil.copytree(STORED.with_name("stored_paper"), tmp_path / "paper")
    assert reporter.verify(paper).passed
    (draft,) = reporter.email(paper, to=["reader@example.org"]).files
    assert b"Simulated panel, 2024Q2" in draft.read_bytes()
    (paper / "summary.html").write_text("edited")
    assert not reporter.verify(paper).passed
