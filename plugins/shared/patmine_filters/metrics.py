"""Collects the numeric metrics by which patterns can be compared."""

from typing import Any

from numpy.typing import NDArray

from patmine import Patterns


def get_numeric_metrics(batch: Patterns) -> dict[str, NDArray[Any]]:
    metrics = {name: values for name, values in batch.metrics.items() if values.dtype != object}
    metrics["support"] = batch.support
    return metrics if batch.quality is None else metrics | {"quality": batch.quality}
