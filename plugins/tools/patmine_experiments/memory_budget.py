"""Keeps concurrent runs together within one `budget.memory`.

Each run first gets a part of the budget. One that exhausts it is repeated alone, with all of it.
"""

import contextlib
import gc
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")


class PartialBudgetExhaustedError(Exception):
    """A run reached a memory limit that was lower than its `budget.memory`."""


class SharedExclusiveLock:
    """A readers-writer lock. A waiting exclusive holder blocks new shared holders."""

    def __init__(self) -> None:
        self._condition = threading.Condition()
        self._entry_lock = threading.Lock()
        self._shared_count = 0
        self._idle_rss = 0

    @contextlib.contextmanager
    def acquire_shared(self) -> Iterator[int]:
        """Yield the bytes by which this process has grown since the lock last had no holder."""
        import psutil

        with self._entry_lock, self._condition:
            rss = psutil.Process().memory_info().rss
            if not self._shared_count:
                self._idle_rss = rss
            used_bytes = max(rss - self._idle_rss, 0)
            self._shared_count += 1
        try:
            yield used_bytes
        finally:
            with self._condition:
                self._shared_count -= 1
                self._condition.notify_all()

    @contextlib.contextmanager
    def acquire_exclusive(self) -> Iterator[None]:
        with self._entry_lock:
            with self._condition:
                self._condition.wait_for(lambda: not self._shared_count)
            gc.collect()
            yield

    def run_with_retry(self, run: Callable[[int | None], T]) -> T:
        """Call `run(used_bytes)` concurrently, then `run(None)` alone if memory ran out."""
        with self.acquire_shared() as used_bytes, contextlib.suppress(PartialBudgetExhaustedError):
            return run(used_bytes)
        with self.acquire_exclusive():
            return run(None)
