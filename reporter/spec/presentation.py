"""How the report looks and what it withholds. None of this is locked: it changes no number."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints, WithJsonSchema

from reporter.spec.base import (
    MAX_LEVELS,
    Count,
    Name,
    OrList,
    OrMapping,
    Prose,
    Section,
    Share,
    repeated,
)
from reporter.spec.source import FilePath

Profile = Literal["general", "clinical", "credit", "actuarial"]
FigureFormat = Literal["pdf", "svg", "png", "tiff"]


class Privacy(Section):
    min_cell: Count | None = None

    @property
    def withholds(self) -> bool:
        return (self.min_cell or 0) > 1


class Issue(Section):
    issue: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    severity: Literal["high", "medium", "low"]
    owner: Name | None = None
    due: Name | None = None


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
    detail: Literal["standard", "full"] = "standard"
    paper: Literal["a4", "letter"] = "a4"
    fda: bool = False
    organisation: Name | None = None
    logo: FilePath | None = None
    colour: Annotated[str, StringConstraints(pattern=r"^#[0-9a-fA-F]{6}$")] = "#1f4e79"
    confidentiality: Name | None = None
    # Short, because it must fit on page one.
    opinion: Annotated[str, StringConstraints(strip_whitespace=True, max_length=800)] | None = None
    issues: Annotated[tuple[_InlineIssue, ...], Field(max_length=100)] = ()
    prose: dict[Name, Prose] = Field(max_length=30, default_factory=dict)
    sign_off: Annotated[tuple[Name, ...], Field(max_length=10)] = _SIGNERS
    labels: Annotated[dict[Name, OrMapping[Name, Label]], _ONCE] = Field(default_factory=dict)
    clusters: Name | None = None
    figures: Figures = Field(default_factory=Figures)

    @property
    def labelled(self) -> dict[str, Label]:
        """The labels, all in their long form."""
        return {n: Label(label=it) if isinstance(it, str) else it for n, it in self.labels.items()}
