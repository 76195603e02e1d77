"""Sums over pairs ordered by both time and prediction, in O(n log n)."""

import numpy as np

from reporter.stats.estimate import Floats, Integers
from reporter.stats.ranking import Ranks

# Rows that are worked on together: few enough to stay in the processor's cache.
_BLOCK = 1 << 16


def earlier_and_lower(ranks: Ranks, weights: Floats) -> Floats:
    """For each row, the sum of `weights` (n by k) over earlier rows of lower rank; ties half."""
    order = ranks.order()
    n, sorted_rank = len(order), ranks.of_row.take(order)
    untied = np.empty(n, np.int32)
    untied[order] = np.arange(n, dtype=np.int32)
    sums = _halve(untied, weights)

    # Breaking ties by time has counted each earlier tied row in full.
    follows_tie = np.concatenate([[False], sorted_rank[1:] == sorted_rank[:-1], [False]])
    tied = np.flatnonzero(follows_tie[:-1] | follows_tie[1:])
    rows = order[tied]
    running = _running(weights.take(rows, axis=0))
    first = np.maximum.accumulate(np.where(follows_tie[tied], 0, np.arange(len(tied))))
    sums[rows] -= (running[:-1] - running.take(first, axis=0)) / 2
    return sums


def _halve(rank: Integers, weights: Floats) -> Floats:
    """Split a permutation by rank: the low half adds to later rows of the high half."""
    n = len(rank)
    size = 1 << max(n - 1, 1).bit_length()
    if size <= _BLOCK:
        padded = np.concatenate([weights, np.zeros((size - n, weights.shape[1]))])
        return _within_block(np.concatenate([rank, np.arange(n, size, dtype=np.int32)]), padded)[:n]
    is_high = rank >= size // 2
    low, high = np.flatnonzero(~is_high), np.flatnonzero(is_high)
    low_weights = weights.take(low, axis=0)
    high_sums = _halve(rank.take(high) - size // 2, weights.take(high, axis=0))
    high_sums += _running(low_weights).take(high - np.arange(len(high)), axis=0)
    back = np.empty(n, np.intp)
    back[low], back[high] = np.arange(len(low)), np.arange(len(low), n)
    return np.concatenate([_halve(rank.take(low), low_weights), high_sums]).take(back, axis=0)


def _within_block(rank: Integers, weights: Floats) -> Floats:
    """The same halving for a power of two, with all the pieces of each level split at once."""
    half = len(rank) // 2
    index = np.arange(half)
    start, sums = rank, np.zeros_like(weights)
    for level in reversed(range(half.bit_length())):
        is_high = (rank & (1 << level)) != 0
        high = np.flatnonzero(is_high)
        order = np.concatenate([np.flatnonzero(~is_high), high])
        rank, weights, sums = (
            rank.take(order),
            weights.take(order, axis=0),
            sums.take(order, axis=0),
        )
        running = _running(weights[:half])
        sums[half:] += running.take(high - index, axis=0)
        sums[half:] -= running.take(index & -(1 << level), axis=0)
    place = np.empty(len(rank), np.intp)
    place[rank] = np.arange(len(rank))
    return sums.take(place.take(start), axis=0)


def _running(weights: Floats) -> Floats:
    running = np.empty((len(weights) + 1, weights.shape[1]))
    running[0] = 0
    np.cumsum(weights, axis=0, out=running[1:])
    return running
