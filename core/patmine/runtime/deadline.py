"""The time budget and cancellation, for work that the search loop cannot slice."""

import math
import threading
from collections.abc import Callable
from typing import Any

import attrs

from patmine.jit.function import native
from patmine.jit.struct import Struct
from patmine.runtime.clock import Stopwatch

_DEADLINE_CHECK_INTERVAL = 4_000_000  # In steps: a few milliseconds, to amortise a Python call.


@attrs.define(eq=False)
class Deadline:
    """Expires when `clock` reaches `seconds`, or when `cancel_event` is set."""

    clock: Stopwatch = attrs.field(factory=Stopwatch)
    seconds: float = math.inf
    cancel_event: threading.Event = attrs.field(factory=threading.Event)

    def get_remaining_seconds(self) -> float:
        return 0.0 if self.cancel_event.is_set() else max(self.seconds - self.clock.seconds, 0.0)

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickle as a new deadline: another process shares neither the clock nor the event."""
        return Deadline, ()


class DeadlineChecker(Struct):
    """Gives compiled code rate-limited access to a `Deadline`."""

    get_remaining_seconds: Callable[[], float]
    step_count: int


@native
def is_deadline_exceeded(checker: DeadlineChecker, step_count: int) -> bool:
    """Return True if the deadline has passed or the run was cancelled.

    `step_count` estimates the work of the caller's next loop. The clock is read only after
    `_DEADLINE_CHECK_INTERVAL` steps have accumulated.
    """
    checker.step_count += step_count
    if checker.step_count >= _DEADLINE_CHECK_INTERVAL and checker.get_remaining_seconds() > 0:
        checker.step_count = 0
    return checker.step_count >= _DEADLINE_CHECK_INTERVAL
