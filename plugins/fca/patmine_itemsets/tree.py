"""The tree of itemsets: Close-by-One over items, the rarest first.

Frequent itemsets and generators are the same traversal without the closure.
"""

import numpy as np

from patmine import Branching, Task, native
from patmine.jit import Int32Array, Int32Matrix, Int64Array
from patmine.patterns import (
    BUFFER_FULL,
    CHILD_REJECTED,
    NO_MORE_CHILDREN,
    PatternFamily,
    copy_words,
)
from patmine.runtime import MemoryGuard
from patmine_itemsets.bitset_extension import extend_by_bitsets
from patmine_itemsets.index import (
    ItemIndex,
    contains_item,
    insert_item,
    is_item_essential,
    select_frequent_cells,
)
from patmine_itemsets.row_extension import CELL_BUFFER_SIZE, extend_by_rows
from patmine_itemsets.search_stack import (
    CLOSED,
    ENTRIES_END,
    EXCLUDED_END,
    EXCLUSION_PENDING,
    FRAME_WORDS,
    FREQUENT,
    GENERATORS,
    IS_LISTED,
    ITEM,
    MAXIMAL,
    NEXT,
    NO_ITEM,
    OFFSET,
    STOP,
    SUPPORT,
    SearchStack,
    copy_entry,
    create_root_node,
    set_entry,
)

_FAMILIES = {"closed": CLOSED, "frequent": FREQUENT, "maximal": MAXIMAL, "generators": GENERATORS}
_MIN_WORDS_SAVED_PER_CELL = 8  # Words of intersection that reading one cell must save.
_INITIAL_ENTRIES_PER_ITEM = 3
_MAX_INITIAL_CELL_COUNT = 1 << 22


class ItemsetTree(Branching):
    stack: SearchStack
    mean_row_length: float
    bottom_pending: bool
    is_at_bottom: bool
    implied_offsets: Int64Array  # [item + 1]: offsets into `implied_items`
    implied_items: Int32Array  # [implication]: the items that each item implies
    required_depth_count: int

    @classmethod
    def from_index(
        cls,
        index: ItemIndex,
        task: Task,
        family: PatternFamily,
        implications: Int32Matrix | None = None,
    ) -> "ItemsetTree":
        """Build the tree of `family` over `index`.

        Each row of `implications` is an item and an item that it implies. They must have no cycle.
        """
        supports, family_code = np.diff(index.item_offsets), _FAMILIES[family]
        item_count, max_row_length = len(supports), int(np.diff(index.row_offsets).max(initial=0))
        # The concept with an empty extent is emitted separately, which keeps sparse nodes sparse.
        min_support = max(task.min_support, family_code <= MAXIMAL)
        max_length = task.max_length or item_count
        is_bottom_missing = task.min_support < min_support and max_row_length < item_count
        offsets, cells = select_frequent_cells(index, min_support)
        nodes, entries = create_root_node(task.rows, _INITIAL_ENTRIES_PER_ITEM * item_count)
        # Unwritten pages use no memory, and each reallocation would cost a return to Python.
        rows = np.empty(task.rows + min(2 * len(cells), _MAX_INITIAL_CELL_COUNT), np.int32)
        rows[: task.rows] = np.arange(task.rows, dtype=np.int32)
        if is_bottom_missing and family_code == MAXIMAL:
            nodes[0, STOP] = 0
        stack = SearchStack(
            index=index,
            family=family_code,
            min_support=min_support,
            max_length=max_length,
            offsets=offsets,
            cells=cells,
            nodes=nodes,
            itemsets=np.zeros(
                (len(nodes), 2 + (max_row_length if min_support else item_count)), np.int32
            ),
            entries=entries,
            excluded=np.empty_like(entries),
            excluded_indices=np.zeros(item_count, np.int32),
            bits=np.empty(min(len(cells), _MAX_INITIAL_CELL_COUNT), np.uint64),
            rows=rows,
            counts=np.zeros(item_count, np.int64),
            touched_items=np.empty(item_count + 1, np.int32),
            cell_buffer=np.empty(CELL_BUFFER_SIZE + max_row_length + 1, np.uint64),
        )
        pairs = np.empty((0, 2), np.int32) if implications is None else implications
        pairs = pairs[np.argsort(pairs[:, 0])]
        return cls(
            stack=stack,
            mean_row_length=len(cells) / max(task.rows, 1),
            bottom_pending=is_bottom_missing and item_count <= max_length,
            implied_offsets=np.searchsorted(pairs[:, 0], np.arange(item_count + 1)),
            implied_items=pairs[:, 1].copy(),
        )

    @property
    def has_independent_subtrees(self) -> bool:
        return True

    @native
    def descend(self, depth: int) -> int:
        stack = self.stack
        node, entries = stack.nodes[depth], stack.entries
        chosen = node[NEXT]
        if chosen == node[STOP]:
            if depth or not self.bottom_pending:
                return NO_MORE_CHILDREN
            self.bottom_pending, self.is_at_bottom = False, True
            stack.nodes[1, NEXT] = stack.nodes[1, STOP]
            return 0
        if depth + 1 == len(stack.nodes):
            self.required_depth_count = depth + 2
            return BUFFER_FULL
        if node[EXCLUSION_PENDING]:
            _exclude_entry(stack, depth, chosen - 1)
        item = entries[chosen, ITEM]
        itemset = stack.itemsets[depth + 1]
        child = stack.nodes[depth + 1]
        copy_words(stack.itemsets[depth], itemset)
        if item != NO_ITEM:
            insert_item(itemset, item)
        later_entry_count, word_count = node[ENTRIES_END] - chosen - 1, node[FRAME_WORDS]
        if stack.family == GENERATORS and not _is_minimal(stack.index, itemset, item):
            support = CHILD_REJECTED
        elif word_count and not _is_new_frame_cheaper(
            entries[chosen, SUPPORT], self.mean_row_length, later_entry_count, word_count
        ):
            support = extend_by_bitsets(stack, depth)
        else:
            support = extend_by_rows(stack, depth)
        if support == BUFFER_FULL:
            return BUFFER_FULL
        node[NEXT] += 1
        node[EXCLUSION_PENDING], child[EXCLUSION_PENDING] = True, False
        if support == CHILD_REJECTED or itemset[0] > stack.max_length:
            return CHILD_REJECTED
        child[NEXT], child[STOP] = node[ENTRIES_END], child[ENTRIES_END]
        if len(self.implied_items):
            _postpone_entries(stack, depth + 1, self.implied_offsets, self.implied_items)
        if itemset[0] == stack.max_length:
            child[STOP] = child[NEXT]
        return support

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        if self.is_at_bottom:
            words[0] = len(self.stack.counts)
            for item in range(words[0]):
                words[item + 1] = item
            return True
        copy_words(self.stack.itemsets[depth], words)
        return bool(self.stack.nodes[depth, IS_LISTED])

    def grow(self, memory: MemoryGuard) -> None:
        self.stack.grow(memory, self.required_depth_count)


@native
def _exclude_entry(stack: SearchStack, depth: int, entry: int) -> None:
    node = stack.nodes[depth]
    copy_entry(stack.entries, entry, stack.excluded, node[EXCLUDED_END])
    stack.excluded_indices[stack.entries[entry, ITEM]] = node[EXCLUDED_END]
    node[EXCLUDED_END] += 1
    node[EXCLUSION_PENDING] = False


@native
def _is_new_frame_cheaper(
    support: int, mean_row_length: float, later_entry_count: int, word_count: int
) -> bool:
    """Return True if shorter bitsets in the child's subtree save more than a row scan costs."""
    saved_words = word_count - ((support + 63) >> 6)
    return (
        2 * saved_words >= word_count
        and later_entry_count * later_entry_count * later_entry_count * saved_words
        > _MIN_WORDS_SAVED_PER_CELL * support * mean_row_length
    )


@native
def _is_minimal(index: ItemIndex, itemset: Int32Array, added_item: int) -> bool:
    """Return True if removing any item enlarges the cover. `added_item` is known to do so."""
    items = itemset[1 : itemset[0] + 1]
    for item in items:
        if item != added_item and not is_item_essential(index, items, item):
            return False
    return True


@native
def _postpone_entries(
    stack: SearchStack, depth: int, offsets: Int64Array, implied_items: Int32Array
) -> None:
    """Move each entry past `STOP` unless all items that it implies are present (CbOi)."""
    node, entries, itemset = stack.nodes[depth], stack.entries, stack.itemsets[depth]
    stop = node[NEXT]
    for index in range(node[NEXT], node[ENTRIES_END]):
        item = entries[index, ITEM]
        support = entries[index, SUPPORT]
        offset = entries[index, OFFSET]
        is_ready = True
        for other in implied_items[offsets[item] : offsets[item + 1]]:
            is_ready &= contains_item(itemset[1 : itemset[0] + 1], other)
        if is_ready:
            copy_entry(entries, stop, entries, index)
            set_entry(entries, stop, item, support, offset)
            stop += 1
    node[STOP] = stop
