"""The coefficient of a prognostic index in a Cox (1972) model of the events up to the horizon."""

from dataclasses import replace

import numpy as np

from reporter.stats.arrays.branching import one_at_a_time, require
from reporter.stats.arrays.vectors import Floats
from reporter.stats.censoring.cox import CoxFit
from reporter.stats.inference.estimate import Estimate
from reporter.stats.reasons import Why
from reporter.stats.sample import Sample


def cox_slope(sample: Sample, index: Floats) -> Estimate:
    """Fit one cell. The influence is the score residual, which gives the robust variance."""
    one_at_a_time(sample.cells)
    assert sample.censoring is not None
    order = sample.time_order
    index, is_event = index.take(order), sample.response.take(order) > 0
    # The events play the part of the losses. They come first on a shared time, as Breslow's do.
    follow_up = replace(sample.censoring.follow_up.take(order), lost=is_event)
    first_at_risk = follow_up.keys.searchsorted(follow_up.keys[is_event])
    for extreme in (np.maximum, np.minimum):  # else the likelihood rises without end
        at_risk = extreme.accumulate(index[::-1])[::-1].take(first_at_risk)
        require((at_risk != index[is_event]).any(keepdims=True), Why.SEPARATION)
    design = sample.design.take(sample.cells.reordered(order))
    fit, influence = CoxFit(follow_up, design, index[None]), np.empty(len(order))
    deviation = index.std()
    influence[order] = fit.pull[0] * (len(order) / deviation)
    return Estimate.of(fit.coefficients / deviation, influence, sample.design)
