"""The committee paper."""

import shutil
from email import message_from_bytes, policy

import pytest
from panels import Panel, period
from report.samples import Page

import reporter


def test_the_worst_comes_first_and_an_edited_report_is_never_shown_as_sound(paper):
    folder, written = paper
    html = (folder / "summary.html").read_text(encoding="utf-8")
    page = Page(html)
    assert [row[:2] for row in page.rows[1:5]] == [
        ["Simulated amounts", "Not verified"],
        ["Retail <b>cards</b>, 2023", "Not met"],
        ["A simulated study, stored in format 1", "Not met"],
        ["Simulated dates", "No criteria"],
    ]
    assert page.rows[1][2:4] == ["", ""]
    assert "The O/E ratio rose since 2022" in page.rows[2][4]
    assert page.rows[3][2].startswith("1 met; before the amendment, 1 not met.")
    assert page.rows[3][3] == "Amended after outcomes"
    assert 'href="../panel/results.json"' in html and "stored/format" not in html
    assert page.text.count("Verified, with the seal") == 3
    assert written.failed == (folder.parent / "edited",)
    assert folder.parent.name not in html + (folder / "summary.json").read_text(encoding="utf-8")


def test_nothing_is_written_over_a_file_that_is_not_ours_or_into_a_report(paper, tmp_path):
    panel = paper[0].parent / "panel"
    (tmp_path / "summary.html").write_text("Mine")
    with pytest.raises(reporter.InputError, match="did not write it"):
        reporter.summary(panel, tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"summary.html": "Mine"}
    with pytest.raises(reporter.InputError, match="holds a report"):
        reporter.summary(panel, panel)


def test_the_paper_is_emailed_unless_it_was_edited_or_shows_undecided_counts(
    paper, tmp_path, pango
):
    with pytest.raises(reporter.InputError, match="counts under 11"):
        reporter.email(paper[0])
    reporter.summary(
        paper[0].parent / "edited", shutil.copytree(paper[0], tmp_path / "again"), title="June"
    )
    (path,) = reporter.email(tmp_path / "again", to="committee@example.org").files
    message = message_from_bytes(path.read_bytes(), policy=policy.default)
    (attached,) = message.iter_attachments()
    assert attached.get_filename() == "june.pdf"
    assert attached.get_content() == (tmp_path / "again" / "summary.pdf").read_bytes()
    assert "Not verified" in message.get_body("plain").get_content()
    (tmp_path / "again" / "summary.pdf").write_bytes(b"%PDF-")
    with pytest.raises(reporter.InputError, match="was edited"):
        reporter.email(tmp_path / "again")


LEVEL = {"name": "Level", "metric": "oe_ratio", "within": [0.7, 1.4]}
ISSUE = {"id": "F-1", "issue": "<b>Refit</b>", "severity": "high", "owner": "Credit Risk"}


def built(folder, title, factors, **keys):
    """Build a report on periods whose predictions are too low by these factors."""
    (folder / title).mkdir()
    panel = Panel(folder / title)
    for number, factor in enumerate(factors, 1):
        rows = period(number, n=2000)
        panel.save(f"scores-{number}", rows.assign(p=rows.p / factor, flat=0.1))
    keys = {"criteria": [LEVEL], "subgroups": [], "privacy": {"min_cell": 0}} | keys
    panel.plan(title=title, **keys)
    reporter.lock(panel.spec)
    reporter.render(reporter.analyse(panel.spec), folder / title / "report", formats="json")
    return folder / title / "report"


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    folder = tmp_path_factory.mktemp("books")
    lost = {"metric": "auc", "model": "new", "versus": "p", "above": 0}
    judged = {"rating": "Not fit for use", "issues": [ISSUE | {"due": "2020-01-31"}]}
    return [
        built(folder, "Champion", [1, 1], models={"p": "p", "new": "flat"}, criteria=[LEVEL, lost]),
        built(folder, "Old", [2, 2], report=judged),
        built(folder, "Wide", [4, 4]),
        built(folder, "Young", [1, 2]),
    ]


@pytest.fixture(scope="module")
def committee(books):
    reporter.summary(books, books[0].parents[1] / "paper")
    return books[0].parents[1] / "paper"


@pytest.mark.slow
def test_a_new_failure_then_a_larger_gap_come_first_however_they_are_given(books, committee):
    reporter.summary(books[::-1], other := committee.with_name("other"))
    for name in ("summary.html", "summary.json"):
        assert (other / name).read_bytes() == (committee / name).read_bytes()
    rows = Page((committee / "summary.html").read_text(encoding="utf-8")).rows
    start = next(place for place, row in enumerate(rows) if "Worst verdict" in row)
    young, wide, old, champion = rows[start + 1 : start + 5]
    assert young[0] == "Young, 2024Q2" and "New failure: criterion “Level”" in young[2]
    assert (wide[0], old[0]) == ("Wide, 2024Q2", "Old, 2024Q2") and "Still not met" in old[2]
    assert champion[1] == "Met" and "1 met; challengers apart: 1 not met" in champion[2]
    assert "Same overall verdicts" in champion[4]


def test_the_email_leads_with_decisions_and_is_refused_once_a_report_is_newer(
    books, committee, pango
):
    (path,) = reporter.email(committee).files
    message = message_from_bytes(path.read_bytes(), policy=policy.default)
    said = " ".join(message.get_body("plain").get_content().split())
    parts = ["1 issue is open (1 high), and 1 is overdue", "Rating: Not fit for use"]
    parts += ["High; Credit Risk. Overdue: due 31 January 2020", "EVIDENCE", "Young/report/"]
    assert sorted(parts, key=said.index) == parts
    assert "&lt;b&gt;Refit" in message.get_body("html").get_content()
    copy = shutil.copytree(committee.parent, committee.parent.with_name("moved"))
    results = reporter.analyse(copy / "Old" / "spec.yaml", period="2024Q1")
    reporter.render(results, copy / "Old" / "report", formats="json")
    with pytest.raises(reporter.InputError, match=r"older than the report in .*Old"):
        reporter.email(copy / "paper")
