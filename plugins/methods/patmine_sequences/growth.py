"""Pattern growth: PrefixSpan (Pei et al., 2001) and BalanceSpan (thesis, Algorithm 8) in one tree.

A node's projection has an entry for each chunk in which the pattern can end. One scan of it
builds the projections of all children. A child is tried only with the extensions of its frequent
siblings, whose sizes also bound the memory that it needs. If those are all common items, the
bitmap index replaces the scan.

An extension is numbered like a word: 2 * item, plus `STARTS_ITEMSET` if it starts a new itemset.
"""

from typing import Literal

import numpy as np

from patmine import Branching, native
from patmine.jit import BoolArray, Int32Array, Int64Matrix, UInt64Array
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN
from patmine.runtime import MemoryGuard
from patmine_sequences.bitmap_extension import (
    BitmapIndex,
    collect_successors,
    count_hits,
    extend_hits,
)
from patmine_sequences.chunks import LOW_HALF_MASK, Chunks, get_row_tag, project_by_scan
from patmine_sequences.database import STARTS_ITEMSET, Database

DualSelection = Literal["first", "winning", "both"]

# The columns of `nodes`: the extension, the projection's range in the arena, and three supports.
_EXTENSION, _START, _STOP, _SIDE_0_SUPPORT, _SIDE_1_SUPPORT, _SHARED_SUPPORT = range(6)
# The columns of `levels`: the node, the range of its children, and the arena's end after them.
_NODE, _FIRST, _NEXT, _END, _ARENA_END, _SYMMETRY = range(6)
# A pattern equals its dual, would equal it with one more item, or precedes it in every extension.
_SYMMETRIC, _PENDING, _ASYMMETRIC = range(3)
_UNEXPANDED = -1
_SINK_SIZE = 1  # The arena's first word receives the entries of extensions that are not candidates.
_COUNT_BATCH_SIZE = 1 << 14


class GrowthTree(Branching):
    """The tree of sequences with a minimum support overall and on each of two sides."""

    chunks: Chunks
    bitmaps: BitmapIndex
    arena: UInt64Array  # [entry]: the stack of projections
    cursors: UInt64Array  # [extension]: the arena offset of its next entry
    nodes: Int64Matrix  # [node, field]
    levels: Int64Matrix  # [depth, field]
    items: Int32Array  # [item code]: the item's index in the database
    min_support: int
    min_side_0_support: int
    min_side_1_support: int
    max_length: int
    lists_winning: bool
    counts: Int64Matrix  # [pattern, 3]: the supports of the written patterns; empty if unused
    written_count: int
    required_arena_size: int
    required_node_count: int

    @classmethod
    def from_database(
        cls,
        data: Database,
        max_length: int,
        min_supports: tuple[int, int, int],
        *,
        sides: BoolArray | None = None,
        duals: tuple[Int32Array, DualSelection] | None = None,
    ) -> "GrowthTree":
        """Build the tree, with `min_supports` overall, on side 0 and on side 1.

        `sides` assigns each row a side, by default 0. Alternatively, `duals` lists the items in
        dual pairs, and side 1 is each row with its signs flipped.
        """
        counts = np.empty(
            (_COUNT_BATCH_SIZE * (sides is not None or duals is not None), 3), np.int64
        )
        if duals is None:
            items = np.flatnonzero(data.is_frequent(max(min_supports))).astype(np.int32)
            sides = np.zeros(len(data.lengths), bool) if sides is None else sides
        else:
            items = duals[0]
        chunks, entries, bounds = Chunks.from_database(data, items, sides)
        bounds, nodes = _SINK_SIZE + bounds, np.zeros((len(items), 6), np.int64)
        nodes[:, _EXTENSION] = 2 * np.arange(len(items)) + STARTS_ITEMSET
        nodes[:, _START], nodes[:, _STOP] = bounds[:-1], bounds[1:]
        levels = np.zeros((max_length + 1, 6), np.int64)
        levels[0, _ARENA_END] = bounds[-1]
        levels[0, _SYMMETRY] = _ASYMMETRIC if duals is None or duals[1] == "both" else _SYMMETRIC
        tree = cls(
            chunks=chunks,
            bitmaps=BitmapIndex.from_chunks(data, items, chunks, np.diff(bounds).max(initial=0)),
            arena=np.concatenate([np.zeros(_SINK_SIZE, np.uint64), entries]),
            cursors=np.zeros(2 * len(items), np.uint64),
            nodes=nodes,
            levels=levels,
            items=items,
            min_support=min_supports[0],
            min_side_0_support=min_supports[1],
            min_side_1_support=min_supports[2],
            max_length=max_length,
            lists_winning=duals is not None and duals[1] == "winning",
            counts=counts,
        )
        levels[0, _END] = _keep_frequent_nodes(tree, 0, len(items))
        return tree

    @property
    def has_independent_subtrees(self) -> bool:
        return True

    @native
    def descend(self, depth: int) -> int:
        level = self.levels[depth]
        if len(self.counts) and self.written_count == len(self.counts):
            return BUFFER_FULL
        if depth == self.max_length:
            return NO_MORE_CHILDREN
        if level[_NEXT] == _UNEXPANDED and not _expand_node(self, depth):
            return BUFFER_FULL
        if level[_NEXT] == level[_END]:
            return NO_MORE_CHILDREN
        node, symmetry = self.nodes[level[_NEXT]], level[_SYMMETRY]
        level[_NEXT] += 1
        if symmetry == _SYMMETRIC:
            if node[_EXTENSION] & 2:  # A loser's action: the dual is listed instead.
                return CHILD_REJECTED
            symmetry = _PENDING
        elif symmetry == _PENDING:
            dual_extension = (self.nodes[level[_NODE], _EXTENSION] & ~STARTS_ITEMSET) + 2
            symmetry = _SYMMETRIC if node[_EXTENSION] == dual_extension else _ASYMMETRIC
        child_level = self.levels[depth + 1]
        child_level[_NODE] = level[_NEXT] - 1
        child_level[_NEXT] = _UNEXPANDED
        child_level[_SYMMETRY] = symmetry
        if not self.chunks.is_signed:
            return int(node[_SIDE_0_SUPPORT] + node[_SIDE_1_SUPPORT])
        return int(
            max(node[_SIDE_0_SUPPORT], node[_SIDE_1_SUPPORT])
            if self.lists_winning
            else node[_SIDE_0_SUPPORT]
        )

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        nodes, levels, items = self.nodes, self.levels, self.items
        node = nodes[levels[depth, _NODE]]
        is_flipped = self.lists_winning and node[_SIDE_1_SUPPORT] > node[_SIDE_0_SUPPORT]
        words[0] = depth
        for position in range(1, depth + 1):
            extension = nodes[levels[position, _NODE], _EXTENSION]
            words[position] = 2 * items[(extension >> 1) ^ is_flipped] + (
                extension & STARTS_ITEMSET
            )
            if (
                is_flipped
                and not extension & STARTS_ITEMSET
                and words[position] < words[position - 1] & ~STARTS_ITEMSET
            ):
                words[position - 1] -= 2  # Restore the order of an action and its dual.
                words[position] += 2
        if len(self.counts):
            counts = self.counts[self.written_count]
            counts[0] = node[_SIDE_0_SUPPORT + is_flipped]
            counts[1] = node[_SIDE_1_SUPPORT - is_flipped]
            counts[2] = node[_SHARED_SUPPORT]
            self.written_count += 1
        return True

    def grow(self, memory: MemoryGuard) -> None:
        self.arena = memory.grow(self.arena, self.required_arena_size)
        self.nodes = memory.grow(self.nodes, self.required_node_count)

    def take_counts(self) -> Int64Matrix:
        """Return and clear the supports on side 0, side 1 and both of the patterns written."""
        written_count, self.written_count = self.written_count, 0
        return self.counts[:written_count].T.copy()


@native
def _expand_node(tree: GrowthTree, depth: int) -> bool:
    """Find the frequent children of the node at `depth`. Return False if a buffer is full."""
    nodes, level, parent_level = tree.nodes, tree.levels[depth], tree.levels[depth - 1]
    first = end = parent_level[_END]
    tree.required_node_count = first + 2 * (first - parent_level[_FIRST])
    if tree.required_node_count > len(nodes):
        return False
    node, arena_end = nodes[level[_NODE]], parent_level[_ARENA_END]
    node_extension = node[_EXTENSION]
    max_entry_count = (node[_STOP] - node[_START]) * tree.chunks.max_chunks_per_row
    for sibling in range(parent_level[_FIRST], first):
        extension = nodes[sibling, _EXTENSION]
        # The extra entry receives the last branchless write.
        capacity = min(max_entry_count, nodes[sibling, _STOP] - nodes[sibling, _START]) + 1
        if (
            tree.chunks.has_sets
            and extension > node_extension
            and extension & STARTS_ITEMSET == node_extension & STARTS_ITEMSET
        ):
            nodes[end, _EXTENSION], nodes[end, _START] = extension & ~STARTS_ITEMSET, arena_end
            end, arena_end = end + 1, arena_end + capacity
        if extension & STARTS_ITEMSET:
            nodes[end, _EXTENSION], nodes[end, _START] = extension, arena_end
            end, arena_end = end + 1, arena_end + capacity
    tree.required_arena_size = arena_end
    if arena_end > len(tree.arena):
        return False
    entries, is_common = tree.arena[node[_START] : node[_STOP]], True
    for child in range(first, end):
        is_common &= tree.bitmaps.bits[nodes[child, _EXTENSION] >> 1] >= 0
    if not is_common:
        _project_by_scan(tree, entries, first, end)
    elif end > first:
        _project_by_bitmap(tree, entries, first, end)
    level[_FIRST] = level[_NEXT] = first
    level[_END] = end = _keep_frequent_nodes(tree, first, end)
    level[_ARENA_END] = nodes[end - 1, _STOP] if end > first else parent_level[_ARENA_END]
    return True


@native
def _project_by_scan(tree: GrowthTree, entries: UInt64Array, first: int, end: int) -> None:
    nodes, cursors = tree.nodes, tree.cursors
    for child in range(first, end):
        cursors[nodes[child, _EXTENSION]] = nodes[child, _START]
    project_by_scan(tree.chunks, entries, cursors, tree.arena)
    for child in range(first, end):
        extension = nodes[child, _EXTENSION]
        nodes[child, _STOP], cursors[extension] = cursors[extension], 0


@native
def _project_by_bitmap(tree: GrowthTree, entries: UInt64Array, first: int, end: int) -> None:
    """Project `entries` for the children from `first` to `end`, leaving infrequent ones empty."""
    nodes, bitmaps, arena_end = tree.nodes, tree.bitmaps, tree.nodes[first, _START]
    has_itemset_extensions = False
    for child in range(first, end):
        has_itemset_extensions |= not nodes[child, _EXTENSION] & STARTS_ITEMSET
    collect_successors(bitmaps, entries, has_itemset_extensions)
    for child in range(first, end):
        extension, nodes[child, _START] = nodes[child, _EXTENSION], arena_end
        side_0_count, side_1_count = count_hits(bitmaps, len(entries), extension)
        if _is_frequent(tree, side_0_count, side_1_count):
            arena_end += extend_hits(bitmaps, entries, extension, tree.arena[arena_end:])
        nodes[child, _STOP] = arena_end


@native
def _is_frequent(tree: GrowthTree, side_0_count: int, side_1_count: int) -> bool:
    return (
        (side_0_count + side_1_count >= tree.min_support)
        & (side_0_count >= tree.min_side_0_support)
        & (side_1_count >= tree.min_side_1_support)
    )


@native
def _keep_frequent_nodes(tree: GrowthTree, first: int, end: int) -> int:
    """Count the supports of the nodes from `first` to `end`, and compact the frequent ones.

    Return the index after the last one kept.
    """
    arena, nodes, chunk_rows, kept_end = tree.arena, tree.nodes, tree.chunks.rows, first
    has_split_rows = tree.chunks.max_chunks_per_row > 1
    for child in range(first, end):
        start, stop = nodes[child, _START], nodes[child, _STOP]
        if stop - start < tree.min_support:
            continue
        support, side_1_count, shared_count, last_tag = 0, 0, 0, -1
        for entry in arena[start:stop]:
            # If no row is split, the chunk identifies the row and the loop vectorises.
            tag = (
                get_row_tag(chunk_rows, entry)
                if has_split_rows
                else int(np.int64(entry & np.uint64(LOW_HALF_MASK)))
            )
            support += tag != last_tag
            side_1_count += (tag != last_tag) & tag & 1
            shared_count += tag ^ last_tag == 1
            last_tag = tag
        if _is_frequent(tree, support - side_1_count, side_1_count):
            node = nodes[kept_end]
            node[_EXTENSION], node[_START], node[_STOP] = nodes[child, _EXTENSION], start, stop
            node[_SIDE_0_SUPPORT] = support - side_1_count
            node[_SIDE_1_SUPPORT] = side_1_count
            node[_SHARED_SUPPORT] = shared_count
            kept_end += 1
    return kept_end
