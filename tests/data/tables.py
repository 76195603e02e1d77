"""Small specs and tables for the tests of the data layer."""

from dataclasses import replace

import pytest
import xlsxwriter
import yaml

from reporter.data.reading import read_cohort
from reporter.errors import InputError
from reporter.spec.loader import load_spec

BINARY = {"kind": "binary", "column": "y", "event": 1, "no_event": 0}
AMOUNT = {"kind": "numeric", "column": "y"}
RATE = AMOUNT | {"exposure": "e", "predictions": "rate"}
TOTAL = RATE | {"predictions": "total"}
_TIMED = {"status": "y", "censored": 0, "horizon": 5, "unit": "days"}
SURVIVAL = _TIMED | {"kind": "survival", "time": "t", "event": 1}
DATED = _TIMED | {"kind": "survival", "start": "from", "end": "to", "event": 1}
COMPETING = _TIMED | {"kind": "competing_risks", "time": "t", "events": {"a": 1, "b": 2}}
BY_G = [{"column": "g"}]


class Study:
    """A folder with a spec; keywords replace the keys of a minimal binary spec."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, content, name="cases.csv"):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def workbook(self, rows, formats=(), merges=()):
        """`formats` gives number formats by (row, column). A tuple is a formula and its result."""
        with xlsxwriter.Workbook(path := self.folder / "cases.xlsx") as book:
            sheet = book.add_worksheet()
            for cells in merges:
                sheet.merge_range(cells, "")
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    shown = book.add_format({"num_format": dict(formats).get((row, column), 0)})
                    if isinstance(cell, tuple):
                        sheet.write_formula(row, column, cell[0], shown, cell[1])
                    elif cell is not None:
                        sheet.write(row, column, cell, shown)
        return path

    def spec(self, plan_format=None, **keys):
        minimal = {"title": "T", "outcome": BINARY, "models": {"m": "p"}, "bins": {"quantiles": 2}}
        keys["data"] = {"file": "cases.csv"} | keys.get("data", {})
        text = yaml.safe_dump(minimal | keys, sort_keys=False)
        spec = load_spec(self.write(text, "spec.yaml"))
        spec._origin = replace(spec.origin, plan_format=plan_format)
        return spec

    def read(self, table, outcomes=None, **keys):
        """`table` and `outcomes` are a file's content, a path or a frame."""
        if isinstance(table, str | bytes):
            table = self.write(table)
        if isinstance(outcomes, str):
            outcomes = self.write(outcomes, "later.csv")
        return read_cohort(self.spec(**keys), table, outcomes)

    def refusal(self, table, outcomes=None, **keys):
        with pytest.raises(InputError) as error:
            self.read(table, outcomes, **keys)
        return str(error.value)


def predicted(cohort):
    return next(iter(cohort.predictions.values.values())).tolist()


def levels(cohort, name="g"):
    factor = cohort.predictions.labels[name]
    return [factor.levels[code] for code in factor.codes]


def fingerprint(cohort):
    return cohort.predictions.digests, cohort.digest


def numbered(header, *rows, separator=","):
    """A table with ids 1, 2, ..., so that its rows keep their order."""
    lines = [f"{key}{separator}{row}\n" for key, row in enumerate(rows, 1)]
    return f"id{separator}{header}\n" + "".join(lines)
