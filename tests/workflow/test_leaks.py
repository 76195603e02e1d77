"""No output holds an id, a folder, a comment or a count that is now withheld."""

import shutil
import zipfile

import pytest
import yaml

import reporter
from reporter.spec.published import published

SPEC = """\
# Exported from /home/someone/secret
title: "Review # 2"  # once C:\\secret\\old.csv
about:
  population: >  # secret
    All of them, # 1 included.
data:
  file: {folder}/cohort.csv  # secret
  # outcomes: /mnt/secret/outcomes.csv
  id: id
outcome: {{kind: binary, column: y, event: 1, no_event: 0}}
models: {{m: p}}
eligibility:
  - column: id
    none_of:
      - case007  # secret
      - case011
  - {{column: q, at_least: 0.02}}
  - {{column: ID, none_of: [case013], reason: Withdrew}}
bins: {{quantiles: 2}}
criteria: [{{metric: auc, above: 0.5}}]
"""


@pytest.mark.slow
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_ids_and_comments_stay_in_the_spec(study, line_end):
    text = SPEC.format(folder=study.folder)
    (study.folder / "spec.yaml").write_text(text, newline=line_end)
    study.lock()
    study.build(formats="html,csv")
    (study.folder / "spec.yaml").write_text(text.replace("case011", "case012, case014"))
    study.amend()
    study.build(formats="html,csv")
    study.run("pack", "out", "-o", "all.zip")
    archive = zipfile.ZipFile("all.zip")
    outputs = [*study.files().values(), *map(archive.read, archive.namelist())]
    for content in [*outputs, (study.folder / "spec.lock.json").read_bytes()]:
        for secret in ("case007", "case01", "secret", study.folder.name):
            assert secret.encode() not in content
    copy = yaml.safe_load(study.files()["spec.yaml"])
    assert (copy["title"], copy["about"]["population"]) == (
        "Review # 2",
        "All of them, # 1 included.\n",
    )
    study.run("verify", "out", "--data", "cohort.csv")


def test_verify_needs_the_ids_that_were_locked(study):
    study.save(eligibility=[{"column": "id", "none_of": ["case007"]}])
    study.lock()
    study.build()
    shutil.move("spec.yaml", "kept.yaml")
    assert "--spec" in study.run("verify", "out", "--data", "cohort.csv", status=2)
    study.run("verify", "out", "--data", "cohort.csv", "--spec", "kept.yaml")
    assert "original spec" in study.run("build", "out/spec.yaml", status=2)
    study.save(eligibility=[{"column": "id", "none_of": ["case008"]}])
    assert "ids in column 'id' changed" in study.build(status=2)
    assert "ids in column" in study.run("verify", "out", "--data", "cohort.csv", status=1)


def test_a_spec_without_secrets_is_copied_as_it_is(study):
    text = "title: T\n\ndata: {file: cohort.csv}\noutcome:\n  kind: numeric\n  column: y\n"
    text += "models: {m: p}\n\n\nbins: {quantiles: 2}\n"
    (study.folder / "spec.yaml").write_text(text)
    assert published(reporter.load_spec("spec.yaml")).origin.text == text


@pytest.mark.parametrize(
    "changes",
    [
        {"subgroups": [{"column": "ID"}]},
        {"subgroups": [{"cross": ["g", "id"]}]},
        {"bins": {"grades": "id"}},
        {"subgroups": [{"column": "id"}], "data": {"file": "cohort.csv"}},
    ],
)
def test_ids_are_no_levels(study, changes):
    study.save(**changes)
    for said in (study.lock(status=2), study.build("--exploratory", status=2)):
        assert "the id" in said or "as an id does" in said


def test_a_rule_on_the_clusters_names_none(study):
    study.cohort["unit"] = [f"MRN{i % 20 + 70}" for i in range(len(study.cohort))]
    rules = [{"column": "unit", "none_of": ["MRN71", "MRN99"]}]
    study.save(design={"cluster": "unit"}, describe=["unit", "g"], eligibility=rules)
    study.lock()
    study.build(formats="html,csv")
    for content in [*study.files().values(), (study.folder / "spec.lock.json").read_bytes()]:
        assert b"MRN" not in content
    assert b"The values of unit name clusters" in study.files()["report.html"]
    study.run("verify", "out", "--data", "cohort.csv")
    study.save(eligibility=[{"column": "unit", "none_of": ["MRN72"]}])
    assert "changed" in study.build(status=2)


@pytest.mark.parametrize(
    ("column", "rows_each", "status"), [("site", 15, 0), ("Patient_ID", 15, 2), ("unit", 2, 2)]
)
def test_a_cluster_is_a_subgroup_only_if_it_is_no_person(study, column, rows_each, status):
    study.cohort[column] = [f"K{i // rows_each}" for i in range(len(study.cohort))]
    study.save(design={"cluster": column}, subgroups=[{"column": column}])
    assert ("look like people" in study.lock(status=status)) == bool(status)


def test_the_report_names_the_data_that_it_read(study):
    study.cohort.to_parquet("sent.parquet")
    study.lock()
    study.build("--data", str(study.folder / "sent.parquet"), formats="html")
    for name in ("spec.yaml", "report.html"):
        assert b"sent.parquet" in study.files()[name]
        assert b"cohort.csv" not in study.files()[name]
    reporter.render(reporter.analyse("spec.yaml", study.cohort), "out", formats="json")
    assert reporter.load_spec("out/spec.yaml").data.file == "(data frame)"


@pytest.mark.slow
def test_deliveries_go_when_counts_are_first_withheld(study):
    study.lock()
    study.build(formats="html")
    study.run("pack", "out")
    study.run("pack", "out", "-o", "out/for-the-board.zip")
    (study.folder / "out/reply.eml").write_text("Subject: Thanks")
    before = study.files()
    study.save(privacy={"min_cell": 11})
    assert "for-the-board.zip shows counts" in study.build(status=2)
    assert study.files() == before
    (study.folder / "out/for-the-board.zip").unlink()
    assert "submission.zip was removed" in study.build()
    assert {"submission.zip", "report.eml", "reply.eml"} & set(study.files()) == {"reply.eml"}


@pytest.mark.slow
def test_an_archive_of_an_earlier_plan_is_kept_and_named(study):
    study.save(privacy={"min_cell": 11})
    study.lock()
    study.build(formats="html")
    study.run("pack", "out")
    study.save(bins={"quantiles": 2})
    study.amend()
    assert "submission.zip is of an earlier build" in study.build()
    assert "submission.zip" in study.files()
