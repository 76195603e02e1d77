"""What page one says, and what it does not."""

import re

import pandas as pd
import pytest
from helpers import with_rows
from report.samples import Page, analysed, block, html_of, write_spec

import reporter
from reporter.report.outputs import notebook_html
from reporter.report.view import ReportView
from reporter.wording.findings import level
from reporter.wording.notation import Notation, for_risk, for_size


def said(findings):
    return Page(notebook_html(findings)).text


def changed(findings, metric, level=None, **values):
    def is_it(row):
        return (row.metric, row.key.level, row.key.bin, row.key.model) == (
            metric,
            level,
            None,
            "current",
        )

    rows = (row._replace(**values) if is_it(row) else row for row in findings.table)
    return with_rows(findings, rows)


def test_a_gap_is_given_with_direction_size_interval_and_count(findings):
    text = said(findings)
    assert (
        "overpredicts default: 15.0% observed against 20.0% predicted (O/E ratio 0.75, 95% CI"
        in text
    )
    assert "300 events in 2,000 rows" in text


def test_the_worst_level_is_named(findings):
    assert "overpredicts default for g “south” (O/E ratio 0.50, 95% CI" in said(findings)


def test_a_criterion_fails_if_any_part_does(findings):
    page = Page(notebook_html(findings))
    assert "The model fails one of two criteria: it overpredicts default for g “south”" in page.text
    requirement, result, verdict = page.rows[0]
    assert (requirement, verdict) == ("1. O/E ratio within 0.8 to 1.25, by g", "Not met")
    assert re.fullmatch(r"G “south”: 0\.50 \(0\.\d+ to 0\.\d+\), below 0\.8\.", result)


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ((0.7, 0.9), "overpredicts default"),
        ((1.1, 1.4), "underpredicts default"),
        ((0.7, 1.01), "could be anywhere from 0.70 to 1.01"),
        ((0.7, 0.9996), "0.70 to just under\xa01"),
    ],
)
def test_the_direction_follows_the_interval(findings, limits, expected):
    lower, upper = limits
    moved = changed(findings, "oe_ratio", estimate=(lower + upper) / 2, lower=lower, upper=upper)
    view = ReportView(moved)
    assert expected in level(view, view.leads[0])


def test_agreement_is_never_claimed(tmp_path):
    text = said(analysed(tmp_path, pd.concat([block("a", 0.1, 50, 5), block("b", 0.3, 50, 15)])))
    assert "no subgroup stands out; that does not rule out a gap" in text
    assert not any(word in text for word in ("predicts", "calibrated", "is valid", "compliant"))


def test_a_level_picked_for_its_gap_is_qualified(findings):
    unsure = changed(findings, "heterogeneity_p_adjusted", estimate=0.0504)
    assert "the levels are not shown to differ (adjusted p = 0.0504)" in Page(html_of(unsure)).text
    sure = changed(findings, "heterogeneity_p_adjusted", estimate=0.04)
    assert "differs by g (adjusted p = 0.040)" in Page(html_of(sure)).text


def test_a_withheld_level_has_no_finding(findings):
    rows = (r.hidden() if r.key.level == "south" else r for r in findings.table)
    verdicts = tuple(v.hidden() if v.row.key.level == "south" else v for v in findings.criteria)
    text = said(with_rows(findings, rows, caveats=(), criteria=verdicts))
    # Its verdict stands, without a number or a direction.
    assert text.count("south") == 2 and "“south” is outside its limit, and is withheld" in text
    assert "G “south”: Withheld to protect small counts. Not met" in text


def test_money_keeps_its_unit_and_the_profile_its_words(tmp_path):
    frame = pd.DataFrame({"g": "a", "p": [1e6, 3e6] * 50, "y": [1.4e6, 3.4e6, 1.6e6, 3.6e6] * 25})
    outcome = {"kind": "numeric", "name": "cost", "column": "y", "unit": "USD"}
    settings = {"data": {"file": "cohort.csv", "id": "index"}, "bins": {"quantiles": 2}}
    findings = analysed(
        tmp_path, frame.reset_index(), outcome=outcome, profile="actuarial", **settings
    )
    assert "2.50M USD actual against 2.00M USD expected on average (A/E ratio 1.25" in said(
        findings
    )


def test_a_late_amendment_keeps_the_first_verdict_in_view(tmp_path):
    analysed(tmp_path, criteria=[{"metric": "oe_ratio", "within": [0.9, 1.1]}])
    path = write_spec(tmp_path, criteria=[{"metric": "oe_ratio", "within": [0.5, 2]}])
    reporter.amend(path, reason="Wider range")
    text = said(reporter.analyse(path))
    assert "meets the plan’s one criterion" in text
    assert "before outcomes were read: 1 not met" in text


@pytest.mark.parametrize(
    ("notation", "value", "expected"),
    [
        (for_risk(0.103), 0.1031, "10.3%"),
        (for_risk(0.0001), 0.000123, "0.012%"),
        (for_size(12e6), 12_345_678, "12.3M"),
        (for_size(1234), -1234.5678, "−1,235"),
        (for_size(2e-9), -2.5e-9, "−2.50e−9"),
        (Notation(1, is_signed=True), -0.04, "0.0"),
        (Notation(3, is_p_value=True), 0.0004, "<0.001"),
        (Notation(3, is_p_value=True), 0.9997, ">0.999"),
    ],
)
def test_notation(notation, value, expected):
    assert notation(value) == expected
