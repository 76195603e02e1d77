"""The side of the data that is known before any outcome. Nothing here reads an outcome column."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reporter.data.arrays import ArrowColumn, Floats, Mask, Rows, from_numpy, select, take
from reporter.data.cohort import canonical, forecasts, sampling, totals
from reporter.data.cohort.checked import Accounting, Predictions
from reporter.data.cohort.exclusions import NO_EXPOSURE, Exclusions, screen
from reporter.data.cohort.forecasts import locked_exposure
from reporter.data.cohort.missing_values import count_missing, unimputed_copy
from reporter.data.factor import MISSING_LEVEL, Factor
from reporter.data.parsing.ids import check_ids, read_ids, simplest, sorting
from reporter.data.parsing.levels import LevelReader, in_interval_order
from reporter.data.parsing.numbers import NumberReader, quotient
from reporter.data.parsing.selection import Selection
from reporter.errors import InputError
from reporter.spec.base import MAX_BINS, MAX_LEVELS, fold
from reporter.spec.model import REFERENCE, Spec
from reporter.spec.outcome import Target

if TYPE_CHECKING:
    from reporter.data.equations.deriving import Deriving

# What a column is read for, in the order in which a digest takes them.
_HASHED_USES = ("forecast", "cut", "label", "covariate", "cluster", "locked_exposure", "stratum")
_INPUT_USES = ("input", "input_levels")  # these are hashed in place of what is derived from them
_ONE_IN_EACH = "Keep one row for each id in each imputation"
_IF_REPEATED = (
    "Keep one row for each id. If a subject has several rows, name this column in "
    "'design.cluster' instead; if the rows are stacked imputations, add 'design.imputation'"
)


def numeric_columns(spec: Spec) -> list[str]:
    ranged = [r.column for r in spec.eligibility if (r.at_least, r.at_most) != (None, None)]
    names = [*spec.forecast_columns.values(), locked_exposure(spec), *spec.cut_columns, *ranged]
    names += spec.equations.numeric_inputs if spec.derive else []
    return list(dict.fromkeys(filter(None, names)))


def blind_columns(spec: Spec) -> list[str]:
    """The file's columns that are read before any outcome."""
    inputs = [*spec.equations.inputs.values(), *spec.reconcile.values()] if spec.derive else []
    return [n for n in dict.fromkeys([*_used_columns(spec), *inputs]) if not spec.is_derived(n)]


def _used_columns(spec: Spec) -> list[str]:
    rules = [rule.column for rule in spec.eligibility]
    names = [spec.data.id, *numeric_columns(spec), *spec.label_columns, *rules]
    names += [spec.design.cluster, spec.design.strata, spec.design.imputation]
    names += [*spec.covariates, *spec.describe]
    return list(dict.fromkeys(filter(None, names)))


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
        self.received = sampling.imputed_copies(table, spec, blind_columns(spec))
        self.unimputed = unimputed_copy(table, self.received)
        self.deriving = self._start_deriving() if spec.derive else None
        grades = dict.fromkeys(spec.grade_columns.values(), spec.bins.order or ())
        self.levels = LevelReader(self.received, ordered=grades)
        faulty = self.deriving.faulty if self.deriving else {}
        self.table, self._unused_values = screen(self.levels, self.reader, self.exclusions, faulty)
        self.table.check_calculated(blind_columns(spec))
        self.exclusions.check_rows_left(self.table, self.table.size)
        self._columns: dict[str, dict[str, Any]] = defaultdict(dict)  # by use, and then by name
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

    def only(self, use: str) -> NDArray[Any] | None:
        """The column for a use that has at most one."""
        return next(iter(self._columns[use].values()), None)

    def _start_deriving(self) -> "Deriving":
        from reporter.data.equations.deriving import Deriving

        deriving = Deriving(self.spec, self.received, self.reader, _used_columns(self.spec))
        self.received = deriving.received
        return deriving

    def _finish_deriving(self, deriving: "Deriving") -> None:
        self.table = deriving.finish(self.table)
        self._columns["input"], self._columns["input_levels"] = deriving.numbers, deriving.factors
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
            keys = from_numpy(sampling.stacked_ids(keys, self.table.imputation))
        self._id_order = sorting(keys)
        return keys

    def check_design(self, kept: Mask) -> int:
        """Check that the `kept` rows fill their strata and each imputation, and count those."""
        if (strata := self.only("stratum")) is not None:
            clusters = self.only("cluster")
            own = None if clusters is None else clusters[kept]
            sampling.check_strata(self.table.where(kept), self.spec, strata[kept], own)
        if self.table.imputation is None:
            return 1
        return sampling.check_same_cases(self.table.where(kept), select(self.ids, kept))

    def _read_forecasts(self, models: Sequence[str]) -> None:
        spec, table, values, missing = self.spec, self.table, self._columns["forecast"], {}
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
            self._columns["locked_exposure"][locked] = exposure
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
        spec, table, columns = self.spec, self.table, self._columns
        for name in spec.label_columns:
            most = MAX_BINS if name in spec.grade_columns.values() else MAX_LEVELS
            columns["label"][name] = self.levels.read(table, name, most)
        columns["cut"] = {name: self.reader.read(table, name).values for name in spec.cut_columns}
        for name in spec.covariates:
            columns["covariate"][name] = self.levels.covariate(table, name, self.reader)
        for use, column in (("cluster", spec.design.cluster), ("stratum", spec.design.strata)):
            if column:
                columns[use][column] = sampling.read_groups(table, column, use)
        # Exposure accrues with follow-up, so before the outcomes it may be absent or unfit.
        if (name := spec.exposure_column or "") in table.positions and not columns[
            "locked_exposure"
        ]:
            with suppress(InputError):
                exposure = forecasts.read_exposure(quiet := table.quiet(), self.reader, name).values
                if not (quiet.log.problems or np.isnan(exposure).any()):
                    columns["exposure"][name] = exposure

    def _keep(self, kept: Mask) -> None:
        if not kept.all():
            self.exclusions.check_rows_left(self.table, int(kept.sum()))
            self.table = self.table.where(kept)
            self._take(kept)
            if self.ids is not None:
                self.ids = simplest(select(self.ids, kept))
                self._sort_ids()

    def _take(self, rows: NDArray[Any] | slice) -> None:
        """Replace the columns one at a time, to spare memory."""
        for columns in self._columns.values():
            for name, values in columns.items():
                columns[name] = values[rows]

    def _values(self) -> dict[tuple[str, Target], Floats]:
        spec, exposure = self.spec, self.only("locked_exposure")
        values = {
            key: self._columns["forecast"][name] for key, name in spec.forecast_columns.items()
        }
        for key, total in values.items():
            if (
                exposure is not None
                and forecasts.are_totals(spec)
                and key[0] not in (REFERENCE, *spec.scores)
            ):
                values[key] = quotient(total, exposure)
        return values

    def _content(
        self, uses: Sequence[str]
    ) -> tuple[list[tuple[str, Floats]], list[tuple[str, Factor]]]:
        """The hashed columns with their names: those of numbers, and those of levels."""
        named = [pair for use in uses for pair in self._columns[use].items()]
        named = [(name, values) for name, values in named if not self.spec.is_derived(name)]
        numbers = [(n, np.asarray(v, np.float64)) for n, v in named if not isinstance(v, Factor)]
        return numbers, [(name, values) for name, values in named if isinstance(values, Factor)]

    def order(self, tie_breakers: Sequence[NDArray[Any]] = ()) -> Rows | slice:
        """The canonical order of the rows."""
        if self.ids is not None:
            return slice(None) if self._id_order is None else self._id_order
        numbers, factors = self._content((*_HASHED_USES, *_INPUT_USES))
        named: list[tuple[str, NDArray[Any]]] = [*((n, f.codes) for n, f in factors), *numbers]
        columns = [column for _, column in sorted(named, key=lambda pair: fold(pair[0]))]
        key = canonical.mix(columns, self.table.size)
        return canonical.content_order(key, [*self._columns["exposure"].values(), *tie_breakers])

    def finish(self, order: Rows | slice) -> Predictions:
        """Put the columns in this order, and hand them on. Call it once."""
        spec, ids, id_digest = self.spec, None, {}
        if self.ids is not None:
            ids = take(self.ids, order)
            id_digest = {str(spec.data.id): canonical.digest(canonical.id_parts(ids))}
            ids = ids[: self.table.size // self.imputations] if spec.periods else None
        self.ids, deriving = None, self.deriving
        pa.default_memory_pool().release_unused()
        self._take(order)
        received, excluded = sampling.case_count(self.received), dict(self.exclusions.counts)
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
        clusters, strata = self.only("cluster"), self.only("stratum")
        return Predictions(
            values=self._values(),
            labels={name: in_interval_order(it) for name, it in self._columns["label"].items()},
            numbers=self._columns["cut"],
            exposure=self.only("locked_exposure" if locked_exposure(spec) else "exposure"),
            covariates=self._columns["covariate"],
            clusters=None if clusters is None else sampling.nested(clusters, strata),
            strata=strata,
            imputations=self.imputations,
            ids=ids,
            digests=self._digests(id_digest),
            outcomes_in_file=any(fold(name) in header for name in spec.outcome.columns),
            accounting=accounting.of_one(self.imputations),
        )

    def _digests(self, id_digest: dict[str, str]) -> dict[str, str]:
        """Hash each column. One that serves several purposes has one digest of them all."""
        parts = self._parts(_HASHED_USES)
        inputs = {name: canonical.digest(own) for name, own in self._parts(_INPUT_USES).items()}
        for known in (id_digest, inputs):
            for name in known.keys() & parts.keys():
                parts[name].append([known[name]])
        # A derived column is known by its inputs, since machines differ in the last bit of exp.
        spec = self.spec
        for name in filter(
            spec.is_derived, {n for use in _HASHED_USES for n in self._columns[use]}
        ):
            scale = spec.data.risks if name in self._columns["forecast"] else ""
            behind = sorted(inputs[each] for each in spec.equations.inputs_of([name]))
            parts[name] = [[*behind, scale, str(self.table.size)]]
        own = inputs | {name: canonical.digest(parts[name]) for name in parts}
        return id_digest | dict(sorted(own.items()))

    def _parts(self, uses: Sequence[str]) -> dict[str, list[canonical.DigestPart]]:
        parts: dict[str, list[canonical.DigestPart]] = defaultdict(list)
        numbers, factors = self._content(uses)
        for name, values in numbers:
            parts[name].append(values)
        for name, factor in factors:
            parts[name] += canonical.factor_parts(factor)
        return parts
