"""The register of metrics. A metric is one decorated function, listed in `metrics`."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from math import inf
from typing import Any, Literal, NamedTuple, TypeVar

from reporter.spec.model import Spec
from reporter.stats.estimate import Estimate
from reporter.stats.intervals import Interval, skew_corrected


class Scope(IntEnum):
    """Where a metric is computed. A criterion can widen COHORT to GROUPS."""

    COHORT = 0
    GROUPS = 1
    GROUPS_AND_BINS = 2
    BINS = 3


class Value(NamedTuple):
    estimate: float
    se: float | None = None
    interval: Interval | None = None
    source: Estimate | None = None  # kept where paired differences are wanted


def skewed(estimate: Estimate) -> Value:
    """The usual interval: for a mean of losses, or any smooth function of means."""
    interval = skew_corrected(estimate) if estimate.se else None
    return Value(estimate.value, estimate.se, interval, estimate)


# `outcome` is a risk for the probability kinds, and the outcome's own unit for numeric ones.
Unit = Literal["count", "outcome", "total", "exposure", "share", "number", "p_value", "time"]
Subject = Literal["cell", "forecast", "decision", "derived"]
Applies = Callable[[Spec], bool]


def always(spec: Spec) -> bool:
    return True


def probability(spec: Spec) -> bool:
    return spec.is_probability


def timed(spec: Spec) -> bool:
    return spec.is_timed


def binary(spec: Spec) -> bool:
    return spec.outcome.kind == "binary"


def numeric(spec: Spec) -> bool:
    return not spec.is_probability


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    method: str  # for the methods appendix: the formula, then the interval
    of: Subject  # what `compute` takes; a derived metric comes from other rows of the table
    applies: Applies
    unit: Unit = "number"
    scope: Scope = Scope.GROUPS
    ideal: float | Literal["higher", "lower"] | None = None
    bounds: Interval = (-inf, inf)
    by_level: Applies = always  # where it is not, a GROUPS metric is for the cohort alone
    first_model_only: bool = False
    paired: bool = False  # later models are compared with the first
    baselines: tuple[str, ...] = ()  # also computed for, and compared with, these
    compute: Callable[[Any], Value | float] | None = None


METRICS: dict[str, Metric] = {}
_Function = TypeVar("_Function", bound=Callable[[Any], Value | float])


def metric(label: str, method: str, **declared: Any) -> Callable[[_Function], _Function]:
    """Register a metric under its function's name."""

    def register(function: _Function) -> _Function:
        name = function.__name__
        METRICS[name] = Metric(name, label, method, compute=function, **declared)
        return function

    return register


def describe(name: str, label: str, method: str, **declared: Any) -> None:
    """Register a metric whose rows are not computed one cell at a time."""
    METRICS[name] = Metric(name, label, method, of="derived", **declared)
