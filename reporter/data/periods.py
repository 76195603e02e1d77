"""Data that hold several periods, read one period at a time."""

from dataclasses import replace
from functools import cached_property
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from reporter.data.arrays import ArrowColumn
from reporter.data.cohort.blind_columns import numeric_columns
from reporter.data.cohort.totals import without_totals
from reporter.data.factor import Factor
from reporter.data.formats.opening import Source, Wanted, name_of, open_raw_table, plain_errors
from reporter.data.formats.stored_values import as_text
from reporter.data.formats.unpack import USUAL_ENCODINGS
from reporter.data.parsing.ids import find, read_ids
from reporter.data.parsing.numbers import NumberReader
from reporter.data.parsing.periods import Place, in_time_order, read_periods
from reporter.data.parsing.selection import Selection, select_columns
from reporter.errors import InputError
from reporter.spec.base import MAX_PERIODS, fold
from reporter.spec.model import Spec


class PeriodTables:
    """The rows of each period. One file is open at a time, so memory follows the largest."""

    def __init__(self, spec: Spec, sources: list[Source], wanted: Wanted) -> None:
        assert spec.periods is not None
        self._spec, self._sources, self._role = spec, sources, wanted.role
        self.column = spec.periods.column
        self._wanted = replace(wanted, identifying=[*wanted.identifying, self.column])
        self._open: tuple[int, Selection, Factor] | None = None
        self._homes: dict[Place, tuple[str, int]] = {}
        for number in range(len(sources)):
            self._index(number)
        if len(self._homes) > MAX_PERIODS:
            raise InputError(f"There are {len(self._homes):,} periods; the limit is {MAX_PERIODS}.")
        places = {name: place for place, (name, _) in self._homes.items()}
        self.places = {name: places[name] for name in in_time_order(places, spec.data.dates)}

    def __getstate__(self) -> dict[str, object]:
        """A copy opens files for itself."""
        return vars(self) | {"_open": None}

    def _read(self, number: int, wanted: Wanted) -> tuple[Selection, Factor, list[Place]]:
        spec, source = self._spec, self._sources[number]
        with plain_errors(name_of(source, self._role)):
            table = select_columns(source, wanted, spec)
            numbers = [name for name in numeric_columns(spec) if name in table.positions]
            table = without_totals(table, spec, NumberReader(spec.data.decimal, numbers), ())
            return table, *read_periods(table, self.column, spec.data.dates)

    def _index(self, number: int) -> None:
        wanted = self._wanted
        if len(self._sources) > 1:
            keys = [*filter(None, [self._spec.data.id]), self.column]
            others = [*wanted.identifying, *wanted.optional, *wanted.unread]
            wanted = Wanted(keys, unread=others, role=self._role)
        table, factor, places = self._read(number, wanted)
        if wanted is self._wanted:
            self._open = number, table, factor
        for name, place in zip(factor.levels, places, strict=True):
            if (home := self._homes.setdefault(place, (name, number))) != (name, number):
                other = name_of(self._sources[home[1]], self._role)
                raise InputError(
                    f"{table.raw.name}: the period '{name}' is also in {other}, as '{home[0]}'. "
                    "Keep each period in one file, under one spelling."
                )

    def rows(self, place: Place) -> Selection | None:
        if place not in self._homes:
            return None
        name, number = self._homes[place]
        if not self._open or self._open[0] != number:
            self._open = None  # so that two files are never held together
            self._open = number, *self._read(number, self._wanted)[:2]
        _, table, factor = self._open
        own = table.where(factor.codes == factor.levels.index(name)).quiet()
        if len(factor.levels) > 1 and own.rows is not None:
            raw, rows = own.raw.narrowed(own.rows)
            own = replace(own, raw=raw, rows=rows)
        own.log.notes.extend(table.log.notes)
        return own


class OutcomesById:
    """One file of outcomes for all periods, which has no column for them."""

    def __init__(self, spec: Spec, source: Source, wanted: Wanted, data: PeriodTables) -> None:
        self._spec, self._source, self._wanted, self._data = spec, source, wanted, data
        ids = pa.chunked_array([as_text(self._ids_in(place)) for place in data.places.values()])
        if len(pc.unique(ids)) < len(ids):
            raise InputError(
                f"{name_of(source, 'outcomes')}: no column is called '{data.column}'. Add it: "
                "some ids are in several periods, so an id alone does not tell whose outcome it is."
            )

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_table"}

    def _ids_in(self, place: Place) -> ArrowColumn:
        rows = cast(Selection, self._data.rows(place))
        return pc.unique(read_ids(rows, str(self._spec.data.id)))

    @cached_property
    def _table(self) -> tuple[Selection, ArrowColumn]:
        with plain_errors(name_of(self._source, "outcomes")):
            table = select_columns(self._source, self._wanted, self._spec)
            return table, read_ids(table.quiet(), str(self._spec.data.id))

    def rows(self, place: Place) -> Selection | None:
        table, ids = self._table
        own = table.where(find(ids, self._ids_in(place)) >= 0)
        return own if own.size else None


def open_outcomes(
    spec: Spec, sources: list[Source], wanted: Wanted, data: PeriodTables
) -> PeriodTables | OutcomesById:
    if len(sources) == 1:
        with plain_errors(name_of(sources[0], "outcomes")):
            header = open_raw_table(sources[0], wanted, spec.data, USUAL_ENCODINGS).header
        if fold(data.column) not in map(fold, header):
            return OutcomesById(spec, sources[0], wanted, data)
    return PeriodTables(spec, sources, wanted)
