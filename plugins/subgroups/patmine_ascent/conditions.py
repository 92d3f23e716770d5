"""Finds the best condition of each form on each column, from the histograms of a subgroup."""

import math

import numpy as np

from patmine import native
from patmine.jit import Float64Array, Float64Matrix, Int32Array
from patmine.patterns import SUMS_OFFSET
from patmine_ascent.scanner import Scanner, fill_histogram, score_scanned_sums
from patmine_tables import compute_condition_length, encode_rank_mask

FORM_COUNT = 4
_LOWER_BOUND, _UPPER_BOUND, _INTERVAL, _MISSING = range(FORM_COUNT)
_BEST_LEVEL, _SECOND_LEVEL, _LEVEL_SET = range(3)  # The forms on a nominal column.
FIELD_COUNT = 5
NET_QUALITY, COLUMN, LOW, HIGH, CODE_LENGTH = range(FIELD_COUNT)
_COARSE_STEP = 5  # In bins, for the first pass over intervals.


@native
def find_conditions(
    scanner: Scanner, columns: Int32Array, max_row_count: int, out: Float64Matrix
) -> None:
    """Write `FORM_COUNT` rows of `out` for each of `columns`. An absent form gets -inf."""
    price = scanner.price
    # Scaled sums overstate the evidence of a sample by the stride.
    scanner.price = price * fill_histogram(scanner, columns, max_row_count)
    offsets = scanner.bins.offsets
    for position, column in enumerate(columns):
        best = out[FORM_COUNT * position : FORM_COUNT * (position + 1)]
        best[:, NET_QUALITY] = -math.inf
        histogram = scanner.histogram[offsets[column] : offsets[column + 1]]
        ranks = scanner.bins.first_ranks[offsets[column] : offsets[column + 1]]
        missing, support = len(histogram) - 2, 0.0
        for bin_index in range(len(histogram)):
            support += histogram[bin_index, 0] + histogram[bin_index, 1]
        if _count_rows(histogram, missing) < support:
            quality = score_scanned_sums(scanner, histogram[missing, : len(scanner.sums)])
            row_count, rank = _count_rows(histogram, missing), ranks[missing]
            _submit(scanner, best[_MISSING], quality, column, rank, rank, row_count)
        if scanner.index.is_ordered[column]:
            _scan_bounds(scanner, column, histogram[:missing], ranks, support, best)
        else:
            _scan_levels(scanner, column, histogram[:missing], ranks, support, best)
    scanner.price = price


@native
def _count_rows(histogram: Float64Matrix, bin_index: int) -> float:
    return float(histogram[bin_index, 0] + histogram[bin_index, 1])


@native
def _submit(
    scanner: Scanner,
    best: Float64Array,
    quality: float,
    column: int,
    low: int,
    high: int,
    support: float,
) -> bool:
    """Store the condition in `best` if it is better after its price, and admissible."""
    if quality <= best[NET_QUALITY]:
        return False
    length = compute_condition_length(scanner.index, column, low, high)
    net_quality = quality - scanner.price * length
    if net_quality <= max(best[NET_QUALITY], scanner.min_net_quality):
        return False
    if scanner.has_constraint and not scanner.is_admissible(column, low, high, round(support)):
        return False
    best[NET_QUALITY], best[COLUMN], best[CODE_LENGTH] = net_quality, column, length
    best[LOW], best[HIGH] = low, high
    return True


@native
def _scan_bounds(
    scanner: Scanner,
    column: int,
    bins: Float64Matrix,
    ranks: Int32Array,
    support: float,
    best: Float64Matrix,
) -> None:
    """Replace `bins` by its cumulative sums, and try ranges of bins."""
    bin_count = len(bins)
    for bin_index in range(1, bin_count):
        for position in range(len(scanner.sums)):
            bins[bin_index, position] += bins[bin_index - 1, position]
    best_first, best_last = -1, -1
    # Passes 0 and 1 try one bound, pass 2 a coarse grid of intervals, and pass 3 refines the best.
    for scan_pass in range(4 if scanner.allows_intervals else 2):
        first_range, last_range, step = (0, bin_count), (bin_count - 1, bin_count), 1
        if scan_pass == 1:
            first_range, last_range = (0, 1), (0, bin_count - 1)
        elif scan_pass == 2:
            first_range = last_range = (1, bin_count - 1)
            step = 1 if bin_count < 3 * _COARSE_STEP else _COARSE_STEP
        elif scan_pass == 3:
            first_range = max(best_first - _COARSE_STEP + 1, 1), best_first + _COARSE_STEP
            last_range = best_last - _COARSE_STEP + 1, min(best_last + _COARSE_STEP, bin_count - 1)
        form = best[min(scan_pass, _INTERVAL)]
        for first in range(first_range[0], first_range[1], step):
            for last in range(max(first, last_range[0]), last_range[1], step):
                sums = scanner.sums
                for position in range(len(sums)):
                    before = bins[first - 1, position] if first else 0.0
                    sums[position] = bins[last, position] - before
                row_count = sums[0] + sums[1]
                if row_count > support - 0.5:
                    continue
                quality, low, high = (
                    score_scanned_sums(scanner, sums),
                    ranks[first],
                    ranks[last + 1] - 1,
                )
                if _submit(scanner, form, quality, column, low, high, row_count) and scan_pass == 2:
                    best_first, best_last = first, last


@native
def _scan_levels(
    scanner: Scanner,
    column: int,
    bins: Float64Matrix,
    ranks: Int32Array,
    support: float,
    best: Float64Matrix,
) -> None:
    """Try each level, then grow a set from the levels that each go in the searched direction."""
    sums, parent, eligible_mask = scanner.sums, np.zeros(len(scanner.sums)), 0
    scanner.unaligned_levels = 0
    for level in range(len(bins)):
        for position in range(len(sums)):
            parent[position] += bins[level, position]
    for level in range(len(bins)):
        row_count, level_sums = _count_rows(bins, level), bins[level, : len(sums)]
        if not 0 < row_count < support - 0.5:
            continue
        quality, rank = score_scanned_sums(scanner, level_sums), ranks[level]
        if _submit(scanner, best[_SECOND_LEVEL], quality, column, rank, rank, row_count) and (
            best[_SECOND_LEVEL, NET_QUALITY] > best[_BEST_LEVEL, NET_QUALITY]
        ):
            for field in range(FIELD_COUNT):
                best[0, field], best[1, field] = best[1, field], best[0, field]
        if not scanner.index.allows_sets[column]:
            continue
        if scanner.has_alignment_test and not scanner.is_aligned(
            level_sums[SUMS_OFFSET:], parent[SUMS_OFFSET:]
        ):
            scanner.unaligned_levels |= 1 << level
        else:
            eligible_mask |= 1 << level
    set_mask, set_sums, set_quality = 0, np.zeros(len(sums)), -math.inf
    while eligible_mask:
        best_level = -1
        for level in range(len(bins)):
            if eligible_mask >> level & 1:
                for position in range(len(sums)):
                    sums[position] = set_sums[position] + bins[level, position]
                extended_quality = score_scanned_sums(scanner, sums)
                if extended_quality > set_quality:
                    best_level, set_quality = level, extended_quality
        if best_level < 0:
            break
        for position in range(len(sums)):
            set_sums[position] += bins[best_level, position]
        row_count = set_sums[0] + set_sums[1]
        if set_mask and row_count < support - 0.5:
            low, high = encode_rank_mask(set_mask | 1 << best_level)
            _submit(scanner, best[_LEVEL_SET], set_quality, column, low, high, row_count)
        set_mask, eligible_mask = set_mask | 1 << best_level, eligible_mask & ~(1 << best_level)
