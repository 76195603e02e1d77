"""What the data layer hands on: checked arrays, and an account of every row.

Rows stand in a canonical order that depends on their content alone, so that neither digests nor
results depend on the order or the format of the file.
"""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reporter.data.cohort.horizon_times import Calendar, times_for
from reporter.data.factor import Covariate, Factor
from reporter.spec.outcome import Target
from reporter.tallies import MissingCount, Reconciliation

OUTCOME_ARRAYS = ("status", "time", "entry", "amount", "exposure", "weight")  # of a Cohort
_Rows = slice | NDArray[Any]


@dataclass(frozen=True)
class Accounting:
    """An account of every row: `received` less the sum of `excluded` is `analysed`."""

    received: int
    excluded: dict[str, int]  # rows by reason
    analysed: int
    unmatched_outcomes: int = 0  # rows of a second file whose id has no prediction
    notes: tuple[str, ...] = ()  # what was normalised or tied out, as sentences
    # Each (column, value) of a rule or an equation that no received row has; "" stands for any ids.
    unused_values: tuple[tuple[str, str], ...] = ()
    # Each column that the spec leaves out but that `design` seems to need, with its key there.
    unused_design: tuple[tuple[str, str], ...] = ()
    missing: tuple[MissingCount, ...] = ()
    reconciled: tuple[Reconciliation, ...] = ()
    differing_rows: tuple[str, ...] = ()  # a few of those, with their ids: for the terminal alone
    variable_labels: dict[str, str] = field(default_factory=dict)  # by the column's name
    imputations: int | None = None  # if there are several

    def of_one(self, imputations: int) -> "Accounting":
        """The account of cases, from one whose other counts than `received` are of stacked rows."""
        if imputations == 1:
            return self
        analysed, sums = self.analysed // imputations, np.cumsum([0, *self.excluded.values()])
        # Rounding the running sum keeps every case, even if its reason differs between copies.
        counts = np.diff(np.rint(sums * (self.received - analysed) / max(sums[-1], 1)))
        excluded = dict(zip(self.excluded, map(int, counts), strict=True))
        note = f"Each case has {imputations:,} imputations; a count is their mean, rounded."
        notes = tuple(dict.fromkeys([*self.notes, note]))
        return replace(
            self, excluded=excluded, analysed=analysed, notes=notes, imputations=imputations
        )


def _part(columns: Any, rows: _Rows) -> Any:
    """These rows of a column, of each in a mapping, or of none."""
    if isinstance(columns, dict):
        return {name: column[rows] for name, column in columns.items()}
    return None if columns is None else columns[rows]


@dataclass(frozen=True)
class Predictions:
    """The eligible rows as they stand before any outcome is known.

    Imputations stand one after another, each with the same cases in the same order.
    """

    values: dict[tuple[str, Target], NDArray[np.float64]]  # rates, with exposure
    labels: dict[str, Factor]  # by name in Spec.label_columns
    numbers: dict[str, NDArray[np.float64]]  # by name in Spec.cut_columns; NaN where missing
    exposure: NDArray[np.float64] | None  # where the file has it; for projections only
    covariates: dict[str, Covariate]  # by name in Spec.covariates
    clusters: NDArray[np.int32] | None  # each lies in one stratum
    strata: NDArray[np.int32] | None
    imputations: int
    ids: Any  # an Arrow column, kept only to follow cases from period to period
    digests: dict[str, str]  # SHA-256 of each column, by the spec's name for it
    outcomes_in_file: bool  # whether the header names an outcome column
    accounting: Accounting

    @property
    def size(self) -> int:
        """The number of cases, which is that of the rows in one imputation."""
        return self.accounting.analysed

    def imputation(self, number: int) -> "Predictions":
        return self._of(slice(number * self.size, (number + 1) * self.size))

    def take(self, rows: NDArray[Any]) -> "Predictions":
        return replace(self._of(rows), accounting=Accounting(len(rows), {}, len(rows)))

    def _of(self, rows: _Rows) -> "Predictions":
        names = ("values", "labels", "numbers", "exposure", "covariates", "clusters", "strata")
        parts = {name: _part(getattr(self, name), rows) for name in names}
        return replace(self, imputations=1, **parts)

    def typical(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Thin the values of all imputations to one for each case, keeping their spread."""
        if self.imputations == 1:
            return values
        ordered = np.sort(values)
        kept = ordered[self.imputations // 2 :: self.imputations].copy()
        kept[[0, -1]] = ordered[[0, -1]]
        return kept


class Described(NamedTuple):
    """A column of `describe`, in the first imputation."""

    analysed: Covariate
    left_out: Covariate
    imputed: "Described | None" = None  # whether each value was, if there is an unimputed copy


class LeftOut(NamedTuple):
    """The outcomes that are known of some rows, each as a Cohort has it."""

    status: NDArray[np.int8] | None
    time: NDArray[np.float64] | None
    amount: NDArray[np.float64] | None
    exposure: NDArray[np.float64] | None
    calendar: Calendar | None


@dataclass(frozen=True)
class Cohort:
    """Predictions with their outcomes. Outcome arrays hold the `known` rows only."""

    predictions: Predictions
    known: NDArray[np.bool_] | None  # the predictions that have an outcome; None if all do
    status: NDArray[np.int8] | None  # 0 censored or no event; else 1 + index in event_names
    time: NDArray[np.float64] | None  # in the spec's unit; an analysis uses `times_for`
    amount: NDArray[np.float64] | None  # a numeric outcome, as the row's total
    exposure: NDArray[np.float64] | None
    digest: str  # SHA-256 of the outcomes
    accounting: Accounting
    calendar: Calendar | None = None
    entry: NDArray[np.float64] | None = None  # each row's start date, in days since 1970
    weight: NDArray[np.float64] | None = None
    described: dict[str, Described] = field(default_factory=dict)
    left_out: dict[str, LeftOut] = field(default_factory=dict)  # by reason
    left_out_digest: str = ""

    def imputation(self, number: int) -> "Cohort":
        size, every = self.accounting.analysed, self.predictions.size
        rows = slice(number * size, (number + 1) * size)
        if calendar := self.calendar:
            calendar = replace(calendar, start=calendar.start[rows], end=calendar.end[rows])
        parts = {name: _part(getattr(self, name), rows) for name in OUTCOME_ARRAYS}
        known = _part(self.known, slice(number * every, (number + 1) * every))
        predictions = self.predictions.imputation(number)
        return replace(self, predictions=predictions, known=known, calendar=calendar, **parts)

    def times_for(self, horizon: float) -> NDArray[np.float64]:
        """The follow-up times for an analysis at this horizon.

        Times a rounding error from each other, or from the horizon, are made equal. With dates
        and a horizon of whole months, each time stands to the horizon as its end does to the
        anniversary of its start.
        """
        assert self.time is not None
        return times_for(self.time, self.calendar, horizon)
