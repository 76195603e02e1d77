"""Sums over pairs ordered by both time and prediction, in O(n log n).

The rows are split by each bit of their rank in turn, and each case is followed through the splits:
the wavelet matrix of Claude, Navarro and Ordóñez (2015).
"""

from typing import NamedTuple

import numpy as np

from reporter.stats.arrays.partition import Partition
from reporter.stats.arrays.vectors import BLOCK, Floats, Integers, as_integers, sums_before


class Cases(NamedTuple):
    """Cases, each of which is paired with the rows from its `first_later` on."""

    rank: Integers
    weight: Floats
    first_later: Integers


class _Pairs(NamedTuple):
    """Cases, each with the rows before its `place`. Weights are whole, which is fast and exact.

    A case's `code` is twice its rank, and one more if it is to find half of the rows that tie.
    """

    code: Integers
    case_weight: Integers
    place: Integers
    rank: Integers
    weight: Integers | None


def later_and_lower(cases: Cases, rank: Integers, weight: Floats | None) -> tuple[Floats, Floats]:
    """Sum, for each case, the weight of the later rows that it outranks; and for each row, that of
    the earlier cases that outrank it. Ties count half."""
    case_weight, case_unit = as_integers(cases.weight)
    row_weight, row_unit = (None, 1.0) if weight is None else as_integers(weight)
    is_used = np.zeros(int(max(rank.max(), cases.rank.max())) + 1, bool)
    is_used[rank] = True
    lower = sums_before(is_used)
    code, rank = lower.take(cases.rank) * 2 + is_used.take(cases.rank), lower.take(rank)
    # What is later is the whole less what is earlier, and rows after the last case are never that.
    size = int(lower[-1])
    by_case = sums_before(_totals(rank, row_weight, size).repeat(2)).take(code)
    above = case_weight.sum() - _totals(code, case_weight, 2 * size + 1).cumsum()
    by_row = (above[:-1:2] + above[1::2]).take(rank)
    if last := int(cases.first_later.max()):
        early = None if row_weight is None else row_weight[:last]
        found, found_by = _in_bands(
            _Pairs(code, case_weight, cases.first_later, rank[:last], early)
        )
        by_case -= found
        by_row[:last] -= found_by
    return by_case * (row_unit / 2), by_row * (case_unit / 2)


def _totals(codes: Integers, weight: Integers | None, size: int) -> Integers:
    if weight is None:
        return np.bincount(codes, minlength=size)
    totals = np.zeros(size, np.int64)
    np.add.at(totals, codes, weight)
    return totals


def _in_bands(pairs: _Pairs) -> tuple[Integers, Integers]:
    """Follow the pairs across bands of rank, and then within each, which fits in the cache."""
    code, case_weight, place, rank, weight = pairs
    if len(code) + len(rank) <= 2 * BLOCK:
        return _follow(pairs)
    top = int(max(rank.max(), code.max() // 2))
    shift = (top * BLOCK // (len(code) + len(rank))).bit_length()
    bands = code >> shift + 1, rank >> shift
    found, found_by = _follow(pairs._replace(code=bands[0] * 2, rank=bands[1]))
    members = (
        Partition([len(each)]).cross(each.astype(np.uint16), (top >> shift) + 1).split()
        for each in bands
    )
    for band, (own, rows) in enumerate(zip(*members, strict=True)):
        if len(own) and len(rows):
            within = _Pairs(
                code.take(own) - (band << shift + 1),
                case_weight.take(own),
                rows.searchsorted(place.take(own)),
                rank.take(rows) - (band << shift),
                None if weight is None else weight.take(rows),
            )
            of_cases, of_rows = _follow(within)
            found[own] += of_cases
            found_by[rows] += of_rows
    return found, found_by


def _follow(pairs: _Pairs) -> tuple[Integers, Integers]:
    """Give twice the weight that each case finds below it, and twice that which finds each row."""
    code, case_weight, place, rank, weight = pairs
    size, depth = len(rank), int(max(code.max(), 2 * rank.max())).bit_length()
    before_code = sums_before(_totals(code, case_weight, 1 << depth))
    index = np.arange(size + 1)
    rows = rank << 32 | index[:-1]  # one array to reorder, which still tells where each began
    found, found_by = np.zeros(len(code), np.int64), np.zeros(size, np.int64)
    # Where the rows that share their higher bits start, and what a case would find before that.
    starts, surplus = np.zeros((2, 1), np.int64)
    # Each table has a half for the cases that go with the low rows, and one for the others.
    passed, next_place = np.zeros((2, 2 * size + 2), np.int64)
    for level in reversed(range(depth)):
        if not level:  # the last split is for ties
            found, found_by, surplus = 2 * found, 2 * found_by, 2 * surplus
        is_low = (rows & (1 << 31 + level)) == 0 if level else np.ones(size, bool)
        lows = sums_before(is_low)
        entry = code >> level
        entry &= 1
        entry *= size + 1
        entry += place
        sides = np.add.outer(starts, [0, size + 1]).ravel()
        passed[size + 1 :] = lows if weight is None else sums_before(weight * is_low)
        found += passed.take(entry, mode="clip")
        surplus = surplus.repeat(2) + passed.take(sides)
        arrived = _totals(entry, case_weight, 2 * size + 2)
        np.subtract.at(arrived, sides, np.diff(before_code[:: 1 << level]))
        found_by -= arrived[size + 1 : -1].cumsum() * is_low
        if level:
            next_place[: size + 1], next_place[size + 1 :] = lows, index - lows + lows[-1]
            place, starts = next_place.take(entry, mode="clip"), next_place.take(sides)
            order = np.concatenate([is_low.nonzero()[0], (~is_low).nonzero()[0]])
            rows, found_by = rows.take(order), found_by.take(order)
            weight = None if weight is None else weight.take(order)
    as_given = np.empty(size, np.int64)
    as_given[rows & 0xFFFFFFFF] = found_by
    return found - surplus.take(code), as_given
