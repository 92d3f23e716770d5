"""Close-by-One (Kuznetsov, 1993) on a pattern structure: it needs only a meet.

A child adds one later row to its parent's extent and closes it. It is kept if the closure adds no
earlier row, so that each closed extent has one parent.
"""

import numpy as np

from patmine import MeetBranching, Space, native
from patmine.jit import (
    CoverMatrix,
    Int32Array,
    Int32Matrix,
    count_bits,
    count_bits_split,
    get_bit_mask,
    get_word_count,
    pack_bits,
    trailing_zeros,
)
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN, copy_words
from patmine.runtime import MemoryGuard

_INITIAL_DEPTH_CAPACITY = 8


class MeetTree(MeetBranching):
    """The Close-by-One tree of a space that implements `meet`."""

    min_support: int
    bottom_pending: bool
    words: Int32Matrix  # [depth, width]: each node's pattern; at depth 0, the bottom pattern
    extents: CoverMatrix  # [depth, word]
    candidate_rows: CoverMatrix  # [depth, word]: the rows that may still generate a child
    cursors: Int32Array  # [depth]: the first word of `candidate_rows` that may be nonzero

    @classmethod
    def from_space(cls, space: Space, min_support: int) -> "MeetTree":
        words = np.zeros((_INITIAL_DEPTH_CAPACITY, space.width), np.int32)
        extents, candidate_rows = np.zeros(
            (2, _INITIAL_DEPTH_CAPACITY, get_word_count(space.rows)), np.uint64
        )
        candidate_rows[0] = pack_bits(np.ones(space.rows, bool))
        return cls(
            space,
            min_support=min_support,
            bottom_pending=min_support == 0 and cls.has_empty_bottom(space, words[0]),
            words=words,
            extents=extents,
            candidate_rows=candidate_rows,
            cursors=np.zeros(_INITIAL_DEPTH_CAPACITY, np.int32),
        )

    @property
    def has_independent_subtrees(self) -> bool:
        return True

    @native
    def descend(self, depth: int) -> int:
        if depth + 1 == len(self.cursors):
            return BUFFER_FULL
        candidate_rows = self.candidate_rows[depth]
        child = self.words[depth + 1]
        word_index = self.cursors[depth]
        if self.bottom_pending:
            self.bottom_pending = False
            copy_words(self.words[0], child)
            self.cursors[1] = len(candidate_rows)
            return 0
        while word_index < len(candidate_rows) and not candidate_rows[word_index]:
            word_index += 1
        if word_index == len(candidate_rows):
            return NO_MORE_CHILDREN
        row = 64 * word_index + trailing_zeros(candidate_rows[word_index])
        candidate_rows[word_index] ^= get_bit_mask(row)
        self.cursors[depth] = word_index
        if not (self.meet(self.words[depth], row, child) if depth else self.row_words(row, child)):
            return CHILD_REJECTED
        extent = self.extents[depth + 1]
        self.cover(child, extent)
        earlier_count, later_count = count_bits_split(extent, row)
        if earlier_count != count_bits_split(self.extents[depth], row)[0]:
            return CHILD_REJECTED
        child_candidates = self.candidate_rows[depth + 1]
        for index in range(len(candidate_rows)):
            child_candidates[index] = candidate_rows[index] & ~extent[index]
        self.partners(child, child_candidates)
        if (
            self.min_support > 1
            and earlier_count + later_count + count_bits(child_candidates) < self.min_support
        ):
            return CHILD_REJECTED
        self.cursors[depth + 1] = word_index
        return earlier_count + later_count

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        copy_words(self.words[depth], words)
        return self.is_listed(words)

    def grow(self, memory: MemoryGuard) -> None:
        capacity = 2 * len(self.cursors)
        self.words = memory.grow(self.words, capacity)
        self.extents = memory.grow(self.extents, capacity)
        self.candidate_rows = memory.grow(self.candidate_rows, capacity)
        self.cursors = memory.grow(self.cursors, capacity)
