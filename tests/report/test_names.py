"""Every name reaches a reader through `Voice.name`, and the analysis writes no sentence."""

import ast
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import findings_of
from report.samples import Page, html_of, write_spec

import reporter
from reporter.report.delivery.message import report_letter
from reporter.report.document import report
from reporter.report.outputs import notebook_html
from reporter.results.assessment import Assessment
from reporter.wording.voice import Voice

TIMED = {
    "time": "zqtime",
    "status": "zqstatus",
    "censored": "0",
    "horizon": [3, 5],
    "unit": "years",
}
RISKS = {"zqill": {3: "zqr", 5: "zqp"}, "zqdead": {3: "zqs", 5: "zqt"}}
STUDIES = {
    "competing": {
        "outcome": {"kind": "competing_risks", "events": {"zqill": "1", "zqdead": "2"}, **TIMED},
        "models": {"zqold": RISKS, "zqnew": RISKS},
        "thresholds": [0.25],
        "update": "intercept",
        "search": {"columns": ["zqarea", "zqsite"]},
        "subgroups": [{"column": "zqarea"}, {"column": "zqsite", "pool": True}],
    },
    "amounts": {
        "outcome": {"kind": "numeric", "name": "zqloss", "column": "zqy"},
        "bins": {"grades": "zqgrade"},
        "profile": "credit",
    },
    "periods": {
        "outcome": {"kind": "binary", "name": "zqill", "column": "zqy", "event": 1, "no_event": 0},
        "data": {"file": "cohort.csv", "id": "zqid"},
        "bins": {"grades": "zqgrade"},
        "periods": {"column": "zqyear"},
    },
}


def study(folder, name):
    rng, n = np.random.default_rng(0), 1200
    p, area = rng.uniform(0.1, 0.45, n), rng.choice(["zqeast", "zqwest"], n)
    y = 1 * (rng.random(n) < p * np.where(area == "zqeast", 1.7, 0.3))
    columns = {"p": p, "r": p / 2, "y": y, "area": area, "time": rng.uniform(0, 7, n)}
    columns |= {
        "status": y + (1 - y) * rng.choice([0, 2], n),
        "grade": np.where(p < 0.3, "zqA", "zqB"),
    }
    columns |= {"s": p / 4, "t": p / 3}
    columns |= {"site": [f"zqs{i % 16}" for i in range(n)]}
    columns |= {"year": np.repeat([2020, 2021], n // 2), "id": np.arange(n) % (n // 2)}
    settings = {
        "models": {"zqold": "zqp", "zqnew": "zqr"},
        "subgroups": [{"column": "zqarea"}],
        "bins": {"quantiles": 2},
        "criteria": [
            {"metric": "oe_ratio", "within": [0.8, 1.25], "groups": "zqarea"},
            {"metric": "oe_ratio", "within": [0.8, 1.25], "groups": "bins", "model": "zqnew"},
        ],
    }
    return write_spec(folder, pd.DataFrame(columns).add_prefix("zq"), **settings | STUDIES[name])


def renamed(self, name, level=None):
    return (name if level is None else level).replace("zq", "Ω")


@pytest.mark.parametrize("name", STUDIES)
def test_no_raw_name_reaches_a_reader(tmp_path, monkeypatch, name):
    monkeypatch.setattr(Voice, "name", renamed)
    spec = study(tmp_path, name)
    results = reporter.analyse(spec, exploratory=True)
    reporter.render(reporter.preview(spec), tmp_path / "plan.html")
    pages = [
        html_of(results).decode(),
        (tmp_path / "plan.html").read_text("utf-8"),
        notebook_html(results),
    ]
    # This appendix gives the spec as it was written, and the hash of each column by its own name.
    pages = [re.sub(r'(?s)<section id="record".*?</section>', "", page) for page in pages]
    letter = report_letter(results, b"")
    text = " ".join(
        [*(Page(page).text for page in pages), repr(letter), *map(repr, report(results).pictures())]
    )
    assert "Ωarea" in text
    raw = {text[found.start() - 30 : found.end() + 30] for found in re.finditer(r"zq", text)}
    assert not raw, "\n".join(raw)
    assert "Ω" not in results.to_json().decode()


def is_an_error(node):
    """A `raise`, or the branch that leads up to one, of anything but a reason."""
    last = node.body[-1] if isinstance(node, ast.If) and not node.orelse else node
    return isinstance(last, ast.Raise) and "NotEstimable" not in ast.dump(last)


def sentences(tree):
    """Texts of two words or more, but for docstrings, errors and what a metric declares."""
    for node in ast.iter_child_nodes(tree):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring or is_an_error(node):
            continue
        if isinstance(node, ast.Constant) and re.search(
            r"[a-z] [a-z]+ |^[A-Z][a-z]* [a-z]", str(node.value)
        ):
            yield node.value
        yield from sentences(node)


def test_the_analysis_writes_no_sentence():
    assert list(sentences(ast.parse("def f():\n 'A doc.'\n return 'No cases'"))) == ["No cases"]
    folder = Path(reporter.__file__).parent / "analysis"
    found = {
        (path.name, text)
        for path in folder.rglob("*.py")
        if path.parent.name != "metrics"  # which declare their labels and methods
        for text in sentences(ast.parse(path.read_text(encoding="utf-8")))
    }
    assert found == set()


@pytest.mark.slow
def test_a_caveat_is_stored_with_its_facts_and_an_earlier_format_keeps_its_words(each_kind):
    def reopened(stored):
        return Assessment.from_dict(stored, each_kind.spec, each_kind.lock, each_kind.table.metrics)

    stored = json.loads(each_kind.to_json())
    assert reopened(stored).caveats == each_kind.caveats
    for caveat in stored["caveats"]:
        del caveat["facts"]
        caveat["message"] = f"As written of {caveat['code']}."
    text = Page(html_of(reopened(stored | {"format": 2}))).text
    assert all(caveat["message"] in text for caveat in stored["caveats"])


def test_no_sentence_prints_a_count_that_the_table_withholds():
    # Three rows lack a level, so the other level's 1,997 would give them back.
    frame = {
        "p": np.linspace(0.1, 0.9, 2000),
        "y": np.arange(2000) % 2,
        "g": ["x"] * 1997 + [None] * 3,
    }
    plan = {"subgroups": [{"column": "g"}], "caveats": {"min_cases": 5000}}
    counts = ("1,997", " 3 rows")
    text = Page(html_of(findings_of("binary", frame, **plan))).text
    assert all(count in text for count in counts)
    text = Page(html_of(findings_of("binary", frame, privacy={"min_cell": 11}, **plan))).text
    assert not any(count in text for count in counts)
