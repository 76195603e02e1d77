"""How the report looks and what it withholds. None of this is locked: it changes no number."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints, WithJsonSchema

from reporter.spec.base import Count, Name, Prose, Section
from reporter.spec.source import FilePath

Profile = Literal["general", "clinical", "credit", "actuarial"]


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
