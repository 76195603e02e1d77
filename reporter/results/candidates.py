"""What a prespecified search for gaps found."""

from typing import Any, Literal, NamedTuple

from reporter.results.key import restored
from reporter.results.table import Row


class Side(NamedTuple):
    """The rows on one side of a rule that did not choose it. What is withheld is None."""

    n: int | None
    events: float | None
    ratio: Row


class Clause(NamedTuple):
    column: str
    relation: Literal["up to", "above", "is", "is not", "known"]
    value: str | float | None = None  # a level, or a cut


class Candidate(NamedTuple):
    rule: tuple[Clause | str, ...]  # earlier formats stored only the words
    is_confirmed: bool
    inside: Side
    outside: Side
    conditions: tuple[str, ...] = ()  # the rule in words, from `wording.texts.worded`

    @property
    def share(self) -> float:
        """The group's share of the events, were the model right in it."""
        sides = (self.inside, self.outside)
        inside, outside = (
            (side.events or 0) / side.ratio.estimate if side.ratio.estimate else 0 for side in sides
        )
        return inside / (inside + outside) if inside else 0.0

    def to_dict(self) -> dict[str, Any]:
        stored = self._asdict()
        stored["rule"] = [each if isinstance(each, str) else each._asdict() for each in self.rule]
        for name, side in (("inside", self.inside), ("outside", self.outside)):
            stored[name] = side._asdict() | {"ratio": side.ratio.to_dict()}
        return stored

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Candidate":
        rule = [each if isinstance(each, str) else Clause(**each) for each in stored["rule"]]
        sides = (stored["inside"], stored["outside"])
        inside, outside = (restored(Side, s, ratio=Row.from_dict(s["ratio"])) for s in sides)
        return restored(cls, stored, rule=rule, inside=inside, outside=outside)
