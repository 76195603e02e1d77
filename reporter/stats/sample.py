"""The form to which every kind of outcome reduces: a response and a weight for each row."""

from dataclasses import dataclass

import numpy as np

from reporter.stats.censoring.interface import Censoring
from reporter.stats.censoring.kaplan_meier import KaplanMeier
from reporter.stats.design import Design
from reporter.stats.estimate import Estimate, mean
from reporter.stats.intervals import Limits, proportion
from reporter.stats.lazy import lazy
from reporter.stats.reasons import NotEstimable, Why
from reporter.stats.vectors import Flags, Floats, Integers, stable_order


@dataclass(frozen=True)
class Sample:
    """A 0/1 target, with `censoring` if rows can be lost; or a rate with its `exposure`."""

    response: Floats
    design: Design
    exposure: Floats | None = None
    censoring: Censoring | None = None

    def __len__(self) -> int:
        return len(self.response)

    def take(self, rows: Integers) -> "Sample":
        """Some rows, in their order. Censoring is estimated again among them."""
        design = self.design.take(rows)
        return Sample(
            self.response.take(rows),
            design,
            None if self.exposure is None else self.exposure.take(rows),
            self.censoring and self.censoring.take(rows, design),
        )

    @property
    def unstratified(self) -> "Sample":
        """The same rows in order of time, under one Kaplan-Meier estimate of censoring."""
        assert self.censoring is not None
        if isinstance(self.censoring, KaplanMeier) and len(self.censoring.planned_strata()) == 1:
            return self
        order = self._time_order  # only this is kept: the rest would take six times the room
        design, follow_up = self.design.take(order), self.censoring.follow_up.take(order)
        return Sample(
            self.response.take(order), design, censoring=KaplanMeier.of(follow_up, design)
        )

    @lazy
    def _time_order(self) -> Integers:
        assert self.censoring is not None
        return stable_order(self.censoring.follow_up.keys)

    @lazy
    def in_strata(self) -> tuple["Sample | None", Integers | None]:
        """The same rows under Kaplan-Meier estimates of censoring, and their order, if not so."""
        assert self.censoring is not None
        censoring, order = self.censoring.in_strata()
        if order is None:
            return None, None
        return Sample(self.response.take(order), censoring.design, censoring=censoring), order

    def require_cases(self) -> None:
        if not len(self):
            raise NotEstimable(Why.NO_CASES)

    @lazy
    def lost(self) -> int:
        return int(np.count_nonzero(self.censoring.follow_up.lost)) if self.censoring else 0

    @lazy
    def is_reweighted(self) -> bool:
        """For censoring."""
        return self.censoring is not None and self.censoring.reweights

    @lazy
    def total_exposure(self) -> float:
        return self.design.total(self.exposure)

    @property
    def amounts(self) -> Floats:
        return self.response if self.exposure is None else self.response * self.exposure

    @lazy
    def prior_weight(self) -> Floats | None:
        """Weights for what is known of every row, such as its prediction."""
        self.require_cases()
        if self.exposure is None:
            return self.design.weights
        weight = (
            self.exposure if self.design.weights is None else self.exposure * self.design.weights
        )
        return weight / float(weight.mean())

    @lazy
    def weight(self) -> Floats | None:
        """Weights for what depends on the outcome. They average one; None means all are one."""
        return (
            self.censoring.weights() if self.censoring and self.is_reweighted else self.prior_weight
        )

    def weighted(self, values: Floats) -> Floats:
        return values if self.weight is None else values * self.weight

    def estimate(self, value: float, contribution: Floats) -> Estimate:
        """Complete a statistic's influence at fixed weights with that of estimating them."""
        if self.censoring and self.is_reweighted:
            self.censoring.add_influence(contribution, contribution)
        return Estimate.of(value, contribution, self.design)

    def prior_mean(self, values: Floats) -> Estimate:
        """The mean of something that is known of every row."""
        return mean(values, self.prior_weight, self.design)

    def mean(self, values: Floats) -> Estimate:
        """The mean of something that depends on the outcome."""
        plain = mean(values, self.weight, self.design)
        return self.estimate(plain.value, plain.influence()) if self.is_reweighted else plain

    @lazy
    def is_constant(self) -> bool:
        """Whether every known response is the same."""
        if self.weight is not None and self.lost:
            events = self.response.sum()
            could_be_all = events >= len(self) - self.lost
            return bool(not events or (could_be_all and events == np.count_nonzero(self.weight)))
        return bool(self.response.min() == self.response.max())

    @lazy
    def mean_response(self) -> float:
        """The value of `observed`, without the cost of its influence."""
        total = self.response.sum() if self.weight is None else self.response.dot(self.weight)
        return float(total) / len(self)

    @lazy
    def observed(self) -> Estimate:
        if self.is_constant:  # exactly, where a sum of weights would be a rounding error off
            return Estimate(float(self.response.max()))
        return self.mean(self.response)

    @lazy
    def effective_size(self) -> float:
        """The number of fully observed, independent rows that would be as informative."""
        risk = self.observed
        if risk.se:
            return self.design.effective_size(risk.value, risk.se)
        # With nothing to go by, count only those who were followed all the way.
        return self.design.least_effective_size / self.largest_censoring_weight

    def risk_limits(self, variance_share: float = 1) -> Limits:
        """For `observed`, if only a share of its variance counts."""
        size = self.effective_size / variance_share
        if self.weight is None:
            return proportion(self.observed.value, size)
        # One more event might have come at any time; one more case without is followed to the end.
        latest, own = self.largest_censoring_weight, self.design.weights
        weights = np.array([(1 + latest) / 2, latest])
        if own is not None:
            sides = (own[self.response > 0], own[self.response == 0])
            weights *= [each.dot(each) / each.sum() if len(each) else own.max() for each in sides]
        with_event, without = np.maximum(weights * self.effective_size / len(self), 1).tolist()
        return proportion(self.observed.value, size, (with_event, without))

    @lazy
    def largest_censoring_weight(self) -> float:
        if self.weight is None or not self.is_reweighted:
            return 1.0
        own = self.design.weights
        return float((self.weight if own is None else self.weight / own).max())

    @lazy
    def pseudo_values(self) -> Floats:
        if self.censoring and self.is_reweighted:
            return self.censoring.pseudo_values(self.response)
        return self.response

    def share_with_event(self, chosen: Flags) -> Estimate:
        """The share of all rows that are `chosen` and have the event, with G from those chosen."""
        if (count := np.count_nonzero(chosen)) in (0, len(self)):
            return self.observed if count else Estimate(0.0)
        if self.censoring is None:
            return self.mean(self.response * chosen)
        rows = np.flatnonzero(chosen)
        risk, weights = self.take(rows).observed, self.design.weights
        own = 1.0 if weights is None else weights.take(rows)
        size = float(np.mean(own))
        value = risk.value * size * len(rows) / len(self)
        influence = np.zeros(len(self))
        influence[rows] = risk.value * own + (risk.influence() * size if risk.terms else 0)
        if weights is None:
            return Estimate.of(value, influence, self.design, -value)
        return Estimate.of(value, influence - value * weights, self.design)
