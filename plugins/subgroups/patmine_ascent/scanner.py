"""The state that the compiled scans share, and the histograms of a subgroup's rows."""

import math
from collections.abc import Callable

import numpy as np

from patmine import Judge, Struct, native
from patmine.jit import (
    Cover,
    Float64Array,
    Float64Matrix,
    Int32Array,
    count_bits_split,
    popcount,
    trailing_zeros,
)
from patmine.patterns import SUMS_OFFSET, score_sums
from patmine_ascent.bins import Bins
from patmine_tables import RankIndex

BLOCK_WIDTH = 4  # Statistics accumulated per pass over the rows.


class Scanner(Struct):
    """A sum vector holds the two class counts and the evaluator's statistics, as
    `Judge.scratch_sums`."""

    index: RankIndex
    bins: Bins
    judge: Judge
    is_aligned: Callable[[Float64Array, Float64Array], bool]
    """See `PenalisedMeasure.get_alignment_test`. Called if `has_alignment_test`."""
    has_alignment_test: bool
    unaligned_levels: int  # A bit mask, of the last nominal column that was scanned.
    is_admissible: Callable[[int, int, int, int], bool]
    """Takes a condition's column, low and high, and the support. Called if `has_constraint`."""
    has_constraint: bool
    max_support: float
    allows_intervals: bool
    min_net_quality: float  # A scan reports only conditions above it.
    price: float  # Quality per nat of code length.
    stratum_boundary: int  # Rows before and after it are sampled at separate rates.
    cover: Cover  # The subgroup that is being extended.
    histogram: Float64Matrix  # (bin_count, sum_count rounded up for `BLOCK_WIDTH`)
    sums: Float64Array  # (sum_count,), scratch.


@native
def score_scanned_sums(scanner: Scanner, sums: Float64Array) -> float:
    """Return the quality of `sums`, or -inf if its support is out of range."""
    support = sums[0] + sums[1]
    if not scanner.judge.min_support <= support <= scanner.max_support:
        return -math.inf
    return score_sums(scanner.judge, sums)


@native
def fill_histogram(scanner: Scanner, columns: Int32Array, max_row_count: int) -> float:
    """Fill the histograms of `columns` from `scanner.cover`, and return the sampling stride.

    A stratum with more than `max_row_count / 2` covered rows is sampled, and its sums are scaled.
    """
    offsets, cover = scanner.bins.offsets, scanner.cover
    for column in columns:
        scanner.histogram[offsets[column] : offsets[column + 1]] = 0.0
    boundary = scanner.stratum_boundary >> 6
    min_stride = math.inf
    for start, end in ((0, boundary), (boundary, len(cover))):
        row_count = count_bits_split(cover[start:end], 0)[1]
        stride = 1 + 2 * row_count // max_row_count
        sampled_count = 0
        for word in range(start, end, stride):
            sampled_count += popcount(cover[word])
        if sampled_count:
            min_stride = min(min_stride, stride)
            for block in range(0, max(len(scanner.judge.totals), 1), BLOCK_WIDTH):
                _add_block(scanner, columns, start, end, stride, row_count / sampled_count, block)
    return min_stride if min_stride < math.inf else 1.0


@native
def _add_block(
    scanner: Scanner,
    columns: Int32Array,
    start: int,
    end: int,
    stride: int,
    scale: float,
    block: int,
) -> None:
    """Add the statistics from index `block` on, and with the first block the counts."""
    values, codes, offsets = scanner.judge.values, scanner.bins.codes, scanner.bins.offsets
    histogram, cover, positive_count = scanner.histogram, scanner.cover, scanner.judge.all_positives
    width, count, first = (
        values.shape[1] - block,
        0.0 if block else scale,
        np.uint64(SUMS_OFFSET + block),
    )
    for word in range(start, end, stride):
        bits = cover[word]
        while bits:
            row = np.uint64(64 * word + trailing_zeros(bits))
            bits &= bits - np.uint64(1)
            value0 = scale * values[row, block] if width > 0 else 0.0
            value1 = scale * values[row, block + 1] if width > 1 else 0.0
            value2 = scale * values[row, block + 2] if width > 2 else 0.0
            value3 = scale * values[row, block + 3] if width > 3 else 0.0
            class_index = np.uint64(row >= np.uint64(positive_count))
            # Unsigned indices spare the test for a negative index.
            for position in range(len(columns)):
                column = np.uint64(columns[position])
                bin_index = np.uint64(offsets[column] + codes[row, column])
                histogram[bin_index, class_index] += count
                histogram[bin_index, first] += value0
                histogram[bin_index, first + np.uint64(1)] += value1
                histogram[bin_index, first + np.uint64(2)] += value2
                histogram[bin_index, first + np.uint64(3)] += value3
