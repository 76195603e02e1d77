"""A verdict is blind only if its outcomes were unread when it was last changed."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import seeds, settings

import reporter
from reporter.report.view import ReportView
from reporter.wording import periods
from reporter.wording.voice import Voice

BLIND = ("locked", "amended")
STRICT, LOOSE = 0.99, 0.2  # limits on the AUC that every period fails, and passes


def quarter(number, name=None, n=80):
    rng = np.random.default_rng(number)
    risk = rng.uniform(0.1, 0.9, n).round(4)
    rows = {"id": np.arange(n) + n * number, "p": risk, "y": (rng.random(n) < risk) * 1}
    return pd.DataFrame(rows | {"q": name or f"2024Q{number}", "other": risk[::-1]})


def each(limit):
    return {"metric": "auc", "above": limit}


def pooled(low):
    return {"metric": "pooled_oe_ratio", "within": [low, 9]}


def save(*frames):
    pd.concat(frames).astype({"y": "Int64"}).to_csv("d.csv", index=False)


def spec(*criteria, name="s.yaml", **changes):
    plan = {"data": {"file": "d.csv", "id": "id"}, "periods": {"column": "q"}}
    plan |= {"bins": {"quantiles": 2}, "subgroups": [], "criteria": criteria}
    Path(name).write_text(json.dumps(settings("binary", **plan | changes)))
    return name


def build(name="s.yaml", **options):
    reporter.lock(name)
    return reporter.analyse(name, **options)


def amend(*criteria, **changes):
    reporter.amend(spec(*criteria, **changes), reason="Asked for")


def codes(results):
    return {caveat.code for caveat in results.caveats}


def lights(results, number=1):
    return [v.verdict for _, v in results.review.verdicts() if v.criterion == number]


Q1, Q2, Q3, Q4 = map(quarter, (1, 2, 3, 4))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Model:
    """Who has seen what, and when. It knows each period by its cases, whatever it is called."""

    def __init__(self, rng):
        self.rng, self.clock, self.copies, self.year = rng, 0, 0, 2000
        self.periods, self.blank = [1], set()
        self.first_read, self.first_light = {}, {}
        self.limit, self.low = STRICT, rng.choice([None, 0.1])
        self.changed = {"each": 0, "across": 0}
        self.open, self.versions, self.issues = set(), {}, []
        reporter.lock(self.write())

    def name(self, period):
        return f"{self.year + period}-12"

    def write(self):
        frames = [quarter(k, self.name(k)) for k in self.periods]
        if self.open:  # what is known so far, which differs at every look
            frames[-1]["y"] *= np.arange(len(frames[-1])) < self.clock
        save(
            *(
                f.assign(y=None) if k in self.blank else f
                for k, f in zip(self.periods, frames, strict=True)
            )
        )
        criteria = [each(self.limit), *([pooled(self.low)] if self.low else [])]
        closed = max(set(self.periods) - self.open)
        data = {"file": "d.csv", "id": "id", "as_of": f"{self.year + closed + 1}-12-31"}
        versions = {self.name(k): "New" for k in self.versions}
        cut = {"column": "q", "window": "1 year", "versions": versions}
        issues = [{"id": f"F{k}", "issue": "Refit", "severity": "low"} for k in self.issues]
        keys = {"title": f"v{self.copies}", "data": data, "report": {"issues": issues}}
        return spec(*criteria, name=f"v{self.copies}.yaml", periods=cut, **keys)

    def amended(self, *parts):
        reporter.amend(self.write(), reason=f"Step {self.clock}")
        self.changed |= dict.fromkeys(parts, self.clock)

    def add(self):
        self.periods.append(self.periods[-1] + 1)
        self.open = set()

    def add_with_its_window_open(self):
        self.add()
        self.open = {self.periods[-1]}

    def declare_a_version(self):
        if (period := self.periods[-1] + self.rng.choice([0, 1])) not in self.versions:
            self.versions[period] = self.clock
            self.amended("each")

    def raise_an_issue(self):
        self.issues.append(self.clock)

    def change_the_limit(self):
        self.limit = LOOSE if self.limit == STRICT else STRICT
        self.amended("each")

    def change_the_pooled_limit(self):
        self.low = (self.low or 0.1) + 0.01
        self.amended("each", "across")

    def rename(self):
        reporter.lock(self.write())
        self.year += 100
        self.versions = dict.fromkeys(self.versions, self.clock)
        self.amended("each")

    def copy(self):
        self.copies, self.first_light = self.copies + 1, {}
        self.year += self.rng.choice([0, 100])
        self.changed = dict.fromkeys(self.changed, self.clock)
        self.versions = dict.fromkeys(self.versions, self.clock)
        reporter.lock(self.write())

    def blank_or_restore(self):
        if len(self.periods) > 1:
            self.blank ^= {self.rng.choice(self.periods[1:])}

    def build(self):
        results = reporter.analyse(self.write())
        read = [k for k in self.periods if k not in self.blank | self.open]
        for k in read:
            self.first_read.setdefault(k, self.clock)
            self.first_light.setdefault(k, "met" if self.limit == LOOSE else "not_met")
        is_blind = self.first_read[read[-1]] > self.changed["each"]
        if self.low:
            is_blind &= min(self.first_read.values()) > self.changed["across"]
        if begun := [k for k in self.versions if k <= read[-1]]:
            is_blind &= self.first_read.get(max(begun), self.clock) > self.versions[max(begun)]
        assert len(results.issues) == len(self.issues)
        assert (results.status in BLIND) == is_blind
        assert ("outcomes_changed" in codes(results)) == bool(self.blank & self.first_read.keys())
        for k in read[:-1]:
            assert results.review[self.name(k)].criteria[0].verdict == self.first_light[k]


@pytest.mark.parametrize("seed", seeds(8, quick=1))
def test_any_sequence_of_steps_agrees_with_who_has_seen_what(seed):
    model = Model(rng := random.Random(seed))
    steps = {model.add: 4, model.build: 5, model.change_the_limit: 2, model.rename: 1}
    steps |= {model.change_the_pooled_limit: 0.5, model.copy: 1, model.blank_or_restore: 1}
    steps |= {model.add_with_its_window_open: 2, model.declare_a_version: 2}
    steps[model.raise_an_issue] = 1
    for step in [*rng.choices(list(steps), list(steps.values()), k=14), model.build]:
        model.clock += 1
        print(step.__name__)
        step()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("criteria", "changes"),
    [
        ([pooled(0.1)], {}),
        ([], {}),
        ([pooled(8)], {"models": {"p": "other"}}),
        ([pooled(8)], {"eligibility": [{"column": "p", "at_least": 0.2}]}),
    ],
)
def test_a_change_to_what_is_pooled_stays_late(criteria, changes):
    save(Q1, Q2, Q3)
    build(spec(pooled(8)))
    amend(*criteria, **changes)
    save(Q1, Q2, Q3, Q4)
    results = build()
    assert results.status == "amended_after_outcomes"
    assert "amended_after_outcomes" in codes(results)
    (original,) = results.original_criteria
    assert original.verdict == "not_met" and original.row.estimate is not None
    reporter.render(results, "out", formats="json")
    assert reporter.verify("out", "d.csv").faults == []


@pytest.mark.slow
def test_an_honest_change_stays_blind_and_repaints_nothing():
    save(Q1, Q2, Q3)
    build(spec(each(STRICT), {"metric": "brier", "below": 0.001}, pooled(8)))
    amend(pooled(8), each(LOOSE), subgroups=[{"column": "other", "cuts": [0.5]}], title="New")
    save(Q1, Q2, Q3, Q4)
    results = build()
    assert results.status == "amended" and "amended_after_outcomes" not in codes(results)
    assert lights(results, 2) == ["not_met"] * 3 + ["met"]
    assert not any(finding.criterion for finding in results.findings)
    reporter.render(results, "out", formats="html")
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "Dropped: Brier" in page and "which asked for “AUC above 0.99”" in page
    assert "Criterion 2 has no comparable verdict in 2024Q3" in page
    assert reporter.verify("out", "d.csv").faults == []


@pytest.mark.slow
@pytest.mark.parametrize("edit", ["dropped", "blank", "partly blank", "rows removed"])
def test_outcomes_never_vanish_unremarked(edit):
    save(Q1, Q2, Q3, Q4)
    build(spec(pooled(0.1)))
    left = {"dropped": Q2[:0], "blank": Q2.assign(y=None), "rows removed": Q2[5:]}
    save(Q1, left.get(edit, Q2.assign(y=Q2.y.mask(Q2.index < 5))), Q3, Q4, quarter(5, "2025Q1"))
    if edit != "blank":
        amend(pooled(0.1), missing="exclude" if edit == "partly blank" else "refuse")
    results = build()
    assert "2024Q2" in next(c.message for c in results.caveats if c.code == "outcomes_changed")
    assert not (results.passed and results.status in BLIND)


@pytest.mark.parametrize(
    ("alone", "changes"),
    [
        ([Q2], {}),
        ([Q2], {"eligibility": [{"column": "p", "at_least": 0.2}]}),
        ([Q1, Q2], {}),
    ],
)
@pytest.mark.parametrize("name", ["alone.yaml", "s.yaml"])
def test_a_cohort_read_alone_is_known_as_a_period(alone, changes, name):
    save(*alone)
    reporter.analyse(spec(name=name, periods=None, **changes), exploratory=True)
    save(Q1, Q2, Q3)
    assert build(spec(each(LOOSE)), period="2024Q2").status == "locked_after_outcomes"
    assert build().status == "locked"


@pytest.mark.parametrize("frames", [[Q2], [Q1, Q2]])
def test_periods_that_were_read_are_known_as_a_cohort(frames):
    save(Q1, Q2)
    build(spec())
    save(*frames)
    assert build(spec(name="alone.yaml", periods=None)).status == "locked_after_outcomes"


def test_periods_cut_another_way_were_read_all_the_same():
    save(*(frame.assign(year=2024) for frame in (Q1, Q2)))
    build(spec())
    assert build(spec(name="v2.yaml", periods={"column": "year"})).status not in BLIND


@pytest.mark.parametrize("name", ["s.yaml", "scratch.yaml"])
def test_predictions_tuned_after_a_look_are_not_blind(name):
    save(Q1)
    build(spec(each(LOOSE)))
    save(Q1, Q2)
    reporter.analyse(spec(each(LOOSE), name=name), exploratory=True)
    save(Q1, Q2.assign(p=0.2 + Q2.y / 2))
    assert build().status == "locked_after_outcomes"


def test_outcomes_edited_after_a_look_elsewhere_are_remarked():
    save(Q1)
    build(spec())
    save(Q2)
    reporter.analyse(spec(name="scratch.yaml", periods=None), exploratory=True)
    save(Q1, Q2.assign(y=(Q2.p > 0.5) * 1))
    assert "outcomes_changed" in codes(build())


def test_an_old_review_is_rebuilt_as_it_stood():
    save(Q1, Q2, Q3)
    then = build(spec(each(STRICT), pooled(8)))
    amend(each(LOOSE), pooled(0.1), bins={"quantiles": 3})
    save(Q1, Q2, Q3, Q4)
    reporter.render(build(), "out", formats="json")
    history = Path("s.lock.json").read_bytes()
    again = build(period="q3 2024")
    assert again.to_json() == then.to_json()
    reporter.render(again, "out", formats="json")
    assert reporter.verify("out", "d.csv").faults == []
    assert Path("s.lock.json").read_bytes() == history
    save(Q1.assign(y=1 - Q1.y), Q2, Q3, Q4)
    assert "outcomes_changed" in codes(build(period="2024Q3"))


@pytest.mark.slow
@pytest.mark.parametrize("baseline", [None, "2024Q3"])
def test_a_report_on_a_period_reads_no_later_outcome(baseline):
    save(Q1, Q2, Q3, Q4)
    results = build(spec(periods={"column": "q", "baseline": baseline}), period="2024Q2")
    assert [entry.period for entry in results.lock.on(None).readings] == ["2024Q1", "2024Q2"]
    reporter.render(results, "out", formats="html")
    assert "2024Q4" not in Path("out/report.html").read_text(encoding="utf-8")


def test_an_earlier_period_is_named_as_the_new_baseline():
    save(Q2)
    reporter.lock(spec())
    save(Q1, Q2)
    for step in (reporter.lock, reporter.analyse):
        with pytest.raises(reporter.InputError, match="2024Q1 comes before 2024Q2"):
            step("s.yaml")


@pytest.mark.parametrize(
    ("has_report", "words"),
    [
        (True, "Same overall verdicts as in 2024Q3."),
        (False, "judged alike in both periods: 1 not met in 2024Q3, and the same now."),
    ],
)
def test_the_papers_tallies_compare_like_with_like(has_report, words):
    save(Q1, Q2, Q3)
    (build if has_report else reporter.lock)(spec(each(STRICT), pooled(8)))
    save(Q1, Q2, Q3, Q4)
    results = build()
    assert words in periods.trend(ReportView(results), results.review)


def test_a_plan_loosened_under_release_0_2_0_opens_as_it_was_and_builds_as_late():
    shutil.copytree(Path(__file__).parent / "loosened-in-0.2.0", ".", dirs_exist_ok=True)
    assert reporter.verify("report", "d.csv").faults == []
    assert reporter.analyse("s.yaml").status == "amended_after_outcomes"
    assert lights(reporter.analyse("s.yaml")) == ["not_met"] * 3 + ["met"]
    assert reporter.analyse("s.yaml", period="2003").status == "locked"


def test_a_whole_cohorts_verdict_is_no_periods_light():
    save(Q1, Q2)
    build(spec(each(STRICT), periods=None))
    amend(each(LOOSE))
    save(Q1, Q2, Q3)
    results = build()
    assert (results.status, lights(results)) == ("amended", ["met"] * 3)
    assert "not prespecified" in periods.earlier_lights(Voice(results), results.review.periods)
