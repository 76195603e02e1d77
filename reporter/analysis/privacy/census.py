"""Every way in which a report divides the cases, and how those divisions are tied together."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from reporter.analysis.characteristics import described_factors
from reporter.analysis.outcomes.kind import NO_EVENT
from reporter.analysis.privacy.complements import Identity
from reporter.analysis.rows import AnalysedRows
from reporter.data.cohort import Predictions
from reporter.data.factor import Factor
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


class Census:
    """The cases, by every division that a report makes of them.

    `fates_at` a horizon numbers the spec's events from 0, then: none, lost, and an unpredicted
    event. `bins` are those of the horizon that is reported in full.
    """

    def __init__(
        self,
        spec: Spec,
        protocol: Protocol,
        fates_at: Callable[[float | None], Integers],
        levels: dict[str, Integers],
        bins: Mapping[tuple[str, Target], Integers],
        described: Mapping[str, Factor],
        predictions: Mapping[tuple[str, Target], Floats],
        exposure: Floats | None,
    ) -> None:
        self.spec, self.predictions, self.exposure = spec, predictions, exposure
        self.fates_at, self.fates = fates_at, fates_at(spec.horizon)
        self.divisions: list[Division] = []
        self.subgroups = {n: self._add(own, len(protocol.levels[n])) for n, own in levels.items()}
        self.bins: dict[tuple[str, Target], Division] = {}
        shared: dict[object, Division] = {}  # one for a column of grades, whatever the forecast
        for key, codes in bins.items():
            source = spec.grade_column(key[0]) if protocol.grades_of(*key) else key
            division = shared.get(source) or self._add(codes, protocol.bin_count(*key))
            self.bins[key] = shared[source] = division
        self.described = {name: self._of_column(factor) for name, factor in described.items()}
        self.ties = self._ties()

    def _add(self, codes: Integers, count: int) -> Division:
        first = 1 + sum(len(division.cells) for division in self.divisions)
        self.divisions.append(Division(codes, np.arange(first, first + count)))
        return self.divisions[-1]

    def _of_column(self, factor: Factor) -> Division:
        same = (d for d in self.subgroups.values() if len(d.cells) == len(factor.levels))
        found = next((d for d in same if np.array_equal(d.codes, factor.codes)), None)
        return found or self._add(factor.codes, len(factor.levels))

    def count(self, *axes: tuple[Integers, int]) -> Integers:
        """Count the cases by each of `axes` (codes and how many there are), and then by fate."""
        shape = (*(size for _, size in axes), len(self.spec.events) + 3)
        flat = np.ravel_multi_index((*(codes for codes, _ in axes), self.fates), shape)
        return np.bincount(flat, minlength=int(np.prod(shape))).reshape(shape)

    def cross(self, *divisions: Division) -> Integers:
        return self.count(*((division.codes, len(division.cells)) for division in divisions))

    def ties_with(self, codes: Integers, count: int) -> Iterator[tuple[Division, Integers]]:
        """List the divisions that a further one is tied to, with the overlaps that it implies."""
        further = Division(codes, np.arange(count))
        for division in self.divisions:
            identities, pieces = _overlaps(further, division, self.cross(further, division), count)
            if identities:
                yield division, pieces

    def counts_at(self, horizon: float | None) -> Integers:
        """Count the cases of each cell by their fates at an earlier horizon."""
        earlier = copy(self)
        earlier.fates = self.fates_at(horizon)
        return earlier._ties().counts

    def _ties(self) -> "Ties":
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
            for owners in (first.cells[rows[inside]], second.cells[columns[inside]]):
                margins = np.unique(owners)[:, None]
                identities += [Identity(overlaps[owners == cell], cell) for cell in margins]
            pieces.append(table[rows[inside], columns[inside]])
            next_cell += len(overlaps)
    return identities, np.concatenate(pieces)


def _in_full(spec: Spec) -> list[tuple[str, Target]]:
    return [key for key in spec.forecasts if key[1].horizon == spec.horizon]


def census_of_cohort(rows: AnalysedRows) -> Census:
    spec, bins = rows.spec, {key: rows.bins(*key) for key in _in_full(rows.spec)}
    described = described_factors(rows)
    values, exposure = {key: rows.predictions(*key) for key in bins}, rows.cohort.exposure
    fates_at = partial(rows.kind.fates, rows)
    return Census(spec, rows.protocol, fates_at, rows.levels, bins, described, values, exposure)


def census_of_predictions(spec: Spec, protocol: Protocol, predictions: Predictions) -> Census:
    fates = np.full(predictions.size, len(spec.events) + NO_EVENT, np.int8)
    bins = {key: bin_codes(spec, protocol, predictions, *key) for key in _in_full(spec)}
    levels, values = level_codes(spec, protocol, predictions), predictions.values
    return Census(spec, protocol, lambda _: fates, levels, bins, {}, values, predictions.exposure)
