"""Outcomes as the first model predicts them, for projecting what a study can show."""

from dataclasses import replace

import numpy as np
import scipy
from numpy.typing import NDArray

from reporter.data.cohort import Cohort, Predictions
from reporter.spec.model import Spec
from reporter.spec.outcome import Target
from reporter.stats.arrays.vectors import Floats

# Multiples of these, less their whole parts, fill the cube more evenly than random numbers do.
_STEPS = np.array([(5**0.5 - 1) / 2, 2**0.5 - 1, (13**0.5 - 3) / 2])
_MANY = 30  # from here a Poisson count is taken as normal


def as_predicted(spec: Spec, predictions: Predictions, seed: int | None) -> Cohort:
    """At random; or, with no `seed`, so evenly that every mean is nearly its expectation."""
    first = next(
        values for (model, _), values in predictions.values.items() if model == spec.primary_model
    )
    if seed is None:
        places = np.empty(len(first))
        places[np.argsort(first, kind="stable")] = np.arange(1, len(first) + 1)
        draws = np.outer(_STEPS, places) % 1
    else:  # the legacy generator, because its stream is the same in every NumPy release
        draws = np.random.RandomState(seed).random_sample((3, len(first)))
    cohort = Cohort(predictions, None, None, None, None, None, "", predictions.accounting)
    if not spec.is_probability:
        exposure = predictions.exposure
        amounts = _amounts(first * (1 if exposure is None else exposure), spec, draws[0])
        return replace(cohort, amount=amounts, exposure=exposure)
    status, time = _first_events(spec, predictions, draws[0], draws[1])
    cohort = replace(cohort, exposure=np.ones(len(first)) if spec.outcome.stake_column else None)
    if not spec.is_timed:
        return replace(cohort, status=status)
    loss = _loss_times(
        time, max(filter(None, spec.outcome.horizons)), spec.assume.lost or 0, draws[2]
    )
    return replace(cohort, status=status * (time <= loss), time=np.minimum(time, loss))


def _first_events(
    spec: Spec, predictions: Predictions, which: Floats, when: Floats
) -> tuple[NDArray[np.int8], Floats]:
    """Events that the first model does not predict never come. Times are even between horizons."""
    status, start = np.zeros(len(which), np.int8), 0.0
    horizons = sorted(spec.outcome.horizons, key=lambda horizon: horizon or 0)
    time, reached = np.full(len(which), 2.0 * (horizons[-1] or 1)), np.zeros(len(which))
    so_far: dict[str, Floats | float] = dict.fromkeys(spec.outcome.event_names, 0.0)
    for horizon in horizons:
        for code, event in enumerate(spec.outcome.event_names, 1):
            risk = predictions.values.get((spec.primary_model, Target(event, horizon)))
            if risk is not None:
                reached += np.maximum(risk - so_far[event], 0)
                comes, so_far[event] = (status == 0) & (which < reached), risk
                status[comes], time[comes] = code, start + when[comes] * ((horizon or 1) - start)
        start = horizon or 0
    return status, time


def _loss_times(time: Floats, horizon: float, lost: float, draws: Floats) -> Floats:
    """At one constant rate, such that the share `lost` go before the horizon and any event."""
    if not lost:
        return np.full(len(time), np.inf)
    waits = -np.log1p(-draws)
    return np.asarray(waits / np.quantile(waits / np.minimum(time, horizon).clip(1e-12), lost))


def _amounts(means: Floats, spec: Spec, draws: Floats) -> Floats:
    """Draw Poisson counts of amounts of size `dispersion`, so their variance is that × the mean."""
    size = spec.assume.dispersion or 1
    expected = np.abs(means) / size
    counts = np.maximum(np.round(expected + np.sqrt(expected) * scipy.special.ndtri(draws)), 0)
    few = np.flatnonzero(expected < _MANY)
    counts[few], count = 0, 0
    while len(few := few[scipy.special.pdtr(count, expected[few]) < draws[few]]):
        counts[few] = count = count + 1
    return np.asarray(np.sign(means) * size * counts)
