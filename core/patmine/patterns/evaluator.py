"""Evaluates subgroups: a measure bound to slots, with the class counts of one task."""

import math
from collections.abc import Callable

import numpy as np

from patmine.data.task import Task
from patmine.jit.bitset import trailing_zeros
from patmine.jit.function import native
from patmine.jit.slot import is_native_method
from patmine.jit.struct import Struct
from patmine.jit.types import Cover, Float64Array, Float64Matrix, Int32Array
from patmine.patterns.measure import Measure, SumMeasure
from patmine.patterns.return_checks import require_numeric_return

_SCORE_CACHE_SIZE = 1 << 19


class _ScoreCache(Struct):
    """A direct-mapped cache for a plain Python measure: a search often repeats the same counts."""

    compute: Callable[[int, int, int, int], float]
    entries: Float64Matrix  # (_SCORE_CACHE_SIZE, 2): the counts encoded as a key, and their score

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        key = 1 + positives * (all_negatives + 1) + negatives
        entry = self.entries[key % (_SCORE_CACHE_SIZE - 1)]
        if entry[0] != key:
            entry[1] = self.compute(positives, negatives, all_positives, all_negatives)
            entry[0] = key
        return float(entry[1])


class _WeightedScorer(Struct):
    """Applies a measure of counts to sums of row weights."""

    score: Callable[[float, float, float, float], float]

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        return self.score(max(sums[0], 0.0), max(sums[1], 0.0), totals[0], totals[1])


class _SlotPlaceholder(Struct):
    """Provides methods for the slots that a `Judge` does not call."""

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        return math.nan

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        return math.nan

    @native
    def revise(self, words: Int32Array, quality: float) -> float:
        return quality


SUMS_OFFSET = 2
"""The layout of a sums array: positives, negatives, then from this index the sums of `values`."""


def _sum_rows(values: Float64Matrix) -> Float64Array:
    """Return the sum of the rows. NumPy is much faster on wide rows, so they are joined."""
    count, width = len(values) // 64, values.shape[1]
    blocks = values[: 64 * count].reshape(count, 64 * width).sum(axis=0).reshape(64, width)
    return np.asarray(blocks.sum(axis=0) + values[64 * count :].sum(axis=0))


class Judge(Struct):
    """The evaluator of subgroups. It calls `score` if `values` has no column, else `quality`."""

    score: Callable[[int, int, int, int], float]
    quality: Callable[[Float64Array, Float64Array], float]
    values: Float64Matrix  # (rows, statistics), multiplied by the row weights
    totals: Float64Array  # (statistics,): the column sums of `values`
    scratch_sums: Float64Array  # (SUMS_OFFSET + statistics,)
    all_positives: int
    all_negatives: int
    min_support: int
    discriminant: bool
    revise: Callable[[Int32Array, float], float]
    """Set by `Space.serve` where a quality depends on the pattern too. -inf hides the pattern."""
    is_revised: bool
    abilities: frozenset[str]  # The measure's `offers`.

    @classmethod
    def of(cls, task: Task, measure: Measure) -> "Judge":
        """Return the evaluator of `measure` on the rows of `task`."""
        placeholder = _SlotPlaceholder()
        score, values = placeholder.score, np.empty((task.rows, 0))
        quality: Callable[[Float64Array, Float64Array], float] = placeholder.quality
        measure_score = require_numeric_return(measure.score, measure, "score")
        if isinstance(measure, SumMeasure):
            quality = require_numeric_return(measure.scorer(task), measure, "quality")
            values = measure.statistics(task)
        elif task.weights is not None:
            is_positive = np.arange(task.rows) < task.positives
            quality = _WeightedScorer(score=measure_score).quality
            values = np.column_stack([is_positive, ~is_positive])
        elif is_native_method(measure_score):
            score = measure_score
        else:
            score = _ScoreCache(
                compute=measure_score, entries=np.zeros((_SCORE_CACHE_SIZE, 2))
            ).score
        values = np.ascontiguousarray(values, np.float64)
        if task.weights is not None:
            values = values * task.weights[:, None]
        return cls(
            score=score,
            quality=quality,
            values=values,
            totals=_sum_rows(values),
            scratch_sums=np.empty(SUMS_OFFSET + values.shape[1]),
            all_positives=task.positives,
            all_negatives=task.rows - task.positives,
            min_support=max(task.min_support, 1),
            discriminant="discriminant" in measure.offers,
            revise=placeholder.revise,
            abilities=measure.offers,
        )


@native
def _check_not_nan(quality: float) -> float:
    if math.isnan(quality):
        raise ArithmeticError("the measure returned NaN, which cannot be ranked")
    return quality


@native
def score_counts(judge: Judge, positives: int, negatives: int) -> float:
    """Return the quality for these class counts. `judge.values` must have no column."""
    return _check_not_nan(
        judge.score(positives, negatives, judge.all_positives, judge.all_negatives)
    )


@native
def score_sums(judge: Judge, sums: Float64Array) -> float:
    """Return the quality for `sums`, which has the layout described at `SUMS_OFFSET`."""
    if len(sums) == SUMS_OFFSET:
        return score_counts(judge, int(sums[0]), int(sums[1]))
    return _check_not_nan(judge.quality(sums[SUMS_OFFSET:], judge.totals))


@native
def accumulate_row(judge: Judge, row: int, sums: Float64Array) -> None:
    sums[int(row >= judge.all_positives)] += 1
    values = judge.values[row]
    for column in range(len(values)):
        sums[SUMS_OFFSET + column] += values[column]


@native
def score_cover(judge: Judge, cover: Cover) -> float:
    sums = judge.scratch_sums
    sums[:] = 0.0
    for word_index in range(len(cover)):
        bits = cover[word_index]
        while bits:
            accumulate_row(judge, 64 * word_index + trailing_zeros(bits), sums)
            bits &= bits - np.uint64(1)
    return score_sums(judge, sums)
