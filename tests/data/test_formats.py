import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from datetime import date
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
from data.tables import AMOUNT, BY_G, DATED, fingerprint, levels, predicted

from reporter.data.formats import unpack
from reporter.data.parsing import selection

TEXT = (
    "id,g,p,opened,closed,y\n"
    "3,Malmö,0.7,2024-02-27,2024-03-01,1\n"
    "1,Lund,0.1,2024-01-01,2024-01-11,0\n"
    "2,,0.35,2023-12-31,2024-01-02,1\n"
)
KEYS = {
    "data": {"id": "id"},
    "outcome": DATED | {"start": "opened", "end": "closed"},
    "subgroups": BY_G,
}


def frame():
    table = pd.read_csv(io.StringIO(TEXT))
    return table.assign(**{n: table[n].map(date.fromisoformat) for n in ("opened", "closed")})


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("inner.csv", TEXT)


WRITERS = {
    "t.CSV": lambda path: path.write_bytes(TEXT.encode()),
    "t.tsv": lambda path: path.write_bytes(TEXT.replace(",", "\t").encode()),
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(TEXT.encode())),
    "t.csv.bz2": lambda path: path.write_bytes(bz2.compress(TEXT.encode())),
    "t.csv.xz": lambda path: path.write_bytes(lzma.compress(TEXT.encode())),
    "t.csv.zst": lambda path: path.write_bytes(pa.compress(TEXT.encode(), "zstd", asbytes=True)),
    "t.zip": zipped,
    "t.parquet": lambda path: frame().to_parquet(path, row_group_size=2),
    "polars.parquet": lambda path: pl.from_pandas(frame()).write_parquet(path),
    "partitioned": lambda path: frame().to_parquet(path, partition_cols=["g"]),
    "t.feather": lambda path: frame().to_feather(path),
    "polars.arrow": lambda path: pl.from_pandas(frame()).write_ipc(path),
    "t.arrows": lambda path: pl.from_pandas(frame()).write_ipc_stream(path),
    "t.xlsx": lambda path: frame().to_excel(path, startrow=2, startcol=1, engine="xlsxwriter"),
    "t.dta": lambda path: pyreadstat.write_dta(frame(), path),
    "t.sav": lambda path: pyreadstat.write_sav(frame(), path),
    "t.xpt": lambda path: pyreadstat.write_xport(frame(), path),
}
FRAMES = {
    "pandas": frame,
    "indexed": lambda: frame().set_index("id"),
    "objects": lambda: frame().astype(object),
    "nullable": lambda: frame().convert_dtypes(),
    "narrow": lambda: frame().astype({"p": "float32", "g": "category", "y": bool, "id": float}),
    "decimals": lambda: frame().assign(p=[Decimal("0.70"), Decimal("0.10"), Decimal("0.35")]),
    "timestamps": lambda: frame().astype({"opened": "datetime64[ns]", "closed": "datetime64[s]"}),
    "polars": lambda: pl.from_pandas(frame()),
    "polars categories": lambda: pl.from_pandas(frame()).cast({"g": pl.Categorical}),
}


def assert_is_the_table(study, source):
    cohort = study.read(source, **KEYS)
    assert predicted(cohort) == [0.1, 0.35, 0.7]
    assert levels(cohort) == ["Lund", "(missing)", "Malmö"]
    assert (cohort.time.tolist(), cohort.status.tolist()) == ([10, 2, 3], [0, 1, 1])
    assert fingerprint(cohort) == fingerprint(study.read(TEXT, **KEYS))


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_cohort(study, name):
    WRITERS[name](study.folder / name)
    assert_is_the_table(study, study.folder / name)


@pytest.mark.parametrize("name", FRAMES)
def test_every_frame_gives_the_same_cohort(study, name):
    assert_is_the_table(study, FRAMES[name]())


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - {"t.CSV", "t.tsv", "partitioned"}))
def test_a_truncated_file_is_refused(study, name):
    path = study.folder / name
    WRITERS[name](path)
    path.write_bytes(path.read_bytes()[:60])
    assert name in study.refusal(path, **KEYS)


def test_a_frame_is_left_as_it_was(study):
    table = pd.DataFrame({"p": [20.0, -0.0], "y": [1, 0]})
    study.read(table, data={"risks": "percent"})
    assert list(map(str, table["p"])) == ["20.0", "-0.0"]


def test_csv_and_parquet_do_not_import_pandas(study):
    study.spec(**KEYS)
    study.write(TEXT.replace("0.7", "70%").replace("0.1", "10%").replace("0.35", "35%") + ",,,,,\n")
    for name in ("t.parquet", "partitioned"):
        WRITERS[name](study.folder / name)
    script = (
        "import sys; from reporter.data.reading import read_cohort;"
        "from reporter.spec.loader import load_spec;"
        "[read_cohort(load_spec('spec.yaml'), d) for d in (None, 't.parquet', 'partitioned')];"
        "print('pandas' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=study.folder).strip()
        == b"False"
    )


def test_opendocument(study):
    def row(*cells):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, cells))}</table:table-row>"

    with zipfile.ZipFile(path := study.folder / "b.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        rows = row("p", "y") + row("0,4", "1")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert predicted(study.read(path)) == [0.4]


def test_the_sheet_with_the_columns_is_found(study):
    path = workbook(study.folder / "b.xlsx", Notes=[["Read me"]], Data=[["p", "y"], [0.4, 1]])
    assert predicted(study.read(path)) == [0.4]


def test_two_fitting_sheets_need_a_choice(study):
    path = workbook(study.folder / "b.xlsx", A=[["p", "y"], [0.2, 1]], B=[["p", "y"], [0.4, 1]])
    assert "'data.sheet'" in study.refusal(path)
    assert predicted(study.read(path, data={"sheet": "b"})) == [0.4]
    assert "no sheet is called 'C'" in study.refusal(path, data={"sheet": "C"})


def test_a_workbook_problem_names_the_row_of_the_sheet(study):
    path = workbook(study.folder / "b.xlsx", S=[[], ["Title"], ["p", "y"], [0.2, 1], [], [7, 0]])
    assert "row 6: '7'" in study.refusal(path)


def test_stored_numbers_ignore_the_decimal_mark_of_text_cells(study):
    path = workbook(study.folder / "b.xlsx", S=[["p", "y"], [1.234, 1], ["1.234", 0], ["2,5", 0]])
    assert sorted(predicted(study.read(path, outcome=AMOUNT))) == [1.234, 2.5, 1234]


def test_a_formula_error_is_not_a_missing_value(study):
    with xlsxwriter.Workbook(path := study.folder / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", 1, 0])
        sheet.write_column(0, 1, ["p", 0.5])
        sheet.write_formula(2, 1, "=1/0", None, "#DIV/0!")
    assert "#DIV/0!" in study.refusal(path, missing="exclude")


def test_a_merged_cell_holds_for_each_of_its_rows(study):
    with xlsxwriter.Workbook(path := study.folder / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["y", 1, 0])
        sheet.write_column(0, 1, ["p", 0.5, 0.6])
        sheet.write(0, 2, "g")
        sheet.merge_range(1, 2, 2, 2, "east")
    assert levels(study.read(path, subgroups=BY_G)) == ["east", "east"]


def test_stata_floats_and_value_labels(study):
    table = pd.DataFrame({"p": [0.7], "y": [1], "g": [2]}).astype({"p": "float32"})
    table.to_stata(path := study.folder / "t.dta", value_labels={"g": {2: "rural"}})
    cohort = study.read(path, subgroups=BY_G)
    assert (predicted(cohort), levels(cohort)) == ([0.7], ["2"])
    assert levels(study.read(path, subgroups=BY_G, data={"value_labels": "labels"})) == ["rural"]


def test_parquet_parts_may_differ_in_type_but_not_in_columns(study):
    (folder := study.folder / "parts").mkdir()
    (folder / "_SUCCESS").touch()
    pq.write_table(pa.table({"p": [0.5], "y": [1]}), folder / "0.parquet")
    pq.write_table(pa.table({"y": ["0"], "p": [1]}), folder / "1.parquet")
    assert sorted(predicted(study.read(folder))) == [0.5, 1]
    pq.write_table(pa.table({"p": [0.5]}), folder / "2.parquet")
    assert "2.parquet has other columns" in study.refusal(folder)


def test_other_columns_may_hold_anything(study):
    table = pa.table(
        {"blob": [b"\xff", None], "l": [[1], None], "p.1": [0.5, None], "y": [1, None]}
    )
    pq.write_table(table, path := study.folder / "t.parquet")
    assert predicted(study.read(path, models={"m": "p.1"})) == [0.5]


def test_totals_are_left_out_of_stored_tables(study):
    table = pd.DataFrame({"n": ["a", "b", "Total"], "p": [4.0, 5, 9], "y": [1, 2, 3]})
    table.to_parquet(study.folder / "t.parquet", row_group_size=2)
    table.to_feather(study.folder / "t.arrow")
    pyreadstat.write_sav(table, study.folder / "t.sav")
    for source in (table, pl.from_pandas(table), *study.folder.glob("t.*")):
        assert sorted(predicted(study.read(source, outcome=AMOUNT))) == [4, 5]


def test_a_delta_table_is_refused(study):
    (study.folder / "lake" / "_delta_log").mkdir(parents=True)
    assert "Delta table" in study.refusal(study.folder / "lake")


def test_a_duration_is_not_taken_for_a_number(study):
    table = pd.DataFrame({"p": [1.0], "y": pd.to_timedelta([3], unit="D")})
    assert "'y' is stored as duration" in study.refusal(table, outcome=AMOUNT)


def test_what_is_no_table_is_refused(study):
    assert "no such file" in study.refusal(study.folder / "absent.csv")
    assert "not a list" in study.refusal([1, 2])
    assert "Save it as CSV" in study.refusal(study.write("x", "cases.rds"))


def test_unpacking_stops_at_the_limit(study, monkeypatch):
    monkeypatch.setattr(unpack, "ANY_RATIO_BYTES", 1000)
    path = study.write(bz2.compress(b"p,y\n" + b"0.5,1\n" * 50_000), "big.csv.bz2")
    assert "larger than the limit" in study.refusal(path)


def test_too_many_rows_are_refused(study, monkeypatch):
    monkeypatch.setattr(selection, "MAX_ROWS", 1)
    assert "2 rows; the limit is 1" in study.refusal("p,y\n0.1,0\n0.2,1\n")


def test_decimals_of_any_scale(study):
    kind = pa.decimal128(38, 18)
    columns = {"id": [0, 10], "p": ["0.00000012", "0.7"], "g": [0, "0.0000001"], "y": [0, 1]}
    table = pa.table({n: pa.array(map(Decimal, cells), kind) for n, cells in columns.items()})
    pq.write_table(table, path := study.folder / "t.parquet")
    keys = {"data": {"id": "id"}, "subgroups": BY_G}
    cohort = study.read(path, **keys)
    assert (predicted(cohort), levels(cohort)) == ([1.2e-7, 0.7], ["0", "0.0000001"])
    text = "id,p,g,y\n0,1.2e-7,0,0\n10,0.7,0.0000001,1\n"
    assert fingerprint(cohort) == fingerprint(study.read(text, **keys))


def test_an_id_saved_as_a_range_index(study):
    table = pd.DataFrame({"p": [0.4, 0.2], "y": [1, 0]}, pd.RangeIndex(20, 0, -10, name="id"))
    table.to_parquet(study.folder / "t.parquet")
    table.to_feather(study.folder / "t.arrow")
    expected = fingerprint(study.read("id,p,y\n10,0.2,0\n20,0.4,1\n", data={"id": "id"}))
    for source in (table, *study.folder.glob("t.*")):
        assert fingerprint(study.read(source, data={"id": "id"})) == expected


def test_categories_from_a_cut(study):
    cut = pd.cut([0.3, -0.5, 0.7, 9], [-1, 0.25, 0.5, 1])
    table = pd.DataFrame({"id": [1, 2, 3, 4], "p": 0.1, "y": 0, "g": cut})
    table.assign(g=cut.astype(cut.categories.dtype)).to_parquet(path := study.folder / "t.parquet")
    low, middle, high = "(-1.0, 0.25]", "(0.25, 0.5]", "(0.5, 1.0]"
    for source in (table, table.to_csv(index=False), path):
        cohort = study.read(source, data={"id": "id"}, subgroups=BY_G)
        assert levels(cohort) == [middle, low, high, "(missing)"]
        assert cohort.predictions.labels["g"].levels == (low, middle, high, "(missing)")


def test_pandas_periods_are_not_read_as_counts(study):
    table = pd.DataFrame({"p": [0.1], "y": 0, "g": pd.period_range("2024-03", periods=1, freq="M")})
    table.to_parquet(study.folder / "t.parquet")
    table.to_feather(study.folder / "t.arrow")
    for source in (table, *study.folder.glob("t.*")):
        assert levels(study.read(source, subgroups=BY_G)) == ["2024-03"]
