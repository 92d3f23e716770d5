"""The input of a search, and the filters that it carries."""

import copy
import functools
import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import attrs
import numpy as np

from patmine.common.errors import InputError
from patmine.common.logs import suppress_logs
from patmine.data.task import Task
from patmine.hooks.component import Component
from patmine.patterns.batch import Patterns
from patmine.patterns.language import Language
from patmine.patterns.measure import Measure, SumMeasure
from patmine.patterns.space import Space
from patmine.runtime.actors import ActorPool
from patmine.runtime.clock import Stopwatch
from patmine.runtime.context import RunContext
from patmine.runtime.deadline import Deadline
from patmine.runtime.memory import MemoryGuard
from patmine.runtime.workers import SharedValue, Workers

M = TypeVar("M")


@attrs.frozen(eq=False)
class Problem:
    """The input of a search."""

    task: Task
    space: Space
    measure: Measure | None
    seed: int
    context: RunContext = attrs.field(factory=RunContext)
    filters: Sequence["Filter"] = ()
    """The filters that follow the search, from which it can infer the patterns needed."""
    hints: Sequence[Patterns] = ()
    """Good patterns of this space that are already known."""
    language: Language | None = None
    full_task: Task | None = None
    """The task with the rows that a filter holds out, if one does."""

    @property
    def memory(self) -> MemoryGuard:
        return self.context.memory

    @property
    def workers(self) -> Workers:
        return self.context.workers

    @property
    def clock(self) -> Stopwatch:
        return self.context.deadline.clock

    @property
    def seconds(self) -> float:
        """The time budget, on `clock`. The kernel enforces it; a search may plan by it."""
        return self.context.deadline.seconds

    @property
    def cancel_event(self) -> threading.Event:
        """The cancellation event. The kernel stops the search; a slow filter should poll it."""
        return self.context.cancel_event

    def require_measure(self) -> Measure:
        """Return `measure`, for a component whose `needs` guarantee that there is one."""
        if self.measure is None:
            raise InputError("this search or filter needs a measure", key="measure")
        return self.measure

    def with_workers(self, workers: Workers) -> "Problem":
        """Return a copy that submits its calls to `workers`."""
        return attrs.evolve(self, context=attrs.evolve(self.context, workers=workers))

    def with_task(self, task: Task) -> "Problem":
        """Return the same problem on `task`, without filters or hints."""
        assert self.language is not None
        return attrs.evolve(self, task=task, space=self.language.bind(task), filters=(), hints=())

    def crew(self, build: Callable[["Problem", int], M]) -> ActorPool[M]:
        """Create the actor `build(problem, worker_index)` on each worker. `build` must pickle.

        A space has scratch arrays, so each worker indexes the task for itself.
        """
        if not self.workers.is_parallel:
            return ActorPool(self.workers, functools.partial(build, self))
        assert self.language is not None
        task = self.workers.share(self.task)
        arguments = (build, task, self.language, self.measure, self.seed, self.memory)
        return ActorPool(self.workers, functools.partial(_build_on_copy, *arguments))

    def add_conclusions(self, batch: Patterns) -> Patterns:
        """Return `batch` with the metric that the measure's `conclusion` names, if any."""
        measure = self.measure
        if not isinstance(measure, SumMeasure) or measure.conclusion in {None, *batch.metrics}:
            return batch
        task = self.task if batch.space is self.space else self.full_task or self.task
        members = (chunk.space.members(chunk.covers()) for chunk in batch.iter_chunks())
        conclusions = np.fromiter(
            (name for mask in members for name in measure.conclude(task, mask)), object
        )
        return attrs.evolve(batch, metrics={str(measure.conclusion): conclusions, **batch.metrics})


def _build_on_copy(
    build: Callable[[Problem, int], M],
    task: SharedValue[Task],
    language: Language,
    measure: Measure | None,
    seed: int,
    memory: MemoryGuard,
    worker_index: int,
) -> M:
    # A copy can be cancelled, but has no time limit: its result must not depend on a clock.
    deadline = Deadline(cancel_event=task.value.deadline.cancel_event)
    context = RunContext(deadline=deadline, memory=memory)
    with suppress_logs(lambda _: True):  # the original problem has logged the same records
        language, measure = copy.copy(language), copy.copy(measure)
        space = language.bind(task.value)
        return build(
            Problem(task.value, space, measure, seed, context, language=language), worker_index
        )


class Filter(Component, ABC):
    """Filters a stream of patterns, which arrive best first under the ability "ranked"."""

    kind = "filter"

    def bind(self, problem: Problem) -> "Filter":
        """Return the filter to apply to the patterns of `problem`."""
        return self

    def origin(self) -> "Filter":
        """Return the recipe's unbound filter from which this one was bound."""
        return self

    def hold_out(self, task: Task) -> Task:
        """Return the subset of `task` to search. The filter must output patterns of all rows."""
        return task

    def amend(self, stats: dict[str, Any]) -> None:
        """Update the result's `stats`, after the bound filter has been applied."""

    def limit(self) -> int | None:
        """Return k if the filter keeps only the first k patterns, otherwise None."""
        return None

    def floor(self) -> float:
        """Return the quality below which the filter keeps no pattern."""
        return -math.inf

    @abstractmethod
    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        """Yield the kept patterns. Consume `batches` lazily: a later filter may stop early."""


class ProblemFilter(Filter):
    """A filter that needs the task, the space or the measure."""

    @abstractmethod
    def narrow(
        self, batches: Iterator[Patterns], problem: Problem, stats: dict[str, Any]
    ) -> Iterator[Patterns]:
        """Yield the kept patterns of `batches`, consuming them lazily.

        Entries added to `stats` are copied to the result's `stats`; a value of None removes the
        key.
        """

    def bind(self, problem: Problem) -> Filter:
        return _BoundFilter(self, problem)

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        raise TypeError("bind this filter to a problem first")


@attrs.frozen(slots=False)
class _BoundFilter(Filter):
    unbound: ProblemFilter
    problem: Problem
    stats: dict[str, Any] = attrs.field(factory=dict)

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        return self.unbound.narrow(batches, self.problem, self.stats)

    def origin(self) -> Filter:
        return self.unbound

    def amend(self, stats: dict[str, Any]) -> None:
        stats |= self.stats
        for name in [name for name, value in self.stats.items() if value is None]:
            del stats[name]
