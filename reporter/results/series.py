"""The data that figures draw."""

from typing import Any, Literal, NamedTuple

from reporter.results.key import Key, restored
from reporter.spec.outcome import Target

SeriesKind = Literal[
    "calibration",
    "distribution",
    "decision",
    "roc",
    "lorenz",
    "double_lift",
    "at_risk",
    "migration",
    "migration_p",
]


class Series(NamedTuple):
    """Whole-cohort data for a figure.

    | kind         | x                      | y                                             |
    |--------------|------------------------|-----------------------------------------------|
    | calibration  | prediction             | smooth observed value, with a band            |
    | distribution | edges, one more than y | cases                                         |
    | decision     | threshold              | net benefit of a model or of treat_all        |
    | roc          | 1 - specificity        | sensitivity                                   |
    | lorenz       | share of exposure      | share of the outcome                          |
    | double_lift  | edges of model ÷ first | by `part`, as below                           |
    | at_risk      | time                   | cases still followed and free of events       |
    | migration    | bin; then event, left  | rows that came from the bin or grade `part`   |
    | migration_p  | the same               | the test of each move                         |

    The parts of a double lift are `n`, `nonzero` and `exposure_share`; the rates `observed`,
    `first` and `challenger`; `change`, which is the challenger's total ÷ the first's; and each
    model's share of its own total and O/E ratio, as in `first_share` and `first_ratio`.
    """

    kind: SeriesKind
    model: str | None
    target: Target
    x: tuple[float, ...]
    y: tuple[float | None, ...]
    lower: tuple[float | None, ...] | None = None
    upper: tuple[float | None, ...] | None = None
    part: str | None = None

    def hidden(self) -> "Series":
        return self._replace(y=(None,) * len(self.y))

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict()
        return {"kind": self.kind, "model": self.model, **fields.pop("target")._asdict(), **fields}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Series":
        return restored(cls, stored, target=Key.from_dict(stored).target)
