"""Censoring by one Cox (1972) model for the whole cohort, with the baseline of Breslow (1974)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reporter.stats.arrays.lazy import lazy
from reporter.stats.arrays.vectors import Flags, Floats, Integers
from reporter.stats.censoring.follow_up import FollowUp, require_follow_up
from reporter.stats.censoring.interface import Censoring
from reporter.stats.censoring.kaplan_meier import KaplanMeier
from reporter.stats.inference.design import Design

_MOST_STEPS, _LEAST_GAIN = 60, 1e-13
ROWS_FOR_A_STRATUM, MOST_STRATA = 200, 10


class _Hazards(NamedTuple):
    """The partial likelihood and the hazards, at one set of coefficients."""

    coefficients: Floats
    likelihood: float
    relative: Floats  # by row
    at_risk: Floats  # by time of loss: the summed relative hazard


class CoxFit:
    """A Cox model of loss before the horizon, for a whole cohort in order of time.

    `covariates` is (terms, rows). A row whose event ties with a loss is not at risk of that loss.
    """

    def __init__(self, follow_up: FollowUp, design: Design, covariates: Floats) -> None:
        self.size, lost, keys = design.cells.rows, follow_up.lost, follow_up.keys
        self.weights = np.ones(self.size) if design.weights is None else design.weights
        is_first = lost & np.append(True, keys[1:] != keys[:-1])
        self._starts, self._passed = np.flatnonzero(is_first), np.cumsum(is_first)
        self._lost = self.weights * lost
        self._losses = np.bincount(self._passed, self._lost)[1:]
        varied = covariates[np.ptp(covariates, axis=1) > 0]
        self._x = (varied - varied.mean(axis=1, keepdims=True)) / varied.std(axis=1, keepdims=True)
        self._settle(self._maximum())

    def _from_each_loss(self, values: Floats) -> Floats:
        """Sum over the rows at risk, for each time of loss."""
        between = np.add.reduceat(values, self._starts, axis=-1)
        return np.asarray(np.cumsum(between[..., ::-1], axis=-1)[..., ::-1])

    def _so_far(self, at_losses: Floats) -> Floats:
        """Sum, for each row, over the times of loss at which it was at risk."""
        running = np.cumsum(at_losses, axis=-1)
        return np.insert(running, 0, 0, axis=-1).take(self._passed, axis=-1)

    def _at(self, coefficients: Floats) -> _Hazards:
        linear = coefficients @ self._x
        linear -= linear.max()
        relative = np.exp(linear)
        at_risk = self._from_each_loss(relative * self.weights)
        likelihood = float(self._lost @ linear - self._losses @ np.log(at_risk))
        return _Hazards(coefficients, likelihood, relative, at_risk)

    def _derivatives(self, at: _Hazards) -> tuple[Floats, Floats, Floats]:
        """Give the score, the inverse information, and each risk set's mean covariates."""
        mass = at.relative * self.weights
        means = self._from_each_loss(self._x * mass) / at.at_risk
        expected = mass * self._so_far(self._losses / at.at_risk)
        information = (self._x * expected) @ self._x.T - (means * self._losses) @ means.T
        inverse = np.linalg.pinv(information, 1e-10, hermitian=True) if len(means) else information
        return self._x @ (self._lost - expected), inverse, means

    def _maximum(self) -> _Hazards:
        """Apply Newton's method. For a level with no losses it stops where the gain is nothing."""
        best, step = self._at(np.zeros(len(self._x))), None
        for _ in range(_MOST_STEPS):
            if step is None:
                score, inverse, _means = self._derivatives(best)
                step = inverse @ score
            if score @ step <= _LEAST_GAIN * abs(best.likelihood):
                break
            tried = self._at(best.coefficients + step)
            if best.likelihood <= tried.likelihood < np.inf:
                best, step = tried, None
            else:
                step = step / 2
        return best

    def _settle(self, at: _Hazards) -> None:
        score, inverse, means = self._derivatives(at)
        self.coefficients = at.coefficients + inverse @ score  # for each standard deviation
        steps = self._losses / at.at_risk
        self.relative, self.hazard = at.relative, at.relative * self._so_far(steps)
        # How each row's cumulative hazard moves with the coefficients, and how it moves them.
        self.slope = self.hazard * self._x - at.relative * self._so_far(means * steps)
        latest = np.maximum(self._passed - 1, 0)
        residual = (self._x - means.take(latest, axis=1)) * self._lost - self.slope * self.weights
        self.pull = inverse @ residual
        # Its effect on the baseline: through its own loss, and through being at risk.
        self.own_step = self._lost / at.at_risk.take(latest)
        self.mass, self.dilution = at.relative * self.weights, self._so_far(steps / at.at_risk)


@dataclass
class Cox(Censoring):
    follow_up: FollowUp
    design: Design
    fit: CoxFit
    rows: Integers | None = None  # of the fit's; None for all

    def take(self, rows: Integers, design: Design) -> "Cox":
        own = rows if self.rows is None else self.rows.take(rows)
        return Cox(self.follow_up.take(rows), design, self.fit, own)

    def _own(self, values: Floats) -> Floats:
        return values if self.rows is None else values.take(self.rows, axis=-1)

    @lazy
    def reweights(self) -> Flags:
        return self.design.cells.sizes > 0

    @lazy
    def _weights(self) -> Floats:
        lost, own, cells = self.follow_up.lost, self.design.weights, self.design.cells
        reaches = self.follow_up.reaches_horizon(cells.edges[1:] - 1)
        require_follow_up(lost & cells.repeat(~reaches), own, cells)
        weights = np.exp(self._own(self.fit.hazard)) * ~lost * (1 if own is None else own)
        return np.asarray(weights / cells.repeat(cells.mean(weights)))

    def weights(self) -> Floats:
        return self._weights

    def influence(self, contribution: Floats) -> Floats:
        fit, own, cells = self.fit, self._own, self.design.cells
        scaled, dilution = contribution * own(fit.relative), own(fit.dilution)
        later = cells.sum_after(scaled)
        influence = own(fit.own_step) * later
        influence -= own(fit.mass) * (dilution * later + cells.running_sum(scaled * dilution))
        slopes = cells.repeat(cells.dot(own(fit.slope), contribution))
        influence += np.einsum("ij,ij->j", slopes, own(fit.pull))
        # Rows outside the cell move the fit too. Scaled so, the cell's own stand for them in the
        # variance, and its cost stays in proportion to its size.
        outside = (1 - cells.sum(own(fit.weights)) / fit.size).round(12)
        return np.asarray(influence / cells.repeat(1 + np.sqrt(outside)))

    def expected_losses(self) -> Floats:
        return self._own(self.fit.hazard)

    def in_strata(self) -> tuple[KaplanMeier, Integers]:
        relative, cells = self._own(self.fit.relative), self.design.cells
        count = min(max(len(relative) // ROWS_FOR_A_STRATUM, 1), MOST_STRATA)
        edges = np.quantile(relative, np.arange(1, count) / count)
        stratum = np.searchsorted(edges, relative).astype(np.int8)
        order = cells.order_by(stratum)
        follow_up, design = self.follow_up.take(order), self.design.take(cells.reordered(order))
        return KaplanMeier(follow_up, design, stratum.take(order), is_ordered=True), order
