"""Tests whether a box of one block can be extended by a row or an element, in any block."""

import numpy as np

from patmine import native
from patmine.jit import Cover, Int32Array, find_next_set_bit, trailing_zeros
from patmine_biclusters.blocks import Block, Grid

CHOSEN = 2**31 - 1
"""The state of an element of the box: greater than any other state."""


@native
def list_fibres(
    grid: Grid, state: Int32Array, skipped_axis: int, min_state: int, out: Int32Array
) -> int:
    """Write the product of the elements whose state is at least `min_state` to `out`.

    The position on `skipped_axis` is 0. Return the number of fibres.
    """
    count, out[0] = 1, 0
    for axis, stride in enumerate(grid.strides):
        if axis == skipped_axis:
            continue
        first, end, first_selected = grid.first_elements[axis], count, -1
        for element in range(first, grid.first_elements[axis + 1]):
            if state[element] < min_state:
                continue
            if first_selected < 0:
                first_selected = element
                for index in range(count):
                    out[index] += (element - first) * stride
                continue
            for index in range(count):
                out[end + index] = out[index] + (element - first_selected) * stride
            end += count
        count = end
    return count


@native
def list_rows(cover: Cover, out: Int32Array) -> int:
    count = 0
    for word in range(len(cover)):
        bits = cover[word]
        while bits:
            out[count] = 64 * word + trailing_zeros(bits)
            count += 1
            bits &= bits - np.uint64(1)
    return count


@native
def get_range_if_maximal(
    block: Block,
    state: Int32Array,
    extent: Cover,
    rows: Int32Array,
    fibres: Int32Array,
    fibre_count: int,
    scratch: Cover,
) -> tuple[int, int]:
    """Return the minimum and maximum rank of the box on `fibres[:fibre_count]`.

    Return zeros if `block` must not list it. `fibres` and `scratch` are overwritten.
    """
    grid, low, high = block.grid, block.high, block.low
    for fibre in fibres[:fibre_count]:
        ranks = grid.ranks[fibre]
        for row in rows:
            low, high = min(low, ranks[row]), max(high, ranks[row])
        if low == block.low and high == block.high:
            break
    if grid.covers_all_thetas and high < block.high:
        return 0, 0
    # The box has every possible row of its block, so only an earlier block can add one.
    if not grid.covers_all_thetas and grid.lower_ranks[high] < block.low:
        for word in range(len(scratch)):
            scratch[word] = ~extent[word]
        for fibre in fibres[:fibre_count]:
            extended = block.extended[fibre]
            for word in range(len(scratch)):
                scratch[word] &= extended[word]
        row = find_next_set_bit(scratch, 0)
        while row >= 0:
            min_rank, max_rank = low, high
            for fibre in fibres[:fibre_count]:
                rank = grid.ranks[fibre, row]
                min_rank, max_rank = min(min_rank, rank), max(max_rank, rank)
            if max_rank <= grid.upper_ranks[min_rank]:
                return 0, 0
            row = find_next_set_bit(scratch, row + 1)
    for axis, stride in enumerate(grid.strides):
        first, slab_size = grid.first_elements[axis], list_fibres(grid, state, axis, CHOSEN, fibres)
        for element in range(first, grid.first_elements[axis + 1]):
            shift = (element - first) * stride
            if state[element] != CHOSEN and _can_add_slab(
                grid, rows, fibres[:slab_size], shift, low, high
            ):
                return 0, 0
    return low, high


@native
def _can_add_slab(
    grid: Grid, rows: Int32Array, fibres: Int32Array, shift: int, low: int, high: int
) -> bool:
    min_rank, max_rank, upper_ranks = low, high, grid.upper_ranks
    for fibre in fibres:
        ranks = grid.ranks[fibre + shift]
        for row in rows:
            if not min_rank <= ranks[row] <= max_rank:
                min_rank, max_rank = min(min_rank, ranks[row]), max(max_rank, ranks[row])
                if grid.covers_all_thetas or max_rank > upper_ranks[min_rank]:
                    return False
    return True
