"""The PDF, the HTML, Word, the workbook and the JSON say the same, cell by cell."""

import json
import re
import subprocess

import docx
import openpyxl
import pytest
from pypdf import PdfReader
from report.samples import Page, analysed, tool

import reporter

WORDS = {"met": "Met", "not_met": "Not met", "inconclusive": "Inconclusive"}
LEVELS = {"Whole cohort": None, "north": "north", "south": "south"}
HEADINGS = {"Events": "events", "Predicted": "predicted", "Observed": "observed"}
HEADINGS |= {"O/E ratio": "oe_ratio", "Residual": "residual"}


@pytest.fixture(scope="module")
def out(pango, tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    criteria = [
        {"metric": "auc", "above": 0.55},
        {"metric": "oe_ratio", "within": [0.8, 1.25], "groups": "g"},
        {"metric": "calibration_slope", "within": [0.9, 1.1]},
    ]
    results = analysed(folder, criteria=criteria, report={"detail": "full"})
    reporter.render(results, folder / "out", formats="pdf,html,docx,xlsx")
    return folder / "out"


def bare(text):
    """Each format breaks lines and pads cells in its own way."""
    return "".join(text.split())


def html_tables(out):
    page = (out / "report.html").read_text(encoding="utf-8")
    tables = re.findall(r'<table (?:id="[\w-]+-cells"|class="criteria").*?</table>', page, re.S)
    return [Page(table).rows for table in tables]


def word_tables(out):
    """A heading that spans its row is one cell. A long table's first row is its caption."""
    return [
        [
            [bare(cell.text) for cell in dict.fromkeys(row.cells)]
            for row in table.rows
            if row.cells[0].paragraphs[0].style.name != "Caption"
        ]
        for table in docx.Document(out / "report.docx").tables
    ]


def assert_rounds_to(text, row, has_interval=True):
    printed = re.findall(r"-?\d[\d,]*\.?\d*", text.replace("−", "-"))
    stored = [row["estimate"], row["lower"], row["upper"]] if has_interval else [row["estimate"]]
    scale = 100 if row["metric"] in ("predicted", "observed", "residual") else 1
    assert len(printed) == len(stored), (text, row)
    for number, value in zip(printed, stored, strict=True):
        step = 10 ** -len(number.partition(".")[2])
        assert abs(float(number.replace(",", "")) - scale * value) <= step * 0.5001, (text, row)


def test_every_format_agrees_cell_by_cell(out):
    stored, tables = json.loads((out / "results.json").read_bytes()), html_tables(out)
    assert len(tables) >= 10

    in_word = word_tables(out)
    for table in tables:
        assert [list(map(bare, row)) for row in table] in in_word

    # A row is whole either as it is laid out or, if its cells have two lines, as it is drawn.
    commands = ([tool("pdftotext"), how, out / "report.pdf", "-"] for how in ("-layout", "-raw"))
    in_pdf = bare(b"".join(map(subprocess.check_output, commands)).decode())
    in_pdf = re.sub("[✓×?](?=Met|Not|Inconclusive)", "", in_pdf)  # drawn by the style sheet
    for head, *rows in tables:
        if "In this report" not in head:  # the PDF adds page numbers to the checklist
            assert [row for row in rows if bare("".join(row)) not in in_pdf] == []

    book = openpyxl.load_workbook(out / "results.xlsx", read_only=True)
    for sheet, key in (("Results", "results"), ("Criteria", "criteria")):
        head, *rows = book[sheet].values
        for row, record in zip(rows, stored[key], strict=True):
            for name, cell in zip(head, row, strict=True):
                value = record[name]  # a workbook keeps 16 digits
                assert cell == (float(f"{value:.16g}") if isinstance(value, float) else value)

    head, *rows = next(t for t in tables[1:] if "Verdict" in t[0])
    judged = [dict(zip(head, row, strict=True)) for row in rows if len(row) == len(head)]
    assert {each["verdict"] for each in stored["criteria"]} == set(WORDS)
    for row, verdict in zip(judged, stored["criteria"], strict=True):
        assert row["Verdict"] == WORDS[verdict["verdict"]]
        assert_rounds_to(next(text for name, text in row.items() if "CI" in name), verdict)

    by_place = {(r["metric"], r["level"], r["bin"]): r for r in stored["results"]}
    checked = 0
    for head, *rows in tables:
        level = None
        for row in rows:
            if len(row) == 1:
                level = row[0].partition(": ")[2] or None
            elif head[0].startswith("Bin of") or row[0] in LEVELS:
                place = (
                    (level, int(row[0][0])) if row[0][0].isdigit() else (LEVELS.get(row[0]), None)
                )
                for heading, text in zip(head, row, strict=True):
                    if metric := HEADINGS.get(re.sub(r"(,| \().*", "", heading)):
                        assert_rounds_to(text, by_place[metric, *place], "CI" in heading)
                        checked += 1
    assert checked >= 40


def test_what_is_done_to_weasyprints_own_objects_reaches_the_pdf(out):
    """Its log of missing glyphs, its anchors' rectangles and its fetcher are tested in test_pdf."""
    pdf = PdfReader(out / "report.pdf")
    assert b'pdfuaid:part="1"' in pdf.root_object["/Metadata"].get_data()
    assert pdf.page_mode == "/UseOutlines"
    assert re.fullmatch(r"Pango 1\d{4}; .*Report-Sans,.*", pdf.metadata["/Typesetter"])
