"""Association rules (Agrawal, Imielinski and Swami, 1993), generated from a stream of itemsets.

The supports of a rule's sides come from a cache of fixed size, or else from their covers. So no
itemset is stored, and itemsets may arrive in any order.
"""

from collections.abc import Callable, Mapping

import numpy as np

from patmine import Branching, Space, native
from patmine.jit import Cover, Int32Array, UInt64Matrix, count_bits, get_word_count, mix64
from patmine.patterns import CHILD_REJECTED, NO_MORE_CHILDREN
from patmine.runtime import MemoryGuard
from patmine_implications.encoding import (
    CONCLUSION_SUPPORT,
    FIRST_ITEM,
    PREMISE_LENGTH,
    PREMISE_SUPPORT,
)
from patmine_implications.itemset_iterator import ItemsetIterator, advance_itemset
from patmine_itemsets import Context

_CACHE_SIZE = 1 << 19
_PREMISE, _CONCLUSION, _BOTH = 1, 2, 3


class RuleTree(Branching):
    """Itemsets are at depth 1. Each step below moves one more item into the conclusion."""

    itemsets: ItemsetIterator
    cover: Callable[[Int32Array, Cover], None]
    min_confidence: float
    min_lift: float
    max_conclusion: int
    first_target_item: int  # Only items from this index are conclusions; 0 without a target.
    rows: int
    columns: Int32Array  # [item]: its column; each member of a set counts as a column
    chain_ids: Int32Array  # [item]: shared by the bounds in one direction on one column
    itemset: Int32Array  # [width]
    support: int
    premise_support: int
    sides: Int32Array  # [position in `itemset`]: _PREMISE or _CONCLUSION
    moved_positions: Int32Array  # [depth]: the position last moved to the conclusion
    subset: Int32Array  # [width]: scratch
    extent: Cover  # [word]: scratch
    cache: UInt64Matrix  # [_CACHE_SIZE, 3]: an itemset's 128-bit hash, and its support

    @classmethod
    def from_itemsets(
        cls,
        space: Space,
        context: Context,
        itemsets: ItemsetIterator,
        *,
        is_reduced: bool,
        **limits: float,
    ) -> "RuleTree":
        """Build the rule tree over `itemsets`.

        If `is_reduced`, no rule has two bounds in the same direction on one column.
        """
        columns = chain_ids = np.arange(len(context.items), dtype=np.int32)
        if context.conditions:
            columns = _factorize_keys([condition["column"] for condition in context.conditions])
            if is_reduced:
                chain_ids = _factorize_keys(
                    list(map(_get_chain_key, context.items, context.conditions))
                )
        return cls(
            itemsets=itemsets,
            cover=space.cover,
            rows=space.rows,
            columns=columns,
            chain_ids=chain_ids,
            itemset=np.zeros(space.width, np.int32),
            sides=np.zeros(space.width, np.int32),
            moved_positions=np.zeros(space.width + 2, np.int32),
            subset=np.zeros(space.width, np.int32),
            extent=np.zeros(get_word_count(space.rows), np.uint64),
            cache=np.zeros((_CACHE_SIZE, 3), np.uint64),
            **limits,
        )

    @native
    def descend(self, depth: int) -> int:
        if depth == 0:
            return _advance_itemsets(self)
        sides, moved_positions, length = self.sides, self.moved_positions, self.itemset[0]
        if moved_positions[depth] > moved_positions[depth - 1]:
            sides[moved_positions[depth]] = _PREMISE
        if moved_positions[depth] == length or depth > self.max_conclusion or depth >= length:
            return NO_MORE_CHILDREN
        moved_positions[depth] += 1
        moved_positions[depth + 1] = moved_positions[depth]
        sides[moved_positions[depth]] = _CONCLUSION
        self.premise_support = _get_side_support(self, _PREMISE)
        if self.support / self.premise_support < self.min_confidence:
            return CHILD_REJECTED  # A smaller premise cannot have a higher confidence.
        return self.support

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        if depth == 1:
            return False
        itemset, sides, columns = self.itemset, self.sides, self.columns
        for position in range(1, itemset[0] + 1 if self.first_target_item else 0):
            if (sides[position] == _CONCLUSION) != (itemset[position] >= self.first_target_item):
                return False
        for position in range(1, itemset[0]):
            if (
                sides[position] != sides[position + 1]
                and columns[itemset[position]] == columns[itemset[position + 1]]
            ):
                return False
        conclusion_support = _get_side_support(self, _CONCLUSION)
        if self.support * self.rows / (self.premise_support * conclusion_support) < self.min_lift:
            return False
        words[0], words[PREMISE_LENGTH] = FIRST_ITEM + itemset[0] - 1, itemset[0] - depth + 1
        words[PREMISE_SUPPORT], words[CONCLUSION_SUPPORT] = self.premise_support, conclusion_support
        word_count = FIRST_ITEM
        for side in range(_PREMISE, _BOTH):
            for position in range(1, itemset[0] + 1):
                if sides[position] == side:
                    words[word_count] = itemset[position]
                    word_count += 1
        return True

    def grow(self, memory: MemoryGuard) -> None:
        self.itemsets.grow(memory)


def _get_chain_key(item: str, condition: Mapping[str, object]) -> str:
    """Return a key for the column and the direction of `item`.

    Bounds on an ordered nominal column all have the op "in", so the direction is read from the
    name.
    """
    return repr((condition["column"], condition["op"], " <= " in item))


def _factorize_keys(keys: list[str]) -> Int32Array:
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(key, len(codes)) for key in keys], np.int32)


@native
def _advance_itemsets(tree: RuleTree) -> int:
    """Make one attempt to reach the next itemset, and cache its support."""
    itemset, chain_ids = tree.itemset, tree.chain_ids
    support = advance_itemset(tree.itemsets, itemset)
    if support < 0:
        return support
    if itemset[0] and itemset[itemset[0]] < tree.first_target_item:
        return CHILD_REJECTED
    for position in range(1, itemset[0]):
        if chain_ids[itemset[position]] == chain_ids[itemset[position + 1]]:
            return CHILD_REJECTED
    tree.sides[1 : itemset[0] + 1] = _PREMISE
    tree.support, tree.moved_positions[1] = support, 0
    first_hash, second_hash = _select_side(tree, _BOTH)
    entry = tree.cache[np.int64(first_hash) & (_CACHE_SIZE - 1)]
    entry[0], entry[1], entry[2] = first_hash, second_hash, support
    return support


@native
def _select_side(tree: RuleTree, side: int) -> tuple[np.uint64, np.uint64]:
    """Write the items on `side` to `tree.subset`, and return their 128-bit hash."""
    itemset, sides, subset = tree.itemset, tree.sides, tree.subset
    first_hash = second_hash = np.uint64(1)
    length = 0
    for position in range(1, itemset[0] + 1):
        if sides[position] & side:
            length += 1
            subset[length] = itemset[position]
            first_hash += mix64(np.uint64(2 * itemset[position] + 1))
            second_hash += mix64(np.uint64(2 * itemset[position] + 2))
    subset[0] = length
    return first_hash, second_hash


@native
def _get_side_support(tree: RuleTree, side: int) -> int:
    first_hash, second_hash = _select_side(tree, side)
    entry = tree.cache[np.int64(first_hash) & (_CACHE_SIZE - 1)]
    if entry[0] != first_hash or entry[1] != second_hash:
        tree.cover(tree.subset, tree.extent)
        entry[0], entry[1], entry[2] = first_hash, second_hash, count_bits(tree.extent)
    return int(np.int64(entry[2]))
