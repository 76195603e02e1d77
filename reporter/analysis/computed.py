"""The results table, with what the analysis knows of each value beyond its row."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from reporter.analysis.value import Result, attempt, to_row
from reporter.results.key import Key
from reporter.results.metric import Catalogue, Metric, Role
from reporter.results.series import Series
from reporter.results.table import Row, Table
from reporter.stats.heterogeneity import Tally, cochran_p, deviance_p
from reporter.stats.intervals import Limits
from reporter.stats.reasons import NotEstimable, Reason, Why
from reporter.stats.related_cells import Part, RelatedCells


class Measured(NamedTuple):
    row: Row
    limits: Limits | None = None
    tally: Tally | None = None
    part: Part | None = None

    @classmethod
    def of(cls, key: Key, metric: Metric, result: Result) -> "Measured":
        low, high = metric.bounds
        bounds = (low - high, high - low) if key.versus else metric.bounds
        row = to_row(key, metric.name, result, bounds)
        if isinstance(result, Reason) or row.estimate is None:
            return cls(row)
        return cls(row, None if row.lower is None else result.limits, result.tally, result.part)


class _Related(NamedTuple):
    """What clusters that span a division's cells mean for it."""

    differ_p: Result
    widening: float


def _division(cell: Key) -> Key:
    return cell._replace(bin=None) if cell.bin else cell._replace(level=None)


class Computed:
    def __init__(self, metrics: Catalogue) -> None:
        self.table = Table(metrics)
        self.series: list[Series] = []
        self._limits: dict[tuple[Key, str], Limits] = {}
        self._tallies: dict[Key, Tally] = {}
        self._parts: dict[Key, dict[Key, Part | None]] = defaultdict(dict)
        self._related: dict[Key, _Related] = {}

    def extend(self, made: Iterable[Measured | Series]) -> None:
        ratio = self.table.metrics.name(Role.RATIO)
        for item in made:
            if isinstance(item, Series):
                self.series.append(item)
                continue
            key = item.row.key
            self.table.add(item.row)
            if item.limits:
                self._limits[key, item.row.metric] = item.limits
            if item.tally:
                self._tallies[key] = item.tally
            is_part = key.bin or key.level is not None
            if item.row.metric == ratio and is_part and item.row.estimate is not None:
                self._parts[_division(key)][key] = item.part

    def relate_cells(self, freedom: float) -> None:
        """Once a target's cells are all in. Their clusters' terms are then let go."""
        for division, cells in self._parts.items():
            parts = {key: part for key, part in cells.items() if part}
            # Cells that are one cluster each are compared as their rows are: as independent.
            if len(parts) > 1 and 2 * len(parts) > len(cells):
                related = RelatedCells(list(parts.values()), freedom)
                errors = np.array([self.table.get(Role.RESIDUAL, key).se or 0 for key in parts])
                test = attempt(RelatedCells.differ_p, related)
                self._related[division] = _Related(test, related.widening(errors))
        self._parts.clear()

    def limits(self, row: Row) -> Limits | None:
        """The row's interval at any level."""
        return self._limits.get((row.key, row.metric))

    def tally(self, key: Key) -> Tally | None:
        return self._tallies.get(key)

    def widening(self, subgroup: Key) -> float:
        """Of the standard error of a sum over its levels, by clusters that span them."""
        return self._related[subgroup].widening if subgroup in self._related else 1.0

    def differ_p(self, cells: list[Key]) -> float:
        """For the hypothesis that a model is equally far off in each of some separate cells."""
        if related := self._related.get(_division(cells[0])):
            if isinstance(related.differ_p, Reason):
                raise NotEstimable(*related.differ_p)
            return related.differ_p.estimate
        table = self.table
        filled = [key for key in cells if table.value(Role.RESIDUAL, key) is not None]
        if len(filled) > 1 and all(key in self._tallies for key in filled):
            return deviance_p([self._tallies[key] for key in filled])
        has_ratios = all(table.value(Role.RATIO, key) is not None for key in filled)
        rows = [table.get(Role.RATIO if has_ratios else Role.RESIDUAL, key) for key in filled]
        usable = [(row.estimate, row.lower, row.upper) for row in rows if row.upper is not None]
        if len(usable) < 2:
            raise NotEstimable(Why.FEW_LEVELS)
        return cochran_p(*np.array(usable).T)
