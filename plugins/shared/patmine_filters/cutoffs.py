"""Filters that apply a fixed cutoff to the rank, the quality or the support."""

from collections.abc import Iterator

import numpy as np
from attrs import validators

from patmine import Filter, Patterns, component, needing, option


@component
class Top(Filter):
    """The best patterns."""

    name = "top"
    needs = needing("ranked")
    k: int = option(10, "The number of patterns.", validators.ge(1))

    def limit(self) -> int:
        return self.k

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        remaining_count = self.k
        for batch in batches:
            yield batch[:remaining_count]
            remaining_count -= len(batch)
            if remaining_count <= 0:
                return


@component
class Threshold(Filter):
    """Patterns whose quality and support are within inclusive limits."""

    name = "threshold"
    min_quality: float | None = option(None, "The minimum quality.", relax="lower")
    min_support: int = option(0, "The minimum support.", validators.ge(0), relax="lower")
    max_support: int | None = option(None, "The maximum support.", validators.ge(0), relax="raise")

    def floor(self) -> float:
        return -np.inf if self.min_quality is None else self.min_quality

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        max_support = np.inf if self.max_support is None else self.max_support
        for batch in batches:
            is_kept = (self.min_support <= batch.support) & (batch.support <= max_support)
            if self.min_quality is not None:
                is_kept &= batch.scores >= self.min_quality
            yield batch[is_kept]
