"""Finds the rows that contain a pattern, 64 itemsets at a time, as in SPAM (Ayres et al., 2002).

All rows are concatenated in one bit string: a bit for each itemset, then a guard bit. One long
subtraction finds the first set bit of every row, and a row with none borrows its guard.
"""

import numpy as np

from patmine import Struct, native
from patmine.jit import (
    Bitset,
    BitsetMatrix,
    Cover,
    Int32Array,
    Int64Array,
    get_bit_mask,
    pack_bits,
    popcount,
)
from patmine_sequences.database import STARTS_ITEMSET, Database

_MAX_PLANE_SPARSITY = 16  # A rarer item stores only its nonzero words, so memory stays linear.


class Matcher(Struct):
    starts: Bitset  # [word]: the first bit of each row
    guards: Bitset  # [word]: the guard bit of each row
    unguarded_words: Int64Array  # The indices of the words in which no row ends.
    rows_before: Int64Array  # [word]: the number of guards in earlier words
    planes: BitsetMatrix  # [plane, word]: the itemsets that contain a common item
    plane_indices: Int32Array  # [item]: its plane, or -1
    offsets: Int64Array  # [item + 1]: offsets into `words` and `bits`
    words: Int32Array  # [entry]: a word index
    bits: Bitset  # [entry]: that word's bits
    ends: Bitset  # [word]: scratch, the itemsets at which the matched prefix can end
    subtrahends: Bitset  # [word]: scratch, `starts` plus the borrow from the previous word
    scratch_plane: Bitset  # [word]: a rare item's plane; all zero between uses

    @classmethod
    def from_database(cls, data: Database) -> "Matcher":
        bounds = np.concatenate([[0], np.cumsum(data.lengths + 1)])
        marks = np.zeros((2, bounds[-1]), bool)
        marks[0, bounds[:-1]] = marks[1, bounds[1:] - 1] = True
        starts, guards = map(pack_bits, marks)
        order = np.argsort(data.items, kind="stable")
        items, bit_positions = data.items[order], (bounds[data.rows] + data.itemset_indices)[order]
        keys = items.astype(np.int64) * len(guards) + (bit_positions >> 6)
        first_indices = np.flatnonzero(np.diff(keys, prepend=-1))
        bits = np.bitwise_or.reduceat(
            np.uint64(1) << (bit_positions & 63).astype(np.uint64), first_indices
        )
        items, words = items[first_indices], (bit_positions[first_indices] >> 6).astype(np.int32)
        offsets = np.searchsorted(items, np.arange(len(data.supports) + 1))
        is_common = np.diff(offsets) * _MAX_PLANE_SPARSITY >= len(guards)
        plane_indices = np.where(is_common, np.cumsum(is_common) - 1, -1).astype(np.int32)
        planes, is_in_plane = np.zeros((is_common.sum(), len(guards)), np.uint64), is_common[items]
        planes[plane_indices[items[is_in_plane]], words[is_in_plane]] = bits[is_in_plane]
        counts = np.bitwise_count(guards).astype(np.int64)
        return cls(
            starts=starts,
            guards=guards,
            unguarded_words=np.flatnonzero(guards == 0),
            rows_before=np.cumsum(counts) - counts,
            planes=planes,
            plane_indices=plane_indices,
            offsets=offsets,
            words=words,
            bits=bits,
            ends=np.empty_like(guards),
            subtrahends=starts.copy(),
            scratch_plane=np.zeros_like(guards),
        )


@native
def match_pattern(matcher: Matcher, pattern: Int32Array, out: Cover) -> None:
    """Write the rows that contain `pattern` to `out`."""
    ends = matcher.ends
    scratch_plane = matcher.scratch_plane
    words = matcher.words
    bits = matcher.bits
    out[:] = 0
    for word in range(len(ends)):
        ends[word] = ~np.uint64(0)
    for position in range(1, pattern[0] + 1):
        item = pattern[position] >> 1
        plane_index = matcher.plane_indices[item]
        first, stop = (
            (matcher.offsets[item], matcher.offsets[item + 1]) if plane_index < 0 else (0, 0)
        )
        for entry in range(first, stop):
            scratch_plane[words[entry]] = bits[entry]
        plane = scratch_plane if plane_index < 0 else matcher.planes[plane_index]
        starts_itemset = position > 1 and pattern[position] & STARTS_ITEMSET
        any_bits = (
            _advance_ends(matcher, plane) if starts_itemset else _intersect_plane(ends, plane)
        )
        for entry in range(first, stop):
            scratch_plane[words[entry]] = 0
        if not any_bits:
            return
    if pattern[0]:
        _advance_ends(matcher, matcher.guards)
    else:
        _intersect_plane(ends, matcher.guards)
    _write_rows(matcher, out)


@native
def _intersect_plane(ends: Bitset, plane: Bitset) -> np.uint64:
    any_bits = np.uint64(0)
    for word in range(len(ends)):
        ends[word] &= plane[word]
        any_bits |= ends[word]
    return any_bits


@native
def _propagate_borrows(matcher: Matcher) -> None:
    """Fill `subtrahends`. A guard stops a borrow, so only unguarded words are sequential."""
    ends = matcher.ends
    starts = matcher.starts
    guards = matcher.guards
    subtrahends = matcher.subtrahends
    for word in range(len(ends) - 1):
        subtrahends[word + 1] = starts[word + 1] | np.uint64(
            ends[word] | guards[word] < starts[word]
        )
    for word in matcher.unguarded_words:
        subtrahends[word + 1] = starts[word + 1] | np.uint64(ends[word] < subtrahends[word])


@native
def _advance_ends(matcher: Matcher, plane: Bitset) -> np.uint64:
    """Set `ends` to the bits of `plane` after each row's first end; return 0 if none is set."""
    ends = matcher.ends
    guards = matcher.guards
    subtrahends = matcher.subtrahends
    any_bits = np.uint64(0)
    _propagate_borrows(matcher)
    for word in range(len(ends)):
        guarded = ends[word] | guards[word]
        ends[word] = later = ~(guarded ^ (guarded - subtrahends[word])) & plane[word]
        any_bits |= later
    return any_bits


@native
def _write_rows(matcher: Matcher, out: Cover) -> None:
    """Write the rows whose guard is in `ends`."""
    ends, guards, rows_before, one = matcher.ends, matcher.guards, matcher.rows_before, np.uint64(1)
    for word in range(len(ends)):
        remaining_bits = ends[word]
        while remaining_bits:
            row = rows_before[word] + popcount(
                guards[word] & ~remaining_bits & (remaining_bits - one)
            )
            out[row >> 6] |= get_bit_mask(row)
            remaining_bits &= remaining_bits - one
