"""Scores over all the classes of an outcome together."""

from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from reporter.analysis.metrics.definition import metric, on_request
from reporter.analysis.metrics.ranking import chance_value
from reporter.analysis.rows import AnalysedRows
from reporter.analysis.value import Value, skewed
from reporter.results.metric import Discloses, Role
from reporter.spec.base import REFERENCE
from reporter.stats.arrays.branching import require
from reporter.stats.arrays.partition import Selection
from reporter.stats.arrays.ranks import Ranks
from reporter.stats.arrays.vectors import Floats, Integers
from reporter.stats.discrimination import ranking
from reporter.stats.inference.estimate import Estimate
from reporter.stats.reasons import Why
from reporter.stats.sample import Sample


class Classes(NamedTuple):
    """One model's probabilities. The sample's response is that of the class that each row is in."""

    sample: Sample
    status: Integers  # each row's class, from 1
    chances: tuple[Floats, ...]  # of each class

    def take(self, chosen: Selection) -> "Classes":
        chances = tuple(chance.take(chosen.rows) for chance in self.chances)
        return Classes(self.sample.take(chosen), self.status.take(chosen.rows), chances)


def classes_by_model(rows: AnalysedRows) -> dict[str, Classes]:
    spec, status, found = rows.spec, np.asarray(rows.cohort.status), {}
    names = [model for model in spec.models if model not in spec.scores]
    if all(spec.reference_for(target) is not None for target in spec.targets):
        names.append(REFERENCE)
    for name in names:
        chances = []
        for target in spec.targets:
            constant = spec.reference_for(target) if name == REFERENCE else None
            chance = constant if isinstance(constant, float) else rows.predictions(name, target)
            chances.append(np.broadcast_to(chance, len(rows)))
        own = np.choose(status - 1, chances)
        found[name] = Classes(Sample(own, rows.design), status, tuple(chances))
    return found


_score = partial(
    metric,
    of="classes",
    applies=lambda spec: spec.outcome.is_exhaustive,
    discloses=Discloses.PATTERN,
    roles=(Role.OVER_CLASSES,),
    ideal="lower",
    paired=True,
    baselines=(REFERENCE,),
)


@_score(
    "Brier score over classes",
    "The sum of the classes' Brier scores. Skew-corrected interval.",
    source="Brier 1950",
    bounds=(0, 2),
)
def multiclass_brier(classes: Classes) -> Value:
    classes.sample.require_cases()
    squares = sum(chance * chance for chance in classes.chances)
    return skewed(classes.sample.mean(squares - 2 * classes.sample.response + 1))


@_score(
    "Log loss over classes",
    "The mean of −log p, for the class that each case is in. Skew-corrected interval.",
    bounds=(0, inf),
)
def multiclass_log_loss(classes: Classes) -> Value:
    classes.sample.require_cases()
    require(classes.sample.cells.min(classes.sample.response) > 0, Why.IMPOSSIBLE_OUTCOME)
    return skewed(classes.sample.mean(-np.log(classes.sample.response)))


@_score(
    "Mean AUC over classes",
    "The plain mean of each class’s AUC against all the others. A case’s influence is the mean of "
    "its influences on those, without DeLong’s correction. The interval is built as the AUC's.",
    featured=on_request("mean_auc", "clinical"),
    is_costly=True,
    ideal="higher",
    baselines=(),
    places=3,
    bounds=(0, 1),
)
def mean_auc(classes: Classes) -> Value:
    sample, cells, count = classes.sample, classes.sample.cells, len(classes.chances)
    sample.require_cases()
    members = [classes.status == status for status in range(1, count + 1)]
    smallest = np.min([cells.count_nonzero(own) for own in members], axis=0)
    require(smallest > 0, Why.EMPTY_CLASS)
    value, influence, varies = np.zeros(cells.count), np.zeros(cells.rows), smallest < 0
    for chance, own in zip(classes.chances, members, strict=True):
        ranks = Ranks.of(chance, cells)
        cases, controls = (sample.weighted(flags.astype(float)) for flags in (own, ~own))
        area, contribution = ranking.area(ranks, cases, controls, cells)
        value += area / count
        influence += contribution / count
        varies |= ranks.distinct.sizes > 1
    return chance_value(Estimate.of(value.clip(max=1), influence, sample.design), smallest, varies)
