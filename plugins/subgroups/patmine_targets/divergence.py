"""The weighted Kullback-Leibler divergence of a subgroup's labels from the table's."""

import math

import numpy as np

from patmine import Struct, Task, native
from patmine.jit import BoolArray, Float64Array, Int64Array
from patmine_targets.conclusions import ConclusionSet, get_row_weights
from patmine_targets.labels import LabelMeasure
from patmine_targets.subsets import extract_labels

_MIN_DIVERGENCE_PER_ROW = 1e-9  # smaller values are rounding error


class Wkl(LabelMeasure):
    """For several labels: coverage times the summed divergence of those that differ most."""

    name = "wkl"
    offers = frozenset()  # it is a test statistic itself, and of several labels at once

    def build_conclusions(self, task: Task) -> ConclusionSet:
        return _DivergenceConclusions(task, self.max_labels)


@native
def _compute_information(observed: float, expected: float) -> float:
    return observed * math.log(observed / expected) if observed > 0 else 0.0


class _Scorer(Struct):
    rates: Float64Array  # (label_count,)
    total_weight: float
    label_codes: Int64Array  # (max_labels,): 2 * label, plus 1 if it is under-represented
    terms: Float64Array  # (max_labels,): the divergence of each of `label_codes`, decreasing
    term_count: int

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        rates = self.rates
        label_codes = self.label_codes
        terms = self.terms
        size = sums[0]
        term_count = 0
        min_term = _MIN_DIVERGENCE_PER_ROW * size
        for label in range(len(rates) if size > 0 else 0):
            observed, expected = sums[1 + label], size * rates[label]
            # Chi-squared bounds the divergence, which avoids the logarithms for most labels.
            if (observed - expected) ** 2 <= min_term * expected * (1 - rates[label]):
                continue
            term = _compute_information(observed, expected) + _compute_information(
                size - observed, size - expected
            )
            if term <= min_term:
                continue
            term_count = min(term_count + 1, len(terms))
            term_index = term_count - 1
            while term_index and terms[term_index - 1] < term:
                terms[term_index] = terms[term_index - 1]
                label_codes[term_index] = label_codes[term_index - 1]
                term_index -= 1
            terms[term_index], label_codes[term_index] = term, 2 * label + int(observed < expected)
            if term_count == len(terms):
                min_term = terms[term_count - 1]
        self.term_count, total = term_count, 0.0
        for term_index in range(term_count):
            total += terms[term_index]
        return total / (self.total_weight * math.log(2))


class _DivergenceConclusions(ConclusionSet):
    def __init__(self, task: Task, max_labels: int | None) -> None:
        weights, (self._names, labels) = get_row_weights(task), extract_labels(task)
        total_weight = float(weights.sum())
        term_count = min(max_labels or len(self._names), len(self._names))
        self._scorer = _Scorer(
            rates=np.minimum(weights @ labels / total_weight, 1 - 1e-15),
            total_weight=total_weight,
            label_codes=np.empty(term_count, np.int64),
            terms=np.empty(term_count),
        )
        super().__init__(labels, weights, self._scorer.quality)

    def _get_best_labels(self) -> list[tuple[int, int]]:
        """Return `(label, is_rare)` pairs; `is_rare` is 1 if the label is under-represented."""
        return sorted(
            divmod(code, 2) for code in self._scorer.label_codes[: self._scorer.term_count].tolist()
        )

    def get_best_name(self) -> str:
        return ", ".join(
            f"not {self._names[label]}" if is_rare else self._names[label]
            for label, is_rare in self._get_best_labels()
        )

    def get_best_positives(self) -> BoolArray:
        is_positive = np.ones(len(self.indicators), bool)
        for label, is_rare in self._get_best_labels():
            is_positive &= self.indicators[:, label] != bool(is_rare)
        return is_positive
