"""Indexes every column for range queries on ranks, with exact thresholds.

A column is stored as ranks: 0 for its minimum, and the maximum rank plus 1 for a missing value. Its
rows are sorted by rank, and the covers of some prefixes of that order are stored as checkpoints. A
range is the difference of two checkpoints, minus the few rows between them and its exact ends.

A condition is a pair `low, high`: a range of ranks or, if `low` is negative, a set of ranks.
"""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Column, InputError, Struct, native
from patmine.jit import (
    BoolArray,
    Cover,
    CoverMatrix,
    Int32Array,
    Int32Matrix,
    copy_bitset,
    get_bit_mask,
    get_word_count,
    is_bit_set,
)

MAX_SET_VALUES = 62  # a set of ranks is a mask in two non-negative int32
_MAX_TOTAL_CHECKPOINT_BYTES = 64e6  # for all columns together
_SMALL_COLUMN_BYTES = 256e3  # a column may use this much, so small tables are dense
_SPARSE = -1
_DEFAULT_CHECKPOINT_COUNT = 256  # clearing rows then costs less than reading a cover


@attrs.frozen(eq=False)
class Ranking:
    """The sorted distinct values of a column, and the rank of each row."""

    column: Column
    values: NDArray[Any]  # (value_count,)
    ranks: Int32Array  # (row_count,)

    @classmethod
    def from_column(cls, column: Column, ranks: Int32Array) -> "Ranking":
        """Return the ranking of `column`, writing the rank of each row to `ranks`."""
        if column.type == "sequences":
            raise InputError(
                "the data contains sequences: use the sequence language", key="language"
            )
        if column.type == "items":
            raise InputError(
                f"{column.name!r} contains sets: use the itemset language", key="language"
            )
        values, ranks[:] = column.factorize()
        return cls(column, values, ranks)


class RankIndex(Struct):
    """The rank index. Each column has `distinct_counts[column] + 2` entries, from its offset."""

    ranks: Int32Matrix  # (column_count, row_count): the rank of each cell
    order: Int32Matrix  # (column_count, row_count): row indices, sorted by rank
    distinct_counts: Int32Array  # (column_count,): equals the rank of a missing value
    is_ordered: BoolArray  # (column_count,): True if a condition may be a range of ranks
    allows_sets: BoolArray  # (column_count,): True if a condition may be any set of ranks
    dense_offsets: Int32Array  # (column_count,): first checkpoint if every rank has one, or _SPARSE
    offsets: Int32Array  # (column_count + 1,): the first entry of each column
    starts: Int32Array  # (entry_count,): the first position of each rank in `order`
    floor_checkpoints: Int32Array  # (entry_count,): the last checkpoint at or before `starts`
    prefix_lengths: Int32Array  # (checkpoint_count,)
    prefix_covers: CoverMatrix  # (checkpoint_count, word_count)

    @classmethod
    def from_rankings(
        cls, rankings: Sequence[Ranking], ranks: Int32Matrix, *, value_sets: bool
    ) -> "RankIndex":
        row_count = ranks.shape[1]
        is_ordered = np.array([ranking.column.type != "nominal" for ranking in rankings])
        distinct_counts = np.array([len(ranking.values) for ranking in rankings], np.int32)
        allows_sets = (
            ~is_ordered & (distinct_counts > 2) & (distinct_counts <= MAX_SET_VALUES) & value_sets
        )
        cover_bytes = 8 * get_word_count(row_count)
        budgeted_count = _MAX_TOTAL_CHECKPOINT_BYTES / len(rankings) / cover_bytes
        max_checkpoints = int(
            max(
                8,
                min(
                    budgeted_count,
                    max(_DEFAULT_CHECKPOINT_COUNT, _SMALL_COLUMN_BYTES / cover_bytes),
                ),
            )
        )
        is_dense = allows_sets | (distinct_counts + 2 <= max_checkpoints)
        checkpoint_capacity, entry_count = (
            np.where(is_dense, distinct_counts + 2, max_checkpoints).sum(),
            (distinct_counts + 2).sum(),
        )
        index = cls(
            ranks=ranks,
            order=np.empty_like(ranks),
            distinct_counts=distinct_counts,
            is_ordered=is_ordered,
            allows_sets=allows_sets,
            dense_offsets=np.where(is_dense, 0, _SPARSE).astype(np.int32),
            offsets=np.cumsum([0, *(distinct_counts + 2)], dtype=np.int32),
            starts=np.zeros(entry_count, np.int32),
            floor_checkpoints=np.empty(entry_count, np.int32),
            prefix_lengths=np.empty(checkpoint_capacity, np.int32),
            prefix_covers=np.zeros((checkpoint_capacity, get_word_count(row_count)), np.uint64),
        )
        checkpoint_count = _build_checkpoints(index, 1 + 2 * row_count // (max_checkpoints - 3))
        index.prefix_lengths, index.prefix_covers = (
            index.prefix_lengths[:checkpoint_count],
            index.prefix_covers[:checkpoint_count],
        )
        return index

    def counts(self, column: int) -> Int32Array:
        """Return the row count of each rank of `column`; the last is that of missing values."""
        starts = self.starts[self.offsets[column] : self.offsets[column + 1]]
        return starts[1:] - starts[:-1]


@native
def _build_checkpoints(index: RankIndex, spacing: int) -> int:
    """Sort each column's rows and store its checkpoints. Return the total checkpoint count.

    A sparse column gets a checkpoint before each rank that ends at least `spacing` rows after the
    previous checkpoint. A frequent rank therefore has one on each side, and any two consecutive
    intervals span at least `spacing` rows.
    """
    prefix_lengths, prefix_covers, checkpoint_count = index.prefix_lengths, index.prefix_covers, 0
    for column in range(len(index.distinct_counts)):
        first_entry, end_entry = index.offsets[column], index.offsets[column + 1]
        starts, floor_checkpoints, order = (
            index.starts[first_entry:end_entry],
            index.floor_checkpoints[first_entry:end_entry],
            index.order[column],
        )
        _sort_rows(index.ranks[column], starts, floor_checkpoints, order)
        is_dense = index.dense_offsets[column] != _SPARSE
        if is_dense:
            index.dense_offsets[column] = checkpoint_count
        for rank in range(len(starts)):
            is_boundary = rank == 0 or rank == len(starts) - 1
            if (
                is_dense
                or is_boundary
                or starts[rank + 1] - prefix_lengths[checkpoint_count - 1] >= spacing
            ):
                prefix_lengths[checkpoint_count], prefix = (
                    starts[rank],
                    prefix_covers[checkpoint_count],
                )
                if rank:
                    copy_bitset(prefix_covers[checkpoint_count - 1], prefix)
                    for row in order[prefix_lengths[checkpoint_count - 1] : starts[rank]]:
                        prefix[row >> 6] |= get_bit_mask(row)
                checkpoint_count += 1
            floor_checkpoints[rank] = checkpoint_count - 1
    return checkpoint_count


@native
def _sort_rows(
    ranks: Int32Array, starts: Int32Array, cursors: Int32Array, order: Int32Array
) -> None:
    for rank in ranks:
        starts[rank + 1] += 1
    for rank in range(len(starts) - 1):
        starts[rank + 1] += starts[rank]
        cursors[rank] = starts[rank]
    for row, rank in enumerate(ranks):
        order[cursors[rank]] = row
        cursors[rank] += 1


@native
def restrict_cover(index: RankIndex, column: int, low: int, high: int, cover: Cover) -> None:
    """Intersect `cover` with the rows that satisfy the condition `low, high` on `column`."""
    if 0 <= low <= high:
        _restrict_to_range(index, column, low, high, cover)
    elif low < 0:
        _restrict_to_set(index, column, decode_rank_mask(low, high), cover)
    else:
        cover[:] = 0


@native
def clear_rank_range(index: RankIndex, column: int, low: int, high: int, cover: Cover) -> bool:
    """Clear the rows with ranks `low` to `high` from `cover` individually, and return True.

    Return False and leave `cover` unchanged if `restrict_cover` would be faster.
    """
    first_entry = index.offsets[column]
    start, end = index.starts[first_entry + low], index.starts[first_entry + high + 1]
    if 2 * (end - start) > len(cover):
        return False
    _clear_rows(index.order[column][start:end], cover)
    return True


@native
def decode_rank_mask(low: int, high: int) -> int:
    """Return the ranks of the condition `low, high` as a bit mask. Its column must allow sets."""
    return ~low | high << 31 if low < 0 else (2 << high) - (1 << low)


@native
def encode_rank_mask(mask: int) -> tuple[int, int]:
    return ~(mask & 0x7FFFFFFF), mask >> 31


@native
def _restrict_to_set(index: RankIndex, column: int, mask: int, cover: Cover) -> None:
    prefix_covers, first_rank = index.prefix_covers[index.dense_offsets[column] :], 0
    for rank in range(index.distinct_counts[column] + 1):  # missing is in no set
        if mask >> rank & 1:
            first_rank = rank + 1
        elif rank == index.distinct_counts[column] or mask >> (rank + 1) & 1:
            upper_prefix, lower_prefix = prefix_covers[rank + 1], prefix_covers[first_rank]
            for word in range(len(cover)):
                cover[word] &= ~upper_prefix[word] | lower_prefix[word]


@native
def _restrict_to_range(index: RankIndex, column: int, low: int, high: int, cover: Cover) -> None:
    lower_checkpoint, upper_checkpoint = (
        index.dense_offsets[column] + low,
        index.dense_offsets[column] + high + 1,
    )
    if index.dense_offsets[column] == _SPARSE:
        first_entry, end_entry = index.offsets[column] + low, index.offsets[column] + high + 1
        lower_checkpoint, upper_checkpoint = (
            index.floor_checkpoints[first_entry],
            index.floor_checkpoints[end_entry],
        )
        upper_checkpoint += index.prefix_lengths[upper_checkpoint] < index.starts[end_entry]
        _clear_rows(
            index.order[column][index.prefix_lengths[lower_checkpoint] : index.starts[first_entry]],
            cover,
        )
        _clear_rows(
            index.order[column][index.starts[end_entry] : index.prefix_lengths[upper_checkpoint]],
            cover,
        )
    upper_prefix, lower_prefix = (
        index.prefix_covers[upper_checkpoint],
        index.prefix_covers[lower_checkpoint],
    )
    for word in range(len(cover)):
        cover[word] &= upper_prefix[word] & ~lower_prefix[word]


@native
def _clear_rows(row_count: Int32Array, cover: Cover) -> None:
    for row in row_count:
        cover[np.uint32(row >> 6)] &= ~get_bit_mask(row)


@native
def cover_has_rank(index: RankIndex, column: int, rank: int, cover: Cover, row_count: int) -> bool:
    """Return True if `cover` has a row below `row_count` whose rank in `column` is `rank`."""
    entry = index.offsets[column] + rank
    start, end = index.starts[entry], index.starts[entry + 1]
    lower_checkpoint, upper_checkpoint = (
        index.floor_checkpoints[entry],
        index.floor_checkpoints[entry + 1],
    )
    is_checkpointed = (
        index.prefix_lengths[lower_checkpoint] == start
        and index.prefix_lengths[upper_checkpoint] == end
    )
    if is_checkpointed and end - start > len(cover):
        upper_prefix, lower_prefix = (
            index.prefix_covers[upper_checkpoint],
            index.prefix_covers[lower_checkpoint],
        )
        for word in range(row_count >> 6):
            if cover[word] & upper_prefix[word] & ~lower_prefix[word]:
                return True
        word, tail_mask = row_count >> 6, get_bit_mask(row_count) - np.uint64(1)
        return bool(
            tail_mask and cover[word] & upper_prefix[word] & ~lower_prefix[word] & tail_mask
        )
    order = index.order[column]
    for position in range(start, end):
        if order[position] >= row_count:
            break
        if is_bit_set(cover, order[position]):
            return True
    return False


@native
def find_covered_rank(
    index: RankIndex,
    column: int,
    start: int,
    stop: int,
    direction: int,
    cover: Cover,
    row_count: int,
) -> int:
    """Return the first rank from `start` to `stop` that satisfies `cover_has_rank`, or -1.

    `direction` is 1 or -1, and `stop` is inclusive.
    """
    rank = start
    while (stop - rank) * direction >= 0:
        if cover_has_rank(index, column, rank, cover, row_count):
            return rank
        rank += direction
    return -1


@native
def has_missing(index: RankIndex, column: int) -> bool:
    end_entry = index.offsets[column + 1]
    return bool(index.starts[end_entry - 1] > index.starts[end_entry - 2])


@native
def get_full_cover(index: RankIndex) -> Cover:
    return index.prefix_covers[len(index.prefix_covers) - 1]  # type: ignore[no-any-return]
