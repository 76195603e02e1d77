"""How far follow-up reaches, and whether it is lost evenly. Rows are in time order."""

import numpy as np
import scipy

from reporter.stats.censoring.follow_up import FollowUp
from reporter.stats.design import Design
from reporter.stats.estimate import mean
from reporter.stats.reasons import NotEstimable, Why
from reporter.stats.related_cells import Part, RelatedCells
from reporter.stats.vectors import Flags, Floats, Integers, split

# A rate of loss is compared only where this many losses are expected.
_LEAST_EXPECTED_LOSSES = 5


def supported_horizon(time: Floats, censored: Flags, min_at_risk: int, max_weight: float) -> float:
    """The latest time with `min_at_risk` rows still followed and no weight above `max_weight`."""
    last = len(time) - min_at_risk
    if last < 0:
        raise NotEstimable(Why.FEW_CASES, min_at_risk)
    losses = np.flatnonzero(censored[:last])
    too_heavy = losses[np.cumprod(1 + 1 / (len(time) - 1.0 - losses)) > max_weight]
    return float(time[too_heavy[0] if len(too_heavy) else last])


def expected_losses(keys: Integers, lost: Flags, weights: Floats | None = None) -> Floats:
    """Each row's Nelson-Aalen cumulative hazard of loss: what a log-rank test expects of it."""
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    own = np.ones(len(keys)) if weights is None else weights
    hazard = np.add.reduceat(lost * own, starts) / np.cumsum(own[::-1])[::-1].take(starts)
    return np.repeat(np.cumsum(hazard), np.diff(starts, append=len(keys)))


def compare_losses(
    lost: Flags, expected: Floats, codes: Integers, design: Design
) -> tuple[float, float]:
    """The log-rank p-value across levels (Mantel 1966), and the highest rate ÷ the lowest."""
    own = 1.0 if design.weights is None else design.weights
    large = np.flatnonzero(np.bincount(codes, expected) >= _LEAST_EXPECTED_LOSSES)
    if len(large) < 2:
        raise NotEstimable(Why.FEW_LOSSES)
    observed_by, expected_by = (np.bincount(codes, each * own)[large] for each in (lost, expected))
    rates = (observed_by + 0.5) / expected_by  # the half keeps a level with no loss finite
    if design.is_simple:
        statistic = ((observed_by - expected_by) ** 2 / expected_by).sum()
        p = float(scipy.special.chdtrc(len(large) - 1, statistic))
    else:
        members = split(codes, int(codes.max()) + 1)
        parts = [_rate_of_loss(lost, expected, members[level], design) for level in large]
        p = RelatedCells(parts, design.freedom).differ_p()
    return p, float(rates.max() / rates.min())


def _rate_of_loss(lost: Flags, expected: Floats, rows: Integers, design: Design) -> Part:
    own = design.take(rows)
    seen, due = (
        mean(each.take(rows).astype(np.float64), own.weights, own) for each in (lost, expected)
    )
    return Part((rate := seen / due).value, due.value * own.total(), rate.unit_terms(own))


def median_follow_up(follow_up: FollowUp, weights: Floats | None) -> float:
    """By the reverse Kaplan-Meier estimate (Schemper and Smith 1996)."""
    own = np.ones(len(follow_up.lost)) if weights is None else weights
    leaving = own * (follow_up.status == 0) / np.cumsum(own[::-1])[::-1]
    reached = np.flatnonzero(np.cumprod(1 - leaving) <= 0.5 + 1e-12)
    if not len(reached):
        raise NotEstimable(Why.FEW_CENSORED)
    return float(follow_up.time[reached[0]])
