"""The CSV, the workbook and what a notebook gets."""

import csv
import os
import subprocess
import sys
from io import BytesIO, StringIO
from zipfile import ZipFile

import matplotlib
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from report.samples import Page, analysed, block, tool

import reporter
from reporter.report.outputs import matplotlib_figures, notebook_html, report_files
from reporter.results.table import COLUMNS


def test_the_csv_has_every_row_in_full_precision(built, findings):
    rows = list(csv.DictReader(StringIO((built / "results.csv").read_text("utf-8-sig"))))
    read = [float(row["estimate"]) if row["estimate"] else None for row in rows]
    assert read == [row.estimate for row in findings.table]


@pytest.fixture(scope="module")
def csv_with_symbols(tmp_path_factory):
    folder = tmp_path_factory.mktemp("symbols")
    reporter.render(analysed(folder, block("≥65", 0.2, 40, 8)), folder / "results.csv")
    return folder / "results.csv"


def test_the_csv_is_marked_as_utf8_only_if_it_needs_to_be(csv_with_symbols, built):
    assert csv_with_symbols.read_bytes().startswith(b"\xef\xbb\xbf")
    frame = pd.read_csv(csv_with_symbols)
    assert tuple(frame.columns) == COLUMNS and "≥65" in set(frame.level)
    assert (built / "results.csv").read_bytes().isascii()


def test_r_reads_the_first_heading_of_a_marked_csv(csv_with_symbols):
    command = [tool("Rscript"), "-e", "cat(names(read.csv(commandArgs(TRUE)))[1])"]
    locale = os.environ | {"LC_ALL": "C.UTF-8"}
    done = subprocess.run([*command, csv_with_symbols], capture_output=True, env=locale)
    assert done.stdout.decode() == COLUMNS[0]


def test_the_workbook_has_numbers_in_its_cells(built, findings):
    book = CalamineWorkbook.from_path(built / "results.xlsx")
    results, groups = (
        book.get_sheet_by_name(n, load_merged_cells=False) for n in ("Results", "Groups")
    )
    assert len(results.to_python()) == len(findings.table) + 1
    headings, *rows = groups.to_python()
    south = dict(zip(headings, rows[-1], strict=True))
    assert (south["level"], south["n"], south["events"]) == ("south", 1000, 100)
    assert south["oe_ratio"] == pytest.approx(0.5)


def test_a_label_is_never_a_formula(tmp_path):
    frame = pd.concat([block(label, 0.2, 10, 2) for label in ("=1+1", "@SUM(A1)", "-5", "-a")])
    files, _ = report_files(analysed(tmp_path, frame), ["csv", "xlsx"], None)
    levels = {row["level"] for row in csv.DictReader(StringIO(files["results.csv"].decode()))}
    assert levels == {"", "'=1+1", "'@SUM(A1)", "-5", "'-a"}
    book = ZipFile(BytesIO(files["results.xlsx"]))
    assert b"=1+1" in book.read("xl/sharedStrings.xml")
    assert not any(b"<f>" in book.read(name) for name in book.namelist())


def test_the_csv_needs_no_heavy_library(built):
    script = (
        "import sys, pathlib; from reporter.workflow.audit.opening import intact_report;"
        "from reporter.report.outputs import report_files;"
        "built = intact_report(pathlib.Path(sys.argv[1])).assessment;"
        "files, _ = report_files(built, ['csv', 'json'], None);"
        "print(*files, *{'matplotlib', 'jinja2', 'weasyprint', 'pandas'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script, built], capture_output=True, text=True)
    assert done.stdout.split() == ["results.csv"]


def test_figures_plot_the_results_and_leave_matplotlib_alone(findings):
    with matplotlib.rc_context({"font.size": 17}):
        before = dict(matplotlib.rcParams.copy())
        figures = matplotlib_figures(findings)
        report_files(findings, ["html"], None)
        assert dict(matplotlib.rcParams.copy()) == before
    assert all(figure.canvas.manager is None for figure in figures.values())
    lines = figures["Calibration"].axes[0].lines
    points = next(line for line in lines if line.get_marker() == "s")
    assert points.get_xydata().ravel().tolist() == pytest.approx([0.1, 0.075, 0.3, 0.225])


def test_a_label_in_a_figure_is_not_mathematics(tmp_path):
    findings = analysed(tmp_path, block("$\\nonsense$", 0.2, 40, 8), models={"_$\\m$": "p"})
    for figure in (figures := matplotlib_figures(findings)).values():
        figure.savefig(BytesIO(), format="svg")
    labels = figures["O/E ratio by subgroup"].axes[0].get_yticklabels()
    assert labels[-1].get_text().startswith("g: $\\nonsense$   1.00 (")


def test_the_notebook_summary_brings_no_style_sheet(findings):
    tags = {tag for tag, _ in Page(notebook_html(findings)).elements}
    assert "table" in tags and not tags & {"style", "link", "script", "html", "body"}
