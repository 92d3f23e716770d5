"""The clock that `budget.seconds` is measured on."""

import time

from patmine.jit.function import compiler_overhead


class Stopwatch:
    """Measures wall time since its creation, excluding compilation time."""

    def __init__(self) -> None:
        self._start_time = time.perf_counter() - compiler_overhead.seconds

    @property
    def seconds(self) -> float:
        return time.perf_counter() - compiler_overhead.seconds - self._start_time
