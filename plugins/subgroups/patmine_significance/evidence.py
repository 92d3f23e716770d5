"""Test statistics: how unlikely a subgroup's target is if it depends on no column."""

import math
from collections.abc import Callable, Sequence
from typing import ClassVar, Protocol, runtime_checkable

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Judge, Measure, Patterns, SumMeasure, Task, evaluate, native
from patmine.jit import BoolArray, Float64Array, Float64Matrix
from patmine_measures import ShiftMeasure


@runtime_checkable
class SelfTestingMeasure(Protocol):
    """A measure whose null hypothesis a shuffle cannot simulate, such as "the slope is equal"."""

    def compute_evidence(self, task: Task, selected: BoolArray) -> float:
        """Return -ln of a bound on the one-sided p-value of the rows `selected`."""


@attrs.frozen(eq=False, slots=False)
class Evidence(SumMeasure):
    """A statistic of the sums of `values`, whose rows can be shuffled without a new index."""

    name = "evidence"
    is_calibrated: ClassVar[bool] = False
    """True if the statistic is -ln of a bound on one subgroup's one-sided p-value."""
    values: Float64Matrix  # (row_count, statistic_count); if calibrated, column 0 is all ones.

    def statistics(self, task: Task) -> Float64Matrix:
        return self.values

    def reorder(self, rows: NDArray[np.intp]) -> "Evidence":
        return attrs.evolve(self, values=self.values[rows])

    def score_rows(self, selected: BoolArray, weights: Float64Array | None) -> float:
        """Return the statistic of the rows `selected`, ignoring `weights` but capped by them.

        Weights may depend on the columns or on the target, so neither shuffling them nor fixing
        them is valid. The unweighted statistic is valid in both cases. The cap, on Kish's effective
        row counts, rejects a difference that the weights remove.
        """
        if not selected.any():
            return -math.inf
        sums = selected @ self.values
        score = self.quality(sums, self.values.sum(axis=0))
        if weights is None or not self.is_calibrated or selected.all():
            return score
        inside, outside = (
            (part @ self.values) * part.sum() / (part @ part)
            for part in (weights * selected, weights * ~selected)
        )
        return min(score, self.quality(inside, inside + outside))


@native
def _compute_x_log_x(value: float) -> float:
    return value * math.log(value) if value > 0 else 0.0


@attrs.frozen(eq=False, slots=False)
class _LikelihoodRatio(Evidence):
    """Half the G statistic of the 2 x 2 table. Unlike chi-squared, it suits small subgroups.

    With several classes or label subsets it is the maximum, with Bonferroni's correction.
    """

    is_calibrated = True
    is_two_sided: bool

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        size, total_size, max_statistic = sums[0], totals[0], 0.0
        complement_size = total_size - size
        for index in range(1, len(sums)):
            inside, total = sums[index], totals[index]
            excess = inside * total_size - size * total
            variance = size * complement_size * total * (total_size - total)
            # Chi-squared bounds the statistic, which saves most logarithms.
            if (
                excess <= 0 and not self.is_two_sided
            ) or excess**2 * total_size <= max_statistic * variance:
                continue
            cells = _compute_x_log_x(inside) + _compute_x_log_x(size - inside)
            cells += _compute_x_log_x(total - inside) + _compute_x_log_x(
                complement_size - total + inside
            )
            margins = _compute_x_log_x(size) + _compute_x_log_x(complement_size)
            margins += _compute_x_log_x(total) + _compute_x_log_x(total_size - total)
            max_statistic = max(max_statistic, cells - margins + _compute_x_log_x(total_size))
        return float(max_statistic - math.log(max(1, len(sums) - 1)))


@attrs.frozen(eq=False, slots=False)
class _NormalScores(Evidence):
    """A tail bound on the sum of the target's normal scores, which no outlier can inflate.

    It is the better of the Gaussian bound and Bennett's. Bennett's uses the scores' `variance`,
    which is far below 1 if most values are tied, as in a target that is usually zero.
    """

    is_calibrated = True
    variance: float
    max_increase: float  # The largest score, or 0 if an increase is not tested.
    max_decrease: float

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        coverage = sums[0] / totals[0]
        shift, effective_size = sums[1] - coverage * totals[1], sums[0] * (1 - coverage)
        max_step = self.max_increase if shift > 0 else self.max_decrease
        if effective_size <= 0 or max_step <= 0:
            return 0.0
        scale = effective_size * self.variance / max_step**2
        ratio = abs(shift) / (max_step * scale)
        bennett = scale * ((1 + ratio) * math.log1p(ratio) - ratio)
        return float(max(shift * shift / (2 * effective_size), bennett))


@attrs.frozen(eq=False, slots=False)
class _MeasureQuality(Evidence):
    """The quality under the recipe's measure, which only a shuffle can calibrate."""

    measure_quality: Callable[[Float64Array, Float64Array], float]

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        return self.measure_quality(sums, totals)


def build_evidence(task: Task, measure: Measure) -> Evidence:
    """Return the test statistic for the target of `task`. It ignores row weights."""
    ones = np.ones(task.rows)
    if measure.uses_class_counts:
        values = np.column_stack([ones, np.arange(task.rows) < task.positives])
        return _LikelihoodRatio(values, is_two_sided="discriminant" not in measure.offers)
    if isinstance(measure, ShiftMeasure):
        scores, signs = compute_normal_scores(task.targets[0].values), measure.signs
        return _NormalScores(
            np.column_stack([ones, scores]),
            variance=float(scores.var()),
            max_increase=float(scores.max()) if 1 in signs else 0.0,
            max_decrease=float(-scores.min()) if -1 in signs else 0.0,
        )
    judge = Judge.of(attrs.evolve(task, weights=None), measure)
    if "marks" in measure.offers:
        return _LikelihoodRatio(judge.values, is_two_sided=False)
    return _MeasureQuality(judge.values, judge.quality)


def compute_normal_scores(values: NDArray[np.generic]) -> Float64Array:
    """Return the standard normal quantile of each value's rank. Ties share their mean."""
    from scipy.special import ndtri

    _, ranks, tie_counts = np.unique(values, return_inverse=True, return_counts=True)
    scores = ndtri((np.arange(len(values)) + 0.5) / len(values))
    means = np.add.reduceat(scores, np.cumsum(tie_counts) - tie_counts) / tie_counts
    return np.asarray(means[ranks])


def compute_qualities(patterns: Patterns, task: Task, measure: Measure) -> Float64Array:
    """Return each pattern's quality on `task`, ignoring the minimum support."""
    judge = Judge.of(attrs.evolve(task, min_support=1), measure)
    candidate, qualities = patterns.space.candidate(), []
    for chunk in patterns.iter_chunks():
        for cover in chunk.covers():
            candidate.cover[:] = cover
            qualities.append(candidate.quality if evaluate(judge, candidate) else -np.inf)
    return np.array(qualities)


def compute_permutation_p_values(
    null_maxima: Sequence[float], observed: Float64Array
) -> Float64Array:
    """Return the fraction of `null_maxima` that reach each of `observed`, counting it as one."""
    maxima = np.array(null_maxima)[:, None]
    is_reached = (maxima >= observed) | np.isclose(maxima, observed, rtol=1e-9, atol=1e-12)
    return np.asarray((1 + is_reached.sum(axis=0)) / (1 + len(null_maxima)))


def compute_bonferroni_p_values(
    observed: Float64Array, log_correction: float | Float64Array
) -> Float64Array:
    """Return two-sided p-values from a calibrated statistic, times exp(`log_correction`)."""
    return np.asarray(np.exp(np.minimum(np.log(2) + log_correction - observed, 0)))
