"""One tree for frequent, closed, maximal and generating gradual itemsets.

A node adds an item less than its last one, in increasing order. An item that fails at a
node is then known to fail everywhere under that node's later children.
"""

from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from patmine import Branching, native
from patmine.jit import BoolArray, Int32Array, Int32Matrix, Int64Array, UInt64Array, mix64
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN, PatternFamily
from patmine.runtime import MemoryGuard
from patmine.search import Interner, intern_key
from patmine_gradual.counting import SupportCounter, compute_support, prune_rows
from patmine_gradual.items import (
    canonicalize_direction,
    count_columns,
    has_both_directions,
    is_canonical,
)

_CLOSED, _FREQUENT, _MAXIMAL, _GENERATORS = range(4)  # as in `PatternFamily`
_FAILURE_CACHE_SIZE = 1 << 17
# Row pruning removes few rows once the support exceeds `min_support` by this factor.
_MAX_PRUNING_RATIO = 3


class GradualTree(Branching):
    """The empty itemset is at depth 1, so a node has `depth - 1` items on its path."""

    has_frequent_extension: Callable[[Int32Array, Int32Array, int], bool]
    is_generator: Callable[[Int32Array], bool]
    counter: SupportCounter
    family: int
    min_support: int
    min_columns: int
    max_columns: int
    mirrors: bool
    emits_bottom: bool
    support: int
    path: Int32Array  # [items]
    next_item: Int32Array  # [depths] the item to try next
    stop_item: Int32Array  # [depths] the exclusive upper bound of `next_item`
    failure_depths: Int32Array  # [items] the depth at which the item failed, or 0
    insertion_depths: Int32Array  # [items] the depth at which the item was added, or 0
    active_rows: Int32Matrix  # [depths, rows] the rows that can contribute to the support
    active_row_counts: Int32Array  # [depths]
    candidates: Int32Array  # [items] scratch
    failure_cache: UInt64Array  # [_FAILURE_CACHE_SIZE] the hashes of recently rejected itemsets
    seen_itemsets: Interner  # closed itemsets with both directions of a column

    @classmethod
    def create(
        cls, counter: SupportCounter, family: PatternFamily, **options: Any
    ) -> "GradualTree":
        item_count, row_count = counter.row_order.predecessor_counts.shape
        item_fields, depth_fields = (
            ("path", "failure_depths", "insertion_depths", "candidates"),
            ("next_item", "stop_item", "active_row_counts"),
        )
        tree = cls(
            has_frequent_extension=counter.has_frequent_extension,
            is_generator=counter.is_generator,
            counter=counter,
            family=get_args(PatternFamily).index(family),
            active_rows=np.empty((item_count + 2, row_count), np.int32),
            failure_cache=np.zeros(_FAILURE_CACHE_SIZE, np.uint64),
            seen_itemsets=Interner.empty(),
            **{name: np.zeros(item_count, np.int32) for name in item_fields},
            **{name: np.zeros(item_count + 2, np.int32) for name in depth_fields},
            **options,
        )
        tree.active_rows[0], tree.active_row_counts[0] = counter.all_rows, row_count
        return tree

    @property
    def has_independent_subtrees(self) -> bool:
        return True

    @native
    def descend(self, depth: int) -> int:
        if self.seen_itemsets.size == len(self.seen_itemsets.keys):
            return BUFFER_FULL
        counter, failure_depths, insertion_depths = (
            self.counter,
            self.failure_depths,
            self.insertion_depths,
        )
        for other_item in range(len(insertion_depths)):
            insertion_depths[other_item] *= insertion_depths[other_item] <= depth
            failure_depths[other_item] *= failure_depths[other_item] <= depth
        item, stop = 0, len(insertion_depths)
        if depth:
            item = _find_next_candidate(self, depth, self.next_item[depth], self.stop_item[depth])
            if item >= self.stop_item[depth]:
                return NO_MORE_CHILDREN
            self.next_item[depth], self.path[depth - 1], insertion_depths[item] = (
                item + 1,
                item,
                depth + 1,
            )
            stop = item if counter.equalities else item & ~1
        elif self.next_item[0]:
            return _visit_bottom(self)
        self.next_item[0] = 1
        items, rows = (
            self.path[:depth],
            self.active_rows[depth + 1, : self.active_row_counts[depth]],
        )
        self.support = 0
        if not _has_failed_subset(self, items):
            self.support = compute_support(
                counter, items, self.active_rows[depth, : len(rows)], rows
            )
        if self.support < self.min_support or (
            self.family == _GENERATORS and not self.is_generator(items)
        ):
            failure_depths[item] = depth
            for flip in range(2):
                key = _hash_items(items, flip)
                self.failure_cache[np.int64(key) & (_FAILURE_CACHE_SIZE - 1)] = key
            return CHILD_REJECTED
        if self.family == _CLOSED and not _add_implied_items(self, depth, item):
            return CHILD_REJECTED
        column_count = 0
        for other_item in range(0, len(insertion_depths), 2):
            column_count += (insertion_depths[other_item] | insertion_depths[other_item + 1]) > 0
        if column_count > self.max_columns:
            return CHILD_REJECTED
        if column_count == self.max_columns and self.family != _CLOSED and not counter.equalities:
            stop = 0
        self.next_item[depth + 1], self.stop_item[depth + 1] = 0, stop
        self.active_row_counts[depth + 1] = len(rows)
        should_prune = (
            not counter.counts_pairs and self.support < _MAX_PRUNING_RATIO * self.min_support
        )
        if should_prune and _find_next_candidate(self, depth + 1, 0, stop) < stop:
            self.active_row_counts[depth + 1] = prune_rows(counter, items, rows, self.min_support)
        return self.support

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        first = 1 + self.counter.counts_pairs
        end = first
        words[1] = self.support
        for item in range(len(self.insertion_depths)):
            if self.insertion_depths[item]:
                words[end] = item
                end += 1
        words[0], items = end - 1, words[first:end]
        column_count = count_columns(items)
        if not self.min_columns <= column_count <= self.max_columns:
            return False
        rows = self.active_rows[depth, : self.active_row_counts[depth]]
        if self.family == _MAXIMAL and self.has_frequent_extension(items, rows, self.min_support):
            return False
        if not self.mirrors:
            # The tree fixes the last column's direction. If it has both, each mirror is reached.
            is_reached_twice = len(items) > 1 and has_both_directions(items, len(items) - 2)
            if self.family != _CLOSED and is_reached_twice and not is_canonical(items):
                return False
            canonicalize_direction(items)
        return self.family != _CLOSED or _register_itemset(self, items)

    def mark_first_occurrences(self, words: Int32Array, starts: Int64Array) -> BoolArray | None:
        if self.family != _CLOSED:
            return None
        self.seen_itemsets.reserve(len(starts), MemoryGuard(None))
        _mark_new_itemsets(self, words, starts, marks := np.empty(len(starts), bool))
        return marks

    def grow(self, memory: MemoryGuard) -> None:
        self.seen_itemsets.reserve(1024, memory)


@native
def _register_itemset(tree: GradualTree, items: Int32Array) -> bool:
    """Record `items`, and return True if it is the first occurrence."""
    previous_size = tree.seen_itemsets.size
    return (
        count_columns(items) == len(items)
        or intern_key(tree.seen_itemsets, _hash_items(items, 0)) == previous_size
    )


@native
def _mark_new_itemsets(
    tree: GradualTree, words: Int32Array, starts: Int64Array, marks: BoolArray
) -> None:
    for index, start in enumerate(starts):
        marks[index] = _register_itemset(
            tree, words[start + 1 + tree.counter.counts_pairs : start + words[start] + 1]
        )


@native
def _hash_items(items: Int32Array, flip: int) -> np.uint64:
    key = np.uint64(1)
    for item in items:
        key += mix64(np.uint64((item ^ flip) + 1))
    return key


@native
def _has_failed_subset(tree: GradualTree, items: Int32Array) -> bool:
    """Return True if the cache has a failed subset of `items` (Apriori pruning).

    Every subset, or its mirror, is visited before `items`.
    """
    itemset_hash = _hash_items(items, 0)
    for item in items:
        key = itemset_hash - mix64(np.uint64(item + 1))
        if tree.failure_cache[np.int64(key) & (_FAILURE_CACHE_SIZE - 1)] == key:
            return True
    return False


@native
def _find_next_candidate(tree: GradualTree, depth: int, item: int, stop: int) -> int:
    is_direction_fixed = depth == 1 and not tree.mirrors
    while item < stop and (
        tree.failure_depths[item]
        or tree.insertion_depths[item]
        or (is_direction_fixed and not item & 1)
    ):
        item += 1
    return item


@native
def _add_implied_items(tree: GradualTree, depth: int, added: int) -> bool:
    """Add the implied items. Return False if one is in a column that the path has skipped.

    Close-by-One would also reject the opposite direction of a column of the path. But no path has
    both directions, so this may be the only path to that closure; `write` drops duplicates.
    """
    insertion_depths, candidates, count = tree.insertion_depths, tree.candidates, 0
    for item in range(len(insertion_depths)):
        candidates[count] = item
        count += not insertion_depths[item] and not tree.failure_depths[item]
    for index in range(tree.counter.filter_implied_items(tree.path[:depth], candidates[:count])):
        item = candidates[index]
        if depth and item >> 1 > added >> 1 and not insertion_depths[item ^ 1]:
            return False
        insertion_depths[item] = depth + 1
    return True


@native
def _visit_bottom(tree: GradualTree) -> int:
    """Visit the itemset of all items, if no pair of rows respects it."""
    if not tree.emits_bottom:
        return NO_MORE_CHILDREN
    tree.emits_bottom = False
    for item in range(len(tree.path)):
        tree.path[item], tree.insertion_depths[item] = item, 1
    tree.next_item[1] = tree.stop_item[1] = 0
    tree.support = compute_support(
        tree.counter, tree.path, tree.active_rows[0], tree.active_rows[1]
    )
    return tree.support if tree.support < tree.min_support else CHILD_REJECTED
