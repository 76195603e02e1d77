"""The pages and files of a periodic review. The panel's numbers are set out in panel.py."""

from io import BytesIO

import pandas as pd
import pytest
from python_calamine import load_workbook
from report.panel import drifting, reviewed, year
from report.samples import Page, html_of, squeezed, write_spec
from scipy.stats import beta

import reporter
from reporter.cli.terminal import build_summary, lock_summary
from reporter.protocol.history import Lock
from reporter.report.blocks import PrintedTable
from reporter.report.delivery.message import attachment_name
from reporter.report.document import report
from reporter.report.outputs import report_files


@pytest.fixture(scope="module")
def page(review):
    return Page(html_of(review))


def table(results, caption):
    """As rows of text, without drawing anything."""
    tables = (b for b in report(results).blocks() if isinstance(b, PrintedTable))
    columns = next(each for each in tables if each.caption.startswith(caption)).columns
    return [
        list(row)
        for row in zip(*([c.heading, *(x.text for x in c.cells)] for c in columns), strict=True)
    ]


def changes(results):
    return {(f.question, f.since, f.answer, f.concern) for f in results.findings if f.since}


def test_page_one_and_the_terminal_open_with_what_changed_and_name_the_grades(review, page):
    amber = beta.cdf(0.1, 49.5, 351.5)
    for text in (page.text, squeezed(build_summary(review))):
        assert (
            "Since 2022. Criterion 1 (Jeffreys p-value) went from not rejected to not met." in text
        )
        assert f"The O/E ratio rose from 1.00 in 2022 to {289 / 160:.2f}." in text
        assert "2024 has no outcomes yet; there, criterion 2 (PSI) is amber." in text
        assert "(amber unless above 0.1), in each grade" in text
        assert "Grade B: <0.001, below 0.01. Amber: grade A." in text
        assert "Predictions registered from a file that had the outcome column" in text
    assert 0.01 < amber < 0.1
    assert ("level_changed", "2022", "above", "strong") in changes(review)


def test_no_change_is_claimed_where_intervals_overlap_and_a_recovery_is_no_concern(tmp_path):
    events = {1: 240, 2: 120, 3: 135}
    frame = pd.concat(year(n, (400, 40), (400, e), first_id=1000 * n) for n, e in events.items())
    results = reviewed(tmp_path, frame, models={"current": "p"}, subgroups=[])
    assert ("level_changed", "2", "undecided", "none") in changes(results)
    assert ("level_changed", "1", "below", "none") in changes(results)
    text = squeezed(build_summary(results))
    assert "No change is shown in the O/E ratio" in text
    assert "rose" not in text


def test_each_criterion_is_a_row_of_signs_and_a_period_without_outcomes_has_stability_only(page):
    signs = [row[1:] for row in page.rows if row[0][:2] in ("1.", "2.") and len(row) == 5]
    assert signs[:2] == [["–", "–", "×", ""], ["✓", "✓", "✓", "!"]]
    # 0.2 ln(0.5 ÷ 0.3) + 0.2 ln(0.7 ÷ 0.5)
    assert ["2024 (no outcomes)", "800", "", "", "", "0.169"] in page.rows


def test_the_migration_matrix_has_the_planted_moves(review):
    assert table(review, "Migration from 2022 to 2023: current") == [
        ["From", "A", "B", "Event", "Left"],
        ["A", "280", "30", "40", "50"],
        ["B", "30", "250", "120", ""],
    ]


def test_a_new_level_is_marked_and_had_nobody_at_baseline(page):
    assert ["online (new)", "0", "0.0%", "200", "25.0%"] in page.rows


def test_the_back_test_is_one_table_by_grade_with_lights(review):
    head, low, high, _ = table(review, "Jeffreys test by grade: current")
    assert head[:4] == ["Grade", "Accounts", "Events", "Exposure"]
    p = f"{beta.cdf(0.1, 49.5, 351.5):.3f}"
    assert low[:5] + low[6:] == ["A", "400", "49", "4,000", "10.0%", p, "Amber"]
    assert high[-1] == "Not met"
    document = report(review)
    scales = {chart.y.is_log for _, chart in document.charts() if chart.kind == "back-test"}
    assert scales == {False}  # these risks are neither small nor far apart
    printed = [getattr(block, "caption", "") for block in document.blocks(with_detail=False)]
    assert not any(caption.startswith("Calibration by grade") for caption in printed)


def test_a_model_without_grades_is_shown_in_its_own_bins(review):
    assert table(review, "Jeffreys test by bin: other")[0][0] == "Bin of predicted risk"


def test_a_numeric_credit_model_has_the_t_test_and_its_own_checklist(tmp_path):
    frame = year(1, (30, 3), (30, 9))
    outcome = {"kind": "numeric", "name": "lgd", "column": "y"}
    settings = {"outcome": outcome, "bins": {"edges": [0, 0.2, 1]}, "initial_auc": 0.7}
    results = reviewed(tmp_path, frame, periods=None, criteria=[], **settings)
    assert table(results, "t-test by bin")[1][-1] == "0.500"  # the mean residual is zero
    topics = " ".join(row[1] for row in table(results, "Where this report speaks"))
    assert "Generalised AUC" in topics
    assert "Jeffreys" not in topics


def test_a_gap_in_the_large_exposures_is_a_concern_when_the_count_hides_it(tmp_path):
    frame = year(1, (2000, 80), (1000, 420))  # 500 events, as predicted
    results = reviewed(tmp_path, frame, periods=None, criteria=[], models={"current": "p"})
    text = squeezed(build_summary(results))
    concerns = {finding.question: finding.concern for finding in results.findings}
    assert (concerns["level"], concerns["level_by_exposure"]) == ("none", "strong")
    assert "Weighted by exposure, the model underpredicts default" in text
    assert f"the O/E ratio is {(800 + 42_000) / (2000 + 30_000):.2f}" in text


def test_many_periods_continue_in_a_further_table_and_none_is_lost(tmp_path):
    waiting = [year(n, (5, 0), (5, 0)).assign(y=None) for n in range(2, 33)]
    frame = pd.concat([year(1, (20, 2), (20, 6)), *waiting]).astype({"y": "Int64"})
    results = reviewed(tmp_path, frame, models={"current": "p"}, subgroups=[])
    heads = [table(results, f"Verdicts, {span}")[0][1:] for span in ("1 to 16", "17 to 32")]
    assert heads[0] + heads[1] == [str(n) for n in range(1, 33)]
    assert len(table(results, "Results by period")) == 1 + 1 + 12


def test_withheld_moves_are_dashes(tmp_path):
    frame = drifting().query("year in (2022, 2023)")
    frame.loc[(frame.year == 2023) & frame.id.between(103, 129), "id"] += 7000  # 3 moves are left
    results = reviewed(tmp_path, frame, models={"current": "p"}, privacy={"min_cell": 11})
    assert table(results, "Migration from")[1][2] == "–"


def test_a_period_that_comes_with_its_outcomes_is_not_said_to_be_registered_first(tmp_path):
    first, second = (year(n, (40, 4), (40, 12), first_id=100 * n) for n in (1, 2))
    before = reviewed(tmp_path, first, models={"current": "p"}).lock
    assert "Registered the predictions of 1." in lock_summary(before, Lock())
    assert "no new period" in lock_summary(before, before)
    pd.concat([first, second]).to_csv(tmp_path / "cohort.csv", index=False)
    text = build_summary(reporter.analyse(tmp_path / "spec.yaml"))
    assert "Period 2. Predictions registered only as outcomes were read." in text


def test_exports_have_every_period_and_the_csv_can_be_replaced(review, tmp_path):
    files, _ = report_files(review, ["csv", "xlsx"], None)
    workbook, book = load_workbook(BytesIO(files["results.xlsx"])), {}
    for name in ("Results", "Criteria", "Bins"):
        head, *rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        book[name] = pd.DataFrame(rows, columns=head).mask(lambda frame: frame == "")
    stored = pd.read_csv(BytesIO(files["results.csv"]), dtype={"period": str})
    for frame in (review.frame(), stored, book["Results"]):
        events = frame[(frame.metric == "events") & frame.subgroup.isna() & frame.bin.isna()]
        assert dict(zip(events.period, events.estimate, strict=True)) == {
            "2021": 160,
            "2022": 160,
            "2023": 289,
        }
        assert frame[frame.metric == "normal_test_p"].period.isna().all()
    for frame in (review.criteria_frame(), book["Criteria"]):
        assert frame[frame.watch].period.tolist() == ["2023", "2024"]
    assert book["Bins"].query("period == '2024' and model == 'current'").n.tolist()[:2] == [
        240,
        560,
    ]
    for _ in range(2):
        reporter.render(review, tmp_path / "mine.csv")


def test_a_study_without_periods_or_amber_limits_has_no_column_for_them(findings):
    assert not {"period", "watch"} & {*findings.frame(), *findings.criteria_frame()}
    assert not {"periods", "stability"} & {section.id for section in report(findings).sections}


def test_the_plan_says_that_it_has_periods(tmp_path):
    spec = write_spec(tmp_path, drifting(), periods={"column": "year", "baseline": 2022})
    reporter.render(reporter.preview(spec), tmp_path / "plan.html")
    assert "The baseline is 2022" in Page((tmp_path / "plan.html").read_bytes()).text


@pytest.mark.parametrize(
    ("title", "period", "name"),
    [
        ("Crédit: cards / loans", "2024Q4", "credit-cards-loans-2024q4.pdf"),
        ("Loan review", "", "loan-review.pdf"),
        ("信用", "Jan 2025", "validation-jan-2025.pdf"),
    ],
)
def test_an_attachment_is_named_for_the_study_and_period(title, period, name):
    assert attachment_name(title, period) == name
