"""The base of exact searches: a warm start, passes of growing k, and the termination test."""

import itertools
import math
from abc import abstractmethod
from collections.abc import Iterator

import attrs
import numpy as np

from patmine import Exploration, Judge, Patterns, Problem, Search
from patmine_exhaustive.bounds import RegionPruner
from patmine_exhaustive.engine import init_root_regions
from patmine_exhaustive.frontiers import CountFrontier, ShiftFrontier
from patmine_exhaustive.regions import FLIPPED, HEADER_SIZE, BoxSpace
from patmine_exhaustive.top_k import TopKThreshold, compute_priority
from patmine_measures import ShiftMeasure
from patmine_tables import TableSpace

BOUNDED_MEASURE_NEED = (
    "a measure that is discriminant or convex: for any other, the counts of a region's outer and "
    "inner boxes do not bound the quality of those between them"
)
PROOF_NEEDS = {"boxes": "the table language", "unweighted": "rows without weights"}
_WARM_START_ITERATIONS = 100_000
_K_GROWTH_FACTOR = 4


def create_pruner(problem: Problem, judge: Judge) -> RegionPruner:
    assert isinstance(problem.space, TableSpace)
    top_k, measure = TopKThreshold.from_judge(judge, problem.space), problem.measure
    exponent = measure.exponent if isinstance(measure, ShiftMeasure) else 1.0
    frontier = ShiftFrontier(top_k, exponent) if len(judge.totals) else CountFrontier(top_k=top_k)
    return RegionPruner.from_frontier(
        BoxSpace.from_task(problem.space.index, problem.task), top_k, frontier
    )


class ProofExploration(Exploration):
    """Runs passes until the filtered result equals that of filtering all patterns.

    A pass finds the `k` best boxes. Filters read them best first, so if enough of them pass the
    filters, no other box can change the result. Otherwise the next pass uses a larger `k`.
    """

    def __init__(self, problem: Problem, warm_start: Search | None, *, prunes: bool = True) -> None:
        self.problem, self.measure = problem, problem.require_measure()
        self.pruner = create_pruner(problem, Judge.of(problem.task, problem.require_measure()))
        self.top_k = self.pruner.top_k
        filters = problem.filters if prunes else ()
        self._filters_before_limit = list(
            itertools.takewhile(lambda pattern_filter: pattern_filter.limit() is None, filters)
        )
        self._result_limit = next(
            filter(None, (pattern_filter.limit() for pattern_filter in filters)), 0
        )
        floor = max(
            (pattern_filter.floor() for pattern_filter in self._filters_before_limit),
            default=-math.inf,
        )
        self._floor = math.nextafter(floor, -math.inf)
        self.k = self._result_limit * (2 * _K_GROWTH_FACTOR if self._filters_before_limit else 1)
        self._warm_start = (
            warm_start.start(attrs.evolve(problem, filters=())) if warm_start else None
        )
        self._is_in_pass = False
        for batch in problem.hints:
            self.top_k.pool.merge(batch, problem.memory)
        self._bound = self._compute_initial_bound()

    def _compute_initial_bound(self) -> float:
        """Return the quality of the best set of rows, even if no box selects it."""
        task, linear_bound = self.problem.task, self.pruner.linear_bound
        roots = np.empty((2, HEADER_SIZE), np.int32)
        if task.positives:
            counts = task.positives, task.rows - task.positives
            return self.measure.bound(*counts, *counts)
        linear_bound.outer[:] = linear_bound.undecided[:] = linear_bound.shared[:] = (
            self.pruner.box_space.rows
        )
        self.top_k.threshold, bounds = -math.inf, []
        for root in roots[: init_root_regions(self.measure, roots)]:
            linear_bound.flipped = bool(root[FLIPPED])
            self.pruner.fit(linear_bound)
            bounds.append(self.pruner.bound(linear_bound))
        return max(bounds)

    @abstractmethod
    def begin_pass(self) -> None: ...

    @abstractmethod
    def continue_pass(self, iterations: int) -> bool:
        """Run up to `iterations` iterations. Return True if the pass is complete."""

    @abstractmethod
    def get_open_bound(self) -> float:
        """Return an upper bound on the priorities that this pass may still find."""

    def advance(self, iterations: int) -> None:
        if self._warm_start is not None:
            self._advance_warm_start(self._warm_start)
            return
        if not self._is_in_pass:
            self.top_k.reset_threshold(self.problem.space, self.k, self._floor)
            self.begin_pass()
        self._is_in_pass = not self.continue_pass(iterations)
        self.update_bound()
        if not self._is_in_pass:
            self.complete = self._is_result_final()
            self.k *= _K_GROWTH_FACTOR

    def update_bound(self) -> None:
        """Tighten the quality bound. A bound proved in one pass remains valid in the next."""
        best_quality = self.top_k.pool.best_quality
        self._bound = max(
            min(self._bound, max(self.get_open_bound(), self.top_k.threshold)), best_quality
        )

    def _advance_warm_start(self, warm_start: Exploration) -> None:
        """Run one slice of `warm_start`, whose iterations are capped and not counted."""
        rows = self.problem.task.rows
        warm_start.advance(
            min(1 + 2_000_000 // rows, _WARM_START_ITERATIONS - warm_start.iterations)
        )
        if warm_start.complete or warm_start.iterations == _WARM_START_ITERATIONS:
            self._merge_warm_start(warm_start)

    def _merge_warm_start(self, warm_start: Exploration) -> None:
        self._warm_start = None
        for batch in warm_start.found():
            self.top_k.pool.merge(batch, self.problem.memory)

    def _is_result_final(self) -> bool:
        if self.top_k.threshold <= self._floor:
            return True
        stream = self._iter_best(self.k)
        for pattern_filter in self._filters_before_limit:
            stream = pattern_filter.apply(stream)
        return any(count >= self._result_limit for count in itertools.accumulate(map(len, stream)))

    def _iter_best(self, count: int) -> Iterator[Patterns]:
        for batch in self.found():
            yield batch[:count]
            if (count := count - len(batch)) <= 0:
                return

    def can_dominated_boxes_win(self) -> bool:
        """Return True if a qualifying box can be infrequent without its border's negatives."""
        judge = self.top_k.judge
        max_positives = min(judge.min_support - 1, judge.all_positives)
        return (
            not judge.discriminant
            or compute_priority(self.top_k, False, max_positives, 0) > self.top_k.threshold
        )

    def guarantees(self) -> dict[str, float]:
        return {"quality_bound": self._bound}

    def best(self) -> Patterns | None:
        return (
            self._warm_start.best()
            if self._warm_start
            else self.top_k.pool.leader(self.problem.space)
        )

    def found(self) -> Iterator[Patterns]:
        if self._warm_start is not None:
            self._merge_warm_start(self._warm_start)
        return self.top_k.pool.ranked(self.problem.space)
