"""Degenerated multivalued dependencies (Baixeries, Kaytoue and Napoli, 2014).

Any two rows of a class agree on Y or on Z only if Y or Z is constant in the whole class. So the
columns that vary in a class of X are linked, and X -> Y | Z holds if it cuts no such link.
"""

import numpy as np

from patmine import Branching, InputError, native
from patmine.jit import (
    Cover,
    Int32Array,
    UInt64Array,
    UInt64Matrix,
    copy_bitset,
    get_bit_mask,
    mix64,
)
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN
from patmine.runtime import MemoryGuard
from patmine.search import Interner, intern_key
from patmine_dependencies.partitions import (
    Partitions,
    get_class_rows,
    mark_varying_columns,
    refine_along_path,
)
from patmine_dependencies.relation import Relation
from patmine_dependencies.transversals import ROWS_PER_ITERATION

MAX_COLUMNS = 63


class DmvdTree(Branching):
    """A depth-1 tree of the splits of each left side. A left side follows all its subsets."""

    partitions: Partitions
    column_ranks: Int32Array  # [columns] rank by cardinality; paths start with the finest column
    row_count: int
    max_length: int
    all_columns: np.uint64
    minimal: bool
    path: Int32Array  # [columns] ranks, in decreasing order
    level: int
    is_unvisited: bool
    is_leaf: bool
    lhs: np.uint64
    blocks: UInt64Array  # [columns + 1] linked columns outside `lhs`, zero-terminated
    remaining_splits: int
    rhs: np.uint64
    scratch: Cover  # [1]
    visited: Interner  # under `minimal`, the left sides whose blocks were computed
    visited_blocks: UInt64Matrix  # [capacity, columns + 1] indexed by the ID in `visited`
    pending_iterations: int  # idle iterations that account for the rows read

    @classmethod
    def from_relation(cls, relation: Relation, *, minimal: bool) -> "DmvdTree":
        width = relation.width
        if width > MAX_COLUMNS:
            message = f"'dmvds' takes {MAX_COLUMNS} columns at most, not {width}; set data.columns"
            raise InputError(message, key="data")
        columns_by_cardinality = np.argsort(relation.codes.max(axis=1), kind="stable")
        partitions = Partitions.from_codes(relation.codes[columns_by_cardinality])
        partitions.set_rhs(relation.combine_codes(range(width)))  # Duplicate rows violate no DMVD.
        return cls(
            partitions=partitions,
            column_ranks=np.argsort(columns_by_cardinality).astype(np.int32),
            row_count=relation.rows,
            max_length=min(width - 2, relation.task.max_length or width),
            all_columns=(1 << width) - 1,
            minimal=minimal,
            path=np.zeros(width, np.int32),
            is_unvisited=True,
            blocks=np.zeros(width + 1, np.uint64),
            scratch=np.zeros(1, np.uint64),
            visited=Interner.empty(),
            visited_blocks=np.zeros((1, width + 1), np.uint64),
        )

    @native
    def descend(self, depth: int) -> int:
        if depth:
            return NO_MORE_CHILDREN
        if self.pending_iterations:
            self.pending_iterations -= 1
        elif self.remaining_splits:
            rhs = np.uint64(0)
            for block in range(len(self.path)):
                if self.remaining_splits >> block & 1:
                    rhs |= self.blocks[block]
            self.rhs = rhs
            self.remaining_splits -= 1
            if not (self.minimal and _is_reducible(self)):
                return self.row_count
        elif self.is_unvisited:
            if self.visited.size + len(self.path) + 1 > len(self.visited_blocks):
                return BUFFER_FULL
            self.is_unvisited = False
            _compute_blocks(self)
        elif not _advance_lhs(self):
            return NO_MORE_CHILDREN
        return CHILD_REJECTED

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        width, rest, size = len(self.path), self.all_columns ^ self.lhs, 0
        rhs = self.rhs
        for rank in self.column_ranks:
            if rest & get_bit_mask(rank):  # the first column outside X goes to Y
                rhs = rhs if rhs & get_bit_mask(rank) else rest ^ rhs
                break
        for side, columns in enumerate((self.lhs, rhs, rest ^ rhs)):
            for column in range(width):
                if columns & get_bit_mask(self.column_ranks[column]):
                    size += 1
                    words[size] = side * width + column
        words[0] = size
        return True

    def grow(self, memory: MemoryGuard) -> None:
        self.visited.reserve(len(self.path) + 1, memory)
        self.visited_blocks = memory.grow(self.visited_blocks, len(self.visited.keys))[
            : len(self.visited.keys)
        ]


@native
def _advance_lhs(tree: DmvdTree) -> bool:
    """Move `tree.lhs` to the next left side. Return False if there is none."""
    path, level, width = tree.path, tree.level, len(tree.path)
    if not tree.is_leaf and level < tree.max_length and (not level or path[level - 1]):
        path[level] = 0
        level += 1
    else:
        while level and path[level - 1] + 1 == (path[level - 2] if level > 1 else width):
            level -= 1
        if not level:
            return False
        path[level - 1] += 1
    lhs = np.uint64(0)
    for column in path[:level]:
        lhs |= get_bit_mask(column)
    tree.level, tree.lhs, tree.is_unvisited = level, lhs, True
    return True


@native
def _compute_blocks(tree: DmvdTree) -> None:
    """Partition the columns outside `tree.lhs` into blocks that no valid split separates."""
    partitions, blocks, level, block_count = tree.partitions, tree.blocks, tree.level, 0
    refine_along_path(partitions, tree.path[:level])
    for column in range(len(tree.path)):
        if not tree.lhs & get_bit_mask(column):
            blocks[block_count] = get_bit_mask(column)
            block_count += 1
    for class_index in range(partitions.class_counts[level]):
        if block_count < 2:
            break
        tree.scratch[0] = tree.lhs
        rows = get_class_rows(partitions, level, class_index)
        mark_varying_columns(partitions, rows, tree.scratch)
        partitions.rows_read += len(rows)
        merged_block, kept_count = np.uint64(0), 0
        for block in blocks[:block_count]:
            if block & tree.scratch[0]:
                merged_block |= block
            else:
                blocks[kept_count] = block
                kept_count += 1
        blocks[kept_count], block_count = merged_block, kept_count + 1
    blocks[block_count] = 0
    tree.remaining_splits = (1 << (block_count - 1)) - 1
    tree.pending_iterations, partitions.rows_read = partitions.rows_read // ROWS_PER_ITERATION, 0
    tree.is_leaf = tree.minimal and not partitions.class_counts[level]
    if tree.minimal:
        copy_bitset(blocks, tree.visited_blocks[intern_key(tree.visited, mix64(tree.lhs))])


@native
def _is_reducible(tree: DmvdTree) -> bool:
    """Return True if a column of `tree.lhs` can move to one of the other two sides."""
    rest = tree.all_columns ^ tree.lhs ^ tree.rhs
    for column in tree.path[: tree.level]:
        size = tree.visited.size
        lhs_id = intern_key(tree.visited, mix64(tree.lhs ^ get_bit_mask(column)))
        blocks = tree.visited_blocks[lhs_id]
        if lhs_id == size:  # Skipped as a superset of a key, so it links no columns.
            blocks[0] = 0
        index, is_linked = 0, False
        while blocks[index] and not is_linked:
            is_linked = bool(blocks[index] & tree.rhs) and bool(blocks[index] & rest)
            index += 1
        if not is_linked:
            if not blocks[0]:
                tree.remaining_splits, tree.is_leaf = 0, True
            return True
    return False
