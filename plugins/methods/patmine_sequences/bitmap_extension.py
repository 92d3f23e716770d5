"""Expands a node by bitmaps, as in SPAM (Ayres et al., 2002), if all its candidates are common.

`project_by_scan` reads every later cell of every entry. With the 64 most frequent items as the bits
of a word, one lookup returns the items that can follow an entry, and only the frequent children are
built.
"""

import numpy as np

from patmine import Struct, native
from patmine.jit import (
    Bitset,
    BitsetMatrix,
    Int32Array,
    Int32Matrix,
    Int64Array,
    UInt64Array,
    popcount,
    trailing_zeros,
)
from patmine_sequences.chunks import LOW_HALF_MASK, Chunks, get_row_tag
from patmine_sequences.database import STARTS_ITEMSET, Database

_WORD_BITS, _HALF_WORD_BITS = 64, 32
_EVEN_BITS = 0x5555555555555555
_ENTRY_KEYS = 2  # The row of `BitmapIndex.successors` after the two kinds of extension.


class BitmapIndex(Struct):
    chunks: Chunks
    bits: Int32Array  # [item]: its bit index, or -1
    masks: Int32Matrix  # [chunk, bit]: the itemsets that contain the item
    first_itemsets: Int64Array  # [chunk + 1]
    item_masks: BitsetMatrix  # [itemset, 2]: its items, and those of later itemsets in its row
    successors: BitsetMatrix  # [extension kind, entry]: the items that extend the entry
    hits: Bitset  # [word]: the entries that have the extension last counted
    sides: Bitset  # [word]: the entries on side 1

    @classmethod
    def from_chunks(
        cls, data: Database, items: Int32Array, chunks: Chunks, max_entry_count: int
    ) -> "BitmapIndex":
        supports = data.supports[items]
        if chunks.is_signed:  # Duals get adjacent bits.
            supports = supports + supports[np.arange(len(items)) ^ 1]
        common_items = np.argsort(-supports, kind="stable")[:_WORD_BITS]
        bits = np.full(len(items), -1, np.int32)
        bits[common_items] = np.arange(len(common_items))
        rows, word_count = chunks.rows[:-1], max_entry_count // _WORD_BITS + 1
        chunk_in_row = np.arange(len(rows)) - rows.searchsorted(rows)
        first_itemsets = (np.cumsum(data.lengths) - data.lengths)[
            rows
        ] + _HALF_WORD_BITS * chunk_in_row
        bitmaps = cls(
            chunks=chunks,
            bits=bits,
            masks=np.zeros((len(rows), len(common_items)), np.int32),
            first_itemsets=np.append(first_itemsets, data.lengths.sum()),
            item_masks=np.zeros((data.lengths.sum(), 2), np.uint64),
            successors=np.zeros((_ENTRY_KEYS + 1, word_count * _WORD_BITS), np.uint64),
            hits=np.zeros(word_count, np.uint64),
            sides=np.zeros(word_count, np.uint64),
        )
        _fill_bitmaps(bitmaps)
        return bitmaps


@native
def _fill_bitmaps(bitmaps: BitmapIndex) -> None:
    cells = bitmaps.chunks.cells
    rows = bitmaps.chunks.rows
    first_itemsets = bitmaps.first_itemsets
    item_masks = bitmaps.item_masks
    one, later_items = np.uint64(1), np.uint64(0)
    for chunk in range(len(rows) - 2, -1, -1):
        cell = bitmaps.chunks.first_cells[chunk]
        while cells[cell]:
            bit = bitmaps.bits[(cells[cell] & np.uint64(LOW_HALF_MASK)) >> one]
            mask, cell = cells[cell] >> np.uint64(_HALF_WORD_BITS), cell + 1
            if bit >= 0:
                bitmaps.masks[chunk, bit] = mask
                while mask:
                    item_masks[first_itemsets[chunk] + trailing_zeros(mask), 0] |= one << np.uint64(
                        bit
                    )
                    mask &= mask - one
        later_items = later_items if rows[chunk + 1] == rows[chunk] else np.uint64(0)
        for itemset in range(first_itemsets[chunk + 1] - 1, first_itemsets[chunk] - 1, -1):
            item_masks[itemset, STARTS_ITEMSET] = later_items
            later_items |= item_masks[itemset, 0]


@native
def collect_successors(
    bitmaps: BitmapIndex, entries: UInt64Array, has_itemset_extensions: bool
) -> None:
    """Record the items that can follow each of `entries`, for `count_hits`.

    Items in the same itemset are complete only if `has_itemset_extensions`. The loops are short, so
    that their cache misses overlap.
    """
    rows = bitmaps.chunks.rows
    first_itemsets = bitmaps.first_itemsets
    item_masks = bitmaps.item_masks
    same_itemset_items = bitmaps.successors[0]
    later_items = bitmaps.successors[STARTS_ITEMSET]
    keys = bitmaps.successors[_ENTRY_KEYS]
    one, half, low_mask = np.uint64(1), np.uint64(_HALF_WORD_BITS), np.uint64(LOW_HALF_MASK)
    for position in range(len(entries)):
        entry = entries[position]
        first = np.uint64(first_itemsets[(entry & low_mask) >> one] + trailing_zeros(entry >> half))
        same_itemset_items[position] = item_masks[first, 0]
        later_items[position] = item_masks[first, 1]
        keys[position] = entry
    for position in range(len(entries) * has_itemset_extensions):
        ends = entries[position] >> half
        while ends := ends & ends - one:
            start = first_itemsets[(entries[position] & low_mask) >> one]
            same_itemset_items[position] |= item_masks[np.uint64(start + trailing_zeros(ends)), 0]
    last_tag = -1
    for position in range(len(entries) * (bitmaps.chunks.max_chunks_per_row > 1)):
        tag = get_row_tag(rows, entries[position])
        if tag == last_tag:  # The row's first entry already has all later items.
            later_items[position] = 0
        last_tag = tag
    if bitmaps.chunks.is_signed:
        _swap_duals(same_itemset_items, entries)
        _swap_duals(later_items, entries)
    _pack_bit_plane(keys, len(entries), 0, bitmaps.sides)


@native
def _swap_duals(item_masks: Bitset, entries: UInt64Array) -> None:
    """Swap each item with its dual, for the entries on side 1."""
    even = np.uint64(_EVEN_BITS)
    for position in range(len(entries)):
        side = entries[position] & np.uint64(1)
        item_masks[position] = (item_masks[position] & even) << side | (
            item_masks[position] & ~even
        ) >> side


@native
def _pack_bit_plane(words: UInt64Array, size: int, bit: int, out: UInt64Array) -> None:
    """Pack bit number `bit` of the first `size` of `words` into `out`."""
    one, shift = np.uint64(1), np.uint64(bit)
    for start in range(0, size, _WORD_BITS):
        bit_count, packed = min(size - start, _WORD_BITS), np.uint64(0)
        for bit_index in range(np.uint64(_WORD_BITS)):
            packed |= (words[np.uint64(start) + bit_index] >> shift & one) << bit_index
        out[np.uint64(start >> 6)] = packed & ~np.uint64(0) >> np.uint64(_WORD_BITS - bit_count)


@native
def count_hits(bitmaps: BitmapIndex, size: int, extension: int) -> tuple[int, int]:
    """Return how many of the `size` entries have `extension`, on side 0 and on side 1."""
    hits, sides, hit_count, side_1_count = bitmaps.hits, bitmaps.sides, 0, 0
    _pack_bit_plane(
        bitmaps.successors[extension & STARTS_ITEMSET], size, bitmaps.bits[extension >> 1], hits
    )
    for word in range(size + _WORD_BITS - 1 >> 6):
        hit_count += popcount(hits[word])
        side_1_count += popcount(hits[word] & sides[word])
    return hit_count - side_1_count, side_1_count


@native
def extend_hits(
    bitmaps: BitmapIndex, entries: UInt64Array, extension: int, out: UInt64Array
) -> int:
    """Write the entries of `extension`, the one last counted, to `out`; return their count."""
    rows, masks, hits = bitmaps.chunks.rows, bitmaps.masks, bitmaps.hits
    zero = np.uint64(0)
    one = np.uint64(1)
    half = np.uint64(_HALF_WORD_BITS)
    low_mask = np.uint64(LOW_HALF_MASK)
    bit, signed = np.uint64(bitmaps.bits[extension >> 1]), np.uint64(bitmaps.chunks.is_signed)
    starts_itemset, entry_count = extension & STARTS_ITEMSET, zero
    for word in range(len(entries) + _WORD_BITS - 1 >> 6):
        remaining_bits = hits[word]
        while remaining_bits:
            entry = entries[np.uint64(_WORD_BITS * word + trailing_zeros(remaining_bits))]
            remaining_bits &= remaining_bits - one
            key, ends, item = entry & low_mask, entry & ~low_mask, bit ^ entry & signed
            allowed = ~(ends ^ ends - one) if starts_itemset else ends
            mask = np.uint64(masks[key >> one, item]) << half & allowed
            if starts_itemset and rows[(key >> one) + one] == rows[key >> one]:
                while rows[(key >> one) + one] == rows[key >> one]:
                    out[entry_count] = mask | key
                    entry_count, key = entry_count + np.uint64(mask != 0), key + one + one
                    mask = np.uint64(masks[key >> one, item]) << half
                out[entry_count] = mask | key
                entry_count += np.uint64(mask != 0)
            else:  # The mask is never empty, so the next offset does not depend on it.
                out[entry_count] = mask | key
                entry_count += one
    return int(entry_count)
