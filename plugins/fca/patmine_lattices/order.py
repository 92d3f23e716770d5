"""Computes the cover relation of any patterns from their extents."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from patmine import InputError, Result, Struct, native
from patmine.jit import (
    Bitset,
    BitsetMatrix,
    CoverMatrix,
    Int32Array,
    Int64Array,
    find_next_set_bit,
    get_bit_mask,
    get_word_count,
    pack_bits,
    trailing_zeros,
)
from patmine.runtime import MemoryGuard

_PATTERN_BATCH_SIZE = 1024  # Signals are handled only between batches.


class _OrderState(Struct):
    """Patterns are numbered by decreasing support, so each one's ancestors come before it."""

    extents: CoverMatrix  # [pattern, word]
    ranking: Int64Array  # [rank]: the index in `extents`
    row_patterns: BitsetMatrix  # [row, word]: the patterns that cover each row
    ancestors: Bitset  # [word]: of the current pattern
    nonzero_words: Int32Array  # [word]: the indices of the nonzero words of `ancestors`
    marks: Int32Array  # [rank]: the last pattern of which it was an indirect ancestor
    offsets: Int64Array  # [rank + 1]: offsets into `parents`
    parents: Int32Array  # [edge]
    processed_count: int


def parents_of(result: Result) -> list[list[int]]:
    """Return the indices of the direct generalisations of each pattern in `result`."""
    if is_ordered_by_intent(result):
        return compute_intent_order([pattern.fields["intent"] for pattern in result])
    extents = [pack_bits(mask) for mask in result.membership().T]
    return cover_relation(np.array(extents)) if extents else []


def is_ordered_by_intent(result: Result) -> bool:
    """Return True if the patterns have an `intent` field, i.e. covers are not extents."""
    return bool(result) and "intent" in result[0].fields


def compute_intent_order(intents: Sequence[Sequence[str]]) -> list[list[int]]:
    """Return, for each of `intents`, the indices of its maximal proper subsets."""
    items = dict.fromkeys(chain(*intents))
    # Complements of intents are ordered by inclusion as extents are.
    complements = ([True, *(item not in intent for item in items)] for intent in map(set, intents))
    return cover_relation(np.array(list(map(pack_bits, complements))))


def cover_relation(extents: CoverMatrix) -> list[list[int]]:
    """Return, for each of the packed `extents`, the indices of its minimal proper supersets."""
    pattern_count, word_count = extents.shape
    if len({extent.tobytes() for extent in extents}) < pattern_count:
        raise InputError(
            "two patterns cover the same rows, so they form no order; "
            "use closed patterns, as the search 'cbo' gives"
        )
    ranking = np.argsort(-np.bitwise_count(extents).sum(axis=1, dtype=np.int64), kind="stable")
    order = _OrderState(
        extents=extents,
        ranking=ranking,
        row_patterns=np.zeros((64 * word_count, get_word_count(pattern_count)), np.uint64),
        ancestors=np.zeros(get_word_count(pattern_count), np.uint64),
        nonzero_words=np.zeros(get_word_count(pattern_count), np.int32),
        marks=np.zeros(pattern_count, np.int32),
        offsets=np.zeros(pattern_count + 1, np.int64),
        parents=np.empty(0, np.int32),
    )
    memory = MemoryGuard(None)
    while order.processed_count < pattern_count:
        order.parents = memory.grow(
            order.parents, int(order.offsets[order.processed_count]) + pattern_count
        )
        _find_parents(order, min(pattern_count, order.processed_count + _PATTERN_BATCH_SIZE))
    parents = ranking[order.parents[: order.offsets[-1]]].tolist()
    parent_lists = [sorted(parents[start:end]) for start, end in pairwise(order.offsets.tolist())]
    return [parent_lists[rank] for rank in np.argsort(ranking).tolist()]


@native
def _find_parents(order: _OrderState, stop: int) -> None:
    """Find the parents of the patterns before `stop`: ancestors that are parents of no ancestor."""
    ancestors, nonzero_words, marks = order.ancestors, order.nonzero_words, order.marks
    offsets, parents = order.offsets, order.parents
    while order.processed_count < stop and offsets[
        order.processed_count
    ] + order.processed_count <= len(parents):
        pattern = order.processed_count
        edge_count = offsets[pattern]
        for index in range(_find_ancestors(order, pattern) - 1, -1, -1):
            bits, first = ancestors[nonzero_words[index]], 64 * nonzero_words[index]
            remaining_bits = bits
            while remaining_bits:
                ancestor = first + trailing_zeros(remaining_bits)
                remaining_bits &= remaining_bits - np.uint64(1)
                for edge in range(offsets[ancestor], offsets[ancestor + 1]):
                    marks[parents[edge]] = pattern
            while bits:
                ancestor = first + trailing_zeros(bits)
                bits &= bits - np.uint64(1)
                if marks[ancestor] != pattern:
                    parents[edge_count] = ancestor
                    edge_count += 1
        offsets[pattern + 1] = edge_count
        order.processed_count += 1


@native
def _find_ancestors(order: _OrderState, pattern: int) -> int:
    """Write the ancestors of `pattern` to `order.ancestors`; return the nonzero word count."""
    ancestors = order.ancestors
    nonzero_words = order.nonzero_words
    extent = order.extents[order.ranking[pattern]]
    last_word = pattern >> 6
    for word in range(last_word + 1):
        ancestors[word], nonzero_words[word] = ~np.uint64(0), word
    ancestors[last_word] = get_bit_mask(pattern) - np.uint64(1)
    length = last_word + 1
    row = find_next_set_bit(extent, 0)
    while row >= 0:
        row_patterns, kept_count = order.row_patterns[row], 0
        for index in range(length):
            word = nonzero_words[index]
            ancestors[word] &= row_patterns[word]
            nonzero_words[kept_count] = word
            kept_count += ancestors[word] != 0
        row_patterns[last_word] |= get_bit_mask(pattern)
        length, row = kept_count, find_next_set_bit(extent, row + 1)
    return length
