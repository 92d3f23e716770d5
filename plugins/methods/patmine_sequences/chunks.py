"""The chunked database that pattern growth scans, and the projection scan.

A row is split into chunks of 32 itemsets. Two kinds of word have a mask of a chunk's itemsets in
their high half:

- a **cell** marks where an item occurs; its low half is twice the item. A chunk's cells decrease
  and end with two zeros, so the items that occur after a given itemset are a prefix;
- an **entry** marks where a pattern can end; its low half is twice the chunk, plus a side.
"""

import numpy as np

from patmine import Struct, native
from patmine.jit import BoolArray, Cover, Int32Array, Int64Array, UInt64Array
from patmine_sequences.database import Database

_HALF_WORD_BITS = 32
LOW_HALF_MASK = (1 << _HALF_WORD_BITS) - 1


class Chunks(Struct):
    cells: UInt64Array  # [cell]
    first_cells: Int32Array  # [chunk + 1]
    rows: Int32Array  # [chunk + 1]: each chunk's row, then -1
    max_chunks_per_row: int
    has_sets: bool
    is_signed: bool
    """True if items are pairs of duals. An entry on side 1 then reads its row with every sign
    flipped: a pattern matches there if its dual matches the row."""

    @classmethod
    def from_database(
        cls, data: Database, items: Int32Array, sides: BoolArray | None
    ) -> tuple["Chunks", Cover, Int64Array]:
        """Build the chunks of `items`, renumbered by index. They are signed if `sides` is None.

        Also return the entries of all items, grouped by item, and the offsets of the groups.
        """
        item_codes = np.full(len(data.supports), -1)
        item_codes[items] = np.arange(len(items))
        cell_capacity, is_signed = len(data.items) + 1, sides is None
        chunk_counts = -(-data.lengths // _HALF_WORD_BITS)
        chunks = cls(
            cells=np.zeros(cell_capacity + 2 * chunk_counts.sum(), np.uint64),
            first_cells=np.zeros(chunk_counts.sum() + 1, np.int32),
            rows=np.append(np.repeat(np.arange(len(chunk_counts)), chunk_counts), -1).astype(
                np.int32
            ),
            max_chunks_per_row=chunk_counts.max(initial=1),
            has_sets=data.lengths.sum() < len(data.items),
            is_signed=is_signed,
        )
        entry_counts, item_cells = np.zeros(len(items), np.int64), np.full(len(items), -1)
        first_chunks = np.cumsum(chunk_counts) - chunk_counts
        _fill_cells(
            chunks,
            first_chunks[data.rows] * _HALF_WORD_BITS + data.itemset_indices,
            item_codes[data.items],
            item_cells,
            entry_counts,
        )
        if is_signed:
            entry_counts = entry_counts + entry_counts[np.arange(len(items)) ^ 1]
        bounds = np.concatenate([[0], np.cumsum(entry_counts)])
        entries = np.empty(bounds[-1], np.uint64)
        _list_entries(chunks, np.empty(0, bool) if sides is None else sides, bounds.copy(), entries)
        return chunks, entries, bounds


@native
def _fill_cells(
    chunks: Chunks,
    itemset_positions: Int64Array,
    items: Int64Array,
    item_cells: Int64Array,
    entry_counts: Int64Array,
) -> None:
    """Scan each chunk backwards, so that its cells are ordered by their last occurrence."""
    cells, stop, cell_count = chunks.cells, 0, 0
    for chunk in range(len(chunks.rows) - 1):
        start, chunks.first_cells[chunk] = stop, cell_count
        while stop < len(itemset_positions) and itemset_positions[stop] // _HALF_WORD_BITS == chunk:
            stop += 1
        for index in range(stop - 1, start - 1, -1):
            item = items[index]
            if item < 0:
                continue
            if item_cells[item] < chunks.first_cells[chunk]:
                item_cells[item], cells[cell_count] = cell_count, 2 * item
                entry_counts[item] += 1
                cell_count += 1
            cells[item_cells[item]] |= np.uint64(1) << np.uint64(
                _HALF_WORD_BITS + itemset_positions[index] % _HALF_WORD_BITS
            )
        cell_count += 2


@native
def _list_entries(
    chunks: Chunks, sides: BoolArray, cursors: Int64Array, entries: UInt64Array
) -> None:
    cells, rows, start, low_mask = chunks.cells, chunks.rows, 0, np.uint64(LOW_HALF_MASK)
    while rows[start] >= 0:
        stop = start
        while rows[stop] == rows[start]:
            stop += 1
        for flip in range(1 + chunks.is_signed):
            side = flip if chunks.is_signed else int(sides[rows[start]])
            for chunk in range(start, stop):
                cell = chunks.first_cells[chunk]
                while cells[cell]:
                    item = np.int64(cells[cell] & low_mask) >> 1 ^ flip
                    entries[cursors[item]] = cells[cell] & ~low_mask | np.uint64(2 * chunk + side)
                    cursors[item] += 1
                    cell += 1
        start = stop


@native
def project_by_scan(
    chunks: Chunks, entries: UInt64Array, cursors: UInt64Array, arena: UInt64Array
) -> None:
    """Append the continuations of `entries` to the projections of their extensions.

    `cursors[extension]` is the offset in `arena` of its next entry, or 0 to discard its entries.

    A load may stall until the addresses of all earlier stores are known. Cells are therefore read
    in groups before any is written, and the next entry's first cells before this entry's.
    """
    cells, first_cells, rows = chunks.cells, chunks.first_cells, chunks.rows
    zero, one, two, low_mask = np.uint64(0), np.uint64(1), np.uint64(2), np.uint64(LOW_HALF_MASK)
    has_split_rows = chunks.max_chunks_per_row > 1
    last_tag = -1
    signed = np.uint64(chunks.is_signed)
    next_cell = np.uint64(first_cells[(entries[0] & low_mask) >> one])
    next_first, next_second = cells[next_cell], cells[next_cell + one]
    for position in range(len(entries)):
        entry, index, first, second = entries[position], next_cell, next_first, next_second
        next_entry = entries[np.uint64(min(position + 1, len(entries) - 1))]
        next_cell = np.uint64(first_cells[(next_entry & low_mask) >> one])
        next_first, next_second = cells[next_cell], cells[next_cell + one]
        key, ends = entry & low_mask, entry & ~low_mask
        first_end = ends & (zero - ends)
        later_mask = ~(ends ^ (ends - one))
        flip = two * (key & signed)
        is_first = False
        if has_split_rows:  # A row's first entry projects all that follows it, in later chunks too.
            tag = get_row_tag(rows, entry)
            is_first, last_tag = tag != last_tag, tag
            later_mask = later_mask if is_first else zero
        while True:
            while first >= first_end:
                index += two
                third, fourth = cells[index], cells[index + one]
                first_extension = first & low_mask ^ flip
                second_extension = second & low_mask ^ flip
                offsets = (
                    cursors[first_extension],
                    cursors[first_extension + one],
                    cursors[second_extension],
                    cursors[second_extension + one],
                )
                _append_entry(arena, cursors, second_extension, offsets[2], second & ends, key)
                _append_entry(
                    arena, cursors, second_extension + one, offsets[3], second & later_mask, key
                )
                _append_entry(arena, cursors, first_extension, offsets[0], first & ends, key)
                _append_entry(
                    arena, cursors, first_extension + one, offsets[1], first & later_mask, key
                )
                first, second = third, fourth
            if not (is_first and rows[(key >> one) + one] == last_tag >> 1):
                break
            key, ends, later_mask, first_end = key + two, zero, ~low_mask, one
            index = np.uint64(first_cells[key >> one])
            first, second = cells[index], cells[index + one]


@native
def _append_entry(
    arena: UInt64Array,
    cursors: UInt64Array,
    extension: np.uint64,
    offset: np.uint64,
    mask: np.uint64,
    key: np.uint64,
) -> None:
    """Append an entry without branching: an empty `mask` is written too, and overwritten later."""
    arena[offset] = mask | key
    cursors[extension] = offset + np.uint64((mask != 0) & (offset != 0))


@native
def get_row_tag(rows: Int32Array, entry: np.uint64) -> int:
    """Return twice the row of `entry`, plus its side."""
    key = entry & np.uint64(LOW_HALF_MASK)
    return int(2 * rows[key >> np.uint64(1)] + np.int64(key & np.uint64(1)))
