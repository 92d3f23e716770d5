"""Encodes a conjunction of conditions, each a range or a set of one column's ranks.

The encoding is `3 * condition_count`, then `column, low, high` per condition, sorted by column.
"""

import numpy as np

from patmine import native
from patmine.jit import Cover, CoverMatrix, Int32Array, copy_bitset, count_intersection
from patmine_tables.index import RankIndex, get_full_cover, restrict_cover


@native
def find_condition(words: Int32Array, column: int) -> tuple[int, bool]:
    """Return the offset of (or for) the condition on `column`, and True if `words` contains it."""
    offset, is_present = 1, False
    for other_offset in range(1, words[0], 3):  # no early exit: a mispredicted branch costs more
        offset += 3 * (words[other_offset] < column)
        is_present |= words[other_offset] == column
    return offset, is_present


@native
def set_condition(words: Int32Array, offset: int, column: int, low: int, high: int) -> None:
    """Insert or replace the condition on `column` at `offset`, from `find_condition`."""
    if offset > words[0] or words[offset] != column:
        for position in range(words[0], offset - 1, -1):
            words[position + 3] = words[position]
        words[0] += 3
    words[offset], words[offset + 1], words[offset + 2] = column, low, high


@native
def remove_condition(words: Int32Array, offset: int) -> None:
    words[0] -= 3
    for position in range(offset, words[0] + 1):
        words[position] = words[position + 3]


@native
def compute_box_cover(index: RankIndex, words: Int32Array, out: Cover) -> None:
    copy_bitset(get_full_cover(index), out)
    for offset in range(1, words[0], 3):
        restrict_cover(index, words[offset], words[offset + 1], words[offset + 2], out)


@native
def _try_widen(
    index: RankIndex, words: Int32Array, offset: int, low: int, high: int, covers: CoverMatrix
) -> bool:
    """Set the condition at `offset` to `low, high` unless the box then intersects `covers[0]`.

    Return True if it was set. `covers[1]` is scratch space.
    """
    previous_range = words[offset + 1], words[offset + 2]
    words[offset + 1], words[offset + 2] = low, high
    compute_box_cover(index, words, covers[1])
    if count_intersection(covers[0], covers[1]):
        words[offset + 1], words[offset + 2] = previous_range
        return False
    return True


@native
def remove_redundant_conditions(index: RankIndex, words: Int32Array, within: Cover) -> None:
    """Remove conditions, then single bounds, whose removal covers no further row of `within`."""
    covers = np.empty((2, len(within)), np.uint64)
    compute_box_cover(index, words, covers[0])
    for word in range(len(within)):
        covers[0, word] = within[word] & ~covers[0, word]
    for offset in range(words[0] - 2, 0, -3):
        if _try_widen(index, words, offset, 0, index.distinct_counts[words[offset]], covers):
            remove_condition(words, offset)
    for offset in range(1, words[0], 3):
        max_rank = index.distinct_counts[words[offset]] - 1
        if index.is_ordered[words[offset]] and words[offset + 1] <= max_rank:
            _try_widen(index, words, offset, 0, words[offset + 2], covers)
            _try_widen(index, words, offset, words[offset + 1], max_rank, covers)
