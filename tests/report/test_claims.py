"""What a document says where a looser wording would claim too much, or leave something out."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
import simulate
from helpers import findings_of, projection_of, row, settings, write_spec
from report.panel import reviewed, year
from report.samples import Page, analysed, block, html_of

import reporter
from reporter.report.blocks import Figure, PrintedTable, TableCell, TableColumn
from reporter.report.charts.forest import Forest
from reporter.report.document import analysis_plan, report
from reporter.report.render.word_widths import fitted
from reporter.report.view import ReportView
from reporter.results.key import Key


@pytest.fixture(scope="module")
def two_horizons():
    frame = simulate.risks("survival", np.random.default_rng(0), 800).assign(r=lambda f: f.p / 2)
    return findings_of(
        "survival",
        frame,
        outcome={"horizon": [2, 5]},
        models={"m": {"2": "r", "5": "p"}},
        bins={"quantiles": 4},
        reference={"2": 0.125, "5": 0.25},
        thresholds={"2": [0.1], "5": [0.2, 0.3]},
        update="slope",
        profile="clinical",
    )


def test_the_protocol_and_the_update_cover_every_horizon(two_horizons):
    text = Page(html_of(two_horizons)).text
    for said in (
        "within 2 and 5 years",
        "r for a by 2 years; p for a by 5 years",
        "12.5% for a by 2 years; 25% for a by 5 years",
        "10% for a by 2 years; 20%, 30% for a by 5 years",
        "For a risk p by 5 years, use",
        f"{row(two_horizons, 'update_slope', 'm', horizon=2).estimate:.4f}",
    ):
        assert said in text
    assert "updating the model (24)" not in text
    assert "heterogeneity across clusters (23b)" in text


def test_an_earlier_horizon_has_a_calibration_plot_of_its_own(two_horizons):
    figures = (b for b in report(two_horizons).blocks() if isinstance(b, Figure))
    (chart,) = next(f for f in figures if "other horizon" in f.caption).panels
    assert "by 2 years" in chart.x.label
    means = [row(two_horizons, "predicted", "m", horizon=2, bin=n).estimate for n in (1, 2, 3, 4)]
    assert list(next(mark.x for mark in chart.marks if mark.kind == "points")) == means


def test_a_forest_that_stands_alone_marks_an_interval_that_runs_off():
    parts = [block(f"g{n}", 0.2, 2000, 400) for n in range(6)] + [block("few", 0.2, 10, 2)]
    view = ReportView(findings_of("binary", pd.concat(parts), subgroups=[{"column": "g"}]))
    keys = view.levels(view.forecasts[0])
    marks = Forest(view, keys).chart("").marks
    few = [key.level for key in keys].index("few")
    assert [(m.symbol, *m.x) for m in marks[2:]] == [("below", few), ("above", few)]


def test_expected_events_leave_out_those_that_losses_hide():
    frame = pd.DataFrame({"p": [0.01] * 1000})
    plan = projection_of("survival", frame, assume={"lost": 0.5})
    # With a half-life of the horizon, the mean of 2^−t over it is 1 ÷ (2 ln 2).
    assert row(plan, "expected_events").estimate == pytest.approx(10 / (2 * np.log(2)))


def test_a_weighted_plan_calls_nothing_unlikely_until_its_design_effect_is_given():
    frame = pd.DataFrame({"p": np.linspace(0.1, 0.3, 300)})
    plan = {"design": {"weight": "w"}, "criteria": [{"metric": "oe_ratio", "within": [0.95, 1.05]}]}
    unknown, known = (
        analysis_plan(projection_of("binary", frame, assume=assume, **plan)).summary
        for assume in ({}, {"design_effect": 1})
    )
    assert "cannot be told yet" in unknown.headline
    assert not any("best" in finding.text for finding in unknown.findings)
    assert "unlikely to be met" in known.headline


def test_a_challengers_win_is_not_called_hopeless():
    frame = pd.DataFrame({"p": np.linspace(0.1, 0.5, 300), "q": np.linspace(0.2, 0.4, 300)})
    criteria = [{"metric": "brier", "model": "q", "versus": "p", "below": 0}]
    (prospect,) = projection_of("binary", frame, models=("p", "q"), criteria=criteria).prospects
    assert prospect.chance is None
    assert "only if the first model is not right" in prospect.reason


def test_doubtful_units_take_the_place_of_the_headlines_claim():
    frame = pd.DataFrame({"p": np.linspace(1, 2, 200)}).assign(y=lambda f: 100 * f.p + f.index % 7)
    assert "The units need checking" in report(findings_of("numeric", frame)).summary.headline


@pytest.mark.parametrize("file", ["cohort.csv", "cohort.xlsx"])
def test_percent_cells_are_not_reported_as_hundredths_of_a_percent(tmp_path, file):
    book = openpyxl.Workbook()
    for line in (["p", "y"], [0.3, 0.38], [0.4, 0.5]):
        book.active.append(line)
    book.active["B2"].number_format = book.active["B3"].number_format = "0%"
    book.save(tmp_path / "cohort.xlsx")
    (tmp_path / "cohort.csv").write_text("p,y\n30%,38%\n40%,50%\n")

    def observed(**outcome):
        spec = write_spec(tmp_path, settings("numeric", outcome=outcome, data={"file": file}))
        return row(reporter.analyse(spec, exploratory=True), "observed").estimate

    assert observed() == pytest.approx(0.44)
    with pytest.raises(reporter.InputError, match="Remove the unit"):
        observed(unit="%")


def test_a_grade_that_newly_fails_is_named_though_another_failed_before(tmp_path):
    years = [year(2021, (400, 40), (400, 240)), year(2022, (400, 90), (400, 240), first_id=1000)]
    text = Page(html_of(reviewed(tmp_path, pd.concat(years)))).text
    assert "No criterion’s overall verdict changed. Newly not met: criterion 1 in grade A." in text
    assert "no account is in both" in text
    # Student's t on one degree of freedom is Cauchy's: 1/2 − arctan(1.645)/π.
    assert "With 2 periods, a right model falls below 0.05 about 17% of the time" in text


def test_the_shares_that_moved_are_of_those_who_stayed(review):
    # 800, less 160 with the event and 50 who left; 30 moved each way.
    assert "Of the 590 accounts with a planned grade in both periods, 5.1% were downgraded" in (
        Page(html_of(review)).text
    )


def test_stability_tests_with_nothing_to_go_by_are_null(tmp_path):
    years = [year(2021, (400, 40), (400, 120)), year(2022, (401, 40), (400, 120), first_id=1000)]
    found = reviewed(tmp_path, pd.concat(years))
    key = Key("other", None, found.spec.targets[0])  # it has no grades, and so quantile bins
    assert "needs grades" in found.table.get("concentration_p", key).reason
    assert found.table.get("mwb_upper", key).reason == "No case is in both periods"


def test_a_crowded_word_table_wraps_between_numbers():
    number = TableColumn("Estimate", [TableCell("1,234,567.89", "(1,200,000 to 1,300,000)")])
    text = TableColumn("Group", [TableCell("a few short words " * 5)], is_text=True)
    widths = fitted(PrintedTable("", [text, *[number] * 6]), 8.5).widths
    assert sum(widths) == pytest.approx(483)
    assert min(widths[1:]) > 12 * 4.4  # the width of a digit in Calibri at 8.5 points, and more


def test_a_notebook_can_be_run_again(tmp_path):
    before = analysed(tmp_path)
    changed = before.spec.model_copy(update={"thresholds": [0.2]})
    lock = reporter.amend(changed, reason="A cut-off")
    assert reporter.amend(changed, reason="A cut-off") == lock
    with pytest.raises(reporter.InputError, match="amended since these results"):
        reporter.render(before, tmp_path / "stale.json")
    with pytest.raises(reporter.InputError, match="oe_ratio"):
        before.frame("ae_ratio")
    assert "<svg" in next(iter(before.figures().values()))._repr_svg_()


def test_a_papers_email_gives_no_tally_for_a_report_without_criteria(tmp_path):
    reporter.render(analysed(tmp_path), tmp_path / "report", formats="json")
    reporter.summary(tmp_path / "report", tmp_path / "paper")
    record = json.loads((tmp_path / "paper" / "summary.json").read_bytes())
    assert record["lines"][0][1] == "No criteria"
