"""How well predictions order outcomes: AUC, Gini and their curves. Ties count half."""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from reporter.stats.design import Design
from reporter.stats.estimate import Estimate
from reporter.stats.reasons import NotEstimable, Why
from reporter.stats.vectors import Floats, Integers, counts_before, stable_order, sums_before


@dataclass(frozen=True)
class Ranks:
    """Each row's place among the `distinct` predictions, from the lowest."""

    of_row: Integers
    distinct: int

    @classmethod
    def of(cls, values: Floats | Integers) -> "Ranks":
        return cls._in_order(values, np.argsort(values))

    @classmethod
    def _in_order(cls, values: Floats | Integers, order: Integers) -> "Ranks":
        ordered, ranks = values.take(order), np.zeros(len(order), np.intp)
        rises = np.cumsum(ordered[1:] != ordered[:-1], dtype=np.intp)
        ranks[order[1:]] = rises
        return cls(ranks, int(rises[-1]) + 1 if len(rises) else len(order))

    def take(self, rows: Integers) -> "Ranks":
        return Ranks(self.of_row.take(rows), self.distinct)

    def without_gaps(self) -> "Ranks":
        if self.distinct > 16 * len(self.of_row):  # a pass over all ranks would cost more
            return self._in_order(self.of_row, stable_order(self.of_row))
        is_used = np.zeros(self.distinct, bool)
        is_used[self.of_row] = True
        used_so_far = counts_before(is_used)
        return Ranks(used_so_far.take(self.of_row), int(used_so_far[-1]))

    def totals(self, weight: Floats) -> Floats:
        return np.bincount(self.of_row, weight, self.distinct).astype(np.float64, copy=False)


def weight_below(totals: Floats) -> Floats:
    """For each rank, the weight at lower ranks plus half of its own."""
    below = sums_before(totals)[1:]
    below -= totals * 0.5
    return below


def area(ranks: Ranks, cases: Floats, controls: Floats) -> tuple[float, Floats]:
    """The chance that a unit of `cases` outranks one of `controls`, and each row's contribution.

    With censoring weights this is the AUC of Blanche, Dartigues and Jacqmin-Gadda (2013); with
    amounts against exposure it gives the Gini index of Frees, Meyers and Cummings (2011).
    """
    case_totals = ranks.totals(cases)
    all_cases, all_controls = float(cases.sum()), float(controls.sum())
    wins, cases_below = weight_below(ranks.totals(controls)), weight_below(case_totals)
    value = min(float(case_totals.dot(wins)) / (all_cases * all_controls), 1.0)
    contribution, by_control = wins.take(ranks.of_row), cases_below.take(ranks.of_row)
    contribution -= value * all_controls
    contribution *= cases
    by_control -= (1 - value) * all_cases
    by_control *= controls
    contribution -= by_control
    contribution *= len(cases) / (all_cases * all_controls)
    return value, contribution


def delong(auc: Estimate, target: Floats) -> Estimate:
    """Rescale an uncensored AUC's influence to give the variance of DeLong and others (1988)."""
    assert auc.design is not None
    n, cases = len(target), float(target.sum())
    case_scale, control_scale = (sqrt(k / max(k - 1, 1) * (n - 1) / n) for k in (cases, n - cases))
    scale = control_scale + target * (case_scale - control_scale)
    return Estimate.of(auc.value, auc.influence() * scale, auc.design)


def share_curve(ranks: Ranks, across: Floats, up: Floats, grid: Floats) -> Floats:
    """The cumulative share of `up` at each share of `across`, from the lowest prediction."""
    x, y = (sums_before(ranks.totals(weight)) for weight in (across, up))
    return np.asarray(np.interp(grid * x[-1], x, y) / y[-1])


def largest_gap(ranks: Ranks, cases: Floats, controls: Floats) -> tuple[float, Floats]:
    """Kolmogorov and Smirnov's: the most by which, at some cut, the share of controls below it
    exceeds the share of cases. With each row's contribution at that cut."""
    of_cases, of_controls = (np.cumsum(ranks.totals(m)) / m.sum() for m in (cases, controls))
    cut = int(np.argmax(of_controls - of_cases))
    is_below = ranks.of_row <= cut
    contribution = controls * (is_below - of_controls[cut]) / controls.mean()
    contribution -= cases * (is_below - of_cases[cut]) / cases.mean()
    return max(float(of_controls[cut] - of_cases[cut]), 0.0), contribution


def average_precision(ranks: Ranks, cases: Floats, controls: Floats) -> tuple[float, Floats]:
    """The mean over cases of the share of cases among the rows ranked as high or higher."""
    case_totals, mass = ranks.totals(cases), cases + controls
    true, flagged = (np.cumsum(totals[::-1])[::-1] for totals in (case_totals, ranks.totals(mass)))
    per_flagged = np.divide(1, flagged, out=np.zeros(len(flagged)), where=flagged > 0)
    precision = true * per_flagged
    value = float(case_totals @ precision / true[0])
    as_case = precision - value + np.cumsum(case_totals * per_flagged)
    as_flagged = np.cumsum(case_totals * precision * per_flagged)
    contribution = cases * as_case.take(ranks.of_row) - mass * as_flagged.take(ranks.of_row)
    return min(value, 1.0), contribution / cases.mean()


def generalised_auc(predicted: Integers, observed: Integers, design: Design) -> Estimate:
    """From Somers' (1962) D between two ordered classes of each row."""
    size = int(max(predicted.max(), observed.max())) + 1
    cells = predicted.astype(np.intp) * size + observed
    counts = np.bincount(cells, design.weights, size * size).reshape(size, size).astype(np.float64)
    signs = np.sign(np.arange(size)[:, None] - np.arange(size))
    surplus, elsewhere = signs @ counts @ signs.T, design.size - counts.sum(axis=1, keepdims=True)
    if (pairs := float((counts * elsewhere).sum())) < 1e-9:
        raise NotEstimable(Why.ONE_FILLED_BIN)
    somers = float((counts * surplus).sum()) / pairs
    slopes = (surplus - somers * elsewhere) / pairs
    influence = slopes.take(cells) * design.size * (1 if design.weights is None else design.weights)
    estimate = Estimate.of((1 + somers) / 2, influence, design)
    return replace(estimate, simple_se=sqrt(float((counts * slopes**2).sum())))
