"""Computes a conjunction's length in a prefix code, the penalty used by searches and tests.

Lengths are in nats. Up to `MAX_THRESHOLD_COUNT` values per column, exp(-length) sums to at most 1
over all conjunctions. Further thresholds differ by so few rows that they add almost no new test.
"""

import math

import numpy as np

from patmine import native
from patmine.jit import Int32Array, popcount
from patmine_tables.index import RankIndex, decode_rank_mask

MAX_THRESHOLD_COUNT = 128
# Prior probabilities of the forms of a condition on an ordered column.
_ONE_BOUND_PRIOR, _TWO_BOUNDS_PRIOR, _MISSING_PRIOR = 0.4, 0.15, 0.05
# A search finds the best of all sets, whereas thresholds are counted generously.
_SET_LENGTH_FACTOR = 1.4
_SET_PRIOR = 0.05  # Of a set of levels, against a single level, which is easier to read.


def compute_code_length(index: RankIndex, words: Int32Array) -> float:
    conditions = words[1 : words[0] + 1].reshape(-1, 3).tolist()
    length = compute_columns_length(len(index.distinct_counts), len(conditions))
    return length + sum(compute_condition_length(index, *condition) for condition in conditions)


def compute_columns_length(column_count: int, condition_count: int) -> float:
    """Return the length of the code for the number of conditions and for their columns."""
    return condition_count * math.log(2) + math.log(math.comb(column_count, condition_count))


@native
def compute_condition_length(index: RankIndex, column: int, low: int, high: int) -> float:
    """Return the length of the code for the condition `low, high`, given its `column`."""
    value_count = float(index.distinct_counts[column])
    if index.is_ordered[column]:
        threshold_count = min(value_count, MAX_THRESHOLD_COUNT)
        if low == value_count:
            return -math.log(_MISSING_PRIOR)
        if low == 0 or high == value_count - 1:
            return math.log(threshold_count / _ONE_BOUND_PRIOR)
        # A narrow interval can lie in more disjoint positions than there are coarse intervals.
        starts = index.starts[index.offsets[column] :]
        position_count = starts[index.distinct_counts[column]] / max(
            starts[high + 1] - starts[low], 1
        )
        interval_count = threshold_count * max(threshold_count / 2, 2 * position_count)
        return math.log(min(interval_count, value_count**2 / 2) / _TWO_BOUNDS_PRIOR)
    if not index.allows_sets[column]:
        return math.log(value_count + 1)
    set_size = 1 if low >= 0 else popcount(np.uint64(decode_rank_mask(low, high)))
    if set_size == 1:
        return math.log((value_count + 1) / (1 - _SET_PRIOR))
    log_set_count = math.lgamma(value_count + 1) - math.lgamma(set_size + 1.0)
    log_set_count -= math.lgamma(value_count - set_size + 1)
    return math.log((value_count - 1) / _SET_PRIOR) + _SET_LENGTH_FACTOR * log_set_count
