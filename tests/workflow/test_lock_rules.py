"""The rules by which the lock tells one outcome, criterion or history from another."""

import shutil

import pytest
from helpers import findings_of, settings
from panels import Panel, period

import reporter
from reporter.protocol.comparing import outcome_definition
from reporter.protocol.history import Lock
from reporter.protocol.plan import Run
from reporter.protocol.store import lock_path
from reporter.spec.analysis import Criterion
from reporter.spec.model import Spec
from reporter.workflow.plan.earlier_readings import ReadingMatcher, locks_near


def test_a_history_continues_its_own_beginning_and_no_other():
    start = Lock().with_periods({"1": Run({"p": "a"}, None)})
    one, other = (start.with_periods({name: Run({"p": "b"}, None)}) for name in "23")
    assert one.continues(start) and one.continues(one)
    assert not (start.continues(one) or one.continues(other))


def definition(outcome=None, asked=None, **more):
    spec = Spec.model_validate(settings("survival", outcome=outcome, **more))
    return outcome_definition(spec, Run({"p": "a"}, None), asked)


@pytest.mark.parametrize(
    ("outcome", "is_same"),
    [
        ({"event": "2"}, False),
        ({"time": "days"}, False),
        ({"unknown": "9"}, False),
        ({"horizon": 3}, True),
        ({"censoring": "kaplan_meier"}, True),
    ],
)
def test_an_outcome_is_defined_by_what_is_read_and_not_by_its_analysis(outcome, is_same):
    assert (definition(outcome) == definition()) is is_same


def test_an_outcome_is_defined_by_the_rule_for_gaps_too():
    assert definition() != definition(missing="exclude") == definition(asked="exclude")


@pytest.mark.parametrize(("groups", "is_same"), [("overall", True), ("bins", False)])
def test_other_bins_change_only_a_criterion_on_bins(groups, is_same):
    criterion = Criterion(metric="normal_test_p", above=0.05, groups=groups)
    cohort = {"p": [0.1, 0.3, 0.5, 0.7], "y": [0, 1, 0, 1]}
    one, other = (
        findings_of("binary", cohort, bins={"edges": [0, cut, 1]}).protocol.basis(criterion)
        for cut in (0.2, 0.6)
    )
    assert (one == other) is is_same


def test_reports_are_found_two_folders_down_unless_they_are_another_studys(study):
    study.lock()
    study.build()
    for place in ("archive/first", "archive/old/first", "demo/out", ".hidden/out"):
        shutil.copytree("out", place)
    shutil.copy("spec.lock.json", "demo")
    found = locks_near(reporter.analyse("spec.yaml").spec)
    folders = [path.resolve().parent.relative_to(study.folder).as_posix() for path in found]
    assert folders == [".", "archive/first", "out"]


def test_a_period_of_the_same_panel_was_read_even_if_all_its_data_have_changed(tmp_path):
    read = Panel(tmp_path).explore(*(period(n, n=60) for n in (1, 2, 3)), criteria=[])
    runs = {"2024Q1": read.review["2024Q1"].run, "2024Q2": Run({"p": "refitted"}, "edited")}
    carried = ReadingMatcher(read.spec, runs, [lock_path(read.spec)], None).carried(Lock())
    assert [reading.period for reading in carried.readings] == list(runs)
