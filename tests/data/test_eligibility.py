import pytest
from data.tables import numbered, predicted

ID = {"id": "id"}
CASES = "id,p,y\nab,0.1,0\nAB,0.2,0\n007,0.3,1\n7.0,0.4,1\n"


def test_unused_values_are_judged_against_every_row_received(study):
    table = numbered("p,g,k,y", "0.1,north,x,0", "0.2,Staff,z,1")
    rules = [
        {"column": "k", "one_of": ["x", "w"]},
        {"column": "g", "none_of": ["staff", "tset"]},
        {"column": "g", "none_of": "tset"},
    ]
    cohort = study.read(table, eligibility=rules)
    expected = (("k", "w"), ("g", "tset"))
    assert cohort.accounting.unused_values == expected
    assert cohort.predictions.accounting.unused_values == expected


@pytest.mark.parametrize(
    ("listed", "left"),
    [(["ab"], [0.2, 0.3, 0.4]), (["007"], [0.1, 0.2, 0.4]), (["7", "AB"], [0.1, 0.3])],
)
def test_ids_match_as_they_are_read(study, listed, left):
    cohort = study.read(CASES, data=ID, eligibility=[{"column": "ID", "none_of": listed}])
    assert sorted(predicted(cohort)) == left
    assert cohort.accounting.unused_values == ()


@pytest.mark.parametrize("plan_format", [None, 1])
def test_no_id_is_told(study, plan_format):
    table = "id,p,y\n" + "".join(f"{key},0.1,0\n" for key in (4711, 4712, 4713, 9315))
    rules = [
        {"column": "id", "none_of": ["4711", "8888", "8889"]},
        {"column": "id", "one_of": ["4713", "9315", "8887"]},
        {"column": "id", "at_most": 9000},
    ]
    account = study.read(table, data=ID, eligibility=rules, plan_format=plan_format).accounting
    assert (account.excluded, account.unused_values) == ({"Left out by id": 3}, (("id", ""),))
    assert account.notes == ()


def test_a_rule_can_name_a_missing_level_either_way(study):
    table = numbered("p,g,y", "0.1,1,0", "0.2,NA,1", "0.3,,1")
    for value, left in (("(missing)", [0.1]), ("NA", [0.1, 0.3])):
        cohort = study.read(table, data=ID, eligibility=[{"column": "g", "none_of": value}])
        assert (predicted(cohort), cohort.accounting.unused_values) == (left, ())
