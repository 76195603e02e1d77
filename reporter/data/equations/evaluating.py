"""Expressions worked out on whole columns, each part once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from reporter.data.arrays import Floats, Mask
from reporter.data.factor import Covariate, Factor
from reporter.data.parsing.label_rules import level_key, plain_number
from reporter.data.parsing.numbers import LARGEST
from reporter.spec.base import MISSING_LEVEL
from reporter.spec.equations import Equations
from reporter.spec.expressions import Kind, Literals, Node, is_no_value

# Numbers this close are equal, so that 0.1 + 0.2 lies on the edge 0.3.
_CLOSE = 1e-13
_FEW_EDGES = 30  # so few are quicker to compare with in turn than to search
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda base, power: _unless_void(base**power, base, power),  # NaN^0 would be 1
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "expit": lambda x: 1 / (1 + np.exp(-x)),
    "logit": lambda x: np.log(x / (1 - x)),
    "not": lambda x: _unless_void(x == 0, x),
}
_OF_MANY: dict[str, Callable[[Any, Any], Any]] = {
    "min": np.minimum,
    "max": np.maximum,
    "and": lambda a, b: _unless_void((a != 0) & (b != 0), a, b),
    "or": lambda a, b: _unless_void((a != 0) | (b != 0), a, b),
}


class Inputs(Protocol):
    size: int

    def read(self, name: str, kind: Kind) -> tuple[Covariate, Mask]:
        """Give a column, and the rows in which it is missing."""


@dataclass
class Derived:
    """A derived column. A row is void if it lacks an input, or else is at fault."""

    values: Covariate = field(init=False)
    lacking: dict[str, Mask] = field(default_factory=dict)  # by each input that some row needs
    unlisted: list[tuple[Node, Mask]] = field(default_factory=list)  # by what a lookup looks up
    unused: list[tuple[Node, str]] = field(default_factory=list)  # texts that no row equals

    @property
    def faulty(self) -> Mask:
        return reduce(
            lambda rows, missing: rows & ~missing, self.lacking.values(), void(self.values)
        )


def evaluate(equations: Equations, names: Iterable[str], inputs: Inputs) -> dict[str, Derived]:
    """Work out the derived columns among `names`, and those that they need."""
    done: dict[str, Derived] = {}
    for name in equations.behind(names):
        with np.errstate(all="ignore"):
            done[name] = _Evaluation(equations, inputs, done).of(equations.trees[name])
    return done


def void(values: Covariate) -> Mask:
    """The rows that have no value."""
    if isinstance(values, Factor):
        return np.array([level == MISSING_LEVEL for level in values.levels]).take(values.codes)
    return np.isnan(values)


def text_key(text: str) -> str:
    return level_key(plain_number(text))


def as_texts(values: Covariate) -> Factor:
    if isinstance(values, Factor):
        return values
    numbers, codes = np.unique(values, return_inverse=True)
    return _factor([MISSING_LEVEL if np.isnan(x) else f"{x + 0:.12g}" for x in numbers], codes)


def same_texts(first: Factor, second: Factor) -> Mask:
    places: dict[str, int] = {}
    left, right = (
        np.array([places.setdefault(text_key(level), len(places)) for level in it.levels])[it.codes]
        for it in (first, second)
    )
    return np.asarray(left == right)


def _factor(levels: Iterable[str], codes: NDArray[Any]) -> Factor:
    return Factor(tuple(levels), codes)


def _as_numbers(values: Covariate) -> Floats:
    def number(level: str) -> float:
        try:
            return float(level)
        except ValueError:
            return np.nan

    if isinstance(values, Factor):
        return np.array(list(map(number, values.levels)))[values.codes]
    return values


def _unless_void(result: Any, *operands: Any) -> Floats:
    for operand in operands:
        if (is_void := np.isnan(operand)).any():
            result = np.where(is_void, np.nan, result)
    return np.asarray(result, np.float64)


def _compared(sign: str, left: Floats, right: Floats) -> Mask:
    """Compare with the narrow range about `right`, which is cheap where that is a constant."""
    ends = right * (1 - _CLOSE), right * (1 + _CLOSE)
    low, high = np.minimum(*ends), np.maximum(*ends)
    match sign:
        case "<" | ">=":
            is_below = left < low
            return np.asarray(is_below if sign == "<" else ~is_below)
        case ">" | "<=":
            is_above = left > high
            return np.asarray(is_above if sign == ">" else ~is_above)
    return np.asarray(((left >= low) & (left <= high)) == (sign == "=="))


def _band(values: Floats, edges: Floats) -> NDArray[Any]:
    """Count the edges at or below each value; −1 where there is no value."""
    edges = edges - _CLOSE * np.abs(edges)
    if len(edges) > _FEW_EDGES:
        bands = np.searchsorted(edges, values, "right")
    else:
        bands = np.zeros(len(values), np.int8)
        for edge in edges:
            bands += values >= edge
    bands[np.isnan(values)] = -1
    return bands


def _chosen(values: Literals, places: NDArray[np.intp]) -> Covariate:
    """The value at each place, and none at −1."""
    if isinstance(values[0], str):
        return _factor([*map(str, values), MISSING_LEVEL], places % (len(values) + 1))
    return np.array([*values, np.nan]).take(places)


class _Evaluation:
    """One expression. A part's `needed` rows are those in whose branch of `where` it lies."""

    def __init__(self, equations: Equations, inputs: Inputs, done: dict[str, Derived]) -> None:
        self.equations, self.inputs, self.done, self.found = equations, inputs, done, Derived()

    def of(self, tree: Node) -> Derived:
        values = self._rows(tree, np.ones(self.inputs.size, np.bool_))
        if not isinstance(values, Factor):
            values = np.where(np.abs(values) <= LARGEST, values + 0.0, np.nan)
        self.found.values = values
        return self.found

    def _rows(self, node: Node, needed: Mask) -> Any:
        values = self._value(node, needed)
        return values if isinstance(values, Factor) else np.broadcast_to(values, needed.shape)

    def _value(self, node: Node, needed: Mask) -> Any:
        parts = (self._value(part, needed) for part in node.parts)  # one at a time, to spare memory
        match node.does:
            case "constant" if node.kind == "number":
                return np.float64(node.given)
            case "constant":
                level = MISSING_LEVEL if is_no_value(node.given) else node.given
                return _factor([level], np.zeros(len(needed), np.int16))
            case "column":
                return self._column(node, needed)
            case "arithmetic":
                total = next(parts)
                for sign, part in zip(node.given, parts, strict=True):
                    total = _ARITHMETIC[sign](total, part)
                return total
            case "compare":
                pairs = zip(node.given, pairwise(parts), strict=True)
                return reduce(np.multiply, (self._comparison(sign, *pair) for sign, pair in pairs))
            case "in":
                return self._is_among(node, needed)
            case "where":
                return self._where(node, needed)
            case "bands":
                values, (edges, results) = self._rows(node.parts[0], needed), node.given
                return _chosen(results, _band(values, np.array(edges)))
            case "lookup":
                values, places = self._places(node.parts[0], node.given[0], needed)
                if (unlisted := (places < 0) & needed & ~void(values)).any():
                    self.found.unlisted.append((node.parts[0], unlisted))
                return _chosen(node.given[1], places)
            case name if name in _OF_MANY:
                return reduce(_OF_MANY[name], parts)
        return _FUNCTIONS[node.does](*parts)

    def _column(self, node: Node, needed: Mask) -> Covariate:
        if name := self.equations.named(node.given):
            values, lacking = self.done[name].values, self.done[name].lacking
        else:
            name = self.equations.input_named(node.given)
            values, missing = self.inputs.read(name, node.kind)
            lacking = {name: missing}
        for source, missing in lacking.items():
            if (rows := missing & needed).any():
                self.found.lacking[source] = rows | self.found.lacking.get(source, False)
        if node.kind == "either":
            return values
        return _as_numbers(values) if node.kind == "number" else as_texts(values)

    def _comparison(self, sign: str, left: Any, right: Any) -> Any:
        if not (isinstance(left, Factor) or isinstance(right, Factor)):
            return _unless_void(_compared(sign, left, right), left, right)
        equal = same_texts(as_texts(left), as_texts(right))
        return np.where(void(left) | void(right), np.nan, equal)

    def _places(self, subject: Node, keys: Literals, needed: Mask) -> tuple[Covariate, Any]:
        """Give a part's values, and where each stands among the keys, or else −1."""
        for_missing = next((at for at, key in enumerate(keys) if is_no_value(key)), -1)
        values = self._rows(subject, needed & (for_missing < 0))
        given = {key: at for at, key in enumerate(keys) if not is_no_value(key)}
        if isinstance(values, Factor):
            index = {text_key(str(key)): at for key, at in given.items()}
            index[MISSING_LEVEL] = for_missing
            by_level = np.array([index.get(text_key(level), -1) for level in values.levels])
            return values, by_level.astype(np.int16).take(values.codes)
        places = np.full(len(needed), -1)
        if given:
            numbers = np.array(sorted(given))
            nearest = np.maximum(_band(values, numbers) - 1, 0)
            own = np.array([given[number] for number in numbers])[nearest]
            places = np.where(_compared("==", values, numbers[nearest]), own, -1)
        return values, np.where(void(values), for_missing, places)

    def _is_among(self, node: Node, needed: Mask) -> Floats:
        (subject,), keys = node.parts, node.given
        values, places = self._places(subject, keys, needed)
        if isinstance(values, Factor):
            met = {text_key(values.levels[at]) for at in np.flatnonzero(np.bincount(values.codes))}
            absent = (key for key in keys if not is_no_value(key) and text_key(key) not in met)
            self.found.unused += [(subject, key) for key in absent]
        found: Floats = (places >= 0).astype(np.float64)
        found[void(values) & (places < 0)] = np.nan
        return found

    def _where(self, node: Node, needed: Mask) -> Covariate:
        condition = self._rows(node.parts[0], needed)
        is_not = condition == 0
        is_met = ~(is_not | void(condition))
        first = self._rows(node.parts[1], needed & is_met)
        second = self._rows(node.parts[2], needed & is_not)
        if not (isinstance(first, Factor) or isinstance(second, Factor)):
            return _unless_void(np.where(is_met, first, second), condition)
        first, second = as_texts(first), as_texts(second)
        index = {MISSING_LEVEL: 0}
        one, other = (
            np.array([index.setdefault(level, len(index)) for level in it.levels])[it.codes]
            for it in (first, second)
        )
        return _factor(index, np.where(is_met, one, np.where(is_not, other, 0)))
