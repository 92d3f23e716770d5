"""The memory limit of this process, and the guard that enforces `budget.memory`."""

import contextlib
import functools
import math
import time
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T", bound=np.generic)

_HEADROOM_BYTES = 64e6  # for the interpreter, one slice's allocations and the output
# Reading the RSS is slow. In this interval a search cannot allocate _HEADROOM_BYTES.
_RSS_CHECK_INTERVAL_SECONDS = 0.003
_MAX_ARRAY_LENGTH = 2**31 - 1  # engines index their arrays with int32


@functools.cache
def get_memory_limit() -> int:
    """Return the physical memory in bytes, or the lowest cgroup limit if that is smaller."""
    import psutil

    return min([psutil.virtual_memory().total, *read_cgroup_limits(Path("/"))])


def read_cgroup_limits(root: Path) -> Iterator[int]:
    """Yield the memory limits of this process's cgroup and its ancestors, in cgroup v1 and v2.

    `root` contains `proc` and `sys`. psutil does not read cgroups.
    """
    try:
        memberships = (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, cgroup_path = membership.split(":", 2)
        if not controllers:
            mount, file_names = "sys/fs/cgroup", ["memory.max", "memory.high"]
        elif "memory" in controllers.split(","):
            mount, file_names = "sys/fs/cgroup/memory", ["memory.limit_in_bytes"]
        else:
            continue
        cgroup = PurePosixPath(cgroup_path.lstrip("/"))
        # A container may mount its cgroup as the root, so that only the last ancestor exists.
        for directory in (cgroup, *cgroup.parents):
            for file_name in file_names:
                with contextlib.suppress(OSError, ValueError):  # "max" means unlimited
                    yield int((root / mount / directory / file_name).read_text())


class MemoryExhaustedError(MemoryError):
    """The search exceeds its memory budget. The run ends with the patterns found so far."""


class MemoryGuard:
    """Limits the growth of the process's RSS to `max_bytes`. None means unlimited."""

    def __init__(self, max_bytes: float | None = None) -> None:
        import psutil

        self._process = psutil.Process()
        self._max_bytes = max_bytes
        self._remaining_bytes = math.inf if max_bytes is None else max_bytes - _HEADROOM_BYTES
        self._max_rss = self._process.memory_info().rss + self._remaining_bytes
        self._next_check_time = 0.0
        self.enforced = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Give a worker in another process the same budget for itself."""
        return MemoryGuard, (self._max_bytes,), {"enforced": True}

    def require(self, size: int) -> None:
        """Raise `MemoryExhaustedError` unless `size` more bytes fit in the budget."""
        if not self.enforced:
            return
        self._remaining_bytes -= size
        if self._remaining_bytes < _HEADROOM_BYTES or time.monotonic() > self._next_check_time:
            remaining_bytes = self._max_rss - self._process.memory_info().rss - size
            self._remaining_bytes = remaining_bytes
            self._next_check_time = time.monotonic() + _RSS_CHECK_INTERVAL_SECONDS
            if remaining_bytes < 0:
                raise MemoryExhaustedError

    def grow(self, array: NDArray[T], length: int) -> NDArray[T]:
        """Return `array`, or a copy with at least `length` rows. New rows are uninitialised."""
        if length <= len(array):
            return array
        if length > _MAX_ARRAY_LENGTH:
            raise MemoryExhaustedError
        self.require(array.nbytes)  # pages count once written, and only the copy writes now
        length = min(max(length, 2 * len(array)), _MAX_ARRAY_LENGTH)
        resized = np.empty((length, *array.shape[1:]), array.dtype)
        resized[: len(array)] = array
        return resized
