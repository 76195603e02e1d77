"""Derived columns of a table, which every reader then sees as if the file held them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from reporter.data.arrays import ArrowColumn, Mask, Rows, from_numpy, from_texts
from reporter.data.equations.evaluating import evaluate, void
from reporter.data.factor import Covariate, Factor
from reporter.data.formats.raw_table import RawTable
from reporter.data.formats.stored_values import as_text
from reporter.data.parsing.levels import LevelReader
from reporter.data.parsing.numbers import NumberReader, Numbers, to_digits
from reporter.data.parsing.selection import Selection
from reporter.spec.base import MISSING_LEVEL, fold
from reporter.spec.expressions import Kind, Node
from reporter.spec.model import Spec

MAX_INPUT_LEVELS = 10_000
# Machines differ in the last bits of exp and log, which must not break a tie or change a bin.
DIGITS = 12
_MOST_SHOWN = 6


class _Extended(RawTable):
    """A raw table with further columns, at positions past its header."""

    def __init__(self, raw: RawTable, added: Sequence[ArrowColumn]) -> None:
        super().__init__(raw.name, raw.header)
        self.size, self.decimal_marks = raw.size, raw.decimal_marks
        self.file, self._added = raw, dict(enumerate(added, len(raw.header)))

    def column(self, position: int) -> ArrowColumn:
        return self._added[position] if position in self._added else self.file.column(position)

    def labels(self, position: int) -> ArrowColumn:
        return self._added[position] if position in self._added else self.file.labels(position)

    def dates(self, position: int) -> ArrowColumn:
        return self.file.dates(position)

    def shown_as_percent(self, position: int) -> Mask | None:
        own = position in self._added
        return super().shown_as_percent(position) if own else self.file.shown_as_percent(position)

    def uncalculated(self, position: int) -> Rows:
        own = position in self._added
        return super().uncalculated(position) if own else self.file.uncalculated(position)

    def places(self, rows: Rows) -> list[str]:
        return self.file.places(rows)

    def words(self, row: int, positions: Sequence[int]) -> list[str]:
        return self.file.words(row, [at for at in positions if at not in self._added])


class FileInputs:
    """The columns that the equations read, each read once."""

    def __init__(self, spec: Spec, table: Selection, received: Selection, reader: NumberReader):
        self.table, self.size, self.reader, self._spec = table, table.size, reader, spec
        self.numbers: dict[str, Numbers] = {}
        self.factors: dict[str, Factor] = {}
        self._void: dict[str, Mask] = {}
        # As for a grade, NA is no value unless the spec itself names it.
        named = defaultdict(list)
        for tree in spec.equations.trees.values():
            for column, text in tree.texts():
                named[fold(column)].append(text)
        listed = {name: named[key] for key, name in spec.equations.inputs.items()}
        self.levels = LevelReader(received, ordered=listed)

    def read(self, name: str, kind: Kind) -> tuple[Covariate, Mask]:
        if kind == "either":
            is_number = name in self._spec.equations.numeric_inputs
            kind = "number" if is_number or self.levels.holds_numbers(self.table, name) else "text"
        if kind == "text":
            if name not in self.factors:
                self.factors[name] = self.levels.read(self.table, name, MAX_INPUT_LEVELS)
                self._void[name] = void(self.factors[name])
            return self.factors[name], self._void[name]
        if name not in self.numbers:
            self.numbers[name] = numbers_or_flags(self.table, name, self.reader)
        return self.numbers[name].values, self.numbers[name].missing

    def levels_like(self, name: str, levels: Sequence[str]) -> Factor:
        """Read a column that is not an input, and that may hold these levels."""
        return replace(self.levels, ordered={name: levels}).read(self.table, name, MAX_INPUT_LEVELS)

    def missing(self, name: str) -> Mask:
        return self.read(name, "text" if name in self.factors else "either")[1]


def numbers_or_flags(table: Selection, name: str, reader: NumberReader) -> Numbers:
    """Read numbers, of which true is 1 and false is 0."""
    numbers = reader.read(quiet := table.quiet(), name)
    if not quiet.log.problems:
        table.log.notes += quiet.log.notes
        return numbers
    texts = as_text(table.column(name))
    for word, digit in (("true", "1"), ("false", "0")):
        texts = pc.replace_substring_regex(texts, rf"(?i)^\s*{word}\s*$", digit)
    return reader.read(table, name, texts)


class Derivation:
    """The derived columns among some `names`, worked out for the rows of a table."""

    def __init__(self, spec: Spec, inputs: FileInputs, names: Iterable[str]) -> None:
        self.spec, self.inputs = spec, inputs
        self._names = {name: own for name in names if (own := spec.equations.named(name))}
        self._derived = evaluate(spec.equations, self._names, inputs)
        for name in inputs.table.raw.header:
            if own := spec.equations.named(name):
                fault = f"{inputs.table.raw.name} also has a column of this name. Choose another"
                raise spec.error(fault, "derive", own)

    def extended(self, names: Iterable[str]) -> Selection:
        """The table with the derived columns among these."""
        table, own = self.inputs.table, {n: self._names[n] for n in names if n in self._names}
        places = {name: at for at, name in enumerate(dict.fromkeys(own.values()))}
        raw = table.raw.file if isinstance(table.raw, _Extended) else table.raw
        positions = {name: at for name, at in table.positions.items() if at < len(raw.header)}
        positions |= {name: len(raw.header) + places[derived] for name, derived in own.items()}
        return replace(
            table, raw=_Extended(raw, list(map(self._stored, places))), positions=positions
        )

    def values(self, name: str) -> Covariate:
        values = self._derived[str(self.spec.equations.named(name))].values
        return values if isinstance(values, Factor) else to_digits(values, DIGITS)

    def _stored(self, name: str) -> ArrowColumn:
        """A column with a cell for every row of the file, of which the table's are filled."""
        values, rows = self.values(name), self.inputs.table.rows
        cells = values.codes if isinstance(values, Factor) else values
        if rows is not None:
            cells, own = np.zeros(rows.max() + 1, cells.dtype), cells
            cells[rows] = own
        if not isinstance(values, Factor):
            return from_numpy(cells)
        texts = ["" if level == MISSING_LEVEL else level for level in values.levels]
        return from_texts(texts).take(from_numpy(cells))

    def missing(self, name: str) -> Mask:
        """The rows in which an input or a derived column has no value."""
        if name in self._names:
            return void(self._derived[self._names[name]].values)
        return self.inputs.missing(self.spec.equations.input_named(name))

    def faulty(self) -> dict[str, Mask]:
        return {name: self._derived[own].faulty for name, own in self._names.items()}

    def traced(self, missing: dict[str, Mask]) -> dict[str, Mask]:
        """Given where some columns are missing, say which of the file's columns are to blame."""
        traced: dict[str, Mask] = {}
        for name, rows in missing.items():
            own = self._derived[self._names[name]].lacking if name in self._names else {name: rows}
            traced |= {source: lack | traced.get(source, False) for source, lack in own.items()}
        return traced

    def refuse_faults(self) -> None:
        """Refuse each row at the first equation that fails for it."""
        table = self.inputs.table
        table.log.raise_problems()  # a cell that cannot be read is no fault of an equation
        refused = np.zeros(table.size, np.bool_)
        for name, derived in self._derived.items():
            for subject, rows in derived.unlisted:
                cause = f"a lookup in '{name}' lacks the key"
                remedy = "Add the key, correct the data, or leave such rows out by eligibility"
                table.refuse_rows(rows & ~refused, cause, remedy, *self._shown(subject))
                refused |= rows
            rows, shown = derived.faulty & ~refused, self._shown(self.spec.equations.trees[name])
            remedy = "Correct the data, guard it with where(), or leave them out by eligibility"
            remedy += f". The cells shown are {', '.join(shown)}" if shown else ""
            table.refuse_rows(rows, f"'{name}' is infinite or undefined", remedy, *shown)
            refused |= rows
        table.log.raise_problems()

    def _shown(self, node: Node) -> list[str]:
        return self.spec.equations.inputs_of(c.given for c in node.columns())[:_MOST_SHOWN]

    def unused_texts(self) -> Iterator[tuple[str, str]]:
        """Yield each column, with a text that it is compared with and that no row received has."""
        equations, levels = self.spec.equations, self.inputs.levels
        for name, derived in self._derived.items():
            for subject, text in derived.unused:
                if subject.does != "column":
                    yield name, text
                elif own := equations.named(subject.given):
                    yield own, text
                else:
                    column = equations.input_named(subject.given)
                    if not levels.match(levels.received, column, [text])[0].any():
                        yield column, text
