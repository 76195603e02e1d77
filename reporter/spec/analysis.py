"""The choices that must be made before outcomes are seen."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from reporter.spec import base
from reporter.spec.base import INCREASING, MAX_BINS, Count, Name, Section, Share, SpecProblem
from reporter.spec.by_target import ByTarget

_MAX_SEARCHED = 30
Edges = Annotated[tuple[float, ...], Field(min_length=2, max_length=MAX_BINS + 1), INCREASING]
Cuts = Annotated[tuple[float, ...], Field(min_length=1, max_length=base.MAX_LEVELS - 1), INCREASING]
Range = Annotated[tuple[float, float], INCREASING]


class Bins(Section):
    edges: ByTarget[Edges] | None = None
    quantiles: Annotated[int, Field(ge=1, le=MAX_BINS)] | None = None
    equal: Literal["rows", "exposure"] = "rows"  # what quantile bins have the same amount of
    grades: base.OrMapping[Name, Annotated[dict[Name, Name], Field(min_length=1)]] | None = None
    order: Annotated[tuple[Name, ...], Field(min_length=1, max_length=MAX_BINS)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(way is not None for way in (self.edges, self.quantiles, self.grades)) != 1:
            raise SpecProblem("give exactly one of 'edges', 'quantiles' and 'grades'")
        if self.equal == "exposure" and not self.quantiles:
            raise SpecProblem("'equal' shapes quantile bins, so it needs 'quantiles'", "equal")
        if self.order and not self.grades:
            raise SpecProblem("'order' lists grades, so it needs 'grades'", "order")
        if grade := base.repeated(self.order or ()):
            raise SpecProblem(f"the grade '{grade}' is listed twice", "order")
        return self


class Curve(Section):
    knots: Annotated[int, Field(ge=3, le=7)] | None = None  # by default, from the expected events
    variance: Literal["gaussian", "binomial"] = "gaussian"


class Subgroup(Section):
    column: Name | None = None
    cuts: Cuts | None = None
    cross: Annotated[tuple[Name, ...], Field(min_length=2, max_length=4)] | None = None
    name: Name | None = None
    reason: base.Prose | None = None
    pool: bool = False

    @property
    def label(self) -> str:
        """What the results call this subgroup."""
        return self.name or self.column or " × ".join(self.cross or ())

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.column) == bool(self.cross):
            raise SpecProblem("give either 'column' or 'cross'")
        if self.cuts and self.cross:
            raise SpecProblem("put 'cuts' on the subgroup that is being crossed", "cuts")
        if name := base.repeated(self.cross or ()):
            raise SpecProblem(f"'{name}' is crossed with itself", "cross")
        return self


class Criterion(Section):
    WORDS: ClassVar = frozenset({"name", "source"})  # the keys that are not locked

    name: Name | None = None
    source: Name | None = None
    advisory: bool = False
    metric: Name
    model: Name | None = None
    versus: Name | None = None
    event: Name | None = None
    horizon: base.Positive | None = None
    groups: Name = "overall"
    threshold: Share | None = None
    within: Range | None = None
    below: float | None = None
    above: float | None = None
    watch: base.OrList[float, Range] | None = None

    @property
    def unnamed(self) -> "Criterion":
        """The criterion as the lock holds it."""
        return self.model_copy(update=dict.fromkeys(self.WORDS))

    @property
    def watched(self) -> "Criterion":
        """The criterion with the amber limit in place of the red one."""
        rule = "within" if self.within else "below" if self.above is None else "above"
        return self.model_copy(update={rule: self.watch})

    @property
    def limits(self) -> tuple[float | None, float | None]:
        return self.within or (self.above, self.below)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(rule is not None for rule in (self.within, self.below, self.above)) != 1:
            raise SpecProblem("give exactly one of 'within', 'below' and 'above'")
        if self.watch is not None:
            if isinstance(self.watch, tuple) != bool(self.within):
                raise SpecProblem("give [low, high] with 'within', and else one number", "watch")
            (low, high), (amber_low, amber_high) = self.limits, self.watched.limits
            if (amber_low or 0) < (low or 0) or (amber_high or 0) > (high or 0):
                raise SpecProblem("the amber limit must be stricter than the criterion's", "watch")
        return self


class CaveatThresholds(Section):
    min_cases: Count = 100
    min_events: Count = 100
    min_bin_cases: Count = 30
    min_bin_events: Count = 10
    min_at_risk: Annotated[int, Field(ge=1)] = 10
    max_weight: Annotated[float, Field(gt=1)] = 10.0
    significance: Share = 0.025
    offsetting_share: Share = 0.5
    material_gap: Annotated[float, Field(ge=0)] = 0.05
    dominant_share: Share = 0.05
    censoring_ratio: Annotated[float, Field(ge=1)] = 1.5
    unstable_share: Share = 0.001
    max_comparisons: Count = 20


class Search(Section):
    columns: Annotated[base.Names, Field(max_length=_MAX_SEARCHED)]


class Assumptions(Section):
    """For the plan's projections: what predictions cannot tell. They change no result."""

    lost: Annotated[float, Field(ge=0, lt=1)] | None = None
    dispersion: base.Positive | None = None
    correlation: Annotated[float, Field(ge=0, le=1)] | None = None
    design_effect: base.Positive | None = None
