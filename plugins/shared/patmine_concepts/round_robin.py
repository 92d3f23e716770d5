"""Round-robin traversal of several trees.

A turn advances one tree by a fixed number of attempts, so the output does not depend on the number
of workers.
"""

import functools
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence

import attrs

from patmine import Branching, Exploration, Patterns, Problem
from patmine.patterns import SerializedPatterns
from patmine.runtime import ActorFuture, wait_for_first
from patmine_concepts.enumeration import Enumeration

MAX_TREE_COUNT = 16
_WORK_PER_TREE = 1 << 24
_MAX_TOTAL_CELL_COUNT = 1 << 29  # Over all trees. Each tree stores three bits per cell.
_MAX_CELLS_PER_TURN = 1 << 30  # Bounds a turn's duration if each attempt reads every cell.
_MIN_ATTEMPTS_PER_TURN, _MAX_ATTEMPTS_PER_TURN = 16, 8192
_MAX_BUFFERED_TURNS = 128  # Per worker: finished turns that are not yet due in the output.


def choose_tree_count(cell_count: int, choice_count: int, block_count: int = 1) -> int:
    """Return the number of trees into which to split a search.

    The work is at most `cell_count * block_count * 2 ** choice_count`. A short search gets few
    trees, because each has a setup cost.
    """
    tree_count = 1 + (cell_count * block_count << min(choice_count, 64)) // _WORK_PER_TREE
    return min(tree_count, MAX_TREE_COUNT, 1 + _MAX_TOTAL_CELL_COUNT // max(cell_count, 1))


@attrs.frozen(eq=False)
class RoundRobinPlan:
    problem: Problem
    tree_factories: Sequence[Callable[[], Branching]]
    cells_per_attempt: int
    """The maximum number of cells that one attempt reads."""


@attrs.frozen(eq=False)
class _TurnResult:
    batches: list[SerializedPatterns]
    is_last: bool


class RoundRobinExploration(Exploration):
    """Distributes the trees of a plan over the workers. An iteration is one turn of one tree."""

    def __init__(self, problem: Problem, build_plan: Callable[[Problem], RoundRobinPlan]) -> None:
        plan, workers = build_plan(problem), problem.workers
        create_worker = functools.partial(
            _Worker, build_plan if workers.is_parallel else lambda _: plan
        )
        self._actors = problem.crew(functools.partial(create_worker, workers.count))
        self._space, self._call_seconds = problem.space, workers.time_slice_seconds / 2
        # The worker index of each unfinished tree, in the order of their next turns.
        self._schedule = deque(index % workers.count for index in range(len(plan.tree_factories)))
        self._buffered_turns: dict[int, deque[_TurnResult]] = {
            worker_index: deque() for worker_index in self._schedule
        }
        self._received_counts = dict.fromkeys(self._schedule, 0)
        self._running_calls: dict[int, ActorFuture[list[_TurnResult]]] = {}
        self._batches: list[Patterns] = []
        self._is_parallel, self.complete = workers.is_parallel, not plan.tree_factories

    def advance(self, iterations: int) -> None:
        for _ in range(0 if self.complete else min(iterations, MAX_TREE_COUNT)):
            worker_index = self._schedule[0]
            while not self._buffered_turns[worker_index] or (
                self._is_parallel and self._has_finished_call()
            ):
                self._collect_and_dispatch(worker_index)
            turn = self._buffered_turns[self._schedule.popleft()].popleft()
            self._batches += (batch.open(self._space) for batch in turn.batches)
            self.iterations += 1
            if not turn.is_last:
                self._schedule.append(worker_index)
            elif not self._schedule:
                self.complete = True
                return

    def drain(self) -> Iterator[Patterns]:
        batches, self._batches = self._batches, []
        return iter(batches)

    def _has_finished_call(self) -> bool:
        return any(call.future.done() for call in self._running_calls.values())

    def _collect_and_dispatch(self, awaited_worker: int) -> None:
        """Collect finished calls and submit new ones. Block if `awaited_worker` has no turn yet."""
        if awaited_worker in self._running_calls and not self._buffered_turns[awaited_worker]:
            wait_for_first(self._running_calls.values())
        finished = [index for index, call in self._running_calls.items() if call.future.done()]
        for worker_index in finished:
            new_turns = self._running_calls.pop(worker_index).result()
            self._buffered_turns[worker_index] += new_turns
            self._received_counts[worker_index] += len(new_turns)
        for worker_index, turns in self._buffered_turns.items():
            finished_tree_count = sum(turn.is_last for turn in turns)
            has_unfinished_trees = self._schedule.count(worker_index) > finished_tree_count
            has_capacity = len(turns) < (_MAX_BUFFERED_TURNS if self._is_parallel else 1)
            if has_unfinished_trees and has_capacity and worker_index not in self._running_calls:
                arguments = self._received_counts[worker_index], self._call_seconds
                self._running_calls[worker_index] = self._actors.call(
                    worker_index, _Worker.run_turns, *arguments
                )


class _Worker:
    """The trees assigned to one worker."""

    def __init__(
        self,
        build_plan: Callable[[Problem], RoundRobinPlan],
        worker_count: int,
        problem: Problem,
        worker_index: int,
    ) -> None:
        plan = build_plan(problem)
        self._attempts_per_turn = min(
            max(_MAX_CELLS_PER_TURN // plan.cells_per_attempt, _MIN_ATTEMPTS_PER_TURN),
            _MAX_ATTEMPTS_PER_TURN,
        )
        factories = plan.tree_factories[worker_index::worker_count]
        self._enumerations = deque(Enumeration(plan.problem, create()) for create in factories)
        self._turn_count = 0

    def run_turns(self, first_turn: int, seconds: float) -> list[_TurnResult]:
        """Run turns for about `seconds`, from the one with index `first_turn`."""
        while self._turn_count < first_turn:  # Replay the turns that a lost worker ran.
            self._run_turn()
        deadline, turns = time.perf_counter() + seconds, [self._run_turn()]
        while (
            self._enumerations
            and len(turns) < _MAX_BUFFERED_TURNS
            and time.perf_counter() < deadline
        ):
            turns.append(self._run_turn())
        return turns

    def _run_turn(self) -> _TurnResult:
        enumeration = self._enumerations.popleft()
        enumeration.advance(self._attempts_per_turn)
        self._turn_count += 1
        if not enumeration.complete:
            self._enumerations.append(enumeration)
        return _TurnResult([batch.export() for batch in enumeration.drain()], enumeration.complete)
