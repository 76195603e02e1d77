"""The side of the data that is known before any outcome. Nothing here reads an outcome column."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reporter.data.arrays import ArrowColumn, Floats, Mask, Rows, from_numpy, select, take
from reporter.data.cohort import canonical, forecasts, sampling, totals
from reporter.data.cohort.blind_columns import blind_columns, numeric_columns, used_columns
from reporter.data.cohort.by_use import ColumnsByUse
from reporter.data.cohort.checked import Accounting, Predictions
from reporter.data.cohort.exclusions import NO_EXPOSURE, Exclusions, screen
from reporter.data.cohort.forecasts import locked_exposure
from reporter.data.cohort.imputations import (
    case_count,
    check_same_cases,
    imputed_copies,
    stacked_ids,
    unimputed_copy,
)
from reporter.data.cohort.missing_values import count_missing
from reporter.data.parsing.ids import check_ids, read_ids, simplest, sorting
from reporter.data.parsing.levels import LevelReader, in_interval_order
from reporter.data.parsing.numbers import NumberReader, quotient
from reporter.data.parsing.selection import Selection
from reporter.errors import InputError
from reporter.spec.base import MAX_BINS, MAX_LEVELS, MISSING_LEVEL, REFERENCE, fold
from reporter.spec.model import Spec
from reporter.spec.outcome import Target

if TYPE_CHECKING:
    from reporter.data.equations.deriving import Deriving

_ONE_IN_EACH = "Keep one row for each id in each imputation"
_IF_REPEATED = (
    "Keep one row for each id. If a subject has several rows, name this column in "
    "'design.cluster' instead; if the rows are stacked imputations, add 'design.imputation'"
)


class Cases:
    """The rows that have predictions, checked but still in the order of the file."""

    def __init__(self, spec: Spec, table: Selection) -> None:
        self.spec, self.exclusions = spec, Exclusions(spec)
        self.reader = NumberReader(spec.data.decimal, numeric_columns(spec))
        models = list(dict.fromkeys(spec.forecast_columns.values()))
        sums = [name for name in models if not spec.is_derived(name)]
        table = totals.without_totals(
            table, spec, self.reader, sums or spec.equations.numeric_inputs
        )
        totals.check_row_total(table, spec)
        self.received = imputed_copies(table, spec, blind_columns(spec))
        self.unimputed = unimputed_copy(table, self.received)
        self.deriving = self._start_deriving() if spec.derive else None
        grades = dict.fromkeys(spec.grade_columns.values(), spec.bins.order or ())
        self.levels = LevelReader(self.received, ordered=grades)
        faulty = self.deriving.faulty if self.deriving else {}
        self.table, self._unused_values = screen(self.levels, self.reader, self.exclusions, faulty)
        self.table.check_calculated(blind_columns(spec))
        self.exclusions.check_rows_left(self.table, self.table.size)
        self.columns = ColumnsByUse(spec)
        self.ids: ArrowColumn | None = None
        self._id_order: Rows | None = None
        if name := spec.data.id:
            self._read_ids(name)
        if self.deriving:
            self._finish_deriving(self.deriving)
        self._missing = count_missing(self)
        self._read_forecasts(models)
        self._read_others()
        self.imputations = self.check_design(np.ones(self.table.size, np.bool_))
        self._notes = table.log.stated()

    def _start_deriving(self) -> "Deriving":
        from reporter.data.equations.deriving import Deriving

        deriving = Deriving(self.spec, self.received, self.reader, used_columns(self.spec))
        self.received = deriving.received
        return deriving

    def _finish_deriving(self, deriving: "Deriving") -> None:
        self.table = deriving.finish(self.table)
        self.columns["input"].update(deriving.numbers)
        self.columns["input_levels"].update(deriving.factors)
        unused = (*self._unused_values, *deriving.columns.unused_texts())
        self._unused_values = tuple(dict.fromkeys(unused))

    def _read_ids(self, name: str) -> None:
        self.ids = read_ids(self.table, name)
        remedy, keys = _IF_REPEATED, self._sort_ids()
        if self.spec.design.imputation:
            remedy = _ONE_IN_EACH
            check_ids(self.table, name, self.ids, None)
        check_ids(self.table, name, keys, self._id_order, remedy)
        totals.check_labelled_ids(self.table, name, self.ids)

    def _sort_ids(self) -> ArrowColumn:
        """Find the order of the ids, and return the keys by which they were sorted."""
        keys = self.ids
        if self.table.imputation is not None:
            keys = from_numpy(stacked_ids(keys, self.table.imputation))
        self._id_order = sorting(keys)
        return keys

    def check_design(self, kept: Mask) -> int:
        """Check that the `kept` rows fill their strata and each imputation, and count those."""
        if (strata := self.columns.only("stratum")) is not None:
            clusters = self.columns.only("cluster")
            own = None if clusters is None else clusters[kept]
            sampling.check_strata(self.table.where(kept), self.spec, strata[kept], own)
        if self.table.imputation is None:
            return 1
        return check_same_cases(self.table.where(kept), select(self.ids, kept))

    def _read_forecasts(self, models: Sequence[str]) -> None:
        spec, table, values, missing = self.spec, self.table, self.columns["forecast"], {}
        for name in models:
            values[name], missing[name], _ = forecasts.read_forecast(table, spec, self.reader, name)
        forecasts.check_sums(table, spec, values)
        totals.check_unlabelled_totals(table, list(values.values()))
        for grades in dict.fromkeys(spec.grade_columns.values()):
            missing[grades] = missing.get(grades, False) | self._check_grades(grades)
        missing = self.deriving.columns.traced(missing) if self.deriving else missing
        self._keep(self.exclusions.complete(table, "Missing prediction", missing))
        if locked := locked_exposure(spec):
            totals.check_exposure_total(self.received, spec, self.reader, locked)
            exposure, lacking, _ = forecasts.read_exposure(self.table, self.reader, locked)
            self.columns["locked_exposure"][locked] = exposure
            self._keep(self.exclusions.complete(self.table, NO_EXPOSURE, {locked: lacking}))
            if forecasts.are_totals(spec):
                table.note("Predicted totals were divided by the exposure.")
        if spec.bins.edges:
            forecasts.check_edges(self.table, spec, self._values())

    def _check_grades(self, name: str) -> Mask:
        """Refuse grades that the spec does not list, and return the rows that have none."""
        if (order := self.spec.bins.order) and not self.spec.periods:  # a period may bring one
            unlisted = ~self.levels.match(self.table, name, [*order, MISSING_LEVEL])[0]
            cause = f"the grade '{name}' is not one of 'bins.order'"
            self.table.refuse_rows(unlisted, cause, "Add it there, or correct it", name)
        return self.levels.match(self.table, name, [MISSING_LEVEL])[0]

    def _read_others(self) -> None:
        spec, table, columns = self.spec, self.table, self.columns
        for name in spec.label_columns:
            most = MAX_BINS if name in spec.grade_columns.values() else MAX_LEVELS
            columns["label"][name] = self.levels.read(table, name, most)
        for name in spec.cut_columns:
            columns["cut"][name] = self.reader.read(table, name).values
        for name in spec.covariates:
            columns["covariate"][name] = self.levels.covariate(table, name, self.reader)
        for use, column in (("cluster", spec.design.cluster), ("stratum", spec.design.strata)):
            if column:
                columns[use][column] = sampling.read_groups(table, column, use)
        # Exposure accrues with follow-up, so before the outcomes it may be absent or unfit.
        name = spec.exposure_column or ""
        if name in table.positions and not columns["locked_exposure"]:
            with suppress(InputError):
                exposure = forecasts.read_exposure(quiet := table.quiet(), self.reader, name).values
                if not (quiet.log.problems or np.isnan(exposure).any()):
                    columns["exposure"][name] = exposure

    def _keep(self, kept: Mask) -> None:
        if not kept.all():
            self.exclusions.check_rows_left(self.table, int(kept.sum()))
            self.table = self.table.where(kept)
            self.columns.take(kept)
            if self.ids is not None:
                self.ids = simplest(select(self.ids, kept))
                self._sort_ids()

    def _values(self) -> dict[tuple[str, Target], Floats]:
        spec, exposure = self.spec, self.columns.only("locked_exposure")
        values = {
            key: self.columns["forecast"][name] for key, name in spec.forecast_columns.items()
        }
        if exposure is not None and forecasts.are_totals(spec):
            for (model, target), total in values.items():
                if model not in (REFERENCE, *spec.scores):
                    values[model, target] = quotient(total, exposure)
        return values

    def order(self, tie_breakers: Sequence[NDArray[Any]] = ()) -> Rows | slice:
        """The canonical order of the rows."""
        if self.ids is not None:
            return slice(None) if self._id_order is None else self._id_order
        return self.columns.content_order(self.table.size, tie_breakers)

    def finish(self, order: Rows | slice) -> Predictions:
        """Put the columns in this order, and hand them on. Call it once."""
        spec, ids, id_digest = self.spec, None, {}
        if self.ids is not None:
            ids = take(self.ids, order)
            id_digest = {str(spec.data.id): canonical.digest(canonical.id_parts(ids))}
            ids = ids[: self.table.size // self.imputations] if spec.periods else None
        self.ids, deriving = None, self.deriving
        pa.default_memory_pool().release_unused()
        self.columns.take(order)
        received, excluded = case_count(self.received), dict(self.exclusions.counts)
        accounting = Accounting(
            received,
            excluded,
            self.table.size,
            notes=self._notes,
            unused_values=self._unused_values,
            missing=self._missing,
            reconciled=tuple(deriving.reconciled if deriving else ()),
            differing_rows=tuple(deriving.differing_rows if deriving else ()),
            variable_labels=self.table.variable_labels,
        )
        header = set(map(fold, self.table.raw.header))
        clusters, strata = self.columns.only("cluster"), self.columns.only("stratum")
        return Predictions(
            values=self._values(),
            labels={name: in_interval_order(it) for name, it in self.columns["label"].items()},
            numbers=self.columns["cut"],
            exposure=self.columns.only("locked_exposure" if locked_exposure(spec) else "exposure"),
            covariates=self.columns["covariate"],
            clusters=None if clusters is None else sampling.nested(clusters, strata),
            strata=strata,
            imputations=self.imputations,
            ids=ids,
            digests=self.columns.digests(self.table.size, id_digest),
            outcomes_in_file=any(fold(name) in header for name in spec.outcome.columns),
            accounting=accounting.of_one(self.imputations),
        )
