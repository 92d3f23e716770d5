"""Relevance (Garriga, Kralj and Lavrač, JMLR 2008; section 5.2 of the thesis)."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from patmine import Patterns, Problem, ProblemFilter, Struct, native, needing
from patmine.jit import (
    Bitset,
    BitsetMatrix,
    BoolArray,
    Int64Matrix,
    copy_bitset,
    get_word_count,
    pack_bits,
)
from patmine.patterns import concatenate_patterns
from patmine.search import GracePeriod

_OUTPUT_BATCH_SIZE = 16


class _UndominatedSet(Struct):
    """A pattern's correct rows are the target rows that it covers and the others that it omits."""

    correct_rows: BitsetMatrix  # (capacity, word_count)
    counts: (
        Int64Matrix  # (capacity, 3): target count, other count, and 1 if negatives are the target
    )
    count: int


@native
def _is_superset(superset: Bitset, subset: Bitset) -> bool:
    for word in range(len(subset)):  # noqa: SIM110, as Numba has no generator expressions
        if subset[word] & ~superset[word]:
            return False
    return True


@native
def _select_undominated(
    kept: _UndominatedSet, correct_rows: BitsetMatrix, counts: Int64Matrix, is_kept: BoolArray
) -> int:
    """Add to `kept` the patterns that it does not dominate, and mark them in `is_kept`.

    Return the number of patterns examined.
    """
    limit = kept.count + _OUTPUT_BATCH_SIZE
    for index in range(len(correct_rows)):
        if kept.count == limit:
            return index
        target_count, other_count, flipped = counts[index, 0], counts[index, 1], counts[index, 2]
        is_kept[index] = target_count > 0  # else the empty set dominates it
        for other in range(kept.count - 1, -1, -1):
            if (
                kept.counts[other, 0] >= target_count
                and kept.counts[other, 1] <= other_count
                and kept.counts[other, 2] == flipped
                and _is_superset(kept.correct_rows[other], correct_rows[index])
            ):
                is_kept[index] = False
                break
        if is_kept[index]:
            copy_bitset(correct_rows[index], kept.correct_rows[kept.count])
            for count_index in range(3):
                kept.counts[kept.count, count_index] = counts[index, count_index]
            kept.count += 1
    return len(correct_rows)


class Relevant(ProblemFilter):
    """Drop a pattern if another covers all its positives and none but its negatives.

    Under a two-sided measure, the classes swap roles for a pattern that is rich in negatives.
    """

    name = "relevant"
    needs = needing("ranked") | {"discriminant|convex": "a discriminant or convex measure"}

    def narrow(
        self, batches: Iterator[Patterns], problem: Problem, stats: dict[str, Any]
    ) -> Iterator[Patterns]:
        return GracePeriod(problem).limit_batches(self._iter_undominated(batches, problem))

    def _iter_undominated(
        self, batches: Iterator[Patterns], problem: Problem
    ) -> Iterator[Patterns]:
        task = problem.task
        is_positive = np.arange(task.rows) < task.positives
        other_class_masks = np.array([pack_bits(~is_positive), pack_bits(is_positive)])
        kept = _UndominatedSet(
            correct_rows=np.empty((_OUTPUT_BATCH_SIZE, get_word_count(task.rows)), np.uint64),
            counts=np.empty((_OUTPUT_BATCH_SIZE, 3), np.int64),
        )
        for batch in _sort_dominators_first(batches, problem):
            counts = _count_by_class(batch, problem)
            correct_rows = batch.covers() ^ other_class_masks[counts[:, 2]]
            while len(batch):
                if kept.count + _OUTPUT_BATCH_SIZE > len(kept.counts):
                    kept.correct_rows = np.tile(kept.correct_rows, (2, 1))
                    kept.counts = np.tile(kept.counts, (2, 1))
                is_kept = np.zeros(len(batch), bool)
                examined_count = _select_undominated(kept, correct_rows, counts, is_kept)
                yield batch[is_kept]
                batch = batch[examined_count:]
                correct_rows = correct_rows[examined_count:]
                counts = counts[examined_count:]


def _count_by_class(batch: Patterns, problem: Problem) -> Int64Matrix:
    task, measure = problem.task, problem.measure
    positives = batch.metrics["positives"]
    flipped = positives * task.rows < batch.support * task.positives
    flipped &= measure is not None and "discriminant" not in measure.offers
    target_count = np.where(flipped, batch.support - positives, positives)
    return np.column_stack([target_count, batch.support - target_count, flipped])


def _sort_dominators_first(batches: Iterator[Patterns], problem: Problem) -> Iterator[Patterns]:
    """Sort each run of equal quality: a dominator never scores lower, but it may tie."""
    group: list[Patterns] = []
    for batch in itertools.chain((batch for batch in batches if len(batch)), [None]):
        if group and (batch is None or batch.scores[0] < group[-1].scores[-1]):
            tied_patterns, group = concatenate_patterns(group), []
            target_count, other_count, _ = _count_by_class(tied_patterns, problem).T
            yield from tied_patterns[
                np.lexsort((other_count, -target_count, -tied_patterns.scores))
            ].iter_chunks()
        if batch is not None:
            group.append(batch)
