"""An organisation's own logo, colour and templates."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from report.samples import Page, html_of

from reporter import InputError
from reporter.report.look import legible


def with_look(findings, **look):
    spec = findings.spec.model_copy(update={"report": findings.spec.report.model_copy(update=look)})
    return replace(findings, spec=spec)


def test_the_documented_override_works(findings, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "templates.md").read_text()
    (tmp_path / "report.html").write_text(re.search(r"```jinja\n(.*?)```", manual, re.DOTALL)[1])
    (tmp_path / "house.css").write_text("h1 { color: #123456 }")
    html = html_of(findings, tmp_path)
    assert "Filed by Example Bank under" in Page(html).text and "overpredicts" in Page(html).text
    assert b"h1 { color: #123456 }" in html


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("report.html", "fine\n{% if %}", r"report\.html, line 2"),
        ("report.html", "{{ nonsense }}", "line 1.*'nonsense' is undefined"),
        ("report.html", '{% extends "gone.html" %}', "no template 'gone.html'"),
        ("raport.html", "", "Did you mean 'report.html'"),
    ],
)
def test_a_bad_template_is_explained(findings, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        html_of(findings, tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("logo.png", None, "no such file"),
        ("logo.png", "id,p\n1,0.2", "not a PNG or JPEG"),
        (
            "logo.svg",
            '<svg xmlns="http://www.w3.org/2000/svg"><image href="a.png"/></svg>',
            "another file",
        ),
    ],
)
def test_a_bad_logo_is_explained(findings, tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"report.logo.*{cause}"):
        html_of(with_look(findings, logo=str(tmp_path / name)))


def test_a_colour_is_kept_unless_it_is_too_pale_to_read(findings):
    assert legible("#003366") == "#003366"
    # #767676 is the palest grey with a contrast of 4.5 to 1 against white.
    assert "#6e6e6e" <= legible("#ffffff") <= "#767676"
