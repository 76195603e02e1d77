"""Finding a later period's new levels and grades."""

from collections.abc import Iterable

from reporter.data.cohort import Predictions
from reporter.protocol.groups import subgroup_factor
from reporter.protocol.plan import Additions, Protocol
from reporter.spec.base import MAX_BINS, MAX_LEVELS, fold
from reporter.spec.model import Spec


def additions_in(spec: Spec, protocol: Protocol, predictions: Predictions) -> Additions:
    levels, grades = {}, {}
    for subgroup in spec.subgroups:
        seen = subgroup_factor(spec, subgroup, predictions).levels
        if new := _unknown(spec, seen, protocol.levels[subgroup.label], MAX_LEVELS):
            levels[subgroup.label] = new
    for model, target in spec.forecasts:
        if known := protocol.grades_of(model, target):
            seen = predictions.labels[spec.grade_column(model)].levels
            if new := _unknown(spec, seen, known, MAX_BINS):
                grades[model] = new
    return Additions(levels=levels, grades=grades)


def _unknown(spec: Spec, seen: Iterable[str], known: tuple[str, ...], most: int) -> tuple[str, ...]:
    keys = set(map(fold, known))
    new = tuple(name for name in seen if fold(name) not in keys)
    if len(known) + len(new) > most:
        raise spec.error(f"with '{new[0]}' and others there are over {most:,} levels", "periods")
    return new
