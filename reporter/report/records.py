"""Results and verdicts as flat records, for the CSV, the workbook and data frames.

A column that only an optional feature fills is there only for those who use it.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from reporter.results.assessment import Assessment
from reporter.results.conclusions import Verdict
from reporter.results.table import COLUMNS


class Records(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]


def _with_period(assessment: Assessment, columns: Iterable[str]) -> list[str]:
    return ["period", *columns] if assessment.review else list(columns)


def result_records(assessment: Assessment) -> Records:
    """List the results of every period. A row that is across periods names none."""
    rows = assessment.every_row()
    lines = [[period, *row.flat] if assessment.review else [*row.flat] for period, row in rows]
    return Records(_with_period(assessment, COLUMNS), lines)


def verdict_records(assessment: Assessment, of_original_plan: bool = False) -> Records:
    review = assessment.review
    own = assessment.original_criteria if of_original_plan else assessment.criteria
    verdicts: Iterable[tuple[str | None, Verdict]] = (
        (review.reported if review else None, v) for v in own
    )
    if review and not of_original_plan:
        verdicts = review.verdicts()
    found = [{"period": period} | verdict.to_dict() for period, verdict in verdicts]
    unused = {"row"} | (set() if any("watch" in record for record in found) else {"watch"})
    columns = _with_period(assessment, [*(f for f in Verdict._fields if f not in unused), *COLUMNS])
    return Records(columns, [[record.get(name) for name in columns] for record in found])
