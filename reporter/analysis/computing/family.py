"""Computing a metric for every cell of a family, and for every model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from operator import sub
from typing import cast

import numpy as np

from reporter.analysis.cells import Cell, Decision, Forecast, Score
from reporter.analysis.computing.computed import Measured
from reporter.analysis.metrics.definition import Definition
from reporter.analysis.value import Result, Value, attempt, paired
from reporter.results.key import Key
from reporter.stats.arrays.branching import by_branch
from reporter.stats.arrays.vectors import Integers
from reporter.stats.inference.estimate import Estimate
from reporter.stats.reasons import Reason, Why

# What metrics are computed on, by model. Under None is what belongs to no model.
Subjects = Mapping[str | None, object]
Pair = tuple[str | None, str | None]  # a model, and any other that is subtracted from it


def result_of(definition: Definition, subject: object) -> Result:
    forecast = subject.forecast if isinstance(subject, Decision) else subject
    if isinstance(forecast, Forecast) and forecast.lacking:
        return forecast.lacking
    if isinstance(forecast, Forecast) and forecast.is_score and not definition.ranks_only:
        return Reason(Why.ONLY_RANKS)
    return attempt(definition.compute, subject)


def _score_in(subjects: Subjects, definition: Definition, pair: Pair) -> Estimate | None:
    each = [result_of(definition, subjects[name]) for name in pair if name]
    sources = [value.source for value in each if isinstance(value, Value) and value.source]
    return reduce(sub, sources) if len(sources) == len(each) else None


def measured(key: Key, definition: Definition, subject: object) -> Measured:
    """Compute a metric for a single cell."""
    return Measured.of([key], definition, result_of(definition, subject))


class Family:
    """Cells with their `keys`, and their `places` in the results table.

    `subjects` makes what metrics are computed on, for the cells that are numbered. It is called
    once for each set of cells that take the same branches, and all the metrics share what it makes.
    `cohort` is the same for all the rows, where the cells are groups of them.
    """

    def __init__(
        self,
        keys: Sequence[Key],
        places: Sequence[int],
        subjects: Callable[[Integers], Subjects],
        cohort: Subjects | None = None,
    ) -> None:
        self._places, self._make, self._cohort = places, subjects, cohort
        self._keys: dict[Pair, Sequence[Key]] = {(None, None): keys}
        self._made: dict[bytes, Subjects] = {}
        self.everyone = np.arange(len(keys))

    def subjects(self, cells: Integers) -> Subjects:
        if (name := cells.tobytes()) not in self._made:
            self._made[name] = self._make(cells)
        return self._made[name]

    def measure(
        self, definition: Definition, pairs: Sequence[Pair], cells: Integers
    ) -> Iterator[Measured]:
        results: dict[str | None, dict[bytes, Result]] = {}

        def result(model: str | None, cells: Integers) -> Result:
            own = results.setdefault(model, {})
            if (name := cells.tobytes()) not in own:
                own[name] = result_of(definition, self.subjects(cells)[model])
            return own[name]

        def compute(pair: Pair, cells: Integers) -> Measured:
            found = result(pair[0], cells)
            if pair[1] and not isinstance(found, Reason):
                other = result(pair[1], cells)
                if isinstance(other, Reason):
                    found = other
                else:
                    found = paired(found, other, definition.unit == "share")
            if self._cohort and isinstance(found, Value) and found.source and found.limits:
                is_loss = definition.ideal == "lower" and not pair[1]
                whole = partial(_score_in, self._cohort, definition, pair)
                score = Score((definition.name, pair), found.source, is_loss, whole)
                cell = cast(Cell, self.subjects(cells)[None])
                found = found._replace(limits=cell.score_limits(score, found.limits))
            keys, places, numbers = self._keys_of(pair), self._places, cells.tolist()
            if len(numbers) < len(keys):
                keys, places = [keys[cell] for cell in numbers], [places[cell] for cell in numbers]
            return Measured.of(keys, definition, found, places)

        for number, pair in enumerate(pairs, 1):
            for _, made in by_branch(partial(compute, pair), cells):
                assert isinstance(made, Measured)
                yield made
            # A value holds its influence, which is as long as the cohort.
            for model in results.keys() - {name for later in pairs[number:] for name in later}:
                del results[model]

    def _keys_of(self, pair: Pair) -> Sequence[Key]:
        if pair not in self._keys:
            self._keys[pair] = [Key._make(pair + key[2:]) for key in self._keys[None, None]]
        return self._keys[pair]
