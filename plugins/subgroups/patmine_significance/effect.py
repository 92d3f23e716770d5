"""Computes effect sizes: a subgroup's rate or mean, compared with the whole table's."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Patterns, Problem, ProblemFilter, SumMeasure, Task, needing
from patmine.hooks import Display, DisplayContext
from patmine.jit import BoolArray, Float64Array, unpack_bits
from patmine.patterns import estimate_rate
from patmine.search import GracePeriod
from patmine_significance.display import declare_estimate_display


class Effect(ProblemFilter):
    """Add each pattern's rate and lift, or its mean, with a 95% interval. It drops nothing."""

    name = "effect"
    needs = needing("measure")

    def narrow(
        self, batches: Iterator[Patterns], problem: Problem, stats: dict[str, Any]
    ) -> Iterator[Patterns]:
        measure, full_task = problem.require_measure(), problem.full_task or problem.task
        stats |= (
            measure.overview(full_task)
            if isinstance(measure, SumMeasure)
            else {"base_rate": _compute_base_rate(full_task)}
        )
        explain = measure.explain if isinstance(measure, SumMeasure) else _explain_rate
        for batch in GracePeriod(problem).limit_batches(filter(len, batches)):
            task = problem.task if batch.space is problem.space else full_task
            explanations = [
                explain(task, unpack_bits(cover, task.rows)) for cover in batch.covers()
            ]
            metrics = {
                name: _to_metric_array([explanation[name] for explanation in explanations])
                for name in explanations[0]
            }
            # A search's own estimates allow for the selection, so they take precedence.
            yield attrs.evolve(batch, metrics={**metrics, **batch.metrics})

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        return declare_estimate_display(context)


def _to_metric_array(values: list[Any]) -> NDArray[Any]:
    """Return `values` as an array, numeric if possible so that a later filter can rank by it."""
    is_numeric = all(isinstance(value, int | float) for value in values)
    return np.array(values) if is_numeric else np.fromiter(values, object)


def _compute_base_rate(task: Task) -> float:
    return float(np.average(np.arange(task.rows) < task.positives, weights=task.weights))


def _explain_rate(task: Task, selected: BoolArray) -> dict[str, Any]:
    return compute_rate_metrics(np.arange(task.rows) < task.positives, selected, task.weights)


def compute_rate_metrics(
    positive: BoolArray, selected: BoolArray, weights: Float64Array | None
) -> dict[str, Any]:
    """Return the rate of `positive` in the rows `selected`, with its interval and its lift."""
    _, rate, low, high, base_rate = estimate_rate(positive, selected, weights)
    lift = rate / base_rate if base_rate else 1.0
    return {"rate": rate, "rate_low": low, "rate_high": high, "lift": lift}
