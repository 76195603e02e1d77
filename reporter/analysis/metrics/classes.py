"""Scores over all the classes of an outcome together."""

from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from reporter.analysis.metrics.definition import metric
from reporter.analysis.rows import AnalysedRows
from reporter.analysis.value import Value, skewed
from reporter.results.metric import Discloses, Role
from reporter.spec.model import REFERENCE
from reporter.stats.arrays.branching import require
from reporter.stats.arrays.partition import Selection
from reporter.stats.arrays.vectors import Floats
from reporter.stats.reasons import Why
from reporter.stats.sample import Sample


class Classes(NamedTuple):
    """One model's probabilities. The sample's response is that of the class that each row is in."""

    sample: Sample
    squares: Floats  # summed over the classes

    def take(self, chosen: Selection) -> "Classes":
        return Classes(self.sample.take(chosen), self.squares.take(chosen.rows))


def classes_by_model(rows: AnalysedRows) -> dict[str, Classes]:
    spec, found = rows.spec, {}
    names = [model for model in spec.models if model not in spec.scores]
    if all(spec.reference_for(target) is not None for target in spec.targets):
        names.append(REFERENCE)
    for name in names:
        own, squares = np.zeros((2, len(rows)))
        for status, target in enumerate(spec.targets, 1):
            constant = spec.reference_for(target) if name == REFERENCE else None
            chance = constant if isinstance(constant, float) else rows.predictions(name, target)
            own += chance * (rows.cohort.status == status)
            squares += chance * chance
        found[name] = Classes(Sample(own, rows.design), squares)
    return found


_loss = partial(
    metric,
    of="classes",
    applies=lambda spec: spec.outcome.is_exhaustive,
    discloses=Discloses.PATTERN,
    roles=(Role.OVER_CLASSES,),
    ideal="lower",
    paired=True,
    baselines=(REFERENCE,),
)


@_loss(
    "Brier score over classes",
    "The sum of the classes' Brier scores. Skew-corrected interval.",
    source="Brier 1950",
    bounds=(0, 2),
)
def multiclass_brier(classes: Classes) -> Value:
    classes.sample.require_cases()
    return skewed(classes.sample.mean(classes.squares - 2 * classes.sample.response + 1))


@_loss(
    "Log loss over classes",
    "The mean of −log p, for the class that each case is in. Skew-corrected interval.",
    bounds=(0, inf),
)
def multiclass_log_loss(classes: Classes) -> Value:
    classes.sample.require_cases()
    require(classes.sample.cells.min(classes.sample.response) > 0, Why.IMPOSSIBLE_OUTCOME)
    return skewed(classes.sample.mean(-np.log(classes.sample.response)))
