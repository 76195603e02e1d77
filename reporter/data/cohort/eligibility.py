"""The spec's eligibility rules, applied in their order."""

import numpy as np

from reporter.data.arrays import Mask
from reporter.data.cohort.exclusions import NO_ELIGIBILITY, Exclusions
from reporter.data.parsing.ids import match_ids
from reporter.data.parsing.levels import LevelReader
from reporter.data.parsing.numbers import NumberReader
from reporter.data.parsing.selection import Selection
from reporter.spec.base import fold
from reporter.spec.source import Eligibility

BY_ID = "Left out by id"


class Screening:
    """The `eligible` rows. A row that fails one rule needs no value for the next."""

    def __init__(self, levels: LevelReader, numbers: NumberReader, exclusions: Exclusions) -> None:
        self._received, self._levels, self._numbers = levels.received, levels, numbers
        self._left = np.ones(self._received.size, np.bool_)
        self._unused: list[tuple[str, str]] = []
        self._private = exclusions.spec.id_rules
        undecided: dict[str, Mask] = {}
        for rule in exclusions.spec.eligibility:
            fails, missing = self._apply(rule)
            exclusions.count(rule.reason or self._reason(rule), fails)
            if not fails.any():
                self._received.note(f"An eligibility rule on '{rule.column}' excluded nothing.")
            undecided[rule.column] = undecided.get(rule.column, missing) | missing
            self._left &= ~fails
        table = self._received.where(self._left)
        undecided = {name: rows[self._left] for name, rows in undecided.items()}
        self.eligible: Selection = table.where(
            exclusions.complete(table, NO_ELIGIBILITY, undecided)
        )
        self.unused_values = tuple(dict.fromkeys(self._unused))

    def _is_on_id(self, rule: Eligibility) -> bool:
        return fold(rule.column) == fold(self._received.id or "")

    def _apply(self, rule: Eligibility) -> tuple[Mask, Mask]:
        """Of the rows left, those that fail the rule and those that lack the number to tell."""
        table = self._received.where(self._left)
        table.check_calculated([rule.column])
        fails, missing = np.zeros((2, self._received.size), np.bool_)
        if rule.one_of or rule.none_of:
            named = [*(rule.one_of or ()), *(rule.none_of or ())]
            if not self._is_on_id(rule):
                self._levels.refuse_errors(table, rule.column, unless=named)
        if rule.one_of:
            fails |= ~self._among(rule, rule.one_of)
        if rule.none_of:
            fails |= self._among(rule, rule.none_of)
        if rule.at_least is not None or rule.at_most is not None:
            rest = self._left & ~fails
            numbers = self._numbers.read(self._received.where(rest), rule.column)
            low = -np.inf if rule.at_least is None else rule.at_least
            high = np.inf if rule.at_most is None else rule.at_most
            fails[rest] = (numbers.values < low) | (numbers.values > high)
            missing[rest] = numbers.missing
        return fails & self._left, missing

    def _among(self, rule: Eligibility, values: tuple[str, ...]) -> Mask:
        received = self._received
        if self._is_on_id(rule) and not received.rules.ignores_case_of_listed_ids:
            rows, unused = match_ids(received, rule.column, values)
        else:
            rows, unused = self._levels.match(received, rule.column, values)
        self._unused += [(rule.column, "" if rule in self._private else value) for value in unused]
        return rows

    def _reason(self, rule: Eligibility) -> str:
        if rule in self._private:
            return BY_ID
        conditions = (
            rule.one_of and f"one of {', '.join(rule.one_of)}",
            rule.none_of and f"none of {', '.join(rule.none_of)}",
            rule.at_least is not None and f"at least {rule.at_least:.15g}",
            rule.at_most is not None and f"at most {rule.at_most:.15g}",
        )
        needed = " and ".join(part for part in conditions if isinstance(part, str))
        return f"Not eligible: {rule.column} must be {needed}"
