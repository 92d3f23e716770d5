"""Actors: one object on each worker, which keeps an index or a tree between calls."""

import functools
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any, Generic, TypeVar

import attrs

from patmine.common.errors import InputError
from patmine.jit.function import compiler_overhead
from patmine.runtime.workers import SharedValue, Workers

M = TypeVar("M")
T = TypeVar("T")


@attrs.frozen(eq=False)
class _ActorCache(Generic[M]):
    build: Callable[[int], M]
    actors: dict[int, M] = attrs.field(factory=dict)


@attrs.define(eq=False)
class ActorFuture(Generic[T]):
    """A submitted call of an actor. If the workers are lost, it runs in this process."""

    future: futures.Future[tuple[T, float]]
    _workers: Workers
    _job: Callable[[], tuple[T, float]]

    def result(self) -> T:
        wait_for_first([self])
        return self.future.result()[0]

    def recover(self) -> None:
        """Repeat a call that failed with the workers, so that the search stops consistently."""
        if (error := self.future.exception()) is not None and error is self._workers.failure:
            self.future = Workers().submit(self._job)


def wait_for_first(calls: Iterable[ActorFuture[Any]]) -> None:
    """Wait for one of the `calls`. Its worker's compilation time is excluded from the clock."""
    start_time = time.perf_counter()
    by_future = {call.future: call for call in calls}
    done, _ = futures.wait(by_future, return_when=futures.FIRST_COMPLETED)
    wait_seconds = time.perf_counter() - start_time
    for future in done:
        by_future[future].recover()
    compile_seconds = max(by_future[future].future.result()[1] for future in done)
    compiler_overhead.seconds += min(wait_seconds, compile_seconds)


class ActorPool(Generic[M]):
    """Actor `i` is `build(i)`, built on its worker. Submit one call at a time to each actor.

    An actor is only a cache. If its worker is lost, it is rebuilt on another, so the arguments of a
    call must be sufficient to restore its state.
    """

    def __init__(self, workers: Workers, build: Callable[[int], M]) -> None:
        self._workers, self._cache = workers, workers.share(_ActorCache(build))

    def __len__(self) -> int:
        return self._workers.count

    def call(self, actor_index: int, method: Callable[..., T], *arguments: Any) -> ActorFuture[T]:
        """Submit `method(actor, *arguments)` for the actor at `actor_index`."""
        job = functools.partial(_call_actor, self._cache, actor_index, method, arguments)
        try:
            future = self._workers.submit_with_affinity(actor_index, job)
        except InputError as error:
            if error is not self._workers.failure:
                raise
            future = Workers().submit(job)
        return ActorFuture(future, self._workers, job)

    def call_all(self, method: Callable[..., T], arguments: Iterable[Any]) -> list[T]:
        """Call actor `i` with `arguments[i]`, and wait for all calls, even if one fails."""
        calls = [
            self.call(actor_index, method, argument)
            for actor_index, argument in enumerate(arguments)
        ]
        try:
            return [call.result() for call in calls]
        finally:
            futures.wait([call.future for call in calls])

    def map(self, method: Callable[..., T], arguments: Iterable[Any]) -> Iterator[T]:
        """Yield `method(actor, argument)` in order, with at most one pending call per actor."""
        pending_calls: deque[ActorFuture[T]] = deque()
        for call_index, argument in enumerate(arguments):
            pending_calls.append(self.call(call_index % len(self), method, argument))
            if len(pending_calls) == len(self):
                yield pending_calls.popleft().result()
        yield from (call.result() for call in pending_calls)

    def release_actors(self) -> None:
        """Free the actors that this process stores."""
        self._cache.value.actors.clear()


def _call_actor(
    cache: SharedValue[_ActorCache[M]],
    actor_index: int,
    method: Callable[..., T],
    arguments: tuple[Any, ...],
) -> tuple[T, float]:
    initial_overhead, actor_cache = compiler_overhead.seconds, cache.value
    if actor_index not in actor_cache.actors:
        actor_cache.actors[actor_index] = actor_cache.build(actor_index)
    return method(
        actor_cache.actors[actor_index], *arguments
    ), compiler_overhead.seconds - initial_overhead
