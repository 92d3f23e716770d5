"""The interface for parallel work, and its implementation on threads."""

import contextlib
import re
import secrets
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, ClassVar, Generic, ParamSpec, Self, TypeVar

import attrs

from patmine.common.errors import InputError
from patmine.common.signals import handle_termination
from patmine.hooks.component import Component

P = ParamSpec("P")
T = TypeVar("T")

MAX_THREAD_COUNT = 1024
_ADDRESS_PATTERN = re.compile(
    r"(?:(?P<scheme>[\w+.-]+)://)?(?P<host>[\w.-]+|\[[\da-fA-F:.]+\])(?P<port>:\d{1,5})?"
)


@attrs.frozen
class SharedValue(Generic[T]):
    """A handle to a value that every worker stores. It is cheap to pass to a call."""

    loaders: ClassVar[dict[str, Callable[[], Any]]] = {}
    """By key, the function that returns each shared value in this process."""

    key: str

    @property
    def value(self) -> T:
        value: T = self.loaders[self.key]()
        return value


class Workers(Executor):
    """Runs calls on `count` threads. With one, a call runs in the caller's thread.

    An executor plugin's subclass for other processes sets `is_remote`, and overrides `submit`,
    `submit_with_affinity`, `broadcast`, `relay` and `shutdown`.
    """

    is_remote: ClassVar[bool] = False

    def __init__(self, count: int = 1) -> None:
        self.count = count
        self.failure: InputError | None = None
        """The error that every call raises once the workers are lost."""
        self._pool = ThreadPoolExecutor(count, "patmine") if count > 1 else None
        self._handles: dict[int, SharedValue[Any]] = {}  # by the id of the value
        self._cancel_events: list[threading.Event] = []
        self._exit_stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        if self.is_remote:  # shared values would outlive this process
            self._exit_stack.enter_context(handle_termination(cleanup=self.shutdown))
        return self

    def __exit__(self, *_: object) -> None:
        with self._exit_stack:
            self.shutdown()

    @property
    def is_parallel(self) -> bool:
        return self.count > 1 or self.is_remote

    @property
    def time_slice_seconds(self) -> float:
        """The target duration of a call: it amortises dispatch, and bounds cancellation latency."""
        return 0.08 if self.is_parallel else 0.02

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        if self._pool is not None:
            return self._pool.submit(fn, *args, **kwargs)
        future: Future[T] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future

    def submit_with_affinity(self, affinity: int, call: Callable[[], T]) -> Future[T]:
        """Submit `call` to the worker that ran the last call with this `affinity`, if it exists."""
        return self.submit(call)

    def share(self, value: T) -> SharedValue[T]:
        """Store `value` on each worker until the shutdown. The same object is sent only once."""
        if id(value) not in self._handles:
            handle: SharedValue[T] = SharedValue(f"patmine-{secrets.token_hex(8)}")
            self._handles[id(value)] = handle
            SharedValue.loaders[handle.key] = lambda: value
            try:
                self.broadcast(handle.key, value)
            except InputError as error:
                if error is not self.failure:  # otherwise the next call reports it
                    raise
        return self._handles[id(value)]

    def broadcast(self, key: str, value: object) -> None:
        """Make `SharedValue.loaders[key]` return `value` in each worker process."""

    def relay(self, event: threading.Event) -> Callable[[], threading.Event]:
        """Return a function with which a call, on any worker, gets an event that follows `event`.

        On remote workers the shutdown also sets that event.
        """
        return lambda: event

    def require_plugins(self, components: Iterable[Component]) -> None:
        """Raise `InputError` if a worker lacks the plugin of one of the `components`."""

    def cancel_on_failure(self, cancel_event: threading.Event) -> None:
        """Set `cancel_event` when `fail` is called."""
        self._cancel_events.append(cancel_event)

    def fail(self, error: InputError) -> InputError:
        """Record that the workers are lost, and return the first recorded error."""
        self.failure = self.failure or error
        for cancel_event in self._cancel_events:
            cancel_event.set()
        return self.failure

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait, cancel_futures=cancel_futures)
        while self._handles:
            SharedValue.loaders.pop(self._handles.popitem()[1].key, None)


def parse_address(address: str) -> tuple[str, str]:
    """Return the scheme and the host of SCHEME://HOST[:PORT] or HOST:PORT, or two empty strings."""
    match = _ADDRESS_PATTERN.fullmatch(address)
    if match and (match["scheme"] or match["port"]):
        return match["scheme"] or "", match["host"]
    return "", ""


def validate_workers(_owner: object, _field: object, workers: int | str) -> None:
    """Validate the option `workers`."""
    if isinstance(workers, int):
        is_valid = 1 <= workers <= MAX_THREAD_COUNT
    else:
        is_valid = any(parse_address(workers))
    if not is_valid:
        raise ValueError(
            f"expected 1 to {MAX_THREAD_COUNT:,} threads, or a cluster's address "
            f"such as tcp://localhost:8786, not {workers!r}"
        )
