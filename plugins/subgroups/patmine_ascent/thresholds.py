"""Moves one bound from the edge of a bin to an exact value of its column."""

import math

import numpy as np

from patmine import native
from patmine.jit import Float64Array, is_bit_set, trailing_zeros
from patmine.patterns import accumulate_row
from patmine_ascent.scanner import Scanner, score_scanned_sums


@native
def score_thresholds(
    scanner: Scanner,
    column: int,
    fixed_rank: int,
    start_rank: int,
    direction: int,
    out: Float64Array,
) -> None:
    """Write to `out[i]` the quality of the ranks from `fixed_rank` to `start_rank + direction * i`.

    Only the rows of `scanner.cover` count. `direction` is 1 for an upper bound and -1 for a lower.
    """
    index, judge, cover, sums = scanner.index, scanner.judge, scanner.cover, scanner.sums
    ranks, order = index.ranks[column], index.order[column]
    starts = index.starts[index.offsets[column] :]
    sums[:] = 0.0
    for word in range(len(cover)):
        bits = cover[word]
        while bits:
            row = 64 * word + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            if 0 <= (ranks[row] - fixed_rank) * direction < (start_rank - fixed_rank) * direction:
                accumulate_row(judge, row, sums)
    quality = -math.inf
    for step in range(len(out)):
        rank, has_changed = start_rank + direction * step, step == 0
        for position in range(starts[rank], starts[rank + 1]):
            if is_bit_set(cover, order[position]):
                accumulate_row(judge, order[position], sums)
                has_changed = True
        if has_changed:
            quality = score_scanned_sums(scanner, sums)
        out[step] = quality
