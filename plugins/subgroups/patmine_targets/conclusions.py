"""The base of measures that score each subgroup for its best conclusion, such as a class."""

import functools
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patmine import InputError, SumMeasure, Task
from patmine.jit import BoolArray, Float64Array, Float64Matrix
from patmine_significance import compute_rate_metrics

MAX_CELLS = 10**8
_ROW_BATCH_SIZE = 4096
IndicatorMatrix = NDArray[np.bool_]
"""(row_count, conclusion_count): True if the row has that class, label or label subset."""


class ConclusionSet(ABC):
    """The possible conclusions for one task. The sums are the size, then one per indicator."""

    def __init__(
        self,
        indicators: IndicatorMatrix,
        weights: Float64Array,
        quality: Callable[[Float64Array, Float64Array], float],
    ):
        self.indicators, self.weights, self.quality = indicators, weights, quality

    @abstractmethod
    def get_best_name(self) -> str:
        """Return the name of the best conclusion in the last call of `quality`."""

    @abstractmethod
    def get_best_positives(self) -> BoolArray:
        """Return the mask of the rows that satisfy that conclusion."""

    def get_overview(self) -> dict[str, Any]:
        return {}

    def compute_statistics(self) -> Float64Matrix:
        statistics = np.ones((len(self.indicators), 1 + self.indicators.shape[1]))
        statistics[:, 1:] = self.indicators
        return statistics

    def find_best_names(self, members: NDArray[np.bool_]) -> list[str]:
        """Return the best conclusion of each subgroup in `members` (subgroup_count, row_count)."""
        sums, names = np.zeros((len(members), 1 + self.indicators.shape[1])), []
        for rows in iter_row_slices(len(self.indicators)):
            weights = members[:, rows] * self.weights[rows]
            sums[:, 0] += weights.sum(axis=1)
            sums[:, 1:] += weights @ self.indicators[rows]
        for subgroup_sums in sums:
            self.quality(subgroup_sums, subgroup_sums)  # a scorer ignores the `totals` argument
            names.append(self.get_best_name())
        return names


class BestConclusionMeasure(SumMeasure):
    """A measure with the ability "marks": a row's statistics are 1, then its 0/1 indicators."""

    offers = frozenset({"marks"})

    @abstractmethod
    def build_conclusions(self, task: Task) -> ConclusionSet: ...

    @functools.cached_property
    def _conclusions_by_task(self) -> weakref.WeakKeyDictionary[Task, ConclusionSet]:
        return weakref.WeakKeyDictionary()

    def _get_conclusions(self, task: Task) -> ConclusionSet:
        if task not in self._conclusions_by_task:
            self._conclusions_by_task[task] = self.build_conclusions(task)
        return self._conclusions_by_task[task]

    def statistics(self, task: Task) -> Float64Matrix:
        return self._get_conclusions(task).compute_statistics()

    def scorer(self, task: Task) -> Callable[[Float64Array, Float64Array], float]:
        return self._get_conclusions(task).quality

    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        raise TypeError(f"{self.name!r} scores through its scorer for a task")

    def conclude(self, task: Task, members: NDArray[np.bool_]) -> list[str]:
        return self._get_conclusions(task).find_best_names(members)

    def explain(self, task: Task, selected: BoolArray) -> dict[str, Any]:
        conclusions = self._get_conclusions(task)
        name = conclusions.find_best_names(selected[None])[0]
        is_positive = conclusions.get_best_positives()
        base_rate = float(np.average(is_positive, weights=task.weights))
        metrics = compute_rate_metrics(is_positive, selected, task.weights)
        return {str(self.conclusion): name, **metrics, "base_rate": base_rate}

    def overview(self, task: Task) -> dict[str, Any]:
        return self._get_conclusions(task).get_overview()


def get_row_weights(task: Task) -> Float64Array:
    return np.ones(task.rows) if task.weights is None else task.weights


def iter_row_slices(row_count: int) -> Iterator[slice]:
    """Yield small row slices, since a matrix product converts its indicators to floats."""
    return (slice(start, start + _ROW_BATCH_SIZE) for start in range(0, row_count, _ROW_BATCH_SIZE))


def check_cell_count(row_count: int, column_count: int, unit: str) -> None:
    if row_count * column_count > MAX_CELLS:
        message = (
            f"{row_count:,} rows times {column_count:,} {unit} is over the limit of {MAX_CELLS:,}"
        )
        raise InputError(f"{message}; use fewer of either", key="target")
