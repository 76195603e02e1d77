"""The one prediction that each grade stands for, and the periods in which it moves."""

from collections.abc import Container, Iterator, Mapping
from math import isclose

import numpy as np

from reporter.data.cohort import Predictions
from reporter.spec.base import fold
from reporter.spec.model import Spec
from reporter.spec.outcome import Target

Scale = Mapping[tuple[Target, str], float]  # by target and folded grade
_SAME = 1e-6  # single precision changes no more than this


def master_scale(spec: Spec, predictions: Predictions) -> Scale:
    """Find the first model's grades in which two or more rows all have one prediction."""
    if not (column := spec.grade_columns.get(spec.primary_model)):
        return {}
    first, scale = predictions.imputation(0), {}
    levels, codes = first.labels[column].levels, first.labels[column].codes
    sizes, one = np.bincount(codes, minlength=len(levels)), np.zeros(len(levels))
    for model, target in (key for key in spec.forecasts if key[0] == spec.primary_model):
        one[codes] = values = first.values[model, target]
        others = np.bincount(codes[values != one[codes]], minlength=len(levels))
        for code in np.flatnonzero((sizes > 1) & (others == 0)):
            scale[target, fold(levels[code])] = float(one[code])
    return scale


def rescaled(scales: Mapping[str, Scale], versions: Container[str]) -> Iterator[str]:
    """Name the periods in which a grade's prediction moved, though no version begins there."""
    known: dict[tuple[Target, str], float] = {}
    for period, scale in scales.items():
        if period in versions:
            known = {}
        if not all(isclose(known.get(key, p), p, rel_tol=_SAME) for key, p in scale.items()):
            known = {}
            yield period
        known |= scale
