"""The one long table of results, and the series that figures draw."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple


class Key(NamedTuple):
    model: str | None = None
    versus: str | None = None
    event: str | None = None
    subgroup: str | None = None
    level: str | None = None
    bin: int | None = None
    threshold: float | None = None


class Row(NamedTuple):
    model: str | None
    versus: str | None
    event: str | None
    subgroup: str | None
    level: str | None
    bin: int | None
    threshold: float | None
    metric: str
    estimate: float | None = None
    se: float | None = None
    lower: float | None = None
    upper: float | None = None
    reason: str | None = None

    @property
    def key(self) -> Key:
        return Key(*self[:7])


class Table:
    def __init__(self, rows: Iterable[Row]) -> None:
        self._rows = {row[:8]: row for row in rows}

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows.values())

    def __len__(self) -> int:
        return len(self._rows)

    def find(self, metric: str, key: Key) -> Row | None:
        return self._rows.get((*key, metric))

    def get(self, metric: str, key: Key) -> Row:
        """The row at `key`. A group's counts and observed value belong to no model, and are
        found under any."""
        row = self.find(metric, key)
        if row is None and key.bin is None and key.versus is None:
            row = self.find(metric, key._replace(model=None))
        return row or Row(*key, metric, reason="Not part of the plan")

    def value(self, metric: str, key: Key) -> float | None:
        return self.get(metric, key).estimate


class Series(NamedTuple):
    """Whole-cohort data for a figure.

    | kind         | x                      | y                                               |
    |--------------|------------------------|-------------------------------------------------|
    | calibration  | prediction             | smooth observed value, with a band              |
    | distribution | edges, one more than y | cases                                           |
    | decision     | threshold              | net benefit of a model or of treat_all          |
    | roc          | 1 - specificity        | sensitivity                                     |
    | lorenz       | share of exposure      | share of the outcome                            |
    | double_lift  | edges of model ÷ first | `part`: observed, n, nonzero, first, challenger |
    | at_risk      | time                   | cases still followed and free of events         |
    """

    kind: Literal[
        "calibration", "distribution", "decision", "roc", "lorenz", "double_lift", "at_risk"
    ]
    model: str | None
    event: str | None
    x: tuple[float, ...]
    y: tuple[float | None, ...]
    lower: tuple[float | None, ...] | None = None
    upper: tuple[float | None, ...] | None = None
    part: str | None = None
