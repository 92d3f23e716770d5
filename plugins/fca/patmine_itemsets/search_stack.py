"""The path from the root to the current itemset, as stacks.

A node stores its **entries**: the frequent items that may still extend it, each with the rows that
the extension would cover. A sparse node stores those rows as lists. A dense node stores them as
bitsets over a **frame**: the renumbered rows of the node or of an ancestor.

Once an entry has been tried, it is **excluded** from the subtrees of the later ones.
"""

import numpy as np

from patmine import Struct, native
from patmine.jit import Int32Array, Int32Matrix, Int64Array, Int64Matrix, UInt64Array
from patmine.runtime import MemoryGuard
from patmine_itemsets.index import ItemIndex

CLOSED, MAXIMAL, FREQUENT, GENERATORS = range(4)

# The columns of `nodes`. The stacks are in use up to each `_END`.
NEXT, STOP, ENTRIES_END, EXCLUDED_START, EXCLUDED_END = range(5)
FRAME, FRAME_WORDS, BITS_END, ROWS_END, EXCLUSION_PENDING, IS_LISTED = range(5, 11)

# The columns of `entries` and `excluded`. OFFSET is into `bits`, or `rows` for a sparse node.
ITEM, SUPPORT, OFFSET = range(3)

NO_ITEM = -1


class SearchStack(Struct):
    index: ItemIndex
    family: int
    min_support: int
    max_length: int
    offsets: Int64Array  # [row + 1]: offsets into `cells`
    cells: Int32Array  # [cell]: the frequent items of each row
    nodes: Int64Matrix  # [depth, field]
    itemsets: Int32Matrix  # [depth, width]
    entries: Int64Matrix  # [entry, field]
    excluded: Int64Matrix  # [entry, field]
    excluded_indices: Int32Array  # [item]: its index in `excluded`, which may be stale
    bits: UInt64Array  # [word]: the bitsets of dense nodes
    rows: Int32Array  # [position]: the frames, and the row lists of sparse nodes
    counts: Int64Array  # [item]: scratch, zero between calls
    touched_items: Int32Array  # [item + 1]: scratch, the items with a nonzero count
    cell_buffer: UInt64Array  # [cell]: scratch, (row, item) pairs awaiting delivery
    required_entries: int
    required_excluded: int
    required_bits: int
    required_rows: int

    def grow(self, memory: MemoryGuard, depth_count: int) -> None:
        self.nodes = memory.grow(self.nodes, depth_count)
        self.itemsets = memory.grow(self.itemsets, len(self.nodes))
        self.entries = memory.grow(self.entries, self.required_entries)
        self.excluded = memory.grow(self.excluded, self.required_excluded)
        self.bits = memory.grow(self.bits, self.required_bits)
        self.rows = memory.grow(self.rows, self.required_rows)


def create_root_node(row_count: int, capacity: int) -> tuple[Int64Matrix, Int64Matrix]:
    """Return the initial `nodes` and `entries`: one entry with all rows and no item."""
    nodes = np.zeros((16, IS_LISTED + 1), np.int64)
    nodes[0, [STOP, ENTRIES_END, ROWS_END]] = 1, 1, row_count
    entries = np.empty((1 + capacity, OFFSET + 1), np.int64)
    entries[0] = NO_ITEM, row_count, 0
    return nodes, entries


@native
def ensure_capacity(
    stack: SearchStack, entry_count: int, excluded_count: int, word_count: int, row_count: int
) -> bool:
    """Return True if the stacks have these lengths. Otherwise record them for `grow`."""
    if (
        entry_count <= len(stack.entries)
        and excluded_count <= len(stack.excluded)
        and word_count <= len(stack.bits)
        and row_count <= len(stack.rows)
    ):
        return True
    stack.required_entries, stack.required_excluded = entry_count, excluded_count
    stack.required_bits, stack.required_rows = word_count, row_count
    return False


@native
def is_excluded(stack: SearchStack, depth: int, item: int) -> bool:
    index = stack.excluded_indices[item]
    return bool(index < stack.nodes[depth, EXCLUDED_END] and stack.excluded[index, ITEM] == item)


@native
def set_entry(entries: Int64Matrix, index: int, item: int, support: int, offset: int) -> None:
    entries[index, ITEM], entries[index, SUPPORT], entries[index, OFFSET] = item, support, offset


@native
def copy_entry(
    source: Int64Matrix, source_index: int, target: Int64Matrix, target_index: int
) -> None:
    set_entry(
        target,
        target_index,
        source[source_index, ITEM],
        source[source_index, SUPPORT],
        source[source_index, OFFSET],
    )
