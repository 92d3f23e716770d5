"""The order that an itemset induces on the rows, one row at a time.

GRITE and GRAANK store a rows x rows matrix for each itemset. Here the predecessors of a row are
computed on demand from a few prefixes of each sorted column, which stay in the CPU cache.
"""

from collections.abc import Sequence

import numpy as np

from patmine import Column, Struct, native
from patmine.jit import (
    Cover,
    CoverMatrix,
    Int32Array,
    Int32Matrix,
    copy_bitset,
    count_bits,
    count_intersection,
    get_bit_mask,
    get_word_count,
    pack_bits,
)

# At this count, clearing the extra rows of a prefix costs about as much as its AND.
_MAX_PREFIXES_PER_ITEM = 512
_MAX_PREFIX_BYTES = 1 << 28


class RowOrder(Struct):
    """Row `a` is a predecessor of row `b` if the pair (a, b) respects every item.

    A row with a missing value has no predecessor and no successor for the items of that column.
    """

    rows: int
    rows_by_rank: Int32Matrix  # [items, rows] rows with a missing value come last
    predecessor_counts: Int32Matrix  # [items, rows] under weak ties, includes the row itself
    shift: int  # log2 of the number of rows between two stored prefixes
    prefixes_per_item: int
    prefixes: CoverMatrix  # [items * prefixes_per_item, words] prefix `p` has `p << shift` rows
    all_rows_mask: Cover
    level_masks: CoverMatrix  # [rows, words] set by `compute_levels`
    predecessors: Cover
    scratch: Cover
    keys: Int32Array
    counts: Int32Array  # [rows] scratch

    # [items * rows + 2] scratch of the counting sort
    @classmethod
    def create(cls, columns: Sequence[Column], *, is_strict: bool) -> "RowOrder":
        row_count, item_count = len(columns[0].missing), 2 * len(columns)
        word_count = get_word_count(row_count)
        rows_by_rank, predecessor_counts = np.zeros((2, item_count, row_count), np.int32)
        for column_index, column in enumerate(columns):
            present = np.flatnonzero(~column.missing)
            order = present[np.argsort(column.values[present], kind="stable")]
            values, missing_rows = column.values[order], np.flatnonzero(column.missing)
            less_counts, less_equal_counts = (
                values.searchsorted(values),
                values.searchsorted(values, "right"),
            )
            rows_by_rank[2 * column_index] = np.concatenate([order, missing_rows])
            rows_by_rank[2 * column_index + 1] = np.concatenate([order[::-1], missing_rows])
            predecessor_counts[2 * column_index, order] = (
                less_counts if is_strict else less_equal_counts
            )
            predecessor_counts[2 * column_index + 1, order] = len(order) - (
                less_equal_counts if is_strict else less_counts
            )
        max_prefixes = max(
            1, min(_MAX_PREFIXES_PER_ITEM, _MAX_PREFIX_BYTES // (8 * word_count * item_count))
        )
        shift = ((row_count - 1) // max_prefixes).bit_length()
        prefixes_per_item = ((row_count - 1) >> shift) + 2
        row_order = cls(
            rows=row_count,
            rows_by_rank=rows_by_rank,
            predecessor_counts=predecessor_counts,
            shift=shift,
            prefixes_per_item=prefixes_per_item,
            prefixes=np.zeros((item_count * prefixes_per_item, word_count), np.uint64),
            all_rows_mask=pack_bits(np.ones(row_count, bool)),
            level_masks=np.empty((row_count, word_count), np.uint64),  # committed only when written
            predecessors=np.empty(word_count, np.uint64),
            scratch=np.empty(word_count, np.uint64),
            keys=np.empty(row_count, np.int32),
            counts=np.empty(item_count * row_count + 2, np.int32),
        )
        _fill_prefixes(row_order)
        return row_order

    @native
    def sort_rows(self, items: Int32Array, rows: Int32Array, out: Int32Array) -> None:
        """Write to `out` a stable topological order of `rows` under `items`."""
        predecessor_counts, keys, counts = self.predecessor_counts, self.keys, self.counts
        max_key = 0
        for index in range(len(rows)):
            key = 0
            for item in items:
                key += predecessor_counts[item, rows[index]]
            keys[index], max_key = key, max(max_key, key)
        counts[: max_key + 2] = 0
        for index in range(len(rows)):
            counts[keys[index] + 1] += 1
        total = 0
        for key in range(max_key + 1):
            total += counts[key]
            counts[key] = total
        for index in range(len(rows)):
            out[counts[keys[index]]] = rows[index]
            counts[keys[index]] += 1

    @native
    def compute_levels(
        self, items: Int32Array, rows: Int32Array, reverse: int, levels: Int32Array
    ) -> int:
        """Set `levels[row]` to the length of the longest chain that ends on each of sorted `rows`.

        Return the maximum level. If `reverse` is 1, the chains start on the row instead.
        """
        level_masks, predecessors, level_count = self.level_masks, self.predecessors, 0
        for index in range(len(rows)):
            row = rows[len(rows) - 1 - index if reverse else index]
            find_predecessors(self, items, reverse, row)
            # A row with a predecessor at some level has one at each lower level, so bisect.
            low, high = 0, level_count
            while low < high:
                middle, common = (low + high) >> 1, np.uint64(0)
                for word in range(np.uint64(len(predecessors))):
                    common |= predecessors[word] & level_masks[np.uint64(middle), word]
                low, high = (middle + 1, high) if common else (low, middle)
            if low == level_count:
                level_masks[level_count] = 0
                level_count += 1
            level_masks[low, row >> 6] |= get_bit_mask(row)
            levels[row] = low + 1
        return level_count

    @native
    def count_pairs(self, items: Int32Array, rows: Int32Array) -> int:
        """Count the pairs of sorted `rows` that respect `items`. A fully tied pair counts once."""
        earlier_rows, total = self.scratch, 0
        earlier_rows[:] = 0
        for row in rows:
            find_predecessors(self, items, 0, row)
            total += count_intersection(self.predecessors, earlier_rows)
            earlier_rows[row >> 6] |= get_bit_mask(row)
        return total

    @native
    def filter_implied_items(self, items: Int32Array, candidates: Int32Array) -> int:
        """Move the `candidates` that `items` implies to the front, and return their count.

        This computes the closure. A few rows usually refute all the other candidates.
        """
        predecessors, scratch, count = self.predecessors, self.scratch, len(candidates)
        for row in range(self.rows):
            if not count:
                break
            find_predecessors(self, items, 0, row)
            predecessors[row >> 6] &= ~get_bit_mask(row)
            size = count_bits(predecessors)
            if size:
                kept_count = 0
                for index in range(count):
                    copy_bitset(predecessors, scratch)
                    _intersect_predecessors(self, candidates[index], row, scratch)
                    candidates[kept_count] = candidates[index]
                    kept_count += count_bits(scratch) == size
                count = kept_count
        return count


@native
def find_predecessors(row_order: RowOrder, items: Int32Array, reverse: int, row: int) -> None:
    """Write the predecessors of `row` under `items` to `row_order.predecessors`."""
    predecessors, all_rows_mask = row_order.predecessors, row_order.all_rows_mask
    for word in range(np.uint64(len(predecessors))):
        predecessors[word] = all_rows_mask[word]
    for item in items:
        _intersect_predecessors(row_order, item ^ reverse, row, predecessors)


@native
def _intersect_predecessors(row_order: RowOrder, item: int, row: int, rows: Cover) -> None:
    """Intersect `rows` with the predecessors of `row` under `item`."""
    prefixes, shift = row_order.prefixes, row_order.shift
    predecessor_count = row_order.predecessor_counts[np.uint64(item), np.uint64(row)]
    prefix = (predecessor_count + (1 << shift) - 1) >> shift
    prefix_index = np.uint64(item * row_order.prefixes_per_item + prefix)
    for word in range(np.uint64(len(rows))):
        rows[word] &= prefixes[prefix_index, word]
    if shift:
        for extra_row in row_order.rows_by_rank[item, predecessor_count : prefix << shift]:
            rows[np.uint64(extra_row >> 6)] &= ~get_bit_mask(extra_row)


@native
def _fill_prefixes(row_order: RowOrder) -> None:
    prefixes, shift, prefixes_per_item = (
        row_order.prefixes,
        row_order.shift,
        row_order.prefixes_per_item,
    )
    for item in range(len(row_order.rows_by_rank)):
        for prefix in range(1, prefixes_per_item):
            prefix_mask = prefixes[item * prefixes_per_item + prefix]
            copy_bitset(prefixes[item * prefixes_per_item + prefix - 1], prefix_mask)
            for row in row_order.rows_by_rank[item, (prefix - 1) << shift : prefix << shift]:
                prefix_mask[row >> 6] |= get_bit_mask(row)
