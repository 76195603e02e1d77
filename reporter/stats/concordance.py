"""Uno's C-index up to the horizon, with Wolbers' handling of competing events.

A case is compared with every row still followed at its time, with weight 1/G(T-)², and with every
row that had a competing event by then, with the product of the two rows' weights.
"""

from typing import NamedTuple

import numpy as np

from reporter.stats.censoring import Stratum
from reporter.stats.dominance import Pairs, earlier_and_lower
from reporter.stats.estimate import Estimate, Flags, Floats, Integers, NotEstimable
from reporter.stats.ranking import Ranks, weight_below
from reporter.stats.sample import Sample
from reporter.stats.sums import sums_before


class _Side(NamedTuple):
    """One side of a set of pairs, in order of time."""

    ranks: Ranks
    weight: Floats


def c_index(sample: Sample, keys: Integers, competing: Flags, ranks: Ranks) -> Estimate:
    """`keys` are the rows' time keys; `competing` marks competing events by the horizon."""
    n = len(sample)
    weight = np.ones(n) if sample.weight is None else sample.weight
    cases, rivals = (_in_time_order(flags, keys) for flags in (sample.response > 0, competing))
    case_keys, case_ranks, case_weight = keys.take(cases), ranks.take(cases), weight.take(cases)
    # Each pair's weight is summed twice: in `own` for the two rows in it, and in `carried` at the
    # two places where it reads G. The real part is for concordant pairs, the imaginary for all.
    own, carried = np.zeros((2, n), np.complex128)

    # With time running backwards, earlier competing events are the later rows.
    first_later = len(rivals) - np.searchsorted(keys.take(rivals), case_keys, side="right")
    case_side, rival_side = (
        _Side(ranks.take(r), weight.take(r)) for r in (cases[::-1], rivals[::-1])
    )
    own[cases[::-1]], own[rivals[::-1]] = _pairs(case_side, rival_side, first_later[::-1])
    carried += own

    strata = sample.censoring.strata if sample.censoring else [(slice(0, n), None)]
    for rows, stratum in strata:
        size = rows.stop - rows.start
        first_later = np.searchsorted(keys[rows], case_keys, side="right")
        case_side = _Side(case_ranks, case_weight * _weight_before(stratum, first_later))
        by_case, by_row = _pairs(
            case_side, _Side(ranks.take(rows), np.broadcast_to(1.0, size)), first_later
        )
        own[rows] += by_row
        np.add.at(own, cases, by_case)
        np.add.at(carried, cases, by_case)
        np.add.at(carried[rows], np.minimum(first_later, size - 1), by_case)

    concordant, comparable = (total := complex(own.sum()) / 2).real, total.imag
    if comparable < 0.5:
        raise NotEstimable("No pair of cases can be compared")
    value = min(max(concordant / comparable, 0.0), 1.0)
    influence = own.real - value * own.imag
    if sample.censoring:
        sample.censoring.add_influence(carried.real - value * carried.imag, influence)
    return Estimate.of(value, influence).mapped(value, n / comparable)


def _in_time_order(flags: Flags, keys: Integers) -> Integers:
    rows = np.flatnonzero(flags)
    return rows[np.argsort(keys[rows], kind="stable")]


def _weight_before(stratum: Stratum | None, rows: Integers) -> Floats:
    return stratum.weight_before(rows) if stratum else np.ones(len(rows))


def _pairs(cases: _Side, others: _Side, first_later: Integers) -> tuple[Pairs, Pairs]:
    """Concordant and total weight of each member's pairs of a case with a later other."""
    m, n = len(cases.weight), len(others.weight)
    if not m or not n:
        return np.zeros(m, np.complex128), np.zeros(n, np.complex128)

    # Those who outlast every case need only their rank; the rest are merged with the cases.
    mixed = int(first_later[-1])
    case_places = first_later + np.arange(m)
    is_other = np.ones(m + mixed, bool)
    is_other[case_places] = False
    other_places = np.flatnonzero(is_other)
    rank, weights = np.empty(m + mixed, np.int32), np.zeros(m + mixed, np.complex128)
    rank[case_places], rank[other_places] = cases.ranks.of_row, others.ranks.of_row[:mixed]
    weights.real[case_places], weights.imag[other_places] = cases.weight, others.weight[:mixed]
    lower = earlier_and_lower(Ranks(rank, cases.ranks.distinct), weights)
    del rank, weights  # this is where a build needs the most memory

    by_case, by_other = np.empty(m, np.complex128), np.empty(n, np.complex128)
    others_before, cases_before = sums_before(others.weight), sums_before(cases.weight)
    others_below = weight_below(others.ranks.totals(others.weight)).take(cases.ranks.of_row)
    by_case.real = (others_below - lower.imag[case_places]) * cases.weight
    by_case.imag = (others_before[-1] - others_before.take(first_later)) * cases.weight
    earlier = np.full(n, cases_before[-1])
    earlier[:mixed] = cases_before.take(other_places - np.arange(mixed))
    cases_below = weight_below(cases.ranks.totals(cases.weight)).take(others.ranks.of_row[mixed:])
    by_other.real = (
        earlier - np.concatenate([lower.real[other_places], cases_below])
    ) * others.weight
    by_other.imag = earlier * others.weight
    return by_case, by_other
