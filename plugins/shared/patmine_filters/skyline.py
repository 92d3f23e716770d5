"""Skypatterns (Soulet et al., 2011): the Pareto front of the patterns over several metrics."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Filter, InputError, Patterns, component, native, option
from patmine.common import format_unknown_name
from patmine.jit import BoolArray, Float64Array, Float64Matrix
from patmine.patterns import concatenate_patterns
from patmine_filters.metrics import get_numeric_metrics

MAX_POINTS = 100_000  # the work is quadratic
_MIN_BUFFER_SIZE = 4096
_DECIMALS = 12  # 0.4 and 0.6 are equally near 0.5


@component
class Skyline(Filter):
    """The patterns for which no other is as good on every metric and better on one."""

    name = "skyline"
    maximise: tuple[str, ...] = option(
        (), "Metrics to maximise. If no metric is set: support, and quality, balance or else size."
    )
    minimise: tuple[str, ...] = option((), "Metrics to minimise. A list field counts its entries.")
    near: Mapping[str, float] = option(attrs.Factory(dict), "Metrics to keep close to a value.")

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        buffer: list[tuple[Patterns, Float64Matrix]] = []
        buffered_count, buffer_limit = 0, _MIN_BUFFER_SIZE
        for batch in filter(len, batches):
            buffer.append((concatenate_patterns([batch]), self._compute_costs(batch)))
            if (buffered_count := buffered_count + len(batch)) >= buffer_limit:
                buffer = [_select_undominated(buffer)]
                buffered_count = len(buffer[0][0])
                buffer_limit = max(2 * buffered_count, _MIN_BUFFER_SIZE)
        if buffer:
            yield from _select_undominated(buffer)[0].iter_chunks()

    def _compute_costs(self, batch: Patterns) -> Float64Matrix:
        """Return a (pattern_count, metric_count) matrix to minimise. NaN becomes infinity."""
        metrics, maximise = _MetricLookup(batch), self.maximise
        if not (maximise or self.minimise or self.near):
            maximise = (
                "support",
                next(
                    field_name
                    for field_name in ("quality", "balance", "size")
                    if metrics.has_metric(field_name)
                ),
            )
        columns = [-metrics[name] for name in maximise] + [metrics[name] for name in self.minimise]
        columns += (
            np.abs(metrics[name] - ideal).round(_DECIMALS) for name, ideal in self.near.items()
        )
        costs = np.column_stack(columns)
        return np.where(np.isnan(costs), np.inf, costs)


class _MetricLookup:
    """The metrics of a batch by name. Descriptions are built only for a name that needs them."""

    def __init__(self, batch: Patterns) -> None:
        self._batch, self._metrics = batch, get_numeric_metrics(batch)

    def has_metric(self, name: str) -> bool:
        return name in self._metrics or name == "size"

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        if name in self._metrics:
            return self._metrics[name].astype(np.float64)
        fields = [description.fields for description in self._batch.descriptions()]
        comparable_names = [
            field_name
            for field_name, value in fields[0].items()
            if isinstance(value, int | float | list)
        ]
        if name in comparable_names:
            values = (pattern_fields[name] for pattern_fields in fields)
            return np.array(
                [len(value) if isinstance(value, list) else value for value in values], np.float64
            )
        list_names = [
            field_name for field_name in comparable_names if isinstance(fields[0][field_name], list)
        ]
        if name == "size" and list_names:
            return np.array(
                [_count_entries(pattern_fields[list_names[0]]) for pattern_fields in fields],
                np.float64,
            )
        names = [*self._metrics, *comparable_names, *(["size"] if list_names else [])]
        raise InputError(format_unknown_name("metric for the skyline", name, names), key="filters")


def _count_entries(entries: list[Any]) -> int:
    return sum(len(entry) if isinstance(entry, list) else 1 for entry in entries)


def _select_undominated(
    buffer: list[tuple[Patterns, Float64Matrix]],
) -> tuple[Patterns, Float64Matrix]:
    """Return the Pareto front of `buffer` in input order, so that a ranked stream stays ranked."""
    costs = np.concatenate([batch_costs for _, batch_costs in buffer])
    order = np.lexsort(costs.T[::-1])
    is_sorted_kept, is_kept = np.zeros((2, len(costs)), bool)
    front = np.empty((min(len(costs), MAX_POINTS), costs.shape[1]))
    if not _mark_front(costs[order], front, is_sorted_kept):
        message = f"the skyline has over {MAX_POINTS:,} distinct points; compare fewer metrics"
        raise InputError(message, key="filters")
    is_kept[order] = is_sorted_kept
    return concatenate_patterns(
        [concatenate_patterns([batch for batch, _ in buffer])[is_kept]]
    ), costs[is_kept]


@native
def _mark_front(costs: Float64Matrix, front: Float64Matrix, is_kept: BoolArray) -> bool:
    """Mark the undominated rows of `costs` in `is_kept`. Return False if `front` overflows.

    `costs` is in lexicographic order, so only an earlier row can dominate a row.
    """
    size = 0
    for row in range(len(costs)):
        if row and _is_no_worse(costs[row], costs[row - 1]):  # equal rows have the same result
            is_kept[row] = is_kept[row - 1]
            continue
        front_index = size - 1
        while front_index >= 0 and not _is_no_worse(front[front_index], costs[row]):
            front_index -= 1
        if front_index < 0:
            if size == len(front):
                return False
            for metric_index in range(costs.shape[1]):
                front[size, metric_index] = costs[row, metric_index]
            is_kept[row], size = True, size + 1
    return True


@native
def _is_no_worse(first: Float64Array, second: Float64Array) -> bool:
    is_no_worse = True
    for metric_index in range(len(first)):
        is_no_worse &= first[metric_index] <= second[metric_index]
    return is_no_worse
