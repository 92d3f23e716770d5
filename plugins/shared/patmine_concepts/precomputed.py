"""Streams precomputed patterns in slices, so that the budget applies to them."""

from collections.abc import Iterator
from typing import Any

from patmine import Exploration, Patterns

_PATTERN_BATCH_SIZE = 1 << 14


class PrecomputedExploration(Exploration):
    """Yields `patterns`, one per iteration, and reports `stats` unchanged."""

    def __init__(self, patterns: Patterns, stats: dict[str, Any]) -> None:
        self._patterns, self._stats, self._drained_count = patterns, stats, 0
        self.space = patterns.space

    def advance(self, iterations: int) -> None:
        self.iterations = min(
            len(self._patterns), self.iterations + min(iterations, _PATTERN_BATCH_SIZE)
        )
        self.complete = self.iterations == len(self._patterns)

    def drain(self) -> Iterator[Patterns]:
        start, self._drained_count = self._drained_count, self.iterations
        return self._patterns[start : self.iterations].iter_chunks(_PATTERN_BATCH_SIZE)

    def stats(self) -> dict[str, Any]:
        return self._stats
