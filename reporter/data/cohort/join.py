"""Where each case's outcome stands: in its own row, or in a second file."""

from dataclasses import dataclass, replace

import numpy as np

from reporter.data.arrays import Mask
from reporter.data.cohort.cases import Cases
from reporter.data.cohort.exclusions import MISSING_REMEDY
from reporter.data.cohort.totals import without_totals
from reporter.data.parsing.ids import check_ids, find, read_ids, sorting
from reporter.data.parsing.numbers import NumberReader
from reporter.data.parsing.selection import Selection
from reporter.errors import InputError


@dataclass(frozen=True)
class Joined:
    """The `matched` cases in their `own` file and in that of the `outcomes`, row for row."""

    matched: Mask
    own: Selection
    outcomes: Selection
    own_received: Selection  # every row of each file
    outcomes_received: Selection
    unmatched_outcomes: int = 0

    def holding(self, name: str) -> list[Selection]:
        """The tables that have a column which may stand in either file."""
        tables = [self.outcomes] if self.outcomes is self.own else [self.outcomes, self.own]
        if holders := [table for table in tables if name in table.positions]:
            return holders
        files = f"{self.own.raw.name} and {self.outcomes.raw.name}"
        raise InputError(f"{files}: neither has a column called '{name}'. Add it to one.")

    def as_received(self, table: Selection) -> Selection:
        return self.own_received if table is self.own else self.outcomes_received


def join(cases: Cases, outcomes: Selection | None) -> Joined:
    """Find the cases' outcomes, which with no second table are in their own rows."""
    spec, table, received, key = cases.spec, cases.table, cases.received, str(cases.table.id)
    if outcomes is None:
        return Joined(np.ones(table.size, np.bool_), table, table, received, received)
    outcomes = replace(outcomes, log=table.log)
    outcomes = without_totals(outcomes, spec, NumberReader(spec.data.decimal, ()), ())
    outcomes.check_calculated([key])
    ids = read_ids(outcomes, key)
    check_ids(outcomes, key, ids, sorting(ids))
    rows = find(cases.ids, ids)
    matched = rows >= 0
    if spec.missing == "refuse" or not matched.any():
        remedy = MISSING_REMEDY if matched.any() else "Write the ids alike in both files"
        table.refuse_rows(~matched, f"the outcome is missing from {outcomes.raw.name}", remedy)
    if not matched.any():
        outcomes.log.raise_problems()
    # An outcome whose case the plan excluded did have a row of predictions.
    known_ids = read_ids(received.quiet(), key) if table.size < received.size else cases.ids
    unmatched = int((find(ids, known_ids) < 0).sum())
    own, found = table.where(matched), outcomes.at(rows[matched])
    return Joined(matched, own, found, received, outcomes, unmatched)
