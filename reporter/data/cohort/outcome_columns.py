"""The steps from which each kind of outcome builds its reading."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporter.data.arrays import Floats, Mask
from reporter.data.cohort.exclusions import (
    NO_EXPOSURE,
    NO_OUTCOME,
    NO_WEIGHT,
    UNDETERMINED,
    ZERO_WEIGHT,
    Exclusions,
)
from reporter.data.cohort.forecasts import read_exposure
from reporter.data.cohort.horizon_times import Calendar
from reporter.data.cohort.join import Joined
from reporter.data.cohort.totals import check_exposure_total
from reporter.data.parsing.numbers import NumberReader
from reporter.data.parsing.selection import Selection
from reporter.data.parsing.statuses import MISSING, NOT_DETERMINED, read_status


class OutcomeColumns:
    """The outcomes of the matched cases, in the order of the predictions' file."""

    def __init__(
        self, joined: Joined, exclusions: Exclusions, reader: NumberReader, divisor: Floats | None
    ) -> None:
        self.joined, self.exclusions, self.reader = joined, exclusions, reader
        self.spec, self.table = exclusions.spec, joined.outcomes
        self._divisor = divisor
        self.known = np.ones(self.table.size, np.bool_)
        self.values: dict[str, NDArray[Any]] = {}  # by the field of Cohort or of Calendar
        # The digest is of what the file holds, where the analysis gets something derived from it.
        self.as_hashed: dict[str, NDArray[Any]] = {}
        self.months_in_unit: int | None = None  # set with the values 'start' and 'end'

    def calendar(self, values: dict[str, NDArray[Any]]) -> Calendar | None:
        """The start and end dates of any selection of the rows in `self.values`."""
        if self.months_in_unit is None:
            return None
        return Calendar(values["start"], values["end"], self.months_in_unit)

    def add_number_columns(self, *names: str) -> None:
        """Let these columns, too, show the file's decimal mark."""
        self.reader = NumberReader(self.reader.decimal, [*self.reader.peers, *names])

    def require(self, table: Selection, name: str, missing: Mask, reason: str = NO_OUTCOME) -> None:
        self.known &= self.exclusions.complete(table, reason, {name: missing & self.known})

    def set_aside(self, name: str, undetermined: Mask) -> None:
        """Refuse or leave out the rows with a code of `outcome.unknown`."""
        if self.spec.missing == "refuse":
            cause = f"'{name}' has a code of 'outcome.unknown', so the outcome is missing"
            remedy = "Determine it, or set 'missing: exclude' to count such rows and leave them out"
            self.table.refuse_rows(undetermined, cause, remedy, name)
        self.exclusions.count(UNDETERMINED, undetermined)
        self.known &= ~undetermined

    def read_status(self, name: str, groups: Sequence[Sequence[str]]) -> None:
        """Read outcome codes. `groups` has those for no event, and then those of each event."""
        status = read_status(self.table, name, groups, self.spec.outcome.unknown or ())
        self.values["status"] = status
        self.set_aside(name, status == NOT_DETERMINED)
        self.require(self.table, name, status == MISSING)

    def read_exposure(self, name: str) -> None:
        tables = self.joined.holding(name)
        copies = [read_exposure(table, self.reader, name) for table in tables]
        check_agreement(tables[0], name, [copy.values for copy in copies])
        if self._divisor is not None:
            self.values["exposure"] = self._divisor[self.joined.matched]
            return
        self.values["exposure"] = copies[0].values
        self.require(tables[0], name, copies[0].missing, NO_EXPOSURE)
        check_exposure_total(self.joined.as_received(tables[0]), self.spec, self.reader, name)

    def read_size(self, meaning: str, name: str, if_missing: str) -> Selection:
        """A number that is not negative, from either file. Returns the table that had it."""
        table, *others = self.joined.holding(name)
        sizes, *copies = (self.reader.read(each, name) for each in (table, *others))
        check_agreement(table, name, [each.values for each in (sizes, *copies)])
        cause = f"the {meaning} '{name}' is negative"
        table.refuse_rows(sizes.values < 0, cause, "Correct it", name)
        self.values[meaning] = sizes.values
        self.require(table, name, sizes.missing, if_missing)
        return table

    def read_weight(self, name: str) -> None:
        self.read_size("weight", name, NO_WEIGHT)
        stands_for_none = self.known & (self.values["weight"] == 0)
        self.exclusions.count(ZERO_WEIGHT, stands_for_none)
        self.known &= ~stands_for_none


def check_agreement(table: Selection, name: str, copies: Sequence[Floats]) -> None:
    if len(copies) > 1:
        differs = np.abs(copies[0] - copies[1]) > 1e-12 * np.abs(copies[0])
        table.refuse_rows(
            differs, f"'{name}' differs between the two files", "Keep it in one", name
        )
