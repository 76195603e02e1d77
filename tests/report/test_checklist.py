"""Where the checklist points to a section, that section has the thing."""

from dataclasses import replace

import pytest
from report.samples import analysed, two_regions

from reporter.report.blocks import PrintedTable, unfolded
from reporter.report.document import report

PROFILES = ["general", "clinical", "credit", "actuarial"]
# For words of an item's topic: words in the caption or a heading of a table, above a number.
SHOWN_BY = {
    "Characteristics of": "Characteristics",
    "Jeffreys test": "Jeffreys p",
    "t-test": "t-test",
    "Generalised AUC": "Generalised AUC",
    "AUC now against AUC": "AUC of the rating",
    "Migration between": "Migration",
    "Concentration": "Herfindahl",
    "Trend over time": "Results by period",
    "intervals: calibration": "calibration",
    "Monitoring of performance": "calibration",
    "against actual results": "calibration",
    "intervals: discrimination": "ranking",
    "benchmarks": "Paired difference",
}


def pointers(results, profile):
    """The topics that are said to be covered. Each is checked against its section."""
    document = report(replace(results, spec=results.spec.model_copy(update={"profile": profile})))
    sections = {section.id: section for section in document.sections}
    _, topics, places, _ = sections["checklist"].blocks[1].columns
    covered = {t.text: p.link for t, p in zip(topics.cells, places.cells, strict=True) if p.link}
    for topic, link in covered.items():
        tables = (b for b in unfolded(sections[link].blocks, False) if isinstance(b, PrintedTable))
        shown = " ".join(
            f"{table.caption} {column.heading}"
            for table in tables
            for column in table.columns
            if not column.is_text and any(cell.text and not cell.reason for cell in column.cells)
        )
        for words, needed in SHOWN_BY.items():
            assert words not in topic or needed.lower() in shown.lower(), topic
    return " ".join(covered)


@pytest.mark.parametrize("profile", PROFILES)
def test_each_kind_and_a_review(each_kind, review, profile):
    assert pointers(each_kind, profile) and pointers(review, profile)


@pytest.mark.parametrize("describe", [[], ["g"]])
def test_characteristics_are_covered_only_if_described(tmp_path, describe):
    results = analysed(tmp_path, describe=describe)
    assert ("Characteristics" in pointers(results, "clinical")) == bool(describe)


@pytest.mark.parametrize("bins", [{"edges": [0, 0.2, 1]}, {"grades": "g"}])
def test_a_generalised_auc_is_covered_only_if_it_has_an_estimate(tmp_path, bins):
    outcome = {"kind": "numeric", "name": "lgd", "column": "y"}
    results = analysed(tmp_path, outcome=outcome, bins=bins, initial_auc=0.7)
    has_estimate = results.frame("generalised_auc").estimate.notna().any()
    assert ("Generalised" in pointers(results, "credit")) == has_estimate


def test_without_an_event_no_ranking_is_pointed_to(tmp_path):
    results = analysed(tmp_path, two_regions().assign(y=0), initial_auc=0.7)
    covered = " ".join(pointers(results, profile) for profile in PROFILES)
    assert "discrimination" not in covered and "AUC" not in covered
