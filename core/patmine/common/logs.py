"""The `patmine` logger, and temporary filters on it."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator

logger = logging.getLogger("patmine")


@contextlib.contextmanager
def suppress_logs(predicate: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    """Within this block, drop the current thread's records for which `predicate` is true."""
    thread_id = threading.get_ident()

    def is_kept(record: logging.LogRecord) -> bool:
        return threading.get_ident() != thread_id or not predicate(record)

    logger.addFilter(is_kept)
    try:
        yield
    finally:
        logger.removeFilter(is_kept)
