"""The resources of a run: its clock, deadline, memory guard and workers."""

from patmine.runtime.actors import ActorFuture, ActorPool, wait_for_first
from patmine.runtime.clock import Stopwatch
from patmine.runtime.context import RunContext, open_context
from patmine.runtime.deadline import Deadline, DeadlineChecker, is_deadline_exceeded
from patmine.runtime.executor import check_address, open_workers
from patmine.runtime.memory import MemoryGuard
from patmine.runtime.status_line import StatusLine
from patmine.runtime.workers import SharedValue, validate_workers

__all__ = [
    "ActorFuture",
    "ActorPool",
    "Deadline",
    "DeadlineChecker",
    "MemoryGuard",
    "RunContext",
    "SharedValue",
    "StatusLine",
    "Stopwatch",
    "check_address",
    "is_deadline_exceeded",
    "open_context",
    "open_workers",
    "validate_workers",
    "wait_for_first",
]
