"""Queries on one itemset: its support, its witness chain, and its minimality."""

from collections.abc import Callable

import numpy as np

from patmine import Struct, native
from patmine.jit import Int32Array, copy_bitset, is_bit_set, trailing_zeros
from patmine_gradual.items import can_add_item
from patmine_gradual.row_order import RowOrder, find_predecessors


class SupportCounter(Struct):
    """Counts support. The slots hold the methods of `row_order`, so that each compiles once."""

    sort_rows: Callable[[Int32Array, Int32Array, Int32Array], None]
    compute_levels: Callable[[Int32Array, Int32Array, int, Int32Array], int]
    count_pairs: Callable[[Int32Array, Int32Array], int]
    filter_implied_items: Callable[[Int32Array, Int32Array], int]
    row_order: RowOrder
    counts_pairs: bool
    equalities: bool
    positive_count: int
    all_rows: Int32Array  # [rows], as are the next four
    sorted_rows: Int32Array
    levels: Int32Array  # the length of the longest chain that ends on the row
    heights: Int32Array  # the length of the longest chain that starts on the row
    # the maximum positive count of a longest chain that ends on the row
    positive_counts: Int32Array
    scratch_items: Int32Array  # [items + 1]
    candidate: Int32Array  # [1]

    @classmethod
    def create(
        cls, row_order: RowOrder, *, counts_pairs: bool, equalities: bool, positive_count: int
    ) -> "SupportCounter":
        scratch_fields = ("sorted_rows", "levels", "heights", "positive_counts")
        return cls(
            sort_rows=row_order.sort_rows,
            compute_levels=row_order.compute_levels,
            count_pairs=row_order.count_pairs,
            filter_implied_items=row_order.filter_implied_items,
            row_order=row_order,
            counts_pairs=counts_pairs,
            equalities=equalities,
            positive_count=positive_count,
            all_rows=np.arange(row_order.rows, dtype=np.int32),
            scratch_items=np.zeros(len(row_order.predecessor_counts) + 1, np.int32),
            candidate=np.zeros(1, np.int32),
            **{name: np.zeros(row_order.rows, np.int32) for name in scratch_fields},
        )

    @native
    def find_witness(self, items: Int32Array, chain: Int32Array) -> int:
        """Write to `chain` a longest chain with the most positive rows, and return its length."""
        rows, levels = self.sorted_rows, self.levels
        self.sort_rows(items, self.all_rows, rows)
        length = self.compute_levels(items, rows, 0, levels)
        if self.positive_count:
            _mark_longest_chains(self, items, length)
            for row in rows:
                if not is_bit_set(self.row_order.scratch, row):
                    continue
                self.positive_counts[row] = row < self.positive_count
                if levels[row] > 1:
                    find_predecessors(self.row_order, items, 0, row)
                    self.positive_counts[row] += self.positive_counts[
                        _find_best_predecessor(self, levels[row] - 2)
                    ]
        self.row_order.predecessors[:] = self.row_order.all_rows_mask
        for level in range(length - 1, -1, -1):
            chain[level] = _find_best_predecessor(self, level)
            find_predecessors(self.row_order, items, 0, chain[level])
        return length

    @native
    def has_frequent_extension(self, items: Int32Array, rows: Int32Array, min_support: int) -> bool:
        """Return True if `items` plus one item has a support of `min_support` within `rows`."""
        extended_items = self.scratch_items[: len(items) + 1]
        for index in range(len(items)):
            extended_items[index] = items[index]
        for item in range(len(self.row_order.predecessor_counts)):
            extended_items[len(items)] = item
            if can_add_item(items, item, self.equalities) and (
                compute_support(self, extended_items, rows, self.sorted_rows) >= min_support
            ):
                return True
        return False

    @native
    def is_generator(self, items: Int32Array) -> bool:
        """Return True if no item of `items` is implied by the others."""
        for omitted_index in range(len(items)):
            for index in range(len(items) - 1):
                self.scratch_items[index] = items[index + (index >= omitted_index)]
            self.candidate[0] = items[omitted_index]
            if self.filter_implied_items(self.scratch_items[: len(items) - 1], self.candidate):
                return False
        return True


@native
def compute_support(
    counter: SupportCounter, items: Int32Array, rows: Int32Array, out: Int32Array
) -> int:
    """Return the support of `items` within `rows`, and write the sorted rows to `out`."""
    counter.sort_rows(items, rows, out)
    if counter.counts_pairs:
        return counter.count_pairs(items, out[: len(rows)])
    return counter.compute_levels(items, out[: len(rows)], 0, counter.levels)


@native
def prune_rows(
    counter: SupportCounter, items: Int32Array, rows: Int32Array, min_support: int
) -> int:
    """Move the rows on a chain of `min_support` rows to the front, and return their count.

    Call it directly after `compute_support`. No other row is on such a chain of a superset.
    """
    levels, heights, kept_count = counter.levels, counter.heights, 0
    counter.compute_levels(items, rows, 1, heights)
    for index in range(len(rows)):
        row = rows[index]
        rows[kept_count] = row
        kept_count += levels[row] + heights[row] > min_support
    return kept_count


@native
def _mark_longest_chains(counter: SupportCounter, items: Int32Array, length: int) -> None:
    """Set `row_order.scratch` to the rows of all longest chains. Requires current levels."""
    row_order, rows, levels = counter.row_order, counter.sorted_rows, counter.levels
    marked, predecessors = row_order.scratch, row_order.predecessors
    copy_bitset(row_order.level_masks[length - 1], marked)
    for index in range(len(rows) - 1, -1, -1):
        row = rows[index]
        if is_bit_set(marked, row) and levels[row] > 1:
            find_predecessors(row_order, items, 0, row)
            level_mask = row_order.level_masks[levels[row] - 2]
            for word in range(len(marked)):
                marked[word] |= predecessors[word] & level_mask[word]


@native
def _find_best_predecessor(counter: SupportCounter, level: int) -> int:
    """Return the predecessor at `level` with the highest positive count."""
    predecessors, rows, positive_counts = (
        counter.row_order.predecessors,
        counter.row_order.level_masks[level],
        counter.positive_counts,
    )
    best = -1
    for word in range(len(predecessors)):
        bits = predecessors[word] & rows[word]
        while bits:
            row = 64 * word + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            if best < 0 or positive_counts[row] > positive_counts[best]:
                best = row
    return best
