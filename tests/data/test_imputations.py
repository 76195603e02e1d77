"""Every layout of the same imputations is the same cohort."""

import pandas as pd
import pytest
from data.tables import predicted

ORIGINAL = {1: 0.1, 2: 0.2, 3: None}
FIRST, SECOND = ORIGINAL | {3: 0.3}, ORIGINAL | {3: 0.4}
LAYOUTS = {
    "mice": (".imp", {0: ORIGINAL, 1: FIRST, 2: SECOND}),
    "mice without the original": (".imp", {1: FIRST, 2: SECOND}),
    "a score with defaults for what is missing": (".imp", {0: FIRST, 1: FIRST, 2: SECOND}),
    "Stata's flong": ("_mi_m", {0: ORIGINAL, 1: FIRST, 2: SECOND}),
    "Stata's mlong": ("_mi_m", {0: ORIGINAL, 1: {3: 0.3}, 2: {3: 0.4}}),
    "mlong renamed": ("m", {0: ORIGINAL, 1: {3: 0.3}, 2: {3: 0.4}}),
    "SPSS": ("m", {"Original data": FIRST, 1: FIRST, 2: SECOND}),
    "SPSS in German": ("Imputation_", {"Originaldaten": ORIGINAL, 1: FIRST, 2: SECOND}),
    "Amelia": ("imp", {"imp2": FIRST, "imp10": SECOND}),
    "printed numbers": ("imp", {"0E-10": ORIGINAL, "1.000000": FIRST, "2.000000": SECOND}),
    "from 0": ("imp", {0: FIRST, 1: SECOND}),
    "complete cases as 0": ("imp", {0: {1: 0.1, 2: 0.2}, 1: FIRST, 2: SECOND}),
}


def stacked(name, copies):
    rows = [(m, key, p, key % 2, 10 * key) for m, ps in copies.items() for key, p in ps.items()]
    return pd.DataFrame(rows, columns=[name, "id", "p", "y", "age"])


def read(study, table, name, **keys):
    return study.read(table, data={"id": "id"}, design={"imputation": name}, **keys)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(study, layout):
    name, copies = LAYOUTS[layout]
    cohort = read(study, stacked(name, copies)[::-1].to_csv(index=False), name, describe=["age"])
    assert predicted(cohort) == [0.1, 0.2, 0.3, 0.1, 0.2, 0.4]
    assert cohort.status.tolist() == [1, 0, 1] * 2
    assert (cohort.accounting.received, cohort.accounting.analysed) == (3, 3)
    assert cohort.described["age"].analysed.codes.tolist() == [0, 1, 2]


def test_a_partition_may_begin_with_an_underscore(study):
    table = stacked("_Imputation_", {1: FIRST, 2: SECOND})
    table.to_parquet(study.folder / "parts", partition_cols=["_Imputation_"])
    assert read(study, study.folder / "parts", "_Imputation_").predictions.imputations == 2


def test_no_id_goes_uncounted(study):
    copies = {0: ORIGINAL | {4: None}, 1: FIRST | {5: None}, 2: SECOND, 3: SECOND}
    account = read(study, stacked("m", copies), "m", missing="exclude").accounting
    assert (account.received, account.analysed) == (5, 3)
    assert account.excluded == {"Missing prediction": 2}


def test_a_case_that_one_imputation_lacks_is_refused(study):
    table = stacked("m", {0: ORIGINAL, 1: FIRST, 2: {3: 0.4}})
    message = study.refusal(table, data={"id": "id"}, design={"imputation": "m"})
    assert "in some imputations only" in message
