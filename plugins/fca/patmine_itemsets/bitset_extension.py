"""Builds a child within its parent's frame by intersecting bitsets, as in Eclat and DCI-Closed."""

import numpy as np

from patmine import native
from patmine.jit import UInt64Array, count_intersection, popcount
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED
from patmine_itemsets.index import insert_item
from patmine_itemsets.search_stack import (
    BITS_END,
    ENTRIES_END,
    EXCLUDED_END,
    EXCLUDED_START,
    FRAME,
    FRAME_WORDS,
    FREQUENT,
    IS_LISTED,
    ITEM,
    MAXIMAL,
    NEXT,
    OFFSET,
    ROWS_END,
    SUPPORT,
    SearchStack,
    copy_entry,
    ensure_capacity,
    set_entry,
)


@native
def _intersect_bitsets(
    bits: UInt64Array, first: int, second: int, target: int, word_count: int
) -> int:
    """Write the intersection of the bitsets at `first` and `second` to `target`; count its bits."""
    # Unsigned indices avoid the negative-index check, which would prevent vectorisation.
    left, right, out, bit_count = np.uint64(first), np.uint64(second), np.uint64(target), 0
    for word in range(np.uint64(word_count)):
        common = bits[left + word] & bits[right + word]
        bits[out + word] = common
        bit_count += popcount(common)
    return bit_count


@native
def _is_subset(
    bits: UInt64Array, subset_offset: int, superset_offset: int, word_count: int
) -> bool:
    for word in range(np.uint64(word_count)):
        if bits[np.uint64(subset_offset) + word] & ~bits[np.uint64(superset_offset) + word]:
            return False
    return True


@native
def extend_by_bitsets(stack: SearchStack, depth: int) -> int:
    """Build the child for the next entry at `depth`; return the result of `Branching.descend`."""
    node, child = stack.nodes[depth], stack.nodes[depth + 1]
    entries, excluded, bits, family = stack.entries, stack.excluded, stack.bits, stack.family
    chosen = node[NEXT]
    first_entry = node[ENTRIES_END]
    word_count = node[FRAME_WORDS]
    free_offset = node[BITS_END]
    support = entries[chosen, SUPPORT]
    child_offset = entries[chosen, OFFSET]
    max_new_entries = first_entry - chosen
    if not ensure_capacity(
        stack,
        first_entry + max_new_entries,
        node[EXCLUDED_END] + max_new_entries,
        free_offset + max_new_entries * word_count,
        0,
    ):
        return BUFFER_FULL
    if family <= MAXIMAL:
        for index in range(node[EXCLUDED_START], node[EXCLUDED_END]):
            if excluded[index, SUPPORT] >= support and _is_subset(
                bits, child_offset, excluded[index, OFFSET], word_count
            ):
                return CHILD_REJECTED
    itemset, end, min_support = stack.itemsets[depth + 1], first_entry, stack.min_support
    is_final = family > MAXIMAL and itemset[0] == stack.max_length
    for other in range(first_entry if is_final else chosen + 1, first_entry):
        joint_support = _intersect_bitsets(
            bits, child_offset, entries[other, OFFSET], free_offset, word_count
        )
        if joint_support == support and family != FREQUENT:
            if family <= MAXIMAL:
                insert_item(itemset, entries[other, ITEM])
        elif joint_support >= min_support:
            index = end
            while index > first_entry and entries[index - 1, SUPPORT] > joint_support:
                copy_entry(entries, index - 1, entries, index)
                index -= 1
            set_entry(entries, index, entries[other, ITEM], joint_support, free_offset)
            end, free_offset = end + 1, free_offset + word_count
    child[ENTRIES_END], child[BITS_END], child[ROWS_END] = end, free_offset, node[ROWS_END]
    child[EXCLUDED_START], child[EXCLUDED_END] = node[EXCLUDED_START], node[EXCLUDED_END]
    child[FRAME], child[FRAME_WORDS], child[IS_LISTED] = node[FRAME], word_count, True
    return (
        _finalise_maximal(stack, depth, child_offset, support)
        if family == MAXIMAL
        else int(support)
    )


@native
def _finalise_maximal(stack: SearchStack, depth: int, child_offset: int, support: int) -> int:
    """Add all of the child's entries to its itemset if their union is frequent.

    No subset of that union is maximal. Return the child's support, or `CHILD_REJECTED`.
    """
    child, entries, bits = stack.nodes[depth + 1], stack.entries, stack.bits
    first_entry, word_count = stack.nodes[depth, ENTRIES_END], child[FRAME_WORDS]
    joint_support, scratch = support, child[BITS_END]
    for index in range(first_entry, child[ENTRIES_END]):
        joint_support = _intersect_bitsets(
            bits, child_offset, entries[index, OFFSET], scratch, word_count
        )
        child_offset = scratch
        if joint_support < stack.min_support:
            child[IS_LISTED] = False
            return support
    for index in range(first_entry, child[ENTRIES_END]):
        insert_item(stack.itemsets[depth + 1], entries[index, ITEM])
    child[ENTRIES_END] = first_entry
    for index in range(child[EXCLUDED_END] - 1, child[EXCLUDED_START] - 1, -1):
        excluded_offset = stack.excluded[index, OFFSET]
        if (
            count_intersection(
                bits[child_offset : child_offset + word_count],
                bits[excluded_offset : excluded_offset + word_count],
            )
            >= stack.min_support
        ):
            return CHILD_REJECTED
    return joint_support
