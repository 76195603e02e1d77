"""Every way in which a report divides the cases, and how those divisions are tied together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reporter.analysis.characteristics import as_levels, described_columns
from reporter.analysis.outcomes.kind import NO_EVENT
from reporter.analysis.privacy.complements import Identity
from reporter.analysis.rows import AnalysedRows
from reporter.data.cohort import Factor, Predictions
from reporter.protocol.bins import bin_codes
from reporter.protocol.groups import level_codes
from reporter.protocol.plan import Protocol
from reporter.spec.model import Spec
from reporter.spec.outcome import Target
from reporter.stats.arrays.vectors import Floats, Integers


class Division(NamedTuple):
    """Each row's cell. Cells are numbered across all divisions; 0 is the whole cohort."""

    codes: Integers
    cells: Integers


@dataclass
class Census:
    """The cases, by every division that a report makes of them.

    `fates` numbers the spec's events from 0, then: none, lost, and an unpredicted event.
    """

    spec: Spec
    fates: Integers
    subgroups: dict[str, Division]
    bins: dict[tuple[str, Target], Division]  # at the horizon that is reported in full
    described: dict[str, Division]
    predictions: Mapping[tuple[str, Target], Floats]
    exposure: Floats | None

    @classmethod
    def of(
        cls,
        spec: Spec,
        protocol: Protocol,
        fates: Integers,
        levels: dict[str, Integers],
        bins: Mapping[tuple[str, Target], Integers],
        described: Mapping[str, Factor],
        predictions: Mapping[tuple[str, Target], Floats],
        exposure: Floats | None,
    ) -> "Census":
        numbered = 1

        def division(codes: Integers, count: int) -> Division:
            nonlocal numbered
            numbered += count
            return Division(codes, np.arange(numbered - count, numbered))

        subgroups = {
            name: division(codes, len(protocol.levels[name])) for name, codes in levels.items()
        }
        graded: dict[str, Division] = {}  # one for each column, whatever the model and event
        by_bin = {}
        for key, codes in bins.items():
            column = spec.grade_column(key[0]) if protocol.grades_of(*key) else ""
            by_bin[key] = graded.get(column) or division(codes, protocol.bin_count(*key))
            graded |= {column: by_bin[key]} if column else {}

        def of_column(factor: Factor) -> Division:
            same = (d for d in subgroups.values() if len(d.cells) == len(factor.levels))
            found = next((d for d in same if np.array_equal(d.codes, factor.codes)), None)
            return found or division(factor.codes, len(factor.levels))

        columns = {name: of_column(factor) for name, factor in described.items()}
        return cls(spec, fates, subgroups, by_bin, columns, predictions, exposure)

    @property
    def fate_count(self) -> int:
        return len(self.spec.events) + 3

    def count(self, *axes: tuple[Integers, int]) -> Integers:
        """Count the cases by each of `axes` (codes and how many there are), and then by fate."""
        shape = (*(size for _, size in axes), self.fate_count)
        flat = np.ravel_multi_index((*(codes for codes, _ in axes), self.fates), shape)
        return np.bincount(flat, minlength=int(np.prod(shape))).reshape(shape)

    def cross(self, *divisions: Division) -> Integers:
        return self.count(*((division.codes, len(division.cells)) for division in divisions))

    @cached_property
    def divisions(self) -> list[Division]:
        every = (*self.subgroups.values(), *self.bins.values(), *self.described.values())
        distinct = {int(division.cells[0]): division for division in every}
        return list(distinct.values())

    @cached_property
    def ties(self) -> "Ties":
        counts = [self.count()[None], *map(self.cross, self.divisions)]
        identities = [Identity(d.cells, np.array([0])) for d in self.divisions]
        published, nested = sum(map(len, counts)), []
        # A reader may know how any two nest: a subgroup or a second model can follow the first.
        for first, second in combinations(self.divisions, 2):
            table = self.cross(first, second)
            found, pieces = _overlaps(first, second, table, sum(map(len, counts)))
            identities += found
            counts.append(pieces)
            if found:
                nested.append((first, second))
        return Ties(np.concatenate(counts), published, identities, nested)


class Ties(NamedTuple):
    counts: Integers  # by cell and fate
    published: int  # later cells are overlaps that the report implies without showing
    identities: list[Identity]
    nested: list[tuple[Division, Division]]


def _overlaps(
    first: Division, second: Division, table: Integers, next_cell: int
) -> tuple[list[Identity], Integers]:
    """Find what two divisions give away together, and count the overlaps that this implies."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows, columns = np.nonzero(table.sum(axis=-1))
    height, size = len(first.cells), len(first.cells) + len(second.cells)
    graph = coo_array((np.ones(len(rows)), (rows, columns + height)), (size, size))
    _, block = connected_components(graph, directed=False)
    identities, pieces = [], [np.zeros((0, table.shape[-1]), table.dtype)]
    filled = np.unique(block[rows])
    for label in filled:
        left, right = first.cells[block[:height] == label], second.cells[block[height:] == label]
        inside = block[rows] == label
        if len(filled) > 1:
            identities.append(Identity(left, right))
        # Without a cycle, as with two sets of cuts on one column, the margins give every overlap.
        if min(len(left), len(right)) > 1 and inside.sum() < len(left) + len(right):
            overlaps = next_cell + np.arange(inside.sum())
            identities += _margins(overlaps, first.cells[rows[inside]])
            identities += _margins(overlaps, second.cells[columns[inside]])
            pieces.append(table[rows[inside], columns[inside]])
            next_cell += len(overlaps)
    return identities, np.concatenate(pieces)


def _margins(overlaps: Integers, owners: Integers) -> Iterator[Identity]:
    return (Identity(overlaps[owners == cell], np.array([cell])) for cell in np.unique(owners))


def _in_full(spec: Spec) -> list[tuple[str, Target]]:
    return [key for key in spec.forecasts if key[1].horizon == spec.horizon]


def census_of_cohort(rows: AnalysedRows) -> Census:
    spec, bins = rows.spec, {key: rows.bins(*key) for key in _in_full(rows.spec)}
    described = {name: as_levels(each.analysed) for name, each in described_columns(rows)}
    fates = rows.kind.fates(rows, spec.horizon)
    values = {key: rows.predictions(*key) for key in bins}
    return Census.of(
        spec, rows.protocol, fates, rows.levels, bins, described, values, rows.cohort.exposure
    )


def census_of_predictions(spec: Spec, protocol: Protocol, predictions: Predictions) -> Census:
    fates = np.full(predictions.size, len(spec.events) + NO_EVENT, np.int8)
    bins = {key: bin_codes(spec, protocol, predictions, *key) for key in _in_full(spec)}
    levels = level_codes(spec, protocol, predictions)
    return Census.of(
        spec, protocol, fates, levels, bins, {}, predictions.values, predictions.exposure
    )
