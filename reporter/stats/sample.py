"""The form to which every kind of outcome reduces: a response and a weight for each row."""

from dataclasses import dataclass

import numpy as np

from reporter.stats.censoring import Censoring
from reporter.stats.estimate import Estimate, Flags, Floats, Integers, NotEstimable, mean
from reporter.stats.lazy import lazy


@dataclass(frozen=True)
class Sample:
    """A 0/1 target, some rows `lost` before it was known; or a rate with its `exposure`."""

    response: Floats
    exposure: Floats | None = None
    lost: Flags | None = None
    stratum: Integers | None = None

    def __len__(self) -> int:
        return len(self.response)

    def take(self, rows: Integers) -> "Sample":
        """Some rows, in their order. Censoring is estimated again among them."""
        return Sample(
            self.response.take(rows),
            None if self.exposure is None else self.exposure.take(rows),
            None if self.lost is None else self.lost.take(rows),
            None if self.stratum is None else self.stratum.take(rows),
        )

    def require_cases(self) -> None:
        if not len(self):
            raise NotEstimable("No cases")

    @lazy
    def censoring(self) -> Censoring | None:
        self.require_cases()
        if self.lost is None or not self.lost.any():
            return None
        return Censoring(self.lost, self.stratum)

    @lazy
    def total_exposure(self) -> float:
        return float(len(self) if self.exposure is None else self.exposure.sum())

    @lazy
    def prior_weight(self) -> Floats | None:
        """Weights for what is known of every row, such as its prediction."""
        self.require_cases()
        return None if self.exposure is None else self.exposure / self.exposure.mean()

    @lazy
    def weight(self) -> Floats | None:
        """Weights for what depends on the outcome. They average one; None means all are one."""
        return self.censoring.weights() if self.censoring else self.prior_weight

    def weighted(self, values: Floats) -> Floats:
        return values if self.weight is None else values * self.weight

    def estimate(self, value: float, contribution: Floats) -> Estimate:
        """Complete a statistic's influence at fixed weights with that of estimating them."""
        if self.censoring:
            self.censoring.add_influence(contribution, contribution)
        return Estimate.of(value, contribution)

    def mean(self, values: Floats) -> Estimate:
        """The mean of something that depends on the outcome."""
        plain = mean(values, self.weight)
        return self.estimate(plain.value, plain.terms[0].values) if self.censoring else plain

    @lazy
    def is_constant(self) -> bool:
        """Whether every known response is the same."""
        if self.censoring and self.lost is not None:
            return self.response.sum() in (0, len(self) - np.count_nonzero(self.lost))
        return bool(self.response.min() == self.response.max())

    @lazy
    def mean_response(self) -> float:
        """The value of `observed`, without the cost of its influence."""
        weight = self.weight
        return float(self.response.sum() if weight is None else self.response.dot(weight)) / len(
            self
        )

    @lazy
    def observed(self) -> Estimate:
        """The mean response; under censoring, the Aalen-Johansen risk."""
        if self.is_constant:  # exactly, where a sum of weights would be a rounding error off
            return Estimate(float(self.response[-1]))
        return self.mean(self.response)

    @lazy
    def effective_size(self) -> float:
        """The number of fully observed rows that would be as informative."""
        risk = self.observed
        if risk.se:
            return risk.value * (1 - risk.value) / risk.se**2 * len(self) / (len(self) - 1)
        # With nothing to go by, count only those who were followed all the way.
        return len(self) / (1 if self.weight is None else float(self.weight.max()))

    @lazy
    def pseudo_values(self) -> Floats:
        return self.censoring.pseudo_values(self.response) if self.censoring else self.response

    def share_with_event(self, chosen: Flags) -> Estimate:
        """The share of all rows that are `chosen` and have the event, with G from those chosen."""
        rows = np.flatnonzero(chosen)
        if len(rows) == len(self):
            return self.observed
        if not len(rows):
            return Estimate(0.0)
        risk = self.take(rows).observed
        value = risk.value * len(rows) / len(self)
        influence = np.zeros(len(self))
        influence[rows] = risk.value + (risk.influence() if risk.terms else 0)
        return Estimate.of(value, influence, -value)
