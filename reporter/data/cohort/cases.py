"""The side of the data that is known before any outcome. Nothing here reads an outcome column."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reporter.data.arrays import ArrowColumn, Floats, Mask, Rows, from_numpy, select, take
from reporter.data.cohort import canonical
from reporter.data.cohort.checked import Accounting, Predictions
from reporter.data.cohort.eligibility import Screening
from reporter.data.cohort.exclusions import NO_EXPOSURE, NO_PREDICTION, Exclusions
from reporter.data.cohort.forecasts import (
    check_edges,
    check_sums,
    divisor_column,
    read_exposure,
    read_forecast,
)
from reporter.data.cohort.imputations import (
    case_count,
    check_same_cases,
    imputed_copies,
    stacked_ids,
)
from reporter.data.cohort.sampling import read_clusters
from reporter.data.cohort.totals import (
    check_exposure_total,
    check_labelled_ids,
    check_row_total,
    check_unlabelled_totals,
    without_totals,
)
from reporter.data.factor import MISSING_LEVEL, Covariate, Factor
from reporter.data.parsing.covariates import read_covariate
from reporter.data.parsing.ids import check_ids, read_ids, simplest, sorting
from reporter.data.parsing.levels import LevelReader, in_interval_order
from reporter.data.parsing.numbers import NumberReader, quotient
from reporter.data.parsing.selection import Selection
from reporter.errors import InputError
from reporter.spec.base import MAX_BINS, MAX_LEVELS, fold
from reporter.spec.model import REFERENCE, Spec
from reporter.spec.outcome import Target

_ONE_IN_EACH = "Keep one row for each id in each imputation"
_IF_REPEATED = (
    "Keep one row for each id. If a subject has several rows, name this column in "
    "'design.cluster' instead; if the rows are stacked imputations, add 'design.imputation'"
)


def numeric_columns(spec: Spec) -> list[str]:
    ranged = [r.column for r in spec.eligibility if (r.at_least, r.at_most) != (None, None)]
    names = [
        *spec.forecast_columns.values(),
        divisor_column(spec),
        *spec.cut_columns,
        *ranged,
    ]
    return list(dict.fromkeys(filter(None, names)))


def blind_columns(spec: Spec) -> list[str]:
    rules = [rule.column for rule in spec.eligibility]
    names = [spec.data.id, *numeric_columns(spec), *spec.label_columns, *rules]
    names += [spec.design.cluster, spec.design.imputation, *spec.covariates, *spec.describe]
    return list(dict.fromkeys(filter(None, names)))


class Cases:
    """The rows that have predictions, checked but still in the order of the file."""

    def __init__(self, spec: Spec, table: Selection) -> None:
        self.spec = spec
        self.reader = NumberReader(spec.data.decimal, numeric_columns(spec))
        self.exclusions = Exclusions(spec)
        self._models = list(dict.fromkeys(spec.forecast_columns.values()))
        table = without_totals(table, spec, self.reader, self._models)
        check_row_total(table, spec)
        self.received = imputed_copies(table, spec, blind_columns(spec))
        grades = dict.fromkeys(spec.grade_columns.values(), spec.bins.order or ())
        self._levels = LevelReader(self.received, ordered=grades)
        screening = Screening(self._levels, self.reader, self.exclusions)
        self.table, self._unused_values = screening.eligible, screening.unused_values
        self.table.check_calculated(blind_columns(spec))
        self.exclusions.check_rows_left(self.table, self.table.size)
        self.ids: ArrowColumn | None = None
        self._id_order: Rows | None = None
        self._forecasts: dict[str, Floats] = {}
        self.divisor: Floats | None = None
        self._read_ids()
        self._read_forecasts()
        self._labels = {name: self._read_labels(name) for name in spec.label_columns}
        self._numbers = {n: self.reader.read(self.table, n).values for n in spec.cut_columns}
        self._covariates = {n: self.covariate(self.table, n) for n in spec.covariates}
        cluster = spec.design.cluster
        self._clusters = read_clusters(self.table, cluster) if cluster else None
        self._exposure = self._projected_exposure()
        self.imputations = self.check_imputations(np.ones(self.table.size, np.bool_))
        self._notes = table.log.stated()

    def _read_ids(self) -> None:
        if name := self.spec.data.id:
            self.ids = read_ids(self.table, name)
            remedy, keys = _IF_REPEATED, self._sort_ids()
            if self.spec.design.imputation:
                remedy = _ONE_IN_EACH
                check_ids(self.table, name, self.ids, None)
            check_ids(self.table, name, keys, self._id_order, remedy)
            check_labelled_ids(self.table, name, self.ids)

    def _sort_ids(self) -> ArrowColumn:
        """Find the order of the ids, and return the keys by which they were sorted."""
        keys = self.ids
        if self.table.imputation is not None:
            keys = from_numpy(stacked_ids(keys, self.table.imputation))
        self._id_order = sorting(keys)
        return keys

    def check_imputations(self, kept: Mask) -> int:
        """Check that the `kept` rows are the same cases in each imputation, and count these."""
        if self.table.imputation is None:
            return 1
        return check_same_cases(self.table.where(kept), select(self.ids, kept))

    def covariate(self, table: Selection, name: str) -> Covariate:
        return read_covariate(table, name, self.reader, self._levels)

    def categories(self, table: Selection, name: str) -> Factor:
        return in_interval_order(self._levels.read(table, name))

    def _read_forecasts(self) -> None:
        spec, table = self.spec, self.table
        missing = {}
        for name in self._models:
            numbers = read_forecast(table, spec, self.reader, name)
            self._forecasts[name], missing[name] = numbers.values, numbers.missing
        check_sums(table, spec, self._forecasts)
        check_unlabelled_totals(table, list(self._forecasts.values()))
        for grades in dict.fromkeys(spec.grade_columns.values()):
            missing[grades] = missing.get(grades, False) | self._check_grades(grades)
        self._keep(self.exclusions.complete(table, NO_PREDICTION, missing))
        if divisor := divisor_column(spec):
            self._read_divisor(divisor)
        if spec.bins.edges:
            check_edges(self.table, spec, self._values())

    def _read_divisor(self, name: str) -> None:
        check_exposure_total(self.received, self.spec, self.reader, name)
        exposure = read_exposure(self.table, self.reader, name)
        self.divisor = exposure.values
        self._keep(self.exclusions.complete(self.table, NO_EXPOSURE, {name: exposure.missing}))
        self.table.note("Predicted totals were divided by the exposure.")

    def _check_grades(self, name: str) -> Mask:
        """Refuse grades that the spec does not list, and return the rows that have none."""
        order = self.spec.bins.order
        if order and not self.spec.periods:  # a period may bring a new one
            unlisted = ~self._levels.match(self.table, name, [*order, MISSING_LEVEL])[0]
            cause = f"the grade '{name}' is not one of 'bins.order'"
            self.table.refuse_rows(unlisted, cause, "Add it there, or correct it", name)
        return self._levels.match(self.table, name, [MISSING_LEVEL])[0]

    def _keep(self, kept: Mask) -> None:
        if kept.all():
            return
        self.exclusions.check_rows_left(self.table, int(kept.sum()))
        self.table = self.table.where(kept)
        for name, values in self._forecasts.items():
            self._forecasts[name] = values[kept]
        if self.divisor is not None:
            self.divisor = self.divisor[kept]
        if self.ids is not None:
            self.ids = simplest(select(self.ids, kept))
            self._sort_ids()

    def _values(self) -> dict[tuple[str, Target], Floats]:
        columns = self.spec.forecast_columns
        values = {key: self._forecasts[name] for key, name in columns.items()}
        for key, totals in values.items():
            if self.divisor is not None and key[0] not in (REFERENCE, *self.spec.scores):
                values[key] = quotient(totals, self.divisor)
        return values

    def _read_labels(self, name: str) -> Factor:
        most = MAX_BINS if name in self.spec.grade_columns.values() else MAX_LEVELS
        return self._levels.read(self.table, name, most)

    def _projected_exposure(self) -> Floats | None:
        """Exposure accrues with follow-up, so before the outcomes it may be absent or unfit."""
        name = self.spec.exposure_column
        if self.divisor is not None or name is None or name not in self.table.positions:
            return self.divisor
        with suppress(InputError):
            quiet = self.table.quiet()
            exposure = read_exposure(quiet, self.reader, name).values
            if not (quiet.log.problems or np.isnan(exposure).any()):
                return exposure
        return None

    def _categorical_content(self) -> list[tuple[str, Factor]]:
        covariates = [(n, v) for n, v in self._covariates.items() if isinstance(v, Factor)]
        return [*self._labels.items(), *covariates]

    def _numeric_content(self) -> list[tuple[str, Floats]]:
        content = [*self._forecasts.items(), *self._numbers.items()]
        content += [(n, v) for n, v in self._covariates.items() if not isinstance(v, Factor)]
        if self._clusters is not None:
            content.append((str(self.spec.design.cluster), self._clusters.astype(np.float64)))
        if self.divisor is not None:
            content.append((str(divisor_column(self.spec)), self.divisor))
        return content

    def order(self, tie_breakers: Sequence[NDArray[Any]] = ()) -> Rows | None:
        """The canonical order; None if the rows stand in it already."""
        if self.ids is not None:
            return self._id_order
        codes = [(name, factor.codes) for name, factor in self._categorical_content()]
        named: list[tuple[str, NDArray[Any]]] = [*codes, *self._numeric_content()]
        columns = [column for _, column in sorted(named, key=lambda pair: fold(pair[0]))]
        exposure = [] if self._exposure is None else [self._exposure]
        key = canonical.mix(columns, self.table.size)
        return canonical.content_order(key, [*exposure, *tie_breakers])

    def finish(self, order: Rows | None) -> Predictions:
        """Reorders the columns in place, one at a time, to spare memory. Call it once."""
        ids, id_digest = None, {}
        if self.ids is not None:
            ids = self.ids if order is None else take(self.ids, order)
            id_digest = {str(self.spec.data.id): canonical.digest(canonical.id_parts(ids))}
            ids = ids[: self.table.size // self.imputations] if self.spec.periods else None
        self.ids = None
        pa.default_memory_pool().release_unused()
        if order is not None:
            self._reorder(order)
        header = set(map(fold, self.table.raw.header))
        excluded = dict(self.exclusions.counts)
        return Predictions(
            values=self._values(),
            labels={name: in_interval_order(factor) for name, factor in self._labels.items()},
            numbers=self._numbers,
            exposure=self._exposure,
            covariates=self._covariates,
            clusters=self._clusters,
            imputations=self.imputations,
            ids=ids,
            digests=self._digests(id_digest),
            outcomes_in_file=any(fold(name) in header for name in self.spec.outcome.columns),
            accounting=Accounting(
                case_count(self.received),
                excluded,
                self.table.size,
                notes=self._notes,
                unused_values=self._unused_values,
            ).of_one(self.imputations),
        )

    def _reorder(self, order: Rows) -> None:
        every: list[dict[str, Any]] = [self._forecasts, self._numbers, self._labels]
        for columns in (*every, self._covariates):
            for name, values in columns.items():
                columns[name] = values[order]
        self._clusters = None if self._clusters is None else self._clusters[order]
        self.divisor = None if self.divisor is None else self.divisor[order]
        self._exposure = None if self._exposure is None else self._exposure[order]

    def _digests(self, id_digest: dict[str, str]) -> dict[str, str]:
        """A column that serves several purposes has one digest of them all."""
        parts: dict[str, list[canonical.DigestPart]] = defaultdict(list)
        for name, values in self._numeric_content():
            parts[name].append(values)
        for name, factor in self._categorical_content():
            parts[name] += canonical.factor_parts(factor)
        for name in id_digest.keys() & parts.keys():
            parts[name].append([id_digest[name]])
        return id_digest | {name: canonical.digest(parts[name]) for name in sorted(parts)}
