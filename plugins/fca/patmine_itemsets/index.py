"""An index that computes itemset covers, in memory proportional to the context's cells."""

import numpy as np

from patmine import Struct, native
from patmine.jit import (
    BoolArray,
    Cover,
    CoverMatrix,
    Int32Array,
    Int64Array,
    copy_bitset,
    get_bit_mask,
    get_word_count,
    is_bit_set,
    pack_bits,
)
from patmine_itemsets.context import Context

NO_COVER = -1
_SMALL_INDEX_WORD_COUNT = 1 << 20  # Up to this size, every item has a cover.


class ItemIndex(Struct):
    """Stores each item's row list, and also its cover unless that is much larger than the list."""

    row_offsets: Int64Array  # [row + 1]: offsets into `row_items`
    row_items: Int32Array  # [cell]
    item_offsets: Int64Array  # [item + 1]: offsets into `item_rows`
    item_rows: Int32Array  # [cell]
    cover_indices: Int32Array  # [item]: its index in `covers`, or NO_COVER
    covers: CoverMatrix  # [cover, word]; the last cover contains every row

    @classmethod
    def from_context(cls, context: Context) -> "ItemIndex":
        supports, word_count = context.count_supports(), get_word_count(context.rows)
        has_cover = (supports >= word_count // 2) | (
            len(supports) * word_count <= _SMALL_INDEX_WORD_COUNT
        )
        index = cls(
            row_offsets=context.offsets,
            row_items=context.item_indices,
            item_offsets=np.concatenate([[0], np.cumsum(supports)]),
            item_rows=np.empty(len(context.item_indices), np.int32),
            cover_indices=np.where(has_cover, np.cumsum(has_cover) - 1, NO_COVER).astype(np.int32),
            covers=np.zeros((has_cover.sum() + 1, word_count), np.uint64),
        )
        index.covers[-1] = pack_bits(np.ones(context.rows, bool))
        _transpose_context(index, index.item_offsets.copy())
        return index


@native
def _transpose_context(index: ItemIndex, cursors: Int64Array) -> None:
    offsets, cells, item_rows = index.row_offsets, index.row_items, index.item_rows
    for row in range(len(offsets) - 1):
        for cell in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            item = np.uint32(cells[cell])
            item_rows[np.uint64(cursors[item])] = row
            cursors[item] += 1
    for covered_item, cover_index in enumerate(index.cover_indices):
        if cover_index != NO_COVER:
            cover = index.covers[cover_index]
            for row in get_item_rows(index, covered_item):
                cover[np.uint32(row >> 6)] |= get_bit_mask(row)


def select_frequent_cells(index: ItemIndex, min_support: int) -> tuple[Int64Array, Int32Array]:
    """Return `row_offsets` and `row_items` without the items below `min_support`."""
    supports = np.diff(index.item_offsets)
    if (is_frequent := supports >= min_support).all():
        return index.row_offsets, index.row_items
    offsets = np.zeros_like(index.row_offsets)
    cells = np.empty(supports[is_frequent].sum() + 1, np.int32)  # +1 for a branchless write
    _filter_cells(index, is_frequent, offsets, cells)
    return offsets, cells[:-1]


@native
def _filter_cells(
    index: ItemIndex, is_kept: BoolArray, offsets: Int64Array, cells: Int32Array
) -> None:
    end = 0
    for row in range(len(offsets) - 1):
        for item in get_row_items(index, row):
            cells[np.uint64(end)] = item
            end += is_kept[np.uint32(item)]
        offsets[row + 1] = end


@native
def get_row_items(index: ItemIndex, row: int) -> Int32Array:
    return index.row_items[index.row_offsets[row] : index.row_offsets[row + 1]]


@native
def get_item_rows(index: ItemIndex, item: int) -> Int32Array:
    return index.item_rows[index.item_offsets[item] : index.item_offsets[item + 1]]


@native
def contains_item(items: Int32Array, item: int) -> bool:
    """Return True if the sorted array `items` contains `item`."""
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) >> 1
        if items[middle] < item:
            low = middle + 1
        else:
            high = middle
    return bool(low < len(items) and items[low] == item)


@native
def insert_item(words: Int32Array, item: int) -> None:
    """Insert `item` into the encoded itemset `words`, keeping it sorted."""
    position = words[0]
    while position and words[position] > item:
        words[position + 1] = words[position]
        position -= 1
    words[position + 1] = item
    words[0] += 1


@native
def restrict_cover(index: ItemIndex, item: int, cover: Cover) -> None:
    """Remove from `cover` the rows that do not contain `item`."""
    if index.cover_indices[item] != NO_COVER:
        item_cover = index.covers[index.cover_indices[item]]
        for word in range(len(cover)):
            cover[word] &= item_cover[word]
        return
    current_word, mask = 0, np.uint64(0)
    for row in get_item_rows(index, item):
        if row >> 6 > current_word:
            cover[current_word] &= mask
            cover[current_word + 1 : row >> 6] = 0
            current_word, mask = row >> 6, np.uint64(0)
        mask |= get_bit_mask(row)
    cover[current_word] &= mask
    cover[current_word + 1 :] = 0


@native
def compute_cover(index: ItemIndex, words: Int32Array, out: Cover) -> None:
    copy_bitset(index.covers[len(index.covers) - 1], out)
    for position in range(1, words[0] + 1):
        restrict_cover(index, words[position], out)


@native
def is_item_essential(index: ItemIndex, items: Int32Array, tested_item: int) -> bool:
    """Return True if some row lacks `tested_item` and contains all other `items`.

    `items` must contain at least one other item.
    """
    covers, cover_indices, offsets = index.covers, index.cover_indices, index.item_offsets
    rarest = -1
    min_support = len(index.row_offsets)
    all_have_covers = cover_indices[tested_item] != NO_COVER
    for item in items:
        if item != tested_item and offsets[item + 1] - offsets[item] < min_support:
            rarest, min_support = item, offsets[item + 1] - offsets[item]
        all_have_covers &= cover_indices[item] != NO_COVER
    if len(items) == 2 and min_support > offsets[tested_item + 1] - offsets[tested_item]:
        return True
    if all_have_covers:
        for word in range(covers.shape[1]):
            rows = covers[cover_indices[rarest], word] & ~covers[cover_indices[tested_item], word]
            for item in items:
                if not rows:
                    break
                if item != tested_item:
                    rows &= covers[cover_indices[item], word]
            if rows:
                return True
        return False
    for row in get_item_rows(index, rarest):
        row_items = get_row_items(index, row)
        is_witness = True
        for item in items:
            cover_index = cover_indices[item]
            has_item = (
                contains_item(row_items, item)
                if cover_index == NO_COVER
                else is_bit_set(covers[cover_index], row)
            )
            if has_item == (item == tested_item):
                is_witness = False
                break
        if is_witness:
            return True
    return False
