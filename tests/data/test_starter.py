import re

import pandas as pd
import pytest

from reporter.data.reading import read_cohort
from reporter.errors import InputError
from reporter.spec.loader import load_spec
from reporter.workflow.plan.starter import starter_spec

TABLE = "Extract\nPatientID;Risk 5y;time;status;paid\n1;0,25;3;1;731\n2;0,5;9;0;0\n"


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        ("binary", ["T", "1", "0"]),
        ("numeric", ["T"]),
        ("survival", ["T", "1", "0", "5", "years"]),
        ("competing_risks", ["T", "1", "2", "0", "5", "years", "Risk 5y"]),
    ],
)
def test_a_starter_is_refused_until_it_is_filled_in(study, kind, answers):
    (study.folder / "plans").mkdir()
    path = study.folder / "plans" / "spec.yaml"
    text = starter_spec(study.write(TABLE, "my #1.csv"), kind, path, None)
    assert "731" not in text
    path.write_text(text)
    with pytest.raises(InputError, match=r"line 3: title: replace FILL_IN") as error:
        load_spec(path)
    assert len(str(error.value).splitlines()) == len(answers)
    remaining = iter(answers)
    path.write_text(re.sub("(?<=: )FILL_IN", lambda _: next(remaining), text))
    spec = load_spec(path)
    assert (spec.data.file, spec.data.id) == ("../my #1.csv", "PatientID")
    assert [values.tolist() for values in read_cohort(spec).predictions.values.values()] == [
        [0.25, 0.5]
    ]


def test_no_guess_is_made_between_two_columns(study):
    text = starter_spec(study.write("p_old,p_new,y\n"), "binary", study.folder / "s.yaml", None)
    assert "current: FILL_IN  # the column of predictions: perhaps p_old or p_new" in text


def test_the_sheet_is_written_down(study):
    path = study.folder / "b.xlsx"
    pd.DataFrame({"p": [0.1], "y": [1]}).to_excel(path, sheet_name="Q1", engine="xlsxwriter")
    assert "  sheet: Q1\n" in starter_spec(path, "binary", study.folder / "s.yaml", None)


def test_an_unknown_kind_is_refused(study):
    with pytest.raises(InputError, match="Did you mean 'survival'"):
        starter_spec(study.write(TABLE), "survivl", study.folder / "s.yaml", None)


def test_it_asks_about_the_design_and_points_to_likely_columns(study):
    data = study.write("loan_id,Customer,quarter,rating,SampleWeight,.imp,pd,default\n")
    text = starter_spec(data, "binary", study.folder / "s.yaml", None, "credit")
    for key, column in (
        ("cluster", "Customer"),
        ("weight", "SampleWeight"),
        ("imputation", ".imp"),
    ):
        assert re.search(rf"#   {key}: COLUMN .*\? Perhaps {column}\n", text)
    for words in ("profile: credit\n", "COLUMN}: perhaps rating", "periods: perhaps quarter"):
        assert words in text
