"""F-scores for subsets of labels (Bosc et al., Discovery Science 2016).

A subgroup is scored for its best subset, whose positives are the rows that have all its labels.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from attrs import validators

from patmine import Column, Measure, Struct, Task, component, native, option
from patmine.jit import BoolArray, Float64Array
from patmine.patterns import Estimate, estimate_rate
from patmine_targets.conclusions import BestConclusionMeasure, ConclusionSet, get_row_weights
from patmine_targets.subsets import check_labels, extract_labels, list_subsets


@component
class LabelMeasure(BestConclusionMeasure):
    conclusion = "labels"
    max_labels: int | None = option(3, "The maximum labels in a subset.", validators.ge(1))

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        check_labels(self.name, targets, value)
        return self

    def estimate(
        self, task: Task, selected: BoolArray, fields: Mapping[str, Any]
    ) -> Estimate | None:
        """Return the rate of the labels in `fields`, or None if one of them no longer varies."""
        names, labels = extract_labels(task)
        # The text lists labels in column order, and a label's name may contain a comma.
        unparsed, is_positive = f"{fields['labels']}, ", np.ones(task.rows, bool)
        for name, is_set in zip(names, labels.T, strict=True):
            for term, matches in ((f"{name}, ", is_set), (f"not {name}, ", ~is_set)):
                if unparsed.startswith(term):
                    unparsed, is_positive = unparsed.removeprefix(term), is_positive & matches
                    break
        return None if unparsed else estimate_rate(is_positive, selected, task.weights)


@component
class _FScore(LabelMeasure):
    relative: bool = option(True, "Subtract the whole table's score for the same labels.")
    weighted: bool = option(True, "Multiply by the fraction of rows covered.")
    combinations: int = option(
        128,
        "The maximum number of multi-label subsets to try; the run time grows with it.",
        validators.ge(0),
        validators.le(20_000),
    )

    @abstractmethod
    def compute_beta(self, support: Float64Array) -> Float64Array: ...

    def build_conclusions(self, task: Task) -> ConclusionSet:
        return _SubsetConclusions(task, self)


class LabelF1(_FScore):
    """For several labels: the F1 score of the subgroup's best subset of them."""

    name = "label-f1"

    def compute_beta(self, support: Float64Array) -> Float64Array:
        return np.ones(len(support))


@component
class LabelFBeta(_FScore):
    """For several labels: an F-beta score whose recall counts less for a more frequent subset."""

    name = "label-f-beta"
    midpoint: float = option(100.0, "The labels' support at which beta is 1/2.", validators.ge(0))
    width: float = option(70.0, "The support range over which beta decreases.", validators.gt(0))

    def compute_beta(self, support: Float64Array) -> Float64Array:
        return np.asarray((1 + np.tanh((self.midpoint - support) / self.width)) / 2)


class _Scorer(Struct):
    """A subset's score is `gain * positives / (offset + size) - baseline`."""

    gain: Float64Array  # (subset_count,)
    offset: Float64Array  # (subset_count,)
    baseline: Float64Array  # (subset_count,)
    is_weighted: bool
    total_weight: float
    best_index: int

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        gain, offset, baseline, size = self.gain, self.offset, self.baseline, sums[0]
        best_quality, best_index = -math.inf, 0
        if size <= 0 or not len(gain):
            return 0.0
        for subset in range(len(gain)):
            # Few subsets improve on the best so far, so divide only for those.
            numerator, denominator = gain[subset] * sums[1 + subset], offset[subset] + size
            if numerator > (best_quality + baseline[subset] + _TIE_TOLERANCE) * denominator:
                best_quality, best_index = numerator / denominator - baseline[subset], subset
        self.best_index = best_index
        return float(best_quality * size / self.total_weight if self.is_weighted else best_quality)


_TIE_TOLERANCE = 1e-13  # within this tolerance, the subset with fewer labels is preferred


class _SubsetConclusions(ConclusionSet):
    def __init__(self, task: Task, options: _FScore) -> None:
        weights, (self._names, labels) = get_row_weights(task), extract_labels(task)
        self._subsets = list_subsets(labels, weights, options.max_labels, options.combinations)
        support, total_weight = weights @ self._subsets.indicators, float(weights.sum())
        beta_squared = options.compute_beta(support) ** 2
        gain, offset = 1 + beta_squared, beta_squared * support
        self._scorer = _Scorer(
            gain=gain,
            offset=offset,
            baseline=gain * support / (offset + total_weight) * options.relative,
            is_weighted=options.weighted,
            total_weight=total_weight,
        )
        super().__init__(self._subsets.indicators, weights, self._scorer.quality)

    def _get_best_labels(self) -> tuple[int, ...]:
        return self._subsets.members[self._scorer.best_index] if self._names else ()

    def get_best_name(self) -> str:
        return ", ".join(self._names[label] for label in self._get_best_labels())

    def get_best_positives(self) -> BoolArray:
        return np.asarray(
            self.indicators[:, self._get_best_labels()].all(axis=1)
        )  # single labels come first

    def get_overview(self) -> dict[str, Any]:
        members, _, is_complete = self._subsets
        return {"label_subsets": len(members), "all_label_subsets": is_complete}
