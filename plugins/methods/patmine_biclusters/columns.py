"""Maximal biclusters of similar values on columns: each column may have its own level.

A child takes a later column, and one tolerance block of the values that its parent's rows have
there. Blocks overlap, so a bicluster belongs to the first that contains it: it must keep a row
above the previous block.
"""

from collections.abc import Sequence

import numpy as np

from patmine import Branching, Struct, native
from patmine.jit import Int32Array, Int32Matrix, Int64Array
from patmine.patterns import CHILD_REJECTED, NO_MORE_CHILDREN
from patmine_biclusters.space import HIGH, LABELS, LOW, BoxSpace
from patmine_biclusters.tolerance import compute_lower_ranks, compute_upper_ranks

# A node's fields. Its rows are `row_lists[depth - 1, START:STOP]`. Its children come from the
# column NEXT, by which `row_lists[depth]` is sorted. PREVIOUS_TOP is the top of the previous block.
_COLUMN, _START, _STOP, _PREVIOUS_TOP, _NEXT, _CURSOR, _END, _MIN_POSITION, _MAX_POSITION = range(9)
_BIN_COUNT = 64
_MAX_INSERTION_SORT_SIZE = 24  # Up to this size, insertion sort is faster than radix sort.


class RankedColumns(Struct):
    """Cells are renumbered by their position in their own column, so that ties share a number."""

    positions: Int32Matrix  # [column, row]: 1 + the number of smaller values; 0 if missing
    upper_ranks: Int32Matrix  # [column, position]: the greatest position within theta
    lower_ranks: Int32Matrix  # [column, position]: the smallest position within theta
    shift: int  # A position's bin is `position >> shift`.
    last_bins: Int32Matrix  # [column, bin]: the last bin within theta of it

    @classmethod
    def from_space(cls, space: BoxSpace, thetas: Sequence[float]) -> "RankedColumns":
        assert space.values is not None
        row_count, column_count = space.ranks.shape
        positions = np.zeros((column_count, row_count), np.int32)
        upper_ranks, lower_ranks = np.zeros((2, column_count, row_count + 1), np.int32)
        for column, ranks in enumerate(space.ranks.T):
            present = np.flatnonzero(ranks)
            present = present[np.argsort(ranks[present], kind="stable")]
            distinct, sizes = np.unique(ranks[present], return_counts=True)
            first_positions = np.cumsum([1, *sizes])
            distinct_upper_ranks = compute_upper_ranks(space.values[distinct - 1], thetas[column])
            positions[column, present] = np.repeat(first_positions[:-1], sizes)
            upper_ranks[column, 0] = -1
            upper_ranks[column, first_positions[:-1]] = (
                first_positions[distinct_upper_ranks[1:]] - 1
            )
            lower_ranks[column, first_positions[:-1]] = first_positions[
                compute_lower_ranks(distinct_upper_ranks)[1:] - 1
            ]
        shift = (row_count // _BIN_COUNT).bit_length()
        ends = np.minimum((np.arange(1, _BIN_COUNT + 1) << shift) - 1, row_count)
        last_bins = np.maximum.accumulate(upper_ranks, axis=1).take(ends, axis=1) >> shift
        return cls(
            positions=positions,
            upper_ranks=upper_ranks,
            lower_ranks=lower_ranks,
            shift=shift,
            last_bins=last_bins,
        )


class ColumnTree(Branching):
    """The tree of the biclusters whose first column is every `stride`-th one."""

    table: RankedColumns
    stride: int
    min_rows: int
    min_columns: int
    max_columns: int
    nodes: Int32Matrix  # [depth, field]
    row_lists: Int32Matrix  # [depth, row]
    sort_buffer: Int32Array  # [row]
    counts: Int64Array  # [257]: scratch, a histogram

    @classmethod
    def from_columns(
        cls,
        table: RankedColumns,
        first: int,
        stride: int,
        min_sizes: Int64Array,
        max_sizes: Int64Array,
    ) -> "ColumnTree":
        column_count, row_count = table.positions.shape
        nodes = np.zeros((column_count + 1, _MAX_POSITION + 1), np.int32)
        nodes[0, _NEXT] = first - stride
        return cls(
            table=table,
            stride=stride,
            min_rows=min_sizes[0],
            min_columns=min_sizes[1],
            max_columns=max_sizes[1],
            nodes=nodes,
            row_lists=np.empty((column_count, row_count), np.int32),
            sort_buffer=np.empty(row_count, np.int32),
            counts=np.empty(257, np.int64),
        )

    @native
    def descend(self, depth: int) -> int:
        table, nodes, node = self.table, self.nodes, self.nodes[depth]
        if node[_CURSOR] + self.min_rows > node[_END]:
            column = node[_NEXT] = node[_NEXT] + (1 if depth else self.stride)
            required_count = max(1, self.min_columns - depth)
            if column + required_count > len(table.positions) or depth == self.max_columns:
                return NO_MORE_CHILDREN
            positions, size = table.positions[column], 0
            for index in range(node[_START], node[_STOP] if depth else len(positions)):
                row = self.row_lists[depth - 1, index] if depth else index
                self.row_lists[depth, size] = row
                size += positions[row] > 0
            sorted_rows = self.row_lists[depth, :size]
            if (
                size > _MAX_INSERTION_SORT_SIZE
                and _bound_block_size(table, column, sorted_rows, self.counts) < self.min_rows
            ):
                size = 0
            _sort_rows(sorted_rows[:size], positions, self.sort_buffer, self.counts)
            node[_CURSOR], node[_END] = 0, size
            nodes[depth + 1, _START] = nodes[depth + 1, _STOP] = 0
            return CHILD_REJECTED
        column, child = node[_NEXT], nodes[depth + 1]
        sorted_rows = self.row_lists[depth]
        positions = table.positions[column]
        upper_ranks = table.upper_ranks[column]
        start, stop = node[_CURSOR], child[_STOP]
        child[_PREVIOUS_TOP] = positions[sorted_rows[stop - 1]] if stop else 0
        while (
            stop < node[_END]
            and positions[sorted_rows[stop]] <= upper_ranks[positions[sorted_rows[start]]]
        ):
            stop += 1
        child[_COLUMN], child[_START], child[_STOP] = column, start, stop
        next_start = start + 1 if stop < node[_END] else stop
        while (
            next_start < stop
            and upper_ranks[positions[sorted_rows[next_start]]] < positions[sorted_rows[stop]]
        ):
            next_start += 1
        node[_CURSOR] = next_start
        rows = sorted_rows[start:stop]
        if len(rows) < self.min_rows:
            return CHILD_REJECTED
        for earlier in range(1, depth + 1):
            if not _has_row_above(
                table.positions[nodes[earlier, _COLUMN]], rows, nodes[earlier, _PREVIOUS_TOP]
            ):
                return CHILD_REJECTED
        path_index = 1
        for other in range(column):
            if other == nodes[path_index, _COLUMN]:
                path_index += 1
            elif _is_similar(table, other, rows):
                return CHILD_REJECTED
        child[_NEXT], child[_CURSOR], child[_END] = column, 0, 0
        return len(rows)

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        table, node, path = self.table, self.nodes[depth], self.nodes[: depth + 1]
        rows = self.row_lists[depth - 1, node[_START] : node[_STOP]]
        if depth < self.min_columns:
            return False
        for other in range(node[_COLUMN] + 1, len(table.positions)):
            if _is_similar(table, other, rows):
                return False
        if _can_add_row(table, path, self.row_lists, rows):
            return False
        for index, row in enumerate(rows):
            words[LABELS + index] = row
        _sort_rows(words[LABELS : LABELS + len(rows)], rows[:0], self.sort_buffer, self.counts)
        for index in range(depth):
            words[LABELS + len(rows) + index] = len(self.sort_buffer) + path[index + 1, _COLUMN]
        words[0], words[LOW], words[HIGH] = HIGH + len(rows) + depth, 0, 0
        return True


@native
def _bound_block_size(
    table: RankedColumns, column: int, rows: Int32Array, counts: Int64Array
) -> int:
    """Return an upper bound on the `rows` in one block of `column`, which avoids most sorts."""
    positions = table.positions[column]
    last_bins = table.last_bins[column]
    shift = table.shift
    max_size = 0
    counts[: _BIN_COUNT + 1] = 0
    for row in rows:
        counts[1 + (positions[row] >> shift)] += 1
    for index in range(_BIN_COUNT):
        counts[index + 1] += counts[index]
    for index in range(_BIN_COUNT):
        max_size = max(max_size, counts[last_bins[index] + 1] - counts[index])
    return max_size


@native
def _has_row_above(positions: Int32Array, rows: Int32Array, position: int) -> bool:
    for row in rows:  # noqa: SIM110
        if positions[row] > position:
            return True
    return False


@native
def _is_similar(table: RankedColumns, column: int, rows: Int32Array) -> bool:
    positions, upper_ranks = table.positions[column], table.upper_ranks[column]
    min_position = max_position = positions[rows[0]]
    for row in rows:
        min_position = min(min_position, positions[row])
        max_position = max(max_position, positions[row])
        if max_position > upper_ranks[min_position]:
            return False
    return True


@native
def _can_add_row(
    table: RankedColumns, nodes: Int32Matrix, row_lists: Int32Matrix, rows: Int32Array
) -> bool:
    """Return True if a row outside `rows` fits the bicluster of the path `nodes`.

    Such a row was dropped at some depth, from just above that depth's block.
    """
    for depth in range(1, len(nodes)):
        node = nodes[depth]
        positions = table.positions[node[_COLUMN]]
        min_position = max_position = positions[rows[0]]
        for row in rows:
            min_position = min(min_position, positions[row])
            max_position = max(max_position, positions[row])
        node[_MIN_POSITION] = table.lower_ranks[node[_COLUMN], max_position]
        node[_MAX_POSITION] = table.upper_ranks[node[_COLUMN], min_position]
    for depth in range(1, len(nodes)):
        for row in row_lists[depth - 1, nodes[depth, _STOP] : nodes[depth - 1, _END]]:
            index = depth
            while index < len(nodes):
                position = table.positions[nodes[index, _COLUMN], row]
                if not nodes[index, _MIN_POSITION] <= position <= nodes[index, _MAX_POSITION]:
                    break
                index += 1
            if index == len(nodes):
                return True
            if index == depth:
                break
    return False


@native
def _sort_rows(
    rows: Int32Array, keys: Int32Array, sort_buffer: Int32Array, counts: Int64Array
) -> None:
    """Sort `rows` by `keys[row]`, or by row if `keys` is empty.

    No key may exceed `len(sort_buffer)`.
    """
    if len(rows) <= _MAX_INSERTION_SORT_SIZE:
        for start in range(1, len(rows)):
            index, row = start, rows[start]
            while index and _get_sort_key(keys, rows[index - 1]) > _get_sort_key(keys, row):
                rows[index] = rows[index - 1]
                index -= 1
            rows[index] = row
        return
    shift = 0
    while len(sort_buffer) >> shift:
        counts[:] = 0
        for index, row in enumerate(rows):
            sort_buffer[index] = row
            counts[1 + (_get_sort_key(keys, row) >> shift & 255)] += 1
        for digit in range(256):
            counts[digit + 1] += counts[digit]
        for row in sort_buffer[: len(rows)]:
            digit = _get_sort_key(keys, row) >> shift & 255
            rows[counts[digit]] = row
            counts[digit] += 1
        shift += 8


@native
def _get_sort_key(keys: Int32Array, row: int) -> int:
    return keys[row] if len(keys) else row
