"""Stops a slow filter shortly after cancellation, with the patterns that it has processed."""

import math
from collections.abc import Iterator

from patmine.patterns.batch import Patterns
from patmine.search.problem import Problem

_GRACE_SECONDS = 0.4


class GracePeriod:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._end_seconds = problem, math.inf

    def limit_batches(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        """Yield `batches` until the grace period ends, and always the first one.

        Several streams may share one grace period.
        """
        problem = self._problem
        for batch in batches:
            if problem.cancel_event.is_set():
                self._end_seconds = min(self._end_seconds, problem.clock.seconds + _GRACE_SECONDS)
            yield batch
            if problem.clock.seconds >= self._end_seconds:
                return
