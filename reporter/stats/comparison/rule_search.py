"""Looking for the few simple conditions under which residuals lean furthest one way."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from reporter.stats.arrays.vectors import Flags, Floats, Integers

MOST_CONDITIONS, BEAM = 3, 8
# A further condition must add this much to χ², which the best of the idle ones seldom does.
PRICE = 7.0


class Column(NamedTuple):
    """Coded from 0. An ordered one's last code means that the value is missing."""

    codes: Integers
    size: int
    is_ordered: bool


class Condition(NamedTuple):
    column: int
    relation: Literal["up to", "above", "is", "is not"]
    code: int

    def holds(self, columns: Sequence[Column]) -> Flags:
        codes, count, _ = columns[self.column]
        is_true = {
            "up to": np.arange(count) <= self.code,
            "above": (np.arange(count) > self.code) & (np.arange(count) < count - 1),
            "is": np.arange(count) == self.code,
            "is not": np.arange(count) != self.code,
        }[self.relation]
        return np.asarray(is_true.take(codes))


Rule = tuple[Condition, ...]


def rows_under(rule: Rule, columns: Sequence[Column]) -> Flags:
    everyone = np.ones(len(columns[0].codes), bool)
    return np.asarray(np.logical_and.reduce([everyone, *(each.holds(columns) for each in rule)]))


class RuleSearch:
    """A beam search. `residuals` sum to about zero, and `variances` are what the model expects."""

    def __init__(
        self, columns: Sequence[Column], residuals: Floats, variances: Floats, least_rows: int
    ) -> None:
        self._columns, self._least_rows = columns, least_rows
        self._terms = (residuals, variances)
        self._total = float(variances.sum())

    def best(self) -> Rule:
        """Empty if no group is large enough."""
        found: dict[Rule, float] = {}
        beam: list[Rule] = [()]
        for _ in range(MOST_CONDITIONS):
            longer = dict(scored for rule in beam for scored in self._extensions(rule))
            beam = sorted(longer, key=longer.__getitem__, reverse=True)[:BEAM]
            found |= longer
        best = max(found, key=found.__getitem__, default=())
        # Each cut was chosen before the later conditions were known.
        for place in range(len(best) * (len(best) > 1)):
            found |= dict(self._extensions(best[:place] + best[place + 1 :]))
        return max(found, key=found.__getitem__, default=())

    def _extensions(self, rule: Rule) -> Iterator[tuple[Rule, float]]:
        """Extend a rule by the best further condition of each relation on each column."""
        rows = np.flatnonzero(rows_under(rule, self._columns))
        terms = [None, *(each.take(rows) for each in self._terms)]
        for number, (codes, count, is_ordered) in enumerate(self._columns):
            own = codes.take(rows).astype(np.intp)
            sums = np.array([np.bincount(own, each, count) for each in terms], np.float64)
            if is_ordered:
                sums = np.cumsum(sums[:, :-1], axis=1)
            whole = sums[:, -1:] if is_ordered else sums.sum(axis=1, keepdims=True)
            for relation, side in zip(_RELATIONS[is_ordered], (sums, whole - sums), strict=True):
                scores = self._scores(side, len(rows))
                if scores[code := int(scores.argmax())] >= 0:
                    longer = tuple(sorted([*rule, Condition(number, relation, code)]))
                    yield longer, float(scores[code]) - PRICE * len(longer)

    def _scores(self, sums: Floats, rows_before: int) -> Floats:
        """χ² against all other rows; -1 for a group too small, too large or no smaller."""
        (size, excess, variance), everyone = sums, len(self._terms[0])
        variance = variance * (1 - variance / self._total)
        is_large = (size >= self._least_rows) & (size <= everyone - self._least_rows)
        is_new = is_large & (size < rows_before) & (variance > 0)
        scores = np.divide(excess**2, variance, out=np.full(len(size), -1.0), where=is_new)
        return np.asarray(scores * (1 - 1e-6 * size / everyone))  # of two halves, name the smaller


_RELATIONS: dict[bool, tuple[Literal["up to", "is"], Literal["above", "is not"]]] = {
    True: ("up to", "above"),
    False: ("is", "is not"),
}
