"""Where the data are, how they are written, and which rows belong."""

from typing import Annotated, Literal, Self

from pydantic import StringConstraints, model_validator

from reporter.spec.base import Count, Name, Names, Positive, Section, SpecProblem

FilePath = Annotated[str, StringConstraints(min_length=1, max_length=4096)]


class ControlTotals(Section):
    rows: Count | None = None
    exposure: Positive | None = None


class Data(Section):
    file: FilePath | None = None
    outcomes: FilePath | None = None
    id: Name | None = None
    sheet: Name | None = None
    outcomes_sheet: Name | None = None
    encoding: Name | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day_first", "month_first"] | None = None
    risks: Literal["probability", "percent"] = "probability"
    control_totals: ControlTotals | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.outcomes and not self.id:
            raise SpecProblem("add 'id', the column on which the two files join", "outcomes")
        return self


class Eligibility(Section):
    """A row stays if it meets every condition given."""

    column: Name
    one_of: Names | None = None
    none_of: Names | None = None
    at_least: float | None = None
    at_most: float | None = None
    reason: Name | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if all(rule is None for rule in (self.one_of, self.none_of, self.at_least, self.at_most)):
            raise SpecProblem("add a condition: one_of, none_of, at_least or at_most")
        return self
