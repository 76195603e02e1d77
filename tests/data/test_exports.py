"""Files as databases, Spark and R export them."""

import gzip

import pandas as pd
import pytest
from data.tables import BINARY, BY_G, SURVIVAL, fingerprint, levels, numbered, predicted

ID = {"data": {"id": "id"}}
NULLS = ["NULL", "null", "\\N", "(null)", "NaN", "<NA>", "."]


def column(*cells):
    return numbered("p,y,g", *(f"0.1,0,{cell}" for cell in cells))


@pytest.mark.parametrize("mark", NULLS)
def test_a_null_is_no_level_grade_cluster_or_id(study, mark):
    table = column("north", mark)
    assert levels(study.read(table, subgroups=BY_G, **ID)) == ["north", "(missing)"]
    assert "'g' is missing in 1 row" in study.refusal(table, bins={"grades": "g"})
    assert "cluster 'g' is missing in 1 row" in study.refusal(table, design={"cluster": "g"})
    assert "id 'g' is missing in 1 row" in study.refusal(table, data={"id": "g"})
    for listed in (mark, "(missing)"):
        rule = [{"column": "g", "none_of": [listed]}]
        assert study.read(table, eligibility=rule).accounting.analysed == 1


def test_na_is_a_name_only_where_it_can_be_one(study):
    assert levels(study.read(column("EU", "NA", "None"), subgroups=BY_G, **ID))[1:] == [
        "NA",
        "None",
    ]
    assert "'g' is missing" in study.refusal(column("A", "NA"), bins={"grades": "g"})
    listed = {"grades": "g", "order": ["A", "NA"]}
    assert levels(study.read(column("A", "NA"), bins=listed, **ID)) == ["A", "NA"]
    clustered = {"design": {"cluster": "g"}}
    assert study.read(column("EU", "NA"), **clustered).predictions.clusters.max() == 1
    assert "cluster 'g' is missing" in study.refusal(column("H1", "NA"), **clustered)


@pytest.mark.parametrize(
    ("zero", "one"),
    [
        ("0.000000", "1.000000"),
        ("0E-10", "1.0000000000"),
        ("0.000", "1.000"),
        ('"0,000"', '"1,000"'),
        ("0.000000000000000000e+00", "1.000000000000000000e+00"),
    ],
)
def test_printed_numbers_are_codes_and_levels(study, zero, one):
    table = numbered("p,y,g", f".1,{zero},{one}", f".2,{one},{zero}")
    cohort = study.read(table, subgroups=BY_G, **ID)
    assert (cohort.status.tolist(), levels(cohort)) == ([0, 1], ["1", "0"])
    for listed in (1, one.strip('"')):
        kept = study.read(table, eligibility=[{"column": "g", "none_of": [listed]}])
        assert (predicted(kept), kept.accounting.unused_values) == ([0.2], ())
    as_printed = BINARY | {"event": one.strip('"'), "no_event": zero.strip('"')}
    assert study.read(table, outcome=as_printed, **ID).status.tolist() == [0, 1]


def test_thousands_and_codes_keep_their_zeros(study):
    table = column(1, '"1,000"', "250.1", "250.10")
    assert levels(study.read(table, subgroups=BY_G, **ID)) == ["1", "1,000", "250.1", "250.10"]
    assert study.read(table, eligibility=[{"column": "g", "none_of": [1]}]).accounting.analysed == 3


def test_printed_ids_join(study):
    cohort = study.read("id,p\n0E-10,.1\n12.0000000000,.2\n", "id,y\n12,1\n0,0\n", **ID)
    assert cohort.status.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"a 2\" cut"', 'a 2" cut'),
        (r'"a 2\", left"', 'a 2", left'),
        (r'"a 2\""', 'a 2"'),
        (r'"\"a\" \\ b\\"', '"a" \\ b\\'),
        (r'"C:\data\"', "C:\\data\\"),
    ],
)
def test_backslashes_are_escapes_only_where_they_must_be(study, written, meant):
    cohort = study.read(column(written, "\\N", written), subgroups=BY_G, **ID)
    assert levels(cohort) == [meant, "(missing)", meant]


def test_a_column_may_stand_twice_with_the_same_values(study):
    clean = fingerprint(study.read("p,y\n.2,0\n.4,1\n"))
    assert fingerprint(study.read("p,y,P,y\n.2,0,.2,0\n.4,1,.4,1\n")) == clean
    frame = pd.DataFrame([[0.2, 0, 0.2], [0.4, 1, 0.4]], columns=["p", "y", "p"])
    assert fingerprint(study.read(frame)) == clean
    assert "'y' more than once" in study.refusal("p,y,y\n.2,0,0\n.4,1,0\n")


def test_names_changed_by_r_are_offered(study):
    table = '"","low.risk","X3.","y"\n"1",0.6,0.4,"low risk"\n'
    message = study.refusal(table, models={"m": "low risk", "n": "3+"})
    assert "Did you mean 'low.risk'?" in message


def write_parts(study, parts):
    for name, content in parts.items():
        (path := study.folder / "parts" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content.encode()) if ".gz" in name else content.encode())
    return study.folder / "parts"


def test_a_folder_of_text_parts_is_one_table(study):
    folder = write_parts(
        study,
        {
            "_SUCCESS": "",
            "g=a/.part-0.csv.crc": "x",
            "g=a/part-0.csv": "id,p,y\n1,.1,0\n,,\n2,.2,1",
            "g=a/part-1.csv": "",
            "g=a/part-2.csv": "id,p,y\n",
            "g=__HIVE_DEFAULT_PARTITION__/part-0.csv.gz": "id,p,y\n3,.3,1\n",
        },
    )
    whole = study.read("id,p,y,g\n1,.1,0,a\n2,.2,1,a\n3,.3,1,\n", subgroups=BY_G, **ID)
    assert fingerprint(study.read(folder, subgroups=BY_G, **ID)) == fingerprint(whole)
    write_parts(study, {"g=b/part-0.csv": "id,p,y\n4,.1,0\n5,high,0\n"})
    assert "g=b/part-0.csv, line 3 (id 5)" in study.refusal(folder, **ID)
    write_parts(study, {"g=b/part-0.csv": "id,y,q\n4,0,.1\n"})
    assert "has other columns" in study.refusal(folder, **ID)


def test_versions_of_a_table_in_one_folder_are_not_added_up(study):
    folder = write_parts(study, dict.fromkeys(["cohort.csv", "cohort_old.csv"], "p,y\n.1,0\n"))
    assert "Name the data file" in study.refusal(folder)


@pytest.mark.parametrize("name", ["horizon", ".eval_time", "year"])
def test_a_row_for_each_horizon_is_not_a_case(study, name):
    rows = [f"{h},{h / 10},{t},{t % 2}\n" for h in range(1, 6) for t in range(1, 9)]
    table = f"{name},p,t,y\n" + "".join(rows)
    assert f"5 rows, one for each '{name}'" in study.refusal(table, outcome=SURVIVAL)
    one = study.read(table, outcome=SURVIVAL, eligibility=[{"column": name, "one_of": [5]}])
    ignored = study.read(table, outcome=SURVIVAL, design={"ignore": name})
    assert (one.accounting.analysed, ignored.accounting.analysed) == (8, 40)


def test_years_of_equal_size_are_cases(study):
    rows = [f"{2020 + t % 2},.1,{t},1\n" for t in range(20)]
    assert study.read("year,p,t,y\n" + "".join(rows), outcome=SURVIVAL).accounting.analysed == 20
