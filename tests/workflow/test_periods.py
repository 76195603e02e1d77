"""A standing plan, review after review, on a simulated panel."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import settings, write_spec
from panels import CRITERIA, RISKS, Panel, period
from scipy import stats

import reporter


@pytest.fixture
def panel(tmp_path):
    return Panel(tmp_path)


def value(results, metric, when, **key):
    wanted = {"metric": metric, "period": when, "subgroup": None, "bin": None} | key
    rows = [r for r in results.to_dict()["results"] if wanted.items() <= r.items()]
    assert len(rows) == 1
    return rows[0]["reason"] or rows[0]["estimate"]


def test_three_reviews_need_no_amendment(panel):
    panel.plan(data={"file": "scores-*.csv", "outcomes": "outcomes-*.csv", "id": "id"})
    fingerprints = set()
    for number in (1, 2, 3):
        rows = period(number)
        rows.loc[: 50 * (number == 3) - 1, "g"] = "new"
        panel.save(f"scores-{number}", rows.drop(columns="y"))
        if number != 2:
            reporter.lock(panel.spec)
        panel.save(f"outcomes-{number}", rows[["id", "when", "y"]])
        results = reporter.analyse(panel.spec)
        reporter.render(results, panel.folder / f"report-{number}", formats=["json"])
        assert (results.status, results.review.reported) == ("locked", f"2024Q{number}")
        assert value(results, "events", f"2024Q{number}") == rows.y.sum()
        fingerprints.add(results.fingerprint)
    assert len(fingerprints) == 1
    assert [entry.with_outcomes for entry in results.lock.periods.values()] == [False, True, False]
    assert value(results, "n", "2024Q3", subgroup="g", level="new") == 50
    assert "“new”" in next(c.message for c in results.caveats if c.code == "new_level")
    for number in (1, 2, 3):
        assert reporter.verify(panel.folder / f"report-{number}", panel.folder).faults == []
    assert reporter.analyse(panel.spec).lock == results.lock
    assert reporter.analyse(panel.spec, period="q1 2024").review.reported == "2024Q1"


def test_each_period_equals_its_own_study(panel):
    both = panel.explore(period(1), period(2)).review["2024Q1"].table
    alone = panel.explore(period(1), periods=None, criteria=[]).table
    assert [row for row in alone if both.find(row.metric, row.key) != row] == []


def test_an_earlier_period_cannot_change_or_go_unseen(panel):
    for number in (1, 2, 3):
        panel.save(f"scores-{number}", period(number))
    reporter.lock(panel.spec)
    reporter.render(reporter.analyse(panel.spec), panel.folder / "report", formats=["json"])
    panel.save("scores-2", period(2).assign(y=lambda f: 1 - f.y))
    assert "2024Q2" in reporter.verify(panel.folder / "report", panel.folder).faults[0]
    changed = next(c for c in reporter.analyse(panel.spec).caveats if c.code == "outcomes_changed")
    assert "2024Q2" in changed.message
    panel.save("scores-2", period(2).assign(p=0.1))
    for step in (reporter.lock, reporter.analyse):
        with pytest.raises(reporter.InputError, match="period 2024Q2: the values in column 'p'"):
            step(panel.spec)
    (panel.folder / "scores-2.csv").unlink()
    with pytest.raises(reporter.InputError, match="2024Q2 is no longer"):
        reporter.analyse(panel.spec)


def test_an_amendment_is_after_outcomes_only_for_periods_already_read(panel):
    panel.save("scores-1", period(1))
    reporter.lock(panel.spec)
    reporter.analyse(panel.spec)
    panel.plan(criteria=CRITERIA[:2])
    reporter.amend(panel.spec, reason="One test fewer")
    earlier = reporter.analyse(panel.spec)
    assert earlier.status == "amended_after_outcomes"
    assert {verdict.criterion for verdict in earlier.original_criteria} == {1, 2, 3}
    panel.save("scores-2", period(2))
    later = reporter.analyse(panel.spec)
    assert (later.status, later.original_criteria) == ("amended", ())


@pytest.mark.parametrize(
    "names",
    [
        ["2023Q4", "2024Q1", "2024Q2"],
        ["Q4 2023", "Q1 2024", "Q3 2024"],
        ["Dec 2024", "Jan 2025", "February 2025"],
        ["Dec-24", "Jan-25", "Apr-25"],
        ["2024m9", "2024m10", "2025m1"],
        ["9/2024", "10/2024", "1/2025"],
        ["31/12/2023", "31/03/2024", "30/06/2024"],
        ["2023-12-31", "2024-01-31", "2024-02-29"],
        ["2022/23", "2023/24", "2024/25"],
        ["2009/10", "2012/13", "2013/14"],
        ["9", "10", "11"],
        ["wave 2", "wave 9", "wave 10"],
        ["P-2", "P-9", "P-10"],
    ],
)
def test_periods_sort_as_people_expect(panel, names):
    frames = [period(number, name, n=20) for number, name in enumerate(names)]
    review = panel.explore(*frames[::-1], criteria=[]).review
    assert [each.name for each in review.periods] == names
    assert (review.baseline, review.reported) == (names[0], names[-1])


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["spring", "autumn"], "write the periods"),
        (["2024Q1", "7"], "have no order"),
        (["2024Q1", "Q1 2024"], "one spelling"),
        (["2024Q1", " "], "period 'when' is missing"),
    ],
)
def test_periods_with_no_order_are_refused(panel, names, words):
    with pytest.raises(reporter.InputError, match=words):
        panel.explore(*(period(number, name, n=20) for number, name in enumerate(names)))


def graded(name, grades, y=0, ids=None):
    p = [RISKS["ABC".index(grade)] if grade in "ABC" else 0.5 for grade in grades]
    frame = {"id": ids or range(len(grades)), "grade": list(grades), "p": p, "y": y}
    return pd.DataFrame(frame | {"when": name, "g": "x"})


def test_stability_by_hand(panel):
    # Of four in A, two stay, one goes to C and one leaves. Of two in B, one defaults and one
    # rises to A. The last period has no outcomes.
    first = graded("1", "AAAABBCC", y=[0, 0, 0, 0, 1, 0, 0, 0])
    results = panel.explore(first, graded("2", "AACBACCC", None, [0, 1, 2, 4, 5, 6, 7, 8]))
    now, baseline = np.array([3, 1, 4]) / 8, np.array([4, 2, 2]) / 8
    psi = stats.entropy(now, baseline) + stats.entropy(baseline, now)
    assert value(results, "psi", "2") == pytest.approx(psi)
    assert value(results, "herfindahl", "2") == pytest.approx(1 + np.log(now @ now) / np.log(3))
    assert [value(results, m, "2") for m in ("mwb_upper", "mwb_lower")] == [1, 1]
    moves = {s.part: s.y for s in results.review["2"].series if s.kind == "migration"}
    assert moves == {"A": (2, 0, 1, 0, 1), "B": (1, 0, 0, 1, 0), "C": (0, 0, 2, 0, 0)}
    assert results.review.reported == "1"
    assert [(v.criterion, v.verdict, v.watch) for v in results.review["2"].criteria] == [
        (2, "inconclusive", False)  # eight rows can shift that far by chance
    ]


def test_a_new_grade_comes_last_and_the_others_keep_their_numbers(panel):
    results = panel.explore(graded("1", "ABC"), graded("2", "AZZC", ids=[5, 6, 7, 8]))
    assert [value(results, "n", "2", bin=number) for number in (1, 2, 3, 4)] == [1, 0, 1, 2]
    assert [v.row.key.bin for v in results.criteria if v.criterion == 1] == [1, 3, 4]
    assert json.loads(results.to_json())["new"]["grades"] == {"p": ["Z"]}


def test_across_periods_the_period_is_the_unit(panel):
    frames = [period(number) for number in (1, 2, 3, 4)]
    results = panel.explore(*frames)
    residuals = [(frame.y - frame.p).mean() for frame in frames]
    expected = stats.norm.sf(stats.ttest_1samp(residuals, 0).statistic)
    assert value(results, "normal_test_p", None) == pytest.approx(expected)
    assert value(results, "levels_oe_ratio", None) == 4
    assert [v["period"] for v in results.to_dict()["criteria"] if v["criterion"] == 3] == [None]


def test_periods_that_share_events_are_not_pooled(panel):
    results = panel.explore(period(1), period(1, "2024Q2"), period(1, "2024Q3"))
    for metric in ("normal_test_p", "pooled_oe_ratio"):
        assert "share their events" in value(results, metric, None)


def test_amber_lies_between_the_two_limits(panel):
    # The Jeffreys p-values of 5, 9 and 40 events in 100, at 2, 8 and 25%.
    p = stats.beta.cdf(RISKS, np.array([5, 9, 40]) + 0.5, np.array([95, 91, 60]) + 0.5)
    assert p[2] < 0.01 < p[0] < 0.05 < p[1]
    y = np.concatenate([np.arange(100) < events for events in (5, 9, 40)]) * 1
    results = panel.explore(graded("1", "A" * 100 + "B" * 100 + "C" * 100, y))
    lights = [(v.verdict, v.watch) for v in results.criteria if v.criterion == 1]
    assert lights == [("not_rejected", True), ("not_rejected", False), ("not_met", False)]


@pytest.mark.parametrize("kind", ["survival", "numeric"])
def test_other_kinds_have_periods_too(panel, kind):
    frames = [period(n).assign(time=lambda f: 9 - 8 * f.y, status=lambda f: f.y) for n in (1, 2, 3)]
    plan = {"periods": {"column": "when"}, "bins": {"quantiles": 2}, "data": {"id": "id"}}
    spec = write_spec(panel.folder, settings(kind, **plan))
    results = reporter.analyse(spec, pd.concat(frames), exploratory=True)
    assert value(results, "observed", "2024Q2") == pytest.approx(frames[1].y.mean())
    assert value(results, "pooled_oe_ratio", None) == pytest.approx(1, abs=0.2)


def test_an_update_is_fitted_on_earlier_periods_and_judged_on_the_later(panel):
    rates = {"1": 20, "2": 30, "3": 40}
    frames = [graded(name, "B" * 100, (np.arange(100) < n) * 1) for name, n in rates.items()]
    results = panel.explore(*frames, update="intercept")
    assert value(results, "predicted", "3", model="p updated") == pytest.approx(0.25)


def test_the_reported_period_has_its_caveats_however_many_are_still_waiting(panel):
    panel.plan(data={"file": "scores-*.csv", "outcomes": "outcomes-*.csv", "id": "id"})
    for number in range(1, 10):
        rows = period(number, name=str(2000 + number), n=100)
        panel.save(f"scores-{number}", rows.drop(columns="y"))
        if number <= 2:
            panel.save(f"outcomes-{number}", rows[["id", "when", "y"]])
    results = reporter.analyse(panel.spec, exploratory=True)
    assert results.review.reported == "2002"
    assert {"small_group", "scope"} <= {caveat.code for caveat in results.caveats}
