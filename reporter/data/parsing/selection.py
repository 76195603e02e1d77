"""Some rows of a raw table, with columns under the spec's names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reporter.data.arrays import ArrowColumn, Mask, Rows, take
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.stored_values import as_text, is_readable
from reporter.data.parsing.label_rules import LabelRules
from reporter.data.reading_log import SHOWN, ReadingLog, describe, printable
from reporter.errors import InputError


@dataclass(frozen=True)
class Selection:
    raw: RawTable
    positions: dict[str, int]
    size: int
    id: str | None
    log: ReadingLog
    rules: LabelRules
    rows: Rows | None = None  # of the raw table; None for all of them
    suspects: tuple[str, ...] = ()  # columns that the spec does not name, but perhaps should
    imputation: Rows | None = None  # of each row; one row of the file may stand in several

    @property
    def raw_rows(self) -> Rows:
        return np.arange(self.size) if self.rows is None else self.rows

    def column(self, name: str) -> ArrowColumn:
        return self._selected(name, self.raw.column(self.positions[name]))

    def labels(self, name: str) -> ArrowColumn:
        """The column as ids or levels."""
        return self._selected(name, self.rules.column(self.raw, self.positions[name]))

    def codes(self, name: str) -> ArrowColumn:
        return self._selected(name, self.raw.labels(self.positions[name]))

    def dates(self, name: str) -> ArrowColumn:
        return self._selected(name, self.raw.dates(self.positions[name]))

    def shown_as_percent(self, name: str) -> Mask | None:
        shown = self.raw.shown_as_percent(self.positions[name])
        return shown if shown is None or self.rows is None else shown[self.rows]

    def check_calculated(self, names: Iterable[str]) -> None:
        """Stops at once, as every other check would be of values that are not real."""
        quiet = self.quiet()
        for name in names:
            if name in self.positions and len(rows := self.raw.uncalculated(self.positions[name])):
                quiet.refuse_rows(
                    np.isin(self.raw_rows, rows),
                    f"'{name}' has a formula that was never calculated",
                    "Open the workbook in a spreadsheet, recalculate it and save it",
                )
        quiet.log.raise_problems()

    def _selected(self, name: str, column: ArrowColumn) -> ArrowColumn:
        if not is_readable(column.type):
            raise InputError(
                f"{self.raw.name}: '{name}' is stored as {column.type}. "
                "Store it as numbers, text or dates."
            )
        return column if self.rows is None else take(column, self.rows)

    def at(self, rows: Rows) -> Self:
        imputation = None if self.imputation is None else self.imputation[rows]
        raw_rows = rows if self.rows is None else self.rows[rows]
        return replace(self, size=len(rows), rows=raw_rows, imputation=imputation)

    def where(self, kept: Mask) -> Self:
        return self if kept.all() else self.at(np.flatnonzero(kept))

    def quiet(self) -> Self:
        """The same rows, with their problems and notes kept apart."""
        return replace(self, log=ReadingLog())

    def texts(self, name: str) -> list[str]:
        return [text or "" for text in as_text(self.labels(name)).to_pylist()]

    def note(self, sentence: str) -> None:
        self.log.notes.append(sentence)

    def refuse(self, message: str) -> None:
        self.log.problems.append(f"{self.raw.name}: {message}.")

    def refuse_rows(self, faulty: Mask, cause: str, remedy: str, *shown: str) -> None:
        """Record a problem if any row is faulty, quoting the cells of the `shown` columns."""
        if faulty.any():
            rows = np.flatnonzero(faulty)
            examples = self.at(rows[:SHOWN])._examples(shown)
            problem = describe(self.raw.name, cause, len(rows), remedy, examples)
            self.log.problems.append(problem)

    def _examples(self, shown: Sequence[str]) -> list[str]:
        ids = self.texts(self.id) if self.id else [""] * self.size
        examples, cells = [], [self.texts(name) for name in shown]
        for place, key, *values in zip(self.raw.places(self.raw_rows), ids, *cells, strict=True):
            row = f"{place} (id {printable(key.strip())})" if key.strip() else place
            quoted = ", ".join(f"'{printable(value)}'" for value in values)
            examples.append(f"{row}: {quoted}" if quoted else row)
        return examples
