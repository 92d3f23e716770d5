"""TriMax (Kaytoue, Kuznetsov, Macko and Napoli, 2013), for any number of axes.

A box belongs to the last block that contains it, so it has an anchor. The first nodes are the
fibres with an anchor. A child takes one more element and keeps the rows that stay in the block, and
its later siblings exclude that element. On two axes this is Close-by-One; on more, it prunes as
Data-Peeler does (Cerf, Besson, Robardet and Boulicaut, 2009).
"""

import numpy as np

from patmine import Branching, native
from patmine.jit import (
    Cover,
    CoverMatrix,
    Int32Array,
    Int32Matrix,
    Int64Array,
    copy_bitset,
    count_bits,
    is_bit_set,
    popcount,
)
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN
from patmine.runtime import MemoryGuard
from patmine_biclusters.blocks import Block, Grid, advance_block
from patmine_biclusters.maximal import CHOSEN, get_range_if_maximal, list_fibres, list_rows
from patmine_biclusters.space import HIGH, LABELS, LOW

# An element's state. A candidate's is the number of rows that it would keep.
# _EXCLUDED_FULL marks an excluded element that would keep every row.
_DROPPED, _EXCLUDED, _EXCLUDED_FULL = 0, -1, -2
_INITIAL_DEPTH_CAPACITY = 16


class BlockTree(Branching):
    block: Block
    partition: int  # The tree takes the anchored fibres with this index modulo `partition_count`.
    partition_count: int
    min_sizes: Int64Array  # [axis other than the rows]: the minimum element count of a box
    max_sizes: Int64Array  # [axis other than the rows]
    min_rows: int
    max_rows: int
    shows_range: bool
    cursor: int
    anchor: int  # The fibre at the root of the current subtree.
    states: Int32Matrix  # [depth, element]
    extents: CoverMatrix  # [depth, word]
    fibres: Int32Array  # [fibre]: scratch
    listed_rows: Int32Array  # [row]: scratch
    scratch: Cover  # [word]

    @classmethod
    def from_block(
        cls,
        block: Block,
        partition: int,
        partition_count: int,
        min_sizes: Int64Array,
        max_sizes: Int64Array,
        *,
        shows_range: bool,
    ) -> "BlockTree":
        grid, (fibres, word_count) = block.grid, block.inside.shape
        is_element_axis = np.arange(len(min_sizes)) != grid.row_axis
        return cls(
            block=block,
            partition=partition,
            partition_count=partition_count,
            min_sizes=min_sizes[is_element_axis],
            max_sizes=max_sizes[is_element_axis],
            min_rows=min_sizes[grid.row_axis],
            max_rows=max_sizes[grid.row_axis],
            shows_range=shows_range,
            states=np.empty((_INITIAL_DEPTH_CAPACITY, grid.first_elements[-1]), np.int32),
            extents=np.empty((_INITIAL_DEPTH_CAPACITY, word_count), np.uint64),
            fibres=np.empty(fibres, np.int32),
            listed_rows=np.empty(grid.ranks.shape[1], np.int32),
            scratch=np.empty(word_count, np.uint64),
        )

    @native
    def descend(self, depth: int) -> int:
        if depth + 1 == len(self.states):
            return BUFFER_FULL
        block, grid = self.block, self.block.grid
        state, rows = self.states[depth + 1], self.extents[depth + 1]
        if depth:
            copy_bitset(self.extents[depth], rows)
            if not _choose_element(block, self.states[depth], state, rows, self.fibres):
                return NO_MORE_CHILDREN
        else:
            if self.cursor == block.anchored_count:
                self.cursor = 0
                return CHILD_REJECTED if advance_block(block) else NO_MORE_CHILDREN
            self.anchor = block.anchored[self.cursor]
            self.cursor += 1
            if self.anchor % self.partition_count != self.partition:
                return CHILD_REJECTED
            _initialise_root(block, self.anchor, state, rows)
        row_count, first_elements = count_bits(rows), grid.first_elements
        if row_count < self.min_rows:
            return CHILD_REJECTED
        # The first pass tests each element against those chosen. The second finds the elements
        # that fit all that may yet be chosen: no maximal box below this node can lack one.
        for is_second_pass in (False, True):
            for axis in range(len(self.min_sizes)):
                count = list_fibres(grid, state, axis, 1 if is_second_pass else CHOSEN, self.fibres)
                chosen_count = possible_count = 0
                for element in range(first_elements[axis], first_elements[axis + 1]):
                    element_state = state[element]
                    if element_state == _DROPPED:
                        continue
                    if element_state != CHOSEN and (
                        not is_second_pass or element_state in (row_count, _EXCLUDED_FULL)
                    ):
                        shift = (element - first_elements[axis]) * grid.strides[axis]
                        kept_count = _count_kept_rows(
                            block, self.anchor, rows, self.fibres[:count], shift
                        )
                        if is_second_pass:
                            if kept_count == row_count and element_state < 0:
                                return CHILD_REJECTED
                            element_state = CHOSEN if kept_count == row_count else element_state
                        elif kept_count < self.min_rows:
                            element_state = _DROPPED
                        else:
                            element_state = (
                                kept_count
                                if element_state > 0
                                else _EXCLUDED_FULL
                                if kept_count == row_count
                                else _EXCLUDED
                            )
                        state[element] = element_state
                    chosen_count = chosen_count + (element_state == CHOSEN)
                    possible_count = possible_count + (element_state > 0)
                if possible_count < self.min_sizes[axis] or chosen_count > self.max_sizes[axis]:
                    return CHILD_REJECTED
        if grid.covers_all_thetas and not _may_reach_high(block, state, rows):
            return CHILD_REJECTED
        return row_count if grid.row_axis == 0 else _count_chosen(grid, state, 0)

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        block, grid = self.block, self.block.grid
        state, extent = self.states[depth], self.extents[depth]
        for axis in range(len(self.min_sizes)):
            if _count_chosen(grid, state, axis) < self.min_sizes[axis]:
                return False
        fibres = self.fibres[: list_fibres(grid, state, -1, CHOSEN, self.fibres)]
        for fibre in fibres:
            if fibre < self.anchor and _is_anchored(block, fibre, extent):
                return False
        rows = self.listed_rows[: list_rows(extent, self.listed_rows)]
        if len(rows) > self.max_rows:
            return False
        low, high = get_range_if_maximal(
            block, state, extent, rows, self.fibres, len(fibres), self.scratch
        )
        if high == 0:
            return False
        words[LOW], words[HIGH] = low * self.shows_range, high * self.shows_range
        end, row_label_offset = LABELS, grid.first_elements[grid.row_axis]
        for element in range(len(state) + 1):
            if element == row_label_offset:
                for row in rows:
                    words[end] = row_label_offset + row
                    end += 1
            if element < len(state) and state[element] == CHOSEN:
                words[end] = element + len(self.listed_rows) * (element >= row_label_offset)
                end += 1
        words[0] = end - 1
        return True

    def grow(self, memory: MemoryGuard) -> None:
        self.extents = memory.grow(self.extents, 2 * len(self.states))
        self.states = memory.grow(self.states, len(self.extents))


@native
def _initialise_root(block: Block, anchor: int, state: Int32Array, rows: Cover) -> None:
    """Initialise `state` and `rows` for `anchor`.

    An element is excluded if it necessarily adds an earlier anchored fibre.
    """
    grid, inside, anchors = block.grid, block.inside, block.anchors
    copy_bitset(inside[anchor], rows)
    state[:] = 1
    for axis, stride in enumerate(grid.strides):
        first, stop = grid.first_elements[axis], grid.first_elements[axis + 1]
        position = anchor // stride % (stop - first)
        state[first + position] = CHOSEN
        for earlier in range(position if block.anchored_count > 1 else 0):
            fibre = anchor - (position - earlier) * stride
            state[first + earlier] = _EXCLUDED
            for word in range(len(rows)):
                if rows[word] & inside[fibre, word] & ~anchors[fibre, word]:
                    state[first + earlier] = 1
                    break


@native
def _choose_element(
    block: Block, parent: Int32Array, state: Int32Array, rows: Cover, fibres: Int32Array
) -> bool:
    """Choose the candidate that keeps the fewest rows. Return False if none is left."""
    grid, element, min_row_count = block.grid, -1, CHOSEN
    for other, other_state in enumerate(parent):
        state[other] = other_state
        if 0 < other_state < min_row_count:
            element, min_row_count = other, other_state
    if element < 0:
        return False
    parent[element], state[element], axis = _EXCLUDED, CHOSEN, 0
    while grid.first_elements[axis + 1] <= element:
        axis += 1
    shift = (element - grid.first_elements[axis]) * grid.strides[axis]
    for fibre in fibres[: list_fibres(grid, state, axis, CHOSEN, fibres)]:
        inside = block.inside[fibre + shift]
        for word in range(len(rows)):
            rows[word] &= inside[word]
    return True


@native
def _count_kept_rows(block: Block, anchor: int, rows: Cover, fibres: Int32Array, shift: int) -> int:
    """Return the number of `rows` in the block on all `fibres`, or 0 if none is an anchor."""
    inside, count, is_anchored = block.inside, 0, False
    for word in range(block.anchor_words[anchor, 0], block.anchor_words[anchor, 1]):
        bits = rows[word] & block.anchors[anchor, word]
        for fibre in fibres:
            bits &= inside[fibre + shift, word]
        if bits:
            is_anchored = True
            break
    if not is_anchored:
        return 0
    first = inside[fibres[0] + shift]
    if len(fibres) == 1:  # A separate loop, so that it vectorises.
        for word in range(len(rows)):
            count += popcount(rows[word] & first[word])
        return count
    for word in range(len(rows)):
        bits = rows[word] & first[word]
        for fibre in fibres:
            if not bits:
                break
            bits &= inside[fibre + shift, word]
        count += popcount(bits)
    return count


@native
def _is_anchored(block: Block, fibre: int, rows: Cover) -> bool:
    for word in range(block.anchor_words[fibre, 0], block.anchor_words[fibre, 1]):
        if rows[word] & block.anchors[fibre, word]:
            return True
    return False


@native
def _may_reach_high(block: Block, state: Int32Array, rows: Cover) -> bool:
    """Return True if a box in this node's subtree can contain the block's greatest value."""
    grid, first_elements = block.grid, block.grid.first_elements
    for cell in range(grid.first_cells[block.high], grid.first_cells[block.high + 1]):
        if is_bit_set(rows, grid.cell_rows[cell]):
            is_possible = True
            for axis, stride in enumerate(grid.strides):
                position = (
                    grid.cell_fibres[cell]
                    // stride
                    % (first_elements[axis + 1] - first_elements[axis])
                )
                is_possible &= state[first_elements[axis] + position] > 0
            if is_possible:
                return True
    return False


@native
def _count_chosen(grid: Grid, state: Int32Array, axis: int) -> int:
    count = 0
    for element in range(grid.first_elements[axis], grid.first_elements[axis + 1]):
        count += state[element] == CHOSEN
    return count
