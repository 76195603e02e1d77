"""How far follow-up reaches, and whether it is lost evenly. Rows are in time order."""

from math import log

import numpy as np
import scipy

from reporter.stats.arrays.branching import require
from reporter.stats.arrays.partition import Partition, Selection
from reporter.stats.arrays.vectors import Flags, Floats, Integers
from reporter.stats.censoring.follow_up import FollowUp
from reporter.stats.comparison.related_cells import Part, RelatedCells, parts_of
from reporter.stats.inference.design import Design
from reporter.stats.inference.estimate import mean
from reporter.stats.reasons import NotEstimable, Why

# A rate of loss is compared only where this many losses are expected.
_LEAST_EXPECTED_LOSSES = 5


def supported_horizon(
    follow_up: FollowUp, strata: Partition, cells: Partition, min_at_risk: int, max_weight: float
) -> Floats:
    """Find the latest time at which each of a cell's strata has `min_at_risk` rows still followed
    and no weight above `max_weight`."""
    by_cell = Partition.between(strata.edges.searchsorted(cells.edges))
    require(by_cell.min(strata.sizes) >= min_at_risk, Why.FEW_CASES, min_at_risk)
    losses, by_loss, _ = strata.where(follow_up.status == 0)
    later = by_loss.repeat(strata.edges[1:] - 1.0) - losses
    log_weight = by_loss.running_sum(np.log1p(1 / np.maximum(later, 1)))
    last = strata.edges[1:] - min_at_risk
    too_heavy = log_weight > log(max_weight) + 1e-12
    np.minimum.at(last, by_loss.codes[too_heavy], losses[too_heavy])
    return by_cell.min(follow_up.time.take(last))


def compare_losses(
    lost: Flags, expected: Floats, codes: Integers, design: Design
) -> tuple[float, float]:
    """Give the log-rank p-value across levels (Mantel 1966), and the highest rate ÷ the lowest."""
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
        levels = design.cells.cross(codes, int(codes.max()) + 1)
        parts = [_rate_of_loss(lost, expected, levels.select(k), design) for k in large[:, None]]
        p = RelatedCells(parts, design.freedom.item()).differ_p()
    return p, float(rates.max() / rates.min())


def _rate_of_loss(lost: Flags, expected: Floats, level: Selection, design: Design) -> Part:
    own = design.take(level)
    seen, due = (
        mean(each.take(level.rows).astype(np.float64), own.weights, own)
        for each in (lost, expected)
    )
    return parts_of(seen / due, due.value * own.total())[0]


def median_follow_up(follow_up: FollowUp, weights: Floats | None) -> float:
    """Find the median of the reverse Kaplan-Meier estimate (Schemper and Smith 1996)."""
    own = np.ones(len(follow_up.lost)) if weights is None else weights
    leaving = own * (follow_up.status == 0) / np.cumsum(own[::-1])[::-1]
    reached = np.flatnonzero(np.cumprod(1 - leaving) <= 0.5 + 1e-12)
    if not len(reached):
        raise NotEstimable(Why.FEW_CENSORED)
    return float(follow_up.time[reached[0]])
