"""How well predictions order outcomes: AUC, Gini and their curves. Ties count half."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from reporter.stats.estimate import Estimate, Floats, Integers


@dataclass(frozen=True)
class Ranks:
    """Each row's place among the `distinct` predictions, from the lowest."""

    of_row: Integers
    distinct: int

    @classmethod
    def of(cls, values: Floats | Integers) -> "Ranks":
        distinct, ranks = np.unique(values, return_inverse=True)
        return cls(ranks, len(distinct))

    def order(self) -> Integers:
        """A stable argsort. Sorting rank and row packed in one integer is much the fastest."""
        packed = (self.of_row.astype(np.int64) << 32) | np.arange(len(self.of_row))
        packed.sort()
        return packed & 0xFFFFFFFF

    def take(self, rows: Integers | slice) -> "Ranks":
        return Ranks(self.of_row[rows], self.distinct)

    def totals(self, weight: Floats) -> Floats:
        return np.bincount(self.of_row, weight, self.distinct).astype(np.float64, copy=False)


def weight_below(totals: Floats) -> Floats:
    """For each rank, the weight at lower ranks plus half of its own."""
    below = np.cumsum(totals)
    below -= totals / 2
    return below


def area(ranks: Ranks, cases: Floats, controls: Floats) -> tuple[float, Floats]:
    """The chance that a unit of `cases` outranks one of `controls`, and each row's contribution."""
    n = len(cases)
    case_totals, control_totals = ranks.totals(cases), ranks.totals(controls)
    all_cases, all_controls = float(case_totals.sum()), float(control_totals.sum())
    wins = weight_below(control_totals) / all_controls
    value = min(float(case_totals @ wins) / all_cases, 1.0)
    defeats = 1 - weight_below(case_totals) / all_cases
    contribution = ((wins - value) * (n / all_cases)).take(ranks.of_row)
    contribution *= cases
    contribution += ((defeats - value) * (n / all_controls)).take(ranks.of_row) * controls
    return value, contribution


def delong(auc: Estimate, target: Floats) -> Estimate:
    """Rescale an uncensored AUC's influence so that its standard error is exactly DeLong's."""
    n, cases = len(target), float(target.sum())
    case_scale, control_scale = (sqrt(k / max(k - 1, 1) * (n - 1) / n) for k in (cases, n - cases))
    return Estimate(
        auc.value, auc.influence * (control_scale + target * (case_scale - control_scale))
    )


def share_curve(ranks: Ranks, across: Floats, up: Floats, grid: Floats) -> Floats:
    """The cumulative share of `up` at each share of `across`, from the lowest prediction."""
    x, y = (np.concatenate([[0], np.cumsum(ranks.totals(weight))]) for weight in (across, up))
    return np.asarray(np.interp(grid, x / x[-1], y / y[-1]))
