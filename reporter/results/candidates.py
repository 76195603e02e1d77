"""What a prespecified search for gaps found."""

from typing import Any, Literal, NamedTuple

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

    def to_dict(self) -> dict[str, Any]:
        sides = {"inside": self.inside, "outside": self.outside}
        rule = [each if isinstance(each, str) else each._asdict() for each in self.rule]
        return (
            self._asdict()
            | {"rule": rule}
            | {
                name: side._asdict() | {"ratio": side.ratio.to_dict()}
                for name, side in sides.items()
            }
        )

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Candidate":
        inside, outside = (
            Side(side["n"], side["events"], Row.from_dict(side["ratio"]))
            for side in (stored["inside"], stored["outside"])
        )
        rule = tuple(each if isinstance(each, str) else Clause(**each) for each in stored["rule"])
        return cls(rule, stored["is_confirmed"], inside, outside, tuple(stored["conditions"]))
