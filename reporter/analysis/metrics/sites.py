"""A random-effects summary over a subgroup's levels, such as hospitals."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import inf, log, sqrt
from typing import NamedTuple

import numpy as np

from reporter.analysis.cells import LEAST_EVENTS_TO_FIT
from reporter.analysis.computing.computed import Computed
from reporter.analysis.metrics import level, ranking, shape
from reporter.analysis.metrics.definition import Definition, metric
from reporter.analysis.value import Value
from reporter.results.key import Key
from reporter.results.metric import Discloses, Metric, Role
from reporter.stats.comparison.pooling import RandomEffects
from reporter.stats.inference.intervals import from_logit


class _Scale(NamedTuple):
    """The scale on which the levels' true values are taken to be normal."""

    name: str
    forth: Callable[[float], float]
    slope: Callable[[float], float]
    back: Callable[[float], float]
    span: tuple[float, float]


_LOG = _Scale("log ", log, lambda x: 1 / x, np.exp, (0, inf))
_LOGIT = _Scale(
    "logit ",
    lambda x: log(x / (1 - x)),
    lambda x: 1 / (x * (1 - x)),
    from_logit,
    (0, 1),
)
_PLAIN = _Scale("", float, lambda x: 1, float, (-inf, inf))


@dataclass(frozen=True)
class Sites:
    """One model's results in some independent cells."""

    computed: Computed
    cells: list[Key]
    _pooled: dict[str, RandomEffects] = field(default_factory=dict)

    def pooled(self, measure: Metric, scale: _Scale) -> RandomEffects:
        if measure.name not in self._pooled:
            self._pooled[measure.name] = self._fit(measure, scale)
        return self._pooled[measure.name]

    def _fit(self, measure: Metric, scale: _Scale) -> RandomEffects:
        table = self.computed.table
        rows = [row for key in self.cells if (row := table.get(measure, key)).estimate is not None]
        fewest = min((table.value(Role.EVENTS, row.key) or 0 for row in rows), default=0)
        if Role.RATIO in measure.roles and fewest < LEAST_EVENTS_TO_FIT:
            tallies = [tally for row in rows if (tally := self.computed.tallies.get(row.key))]
            if len(tallies) == len(rows):
                return RandomEffects.of_counts(tallies)
        usable = [
            (scale.forth(row.estimate), (row.se * scale.slope(row.estimate)) ** 2)
            for row in rows
            if row.se and row.estimate is not None and scale.span[0] < row.estimate < scale.span[1]
        ]
        return RandomEffects(*np.array(usable).reshape(-1, 2).T)


def _declare(measure: Definition, scale: _Scale, sparse: str = "") -> None:
    summary = partial(
        metric,
        of="sites",
        applies=lambda spec: (
            measure.applies(spec) and any([spec.periods, *(s.pool for s in spec.subgroups)])
        ),
        ranks_only=measure.ranks_only,
        discloses=Discloses.PATTERN,
        roles=(Role.POOLED,),
        summarises=measure,
        places=measure.places,
    )
    same_scale = partial(summary, ideal=measure.ideal, bounds=measure.bounds)
    label = measure.label if measure.label[1].isupper() else measure.label.lower()

    def mean(sites: Sites) -> Value:
        pooled = sites.pooled(measure, scale)
        value = scale.back(pooled.mean)
        return Value(value, pooled.spread.se / scale.slope(value), pooled.limits.mapped(scale.back))

    def another(sites: Sites) -> Value:
        pooled = sites.pooled(measure, scale)
        return Value(scale.back(pooled.mean), limits=pooled.limits_for_another.mapped(scale.back))

    def deviation(sites: Sites) -> Value:
        pooled = sites.pooled(measure, scale)
        return Value(sqrt(pooled.between), limits=pooled.limits_of_deviation)

    same_scale(
        f"Pooled {label}",
        f"The mean of the levels' {scale.name}values under random effects, by REML. The "
        f"interval is Hartung and Knapp's, never narrower than the plain one.{sparse}",
        name=f"pooled_{measure.name}",
        heading="Pooled",
        source="Hartung and Knapp 2001",
    )(mean)
    same_scale(
        f"New level's {label}",
        "The pooled value, with a prediction interval on k − 1 degrees of freedom.",
        name=f"new_level_{measure.name}",
        heading="A new level",
        source="Higgins, Thompson and Spiegelhalter 2009",
    )(another)
    summary(
        f"τ of the {label}",
        f"The standard deviation of the levels' true {scale.name}values. The interval profiles Q.",
        name=f"tau_{measure.name}",
        heading="τ",
        source="Viechtbauer 2007",
        bounds=(0, inf),
        places=3,
    )(deviation)
    summary(
        f"Levels in the pooled {label}",
        "Those in which it and its variance can be estimated.",
        name=f"levels_{measure.name}",
        heading="Levels",
        can_be_judged=False,
        places=0,
        is_exact=True,
    )(lambda sites: len(sites.pooled(measure, scale).estimates))


_declare(
    level.oe_ratio,
    _LOG,
    " If a level has under five events, the counts are pooled by penalised quasi-likelihood, which "
    "keeps those with none.",
)
_declare(ranking.auc, _LOGIT)
_declare(shape.calibration_slope, _PLAIN)
