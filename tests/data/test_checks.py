import numpy as np
import pytest
from data.tables import BY_G, COMPETING, DATED, RATE, SURVIVAL, TOTAL, numbered, predicted

from reporter.data.cohort import Accounting

ID = {"id": "id"}
TWO = {"outcome": COMPETING, "models": {"m": {"a": "p", "b": "q"}}}
GRADES = {"bins": {"grades": "g", "order": ["A", "B"]}}


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        ("p,y\n-0.1,0\n", {}, "outside [0, 1]"),
        ("p,y\n0.6,0\n", {"bins": {"edges": [0, 0.5]}}, "outside the bins (0 to 0.5)"),
        ("p,q,t,y\n0.6,0.402,1,0\n", TWO, "sum to more than 1"),
        ("p,t,y\n0.1,-1,0\n", {"outcome": SURVIVAL}, "'t' is negative"),
        ("p,t,y\n0.1,4,0\n", {"outcome": SURVIVAL | {"censoring": "refuse"}}, "before the horizon"),
        ("p,e,y\n0.1,0,0\n", {"outcome": RATE}, "'e' is not positive"),
        ("p,e,y\n0.1,,0\n", {"outcome": TOTAL}, "'e' is missing"),
        ("id,p,y\n ,0.1,0\n", {"data": ID, "missing": "exclude"}, "'id' is missing"),
        ("p,g,y\n0.1,C,0\n", GRADES, "not one of 'bins.order'"),
        ("p,g,y\n0.1,,0\n", GRADES, "'g' is missing"),
        ("p,y\n0.1,NA\n", {"missing": "exclude"}, "no rows are left (Missing outcome: 1)"),
        ("p,y\nNA,1\n", {"missing": "exclude"}, "no rows are left (Missing prediction: 1)"),
        ("p,y\n0.1,1\n", {"data": {"control_totals": {"rows": 2}}}, "rows' is 2"),
    ],
)
def test_refusals(study, table, keys, message):
    assert message in study.refusal(table, **keys)


def test_values_on_the_limits_pass(study):
    keys = TWO | {"outcome": COMPETING | {"censoring": "refuse"}, "data": ID}
    cohort = study.read(numbered("p,q,t,y", "0.6,0.401,5,0", "0,1,0,2"), **keys)
    assert (cohort.time.tolist(), cohort.status.tolist()) == ([5, 0], [0, 2])


def test_one_run_lists_every_problem_with_its_first_lines(study):
    table = numbered("p,t,y", *["150,1,0"] * 7, "0.1,1,9")
    assert study.refusal(table, outcome=SURVIVAL, data=ID).splitlines() == [
        "cases.csv: the risk 'p' is outside [0, 1] in 7 rows. "
        "Give risks; a score or log-odds goes in as {score: column}.",
        *(f"  line {key + 1} (id {key}): '150'" for key in range(1, 6)),
        "  and 2 more",
        "cases.csv: 'y' has an unknown code in 1 row. The spec knows 0, 1. "
        "Add the code under 'outcome', or correct it.",
        "  line 9 (id 8): '9'",
    ]


def test_each_row_is_counted_under_one_reason(study):
    rows = ["0.1,a,17,0", "oops,test,,9", "0.3,a,,1", ",a,40,", "0.5,a,18,", "0.6,a,65,1"]
    rules = [
        {"column": "age", "at_least": 18, "at_most": 65},
        {"column": "g", "none_of": "TEST", "reason": "Test account"},
    ]
    cohort = study.read(numbered("p,g,age,y", *rows), data=ID, eligibility=rules, missing="exclude")
    blind = {
        "Not eligible: age must be at least 18 and at most 65": 1,
        "Test account": 1,
        "Missing value for an eligibility rule": 1,
        "Missing prediction": 1,
    }
    assert cohort.predictions.accounting == Accounting(6, blind, 2)
    assert cohort.accounting == Accounting(6, blind | {"Missing outcome": 1}, 1)
    assert predicted(cohort) == [0.5, 0.6]
    assert (cohort.known.tolist(), cohort.status.tolist()) == ([False, True], [1])


def test_excluded_rows_leave_no_level_behind(study):
    keys = {"subgroups": BY_G, "eligibility": [{"column": "g", "one_of": ["a", "b"]}]}
    cohort = study.read("p,g,y\n0.1,a,0\n,b,1\n0.2,c,1\n", missing="exclude", **keys)
    assert cohort.predictions.labels["g"].levels == ("a",)


def test_a_missing_number_to_cut_is_kept(study):
    table = numbered("p,age,y", "0.1,30,0", "0.2,NA,1")
    cohort = study.read(table, data=ID, subgroups=[{"column": "age", "cuts": [40]}])
    np.testing.assert_array_equal(cohort.predictions.numbers["age"], [30, np.nan])


@pytest.mark.parametrize("outcome", [RATE, TOTAL])
def test_exposure_ties_out_before_exclusions_and_to_the_decimals_given(study, outcome):
    table, keys = "p,e,y\n1,0.52,0\n,1.02,0\n", {"outcome": outcome, "missing": "exclude"}
    cohort = study.read(table, data={"control_totals": {"rows": 2, "exposure": 1.5}}, **keys)
    assert "The exposure, as received, agrees with its control total." in cohort.accounting.notes
    assert "sums to 1.54" in study.refusal(
        table, data={"control_totals": {"exposure": 1.55}}, **keys
    )


def test_the_join_accounts_for_rows_on_both_sides(study):
    tables = "id,p\n3,0.3\n1,0.1\n2,0.2\n4,\n", "y,id\n1,3.0\n0,x9\n0,1\n1,4\n2,Total\n"
    cohort = study.read(*tables, data=ID, missing="exclude")
    assert (predicted(cohort), cohort.known.tolist()) == ([0.1, 0.2, 0.3], [True, False, True])
    assert cohort.status.tolist() == [0, 1]
    assert cohort.accounting.excluded == {"Missing prediction": 1, "No row in the outcomes file": 1}
    assert cohort.accounting.unmatched_outcomes == 1


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ("id,y\n1,0\n", "missing from later.csv in 1 row"),
        ("id,y\n1,0\n2,1\n2,0\n", "later.csv: the id 'id' is repeated"),
        ("id,y\n01,0\n02,1\n", "Write the ids alike"),
        ("id,y\n2,5\n1,0\n", "line 2 (id 2): '5'"),
    ],
)
def test_faults_of_the_join(study, outcomes, message):
    assert message in study.refusal("id,p\n1,0.1\n2,0.2\n", outcomes, data=ID)


def test_start_and_exposure_may_be_in_either_file(study):
    dated, rated = {"data": ID, "outcome": DATED}, {"data": ID, "outcome": RATE}
    assert (
        study.read("id,p,from\n1,.1,2025-01-01\n", "id,y,to\n1,0,2025-01-04\n", **dated).time == 3
    )
    assert (
        study.read("id,p\n1,.1\n", "id,y,from,to\n1,0,2025-01-01,2025-01-04\n", **dated).time == 3
    )
    assert study.read("id,p,e\n1,.1,2\n", "id,y\n1,0\n", **rated).exposure == 2
    assert study.read("id,p\n1,.1\n", "id,y,e\n1,0,2\n", **rated).exposure == 2
    assert "differs between" in study.refusal("id,p,e\n1,.1,2\n", "id,y,e\n1,0,3\n", **rated)
    assert "neither has" in study.refusal("id,p\n1,.1\n", "id,y\n1,0\n", **rated)
