import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.tables import (
    AMOUNT,
    BINARY,
    BY_G,
    DATED,
    RATE,
    SURVIVAL,
    TOTAL,
    Study,
    fingerprint,
    predicted,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from reporter.data.parsing.numbers import quotient
from reporter.data.reading import read_predictions
from reporter.errors import InputError

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=120)
GOOD = {
    "p": ["0.25", "0.5", "1"],
    "g": ["a", "A", "b", ""],
    "e": ["1", "2.5"],
    "t": ["0", "3", "8"],
    "from": ["2025-01-01", "13/01/2025"],
    "to": ["2025-02-01", "1 Mar 2025"],
    "y": ["0", "1"],
}
ODD = [
    "",
    " ",
    "NA",
    "Total",
    "1,200",
    "5%",
    "-1",
    "1e400",
    "1e-320",
    "\0",
    '"',
    "é",
    "45000",
    "\r",
]
KEYS = st.fixed_dictionaries(
    {
        "outcome": st.sampled_from([BINARY, AMOUNT, RATE, TOTAL, SURVIVAL, DATED]),
        "missing": st.sampled_from(["exclude", "refuse"]),
        "data": st.fixed_dictionaries({}, optional={"id": st.just("id")}),
        "subgroups": st.sampled_from([BY_G, [{"column": "e", "cuts": [2]}]]),
        "eligibility": st.sampled_from([[], [{"column": "e", "at_most": 2}]]),
    }
)
ROWS = st.lists(st.tuples(*map(st.sampled_from, GOOD.values())), min_size=1, max_size=7).map(
    lambda rows: [[str(key), *row] for key, row in enumerate(rows)]
)
DAMAGE = st.lists(
    st.tuples(st.integers(0, 6), st.integers(0, 7), st.sampled_from(ODD) | st.text(max_size=4)),
    max_size=3,
)


def as_text(rows):
    return "".join(";".join(row) + "\n" for row in [["id", *GOOD], *rows])


def attempt(rows, keys, form):
    """The cohort, after checking what holds for every cohort; or None after a clear refusal."""
    with tempfile.TemporaryDirectory() as folder:
        study = Study(Path(folder))
        frame = pd.DataFrame(rows, columns=["id", *GOOD])
        source = frame if form == "frame" else study.write(as_text(rows))
        try:
            cohort = study.read(source, frame if form == "joined" else None, **keys)
        except InputError as error:
            assert str(error).startswith(("cases.csv", "The ", "spec.yaml"))
            assert "cannot be read" not in str(error)
            return None
        blind = read_predictions(study.spec(**keys), source)
    assert blind.digests == cohort.predictions.digests
    assert blind.accounting == cohort.predictions.accounting
    np.testing.assert_array_equal(blind.exposure, cohort.predictions.exposure)
    account = cohort.accounting
    assert account.received - sum(account.excluded.values()) == account.analysed > 0
    assert np.isfinite(predicted(cohort)).all()
    for column in (cohort.status, cohort.time, cohort.amount, cohort.exposure):
        assert column is None or (len(column) == account.analysed and np.isfinite(column).all())
    assert cohort.status is None or cohort.status.min() >= 0
    return cohort


@pytest.mark.slow
@settings(SEEDED, max_examples=250)
@given(ROWS, DAMAGE, KEYS, st.sampled_from(["text", "frame", "joined"]))
def test_any_table_ends_in_a_cohort_or_a_clear_refusal(rows, damage, keys, form):
    for row, column, cell in damage:
        rows[row % len(rows)][column] = cell
    cohort = attempt(rows, keys, form)
    assert cohort or damage or keys["eligibility"] or form == "joined"


@pytest.mark.slow
@settings(SEEDED, max_examples=60)
@given(ROWS, KEYS, st.data())
def test_the_order_of_rows_changes_nothing(rows, keys, data):
    rows = [*rows, ["98", *rows[0][1:-1], ""], ["99", *rows[0][1:-1], "1"]]
    keys |= {"missing": "exclude", "eligibility": []}
    first = attempt(rows, keys, "text")
    second = attempt(data.draw(st.permutations(rows)), keys, "frame")
    assert fingerprint(first) == fingerprint(second)
    for name in ("known", "status", "time", "amount", "exposure"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


@SEEDED
@given(st.integers(1, 10**9), st.integers(0, 8), st.floats(1e-3, 1e3))
def test_a_rate_survives_being_given_as_a_total(digits, places, exposure):
    rate = float(f"{digits}e-{places}")
    assert quotient(np.array([rate * exposure]), exposure) == rate
