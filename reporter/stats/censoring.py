"""Inverse-probability-of-censoring weights from the Kaplan-Meier estimate G.

Rows arrive in time order, with events before censorings on a shared time. Taking tied rows one at
a time then gives exactly the tied formulas, for the weights, their influence and the jackknife.
"""

from itertools import pairwise

import numpy as np

from reporter.stats.estimate import Flags, Floats, Integers, NotEstimable
from reporter.stats.lazy import lazy
from reporter.stats.sums import sums_before

FOLLOW_UP_TOO_SHORT = "Follow-up ends in a censoring before the horizon"


def time_keys(time: Floats, censored: Flags) -> Integers:
    """Integers that sort by time, with events before censorings."""
    # The bits of a non-negative float sort as the float does; adding zero removes a minus zero.
    return ((time + 0.0).view(np.uint64) << np.uint64(1)) | censored


class Stratum:
    """Rows that share one estimate of G. `lost` marks those censored before the horizon."""

    def __init__(self, lost: Flags) -> None:
        if lost[-1]:
            raise NotEstimable(FOLLOW_UP_TOO_SHORT)
        self.size = len(lost)
        self.losses = np.flatnonzero(lost)
        self.remaining = (self.size - 1.0) - self.losses
        # G changes only among these first rows.
        self.head = int(self.losses[-1]) + 1 if len(self.losses) else 0
        self.losses_so_far = np.cumsum(lost[: self.head], dtype=np.intp)
        # 1/G before any loss, and after each.
        self.steps = np.ones(len(self.losses) + 1)
        np.cumprod(1 + 1 / self.remaining, out=self.steps[1:])

    def _by_row(self, by_step: Floats) -> Floats:
        values = np.empty(self.size)
        by_step.take(self.losses_so_far, out=values[: self.head], mode="wrap")  # unbuffered
        values[self.head :] = by_step[-1]
        return values

    def weight_before(self, rows: Integers) -> Floats:
        """1/G just before each of `rows`."""
        return self.steps[np.searchsorted(self.losses, rows)]

    @lazy
    def weights(self) -> Floats:
        weight = self._by_row(self.steps)
        weight[self.losses] = 0
        return weight

    def add_influence(self, contribution: Floats, influence: Floats) -> None:
        """Add each row's effect, through G, on a sum of contributions that carry a factor 1/G."""
        running = sums_before(contribution[: self.head])
        mean_later = running[-1] + contribution[self.head :].sum() - running[1:].take(self.losses)
        mean_later /= self.remaining
        at_risk = sums_before(mean_later / (self.remaining + 1))
        influence[: self.head] -= at_risk.take(self.losses_so_far)
        influence[self.head :] -= at_risk[-1]
        np.add.at(influence, self.losses, mean_later)

    def pseudo_values(self, target: Floats) -> Floats:
        """n F - (n - 1) F(without the row), for the Aalen-Johansen risk F.

        Written as the change in each weight, so that no two large numbers are subtracted.
        """
        mass = self.weights * target
        # Leaving out a later row raises 1/G by this share. The last row has no later one.
        rise = np.expm1(sums_before(np.log1p(1 / np.maximum(self.remaining**2 - 1, 1))))
        own_rise = self._by_row(rise)
        earlier = sums_before(mass * own_rise)[:-1]
        # Later rows see the rise, less the step that a lost row takes with it.
        own_rise[self.losses] = (rise[:-1] * self.remaining - 1) / (self.remaining + 1)
        running = sums_before(mass)
        pseudo: Floats = mass - earlier - own_rise * (running[-1] - running[1:])
        return pseudo


class Censoring:
    """G within each stratum. Rows arrive sorted by stratum, then by time."""

    def __init__(self, lost: Flags, stratum: Integers | None = None) -> None:
        self.strata = [(rows, Stratum(lost[rows])) for rows in runs(stratum, len(lost))]

    def weights(self) -> Floats:
        return _joined([stratum.weights for _, stratum in self.strata])

    def add_influence(self, contribution: Floats, influence: Floats) -> None:
        for rows, stratum in self.strata:
            stratum.add_influence(contribution[rows], influence[rows])

    def pseudo_values(self, target: Floats) -> Floats:
        return _joined([stratum.pseudo_values(target[rows]) for rows, stratum in self.strata])


def runs(codes: Integers | None, size: int) -> list[slice]:
    """The stretches over which sorted `codes` stay the same."""
    changes = [] if codes is None else (np.flatnonzero(codes[1:] != codes[:-1]) + 1).tolist()
    return [slice(start, stop) for start, stop in pairwise([0, *changes, size])]


def _joined(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
