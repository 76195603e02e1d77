"""The outcomes of the rows that were left out. What cannot be read is unknown, and no error."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.data.arrays import Mask, Rows
from reporter.data.cohort.cases import Cases
from reporter.data.cohort.checked import LeftOut
from reporter.data.cohort.imputations import first_copy
from reporter.data.cohort.join import Joined
from reporter.data.cohort.outcome_columns import (
    NO_OUTCOME,
    UNDETERMINED,
    OutcomeColumns,
    read_outcome,
)
from reporter.data.parsing.ids import find, read_ids
from reporter.errors import InputError

_MEASURED = ("time", "amount", "exposure")


class _EveryOutcome(OutcomeColumns):
    """The outcomes of all rows received, which together show how dates and numbers are written."""

    def __init__(self, cases: Cases, joined: Joined) -> None:
        own = outcomes = first_copy(cases.received).quiet()
        if joined.outcomes is not joined.own:
            outcomes = joined.outcomes_received.quiet()
            found = find(*(read_ids(table, str(own.id)) for table in (own, outcomes)))
            own, outcomes = own.where(found >= 0), outcomes.at(found[found >= 0])
        every = Joined(np.ones(own.size, np.bool_), own, outcomes, own, outcomes)
        super().__init__(cases.spec.model_copy(update={"missing": "exclude"}), every, cases.reader)
        outcomes.check_calculated(self.spec.outcome.columns)
        read_outcome(self.spec.outcome, self)
        for name, values in self.values.items():
            if name in ("status", "time", "exposure"):
                self.known &= values >= 0
            elif name == "amount":
                self.known &= ~np.isnan(values)
        self._places = np.full(cases.received.raw_rows.max() + 1, -1)
        self._places[own.raw_rows[self.known]] = np.flatnonzero(self.known)

    def places(self, raw_rows: Rows) -> Rows:
        """Where those of the file's rows stand whose outcome is known."""
        places = self._places[raw_rows]
        return places[places >= 0]

    def agrees_with(self, analysed: OutcomeColumns) -> bool:
        """Whether stray cells have not changed how the rows analysed are read."""
        own = analysed.joined.own
        kept: Mask = analysed.known & np.isin(own.raw_rows, first_copy(own).raw_rows)
        places = self.places(own.raw_rows[kept])
        names = (name for name in _MEASURED if name in self.values)
        return all(np.array_equal(self.values[n][places], analysed.values[n][kept]) for n in names)


def read_left_out(cases: Cases, analysed: OutcomeColumns) -> dict[str, LeftOut]:
    """Give the known outcomes by the reason for leaving them out, in an order of their own."""
    rows = dict(cases.exclusions.rows) | analysed.exclusions.rows
    rows = {why: own for why, own in rows.items() if why not in (NO_OUTCOME, UNDETERMINED)}
    if not rows:
        return {}
    try:
        every = _EveryOutcome(cases, analysed.joined)
    except InputError:
        return {}
    found = {}
    for reason, raw_rows in rows.items() if every.agrees_with(analysed) else ():
        if len(places := every.places(raw_rows)):
            own: dict[str, NDArray[Any]] = {n: v[places] for n, v in every.values.items()}
            order = np.lexsort(list(own.values()))
            own = {name: values[order] for name, values in own.items()}
            parts = {name: own.get(name) for name in ("status", *_MEASURED)}
            found[reason] = LeftOut(**parts, calendar=every.calendar(own))
    return found
