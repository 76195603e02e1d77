"""Results and verdicts as flat records: the CSV, and what the workbook and data frames hold.

A column that only an optional feature fills is there only for those who use it.
"""

import csv
import re
from collections.abc import Sequence
from functools import cache
from io import StringIO
from typing import Any, NamedTuple

from reporter.results.assessment import Assessment
from reporter.results.conclusions import IF_USED, Verdict
from reporter.results.table import COLUMNS

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


class Records(NamedTuple):
    columns: list[str]
    rows: Sequence[Sequence[Any]]


def result_records(assessment: Assessment) -> Records:
    """List the results of every period. A row that is across periods names none."""
    if not assessment.review:
        return Records([*COLUMNS], [row.flat for row in assessment.table])
    return Records(["period", *COLUMNS], [(p, *row.flat) for p, row in assessment.every_row()])


def verdict_records(assessment: Assessment, of_original_plan: bool = False) -> Records:
    review = assessment.review
    own = assessment.original_criteria if of_original_plan else assessment.criteria
    reported = [(review and review.reported, verdict) for verdict in own]
    verdicts = review.verdicts() if review and not of_original_plan else reported
    found = [{"period": period} | verdict.to_dict() for period, verdict in verdicts]
    used = {name: any(name in record for record in found) for name in IF_USED}
    used |= {"period": bool(review), "row": False}
    columns = [name for name in ("period", *Verdict._fields, *COLUMNS) if used.get(name, True)]
    return Records(columns, [[record.get(name) for name in columns] for record in found])


def _inert(value: str) -> str:
    """A spreadsheet would run a label such as =1+1. An apostrophe before it makes it text."""
    is_formula = _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value


def results_csv(assessment: Assessment) -> bytes:
    return csv_of(result_records(assessment))


def csv_of(records: Records) -> bytes:
    text = StringIO()
    writer = csv.writer(text)
    (columns, rows), inert = records, cache(_inert)
    writer.writerow(columns)
    writer.writerows([inert(v) if isinstance(v, str) else v for v in row] for row in rows)
    content = text.getvalue()
    # Excel needs the byte order mark to read UTF-8. Some programs trip on it, and ASCII needs none.
    return content.encode("ascii" if content.isascii() else "utf-8-sig")
