"""A metric is one decorated function, whose declaration says all that is true of it."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any

from reporter.analysis.metrics.bases import BASES, Basis, BasisName
from reporter.analysis.value import Value
from reporter.results.metric import Catalogue, Metric
from reporter.spec.model import Spec


class Scope(IntEnum):
    """Where a metric is computed. A criterion can widen COHORT to GROUPS."""

    COHORT = 0
    GROUPS = 1
    GROUPS_AND_BINS = 2
    BINS = 3


Applies = Callable[[Spec], bool]
Compute = Callable[[Any], Value | float]


def always(spec: Spec) -> bool:
    return True


def never(spec: Spec) -> bool:
    return False


def probability(spec: Spec) -> bool:
    return spec.outcome.is_probability


def timed(spec: Spec) -> bool:
    return spec.outcome.form == "time"


def untimed_risk(spec: Spec) -> bool:
    return spec.outcome.form == "status"


def numeric(spec: Spec) -> bool:
    return spec.outcome.form == "amount"


def on_request(name: str, profile: str, kinds: Applies = probability) -> Applies:
    """For a metric that only one profile shows, unless a criterion names it."""

    def applies(spec: Spec) -> bool:
        is_named = any(criterion.metric == name for criterion in spec.criteria)
        return kinds(spec) and (is_named or spec.profile == profile)

    return applies


@dataclass(frozen=True, kw_only=True)
class Definition:
    """How and where a metric is computed, and judged."""

    metric: Metric
    compute: Compute
    of: BasisName  # what its function takes
    applies: Applies
    scope: Scope = Scope.GROUPS
    by_level: Applies = always  # where it is not, a GROUPS metric is for the cohort alone
    ranks_only: bool = False  # it needs no more than the order, so a score has it too
    first_model_only: bool = False
    paired: bool = False  # later models are compared with the first
    baselines: tuple[str, ...] = ()  # also computed for, and compared with, these
    is_headline: Applies = never  # the score that the text quotes; the last that applies wins
    can_be_judged: bool = True
    holds_when_sparse: Applies = never  # its interval is built for a cell with no events
    needs_an_event: bool = False  # a test of too many events, which none cannot fail

    @property
    def name(self) -> str:
        return self.metric.name

    @property
    def basis(self) -> Basis:
        return BASES.get(self.of, Basis())


DEFINITIONS: dict[str, Definition] = {}


def metric(label: str, method: str, **declared: Any) -> Callable[[Compute], Metric]:
    """Register a metric under its function's name, with the fields of Metric and Definition."""
    own = {f.name: declared.pop(f.name) for f in fields(Metric) if f.name in declared}
    own.setdefault("is_exact", own.get("unit") in ("count", "p_value"))

    def register(compute: Compute) -> Metric:
        described = Metric(
            name=own.pop("name", compute.__name__), label=label, method=method, **own
        )
        DEFINITIONS[described.name] = Definition(metric=described, compute=compute, **declared)
        return described

    return register


def definitions(spec: Spec, *bases: BasisName) -> list[Definition]:
    """Those that apply to a study; if any `bases` are given, only those computed on them."""
    return [d for d in DEFINITIONS.values() if (not bases or d.of in bases) and d.applies(spec)]


def catalogue(spec: Spec) -> Catalogue:
    return Catalogue(
        (d.metric for d in definitions(spec)), (d.metric for d in DEFINITIONS.values())
    )
