import hashlib
import struct

import pytest
from data.tables import BY_G, COMPETING, RATE, TOTAL, fingerprint

from reporter.data.reading import read_predictions

TABLE = "id,p,g,y\na,0.1,x,0\nb,0.2,z,1\nc,0.1,x,1\n"


@pytest.fixture(params=[{"id": "id"}, {}], ids=["id", "no id"])
def keys(request):
    return {"data": request.param, "subgroups": BY_G}


def test_a_digest_is_the_sha256_of_the_column_in_order(study):
    cohort = study.read("id,p,y\n10,0.5,0\n9,-0,1\n", data={"id": "id"})
    assert cohort.predictions.digests == {
        "id": hashlib.sha256(b"<i8[2]" + struct.pack("<2q", 9, 10)).hexdigest(),
        "p": hashlib.sha256(b"<f8[2]" + struct.pack("<2d", 0, 0.5)).hexdigest(),
    }


@pytest.mark.parametrize(
    "content",
    [
        b"id,p,g\na,0.1,x\nb,0.2,z\nc,0.1,x\n",
        b"id,p,g,y\na,0.1,x,\nb,0.2,z,\nc,0.1,x,\n",
        b"id,p,g,y,y\na,0.1,x,?,1\nb,0.2,z,inf,1\nc,0.1,X,Total,1\n",
    ],
)
def test_predictions_owe_nothing_to_the_outcomes(study, keys, content):
    expected = study.read(TABLE, **keys).predictions.digests
    predictions = read_predictions(study.spec(**keys), study.write(content))
    assert predictions.digests == expected
    assert predictions.outcomes_in_file == (b",y" in content)


def test_the_outcomes_file_is_not_opened_for_predictions(study):
    study.write("id,p\n1,0.5\n")
    assert read_predictions(study.spec(data={"id": "id", "outcomes": "absent.csv"})).size == 1


@pytest.mark.parametrize(
    "changed",
    [
        "id,p,g,y\na,0.2,x,0\nb,0.1,z,1\nc,0.1,x,1\n",
        "id,p,g,y\na,0.1,z,0\nb,0.2,x,1\nc,0.1,x,1\n",
        TABLE.replace("z", "zz"),
        TABLE.replace("0.2", "0.20000000000000004"),
        TABLE + "d,0.1,x,1\n",
    ],
)
def test_a_change_of_meaning_changes_the_digests(study, keys, changed):
    assert fingerprint(study.read(changed, **keys))[0] != fingerprint(study.read(TABLE, **keys))[0]


def test_swapped_outcomes_change_only_the_outcome_digest(study, keys):
    before = fingerprint(study.read(TABLE, **keys))
    after = fingerprint(study.read(TABLE.replace("x,0", "x,1").replace("z,1", "z,0"), **keys))
    assert (before[0] == after[0], before[1] == after[1]) == (True, False)


def test_the_order_of_the_specs_keys_changes_nothing(study):
    table = "p,q,r,t,y\n.1,.2,.3,1,1\n.1,.2,.3,1,2\n.3,.1,.2,2,0\n.4,.4,.1,3,2\n"
    first = study.read(
        table, outcome=COMPETING, models={"m": {"a": "p", "b": "q"}, "n": {"a": "r"}}
    )
    outcome = COMPETING | {"events": {"b": 2, "a": 1}}
    second = study.read(table, outcome=outcome, models={"n": {"a": "r"}, "m": {"b": "q", "a": "p"}})
    assert fingerprint(first) == fingerprint(second)
    assert [(0, 2, 1)[status] for status in first.status] == second.status.tolist()


@pytest.mark.parametrize(("outcome", "locked"), [(RATE, {"p"}), (TOTAL, {"p", "e"})])
def test_exposure_is_locked_only_with_totals(study, outcome, locked):
    one, two = (study.read(f"p,e,y\n1,{e},0\n", outcome=outcome) for e in (1, 2))
    assert set(one.predictions.digests) == locked
    assert one.digest != two.digest


def test_unfit_exposure_does_not_stop_a_plan_for_rates(study):
    study.write("p,e\n1,soon\n")
    assert read_predictions(study.spec(outcome=RATE)).exposure is None
