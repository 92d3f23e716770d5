"""The sequence language (thesis, section 6.2)."""

import math

import numpy as np

from patmine import (
    PAST_PARTS,
    Branching,
    Candidate,
    Language,
    Random,
    Space,
    Task,
    Terms,
    WordedSpace,
    native,
)
from patmine.jit import (
    Cover,
    Int32Array,
    Int64Array,
    count_bits,
    popcount,
    random_below,
    trailing_zeros,
)
from patmine.patterns import BatchDescription, PatternFamily, TermTemplate, copy_words
from patmine_sequences.database import STARTS_ITEMSET, Database
from patmine_sequences.growth import GrowthTree
from patmine_sequences.matching import Matcher, match_pattern

NEEDS_SEQUENCES = {"sequences": "the sequence language"}
_MAX_LEAP_ATTEMPTS = 8


class Sequence(Language):
    """Itemsets in order, with any gaps between them."""

    name = "sequence"
    row_type = "sequences"
    offers = frozenset({"steps", "editing", "frequent", "sequences"})

    def bind(self, task: Task) -> "SequenceSpace":
        return SequenceSpace(task)


class SequenceSpace(WordedSpace):
    """A move puts one frequent item in a slot: slot 2k is a new itemset before itemset k, and
    slot 2k + 1 is itemset k itself."""

    matcher: Matcher
    max_length: int
    has_sets: bool  # True if some itemset has several items.
    move_items: Int32Array  # [frequent item]
    item_moves: Int32Array  # [item]: its index in `move_items`, or -1
    values: Int32Array  # [occurrence]: the encoded sequences
    offsets: Int64Array  # [row + 1]: offsets into `values`
    database: Database
    task: Task

    def __init__(self, task: Task) -> None:
        data = Database.from_task(task)
        is_frequent = data.is_frequent(task.min_support)
        max_row_length = max(1, int(np.diff(data.offsets).max(initial=0)))
        max_length = min(task.max_length or max_row_length, max_row_length)
        super().__init__(
            rows=task.rows,
            width=1 + max_length,
            max_length=max_length,
            matcher=Matcher.from_database(data),
            has_sets=data.lengths.sum() < len(data.items),
            move_items=np.flatnonzero(is_frequent).astype(np.int32),
            item_moves=np.where(is_frequent, np.cumsum(is_frequent) - 1, -1).astype(np.int32),
            values=data.column.values,
            offsets=data.offsets,
            database=data,
            task=task,
        )
        self.names = tuple(map(str, data.column.levels))
        self._item_hashes = np.random.default_rng(0).integers(0, 2**63, len(self.names), np.uint64)

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        match_pattern(self.matcher, words, out)

    @native
    def moves(self, parent: Candidate) -> int:
        if parent.words[0] == self.max_length:
            return 0
        return (2 * _count_itemsets(parent.words) + 1) * len(self.move_items)

    @native
    def step(self, parent: Candidate, move: int, anchors: int, child: Candidate) -> bool:
        if parent.words[0] >= self.max_length or not len(self.move_items):
            return False
        slot, choice = divmod(move, len(self.move_items))
        if slot & 1 and not self.has_sets:
            return False
        copy_words(parent.words, child.words)
        if not _insert_item(child.words, slot, self.move_items[choice]):
            return False
        match_pattern(self.matcher, child.words, child.cover)
        return True

    @native
    def leap(self, candidate: Candidate, first_move: int, jump: int, random: Random) -> int:
        """Insert an item from a random covered row, since most other items would cover nothing."""
        words, support = candidate.words, count_bits(candidate.cover)
        if words[0] == self.max_length or not support:
            return -1
        for _ in range(_MAX_LEAP_ATTEMPTS):
            row = _find_nth_row(candidate.cover, random_below(random, support))
            sequence = self.values[self.offsets[row] : self.offsets[row + 1]]
            if len(sequence) <= words[0]:
                continue
            position = random_below(random, len(sequence))
            item, slot = sequence[position] >> 1, _find_slot(words, sequence, position)
            if self.item_moves[item] >= 0 and _insert_item(words, slot, item):
                match_pattern(self.matcher, words, candidate.cover)
                return int(slot * len(self.move_items) + self.item_moves[item])
        return -1

    @native
    def release(self, parent: Candidate, part: int, child: Candidate) -> int:
        """Remove the item at index `part` from `parent`, and return the move that inserts it."""
        words, size, position = child.words, parent.words[0], part + 1
        if part >= size:
            return PAST_PARTS
        copy_words(parent.words, words)
        item, itemset = words[position] >> 1, -1
        for earlier in range(1, position + 1):
            itemset += words[earlier] & STARTS_ITEMSET
        is_alone = words[position] & STARTS_ITEMSET and (
            position == size or words[position + 1] & STARTS_ITEMSET
        )
        if position < size:
            words[position + 1] |= words[position] & STARTS_ITEMSET
        for later in range(position, size):
            words[later] = words[later + 1]
        words[0] = size - 1
        match_pattern(self.matcher, words, child.cover)
        slot = 2 * itemset + (0 if is_alone else 1)
        return int(slot * len(self.move_items) + max(self.item_moves[item], 0))

    def translate(self, words: Int32Array, source: Space) -> Int32Array:
        return words[: words[0] + 1].copy()

    def log_size(self) -> float:
        """Bound the pattern count: a pattern that covers a row is a subset of that row's items."""
        log_subsequence_count = np.logaddexp.reduce(np.diff(self.offsets) * math.log(2))
        return min(
            float(log_subsequence_count), self.max_length * math.log(2 * len(self.names) + 1)
        )

    def get_code_length(self, words: Int32Array) -> float:
        """Encode the item count of `words` in unary, then each item and each itemset boundary."""
        size = int(words[0])
        if not size:
            return 0.0
        boundary_bit_count = size - 1 if self.has_sets else 0
        return (size + boundary_bit_count) * math.log(2) + size * math.log(len(self.names))

    def branching(self, family: PatternFamily) -> Branching | None:
        support = max(self.task.min_support, 1)
        return GrowthTree.from_database(self.database, self.max_length, (support, 0, 0))

    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription:
        flat = Terms.from_words(words, starts, int)
        items, itemset_starts = flat.term_ids >> 1, np.flatnonzero(flat.term_ids & STARTS_ITEMSET)
        ends = np.append(itemset_starts[1:], len(items))
        # Itemsets are identified by a 64-bit hash, as covers are.
        hashes = np.add.reduceat(self._item_hashes[items], itemset_starts)
        _, first_indices, itemset_ids = np.unique(hashes, return_index=True, return_inverse=True)

        def get_item_names(itemset_id: int) -> list[str]:
            itemset = items[
                itemset_starts[first_indices[itemset_id]] : ends[first_indices[itemset_id]]
            ]
            return [self.names[item] for item in itemset.tolist()]

        itemsets = Terms(
            np.searchsorted(itemset_starts, flat.offsets),
            itemset_ids.astype(np.int32),
            get_item_names,
        )
        return BatchDescription(
            TermTemplate(itemsets, "<", " ", ">", "<>", _format_itemset), {"itemsets": itemsets}
        )


def _format_itemset(names: list[str]) -> str:
    return "{" + ", ".join(names) + "}"


def get_sequence_space(space: Space) -> SequenceSpace:
    """Return `space` as a `SequenceSpace`; its language must offer "sequences"."""
    assert isinstance(space, SequenceSpace)
    return space


@native
def _count_itemsets(words: Int32Array) -> int:
    itemset_count = 0
    for position in range(1, words[0] + 1):
        itemset_count += words[position] & STARTS_ITEMSET
    return itemset_count


@native
def _insert_item(words: Int32Array, slot: int, item: int) -> bool:
    """Insert `item` into `slot` of `words`.

    Return False, and change nothing, if the slot does not exist or already contains `item`.
    """
    size, position, itemset_count = words[0], 1, 0
    while position <= size and itemset_count + (words[position] & STARTS_ITEMSET) <= slot >> 1:
        itemset_count += words[position] & STARTS_ITEMSET
        position += 1
    if itemset_count < slot >> 1 or (slot & 1 and position > size):
        return False
    first = position
    if slot & 1:
        while (
            position <= size
            and (position == first or not words[position] & STARTS_ITEMSET)
            and words[position] >> 1 <= item
        ):
            if words[position] >> 1 == item:
                return False
            position += 1
        if position == first:
            words[position] -= STARTS_ITEMSET
    for later in range(size, position - 1, -1):
        words[later + 1] = words[later]
    words[0], words[position] = size + 1, 2 * item + (position == first)
    return True


@native
def _find_nth_row(cover: Cover, rank: int) -> int:
    word = 0
    while popcount(cover[word]) <= rank:
        rank -= popcount(cover[word])
        word += 1
    bits = cover[word]
    for _ in range(rank):
        bits &= bits - np.uint64(1)
    return 64 * word + trailing_zeros(bits)


@native
def _find_slot(words: Int32Array, row: Int32Array, target: int) -> int:
    """Return the slot of `row[target]` under the earliest match of `words` in `row`."""
    slot, position, cell = 0, 1, 0
    while True:
        next_position, is_started = position, False
        while cell < len(row) and not (is_started and row[cell] & STARTS_ITEMSET):
            is_in_itemset = next_position <= words[0] and (
                next_position == position or not words[next_position] & STARTS_ITEMSET
            )
            next_position += is_in_itemset and words[next_position] >> 1 == row[cell] >> 1
            cell, is_started = cell + 1, True
        is_matched = next_position > position and (
            next_position > words[0] or words[next_position] & STARTS_ITEMSET != 0
        )
        if cell > target:
            return slot + int(is_matched)
        if is_matched:
            slot, position = slot + 2, next_position
