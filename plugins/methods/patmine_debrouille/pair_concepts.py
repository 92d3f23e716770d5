"""The top two levels of Close-by-One's tree: the concepts that one or two rows generate.

A pair lies in a concept above the threshold exactly if the pair's own concept is above it, so these
give the same pairs as the whole lattice. They are at most quadratic in number, whereas 40 labels
that a classifier cannot distinguish have 2^40 concepts of high score.
"""

import numpy as np

from patmine import MeetBranching, Space, native
from patmine.jit import (
    Cover,
    Int32Array,
    Int32Matrix,
    copy_bitset,
    count_bits,
    find_next_set_bit,
    get_bit_mask,
    mix64,
    pack_bits,
)
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN, copy_words
from patmine.runtime import MemoryGuard
from patmine.search import Interner, intern_key


class PairConcepts(MeetBranching):
    # Replaces the canonicity test, which would lose a pair whose closure adds an earlier row.
    seen_concepts: Interner
    is_new: bool
    words: Int32Matrix  # [3, width] the pattern at each depth
    first_candidates: Cover  # the rows still to try at depth 0
    second_candidates: Cover  # the rows still to try at depth 1
    extent: Cover

    @classmethod
    def create(cls, space: Space) -> "PairConcepts":
        first_candidates = pack_bits(np.ones(space.rows, bool))
        return cls(
            space,
            seen_concepts=Interner.empty(),
            words=np.zeros((3, space.width), np.int32),
            first_candidates=first_candidates,
            second_candidates=np.zeros_like(first_candidates),
            extent=np.zeros_like(first_candidates),
        )

    @native
    def descend(self, depth: int) -> int:
        if self.seen_concepts.size == len(self.seen_concepts.keys):
            return BUFFER_FULL
        row = (
            -1
            if depth == 2
            else _pop_row(self.second_candidates if depth else self.first_candidates)
        )
        if row < 0:
            return NO_MORE_CHILDREN
        child = self.words[depth + 1]
        if not (self.meet(self.words[1], row, child) if depth else self.row_words(row, child)):
            return CHILD_REJECTED
        if depth == 0:
            copy_bitset(self.first_candidates, self.second_candidates)
            self.partners(child, self.second_candidates)
        key, previous_size = np.uint64(0), self.seen_concepts.size
        for position in range(child[0] + 1):
            key += mix64(np.uint64((position + 1 << 32) + child[position]))
        self.is_new = intern_key(self.seen_concepts, key) == previous_size
        if not self.is_new:
            return CHILD_REJECTED if depth else 1  # A duplicate row still has pairs to visit.
        self.cover(child, self.extent)
        return count_bits(self.extent)

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        copy_words(self.words[depth], words)
        return self.is_new and self.is_listed(words)

    def grow(self, memory: MemoryGuard) -> None:
        self.seen_concepts.reserve(1024, memory)


@native
def _pop_row(rows: Cover) -> int:
    row = find_next_set_bit(rows, 0)
    if row >= 0:
        rows[row >> 6] ^= get_bit_mask(row)
    return row
