"""How the report looks and what it withholds. None of this is locked: it changes no number."""

from datetime import date
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, StringConstraints, WithJsonSchema, model_validator

from reporter.spec.base import (
    MAX_LEVELS,
    Count,
    Name,
    OrList,
    OrMapping,
    Prose,
    Section,
    Share,
    SpecProblem,
    day_of,
    fold,
    repeated,
)
from reporter.spec.source import FilePath

Profile = Literal["general", "clinical", "credit", "actuarial"]
FigureFormat = Literal["pdf", "svg", "png", "tiff"]
Severity = Literal["high", "medium", "low"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
_Sentences = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
_UNLESS_NO = AfterValidator(lambda text: None if fold(text) in ("false", "no") else text)


class Privacy(Section):
    min_cell: Count | None = None

    @property
    def withholds(self) -> bool:
        return (self.min_cell or 0) > 1


class Issue(Section):
    id: Name | None = None  # with one, the history follows it
    issue: _Sentences
    severity: Severity
    owner: Name | None = None
    due: Name | None = None
    retest: Name | None = None  # a criterion's name
    closed: Annotated[_Sentences, _UNLESS_NO] | None = None  # why

    @property
    def due_day(self) -> date | None:
        try:
            return day_of(self.due)
        except ValueError:
            return None

    @property
    def reason_closed(self) -> str:
        reason = " ".join((self.closed or "").split())
        return "" if fold(reason) in ("true", "yes") else reason

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.id and self.due and not self.due_day:
            raise SpecProblem("write a day, as in 2025-06-30, so that it can fall overdue", "due")
        return self


_InlineIssue = Annotated[Issue, WithJsonSchema(Issue.model_json_schema())]
_SIGNERS = ("Prepared by", "Reviewed by", "Approved by")


def _each_once(labels: dict[str, Any]) -> dict[str, Any]:
    if name := repeated(list(labels)):
        raise ValueError(f"'{name}' is labelled twice. Keep one")
    return labels


_ONCE = AfterValidator(_each_once)
_FigureFormats = Annotated[tuple[FigureFormat, ...], Field(min_length=1)]


class Label(Section):
    label: Name | None = None
    levels: Annotated[dict[Name, Name], _ONCE] = Field(max_length=MAX_LEVELS, default_factory=dict)


class Figures(Section):
    scale: Literal["auto", "linear", "log"] = "auto"
    thresholds_to: Share | None = None
    formats: OrList[FigureFormat, _FigureFormats] = ("pdf", "svg", "png")


class Look(Section):
    house: FilePath | None = None
    detail: Literal["standard", "full"] = "standard"
    paper: Literal["a4", "letter"] = "a4"
    fda: bool = False
    organisation: Name | None = None
    logo: FilePath | None = None
    colour: Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$")] = "#1f4e79"
    confidentiality: Name | None = None
    owner: Name | None = None
    tier: Name | None = None
    # Short, because they must fit on page one.
    rating: Name | None = None
    decision: Annotated[str, StringConstraints(strip_whitespace=True, max_length=400)] | None = None
    opinion: Annotated[str, StringConstraints(strip_whitespace=True, max_length=800)] | None = None
    issues: Annotated[tuple[_InlineIssue, ...], Field(max_length=100)] = ()
    prose: dict[Name, Prose] = Field(max_length=30, default_factory=dict)
    sign_off: Annotated[tuple[Name, ...], Field(max_length=10)] = _SIGNERS
    labels: Annotated[dict[Name, OrMapping[Name, Label]], _ONCE] = Field(default_factory=dict)
    clusters: Name | None = None
    currency: Name | None = None
    figures: Figures = Field(default_factory=Figures)

    @property
    def labelled(self) -> dict[str, Label]:
        """The labels, all in their long form."""
        return {n: Label(label=it) if isinstance(it, str) else it for n, it in self.labels.items()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if name := repeated([issue.id for issue in self.issues if issue.id]):
            raise SpecProblem(f"two have the id '{name}'. Give each its own", "issues")
        return self
