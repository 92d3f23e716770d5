"""Sorts a stream of patterns, buffering only the best."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import validators
from numpy.typing import NDArray

from patmine import Filter, InputError, Patterns, component, option
from patmine.common import format_unknown_name
from patmine.patterns import concatenate_patterns
from patmine_filters.metrics import get_numeric_metrics

MAX_RANKED_PATTERNS = 10_000_000


@component
class Rank(Filter):
    """The best patterns by support, quality or another metric. Ties keep their order."""

    name = "rank"
    offers = frozenset({"ranked"})
    by: str | None = option(
        None, "support, quality, or a metric such as lift; by default quality, or else support."
    )
    k: int = option(
        100, "The number of patterns.", validators.ge(1), validators.le(MAX_RANKED_PATTERNS)
    )
    ascending: bool = option(False, "Rank the lowest value first.")

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        buffer: list[Patterns] = []
        buffered_count, max_cost = 0, None
        for batch in filter(len, batches):
            costs = self._compute_costs(batch)
            candidates = batch if max_cost is None else batch[costs < max_cost]
            if len(candidates):
                buffer.append(concatenate_patterns([candidates]))
                buffered_count += len(candidates)
            if buffered_count >= 2 * self.k:
                buffer, buffered_count = [self._select_best(buffer)], self.k
                max_cost = self._compute_costs(buffer[0])[-1]
        if buffer:
            yield from self._select_best(buffer).iter_chunks()

    def _select_best(self, batches: list[Patterns]) -> Patterns:
        patterns = concatenate_patterns(batches)
        return patterns[np.argsort(self._compute_costs(patterns), kind="stable")[: self.k]]

    def _compute_costs(self, batch: Patterns) -> NDArray[Any]:
        """Return the ascending sort key of each pattern in `batch`. NaN sorts last."""
        metrics = get_numeric_metrics(batch)
        name = self.by or ("quality" if "quality" in metrics else "support")
        if name not in metrics:
            raise InputError(format_unknown_name("metric to rank by", name, metrics), key="filters")
        costs = metrics[name] * (1.0 if self.ascending else -1.0)
        return np.where(np.isnan(costs), np.inf, costs)
