"""Sums over pairs ordered by both time and prediction, in O(n log n).

The rows are split by each bit of their rank in turn, and each case is followed through the splits:
the wavelet matrix of Claude, Navarro and Ordóñez (2015).
"""

from typing import NamedTuple

import numpy as np

from reporter.stats.arrays.partition import Partition
from reporter.stats.arrays.ranks import Ranks
from reporter.stats.arrays.vectors import BLOCK, Floats, Integers, as_integers, sums_before

_MOST_ROWS_AT_ONCE = 4 * BLOCK


class Cases(NamedTuple):
    """Cases, each of which is paired with the rows from its `first_later` on."""

    rank: Integers
    weight: Floats
    first_later: Integers


def later_and_lower(cases: Cases, rank: Integers, weight: Floats | None) -> tuple[Floats, Floats]:
    """Sum, for each case, the weight of the later rows that it outranks; and for each row, that of
    the earlier cases that outrank it. Ties count half."""
    if len(rank) <= _MOST_ROWS_AT_ONCE:
        return _at_once(cases, rank, weight, 0.5)
    # Pairs across bands of rank, and then those within each, which fits in the processor's cache.
    top = int(max(rank.max(), cases.rank.max()))
    shift = (top * BLOCK // len(rank)).bit_length()
    bands = cases._replace(rank=cases.rank >> shift)
    by_case, by_row = _at_once(bands, rank >> shift, weight, 0)
    count = (top >> shift) + 1
    members = (
        Partition([len(each)]).cross(each.astype(np.uint16), count).split()
        for each in (bands.rank, rank >> shift)
    )
    for band, (own, rows) in enumerate(zip(*members, strict=True)):
        if len(own) and len(rows):
            first_later, low = rows.searchsorted(cases.first_later[own]), band << shift
            within = Cases(cases.rank[own] - low, cases.weight[own], first_later)
            sums = _at_once(within, rank[rows] - low, None if weight is None else weight[rows], 0.5)
            by_case[own] += sums[0]
            by_row[rows] += sums[1]
    return by_case, by_row


def _at_once(
    cases: Cases, rank: Integers, weight: Floats | None, tie: float
) -> tuple[Floats, Floats]:
    """Give the same sums in one band of ranks, where a `tie` counts half or nothing."""
    size, count = len(rank), len(cases.rank)
    is_used = np.zeros(int(max(rank.max(), cases.rank.max())) + 1, bool)
    is_used[rank] = True
    lower = sums_before(is_used)
    # Twice the number of distinct ranks below, and one more for a tie: the last split is for ties.
    code = lower.take(cases.rank) * 2 + (is_used.take(cases.rank) if tie else 0)
    # What is later is the whole less what is earlier, so each code is followed from the end too.
    kinds = Ranks.of_codes(code, 2 * int(lower[-1]) + 1)
    case_weight, case_unit = as_integers(cases.weight)
    of_kind, kind_weight = np.zeros((2, kinds.distinct.rows), np.int64)
    of_kind[kinds.of_row] = code
    np.subtract.at(kind_weight, kinds.of_row, case_weight)
    row_weight, row_unit = (None, 1.0) if weight is None else as_integers(weight)
    earlier, by_row = _follow(
        np.concatenate([code, of_kind]),
        np.concatenate([case_weight, kind_weight]),
        np.concatenate([cases.first_later, np.full(kinds.distinct.rows, size)]),
        lower.take(rank),
        row_weight,
    )
    by_case = earlier[count:].take(kinds.of_row) - earlier[:count]
    return by_case.astype(float) * (row_unit / 2), by_row.astype(float) * (case_unit / 2)


def _follow(
    code: Integers, case_weight: Integers, place: Integers, rank: Integers, weight: Integers | None
) -> tuple[Integers, Integers]:
    """Give twice the weight that each case finds before its place, and that finds each row."""
    size = len(rank)
    index = np.arange(size + 1)
    rows = rank << 32 | index[:-1]  # one array to reorder, which still tells where each began
    found, found_by = np.zeros(len(code), np.int64), np.zeros(size, np.int64)
    # Each table has a half for the cases that go with the low rows, and one for the others.
    passed, next_place = np.zeros((2, 2 * size + 2), np.int64)
    for level in reversed(range(int(max(code.max(), 2 * rank.max())).bit_length())):
        if not level:
            found *= 2
            found_by *= 2
        is_low = (rows & (1 << 31 + level)) == 0 if level else np.ones(size, bool)
        lows = sums_before(is_low)
        entry = code >> level
        entry &= 1
        entry *= size + 1
        entry += place
        passed[size + 1 :] = lows if weight is None else sums_before(weight * is_low)
        found += passed.take(entry)
        arrived = np.zeros(2 * size + 2, np.int64)
        np.add.at(arrived, entry, case_weight)
        found_by += arrived[size + 1 : -1].cumsum() * is_low
        if level:
            next_place[: size + 1], next_place[size + 1 :] = lows, index - lows + lows[-1]
            place = next_place.take(entry)
            order = np.concatenate([is_low.nonzero()[0], (~is_low).nonzero()[0]])
            rows, found_by = rows.take(order), found_by.take(order)
            weight = None if weight is None else weight.take(order)
    as_given = np.empty(size, np.int64)
    as_given[rows & 0xFFFFFFFF] = found_by
    return found, as_given
