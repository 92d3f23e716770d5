"""The resources and limits of one run."""

import contextlib
import threading
from collections.abc import Iterator

import attrs

from patmine.runtime.deadline import Deadline
from patmine.runtime.memory import MemoryGuard
from patmine.runtime.status_line import StatusLine
from patmine.runtime.workers import Workers


@attrs.frozen(eq=False, kw_only=True)
class RunContext:
    """The deadline, cancellation event, memory guard, workers and progress display of a run.

    The defaults are unlimited, single-threaded and silent. A context serves one run.
    """

    deadline: Deadline = attrs.field(factory=Deadline)
    memory: MemoryGuard = attrs.field(factory=MemoryGuard)
    workers: Workers = attrs.field(factory=Workers)
    status_line: StatusLine = attrs.field(factory=StatusLine)

    @property
    def cancel_event(self) -> threading.Event:
        """The event that stops the search. Signals and the loss of a cluster set it."""
        return self.deadline.cancel_event


@contextlib.contextmanager
def open_context(
    workers: Workers,
    max_memory_bytes: float | None,
    *,
    cancel_event: threading.Event | None = None,
    progress: bool = False,
) -> Iterator[RunContext]:
    """Yield a context that owns `workers`, and shuts them down on exit.

    Setting `cancel_event`, from any thread, stops the run. `progress` enables the status line.
    """
    with workers, contextlib.closing(StatusLine(enabled=progress)) as status_line:
        deadline = Deadline(cancel_event=cancel_event or threading.Event())
        workers.cancel_on_failure(deadline.cancel_event)
        memory = MemoryGuard(max_memory_bytes)
        yield RunContext(deadline=deadline, memory=memory, workers=workers, status_line=status_line)
