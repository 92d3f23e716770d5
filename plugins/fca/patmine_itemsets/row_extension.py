"""Builds a child with its own frame by scanning its rows, as in LCM's occurrence deliver."""

import numpy as np

from patmine import native
from patmine.jit import Int32Array, Int64Matrix, get_bit_mask, trailing_zeros
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED
from patmine_itemsets.index import NO_COVER, insert_item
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
    is_excluded,
    set_entry,
)

_WORDS_PER_CELL = 4  # Intersecting this many words costs about as much as reading one cell.
_PROBES_PER_CELL = 3
CELL_BUFFER_SIZE = 1024


@native
def extend_by_rows(stack: SearchStack, depth: int) -> int:
    """Build the child for the next entry at `depth`; return the result of `Branching.descend`."""
    node, child, item_count = stack.nodes[depth], stack.nodes[depth + 1], len(stack.counts)
    support, frame = stack.entries[node[NEXT], SUPPORT], stack.entries[node[NEXT], OFFSET]
    entry_capacity = node[ENTRIES_END] + item_count
    excluded_capacity = node[EXCLUDED_END] + item_count
    child[ROWS_END] = node[ROWS_END] + support * (node[FRAME_WORDS] > 0)
    if not ensure_capacity(stack, entry_capacity, excluded_capacity, 0, child[ROWS_END]):
        return BUFFER_FULL
    if node[FRAME_WORDS]:
        _unpack_frame_rows(stack, depth, frame)
        frame = node[ROWS_END]
    rows = stack.rows[frame : frame + support]
    touched_count, cell_count = _count_items(stack, rows)
    if not _classify_items(stack, depth, stack.touched_items[:touched_count], support):
        return CHILD_REJECTED
    child_entries = stack.entries[node[ENTRIES_END] : child[ENTRIES_END]]
    child_excluded = stack.excluded[child[EXCLUDED_START] : child[EXCLUDED_END]]
    child[IS_LISTED] = stack.family != MAXIMAL or len(child_entries) + len(child_excluded) == 0
    if len(child_entries) == 0:
        return int(support)
    total_support = 0
    for index in range(len(child_entries)):
        total_support += child_entries[index, SUPPORT]
    word_count, bitset_count = max(1, (support + 63) >> 6), len(child_entries) + len(child_excluded)
    bitset_cost = len(child_entries) * (len(child_entries) * word_count / 2 + len(child_excluded))
    scan_cost = total_support * (cell_count / max(support, 1))
    if (
        bitset_cost > _WORDS_PER_CELL * scan_cost
        or bitset_count * word_count > cell_count + bitset_count
    ):
        word_count, child[EXCLUDED_END] = 0, child[EXCLUDED_START]
    child[FRAME], child[FRAME_WORDS] = frame, word_count
    child[BITS_END] = node[BITS_END] + bitset_count * word_count
    free_offset = node[BITS_END] if word_count else child[ROWS_END]
    child[ROWS_END] += 0 if word_count else total_support
    if not ensure_capacity(
        stack, entry_capacity, excluded_capacity, child[BITS_END], child[ROWS_END]
    ):
        return BUFFER_FULL
    _sort_by_support(child_entries)
    is_probed = word_count > 0 and bitset_count * support < _PROBES_PER_CELL * cell_count
    if not (
        is_probed
        and _probe_covers(stack, rows, child_entries, child_excluded, free_offset, word_count)
    ):
        _deliver_occurrences(
            stack,
            rows,
            child_entries,
            child_excluded[: len(child_excluded) if word_count else 0],
            free_offset,
            word_count,
        )
    return int(support)


@native
def _unpack_frame_rows(stack: SearchStack, depth: int, offset: int) -> None:
    """Append the rows of the bitset at `offset` to `stack.rows`."""
    node, rows = stack.nodes[depth], stack.rows
    end = node[ROWS_END]
    for word in range(node[FRAME_WORDS]):
        remaining_bits = stack.bits[offset + word]
        while remaining_bits:
            rows[end] = rows[node[FRAME] + 64 * word + trailing_zeros(remaining_bits)]
            end += 1
            remaining_bits &= remaining_bits - np.uint64(1)


@native
def _count_items(stack: SearchStack, rows: Int32Array) -> tuple[int, int]:
    """Fill `counts` from `rows`, and `touched_items` with at least the frequent items.

    Return the number of touched items and the number of cells read.
    """
    offsets = stack.offsets
    cells = stack.cells
    counts = stack.counts
    touched_items = stack.touched_items
    cell_count = touched_count = 0
    for row in rows:
        cell_count += offsets[row + 1] - offsets[row]
    if stack.min_support == 0 or cell_count > len(counts):
        for row in rows:
            for cell in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                counts[np.uint32(cells[cell])] += 1
        min_support = stack.min_support
        for item in range(len(counts)):
            touched_items[np.uint64(touched_count)], is_frequent = item, counts[item] >= min_support
            counts[item] *= is_frequent
            touched_count += is_frequent
        return touched_count, cell_count
    for row in rows:
        for cell in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            cell_item = touched_items[np.uint64(touched_count)] = np.uint32(cells[cell])
            touched_count += counts[cell_item] == 0
            counts[cell_item] += 1
    return touched_count, cell_count


@native
def _classify_items(
    stack: SearchStack, depth: int, touched_items: Int32Array, support: int
) -> bool:
    """Assign each frequent item to the child's closure, entries or excluded items.

    Return False if the closure contains an excluded item: another branch generates that itemset.
    """
    node, child, itemset = stack.nodes[depth], stack.nodes[depth + 1], stack.itemsets[depth + 1]
    counts, family, is_canonical = stack.counts, stack.family, True
    entries_end, excluded_end, size = node[ENTRIES_END], node[EXCLUDED_END], itemset[0]
    is_final = family > MAXIMAL and size == stack.max_length
    for index in range(1, size + 1):
        counts[itemset[index]] = -1
    for item in touched_items:
        count, counts[item] = counts[item], 0
        if count < stack.min_support or is_final:
            continue
        if is_excluded(stack, depth, item):
            if family <= MAXIMAL:
                is_canonical &= count < support
                set_entry(stack.excluded, excluded_end, item, count, 0)
                excluded_end += 1
        elif count < support or family == FREQUENT:
            set_entry(stack.entries, entries_end, item, count, 0)
            entries_end += 1
        elif family <= MAXIMAL:
            insert_item(itemset, item)
    for index in range(1, itemset[0] + 1):
        counts[itemset[index]] = 0
    child[ENTRIES_END] = entries_end
    child[EXCLUDED_START] = node[EXCLUDED_END]
    child[EXCLUDED_END] = excluded_end
    return is_canonical


@native
def _sort_by_support(entries: Int64Matrix) -> None:
    """Sort `entries` in place by Shell sort, which is fast from 2 to 100,000 entries."""
    gap = len(entries)
    while gap > 1:
        gap = max(1, gap * 5 // 14)
        for start in range(gap, len(entries)):
            index, item, support = start, entries[start, ITEM], entries[start, SUPPORT]
            while index >= gap and entries[index - gap, SUPPORT] > support:
                copy_entry(entries, index - gap, entries, index)
                index -= gap
            set_entry(entries, index, item, support, 0)


@native
def _probe_covers(
    stack: SearchStack,
    rows: Int32Array,
    child_entries: Int64Matrix,
    child_excluded: Int64Matrix,
    free_offset: int,
    word_count: int,
) -> bool:
    """Build each entry's bitset by testing `rows` against the item's cover.

    This is faster than `_deliver_occurrences` for few items. Return False if an item has no cover.
    """
    item_index, bits = stack.index, stack.bits
    for entries in (child_excluded, child_entries):
        for index in range(len(entries)):
            if item_index.cover_indices[entries[index, ITEM]] == NO_COVER:
                return False
            cover = item_index.covers[item_index.cover_indices[entries[index, ITEM]]]
            entries[index, OFFSET] = free_offset
            for word in range(word_count):
                row_block, packed_bits = rows[64 * word : 64 * word + 64], np.uint64(0)
                for position in range(np.uint64(len(row_block))):
                    row = np.uint32(row_block[position])
                    packed_bits |= (
                        cover[row >> 6] >> np.uint64(row & 63) & np.uint64(1)
                    ) << position
                bits[free_offset + word] = packed_bits
            free_offset += word_count
    return True


@native
def _deliver_occurrences(
    stack: SearchStack,
    rows: Int32Array,
    child_entries: Int64Matrix,
    child_excluded: Int64Matrix,
    free_offset: int,
    word_count: int,
) -> None:
    """Write each entry's rows at `free_offset`: a bitset, or a list if `word_count` is 0."""
    offsets, cells, cursors = stack.offsets, stack.cells, stack.counts
    bits, row_lists = stack.bits, stack.rows
    for entries in (child_entries, child_excluded):
        for index in range(len(entries)):
            entries[index, OFFSET], cursors[entries[index, ITEM]] = free_offset, free_offset + 1
            for word in range(free_offset, free_offset + word_count):
                bits[word] = 0
            free_offset += word_count if word_count else entries[index, SUPPORT]
    # The test on each cell is unpredictable, so the selected cells are gathered without a branch.
    cell_buffer, buffered_count = stack.cell_buffer, 0
    for position, row in enumerate(rows):
        tag = np.uint64(position if word_count else row) << np.uint64(32)
        for cell in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            item = np.uint32(cells[cell])
            cell_buffer[np.uint64(buffered_count)] = tag | item
            buffered_count += cursors[item] != 0
        if buffered_count < CELL_BUFFER_SIZE and position + 1 < len(rows):
            continue
        for tagged in cell_buffer[:buffered_count]:
            item, row_index = np.uint32(tagged), np.int64(tagged >> np.uint64(32))
            if word_count:
                bits[np.uint64(cursors[item] - 1 + (row_index >> 6))] |= get_bit_mask(
                    int(row_index)
                )
            else:
                row_lists[np.uint64(cursors[item] - 1)] = row_index
                cursors[item] += 1
        buffered_count = 0
    for entries in (child_entries, child_excluded):
        for index in range(len(entries)):
            cursors[entries[index, ITEM]] = 0
