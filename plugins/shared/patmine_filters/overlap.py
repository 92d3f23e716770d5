"""Filters that drop patterns with similar covers (definition 29, section 4.4.5 of the thesis)."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import validators

from patmine import Patterns, Problem, ProblemFilter, Struct, component, native, needing, option
from patmine.jit import (
    BoolArray,
    Cover,
    CoverMatrix,
    Float64Array,
    Int64Array,
    copy_bitset,
    count_bits,
    count_intersection,
    get_word_count,
)
from patmine.search import GracePeriod
from patmine_filters.novelty import Novelty

_OUTPUT_BATCH_SIZE = 16  # small, so that a later filter can stop this one early
_IN_UNIT_RANGE = (validators.ge(0), validators.le(1))


@native
def _compute_jaccard(
    threshold: float, first: Cover, first_size: int, second: Cover, second_size: int
) -> float:
    """Return the Jaccard similarity, or 0 if the sizes alone bound it below `threshold`."""
    if (
        not min(first_size, second_size)
        or min(first_size, second_size) / max(first_size, second_size) < threshold
    ):
        return 0.0
    intersection_size = count_intersection(first, second)
    return intersection_size / (first_size + second_size - intersection_size)


class _OverlapFilter(ProblemFilter):
    """Only patterns with the same conclusion, such as the same labels, are compared."""

    needs = needing("ranked")

    @abstractmethod
    def _select_patterns(
        self, problem: Problem, batches: Iterator[Patterns], conclusion: str | None
    ) -> Iterator[Patterns]: ...

    def narrow(
        self, batches: Iterator[Patterns], problem: Problem, stats: dict[str, Any]
    ) -> Iterator[Patterns]:
        conclusion = problem.measure.conclusion if problem.measure else None
        grace_period = GracePeriod(problem)
        concluded = map(problem.add_conclusions, grace_period.limit_batches(batches))
        return grace_period.limit_batches(self._select_patterns(problem, concluded, conclusion))


def _assign_group_ids(
    batch: Patterns, conclusion: str | None, group_ids: dict[str, int]
) -> Int64Array:
    if conclusion is None:
        return np.zeros(len(batch), np.int64)
    names = batch.metrics[conclusion]
    return np.array([group_ids.setdefault(name, len(group_ids)) for name in names], np.int64)


class _SelectedCovers(Struct):
    covers: CoverMatrix  # (capacity, word_count)
    support: Int64Array  # (capacity,)
    groups: Int64Array  # (capacity,)
    order: Int64Array  # (capacity,): recent matches first, since they tend to match again
    count: int
    threshold: float


@native
def _select_dissimilar(
    selected: _SelectedCovers,
    covers: CoverMatrix,
    groups: Int64Array,
    is_kept: BoolArray,
    max_count: int,
) -> int:
    """Select up to `max_count` of `covers` that are dissimilar to all those in `selected`.

    Mark them in `is_kept`, and return the number of covers examined.
    """
    order, limit = selected.order, selected.count + max_count
    for index in range(len(covers)):
        if selected.count == limit:
            return index
        cover, size = covers[index], count_bits(covers[index])
        for order_index in range(selected.count):
            other = order[order_index]
            if selected.groups[other] != groups[index]:
                continue
            similarity = _compute_jaccard(
                selected.threshold, cover, size, selected.covers[other], selected.support[other]
            )
            if similarity > selected.threshold:
                order[order_index], order[order_index >> 1] = order[order_index >> 1], other
                break
        else:
            is_kept[index] = True
            copy_bitset(cover, selected.covers[selected.count])
            selected.support[selected.count], order[selected.count] = size, selected.count
            selected.groups[selected.count] = groups[index]
            selected.count += 1
    return len(covers)


@component
class Diverse(_OverlapFilter):
    """Greedy selection: best first, drop a pattern too similar to one already kept."""

    name = "diverse"
    threshold: float = option(0.5, "The maximum Jaccard similarity.", *_IN_UNIT_RANGE)
    min_novelty: float = option(
        0.0,
        "The minimum fraction of a pattern's quality that the kept patterns leave unexplained.",
        validators.ge(0),
        validators.lt(1),
    )

    @property
    def needs(self) -> dict[str, str]:  # type: ignore[override]
        return needing("ranked", "measure") if self.min_novelty else needing("ranked")

    def _select_patterns(
        self, problem: Problem, batches: Iterator[Patterns], conclusion: str | None
    ) -> Iterator[Patterns]:
        novelty = Novelty(problem, self.min_novelty) if self.min_novelty else None
        return self.select(batches, conclusion, novelty)

    def select(
        self, batches: Iterator[Patterns], conclusion: str | None, novelty: Novelty | None = None
    ) -> Iterator[Patterns]:
        selected = None
        group_ids = dict[str, int]()
        max_count = 1 if novelty else _OUTPUT_BATCH_SIZE
        for batch in batches:
            if selected is None:
                selected = _SelectedCovers(
                    covers=np.empty(
                        (_OUTPUT_BATCH_SIZE, get_word_count(batch.space.rows)), np.uint64
                    ),
                    support=np.empty(_OUTPUT_BATCH_SIZE, np.int64),
                    groups=np.empty(_OUTPUT_BATCH_SIZE, np.int64),
                    order=np.empty(_OUTPUT_BATCH_SIZE, np.int64),
                    threshold=self.threshold,
                )
            remaining = batch
            covers = batch.covers()
            groups = _assign_group_ids(batch, conclusion, group_ids)
            while len(remaining):
                if selected.count + _OUTPUT_BATCH_SIZE > len(selected.order):
                    for name in ("covers", "support", "groups", "order"):
                        setattr(selected, name, np.concatenate([getattr(selected, name)] * 2))
                is_kept = np.zeros(len(remaining), bool)
                examined_count = _select_dissimilar(selected, covers, groups, is_kept, max_count)
                if is_kept.any():
                    dissimilar, last_index = remaining[is_kept], examined_count - 1
                    if novelty is None or novelty.try_add(
                        dissimilar, covers[last_index], groups[last_index]
                    ):
                        yield dissimilar
                    else:
                        selected.count -= 1
                remaining = remaining[examined_count:]
                covers = covers[examined_count:]
                groups = groups[examined_count:]


class _ScoredBatch(Struct):
    covers: CoverMatrix  # (pattern_count, word_count)
    support: Int64Array  # (pattern_count,)
    quality: Float64Array  # (pattern_count,)
    groups: Int64Array  # (pattern_count,)

    @classmethod
    def from_batch(cls, batch: Patterns, groups: Int64Array) -> "_ScoredBatch":
        covers = batch.covers()  # the support may count another unit than rows, such as pairs
        row_counts = np.bitwise_count(covers).sum(axis=1, dtype=np.int64)
        return cls(covers=covers, support=row_counts, quality=batch.scores, groups=groups)


@native
def _clear_non_optima(
    scored: _ScoredBatch, neighbours: _ScoredBatch, threshold: float, is_optimum: BoolArray
) -> None:
    for index in range(len(is_optimum)):
        cover, size = scored.covers[index], scored.support[index]
        for neighbour in range(len(neighbours.quality)):
            if not is_optimum[index] or neighbours.quality[neighbour] <= scored.quality[index]:
                break
            if neighbours.groups[neighbour] != scored.groups[index]:
                continue
            neighbour_size = neighbours.support[neighbour]
            similarity = _compute_jaccard(
                threshold, cover, size, neighbours.covers[neighbour], neighbour_size
            )
            is_optimum[index] = similarity < threshold


@component
class LocalOptima(_OverlapFilter):
    """Keep a pattern only if no better one, kept or not, is similar to it."""

    name = "local-optima"
    threshold: float = option(0.5, "The Jaccard similarity of neighbours.", *_IN_UNIT_RANGE)

    def _select_patterns(
        self, problem: Problem, batches: Iterator[Patterns], conclusion: str | None
    ) -> Iterator[Patterns]:
        previous_batches, group_ids = list[tuple[Patterns, Int64Array]](), dict[str, int]()
        for batch in batches:
            groups = _assign_group_ids(batch, conclusion, group_ids)
            scored, is_optimum = _ScoredBatch.from_batch(batch, groups), np.ones(len(batch), bool)
            _clear_non_optima(scored, scored, self.threshold, is_optimum)
            # Covers are computed again, since all of them together may not fit in memory.
            for neighbours in reversed(previous_batches):
                if not is_optimum.any():
                    break
                _clear_non_optima(
                    scored, _ScoredBatch.from_batch(*neighbours), self.threshold, is_optimum
                )
            previous_batches.append((batch, groups))
            yield batch[is_optimum]
