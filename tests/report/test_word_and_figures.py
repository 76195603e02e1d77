"""The formats that are written only on request."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import docx
import numpy as np
import pandas as pd
import pytest
from matplotlib.textpath import TextPath
from PIL import Image
from pypdf import PdfReader
from report.samples import analysed, block, pdf_pages, tool

import reporter
from reporter.report.outputs import report_files

RENDER = Path(reporter.__file__).parent / "report/render"
LABEL = "<w:b/>{{7*7}} $x$"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One level has 3 events in 37 cases, which privacy withholds."""
    folder = tmp_path_factory.mktemp("word")
    parts = [(LABEL, 0.3, 900, 150), ("b", 0.3, 400, 120), ("c", 0.3, 300, 90), ("d", 0.3, 37, 3)]
    frame = pd.concat([block(*part) for part in parts])
    results = analysed(folder, frame, bins={"quantiles": 1}, privacy={"min_cell": 11})
    reporter.render(results, folder / "out", formats="docx,figures")
    return results, folder / "out"


@pytest.fixture
def copy(study, tmp_path):
    return shutil.copytree(study[1], tmp_path / "out")


def cells(file):
    return [[cell.text for cell in row.cells] for table in file.tables for row in table.rows]


def test_the_word_file_has_real_styles_tables_and_pictures(study):
    file = docx.Document(study[1] / "report.docx")
    styled = {(paragraph.style.name, paragraph.text) for paragraph in file.paragraphs}
    assert {("Title", "Loan review"), ("Heading 1", "1  Calibration")} <= styled
    assert any(style == "Caption" and text.endswith(". Calibration") for style, text in styled)
    assert [LABEL, "900", "150", "30.0%", "16.7%"] in [row[:5] for row in cells(file)]
    assert file.inline_shapes and all(s._inline.docPr.get("descr") for s in file.inline_shapes)
    assert "Editable copy" in file.sections[0].header.paragraphs[0].text


def test_small_counts_are_withheld_from_both(study):
    brief, row = (row for row in cells(docx.Document(study[1] / "report.docx")) if row[0] == "d")
    assert brief[1].startswith("–") and brief[2].startswith("–")
    assert row[2].startswith("–") and "8.1%" not in row[4]
    (forest,) = study[1].glob("*forest.svg")
    assert re.search(r"g: d +–<", forest.read_text(encoding="utf-8"))


def by_libreoffice(path, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [tool("soffice"), profile, "--headless", "--convert-to", "pdf", "--outdir", tmp_path]
    subprocess.run([*command, path], capture_output=True, check=True, timeout=120)
    return " ".join(pdf_pages(tmp_path / "report.pdf"))


@pytest.mark.slow
def test_libreoffice_opens_it(study, tmp_path):
    text = by_libreoffice(study[1] / "report.docx", tmp_path)
    assert "Figure 1. Calibration" in text and "Table 1." in text and "$x$" in text


@pytest.fixture(scope="module")
def periodic(review, tmp_path_factory):
    look = review.spec.report.model_copy(update={"detail": "full"})
    results = replace(review, spec=review.spec.model_copy(update={"report": look}))
    path = tmp_path_factory.mktemp("periodic") / "report.docx"
    path.write_bytes(report_files(results, ["docx"], None)[0]["report.docx"])
    return path


@pytest.mark.slow
def test_words_verdicts_have_colour_and_it_needs_no_compatibility_mode(periodic):
    file = docx.Document(periodic)
    places = [cell for table in file.tables for row in table.rows for cell in row.cells]
    inks = {run.text: str(run.style.font.color.rgb) for c in places for run in c.paragraphs[0].runs}
    assert (inks["Met"], inks["Not met"], inks["×"]) == ("17693A", "A3231B", "FFFFFF")
    assert 'w:fill="a3231b"' in file.element.xml
    assert re.search(r'"compatibilityMode"[^>]*w:val="15"', file.settings.element.xml)


def test_a_word_table_stays_on_its_page_or_repeats_its_caption(tmp_path):
    frame = pd.concat(block("a", n / 25, 30, n) for n in range(1, 21))
    results = analysed(tmp_path, frame, bins={"quantiles": 20})
    file = docx.Document(BytesIO(report_files(results, ["docx"], None)[0]["report.docx"]))
    tables = [table for table in file.tables if table.style.name == "Report Table"]
    firsts = [[row.cells[0].paragraphs[0] for row in table.rows] for table in tables]
    long = [
        table for table, own in zip(tables, firsts, strict=True) if own[0].style.name == "Caption"
    ]
    assert long and all("tblHeader" in table.rows[0]._tr.xml for table in long)
    for own in (own for own in firsts if own[0].style.name != "Caption"):
        assert all(paragraph.paragraph_format.keep_with_next for paragraph in own[:-1])


@pytest.mark.slow
def test_no_heading_or_number_of_a_word_table_breaks_inside_a_word(periodic, tmp_path):
    printed = set(re.findall(r"[\w,.]+", by_libreoffice(periodic, tmp_path)))
    tables = docx.Document(periodic).tables
    texts = " ".join(cell.text for table in tables for row in table.rows for cell in row.cells)
    assert set(re.findall(r"[\w,.]+", texts)) <= printed


def test_a_figure_is_three_files_at_the_width_of_a_column(study):
    stem = study[1] / "figure-01-calibration"
    with Image.open(stem.with_suffix(".png")) as image:
        assert round(image.info["dpi"][0]) == 300 and round(image.width / 300 * 25.4) == 85
    assert round(PdfReader(stem.with_suffix(".pdf")).pages[0].mediabox.width / 72 * 25.4) == 85
    assert "Predicted risk" in stem.with_suffix(".svg").read_text(encoding="utf-8")
    assert all(re.fullmatch(r"[a-z0-9-]+\.[a-z]+", path.name) for path in study[1].glob("fig*"))


def test_figures_have_the_pdfs_font(study):
    stem = study[1] / "figure-01-calibration"
    fonts = PdfReader(stem.with_suffix(".pdf")).pages[0]["/Resources"]["/Font"].values()
    assert [font["/BaseFont"].partition("+")[2] for font in fonts] == ["SourceSansPro-Regular"]
    assert "data:font/woff" in stem.with_suffix(".svg").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_tiff_is_named_for_its_level_and_is_drawn_again_alike(tmp_path):
    levels = ("../Région <1", "région/<1", "東")
    frame = pd.concat(block(level, p, 100, 20) for level in levels for p in (0.1, 0.3))
    results = analysed(tmp_path, frame, report={"figures": {"formats": "tiff"}})
    reporter.render(results, tmp_path / "out", formats="figures")
    names = [path.name for path in (tmp_path / "out").glob("*level-calibration*")]
    assert sorted(name.partition("calibration")[2] for name in names) == [
        *["-g-region-under-1.tiff"] * 2,
        "-g.tiff",
    ]
    with Image.open(tmp_path / "out" / names[0]) as image:
        assert (image.mode, image.info["dpi"]) == ("RGB", (600, 600))
        assert image.info["compression"] == "tiff_lzw" and round(image.width / 600 * 25.4) == 85
    verified = reporter.verify(tmp_path / "out", tmp_path / "cohort.csv")
    assert verified.passed and any("drawn again" in line for line in verified.checked)


@pytest.mark.slow
def test_they_are_listed_and_drawn_again_alike(study):
    listed = json.loads((study[1] / "manifest.json").read_bytes())["files"]
    assert {path.name for path in study[1].iterdir()} == {*listed, "manifest.json"}
    verified = reporter.verify(study[1], study[1].parent / "cohort.csv")
    assert (verified.faults, verified.unconfirmed) == ([], [])
    assert sum("byte for byte" in line for line in verified.checked) == 2


@pytest.mark.slow
def test_a_co_authors_edits_are_never_replaced(study, copy, tmp_path):
    file = docx.Document(copy / "report.docx")
    file.add_paragraph("My own words")
    file.save(copy / "report.docx")
    with pytest.raises(reporter.InputError, match="has been edited"):
        reporter.render(study[0], copy, formats="docx")
    with pytest.raises(reporter.InputError, match="did not write it"):
        reporter.render(study[0], copy / "report.docx")
    assert b"My own words" in ZipFile(copy / "report.docx").read("word/document.xml")
    unedited = shutil.copytree(study[1], tmp_path / "unedited") / "report.docx"
    assert reporter.render(study[0], unedited).files == (unedited,)


@pytest.mark.slow
def test_a_figure_that_is_not_ours_is_never_replaced(study, tmp_path):
    (tmp_path / "figure-01-calibration.png").write_text("mine")
    with pytest.raises(reporter.InputError, match="not part of an earlier report"):
        reporter.render(study[0], tmp_path, formats="figures")
    assert [path.name for path in tmp_path.iterdir()] == ["figure-01-calibration.png"]


def test_they_stay_with_the_same_results_and_go_with_others(study, copy, findings):
    reporter.render(study[0], copy, formats="csv")
    assert list(copy.glob("figure-*")) and reporter.verify(copy).passed
    reporter.render(findings, copy, formats="csv")
    assert [*copy.glob("figure-*"), *copy.glob("*.docx")] == []


@pytest.mark.slow
def test_a_label_that_the_figures_font_lacks_is_reported(tmp_path):
    results = analysed(tmp_path, block("東京", 0.2, 40, 8), bins={"quantiles": 1})
    files, (warning,) = report_files(results, ["figures"], None)
    assert "東" in warning and Image.open(BytesIO(files["figure-01-calibration.png"])).width


@pytest.mark.parametrize("label", ["צפון", "جنوب 2"])
def test_a_right_to_left_label_leaves_its_numbers_in_order(tmp_path, label):
    """The numbers end the row, so they must be drawn exactly as after a Latin label."""

    def end_of_row(level):
        frame = block(level, 0.3, 400, 100).rename(columns={"g": level})
        results = analysed(tmp_path / level, frame, subgroups=[{"column": level}])
        (forest,) = (each for name, each in results.figures().items() if "by subgroup" in name)
        text = forest.axes[0].get_yticklabels()[-1].get_text()
        outline = TextPath((0, 0), text, size=100).vertices
        return outline - [outline[:, 0].max(), 0]

    for name in ("north", label):
        (tmp_path / name).mkdir()
    latin, other = (o[o[:, 0] > -900] for o in map(end_of_row, ("north", label)))
    assert np.sort(other, axis=0) == pytest.approx(np.sort(latin, axis=0), abs=0.1)


def test_the_appendix_names_no_file_that_was_not_written(study):
    text = " ".join(each.text for each in docx.Document(study[1] / "report.docx").paragraphs)
    assert "Supplementary results" in text
    named = set(re.findall(r"\b\w+\.(?:html|pdf|csv|xlsx|json)\b", text))
    assert named <= {path.name for path in study[1].iterdir()} | {"cohort.csv"}


def test_python_docx_still_has_the_private_names_that_we_use():
    file = docx.Document()
    paragraph, row = file.add_paragraph(), file.add_table(1, 1).rows[0]
    run, picture = paragraph.add_run(), BytesIO()
    Image.new("RGB", (1, 1)).save(picture, "png")
    paragraph._p.style, run._r.style = "Title", "Strong"
    assert (paragraph.style.name, run.style.name) == ("Title", "Strong")
    assert row._tr.get_or_add_trPr().tag.endswith("}trPr")
    assert row.cells[0]._tc.get_or_add_tcPr().tag.endswith("}tcPr")
    assert run.add_picture(picture)._inline.docPr.tag.endswith("}docPr")
    source = "".join(path.read_text("utf-8") for path in RENDER.glob("word*.py"))
    used = set(re.findall(r"(?<!self)(?<!super\(\))\.(_[a-z]\w*)", source))
    assert used == {"_p", "_r", "_tr", "_tc", "_inline"}


def test_what_is_written_beneath_python_docx_reaches_the_file(study):
    with ZipFile(study[1] / "report.docx") as archive:
        xml = archive.read("word/document.xml").decode()
    assert all(f"<w:{tag}" in xml for tag in ("cantSplit", "tblHeader", "fldSimple"))
    links = set(re.findall(r'w:anchor="(\w+)"', xml))
    assert links and links <= set(re.findall(r'<w:bookmarkStart [^>]*w:name="(\w+)"', xml))


@pytest.mark.slow
def test_other_formats_do_not_import_them(built):
    script = (
        "import sys, pathlib; from reporter.workflow.audit.opening import intact_report;"
        "from reporter.report.outputs import report_files;"
        "report_files(intact_report(pathlib.Path(sys.argv[1])).assessment, ['html'], None);"
        "print(*{'docx', 'matplotlib', 'reporter.report.render.figures'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-P", "-c", script, built], capture_output=True, check=True
    )
    assert done.stdout.split() == []
