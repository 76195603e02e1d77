"""Locks hold these digests. Release 0.1.0 wrote stored_digests.json, and 0.2.0 the other file."""

import json
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from data.tables import BINARY, BY_G, COMPETING, DATED, RATE, SURVIVAL, TOTAL

ID = {"data": {"id": "id"}}
GROUPED = {"subgroups": BY_G}
YEARS = {"outcome": DATED | {"unit": "years", "horizon": 1}}
SHORT = DATED | {"start": "a", "end": "b"}


def text(content, encoding="utf-8"):
    return lambda study: study.write(content.encode(encoding))


def parquet(**columns):
    def write(study):
        table = pa.table({"p": [0.2, 0.2, 0.1], "y": [1, 1, 0]} | columns)
        pq.write_table(table, path := study.folder / "t.parquet")
        return path

    return write


def stata(formats, **columns):
    def write(study):
        table = pd.DataFrame({"p": [0.2, 0.2, 0.1], "y": [1, 1, 0]} | columns)
        pyreadstat.write_dta(table, path := study.folder / "t.dta", variable_format=formats)
        return path

    return write


def berlin(*days):
    return pa.array(pd.to_datetime(list(days)).tz_localize("Europe/Berlin"))


def decimals(*cells):
    return pa.array(map(Decimal, cells), pa.decimal128(20, 10))


UNCHANGED = {
    "ties with no id": (text("p,g,y\n.2,b,1\n.2,b,0\n.1,A,1\n.2,,0\n.1,a,0\n"), GROUPED),
    "text ids": (text("id;p;y\nb;0,5;1\n007;0,25;\nB;0,1;0\n"), ID | {"missing": "exclude"}),
    "irregular text": (text('Title\np,g,y\n.2, "a\nb" ,1,\n,,\n.1,c,0,\n'), GROUPED),
    "rates": (text("p,e,y\n1,2,3\n1,1,3\n1,1,2\n2,,1\n"), {"outcome": RATE, "missing": "exclude"}),
    "totals": (text("p,e,y\n0.3,3,1\n1,0.7,0\n"), {"outcome": TOTAL}),
    "near ties": (
        text("p,t,y\n.1,4.999999999999999,0\n.1,5,0\n.1,0.30000000000000004,1\n.1,0.3,1\n"),
        {"outcome": SURVIVAL},
    ),
    "competing": (
        text("p,t,y\n.1,1,2\n.1,1,1\n.1,7,0\n"),
        {"outcome": COMPETING | {"events": {"b": 1, "a": 2}}, "models": {"m": {"a": "p"}}},
    ),
    "anniversaries": (
        text("p,from,to,y\n.1,2025-01-05,2026-01-05,0\n.1,2024-01-05,2025-01-05,0\n"),
        YEARS,
    ),
    "written dates": (
        text("p,from,to,y\n.1,13/1/2024 1:05 pm,02SEP24:06:00:00,0\n.1,1/2/2024,Sept 3rd 2024,1\n"),
        YEARS,
    ),
    "offsets": (
        text(
            "p,from,to,y\n.1,2025-10-15T00:00+02:00,2025-11-14T00:00+01:00,1\n"
            ".1,2025-06-01T00:00+02:00,2025-07-01T00:30+02:00,1\n"
        ),
        {"outcome": DATED},
    ),
    "zones": (
        parquet(
            a=berlin("2025-10-15", "2025-03-15", "2025-01-01"),
            b=berlin("2025-11-14", "2025-04-14", "2025-01-09"),
        ),
        {"outcome": SHORT},
    ),
    "a format that was read as serial days": (
        stata({"a": "%tdNN/DD/YY", "b": "%tdNN/DD/YY"}, a=[23000, 23001, 23002], b=[23400.5] * 3),
        {"outcome": SHORT},
    ),
    "a formatted and a bare count of days": (
        stata({"a": "%tdNN/DD/YY"}, a=[23000, 23001, 23002], b=[23400] * 3),
        {"outcome": SHORT},
    ),
    "months that are cut": (
        stata({"g": "%tm"}, g=[768, 770, 780]),
        {"subgroups": [{"column": "g", "cuts": [770]}]},
    ),
    "intervals": (text('p,y,g\n.1,0,"(0.25,0.5]"\n.2,1,"(-1,0.25]"\n.2,1,"(0.5,1]"\n'), GROUPED),
    "a decimal's zero as a code": (
        parquet(y=decimals(1, 0, 0)),
        {"outcome": BINARY | {"no_event": "0E-10"}},
    ),
    "percentages in a workbook": (
        lambda study: study.workbook([["p", "y"], [0.5, 0], [("=6*7", 42), 1]]),
        {"data": {"risks": "percent"}},
    ),
}
RELABELLED = {
    "guessed encoding": (text("p,y,g\n.1,0,£20k\n.2,1,£20k\n.2,1,£5k\n", "cp1252"), GROUPED),
    "NA among numbers": (text("p,y,g\n.1,0,1\n.2,1,NA\n.2,1,.\n"), GROUPED),
    "NA as a grade": (text("p,y,g\n.1,0,1\n.2,1,NA\n"), {"bins": {"grades": "g"}}),
    "months": (stata({"g": "%tm"}, g=[768, 770, 780]), GROUPED),
    "decimal levels": (parquet(g=decimals(0, 1, 2)), GROUPED),
    "decimal ids": (parquet(id=decimals(10, 0, 9)), ID),
    "ids in a rule": (
        text("id,p,y\nab,.1,0\nAB,.2,1\nc,.3,1\n"),
        ID | {"eligibility": [{"column": "id", "none_of": "ab"}], "bins": {"quantiles": 1}},
    ),
}
INPUTS = UNCHANGED | RELABELLED
CHANGED_AFTER_FORMAT_2 = {
    "nulls among words": (text("p,y,g\n.1,0,a\n.2,1,NULL\n.2,1,\\N\n.3,0,\n.3,0,#N/A\n"), GROUPED),
    "NA among grades": (text("p,y,g\n.1,0,A\n.2,1,NA\n"), {"bins": {"grades": "g"}}),
    "printed levels": (text("p,y,g\n.1,0,1.000000\n.2,1,0E-10\n.2,1,2.000\n"), GROUPED),
    "printed ids": (text("id,p,y\n10.0000,.1,0\n9.0000,.2,1\n1.50e+01,.2,1\nNULL,.3,0\n"), ID),
    "printed clusters": (
        text("p,y,g\n.1,0,10.0000\n.2,1,9.0000\n"),
        {"design": {"cluster": "g"}},
    ),
}


def stored(name, file="stored_digests.json"):
    return json.loads(Path(__file__).with_name(file).read_text())[name]


def digests(study, name, plan_format):
    write, keys = (INPUTS | CHANGED_AFTER_FORMAT_2)[name]
    cohort = study.read(write(study), plan_format=plan_format, **keys)
    return {"columns": cohort.predictions.digests, "outcomes": cohort.digest}


@pytest.mark.parametrize("name", INPUTS)
def test_a_lock_of_format_1_still_fits_its_data(study, name):
    assert digests(study, name, 1) == stored(name)


@pytest.mark.parametrize("name", UNCHANGED)
def test_only_labels_depend_on_the_format_of_the_lock(study, name):
    assert digests(study, name, None) == stored(name)


@pytest.mark.parametrize("name", sorted({*RELABELLED, *CHANGED_AFTER_FORMAT_2} - {"NA as a grade"}))
def test_a_lock_of_format_2_still_fits_its_data(study, name):
    assert digests(study, name, 2) == stored(name, "stored_digests_2.json")
