"""Parallel traversal of a tree's subtrees, with the output order of a sequential traversal.

A task traverses a range of the tree for a limited time and returns the remainder as several ranges,
as in budgeted reverse search (Avis and Jordan). A range is only a few integers, so any worker can
traverse it, also after another worker was lost.
"""

import functools
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

from patmine import Exploration, Patterns, Problem
from patmine.jit import Int64Array
from patmine.patterns import SerializedPatterns
from patmine.runtime import ActorFuture, wait_for_first
from patmine_concepts.enumeration import UNLIMITED_ATTEMPTS, Enumeration, TreePath

_MAX_WORDS_PER_TASK = 1 << 22
_MIN_TASK_TO_SEEK_RATIO = 10  # A task runs at least this many times as long as its initial seek.
_LOOKAHEAD_RANGES_PER_WORKER = 8


@attrs.frozen
class _SubtreeRange:
    """The nodes from `path` up to attempt `max_root_attempts` of the node at `root_depth`."""

    path: TreePath = (0,)
    root_depth: int = 0
    max_root_attempts: int = UNLIMITED_ATTEMPTS


@attrs.frozen
class _TaskResult:
    # Each batch, with the iteration of each of its patterns, counted from the task's start.
    batches: list[tuple[SerializedPatterns, Int64Array]]
    iterations: int
    remaining_ranges: list[_SubtreeRange]
    end_path: TreePath


@attrs.define(eq=False)
class _PendingRange:
    """A range that is queued, running, or finished but not yet emitted."""

    subtree_range: _SubtreeRange
    is_submitted: bool = False
    batches: deque[tuple[Patterns, Int64Array]] | None = None
    iterations: int = 0
    emitted_iterations: int = 0


class ParallelEnumeration(Exploration):
    def __init__(
        self,
        problem: Problem,
        local_enumeration: Enumeration,
        create_enumeration: Callable[[Problem], Enumeration],
    ) -> None:
        self._local_enumeration = local_enumeration
        self._task_seconds = problem.workers.time_slice_seconds / 2
        self._actors = problem.crew(functools.partial(_Worker, create_enumeration))
        self._pending_ranges = [_PendingRange(_SubtreeRange())]
        self._idle_paths: dict[int, TreePath] = dict.fromkeys(range(len(self._actors)), (0,))
        self._running_calls: dict[ActorFuture[_TaskResult], tuple[int, _PendingRange]] = {}
        self._batches: list[Patterns] = []

    def advance(self, iterations: int) -> None:
        self._collect_and_dispatch()
        while (pending := self._pending_ranges[0]).batches is None:
            wait_for_first(self._running_calls)
            self._collect_and_dispatch()
        iteration_count = min(iterations, pending.iterations - pending.emitted_iterations)
        pending.emitted_iterations += iteration_count
        self.iterations += iteration_count
        while pending.batches:
            batch, iteration_indices = pending.batches.popleft()
            due_count = int(np.searchsorted(iteration_indices, pending.emitted_iterations))
            self._emit_batch(batch[:due_count])
            if due_count < len(batch):
                pending.batches.appendleft((batch[due_count:], iteration_indices[due_count:]))
                break
        if pending.emitted_iterations == pending.iterations:
            del self._pending_ranges[0]
            self.complete = not self._pending_ranges

    def drain(self) -> Iterator[Patterns]:
        batches, self._batches = self._batches, []
        return filter(len, batches)

    def stats(self) -> dict[str, Any]:
        return self._local_enumeration.stats()

    def _emit_batch(self, batch: Patterns) -> None:
        is_new = self._local_enumeration.branching.mark_first_occurrences(batch.words, batch.starts)
        self._batches.append(batch if is_new is None else batch[is_new])

    def _collect_and_dispatch(self) -> None:
        """Collect the results of finished tasks, and submit a task to each idle worker."""
        for call in [call for call in self._running_calls if call.future.done()]:
            (worker_index, pending), result = self._running_calls.pop(call), call.result()
            space = self._local_enumeration.space
            insert_index = self._pending_ranges.index(pending) + 1
            pending.batches = deque(
                (serialized.open(space), iteration_indices)
                for serialized, iteration_indices in result.batches
            )
            pending.iterations, self._idle_paths[worker_index] = result.iterations, result.end_path
            self._pending_ranges[insert_index:insert_index] = map(
                _PendingRange, result.remaining_ranges
            )
        while self._idle_paths and (assignment := self._choose_assignment()):
            worker_index, pending = assignment
            del self._idle_paths[worker_index]
            pending.is_submitted = True
            arguments = (pending.subtree_range, self._task_seconds, len(self._actors))
            call = self._actors.call(worker_index, _Worker.traverse_range, *arguments)
            self._running_calls[call] = worker_index, pending

    def _choose_assignment(self) -> tuple[int, _PendingRange] | None:
        """Return an idle worker's index and a queued range, or None if either is lacking.

        Only the first ranges are considered, which bounds the patterns buffered for ordering.
        """
        lookahead = self._pending_ranges[: _LOOKAHEAD_RANGES_PER_WORKER * len(self._actors)]
        queued = [pending for pending in lookahead if not pending.is_submitted]
        for pending in queued:
            # A worker that is past the range would have to restart from the root.
            eligible_workers = [
                index
                for index, path in self._idle_paths.items()
                if _can_seek(path, pending.subtree_range.path)
            ]
            if eligible_workers:
                return max(eligible_workers, key=self._idle_paths.__getitem__), pending
            if pending is lookahead[0]:
                break
        return (next(iter(self._idle_paths)), queued[0]) if queued else None


class _Worker:
    def __init__(
        self, create_enumeration: Callable[[Problem], Enumeration], problem: Problem, _: int
    ) -> None:
        self._create_enumeration = functools.partial(create_enumeration, problem)
        self._enumeration = self._create_enumeration()

    def traverse_range(
        self, subtree_range: _SubtreeRange, seconds: float, worker_count: int
    ) -> _TaskResult:
        """Traverse `subtree_range` for about `seconds`, and split the remainder."""
        start_time = time.thread_time()
        if not _can_seek(self._enumeration.path, subtree_range.path):
            self._enumeration = self._create_enumeration()
        enumeration = self._enumeration
        enumeration.seek_range(
            subtree_range.path, subtree_range.root_depth, subtree_range.max_root_attempts
        )
        seconds = min(
            max(seconds, _MIN_TASK_TO_SEEK_RATIO * (time.thread_time() - start_time)), 25 * seconds
        )
        batches, first_iteration, slice_size, word_count = [], enumeration.iterations, 16, 0
        while not enumeration.complete:
            slice_start_time = time.thread_time()
            enumeration.advance(slice_size)
            for batch in enumeration.drain():
                batches.append(
                    (batch.export(), enumeration.get_iteration_indices(batch) - first_iteration)
                )
                word_count += len(batch.words)
            now = time.thread_time()
            if now - start_time > seconds or word_count > _MAX_WORDS_PER_TASK:
                break
            if now - slice_start_time < seconds / 8:
                slice_size = min(4 * slice_size, 1 << 24)
        remaining_ranges = (
            []
            if enumeration.complete
            else _split_range(subtree_range, enumeration.path, worker_count)
        )
        return _TaskResult(
            batches, enumeration.iterations - first_iteration, remaining_ranges, enumeration.path
        )


def _can_seek(current: TreePath, target: TreePath) -> bool:
    """Return True if a traversal at `current` can reach `target` by skipping subtrees."""
    common_length = min(len(current), len(target))
    if current[:common_length] == target[:common_length]:
        return len(current) >= len(target) > 0
    return current < target


def _split_range(
    subtree_range: _SubtreeRange, path: TreePath, worker_count: int
) -> list[_SubtreeRange]:
    """Split the part of `subtree_range` after `path` into ordered ranges, nearest to the root."""
    root_depth = subtree_range.root_depth
    child_count = path[subtree_range.root_depth] - subtree_range.path[subtree_range.root_depth]
    if child_count > 2:  # The subtrees are small: group as many as this task traversed.
        first_cut = path[root_depth] + child_count
        cuts = range(first_cut, subtree_range.max_root_attempts, child_count)[:worker_count]
        starts = [path, *((*path[:root_depth], cut) for cut in cuts)]
        attempt_limits = [*cuts, subtree_range.max_root_attempts]
        return [
            _SubtreeRange(start, root_depth, attempt_limit)
            for start, attempt_limit in zip(starts, attempt_limits, strict=True)
        ]
    max_depth = min(len(path) - 1, root_depth + worker_count)
    return [
        _SubtreeRange(
            path if depth == max_depth else path[: depth + 1],
            depth,
            subtree_range.max_root_attempts if depth == root_depth else UNLIMITED_ATTEMPTS,
        )
        for depth in range(max_depth, root_depth - 1, -1)
    ]
