"""Hybrid best-first search over regions (Allouche et al., CP 2015).

A dive is a depth-first search from the region with the highest bound. After a limited number of
regions its remainder returns to the queue, so that the global bound decreases steadily. Once the
queue is full, dives run to completion and memory use stays constant.
"""

import math
from collections.abc import Callable

import attrs
import numpy as np

from patmine import Measure, Struct, native
from patmine.jit import Float64Array, Int32Array, Int32Matrix
from patmine.runtime import MemoryGuard
from patmine.search import has_capacity
from patmine_exhaustive.bounds import RegionPruner
from patmine_exhaustive.branching import bisect_region, open_column
from patmine_exhaustive.heap import MaxHeap, pop_region, push_region
from patmine_exhaustive.regions import init_region, is_open
from patmine_exhaustive.top_k import WORK_PER_SLICE
from patmine_measures import ShiftMeasure

_QUEUE_BYTES = 32e6
_MIN_DIVE_LENGTH = 32  # regions; dives then grow with the queue, to keep the cost of queueing low
_PATTERN_BATCH_SIZE = 1024


@attrs.frozen(eq=False)
class Dive:
    """A snapshot of a running dive."""

    stack: Int32Matrix  # (depth, region_width)
    bound: float
    budget: int  # how many more regions to examine before returning to the queue

    def __len__(self) -> int:
        return len(self.stack)


class BranchAndBound(Struct):
    narrow: Callable[[Int32Array], bool]  # a slot, so that it compiles once for all engines
    pruner: RegionPruner
    stack: Int32Matrix  # (capacity, region_width)
    depth: int
    dive_bound: float
    dive_budget: int
    queue: MaxHeap  # keyed by each region's bound
    max_queue_size: int

    @classmethod
    def from_pruner(cls, pruner: RegionPruner) -> "BranchAndBound":
        width = pruner.box_space.width
        return cls(
            narrow=pruner.narrow,
            pruner=pruner,
            stack=np.empty((64, width), np.int32),
            queue=MaxHeap.for_regions(width),
            max_queue_size=_QUEUE_BYTES // (4 * width),
        )

    def restart(self, measure: Measure) -> None:
        self.depth, self.queue.size = init_root_regions(measure, self.stack), 0
        self.dive_bound, self.dive_budget = math.inf, _MIN_DIVE_LENGTH

    def advance(self, iterations: int, memory: MemoryGuard) -> int:
        """Examine up to `iterations` regions, and return how many were examined."""
        top_k = self.pruner.top_k
        top_k.pool.reserve(
            _PATTERN_BATCH_SIZE,
            8 * _PATTERN_BATCH_SIZE + len(self.stack) * self.stack.shape[1],
            memory,
        )
        self.stack = memory.grow(self.stack, self.depth + 32)
        self.queue.reserve(2 * len(self.stack), memory)
        return _advance(self, iterations)

    @property
    def dive(self) -> Dive:
        return Dive(self.stack[: self.depth].copy(), self.dive_bound, self.dive_budget)

    def resume(self, dive: Dive, memory: MemoryGuard) -> None:
        """Continue `dive` with an empty queue."""
        self.stack = memory.grow(self.stack, len(dive))
        self.stack[: len(dive)] = dive.stack
        self.depth, self.queue.size = len(dive), 0
        self.dive_bound, self.dive_budget = dive.bound, dive.budget

    def push_regions(self, regions: Int32Matrix, bounds: Float64Array, memory: MemoryGuard) -> None:
        self.queue.reserve(len(regions), memory)
        _push_all(self, np.ascontiguousarray(regions), np.ascontiguousarray(bounds))

    def pop_regions(self, max_count: int) -> tuple[Int32Matrix, Float64Array]:
        """Remove up to `max_count` regions, highest bound first; return those that may qualify."""
        regions, bounds = np.empty((max_count, self.stack.shape[1]), np.int32), np.empty(max_count)
        count = _pop_all(self, regions, bounds)
        return regions[:count], bounds[:count]

    @property
    def is_done(self) -> bool:
        return not (self.depth or self.queue.size)

    @property
    def open_bound(self) -> float:
        """An upper bound on the priority of every qualifying box that is not yet found."""
        queue_bound = float(self.queue.keys[0]) if self.queue.size else -math.inf
        return max(queue_bound, self.dive_bound if self.depth else -math.inf)


def init_root_regions(measure: Measure, regions: Int32Matrix) -> int:
    """Write one root to `regions` for each direction that `measure` rewards; return the count."""
    if isinstance(measure, ShiftMeasure):
        signs = measure.signs
    else:
        signs = (1,) if "discriminant" in measure.offers else (1, -1)
    for region, sign in zip(regions, signs, strict=False):
        init_region(region, sign < 0)
    return len(signs)


@native
def _advance(search: BranchAndBound, iterations: int) -> int:
    pruner, stack, width = search.pruner, search.stack, search.stack.shape[1]
    max_work = pruner.top_k.work + WORK_PER_SLICE
    for examined_count in range(iterations):
        if (
            pruner.top_k.work > max_work
            or search.depth == len(stack)
            or search.queue.size + search.depth >= len(search.queue.regions)
            or not has_capacity(pruner.top_k.pool, 1, width)
        ):
            return examined_count
        if not search.depth and not _begin_dive(search):
            return examined_count
        region = stack[search.depth - 1]
        search.dive_budget -= 1
        if not search.narrow(region):
            search.depth -= 1
        elif search.dive_budget < 0 and search.queue.size < search.max_queue_size:
            push_region(
                search.queue, region, min(pruner.bound(pruner.linear_bound), search.dive_bound)
            )
            search.depth -= 1
        elif is_open(pruner.box_space, region):
            search.depth += open_column(pruner, region, stack[search.depth]) - 1
        else:
            bisect_region(pruner, region, stack[search.depth])
            search.depth += 1
    return iterations


@native
def _push_all(search: BranchAndBound, regions: Int32Matrix, bounds: Float64Array) -> None:
    for index in range(len(bounds)):
        push_region(search.queue, regions[index], bounds[index])


@native
def _pop_all(search: BranchAndBound, regions: Int32Matrix, bounds: Float64Array) -> int:
    for count in range(len(bounds)):
        if not _can_queue_qualify(search):
            return count
        bounds[count] = pop_region(search.queue, regions[count])
    return len(bounds)


@native
def _begin_dive(search: BranchAndBound) -> bool:
    if not _can_queue_qualify(search):
        return False
    search.dive_budget = _MIN_DIVE_LENGTH + search.queue.size // 16
    search.depth, search.dive_bound = 1, pop_region(search.queue, search.stack[0])
    return True


@native
def _can_queue_qualify(search: BranchAndBound) -> bool:
    """Return True if a queued region may qualify. Otherwise clear the queue."""
    if search.queue.size and search.queue.keys[0] <= search.pruner.top_k.threshold > -math.inf:
        search.queue.size = 0
    return search.queue.size > 0
