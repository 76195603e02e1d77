"""Weights from the Kaplan-Meier (1958) estimate G of remaining uncensored, within strata.

Rows arrive by stratum and then by time, with events before censorings on a shared time. Taking tied
rows one at a time then gives exactly the tied formulas, for the weights, their influence and the
jackknife. The weighted mean of a target is the estimate of Aalen and Johansen (1978).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from reporter.stats.censoring.adequacy import expected_losses
from reporter.stats.censoring.follow_up import FollowUp, require_follow_up
from reporter.stats.censoring.interface import Censoring
from reporter.stats.design import Design
from reporter.stats.lazy import lazy
from reporter.stats.vectors import Flags, Floats, Integers, stable_order, sums_before


class Stratum(NamedTuple):
    """Rows, in order of time, that share one chance G of remaining uncensored."""

    rows: Integers | slice
    weight_before: Callable[[Integers], Floats]  # 1/G just before each of some places among them


@dataclass(frozen=True)
class KaplanMeier(Censoring):
    follow_up: FollowUp
    design: Design
    edges: Integers  # the row at which each stratum starts, and then the number of rows
    is_ordered: bool = False  # the strata lie along a scale, so one can join its neighbour

    @classmethod
    def of(
        cls,
        follow_up: FollowUp,
        design: Design,
        stratum: Integers | None = None,
        is_ordered: bool = False,
    ) -> "KaplanMeier":
        starts = np.flatnonzero(() if stratum is None else stratum[1:] != stratum[:-1]) + 1
        return cls(follow_up, design, np.array([0, *starts, design.size]), is_ordered)

    def take(self, rows: Integers, design: Design) -> "KaplanMeier":
        filled = np.array([*dict.fromkeys(rows.searchsorted(self.edges).tolist())])
        return KaplanMeier(self.follow_up.take(rows), design, filled, self.is_ordered)

    @lazy
    def _fit(self) -> "tuple[_Steps, Integers | None]":
        """With the order of the rows for the steps, if joining strata has changed it."""
        lost, edges, weights, order = self.follow_up.lost, self.edges, self.design.weights, None
        reaches = self.follow_up.reaches_horizon(edges[1:] - 1)
        if reaches.all():
            return _Steps(lost, edges, weights), None
        if self.is_ordered:
            joined = _joined(edges, reaches, np.logical_or.reduceat(lost, edges[:-1]))
            if len(joined) < len(edges):
                edges, order = joined, _in_time_order(self.follow_up.keys, joined)
                lost, weights = lost.take(order), None if weights is None else weights.take(order)
                reaches = self.follow_up.reaches_horizon(order.take(edges[1:] - 1))
        if not reaches.all():
            lost = _without_last_losses(lost, edges, reaches, weights)
        return _Steps(lost, edges, weights), order

    def _in_order(self, values: Floats) -> Floats:
        order = self._fit[1]
        return values if order is None else values.take(order)

    def _as_given(self, values: Floats) -> Floats:
        if (order := self._fit[1]) is None:
            return values
        given = np.empty(len(values))
        given[order] = values
        return given

    def weights(self) -> Floats:
        return self._as_given(self._fit[0].weights)

    def add_influence(self, contribution: Floats, influence: Floats) -> None:
        influence += self._as_given(self._fit[0].influence(self._in_order(contribution)))

    def pseudo_values(self, target: Floats) -> Floats:
        if self.design.weights is not None:  # leaving out "one case" would depend on their scale
            return super().pseudo_values(target)
        return self._as_given(self._fit[0].jackknife(self._in_order(target)))

    def planned_strata(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self.edges.tolist())]

    def expected_losses(self) -> Floats:
        keys, lost, own = self.follow_up.keys, self.follow_up.lost, self.design.weights
        return np.concatenate(
            [
                expected_losses(keys[rows], lost[rows], None if own is None else own[rows])
                for rows in self.planned_strata()
            ]
        )

    def in_strata(self) -> tuple["KaplanMeier", None]:
        return self, None

    def strata(self) -> Iterator[Stratum]:
        steps, order = self._fit
        for number, (start, stop) in enumerate(pairwise(steps.edges.tolist())):
            rows = slice(start, stop) if order is None else order[start:stop]
            yield Stratum(rows, partial(steps.weight_before, number))


def _joined(edges: Integers, reaches: Flags, has_losses: Flags) -> Integers:
    """Each stratum with losses and nobody at the horizon joins those below it, up to one with
    somebody; or, if there is none, those above."""
    starts, is_short = np.ones(len(edges), bool), False
    for number in reversed(range(len(reaches))):
        is_short = not reaches[number] and (is_short or bool(has_losses[number]))
        starts[number] = not is_short
    if is_short:
        first = int(reaches.argmax()) if reaches.any() else len(reaches) - 1
        starts[1 : first + 1], starts[0] = False, True
    return edges[starts]


def _in_time_order(keys: Integers, edges: Integers) -> Integers:
    parts = (a + stable_order(keys[a:b]) for a, b in pairwise(edges.tolist()))
    return np.concatenate(list(parts))


def _without_last_losses(
    lost: Flags, edges: Integers, reaches: Flags, weights: Floats | None
) -> Flags:
    """Where nobody is left to stand in for them, the last to be lost count as free of events."""
    is_short = np.repeat(~reaches, np.diff(edges))
    require_follow_up(lost & is_short, weights)
    kept = lost.copy()
    for start, stop in zip(edges[:-1][~reaches], edges[1:][~reaches], strict=True):
        known = np.flatnonzero(~lost[start:stop])
        kept[start + (known[-1] if len(known) else 0) : stop] = False
    return kept


class _Steps:
    """1/G as a step function over the rows. A step starts with each stratum and at each loss."""

    def __init__(self, lost: Flags, edges: Integers, case_weights: Floats | None) -> None:
        self.edges, self.case_weights = edges, case_weights
        self.losses = lost.nonzero()[0]
        losses_before = self.losses.searchsorted(edges)
        self.loss_counts = losses_before[1:] - losses_before[:-1]
        self.first_steps = losses_before[:-1] + np.arange(len(edges) - 1)
        self.step = lost.astype(np.intp)  # of each row
        self.step[edges[1:-1]] += 1
        self.step.cumsum(out=self.step)
        self.loss_steps = self.step.take(self.losses)
        if case_weights is None:
            self.own: Floats | float = 1.0
            self.remaining = (edges[1:] - 1.0).repeat(self.loss_counts) - self.losses
        else:
            self.own, self.remaining = case_weights[self.losses], self._after_losses(case_weights)
        self.rise = self.own / self.remaining
        self.inverse = np.exp(self._running(np.log1p(self.rise)))

    def _running(self, at_losses: Floats) -> Floats:
        """By step: the sum over its stratum's losses so far."""
        if len(self.first_steps) == 1:
            return sums_before(at_losses)
        steps = np.zeros(len(at_losses) + len(self.first_steps))
        steps[self.loss_steps] = at_losses
        sums = sums_before(steps)[1:]
        sums -= sums[self.first_steps].repeat(self.loss_counts + 1)
        return sums

    def _after_losses(self, values: Floats) -> Floats:
        """By loss: the sum over the later rows of its stratum."""
        running = sums_before(values)
        return running[self.edges[1:]].repeat(self.loss_counts) - running[1:].take(self.losses)

    def weight_before(self, stratum: int, places: Integers) -> Floats:
        steps = self.step[self.edges[stratum] : self.edges[stratum + 1]]
        return self.inverse.take(np.append(self.first_steps[stratum], steps)).take(places)

    @lazy
    def weights(self) -> Floats:
        weights = self.inverse.take(self.step)
        weights[self.losses] = 0
        return weights if self.case_weights is None else weights * self.case_weights

    def influence(self, contribution: Floats) -> Floats:
        handed_on = self._after_losses(contribution) * self.rise
        influence = self._running(handed_on / (-self.own - self.remaining)).take(self.step)
        if self.case_weights is not None:
            influence *= self.case_weights
        influence[self.losses] += handed_on
        return influence

    def jackknife(self, target: Floats) -> Floats:
        """n F − (n − 1) F(without the row), for the risk F (Andersen and Perme 2010).

        Written as the change in each weight, so that no two large numbers are subtracted.
        """
        mass, sizes = self.weights * target, np.diff(self.edges)
        # Leaving out a later row raises 1/G by this share. The last row has no later one.
        rise = np.expm1(self._running(np.log1p(1 / np.maximum(self.remaining**2 - 1, 1))))
        own_rise = rise.take(self.step)
        running = sums_before(mass * own_rise)
        earlier = running[:-1] - running[self.edges[:-1]].repeat(sizes)
        # Later rows see the rise, less the step that a lost row takes with it.
        own_rise[self.losses] = (rise[self.loss_steps - 1] * self.remaining - 1) / (
            self.remaining + 1
        )
        running = sums_before(mass)
        pseudo: Floats = mass - earlier
        pseudo -= own_rise * (running[self.edges[1:]].repeat(sizes) - running[1:])
        return pseudo
