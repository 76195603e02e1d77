import shutil
from pathlib import Path

import pytest
from PIL import Image
from report.panel import reviewed
from report.samples import Page, analysed, html_of, pdf_pages, simulated

import reporter
from reporter.report.render.pdf import typesetting
from reporter.workflow.demo import copy_demo

STORED = Path(__file__).parents[1] / "workflow" / "stored"


@pytest.fixture(scope="session")
def findings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loans")
    Image.new("CMYK", (60, 20), (200, 0, 0, 0)).save(folder / "logo.jpg")
    return analysed(
        folder,
        reference=0.2,
        criteria=[
            {"metric": "oe_ratio", "within": [0.8, 1.25], "groups": "g"},
            {"metric": "auc", "above": 0.55},
        ],
        report={
            "organisation": "Example Bank",
            "confidentiality": "Restricted",
            "logo": "logo.jpg",
        },
    )


@pytest.fixture(scope="session")
def built(findings, tmp_path_factory):
    """A folder with the report in each format that can be written. Tests must not change it."""
    folder = tmp_path_factory.mktemp("built")
    reporter.render(findings, folder, formats="pdf,html,csv,xlsx")
    return folder


@pytest.fixture(scope="session")
def review(tmp_path_factory):
    return reviewed(tmp_path_factory.mktemp("panel"))


@pytest.fixture(scope="session")
def pango():
    """For the tests that need a PDF."""
    with typesetting() as setter:
        if reason := setter.unavailable():
            pytest.skip(reason)


@pytest.fixture(scope="session", params=["binary", "numeric", "competing_risks"])
def each_kind(request, tmp_path_factory):
    return simulated(tmp_path_factory.mktemp(request.param), request.param)


@pytest.fixture(scope="session")
def its_page(each_kind):
    """The HTML report of `each_kind`."""
    return Page(html_of(each_kind))


@pytest.fixture(scope="session")
def demo_pages(pango, tmp_path_factory):
    """The text of each page of the default demo's PDF."""
    spec = copy_demo("recurrence", folder := tmp_path_factory.mktemp("demo"))
    reporter.lock(spec, author="demo")
    reporter.render(reporter.analyse(spec), folder / "report.pdf")
    return pdf_pages(folder / "report.pdf")


@pytest.fixture(scope="session")
def paper(review, tmp_path_factory):
    """Over a periodic report, two from release 0.1.0, and one that was edited."""
    folder = tmp_path_factory.mktemp("committee")
    reporter.render(review, folder / "panel", formats="json")
    edited = shutil.copytree(STORED / "format-1-amounts" / "report", folder / "edited")
    (edited / "spec.lock.json").unlink()
    reports = [STORED / "format-1-dates" / "report", STORED / "format-1" / "report"]
    written = reporter.summary([*reports, folder / "panel", edited], folder / "paper")
    return folder / "paper", written
