"""The base class of explorations that collect their patterns in a pool."""

from collections.abc import Iterator
from typing import Any

from patmine.patterns.batch import Patterns
from patmine.search.pool import Pool
from patmine.search.problem import Problem
from patmine.search.search import Exploration

_ESTIMATED_WORDS_PER_PATTERN = 8


class PooledExploration(Exploration):
    """An exploration whose results are the patterns in `pool`. A subclass implements `advance`."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.pool = Pool.empty()

    def reserve_pool(self, pattern_count: int, max_width_count: int = 2) -> None:
        """Reserve `pattern_count` patterns of typical length, for the next slice.

        At least `max_width_count` patterns of any length then fit. Beyond that, compiled code must
        check `has_capacity` before it adds a pattern.
        """
        word_count = _ESTIMATED_WORDS_PER_PATTERN * pattern_count
        word_count += max_width_count * self.problem.space.width
        self.pool.reserve(pattern_count, word_count, self.problem.memory)

    def best(self) -> Patterns | None:
        return self.pool.leader(self.problem.space)

    def found(self) -> Iterator[Patterns]:
        return self.pool.ranked(self.problem.space)

    def stats(self) -> dict[str, Any]:
        return {"pool": len(self.pool)}
