"""Quality measures."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, cast

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.data.dataset import Column
from patmine.data.task import Task
from patmine.hooks.component import Component
from patmine.jit.types import BoolArray, Float64Array, Float64Matrix
from patmine.patterns.estimate import Estimate, estimate_rate


class Measure(Component, ABC):
    """The quality of a subgroup, from its counts and those of the whole table. Higher is better.

    Offer "discriminant" if the score never falls with more positives nor rises with more
    negatives, or "convex" if it is convex in the two counts and least at the table's base rate.
    Either one gives it a bound. With row weights, the counts are sums of weights.
    """

    kind = "measure"
    uses_class_counts: ClassVar[bool] = True
    conclusion: ClassVar[str | None] = None
    """The field, such as "class", that tells what a `SumMeasure` scored each subgroup for, if that
    varies. Patterns with different conclusions are not redundant with one another."""

    def resolve(self, targets: Sequence[Column], value: str | None) -> "Measure":
        """Return the measure to use on `targets`, or raise `InputError` if they do not suit it."""
        return self

    def with_options(self, **options: Any) -> Self:
        """Return a copy with these `options` replaced."""
        return cast(Self, attrs.evolve(cast(Any, self), **options))

    def restrict_task(self, task: Task) -> Task:
        """Return `task` without the rows or columns to which this measure does not apply."""
        return task

    def estimate(
        self, task: Task, selected: BoolArray, fields: Mapping[str, Any]
    ) -> Estimate | None:
        """Return the estimate for the rows `selected` of a finding that has these `fields`."""
        return estimate_rate(np.arange(task.rows) < task.positives, selected, task.weights)

    @abstractmethod
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        """Return the quality of a subgroup with these counts. It may be `@native` or plain Python.

        It must depend on its arguments and options alone.
        """

    def range(self, all_positives: int, all_negatives: int) -> tuple[float, float]:
        """Return the minimum and the maximum score on a table with these class sizes."""
        return -math.inf, math.inf

    def bound(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        """Return a score that no subset of a subgroup with these counts exceeds."""
        if "discriminant" in self.offers:
            corners = [(positives, 0)]
        elif "convex" in self.offers:
            corners = [(positives, 0), (0, negatives)]
        else:
            return self.range(all_positives, all_negatives)[1]
        return max(self.score(*corner, all_positives, all_negatives) for corner in corners)


class SumMeasure(Measure):
    """A measure for any other target: a function of the sums of per-row statistics."""

    uses_class_counts = False

    @abstractmethod
    def statistics(self, task: Task) -> Float64Matrix:
        """Return (row_count, k) statistics of `task.targets`. The kernel applies row weights."""

    @abstractmethod
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        """Return the quality from a subgroup's `sums` and the table's. It may be `@native`."""

    def scorer(self, task: Task) -> Callable[[Float64Array, Float64Array], float]:
        """Return `quality`, or a struct's equivalent method with values precomputed for `task`."""
        return self.quality

    def conclude(self, task: Task, members: NDArray[np.bool_]) -> Sequence[str]:
        """Return the field `conclusion` of each subgroup in `members`, (subgroups, rows)."""
        raise NotImplementedError

    def explain(self, task: Task, selected: BoolArray) -> dict[str, Any]:
        """Return the fields that the `effect` filter adds for the rows `selected`."""
        return {}

    def overview(self, task: Task) -> dict[str, Any]:
        """Return metrics of the whole table, for the result's `stats`."""
        return {}

    def estimate(
        self, task: Task, selected: BoolArray, fields: Mapping[str, Any]
    ) -> Estimate | None:
        """Return the field of `explain` that has an interval, or None if there is none."""
        metrics = self.explain(task, selected)
        name = next((name for name in metrics if metrics.get(f"{name}_low") is not None), None)
        if name is None:
            return None
        reference = (
            metrics.get(f"base_{name}") or self.explain(task, np.ones(task.rows, bool))[name]
        )
        return Estimate(
            name, metrics[name], metrics[f"{name}_low"], metrics[f"{name}_high"], reference
        )

    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        raise TypeError(f"{self.name!r} is not a measure of counts")
