"""Categories, merged across spellings and put in an order that the file has no say in."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reporter.data.arrays import Mask
from reporter.data.factor import Covariate, Factor
from reporter.data.formats.stored_values import distinct, is_error, means_missing, tidy
from reporter.data.parsing.label_rules import are_numbers, level_key, plain_number, plain_numbers_in
from reporter.data.parsing.numbers import NumberReader
from reporter.data.parsing.selection import Selection
from reporter.spec.base import MAX_LEVELS, MISSING_LEVEL

# Spellings are merged in Python, which would be slow for a column of ids.
_MOST_SPELLINGS = 20 * MAX_LEVELS
_FIRST_LOOK = 2 * _MOST_SPELLINGS
_SAMPLE = 1000
_LIKE_A_NUMBER = re.compile(r"(?=.*\d)[-+−]?[\d.,' \u00a0\u202f]+([eE][-+]?\d+)? ?%?")
_REGARD = "regard to case, spacing or '.0'"
_LIMIT = r" ?(-?(?:inf|\d+(?:\.\d+)?(?:e[-+]?\d+)?))"
_INTERVAL = re.compile(rf"[(\[]{_LIMIT},{_LIMIT}[)\]]", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class LevelReader:
    """A reader for any rows of the `received` table, which as a whole shows what `NA` means."""

    received: Selection
    ordered: Mapping[str, Sequence[str]]  # grades and periods, with the levels that the spec lists

    def match(self, table: Selection, name: str, levels: Sequence[str]) -> tuple[Mask, list[str]]:
        """The rows that have one of these levels, and the levels that no row has."""
        texts, codes = distinct(table.labels(name))
        numbers = plain_numbers_in(texts, table.raw.decimal_marks)
        spellings = zip(texts, numbers, self._respelt(name, texts), strict=True)
        keys = [set(map(level_key, each)) for each in spellings]
        wanted = {level: {level_key(level), level_key(plain_number(level))} for level in levels}
        present, sought = set().union(*keys), set().union(*wanted.values())
        rows = np.array([bool(own & sought) for own in keys], np.bool_)[codes]
        return rows, [level for level in levels if not wanted[level] & present]

    def refuse_errors(self, table: Selection, name: str, unless: Sequence[str] = ()) -> None:
        texts, codes = distinct(table.labels(name))
        named = set(map(level_key, unless))
        errors = [is_error(text) and level_key(text) not in named for text in texts]
        cause = f"'{name}' holds a spreadsheet error"
        remedy = "Correct the formula, or leave the cell empty"
        table.refuse_rows(np.array(errors, np.bool_)[codes], cause, remedy, name)

    def _respelt(self, name: str, texts: Sequence[str]) -> list[str]:
        """The texts with numbers in their plain form, and '' for those that stand for no value."""
        table, listed = self.received, set(map(level_key, self.ordered.get(name, ())))
        marks = {text for text in texts if tidy(text) and means_missing(text)}
        numeric = bool(marks) and are_numbers(distinct(table.labels(name))[0])
        nulls = {m for m in marks if table.rules.is_null(tidy(m), numeric, name in self.ordered)}
        plain = table.rules.levels(texts, table.raw.decimal_marks)
        return [
            text if level_key(text) in listed else "" if text in nulls else number
            for text, number in zip(texts, plain, strict=True)
        ]

    def read(self, table: Selection, name: str, most: int = MAX_LEVELS) -> Factor:
        column = table.labels(name)
        texts, codes = distinct(column[:_FIRST_LOOK])
        if len(column) > _FIRST_LOOK and len(texts) <= _MOST_SPELLINGS:
            texts, codes = distinct(column)
        if len(texts) <= _MOST_SPELLINGS:
            if any(map(is_error, texts)):
                self.refuse_errors(table, name)
            plain = self._respelt(name, texts)
            pairs = list(zip(texts, plain, strict=True))
            if any(tidy(text) and not level for text, level in pairs):
                table.note(f"Marks for no value in '{name}' were read as {MISSING_LEVEL}.")
            if len(set(map(level_key, plain))) <= most:
                factor = _merge_spellings(plain, codes)
                if any(tidy(level) and text not in factor.levels for text, level in pairs):
                    table.note(f"Levels of '{name}' were matched without {_REGARD}.")
                return factor
        table.refuse(
            f"'{name}' has more than {most:,} levels, which is the limit. "
            "Is it an id? Group its values, or give a numeric subgroup 'cuts'"
        )
        return Factor((MISSING_LEVEL,), np.zeros(table.size, np.int16))

    def holds_numbers(self, table: Selection, name: str) -> bool:
        """Whether most cells are numbers, so that a stray word is refused and not made a level."""
        spread = np.unique(np.linspace(0, table.size - 1, _SAMPLE).astype(np.intp))
        texts = [text.strip() for text in table.at(spread).texts(name) if not means_missing(text)]
        return 2 * sum(bool(_LIKE_A_NUMBER.fullmatch(text)) for text in texts) > len(texts)

    def covariate(self, table: Selection, name: str, numbers: NumberReader) -> Covariate:
        if self.holds_numbers(table, name):
            return numbers.read(table, name).values
        return in_interval_order(self.read(table, name))


def _merge_spellings(texts: list[str], codes: NDArray[np.int32]) -> Factor:
    keys = [level_key(text) for text in texts]
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for key, text, count in zip(keys, texts, np.bincount(codes).tolist(), strict=True):
        is_its_key = key == MISSING_LEVEL or key.lstrip("-").isdigit()
        spellings[key][key if is_its_key else tidy(text)] += count
    ordered = sorted(spellings, key=_natural)
    levels = tuple(_commonest(spellings[key]) for key in ordered)
    index = {key: code for code, key in enumerate(ordered)}
    return Factor(levels, np.array([index[key] for key in keys], np.int16)[codes])


def in_interval_order(factor: Factor) -> Factor:
    """Sort levels such as (-1, 0.25], from a cut in pandas or R, by their limits."""
    found = [_INTERVAL.fullmatch(level) for level in factor.levels if level != MISSING_LEVEL]
    limits = [(float(it[1]), float(it[2])) for it in found if it]
    if not limits or len(limits) < len(found):
        return factor
    order = sorted(range(len(limits)), key=limits.__getitem__)
    order += range(len(limits), len(factor.levels))  # the missing level stays last
    codes = np.argsort(order).astype(np.int16)[factor.codes]
    return Factor(tuple(factor.levels[at] for at in order), codes)


def _commonest(spellings: Counter[str]) -> str:
    return min(spellings, key=lambda s: (-spellings[s], s.isupper(), s.islower(), s))


def _natural(key: str) -> tuple[object, ...]:
    """Numbers by value, then text with 2 before 10, then the missing level."""
    if re.fullmatch(r"-?\d+(\.\d+)?", key, re.ASCII):
        return 0, float(key), key
    parts = re.split(r"([0-9]+)", key)
    runs = [float(part) if at % 2 else part for at, part in enumerate(parts)]
    return 1 + (key == MISSING_LEVEL), runs, key
