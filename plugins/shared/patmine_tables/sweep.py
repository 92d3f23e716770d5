"""Finds the best threshold, or the best set of values, in one pass over a subgroup's rows."""

import math

import numpy as np

from patmine import Candidate, Judge, Struct, native
from patmine.jit import Float64Array, Float64Matrix, hash_bitset, mix64, trailing_zeros
from patmine.patterns import accumulate_row, score_sums
from patmine_tables.index import MAX_SET_VALUES, RankIndex


class SweepCache(Struct):
    """The per-rank sums of the last sweep, which both bounds of a column share."""

    buffer: Float64Array  # (get_buffer_size(index, judge),): a row per rank, then scratch rows
    key: np.uint64  # hash of the cover and the column that `buffer` was computed for


_SCRATCH_ROW_COUNT = MAX_SET_VALUES + 2


def get_buffer_size(index: RankIndex, judge: Judge) -> int:
    return (int(index.distinct_counts.max()) + 1 + _SCRATCH_ROW_COUNT) * len(judge.scratch_sums)


@native
def compute_rank_sums(
    cache: SweepCache, index: RankIndex, column: int, parent: Candidate, judge: Judge
) -> Float64Matrix:
    """Return the sums of the rows of `parent` for each rank of `column`, then scratch rows."""
    matrix_row_count, sum_count = (
        index.distinct_counts[column] + 1 + _SCRATCH_ROW_COUNT,
        len(judge.scratch_sums),
    )
    rank_sums = cache.buffer[: matrix_row_count * sum_count].reshape((matrix_row_count, sum_count))
    key = hash_bitset(parent.cover) + mix64(np.uint64(column + 1))
    if key != cache.key:
        cache.key, ranks, cover = key, index.ranks[column], parent.cover
        cache.buffer[: (matrix_row_count - _SCRATCH_ROW_COUNT) * sum_count] = 0.0
        for word in range(len(cover)):
            bits = cover[word]
            while bits:
                row = 64 * word + trailing_zeros(bits)
                bits &= bits - np.uint64(1)
                accumulate_row(judge, row, rank_sums[ranks[row]])
    return rank_sums


@native
def find_best_bound(
    rank_sums: Float64Matrix,
    start: int,
    rank_count: int,
    direction: int,
    parent_support: int,
    judge: Judge,
) -> int:
    """Accumulate `rank_count` ranks from `start` in `direction`; return the best last rank.

    Only ranges with a support below `parent_support` qualify. Return -1 if there is none.
    """
    best_rank, best_quality, cumulative_sums = -1, -math.inf, judge.scratch_sums
    cumulative_sums[:] = 0.0
    for step in range(rank_count):
        sums = rank_sums[start + direction * step]
        if not sums[0] + sums[1]:
            continue
        for sum_index in range(len(cumulative_sums)):
            cumulative_sums[sum_index] += sums[sum_index]
        if cumulative_sums[0] + cumulative_sums[1] == parent_support:
            break
        if cumulative_sums[0] + cumulative_sums[1] >= judge.min_support:
            quality = score_sums(judge, cumulative_sums)
            if quality >= best_quality:
                best_rank, best_quality = start + direction * step, quality
    return best_rank


@native
def find_best_set(
    rank_sums: Float64Matrix, value_count: int, parent_support: int, judge: Judge
) -> int:
    """Return the rank mask of a high-quality set of values, or 0.

    Values are sorted by the quality lost per row when they are removed. For WRAcc and the mean
    shift, the optimal set is a prefix of that order.
    """
    scratch, order = (
        rank_sums[len(rank_sums) - _SCRATCH_ROW_COUNT :],
        np.empty(value_count, np.int64),
    )
    total_sums, remaining_sums, contributions = (
        scratch[_SCRATCH_ROW_COUNT - 1],
        scratch[_SCRATCH_ROW_COUNT - 2],
        np.empty(value_count),
    )
    total_sums[:] = 0.0
    for rank in range(value_count):
        for sum_index in range(len(total_sums)):
            total_sums[sum_index] += rank_sums[rank, sum_index]
    if not total_sums[0] + total_sums[1]:
        return 0
    quality = score_sums(judge, total_sums)
    for rank in range(value_count):
        for sum_index in range(len(total_sums)):
            remaining_sums[sum_index] = total_sums[sum_index] - rank_sums[rank, sum_index]
        size, contribution = rank_sums[rank, 0] + rank_sums[rank, 1], math.inf
        if size and remaining_sums[0] + remaining_sums[1]:
            contribution = (quality - score_sums(judge, remaining_sums)) / size
        sorted_index = rank
        while sorted_index and contributions[sorted_index - 1] < contribution:
            contributions[sorted_index], order[sorted_index] = (
                contributions[sorted_index - 1],
                order[sorted_index - 1],
            )
            sorted_index -= 1
        contributions[sorted_index], order[sorted_index] = contribution, rank
    for sorted_index in range(value_count):
        for sum_index in range(len(total_sums)):
            scratch[sorted_index, sum_index] = rank_sums[order[sorted_index], sum_index]
    mask = 0
    for sorted_index in range(
        find_best_bound(scratch, 0, value_count, 1, parent_support, judge) + 1
    ):
        mask |= int(scratch[sorted_index, 0] + scratch[sorted_index, 1] > 0) << order[sorted_index]
    return mask
