"""The loop that advances a search within its budget."""

import math
from collections.abc import Callable, Generator
from typing import Literal

from patmine.patterns.batch import Patterns
from patmine.recipe.budget import Budget, BudgetLimit
from patmine.runtime.context import RunContext
from patmine.search.search import Exploration

StopReason = BudgetLimit | Literal["complete", "interrupt"]

_MAX_SLICE_GROWTH = 4
_MAX_SLICE_ITERATIONS = 1 << 24


def run_search_loop(
    exploration: Exploration, budget: Budget, context: RunContext, on_slice: Callable[[int], None]
) -> Generator[Patterns, None, StopReason]:
    """Advance `exploration` in short slices, yield the drained batches, and return why it stopped.

    `on_slice` receives the number of patterns drained so far.
    """
    clock, memory, workers = context.deadline.clock, context.memory, context.workers
    max_iterations = budget.iterations or math.inf
    slice_size, pattern_count = 1, 0
    latency = math.inf if workers.is_remote else 0.0
    try:
        while True:
            start_seconds = clock.seconds
            exploration.advance(int(min(slice_size, max_iterations - exploration.iterations)))
            duration = clock.seconds - start_seconds
            for batch in exploration.drain():
                if budget.patterns is not None and pattern_count + len(batch) > budget.patterns:
                    yield batch[: budget.patterns - pattern_count]
                    return "patterns"
                pattern_count += len(batch)
                yield batch
            if exploration.complete:
                return "complete"
            if context.cancel_event.is_set():
                return "interrupt"
            if exploration.iterations >= max_iterations:
                return "iterations"
            if (remaining_seconds := context.deadline.seconds - clock.seconds) <= 0:
                return "seconds"
            memory.enforced = True  # Only after one slice, so that any budget yields a result.
            memory.require(0)
            on_slice(pattern_count)
            latency = min(latency, duration)  # A lower bound on the duration of any slice.
            target_duration = max(min(workers.time_slice_seconds, remaining_seconds), 2 * latency)
            growth = min(target_duration / max(duration, 1e-9), _MAX_SLICE_GROWTH)
            slice_size = min(max(1, int(slice_size * growth)), _MAX_SLICE_ITERATIONS)
    except MemoryError:
        return "memory"
    finally:
        memory.enforced = False
