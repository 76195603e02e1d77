"""How one period's rows stand to the baseline's, and to those of the period before."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from reporter.analysis.computing.computed import Measured
from reporter.analysis.computing.family import measured
from reporter.analysis.metrics import definitions
from reporter.analysis.metrics.periods import Moves, Shift
from reporter.analysis.outcomes.kind import NO_EVENT
from reporter.analysis.rows import AnalysedRows
from reporter.analysis.series import finite
from reporter.data.cohort import Predictions
from reporter.data.parsing.ids import find
from reporter.protocol.bins import bin_codes
from reporter.protocol.groups import level_codes
from reporter.protocol.plan import Protocol
from reporter.results.key import Key
from reporter.results.series import Series
from reporter.spec.model import Spec
from reporter.spec.outcome import Target
from reporter.stats.arrays.vectors import Flags, Floats, Integers
from reporter.stats.comparison import stability

# A declared window says that an event in the next period is a new one, such as a second default.
# Beyond this share of the events, and those that chance gives, the periods are not independent.
_MOST_RECURRENCE = 0.05


@dataclass
class Snapshot:
    """A snapshot is all that is kept of a period's rows for comparing it with another."""

    ids: object  # None without `data.id`
    codes: dict[Key, Integers]  # each row's bin, by model and target; or its level, by subgroup
    names: dict[Key, tuple[str, ...]]
    events: dict[str, Flags] = field(default_factory=dict)  # by name, if outcomes are known
    amounts: Floats | None = None

    @classmethod
    def of(cls, spec: Spec, protocol: Protocol, predictions: Predictions) -> "Snapshot":
        predictions, codes, names = predictions.imputation(0), {}, {}
        for model, target in spec.forecasts:
            if target.horizon == spec.horizon:
                key, count = Key(model, None, target), protocol.bin_count(model, target)
                codes[key] = bin_codes(spec, protocol, predictions, model, target)
                names[key] = protocol.grades_of(model, target) or tuple(
                    map(str, range(1, count + 1))
                )
        for name, levels in level_codes(spec, protocol, predictions).items():
            key = Key(target=Target(None, spec.horizon), subgroup=name)
            codes[key], names[key] = levels, protocol.levels[name]  # type: ignore[assignment]
        return cls(predictions.ids, dict(codes), names)

    def add_outcomes(self, rows: AnalysedRows) -> None:
        spec, known = rows.spec, rows.cohort.known
        places = slice(None) if known is None else known
        fates = np.full(rows.cohort.predictions.size, len(spec.events) + NO_EVENT)
        fates[places] = rows.kind.fates(rows, spec.horizon)
        if rows.cohort.amount is not None:
            self.amounts = np.zeros(len(fates))
            self.amounts[places] = rows.cohort.amount
        elif not spec.outcome.is_exhaustive:  # a class is a state, not an exit
            self.events = {event: fates == code for code, event in enumerate(spec.events)}

    def counts(self, key: Key) -> Integers:
        return np.bincount(self.codes[key], minlength=len(self.names[key]))

    def all_counts(self) -> dict[Key, Integers]:
        return {key: self.counts(key) for key in self.codes}


class Stability:
    """One period's measures of stability, as `rows`, and its migration matrices, as `series`."""

    def __init__(
        self,
        spec: Spec,
        planned: Protocol,
        now: Snapshot,
        baseline: Mapping[Key, Integers],
        before: Snapshot | None,
    ) -> None:
        self._spec, self._planned, self._now, self._before = spec, planned, now, before
        # Where each row of the period before stands now, or -1.
        self._later = None if before is None or now.ids is None else find(before.ids, now.ids)
        self.series: list[Series] = []
        self.rows = [made for key in now.codes for made in self._of(key, baseline[key])]

    def _of(self, key: Key, earlier: Integers) -> Iterator[Measured]:
        now = self._now.counts(key)
        is_fixed = key.model in self._spec.grade_columns or self._spec.bins.edges
        shift = Shift(now, np.pad(earlier, (0, len(now) - len(earlier))), not is_fixed)
        for definition in definitions(self._spec, "shift", "bin_shift" if key.model else "shift"):
            yield measured(key, definition, shift)
        if key.model:
            moves = self._moves(key)
            for definition in definitions(self._spec, "moves"):
                yield measured(key, definition, moves)

    def _moves(self, key: Key) -> Moves:
        before, later, now = self._before, self._later, self._now
        if before is None or later is None:
            return Moves(None)
        size, count = len(before.names[key]), len(now.names[key])
        ends = np.where(later < 0, count + 1, now.codes[key].take(later).astype(np.intp))
        if key.event in before.events:
            ends[before.events[key.event]] = count
        cells = before.codes[key].astype(np.intp) * (count + 2) + ends
        counts = np.bincount(cells, minlength=size * (count + 2)).reshape(size, -1)
        planned = self._planned.bin_count(str(key.model), key.target)
        square = counts[:planned, :planned]
        tests = np.full(counts.shape, np.nan)
        tests[:planned, :planned] = stability.monotonicity_p(square, counts[:planned].sum(axis=1))
        x = tuple(range(1, count + 3))
        for name, line, p in zip(before.names[key], counts.tolist(), tests, strict=True):
            self.series += [
                Series("migration", key.model, key.target, x, tuple(line), part=name),
                Series("migration_p", key.model, key.target, x, finite(p), part=name),
            ]
        return Moves(square)

    @property
    def shares_events(self) -> bool:
        """Tell whether this period and the one before count the same events."""
        before, later, now = self._before, self._later, self._now
        if before is None or later is None:
            return False
        stayed = later >= 0
        if before.amounts is not None and now.amounts is not None:
            first, second = before.amounts[stayed], now.amounts.take(later[stayed])
            return bool(2 * ((first == second) & (first != 0)).sum() > np.count_nonzero(first))
        for event in before.events.keys() & now.events.keys():
            was, is_now = before.events[event][stayed], now.events[event].take(later[stayed])
            tolerated = 0.0
            if self._spec.periods and self._spec.periods.window and stayed.any():
                by_chance = was.sum() * is_now.mean()
                size = np.sqrt(before.events[event].sum() * now.events[event].sum())
                tolerated = by_chance + _MOST_RECURRENCE * size
            if (was & is_now).sum() > tolerated:
                return True
        return False
