"""Tolerance blocks of values, each a binary context that is updated as the block slides.

The array's longest axis is stored as bits, and called the **rows** here. A **fibre** is the vector
of cells along it: one label of each other axis. In a tall table, the fibres are the columns.
"""

import numpy as np

from patmine import Struct, native
from patmine.jit import (
    BitsetMatrix,
    CoverMatrix,
    Int32Array,
    Int32Matrix,
    Int64Array,
    Int64Matrix,
    get_bit_mask,
    get_word_count,
)
from patmine_biclusters.space import BoxSpace
from patmine_biclusters.tolerance import compute_lower_ranks

_INSIDE, _EXTENDED, _ANCHORS = range(3)


class Grid(Struct):
    """The data that all trees share. An **element** is a label of an axis other than the rows."""

    ranks: Int32Matrix  # [fibre, row]
    cell_fibres: Int32Array  # [cell]: the cells are sorted by rank
    cell_rows: Int32Array  # [cell]
    first_cells: Int64Array  # [rank + 1]: offsets into the cells
    first_elements: Int64Array  # [axis + 1]: offsets into the elements
    strides: Int64Array  # [axis]: the distance between the fibres of adjacent elements
    row_axis: int  # Its index among the array's axes.
    upper_ranks: Int32Array  # [rank]: the greatest rank within theta
    lower_ranks: Int32Array  # [rank]: the smallest rank within theta
    block_low_ranks: Int32Array  # [block + 1]: each block's smallest rank
    covers_all_thetas: bool  # If True, every range of ranks that `upper_ranks` allows is a block.
    max_rank_span: int  # The greatest difference of ranks in such a range.

    @classmethod
    def from_space(
        cls, space: BoxSpace, upper_ranks: Int32Array, *, covers_all_thetas: bool
    ) -> "Grid":
        row_axis = int(np.argmax(space.ranks.shape))
        transposed = np.moveaxis(space.ranks, row_axis, -1)
        *sizes, row_count = transposed.shape
        ranks = np.ascontiguousarray(transposed).reshape(-1, row_count)
        block_low_ranks = 1 + np.flatnonzero((np.diff(upper_ranks) > 0) | covers_all_thetas)
        cell_counts = np.concatenate(
            [[0, 0], np.bincount(ranks[ranks > 0], minlength=len(upper_ranks))[1:]]
        )
        grid = cls(
            ranks=ranks,
            cell_fibres=np.empty(cell_counts.sum(), np.int32),
            cell_rows=np.empty(cell_counts.sum(), np.int32),
            first_cells=cell_counts.cumsum(),
            first_elements=np.cumsum([0, *sizes]),
            strides=np.cumprod([1, *sizes[:0:-1]])[::-1].copy(),
            row_axis=row_axis,
            upper_ranks=upper_ranks,
            lower_ranks=compute_lower_ranks(upper_ranks),
            block_low_ranks=np.append(block_low_ranks, len(upper_ranks)).astype(np.int32),
            covers_all_thetas=covers_all_thetas,
            max_rank_span=(upper_ranks - np.arange(len(upper_ranks))).max()
            if covers_all_thetas
            else 0,
        )
        _sort_cells(grid, grid.first_cells.copy())
        return grid


@native
def _sort_cells(grid: Grid, cursors: Int64Array) -> None:
    ranks, fibres, rows = grid.ranks, grid.cell_fibres, grid.cell_rows
    for fibre in range(len(ranks)):
        for row, rank in enumerate(ranks[fibre]):
            if rank:
                fibres[cursors[rank]], rows[cursors[rank]] = fibre, row
                cursors[rank] += 1


class Block(Struct):
    """Iterates over every `stride`-th block. Its **anchors** are the cells in no later block."""

    grid: Grid
    first: int
    stride: int
    next_index: int
    rank_span: int  # If `covers_all_thetas`, the current difference of ranks.
    low: int
    high: int
    inside: CoverMatrix  # [fibre, word]: the rows that are in the block
    extended: BitsetMatrix  # [fibre, word]: the same, with the block extended down by theta
    anchors: BitsetMatrix  # [fibre, word]
    spans: Int64Matrix  # [3, 2]: the range of cells in each of those three matrices
    anchored: Int32Array  # [fibre]: the indices of the fibres that have an anchor
    anchored_count: int
    anchor_words: Int32Matrix  # [fibre, 2]: the range of words with an anchor, or zeros

    @classmethod
    def from_grid(cls, grid: Grid, first: int, stride: int) -> "Block":
        fibre_count, row_count = grid.ranks.shape
        inside, extended, anchors = np.zeros((3, fibre_count, get_word_count(row_count)), np.uint64)
        return cls(
            grid=grid,
            first=first,
            stride=stride,
            next_index=first,
            inside=inside,
            extended=extended,
            anchors=anchors,
            spans=np.zeros((3, 2), np.int64),
            anchored=np.empty(fibre_count, np.int32),
            anchor_words=np.zeros((fibre_count, 2), np.int32),
        )


@native
def advance_block(block: Block) -> bool:
    """Advance `block`, or return False after the last one. A too wide range gets no anchor."""
    grid, anchor_words = block.grid, block.anchor_words
    for fibre in block.anchored[: block.anchored_count]:
        anchor_words[fibre, 1] = 0
    block.anchored_count = 0
    if block.next_index + block.rank_span >= len(grid.block_low_ranks) - 1:
        block.next_index, block.rank_span = block.first, block.rank_span + 1
        if (
            block.rank_span > grid.max_rank_span
            or block.first + block.rank_span >= len(grid.block_low_ranks) - 1
        ):
            return False
    low = grid.block_low_ranks[block.next_index]
    next_low = grid.block_low_ranks[block.next_index + 1]
    high = low + block.rank_span if grid.covers_all_thetas else grid.upper_ranks[low]
    block.next_index += block.stride
    if high > grid.upper_ranks[low]:
        return True
    block.low, block.high, first_cells = low, high, grid.first_cells
    _move_span(grid, block.inside, block.spans[_INSIDE], first_cells[low], first_cells[high + 1])
    _move_span(grid, block.anchors, block.spans[_ANCHORS], first_cells[low], first_cells[next_low])
    if not grid.covers_all_thetas:
        _move_span(
            grid,
            block.extended,
            block.spans[_EXTENDED],
            first_cells[grid.lower_ranks[low]],
            first_cells[high + 1],
        )
    for cell in range(first_cells[low], first_cells[next_low]):
        fibre, word = grid.cell_fibres[cell], grid.cell_rows[cell] >> 6
        if anchor_words[fibre, 1] == 0:
            block.anchored[block.anchored_count], anchor_words[fibre, 0] = fibre, word
            block.anchored_count += 1
        anchor_words[fibre, 0] = min(anchor_words[fibre, 0], word)
        anchor_words[fibre, 1] = max(anchor_words[fibre, 1], word + 1)
    return True


@native
def _move_span(grid: Grid, bits: BitsetMatrix, span: Int64Array, start: int, stop: int) -> None:
    """Set `bits` to the cells from `start` to `stop` by flipping the difference from `span`."""
    fibres, rows = grid.cell_fibres, grid.cell_rows
    later_start, earlier_stop = max(start, span[0]), min(stop, span[1])
    for first, last in (
        (min(start, span[0]), min(later_start, earlier_stop)),
        (max(later_start, earlier_stop), max(stop, span[1])),
    ):
        for cell in range(first, last):
            bits[fibres[cell], rows[cell] >> 6] ^= get_bit_mask(rows[cell])
    span[0], span[1] = start, stop
