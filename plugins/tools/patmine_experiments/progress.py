"""Shows the progress of an experiment and logs its failures."""

import contextlib
import logging
import time
from collections.abc import Iterator

from patmine.common import logger
from patmine.runtime import StatusLine
from patmine_experiments.execution import RunFailure
from patmine_experiments.grid import Cell


class Progress:
    """Counts finished runs, shows the current one if `enabled`, and logs every failure."""

    def __init__(self, run_count: int, *, enabled: bool) -> None:
        self._run_count, self._start_time = run_count, time.monotonic()
        self._status_line = StatusLine(enabled=enabled, redraw_interval_seconds=0)
        self.finished_count = self._failed_count = 0

    def report_start(self, cell: Cell) -> None:
        seconds = time.monotonic() - self._start_time
        if self._status_line.is_due(seconds):
            fields = [f"{self.finished_count:,} of {self._run_count:,} runs", f"{seconds:.0f} s"]
            fields += [f"{self._failed_count:,} failed"] if self._failed_count else []
            self._status_line.show(seconds, [*fields, str(cell)])

    def report_end(self, cell: Cell, failure: RunFailure | None) -> None:
        self.finished_count += 1
        if failure is not None:
            self._failed_count += 1
            self._status_line.close()
            logger.warning("failed (%s): %s", cell, failure.message)

    def close(self) -> None:
        self._status_line.close()


@contextlib.contextmanager
def deduplicate_logs() -> Iterator[None]:
    """Log each distinct message once, since runs on the same data repeat their warnings."""
    seen_messages = set[str]()

    def is_new(record: logging.LogRecord) -> bool:
        is_seen = record.getMessage() in seen_messages
        seen_messages.add(record.getMessage())
        return not is_seen

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)
