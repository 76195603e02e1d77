"""Equations, and the outcomes of rows left out, through the lock, the pages and `verify`."""

import html
import json

import numpy as np
import pandas as pd
import pytest

import reporter
from reporter.errors import InputError
from tests.helpers import settings, write_spec

# In an order that sorting would break.
DERIVE = {"z": "0.5 * x - 1 - (g == '<b>')", "p": "expit(z)", "band": "bands(p, [0.3], ['A', 'B'])"}


@pytest.fixture
def frame():
    rng = np.random.default_rng(1)
    x, g = rng.normal(size=300).round(2), rng.choice(["<b>", "c"], 300)
    stored = (1 / (1 + np.exp(1 + (g == "<b>") - x / 2))).round(3)
    stored[-1] = 0.999
    columns = {"id": [f"case-{n}" for n in range(300)], "x": x, "g": g, "s": stored}
    frame = pd.DataFrame(columns | {"y": rng.integers(0, 2, 300), "q": ["2024", "2025"] * 150})
    return frame.assign(x=frame.x.mask(frame.index < 30))


def study(folder, frame, derive=DERIVE, **more):
    frame.to_csv(folder / "cohort.csv", index=False)
    plan = settings("binary", derive=derive, reconcile={"p": "s"}, missing="exclude", **more)
    plan |= {"data": {"file": "cohort.csv", "id": "id"}, "bins": {"grades": "band"}}
    return write_spec(folder, plan | {"worked_examples": [{"x": 2, "g": "c", "p": "0.50"}]})


@pytest.mark.slow
@pytest.mark.parametrize("more", [{}, {"periods": {"column": "q"}}])
def test_a_locked_equation_is_printed_and_verified_and_names_no_row(tmp_path, frame, more):
    spec = study(tmp_path, frame, **more)
    reporter.lock(spec)
    results = reporter.analyse(spec)
    assert "case-299" in results.differing_rows[0]
    assert [c.major for c in results.caveats if c.code == "implementation_differs"] == [True]
    reporter.render(results, tmp_path / "out", formats=["html", "json", "csv"])
    assert not any(b"case-" in path.read_bytes() for path in (tmp_path / "out").iterdir())
    assert reporter.verify(tmp_path / "out", data=tmp_path / "cohort.csv").faults == []
    reporter.render(reporter.preview(spec), tmp_path / "plan.html")
    for path in (tmp_path / "out" / "report.html", tmp_path / "plan.html"):
        page = path.read_text(encoding="utf-8")
        assert "z = 0.5 * x - 1 - (g == '<b>')\np = expit(z)" in html.unescape(page)
        assert "Worked examples" in page and "== &#39;<b>" not in page


def test_a_coefficient_or_an_input_needs_an_amendment_and_a_line_break_does_not(tmp_path, frame):
    reporter.lock(study(tmp_path, frame))
    spec = study(tmp_path, frame, DERIVE | {"z": DERIVE["z"].replace(" - ", "\n  - ")})
    assert reporter.analyse(spec).status == "locked"
    with pytest.raises(InputError, match=r"derive: added \{z: 0\.5 \* x - 1 - 2 \*"):
        reporter.analyse(study(tmp_path, frame, DERIVE | {"z": "0.5 * x - 1 - 2 * (g == '<b>')"}))
    for column in "xs":
        with pytest.raises(InputError, match=f"values in column '{column}' changed"):
            reporter.analyse(study(tmp_path, frame.assign(**{column: frame[column] / 2})))


def test_a_wrong_example_stops_the_lock(tmp_path, frame):
    with pytest.raises(InputError, match=r"worked_examples\.p: the example says 0\.50"):
        reporter.lock(study(tmp_path, frame, DERIVE | {"z": "0.6 * x - 1 - (g == '<b>')"}))
    assert not list(tmp_path.glob("*.lock.json"))


@pytest.mark.parametrize("z", ["x - 2 - (g == '<b>')", "0.5 * x - 1 + 0 * (g == 'c') * (q == 1)"])
def test_an_equation_tuned_under_another_name_is_not_blind(tmp_path, frame, z):
    reporter.analyse(study(tmp_path, frame), exploratory=True)
    (tmp_path / "spec.lock.json").rename(tmp_path / "draft.lock.json")
    spec = study(tmp_path, frame, DERIVE | {"z": z})
    if "q" in z:
        plan = json.loads(spec.read_text())
        write_spec(tmp_path, plan | {"worked_examples": []})
    assert reporter.lock(spec).status == "locked_after_outcomes"


@pytest.mark.parametrize("more", [{}, {"periods": {"column": "q"}}])
def test_the_outcomes_left_out_are_on_record_and_verified(tmp_path, frame, more):
    spec = study(tmp_path, frame, **more)
    reporter.lock(spec)
    reporter.render(first := reporter.analyse(spec), tmp_path / "out", formats=["json"])
    shuffled = reporter.analyse(study(tmp_path, frame.sample(frac=1, random_state=1), **more))
    assert shuffled.lock == first.lock
    frame.loc[:29, "y"] = 0
    second = reporter.analyse(study(tmp_path, frame, **more))
    before, after = first.lock.readings[-1], second.lock.readings[-1]
    assert (before.outcomes == after.outcomes, before.left_out == after.left_out) == (True, False)
    assert second.status == "locked"
    faults = reporter.verify(tmp_path / "out", data=tmp_path / "cohort.csv").faults
    assert "the outcomes of the rows left out differ" in faults
