"""Uno's C-index up to the horizon, with Wolbers' handling of competing events.

A case is compared with every row still followed at its time, with weight 1/G(T-)², and with every
row that had a competing event by then, with the product of the two rows' weights.
"""

from typing import NamedTuple

import numpy as np

from reporter.stats.censoring import Stratum
from reporter.stats.dominance import earlier_and_lower
from reporter.stats.estimate import Estimate, Flags, Floats, Integers, NotEstimable
from reporter.stats.ranking import Ranks, weight_below
from reporter.stats.sample import Sample


class _Side(NamedTuple):
    """One side of a set of pairs, in order of time."""

    ranks: Ranks
    weight: Floats


def c_index(sample: Sample, keys: Integers, competing: Flags, ranks: Ranks) -> Estimate:
    """`keys` are the rows' time keys; `competing` marks competing events by the horizon."""
    n = len(sample)
    weight = sample.weighted(np.ones(n))
    cases, rivals = (_in_time_order(flags, keys) for flags in (sample.response > 0, competing))
    # Row 0 sums the concordant pairs' weights and row 1 all pairs' weights: `own` by the rows in
    # the pair, `carried` by the places at which the pair's weight reads G.
    own, carried = np.zeros((2, n)), np.zeros((2, n))

    strata = sample.censoring.strata if sample.censoring else [(slice(0, n), None)]
    for rows, stratum in strata:
        size = rows.stop - rows.start
        first_later = np.searchsorted(keys[rows], keys[cases], side="right")
        case_side = _Side(ranks.take(cases), weight[cases] * _weight_before(stratum, first_later))
        by_case, by_row = _pairs(case_side, _Side(ranks.take(rows), np.ones(size)), first_later)
        own[:, rows] += by_row
        for part in (0, 1):
            own[part, cases] += by_case[part]
            carried[part, cases] += by_case[part]
            carried[part, rows] += np.bincount(first_later, by_case[part], size + 1)[:size]

    # With time running backwards, earlier competing events are the later rows.
    first_later = len(rivals) - np.searchsorted(keys[rivals], keys[cases], side="right")
    cases, rivals = cases[::-1], rivals[::-1]
    case_side, rival_side = (_Side(ranks.take(rows), weight[rows]) for rows in (cases, rivals))
    by_case, by_rival = _pairs(case_side, rival_side, first_later[::-1])
    for members, sums in ((cases, by_case), (rivals, by_rival)):
        for part in (0, 1):
            own[part, members] += sums[part]
            carried[part, members] += sums[part]

    concordant, comparable = own.sum(axis=1) / 2
    if comparable == 0:
        raise NotEstimable("No pair of cases can be compared")
    value = float(np.clip(concordant / comparable, 0, 1))
    influence = own[0] - value * own[1]
    if sample.censoring:
        influence += sample.censoring.influence(carried[0] - value * carried[1])
    return Estimate(value, influence * (n / comparable))


def _in_time_order(flags: Flags, keys: Integers) -> Integers:
    rows = np.flatnonzero(flags)
    return rows[np.argsort(keys[rows], kind="stable")]


def _weight_before(stratum: Stratum | None, rows: Integers) -> Floats:
    return stratum.weight_before(rows) if stratum else np.ones(len(rows))


def _pairs(cases: _Side, others: _Side, first_later: Integers) -> tuple[Floats, Floats]:
    """Concordant and total weight of each member's pairs of a case with a later other."""
    m, n = len(cases.weight), len(others.weight)
    by_case, by_other = np.zeros((2, m)), np.zeros((2, n))
    if not m or not n:
        return by_case, by_other
    others_so_far = np.concatenate([[0], np.cumsum(others.weight)])
    by_case[1] = others_so_far[-1] - others_so_far[first_later]
    by_other[1] = np.cumsum(np.bincount(first_later, cases.weight, n + 1))[:n]

    # Those who outlast every case need only their rank; the rest are merged with the cases.
    mixed = int(first_later[-1])
    case_places = first_later + np.arange(m)
    is_other = np.ones(m + mixed, bool)
    is_other[case_places] = False
    other_places = np.flatnonzero(is_other)
    rank, weights = np.empty(m + mixed, np.int64), np.zeros((m + mixed, 2))
    rank[case_places], rank[other_places] = cases.ranks.of_row, others.ranks.of_row[:mixed]
    weights[case_places, 0], weights[other_places, 1] = cases.weight, others.weight[:mixed]
    lower = earlier_and_lower(Ranks(rank, cases.ranks.distinct), weights)

    others_below = weight_below(others.ranks.totals(others.weight))
    cases_below = weight_below(cases.ranks.totals(cases.weight))
    by_case[0] = others_below.take(cases.ranks.of_row) - lower[case_places, 1]
    by_other[0, :mixed] = by_other[1, :mixed] - lower[other_places, 0]
    by_other[0, mixed:] = by_other[1, mixed:] - cases_below.take(others.ranks.of_row[mixed:])
    by_case *= cases.weight
    by_other *= others.weight
    return by_case, by_other
