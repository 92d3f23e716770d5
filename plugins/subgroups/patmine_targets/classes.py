"""The measure that scores a subgroup for its best class."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from patmine import Column, InputError, Measure, Struct, Task, component, native, option
from patmine.jit import BoolArray, Float64Array
from patmine.patterns import Estimate, estimate_rate
from patmine_targets.conclusions import (
    BestConclusionMeasure,
    ConclusionSet,
    check_cell_count,
    get_row_weights,
)

MAX_CLASSES = 200


def check_classes(measure_name: str, targets: Sequence[Column], value: str | None) -> None:
    """Raise `InputError` unless `targets` is one column of classes, without a `value`."""
    column, *other_targets = targets
    if other_targets or value is not None or column.type not in ("nominal", "numeric"):
        message = f"{measure_name!r} takes one column of classes, and no value"
        raise InputError(message, key="target")
    class_count = len(np.unique(column.values[~column.missing]))
    if not 2 <= class_count <= MAX_CLASSES:
        message = f"{measure_name!r} takes 2 to {MAX_CLASSES} classes, but {column.name!r} has"
        hint = "; set target.value to one of them" if class_count > MAX_CLASSES else ""
        raise InputError(f"{message} {class_count:,}{hint}", key="target.column")
    check_cell_count(len(column.missing), class_count, "classes")


@component
class BestClass(BestConclusionMeasure):
    """Each subgroup's score for its best class, among those that it is rich in."""

    name = "best-class"
    conclusion = "class"
    # Optional, so that its bound is not offered as this measure's.
    by: Measure = option("wracc", "The measure for one class against the rest.", optional=True)

    def __attrs_post_init__(self) -> None:
        if not self.by.uses_class_counts or self.by.name == "auto":
            raise ValueError(f"by takes a measure of counts, such as wracc, not {self.by.name!r}")

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        check_classes(self.name, targets, value)
        return self

    def estimate(
        self, task: Task, selected: BoolArray, fields: Mapping[str, Any]
    ) -> Estimate | None:
        """Return the rate of the class in `fields`, even if another is now the best."""
        column = task.targets[0]
        values, first_rows = np.unique(column.values, return_index=True)
        is_named = np.array(column.take(first_rows).texts()) == fields["class"]
        return estimate_rate(np.isin(column.values, values[is_named]), selected, task.weights)

    def build_conclusions(self, task: Task) -> ConclusionSet:
        return _ClassConclusions(task, self.by, None)

    def restrict_to_class(self, name: str) -> Measure:
        """Return this measure, changed to score at most 0 unless the best class is `name`."""
        return _OneClass(by=self.by, required_class=name)


@component
class _OneClass(BestClass):
    required_class: str

    def build_conclusions(self, task: Task) -> ConclusionSet:
        return _ClassConclusions(task, self.by, self.required_class)


class _Scorer(Struct):
    score: Callable[[float, float, float, float], float]
    all_positives: Float64Array  # (class_count,)
    all_negatives: Float64Array  # (class_count,)
    required_index: int  # or -1
    best_index: int

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        best_quality, required_quality, self.best_index = -math.inf, -math.inf, 0
        for index in range(len(self.all_positives)):
            positives = max(sums[1 + index], 0.0)
            negatives = max(sums[0] - positives, 0.0)
            all_positives = self.all_positives[index]
            all_negatives = self.all_negatives[index]
            # Some class is always at its base rate or above, up to rounding.
            if (
                all_negatives
                and positives * all_negatives >= negatives * all_positives * _ROUNDING_FACTOR
            ):
                quality = self.score(positives, negatives, all_positives, all_negatives)
                if math.isnan(quality):
                    return quality
                if index == self.required_index:
                    required_quality = quality
                if quality > best_quality:
                    best_quality, self.best_index = quality, index
        if self.required_index >= 0 and self.required_index != self.best_index:
            # The relative gap to the best class guides the search towards the required one.
            return required_quality / best_quality - 1 if 0 < best_quality < math.inf else -math.inf
        return best_quality if best_quality > -math.inf else 0.0


_ROUNDING_FACTOR = 1 - 1e-9


class _ClassConclusions(ConclusionSet):
    def __init__(self, task: Task, measure: Measure, required_class: str | None) -> None:
        column, weights = task.targets[0], get_row_weights(task)
        values, first_rows, codes = np.unique(column.values, return_index=True, return_inverse=True)
        self._names, sizes = column.take(first_rows).texts(), np.bincount(codes, weights)
        self._scorer = _Scorer(
            score=measure.score,
            all_positives=sizes,
            all_negatives=sizes.sum() - sizes,
            required_index=-1 if required_class is None else self._names.index(required_class),
        )
        super().__init__(codes[:, None] == np.arange(len(values)), weights, self._scorer.quality)

    def get_best_name(self) -> str:
        return self._names[self._scorer.best_index]

    def get_best_positives(self) -> BoolArray:
        return self.indicators[:, self._scorer.best_index]

    def get_overview(self) -> dict[str, Any]:
        base_rates = self._scorer.all_positives / self.weights.sum()
        return {"base_rates": dict(zip(self._names, base_rates.tolist(), strict=True))}
