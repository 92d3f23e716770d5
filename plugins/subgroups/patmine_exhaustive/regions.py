"""Encodes a region: a set of boxes in which each endpoint of each condition is a rank range.

The outer box takes every endpoint at its widest, and the inner box at its narrowest. For a value
set, the outer mask has the allowed values and the inner mask the required ones. Columns are opened
one at a time. A region is open while columns remain and `max_length` allows another condition.
"""

import numpy as np

from patmine import Struct, Task, native
from patmine.jit import Cover, Int32Array, copy_bitset, popcount, trailing_zeros
from patmine_tables import (
    RankIndex,
    decode_rank_mask,
    encode_rank_mask,
    find_condition,
    has_missing,
    restrict_cover,
    set_condition,
)

# A region's header, followed by CONDITION_SIZE words for each condition.
END, NEXT_COLUMN, NEXT_CHOICE, FLIPPED, HEADER_SIZE = range(5)
COLUMN, OUTER_LOW, INNER_LOW, INNER_HIGH, OUTER_HIGH, CONDITION_SIZE = range(6)


class BoxSpace(Struct):
    """The boxes over a subset of a table's rows.

    Only boxes whose every endpoint is the value of a covered anchor are searched. The anchors are
    the first `anchor_count` rows. With all rows as anchors no cover is lost; with the positives,
    only dominated covers are.
    """

    index: RankIndex
    rows: Cover  # (word_count,)
    columns: Int32Array  # (variable_column_count,): in the order in which they are opened
    width: int  # the maximum number of words in a region
    anchor_count: int

    @classmethod
    def from_task(cls, index: RankIndex, task: Task) -> "BoxSpace":
        # Enumerated columns come first, so that bounds apply in all subtrees below them.
        is_incomplete = index.starts[index.offsets[1:] - 1] > index.starts[index.offsets[1:] - 2]
        variable_columns = np.flatnonzero(index.distinct_counts + is_incomplete > 1)
        columns = variable_columns[
            np.argsort(
                ((index.is_ordered | index.allows_sets) & ~is_incomplete)[variable_columns],
                kind="stable",
            )
        ]
        max_length = min(task.max_length or len(columns), len(columns))
        return cls(
            index=index,
            rows=index.prefix_covers[-1],
            columns=columns.astype(np.int32),
            width=HEADER_SIZE + CONDITION_SIZE * max_length,
            anchor_count=task.rows,
        )


@native
def init_region(region: Int32Array, flipped: bool) -> None:
    """Write the region of all boxes. If `flipped`, its target class is the negatives."""
    region[END], region[FLIPPED] = HEADER_SIZE, flipped
    region[NEXT_COLUMN] = region[NEXT_CHOICE] = 0


@native
def copy_region(source: Int32Array, target: Int32Array) -> None:
    for position in range(source[END]):
        target[position] = source[position]


@native
def is_open(box_space: BoxSpace, region: Int32Array) -> bool:
    return bool(region[END] < box_space.width and region[NEXT_COLUMN] < len(box_space.columns))


@native
def is_set(region: Int32Array, offset: int) -> bool:
    return bool(region[offset + OUTER_LOW] < 0)


@native
def get_masks(region: Int32Array, offset: int) -> tuple[int, int]:
    """Return the rank masks of the allowed and the required values of the set at `offset`."""
    outer = decode_rank_mask(region[offset + OUTER_LOW], region[offset + OUTER_HIGH])
    return outer, decode_rank_mask(region[offset + INNER_LOW], region[offset + INNER_HIGH])


@native
def set_masks(region: Int32Array, offset: int, outer: int, inner: int) -> None:
    region[offset + OUTER_LOW], region[offset + OUTER_HIGH] = encode_rank_mask(outer)
    region[offset + INNER_LOW], region[offset + INNER_HIGH] = encode_rank_mask(inner)


@native
def is_bounded_column(index: RankIndex, column: int) -> bool:
    """Return True if the values of `column` are chosen by bounds and not by enumeration."""
    return bool(index.is_ordered[column] or index.allows_sets[column])


@native
def write_outer_cover(box_space: BoxSpace, region: Int32Array, out: Cover) -> None:
    copy_bitset(box_space.rows, out)
    for offset in range(HEADER_SIZE, region[END], CONDITION_SIZE):
        restrict_cover(
            box_space.index,
            region[offset],
            region[offset + OUTER_LOW],
            region[offset + OUTER_HIGH],
            out,
        )


@native
def write_outer_box(box_space: BoxSpace, region: Int32Array, words: Int32Array) -> None:
    index, words[0] = box_space.index, 0
    for offset in range(HEADER_SIZE, region[END], CONDITION_SIZE):
        column, low, high = region[offset], region[offset + OUTER_LOW], region[offset + OUTER_HIGH]
        value_count = (
            popcount(np.uint64(decode_rank_mask(low, high))) if low < 0 else high - low + 1
        )
        if value_count < index.distinct_counts[column] or has_missing(index, column):
            set_condition(words, find_condition(words, column)[0], column, low, high)


@native
def restrict_bound_range(
    region: Int32Array, offset: int, is_low: bool, cut: int, keep_outer: bool
) -> None:
    """Split an endpoint's range below rank `cut`; keep the outer part if `keep_outer`."""
    if is_low and keep_outer:
        region[offset + INNER_LOW] = cut - 1
    elif is_low:
        region[offset + OUTER_LOW] = cut
    elif keep_outer:
        region[offset + INNER_HIGH] = cut
    else:
        region[offset + OUTER_HIGH] = cut - 1


@native
def do_anchors_agree(box_space: BoxSpace, column: int, cover: Cover) -> bool:
    """Return True if a single choice for `column` keeps every anchor in `cover`."""
    index, first_choice = box_space.index, -1
    ranks, missing_rank = index.ranks[column], index.distinct_counts[column]
    is_bounded = is_bounded_column(index, column)
    if is_bounded and not has_missing(index, column):
        return True
    for word in range((box_space.anchor_count + 63) >> 6):
        bits = cover[word]
        while bits:
            row = 64 * word + trailing_zeros(bits)
            if row >= box_space.anchor_count:
                break
            bits &= bits - np.uint64(1)
            choice = int(ranks[row] == missing_rank) if is_bounded else int(ranks[row])
            if first_choice >= 0 and choice != first_choice:
                return False
            first_choice = choice
    return True
