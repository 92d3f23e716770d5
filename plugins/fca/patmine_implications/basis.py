"""The Duquenne-Guigues basis (1986), by Close-by-One over intents and pseudo-intents.

The traversal order and pruning follow LinCbO (Janostik, Konecny and Krajca, 2021): children are
ordered by decreasing attribute, so every set is visited after its subsets. Instead of LinClosure's
counters, premises are stored by attribute, and one word tests 64 implications.
"""

import itertools

import attrs
import numpy as np

from patmine import Branching, InputError, native
from patmine.jit import (
    Bitset,
    BitsetMatrix,
    Cover,
    CoverMatrix,
    Int32Array,
    Int32Matrix,
    UInt64Array,
    copy_bitset,
    count_bits,
    find_next_set_bit,
    get_bit_mask,
    get_word_count,
    is_bit_set,
    pack_bits,
    popcount,
    trailing_zeros,
)
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN
from patmine.runtime import MemoryGuard
from patmine_implications.encoding import FIRST_ITEM, PREMISE_LENGTH, PREMISE_SUPPORT
from patmine_itemsets import Context

MAX_ATTRIBUTES = 20_000
MAX_CELLS = 4_000_000_000

_NO_WITNESS, _CONSTRAINT_VIOLATED = -1, -2
_SAMPLED_ROW_COUNT = 12


class Basis(Branching):
    """The tree of a context's intents, which writes an implication at each pseudo-intent."""

    items: Int32Array  # [attribute]: its index among the context's items
    rows: CoverMatrix  # [row, word]: each row's attributes
    columns: CoverMatrix  # [attribute, word]: each attribute's rows
    all_attributes: Bitset  # [word]
    min_support: int
    max_length: int
    intents: BitsetMatrix  # [depth, word]
    extents: CoverMatrix  # [depth, word]
    added_attributes: Int32Array  # [depth]: the node's children add greater attributes
    cursors: Int32Array  # [depth]: the next attribute to try
    # [depth, attribute]: a smaller attribute that it implies, at this node and in its subtree
    witnesses: Int32Matrix
    # [group of 64 implications, attribute]: the implications whose premise contains the attribute
    premises: BitsetMatrix
    conclusions: BitsetMatrix  # [implication, word]
    implication_count: int
    premise: Bitset  # [word]: the current node's premise
    is_pseudo_intent: bool
    absent_masks: UInt64Array  # [attribute]: all ones, or zero if it is in `premise`
    added: Int32Array  # [attribute]: the queue of attributes added to `premise`

    @classmethod
    def of(cls, context: Context, min_support: int = 0, max_length: int | None = None) -> "Basis":
        """Build the tree of implications whose premise meets `min_support` and `max_length`."""
        row_count = context.rows
        is_frequent = context.count_supports() >= min_support
        attribute_count = int(is_frequent.sum())
        if attribute_count > MAX_ATTRIBUTES or attribute_count * row_count > MAX_CELLS:
            raise InputError(
                f"a basis is limited to {MAX_ATTRIBUTES:,} items and {MAX_CELLS:,} cells, got "
                f"{attribute_count:,} items in {row_count:,} rows; raise constraints.min_support",
                key="constraints.min_support",
            )
        frequent_cells = np.flatnonzero(is_frequent[context.item_indices])
        frequent = attrs.evolve(
            context,
            items=tuple(itertools.compress(context.items, is_frequent)),
            offsets=np.searchsorted(frequent_cells, context.offsets),
            item_indices=(np.cumsum(is_frequent, dtype=np.int32) - 1)[
                context.item_indices[frequent_cells]
            ],
        )
        all_attributes = pack_bits(np.ones(attribute_count, bool))
        return cls(
            items=np.flatnonzero(is_frequent).astype(np.int32),
            rows=frequent.build_intents(),
            columns=frequent.build_extents(),
            all_attributes=all_attributes,
            min_support=min_support,
            max_length=attribute_count if max_length is None else max_length,
            intents=np.zeros((1, len(all_attributes)), np.uint64),
            extents=pack_bits(np.ones(row_count, bool))[np.newaxis],
            added_attributes=np.full(1, -2, np.int32),
            cursors=np.full(1, -1, np.int32),
            witnesses=np.full((1, attribute_count), _NO_WITNESS, np.int32),
            premises=np.empty((0, attribute_count), np.uint64),
            conclusions=np.empty((0, len(all_attributes)), np.uint64),
            premise=np.zeros_like(all_attributes),
            absent_masks=np.zeros(attribute_count, np.uint64),
            added=np.zeros(attribute_count, np.int32),
        )

    @property
    def width(self) -> int:
        """The maximum number of words that `write` needs."""
        return FIRST_ITEM + len(self.items)

    @native
    def descend(self, depth: int) -> int:
        if depth + 1 == len(self.cursors) or self.implication_count == len(self.conclusions):
            return BUFFER_FULL
        attribute = _find_next_attribute(self, depth)
        if attribute <= self.added_attributes[depth]:
            return NO_MORE_CHILDREN
        premise, parent = self.premise, self.intents[depth]
        intent, extent = self.intents[depth + 1], self.extents[depth + 1]
        copy_bitset(parent, premise)
        if depth:
            premise[attribute >> 6] |= get_bit_mask(attribute)
            support = _intersect_covers(self.extents[depth], self.columns[attribute], extent)
        else:
            support = _intersect_covers(self.extents[0], self.extents[0], extent)
        witness, missing_count = _CONSTRAINT_VIOLATED, 0
        if support >= self.min_support and count_bits(premise) <= self.max_length:
            _compute_intent(self, extent, intent)
            witness, missing_count = _NO_WITNESS, count_bits(intent) - count_bits(premise)
            if depth and missing_count:
                witness, missing_count = _saturate_premise(self, attribute, missing_count)
        if witness != _NO_WITNESS:
            if depth:
                self.witnesses[depth, attribute] = witness
            return CHILD_REJECTED
        self.is_pseudo_intent = missing_count > 0 and count_bits(premise) <= self.max_length
        self.added_attributes[depth + 1], self.cursors[depth + 1] = attribute, len(self.items) - 1
        if self.is_pseudo_intent:
            _store_implication(self, intent)
        earliest = _find_first_difference(intent, parent)
        if earliest < attribute:
            self.witnesses[depth, attribute] = earliest
            self.cursors[depth + 1] = attribute
        return support

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        if not self.is_pseudo_intent:
            return False
        premise, intent = self.premise, self.intents[depth]
        length = count_bits(premise)
        premise_end, conclusion_end = FIRST_ITEM, FIRST_ITEM + length
        for attribute in range(len(self.items)):
            if is_bit_set(premise, attribute):
                words[premise_end] = self.items[attribute]
                premise_end += 1
            elif is_bit_set(intent, attribute):
                words[conclusion_end] = self.items[attribute]
                conclusion_end += 1
        words[:FIRST_ITEM] = 0
        words[0], words[PREMISE_LENGTH] = conclusion_end - 1, length
        words[PREMISE_SUPPORT] = count_bits(self.extents[depth])
        return True

    def grow(self, memory: MemoryGuard) -> None:
        if self.implication_count == len(self.conclusions):
            self.conclusions = memory.grow(self.conclusions, self.implication_count + 1)
            self.premises = memory.grow(self.premises, get_word_count(len(self.conclusions)))
            return
        for name in ("intents", "extents", "witnesses", "added_attributes", "cursors"):
            setattr(self, name, memory.grow(getattr(self, name), len(self.cursors) + 1))


@native
def _find_next_attribute(basis: Basis, depth: int) -> int:
    """Return the next attribute to try, skipping those whose parent's witness is still valid."""
    attribute = int(basis.cursors[depth])
    intent, witnesses = basis.intents[depth], basis.witnesses
    while depth and attribute > basis.added_attributes[depth]:
        witness = witnesses[depth - 1, attribute]
        if not is_bit_set(intent, attribute):
            if witness == _NO_WITNESS or (witness >= 0 and is_bit_set(intent, witness)):
                witnesses[depth, attribute] = _NO_WITNESS
                break
            witnesses[depth, attribute] = witness
        attribute -= 1
    basis.cursors[depth] = attribute - 1
    return attribute


@native
def _intersect_covers(first: Cover, second: Cover, out: Cover) -> int:
    bit_count = 0
    for word in range(len(out)):
        out[word] = first[word] & second[word]
        bit_count += popcount(out[word])
    return bit_count


@native
def _find_first_difference(larger: Bitset, smaller: Bitset) -> int:
    """Return the first element of `larger` not in `smaller`, or else the bitset's capacity."""
    for word in range(len(larger)):
        extra = larger[word] & ~smaller[word]
        if extra:
            return int(64 * word + trailing_zeros(extra))
    return 64 * len(larger)


@native
def _compute_intent(basis: Basis, extent: Cover, intent: Bitset) -> None:
    """Write the attributes common to all rows of `extent` to `intent`.

    A few rows eliminate most attributes, and the others are verified against their columns.
    """
    copy_bitset(basis.all_attributes, intent)
    sampled_count, row = 0, find_next_set_bit(extent, 0)
    while row >= 0 and sampled_count < _SAMPLED_ROW_COUNT:
        row_attributes = basis.rows[row]
        for word in range(len(intent)):
            intent[word] &= row_attributes[word]
        sampled_count, row = sampled_count + 1, find_next_set_bit(extent, row + 1)
    if sampled_count < _SAMPLED_ROW_COUNT:
        return
    for word in range(len(intent)):
        unverified = intent[word] & ~basis.premise[word]
        while unverified:
            attribute = 64 * word + trailing_zeros(unverified)
            unverified &= unverified - np.uint64(1)
            if _find_first_difference(extent, basis.columns[attribute]) < 64 * len(extent):
                intent[word] ^= get_bit_mask(attribute)


@native
def _saturate_premise(basis: Basis, attribute: int, missing_count: int) -> tuple[int, int]:
    """Apply the known implications to `basis.premise`, an intent extended by `attribute`.

    Return a smaller attribute that they add, or `_NO_WITNESS`, and the number of attributes of the
    closure that are still missing.
    """
    premise, absent_masks, added = basis.premise, basis.absent_masks, basis.added
    for other in range(len(absent_masks)):
        absent_masks[other] = np.uint64(is_bit_set(premise, other)) - np.uint64(1)
    added[0], first_unprocessed, added_count = attribute, 0, 1
    while first_unprocessed < added_count:
        pass_end = added_count
        for group in range((basis.implication_count + 63) >> 6):
            premise_masks, triggered, blocked = basis.premises[group], np.uint64(0), np.uint64(0)
            for index in range(first_unprocessed, added_count):
                triggered |= premise_masks[added[index]]
            if not triggered:
                continue
            for other in range(len(absent_masks)):
                blocked |= premise_masks[other] & absent_masks[other]
            triggered &= ~blocked
            while triggered:
                conclusion = basis.conclusions[64 * group + trailing_zeros(triggered)]
                triggered &= triggered - np.uint64(1)
                new_attribute = _find_first_difference(conclusion, premise)
                while new_attribute < len(absent_masks):
                    if new_attribute < attribute:
                        return new_attribute, missing_count
                    premise[new_attribute >> 6] |= get_bit_mask(new_attribute)
                    absent_masks[new_attribute], added[added_count] = 0, new_attribute
                    added_count += 1
                    missing_count -= 1
                    new_attribute = _find_first_difference(conclusion, premise)
                if not missing_count:
                    return _NO_WITNESS, 0
        first_unprocessed = pass_end
    return _NO_WITNESS, missing_count


@native
def _store_implication(basis: Basis, conclusion: Bitset) -> None:
    premise_masks = basis.premises[basis.implication_count >> 6]
    for attribute in range(len(premise_masks)):
        if not basis.implication_count & 63:
            premise_masks[attribute] = 0
        if is_bit_set(basis.premise, attribute):
            premise_masks[attribute] |= get_bit_mask(basis.implication_count)
    copy_bitset(conclusion, basis.conclusions[basis.implication_count])
    basis.implication_count += 1
