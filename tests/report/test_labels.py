"""Readers see labels, and programs see names."""

import json
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from helpers import findings_of, row, settings, write_spec
from python_calamine import load_workbook
from report.samples import Page, html_of

import reporter
from reporter.errors import InputError
from reporter.report.delivery.message import report_letter
from reporter.report.render.results_xlsx import results_xlsx
from reporter.wording.calendar import calendar_labels
from reporter.wording.voice import Voice

SUBGROUPS = [{"column": "sex_code"}, {"column": "RIDAGEYR", "cuts": [50]}]
CRITERIA = [{"metric": "oe_ratio", "within": [0.8, 1.25], "groups": "sex_code"}]
LABELS = {
    "ridageyr": "Age,\r\nyears",
    "SEX_CODE": {"label": "<b>Sex</b>", "levels": {"0.0": "=Men", "1": "Women"}},
}


def cohort(n=600):
    rng = np.random.default_rng(1)
    p = rng.uniform(0.1, 0.6, n)
    columns = {"sex_code": rng.integers(0, 2, n), "RIDAGEYR": rng.integers(20, 80, n)}
    return pd.DataFrame({"p": p, "q": p / 2, "y": 1 * (rng.random(n) < p), **columns})


def voice_of(labels, **more):
    plan = {"subgroups": SUBGROUPS, "report": {"labels": labels}} | more
    return Voice(findings_of("binary", cohort(), **plan))


def spec_in(folder, **more):
    return write_spec(folder, settings("binary", subgroups=SUBGROUPS, criteria=CRITERIA, **more))


def test_labels_reach_the_page_and_workbook_as_text_and_leave_the_results_alone():
    plain, labelled = (voice_of(each, criteria=CRITERIA).subject for each in ({}, LABELS))
    assert labelled.to_json() == plain.to_json()
    body, _, appendix = html_of(labelled).decode().partition('<section id="record"')
    text = Page(body).text
    assert all(word in text for word in ("Age, years", "<b>Sex</b>", "=Men", "Women"))
    assert "RIDAGEYR" not in text and "sex_code" not in text
    assert "RIDAGEYR" in appendix and "1 = Women" in appendix
    assert "<b>Sex</b>" in report_letter(labelled, b"").text
    content = results_xlsx(labelled)
    book = load_workbook(BytesIO(content))
    for sheet in ("Criteria", "Groups", "Bins", "Results"):
        cells = str(book.get_sheet_by_name(sheet, load_merged_cells=False).to_python())
        assert "=Men" in cells and "sex_code" not in cells
    with ZipFile(BytesIO(content)) as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


def test_no_stored_message_changes_with_a_label_or_the_word_for_clusters():
    plan = {
        "design": {"cluster": "site"},
        "eligibility": [{"column": "RIDAGEYR", "at_least": 40}],
        "criteria": [{"metric": "clusters", "above": 3}],
    }
    frame = cohort().assign(site=np.arange(600) % 5)
    looks = ({}, {"clusters": "hospitals", "labels": {"RIDAGEYR": "Age"}})
    plain, labelled = (findings_of("binary", frame, report=look, **plan) for look in looks)
    assert labelled.to_json() == plain.to_json()
    text = Page(html_of(labelled).decode().partition('<section id="record"')[0]).text
    assert "5 hospitals" in text and "Age must be at least 40" in text


def test_a_name_with_no_label_loses_its_underscores_except_as_a_column():
    voice = voice_of({})
    assert (voice.name("sex_code"), voice.column_name("sex_code")) == ("sex code", "sex_code")
    assert not list(voice.labels.listed())


def test_two_things_with_one_label_are_told_apart():
    labels = {"p": "new", "q": "New", "RIDAGEYR": "sex code"}
    voice = voice_of(labels | {"sex_code": {"levels": {"0": "1"}}}, models=("p", "q"))
    assert [voice.name(name) for name in "pq"] == ["new (p)", "New (q)"]
    assert voice.name("RIDAGEYR") == "sex code (RIDAGEYR)"
    assert [voice.name("sex_code", level) for level in "01"] == ["1", "1 (unlabelled)"]
    voice = voice_of({"sex_code": {"levels": {"0": "Any", "1": "Any"}}, "p": "Reference"})
    assert [voice.name("sex_code", level) for level in "01"] == ["Any (0)", "Any (1)"]
    assert voice.model_name("p") == "Reference (p)"


def test_crosses_renamed_subgroups_and_the_update_take_the_labels_of_their_parts():
    subgroups = [
        {"column": "sex_code", "name": "sex"},
        SUBGROUPS[1],
        {"cross": ["sex", "RIDAGEYR"]},
    ]
    voice = voice_of(LABELS | {"p": "score"}, subgroups=subgroups, update="intercept")
    assert voice.name("sex × RIDAGEYR") == "sex × Age, years"
    assert voice.name("sex × RIDAGEYR", "1 × <50") == "Women × <50"
    assert voice.name("p updated") == "score updated"


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ({"labels": {"sex_cod": "Sex"}}, r"line \d+: report.labels.sex_cod: no model.*sex_code"),
        ({"labels": {"sex_code": {"levels": {"2": "Other"}}}}, "no level is called '2'"),
        ({"labels": {"p": "one", "P": "two"}}, "'P' is labelled twice"),
        ({"clusters": "patients"}, "the study has no clusters"),
    ],
)
def test_a_label_for_nothing_is_refused_before_outcomes_are_read(tmp_path, report, message):
    cohort().to_csv(tmp_path / "cohort.csv", index=False)
    reporter.lock(spec_in(tmp_path))
    before = (tmp_path / "spec.lock.json").read_bytes()
    for step in (reporter.analyse, reporter.preview):
        with pytest.raises(InputError, match=message):
            step(spec_in(tmp_path, report=report))
    assert (tmp_path / "spec.lock.json").read_bytes() == before


@pytest.mark.slow
def test_variable_labels_serve_and_outlast_the_data_and_relabelling_needs_no_amendment(tmp_path):
    pytest.importorskip("pyreadstat")
    described = {"RIDAGEYR": "Age at screening", "sex_code": "Sex at birth", "p": "A column"}
    data = tmp_path / "cohort.dta"
    cohort().to_stata(data, write_index=False, variable_labels=described)
    reporter.lock(spec_in(tmp_path, data={"file": data.name}))
    spec = spec_in(tmp_path, data={"file": data.name}, report={"labels": {"sex_code": "Gender"}})
    reporter.render(reporter.analyse(spec), tmp_path / "out", formats="html")
    assert reporter.verify(tmp_path / "out", data=data).passed
    data.unlink()
    assert reporter.verify(tmp_path / "out").passed
    text = Page((tmp_path / "out/report.html").read_text("utf-8")).text
    assert "Age at screening" in text and "Gender" in text
    assert "Sex at birth" not in text and "A column" not in text
    reporter.summary(tmp_path / "out", tmp_path / "paper")
    assert "by gender" in Page((tmp_path / "paper/summary.html").read_text("utf-8")).text
    stored = json.loads((tmp_path / "out/results.json").read_bytes())
    assert stored["prespecification"]["status"] == "locked"


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("2024-12-31 2025-03-31 2025-09-30", "2024Q4|2025Q1|2025Q3"),
        ("01/01/2024 01/04/2024", "2024Q1|2024Q2"),
        ("3/31/2024 6/30/2024", "2024Q1|2024Q2"),
        ("31DEC2023 31DEC2024", "2023|2024"),
        ("20240630 20241231", "2024H1|2024H2"),
        ("2024-01-31 2024-02-29", "Jan 2024|Feb 2024"),
        ("2023-03-31 2024-03-31", "Mar 2023|Mar 2024"),  # a financial year is no calendar span
        ("2024-01-31 2024-04-30", "Jan 2024|Apr 2024"),
        ("2024-03-31", ""),
        ("2024-03-01 2024-03-08", ""),
        ("2024-03-01 2024-03-31", ""),
        ("2024Q1 2024Q2", ""),
    ],
)
def test_dates_are_labelled_by_the_span_between_them(names, labels):
    assert "|".join(calendar_labels(names.split(), None).values()) == labels


def test_a_quarters_date_is_read_as_the_quarter(tmp_path):
    cohort().assign(as_of=["2024-12-31", "2025-03-31"] * 300).to_csv(tmp_path / "cohort.csv")
    results = reporter.analyse(spec_in(tmp_path, periods={"column": "as_of"}), exploratory=True)
    text = Page(html_of(results).decode().partition('<section id="plan"')[0]).text
    assert "2025Q1" in text and "2025-03-31" not in text and "2024-12-31" not in text
    assert report_letter(results, b"").subject.endswith("2025Q1")
    assert results.to_dict()["periods"]["reported"] == "2025-03-31"


@pytest.mark.parametrize(
    ("twice", "once", "least", "said"),
    [
        (20, 30, 11, "70 events in 50 patients, among 200 rows"),
        (3, 30, 0, "36 events in 33 patients, among 200 rows"),
        (3, 30, 11, "36 events in 200 rows"),  # three patients had two events
        (8, 0, 11, "16 events in 200 rows"),
        (20, 75, 11, "115 events in 200 rows"),  # five patients had none
    ],
)
def test_events_are_counted_in_people_unless_that_gives_a_small_count(twice, once, least, said):
    y = [1, 1] * twice + [1, 0] * once + [0, 0] * (100 - twice - once)
    columns = {"p": np.linspace(0.2, 0.6, 200), "y": y, "patient": np.arange(200) // 2}
    plan = {"design": {"cluster": "patient"}, "report": {"clusters": "patients"}}
    found = findings_of("binary", columns, privacy={"min_cell": least}, **plan)
    assert Voice(found).counts(found.forecasts[0]) == said
    count = row(found, "clusters_with_events", model=None).estimate
    assert count == (twice + once if "patients" in said else None)


def test_a_model_is_no_label_for_a_column_that_differs_only_in_case():
    voice = Voice(findings_of("binary", cohort(), models={"P": "p"}))
    assert (voice.name("P"), voice.column_name("p")) == ("P", "p")


def test_the_caveat_on_rows_left_out_labels_the_column_of_their_rule():
    frame = cohort().assign(y=lambda frame: frame.y | (frame.RIDAGEYR < 40))
    plan = {"eligibility": [{"column": "RIDAGEYR", "at_least": 40}]}
    found = findings_of("binary", frame, report={"labels": {"RIDAGEYR": "Age"}}, **plan)
    text = Page(html_of(found).decode().partition('<section id="record"')[0]).text
    assert "in those left out as “age must be at least 40”" in text
    assert "RIDAGEYR" not in text
