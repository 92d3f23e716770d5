"""The pool of evaluated patterns, which stores one pattern for each distinct cover."""

from collections.abc import Iterator

import attrs
import numpy as np

from patmine.jit.bitset import hash_bitset
from patmine.jit.function import native
from patmine.jit.struct import Struct
from patmine.jit.types import (
    CoverMatrix,
    Float64Array,
    Int32Array,
    Int32Matrix,
    Int64Matrix,
    UInt64Array,
)
from patmine.patterns.batch import Patterns, SerializedPatterns, get_batch_size
from patmine.patterns.space import Candidate, Space, copy_words
from patmine.runtime.memory import MemoryGuard
from patmine.search.interner import Interner, intern_key

_START, _LENGTH, _SUPPORT, _POSITIVES = range(4)


class Pool(Struct):
    """Evaluated patterns, deduplicated by a 64-bit hash of the cover. Covers are not stored."""

    covers: Interner
    records: Int32Matrix  # (capacity, 4): _START, _LENGTH, _SUPPORT, _POSITIVES
    quality: Float64Array  # (capacity,)
    words: Int32Array  # The concatenated encodings; the first `word_count` are in use.
    word_count: int
    best_index: int
    best_quality: float

    @classmethod
    def empty(cls) -> "Pool":
        return cls(
            covers=Interner.empty(),
            records=np.empty((0, 4), np.int32),
            quality=np.empty(0),
            words=np.empty(0, np.int32),
            best_quality=-np.inf,
        )

    def __len__(self) -> int:
        return self.covers.size

    def reserve(self, pattern_count: int, word_count: int, memory: MemoryGuard) -> None:
        """Ensure capacity for `pattern_count` more patterns with `word_count` words in total."""
        self.covers.reserve(pattern_count, memory)
        self.records = memory.grow(self.records, len(self.covers.keys))
        self.quality = memory.grow(self.quality, len(self.covers.keys))
        self.words = memory.grow(self.words, self.word_count + word_count)

    def take(self, space: Space, indices: np.typing.NDArray[np.intp]) -> Patterns:
        records = np.ascontiguousarray(self.records[indices].T, np.int64)
        starts, support, positives = records[_START], records[_SUPPORT], records[_POSITIVES]
        quality = self.quality[indices]
        return Patterns(space, self.words, starts, support, quality, {"positives": positives})

    def merge(self, batch: Patterns, memory: MemoryGuard) -> None:
        """Add `batch`, which another search of the same space found."""
        hashes = batch.metrics.get("hash")
        if hashes is None:
            _hash_covers(batch.covers(), hashes := np.empty(len(batch), np.uint64))
        self.reserve(len(batch), int(batch.words[batch.starts].sum()) + len(batch), memory)
        counts = np.array([batch.starts, batch.support, batch.metrics["positives"]])
        _merge_batch(self, batch.words, counts, batch.scores, hashes, batch.space.candidate())

    def export(self, space: Space, min_quality: float = -np.inf) -> SerializedPatterns:
        """Serialize the patterns of at least `min_quality`, with the hashes that `merge` needs."""
        indices = np.flatnonzero(self.quality[: len(self)] >= min_quality)
        batch = self.take(space, indices)
        metrics = {**batch.metrics, "hash": self.covers.keys[indices]}
        return attrs.evolve(batch, words=self.words[: self.word_count], metrics=metrics).export()

    def leader(self, space: Space) -> Patterns:
        """Return a batch with the best pattern, or an empty batch if the pool is empty."""
        return self.take(space, np.array([self.best_index][: len(self)], np.intp))

    def ranked(self, space: Space) -> Iterator[Patterns]:
        """Yield batches best first; ties go to the larger, then shorter, then earlier pattern.

        Most filters read only the first patterns, so ties are sorted one batch at a time.
        """
        negated_quality = -self.quality[: len(self)]
        order = np.argsort(negated_quality)
        batch_size, start = get_batch_size(space), 0
        while start < len(order):
            last_value = negated_quality[order[min(start + batch_size, len(order)) - 1]]
            stop = int(np.searchsorted(negated_quality, last_value, side="right", sorter=order))
            indices = order[start:stop]
            records = self.records[indices]
            keys = (indices, records[:, _LENGTH], -records[:, _SUPPORT], negated_quality[indices])
            indices = indices[np.lexsort(keys)]
            for offset in range(0, len(indices), batch_size):
                yield self.take(space, indices[offset : offset + batch_size])
            start = stop


@native
def has_capacity(pool: Pool, pattern_count: int, word_count: int) -> bool:
    return pool.covers.size + pattern_count <= len(
        pool.quality
    ) and pool.word_count + word_count <= len(pool.words)


@native
def remember(pool: Pool, candidate: Candidate) -> None:
    """Add the evaluated `candidate`, unless a pattern that is no longer has the same cover."""
    if candidate.quality != -np.inf:  # see `Judge.revise`
        _insert_candidate(pool, candidate, hash_bitset(candidate.cover))


@native
def _insert_candidate(pool: Pool, candidate: Candidate, key: np.uint64) -> None:
    previous_size = pool.covers.size
    index = intern_key(pool.covers, key)
    record, length = pool.records[index], candidate.words[0]
    if index == previous_size:
        record[_START] = pool.word_count
        record[_SUPPORT] = candidate.positives + candidate.negatives
        record[_POSITIVES] = candidate.positives
        pool.word_count += length + 1
        pool.quality[index] = candidate.quality
        if candidate.quality > pool.best_quality:
            pool.best_index, pool.best_quality = index, candidate.quality
    elif length >= record[_LENGTH]:
        return
    record[_LENGTH] = length
    copy_words(candidate.words, pool.words[record[_START] :])


@native
def _merge_batch(
    pool: Pool,
    words: Int32Array,
    counts: Int64Matrix,
    quality: Float64Array,
    hashes: UInt64Array,
    scratch: Candidate,
) -> None:
    """Insert a batch. `counts` has shape (3, patterns): start, support and positives."""
    for index in range(len(quality)):
        copy_words(words[counts[0, index] :], scratch.words)
        scratch.positives, scratch.quality = counts[2, index], quality[index]
        scratch.negatives = counts[1, index] - scratch.positives
        if scratch.quality != -np.inf:
            _insert_candidate(pool, scratch, hashes[index])


@native
def _hash_covers(covers: CoverMatrix, hashes: UInt64Array) -> None:
    for index in range(len(covers)):
        hashes[index] = hash_bitset(covers[index])
