"""Tracks the k best boxes, and the class counts that a box needs to enter them."""

import math

import numpy as np

from patmine import Candidate, Judge, Pool, Space, Struct, evaluate, native, remember
from patmine.jit import Float64Array, Int32Matrix, Int64Array
from patmine.patterns import score_counts
from patmine_exhaustive.heap import MaxHeap, replace_max_key

WORK_PER_SLICE = 10_000_000
_PERFECT_PRIORITY_UNIT = 1e290  # above any finite quality
_MAX_HEAP_SIZE = 1 << 24  # a larger k is treated as unlimited


class TopKThreshold(Struct):
    """A box qualifies if its priority exceeds `threshold`, which rises to the k-th best priority.

    `min_target_counts[flipped, other_count]` is the number of target-class rows that a box with
    `other_count` other rows needs to qualify. It may lag behind `threshold`, which only weakens
    pruning. For a numeric target it is all zeros.
    """

    judge: Judge
    pool: Pool
    candidate: Candidate
    heap: MaxHeap  # the k best priorities, negated; empty if the threshold is fixed
    floor: float
    threshold: float
    has_perfect_ties: bool  # True if all subgroups without negatives tie, as under precision
    min_target_counts: Int32Matrix  # (2, max_class_size + 1)
    tabulated_threshold: float  # `threshold` when `min_target_counts` was computed
    tabulated_work: int  # `work` when `min_target_counts` was computed
    work: int  # about 1 per word or row read; region counts are too poor a measure of cost

    @classmethod
    def from_judge(cls, judge: Judge, space: Space) -> "TopKThreshold":
        all_positives, all_negatives = counts = judge.all_positives, judge.all_negatives
        extreme_counts = (
            ((1, 0), (all_positives, 0), (all_positives, 1)) if judge.discriminant else ()
        )
        scores = [judge.score(*class_counts, *counts) for class_counts in extreme_counts]
        return cls(
            judge=judge,
            has_perfect_ties=bool(scores) and scores[0] == scores[1] > scores[2],
            pool=Pool.empty(),
            candidate=space.candidate(),
            heap=MaxHeap.from_constant(0, math.inf),
            min_target_counts=np.zeros((2, max(all_positives, all_negatives) + 1), np.int32),
        )

    def reset_threshold(self, space: Space, k: int, floor: float) -> None:
        """Track the `k` best boxes above `floor`, or all of them if `k` is 0."""
        pooled = self.pool.take(space, np.arange(len(self.pool)))
        self.heap = MaxHeap.from_constant(k if k <= _MAX_HEAP_SIZE else 0, math.inf)
        self.floor = self.threshold = floor
        _insert_priorities(self, pooled.metrics["positives"], pooled.support, pooled.scores)
        _tabulate_min_counts(self)


@native
def compute_priority(
    top_k: TopKThreshold, flipped: bool, target_count: int, other_count: int
) -> float:
    """Return the quality, except that tied perfect subgroups are ordered by size."""
    if top_k.has_perfect_ties and target_count and not other_count:
        return _PERFECT_PRIORITY_UNIT * target_count
    return score_counts(
        top_k.judge,
        other_count if flipped else target_count,
        target_count if flipped else other_count,
    )


@native
def _tabulate_min_counts(top_k: TopKThreshold) -> None:
    judge = top_k.judge
    for flipped in range(0 if len(judge.totals) else 1 if judge.discriminant else 2):
        target_total = judge.all_negatives if flipped else judge.all_positives
        other_total, target_count = judge.all_positives + judge.all_negatives - target_total, 0
        for other_count in range(other_total + 1):
            while target_count <= target_total and (
                (not judge.discriminant and target_count * other_total < other_count * target_total)
                or compute_priority(top_k, bool(flipped), target_count, other_count)
                <= top_k.threshold
                > -math.inf
            ):
                target_count += 1
            top_k.min_target_counts[flipped, other_count] = target_count
    top_k.tabulated_threshold, top_k.tabulated_work = top_k.threshold, top_k.work


@native
def update_thresholds(top_k: TopKThreshold, work: int) -> None:
    """Add `work`, and refresh `min_target_counts` if the work since the last refresh repays it."""
    top_k.work += work
    if (
        top_k.tabulated_threshold < top_k.threshold
        and top_k.work - top_k.tabulated_work > top_k.min_target_counts.shape[1]
    ):
        _tabulate_min_counts(top_k)


@native
def submit_candidate(top_k: TopKThreshold, always_pool: bool) -> bool:
    """Evaluate `top_k.candidate`, and pool it if it qualifies or `always_pool` is set.

    Return True if it is frequent.
    """
    candidate, previous_size = top_k.candidate, top_k.pool.covers.size
    if not evaluate(top_k.judge, candidate):
        return False
    priority = _get_priority(top_k, candidate.positives, candidate.negatives, candidate.quality)
    if always_pool or priority >= top_k.threshold:
        remember(top_k.pool, candidate)
    if top_k.pool.covers.size > previous_size:
        _insert_priority(top_k, priority)
    return True


@native
def _get_priority(top_k: TopKThreshold, positives: int, negatives: int, quality: float) -> float:
    return (
        compute_priority(top_k, False, positives, negatives) if top_k.has_perfect_ties else quality
    )


@native
def _insert_priorities(
    top_k: TopKThreshold, positives: Int64Array, support: Int64Array, quality: Float64Array
) -> None:
    for index in range(len(support)):
        negatives = support[index] - positives[index]
        _insert_priority(top_k, _get_priority(top_k, positives[index], negatives, quality[index]))


@native
def _insert_priority(top_k: TopKThreshold, priority: float) -> None:
    heap = top_k.heap
    if heap.size and -priority < heap.keys[0]:
        replace_max_key(heap, -priority)
        top_k.threshold = max(top_k.threshold, -heap.keys[0])
