"""Runs branch and bound on several workers, in synchronous rounds.

Each round distributes the regions with the highest bounds and the best boxes so far. A worker keeps
no state between rounds, and rounds are measured in work, so that a run is reproducible.
"""

import math

import attrs

from patmine import Judge, Measure, Pool, Problem
from patmine.jit import Float64Array, Int32Matrix
from patmine.patterns import SerializedPatterns
from patmine.runtime import MemoryGuard
from patmine_exhaustive.engine import BranchAndBound, Dive
from patmine_exhaustive.proof import create_pruner

_REGIONS_PER_WORKER = 512
_INITIAL_ROUND_SIZE = 64  # regions; small because a pass starts from one or two
_SLICES_PER_SECOND = 80  # approximate throughput of the engine


@attrs.frozen(eq=False)
class _WorkUnit:
    """The regions assigned to a worker, and the boxes that determine the threshold."""

    dive: Dive
    regions: Int32Matrix  # (region_count, region_width)
    bounds: Float64Array  # (region_count,)
    best_boxes: SerializedPatterns


@attrs.frozen
class _RoundConfig:
    anchor_count: int
    k: int
    floor: float
    max_queue_size: int
    iterations: int
    slice_count: int


class ParallelBranchAndBound:
    """Has the interface of `BranchAndBound`, and stores its queue in the wrapped `engine`."""

    def __init__(self, engine: BranchAndBound, problem: Problem) -> None:
        self._engine, self._top_k, self._space = engine, engine.pruner.top_k, problem.space
        self._actors = problem.crew(_Worker)
        self._slice_count = round(problem.workers.time_slice_seconds * _SLICES_PER_SECOND)
        self._dives: list[Dive] = []
        self._round_size, self._unreported_count = _INITIAL_ROUND_SIZE, 0

    def restart(self, measure: Measure) -> None:
        engine = self._engine
        engine.restart(measure)
        root, engine.depth = engine.dive, 0
        self._dives = [root, *[engine.dive] * (len(self._actors) - 1)]
        self._round_size = _INITIAL_ROUND_SIZE

    def advance(self, iterations: int, memory: MemoryGuard) -> int:
        if not self._unreported_count:
            self._run_round()
        reported_count = min(iterations, self._unreported_count)
        self._unreported_count -= reported_count
        return reported_count

    @property
    def is_done(self) -> bool:
        return not (self._unreported_count or self._engine.queue.size or any(map(len, self._dives)))

    @property
    def open_bound(self) -> float:
        return max([self._engine.open_bound, *(dive.bound for dive in self._dives if len(dive))])

    def _run_round(self) -> None:
        engine, top_k, worker_count = self._engine, self._top_k, len(self._actors)
        k, previous_size = top_k.heap.size, len(top_k.pool)
        min_quality = min(top_k.threshold, top_k.pool.best_quality) if k else math.inf
        best_boxes = top_k.pool.export(self._space, min_quality)
        free_capacity = engine.max_queue_size - engine.queue.size
        anchor_count = engine.pruner.box_space.anchor_count
        config = _RoundConfig(
            anchor_count,
            k,
            top_k.floor,
            free_capacity // worker_count,
            self._round_size,
            self._slice_count,
        )
        regions, bounds = engine.pop_regions(_REGIONS_PER_WORKER * worker_count)
        requests = [
            (
                _WorkUnit(
                    dive, regions[index::worker_count], bounds[index::worker_count], best_boxes
                ),
                config,
            )
            for index, dive in enumerate(self._dives)
        ]
        unlimited_memory = MemoryGuard(None)  # dropping regions would invalidate the bound
        try:
            responses = self._actors.call_all(_Worker.run_round, requests)
        except MemoryError:
            engine.push_regions(regions, bounds, unlimited_memory)
            raise
        self._dives = [unit.dive for unit, _ in responses]
        self._round_size = min(2 * self._round_size, 1 << 30)
        for unit, examined_count in responses:
            engine.push_regions(unit.regions, unit.bounds, unlimited_memory)
            self._unreported_count += examined_count
            top_k.pool.merge(unit.best_boxes.open(self._space), unlimited_memory)
        if k and len(top_k.pool) > previous_size:
            top_k.reset_threshold(self._space, k, top_k.floor)


class _Worker:
    def __init__(self, problem: Problem, _worker_index: int) -> None:
        pruner = create_pruner(problem, Judge.of(problem.task, problem.require_measure()))
        self._engine = BranchAndBound.from_pruner(pruner)
        self._space, self._memory = problem.space, problem.memory

    def run_round(self, request: tuple[_WorkUnit, _RoundConfig]) -> tuple[_WorkUnit, int]:
        (unit, config), engine, space, memory = request, self._engine, self._space, self._memory
        top_k, examined_count = engine.pruner.top_k, 0
        top_k.pool = Pool.empty()
        top_k.pool.merge(unit.best_boxes.open(space), memory)
        top_k.reset_threshold(space, config.k, config.floor)
        engine.pruner.box_space.anchor_count = config.anchor_count
        engine.max_queue_size = config.max_queue_size
        engine.resume(unit.dive, memory)
        engine.push_regions(unit.regions, unit.bounds, memory)
        for _ in range(config.slice_count):
            examined_count += engine.advance(config.iterations - examined_count, memory)
            if examined_count == config.iterations or engine.is_done:
                break
        regions, bounds = engine.pop_regions(engine.queue.size)
        return _WorkUnit(engine.dive, regions, bounds, top_k.pool.export(space)), examined_count
