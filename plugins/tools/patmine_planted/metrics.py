"""Metrics with which an experiment compares whole results."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from attrs import validators

from patmine import InputError, Patterns, Problem, ProblemFilter, Recipe, Summary, component, option
from patmine.common import format_unknown_name


@component
class Spread(Summary):
    """The mean, standard deviation, minimum and maximum of metrics of the final patterns."""

    name = "spread"
    figures: tuple[str, ...] = option(
        ("support",), "Metrics such as support, quality or balance.", validators.min_len(1)
    )

    def summarise(self, batches: Sequence[Patterns], recipe: Recipe) -> dict[str, Any]:
        stats: dict[str, Any] = {}
        for name in self.figures:
            values = np.concatenate([[], *(_get_metric(batch, name) for batch in batches)])
            if len(values := values[np.isfinite(values)]):
                statistics = {"mean": values.mean(), "sd": values.std()}
                statistics |= {"min": values.min(), "max": values.max()}
                stats |= {
                    f"{name}_{statistic}": float(value) for statistic, value in statistics.items()
                }
        return stats


def _get_metric(batch: Patterns, name: str) -> Any:
    metrics = {"support": batch.support, "quality": batch.quality, **batch.metrics}
    numeric_metrics = {
        key: values
        for key, values in metrics.items()
        if values is not None and values.dtype != object
    }
    if name not in numeric_metrics:
        raise InputError(format_unknown_name("metric", name, numeric_metrics), key="summaries")
    return numeric_metrics[name]


class BoundingBox(ProblemFilter):
    """Add the `area` of a subgroup's minimum bounding box, and the `density` of its positives."""

    name = "bounding-box"
    needs = {"boxes": "the table language"}

    def narrow(
        self, batches: Iterator[Patterns], problem: Problem, stats: dict[str, Any]
    ) -> Iterator[Patterns]:
        for batch in batches:
            task = (
                problem.task if batch.space is problem.space else problem.full_task or problem.task
            )
            axes = [column for column in task.data.columns if column.type == "numeric"]
            if len(axes) != 2:
                message = f"'bounding-box' needs two numeric columns, not {len(axes)}"
                raise InputError(f"{message}; name them in data.columns", key="filters")
            masks = batch.space.members(batch.covers()) & ~(axes[0].missing | axes[1].missing)
            points = np.column_stack([axis.values.astype(float) for axis in axes])
            area = np.array(
                [np.ptp(points[mask], axis=0).prod() if mask.any() else 0.0 for mask in masks]
            )
            positive_counts = masks[:, : task.positives or None].sum(axis=1)
            density = np.divide(positive_counts, area, out=np.zeros(len(area)), where=area > 0)
            yield attrs.evolve(batch, metrics={**batch.metrics, "area": area, "density": density})
