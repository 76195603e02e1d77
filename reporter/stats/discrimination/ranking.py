"""How well predictions order outcomes: AUC, Gini and their curves. Ties count half."""

import numpy as np

from reporter.stats.arrays.partition import Partition
from reporter.stats.arrays.ranks import Ranks
from reporter.stats.arrays.vectors import Floats, Integers, sums_before
from reporter.stats.inference.design import Design
from reporter.stats.inference.estimate import Estimate, Term
from reporter.stats.reasons import NotEstimable, Why


def _weight_below(totals: Floats, distinct: Partition) -> Floats:
    """Sum, for each rank, the weight at lower ranks and half of its own."""
    below = distinct.running_sum(totals)
    below -= totals * 0.5
    return below


def area(ranks: Ranks, cases: Floats, controls: Floats, cells: Partition) -> tuple[Floats, Floats]:
    """Give each cell's chance that a unit of `cases` outranks one of `controls`, and each row's
    contribution to that.

    With censoring weights this is the AUC of Blanche, Dartigues and Jacqmin-Gadda (2013); with
    amounts against exposure it gives the Gini index of Frees, Meyers and Cummings (2011).
    """
    case_totals, distinct = ranks.totals(cases), ranks.distinct
    all_cases, all_controls = cells.sum(cases), cells.sum(controls)
    wins = _weight_below(ranks.totals(controls), distinct)
    value = np.minimum(distinct.dot(case_totals, wins) / (all_cases * all_controls), 1.0)
    contribution = wins.take(ranks.of_row)
    contribution -= cells.repeat(value * all_controls)
    contribution *= cases
    by_control = _weight_below(case_totals, distinct).take(ranks.of_row)
    by_control -= cells.repeat((1 - value) * all_cases)
    by_control *= controls
    contribution -= by_control
    contribution *= cells.repeat(cells.sizes / (all_cases * all_controls))
    return value, contribution


def delong(auc: Estimate, response: Floats) -> Estimate:
    """Rescale an uncensored AUC's influence to give the variance of DeLong and others (1988)."""
    cells = auc.design.cells
    n, cases = cells.sizes, cells.sum(response)
    of_case, of_control = (
        np.sqrt(k / np.maximum(k - 1, 1) * (n - 1) / n) for k in (cases, n - cases)
    )
    scale = cells.repeat(of_control) + response * cells.repeat(of_case - of_control)
    return Estimate.of(auc.value, auc.influence() * scale, auc.design)


def share_curve(ranks: Ranks, across: Floats, up: Floats, grid: Floats) -> Floats:
    """Give one cell's cumulative share of `up` at each share of `across`, from the lowest rank."""
    x, y = (sums_before(ranks.totals(weight)) for weight in (across, up))
    return np.asarray(np.interp(grid * x[-1], x, y) / y[-1])


def largest_gap(ranks: Ranks, cases: Floats, controls: Floats) -> tuple[float, Floats]:
    """Give one cell's Kolmogorov-Smirnov statistic, and each row's contribution at its cut.

    It is the most by which the share of controls below a cut exceeds the share of cases.
    """
    of_cases, of_controls = (np.cumsum(ranks.totals(m)) / m.sum() for m in (cases, controls))
    cut = int(np.argmax(of_controls - of_cases))
    is_below = ranks.of_row <= cut
    contribution = controls * (is_below - of_controls[cut]) / controls.mean()
    contribution -= cases * (is_below - of_cases[cut]) / cases.mean()
    return max(float(of_controls[cut] - of_cases[cut]), 0.0), contribution


def average_precision(ranks: Ranks, cases: Floats, controls: Floats) -> tuple[float, Floats]:
    """Average, over one cell's cases, the share of cases among the rows ranked at least as high."""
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
    """Estimate (1 + D) ÷ 2 in one cell, for Somers' (1962) D between two ordered classes."""
    size = int(max(predicted.max(), observed.max())) + 1
    cells = predicted.astype(np.intp) * size + observed
    counts = np.bincount(cells, design.weights, size * size).reshape(size, size).astype(np.float64)
    signs = np.sign(np.arange(size)[:, None] - np.arange(size))
    surplus, elsewhere = signs @ counts @ signs.T, len(cells) - counts.sum(axis=1, keepdims=True)
    if (pairs := float((counts * elsewhere).sum())) < 1e-9:
        raise NotEstimable(Why.ONE_FILLED_BIN)
    somers = float((counts * surplus).sum()) / pairs
    slopes = (surplus - somers * elsewhere) / pairs
    influence = slopes.take(cells) * (1 if design.weights is None else design.weights)
    value, se = np.array([[(1 + somers) / 2], [np.sqrt((counts * slopes**2).sum())]])
    return Estimate(value, design, (Term(len(cells), influence),), simple_se=se)
