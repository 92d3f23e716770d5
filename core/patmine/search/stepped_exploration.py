"""An exploration whose search is written as a generator."""

import itertools
from collections.abc import Generator
from typing import TypeVar

from patmine.search.search import Exploration

T = TypeVar("T")
Steps = Generator[None, None, T]


class SteppedExploration(Exploration):
    """Counts one iteration for each yield of `_steps`, and is complete when it returns."""

    _steps: Steps[None]

    def advance(self, iterations: int) -> None:
        done_count = sum(1 for _ in itertools.islice(self._steps, iterations))
        self.iterations += done_count
        self.complete = done_count < iterations
