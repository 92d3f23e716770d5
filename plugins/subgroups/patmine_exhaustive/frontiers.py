"""Fits a line below the qualifying subgroups of a region, which assigns a weight to each row."""

import math

import numpy as np

from patmine import Struct, native
from patmine.jit import (
    Cover,
    Float64Array,
    Int32Array,
    Int64Array,
    count_bits_split,
    get_bit_mask,
    is_bit_set,
    trailing_zeros,
)
from patmine_exhaustive.top_k import TopKThreshold, compute_priority

_SLOPE_MARGIN = 16  # rows; over fewer, rounding would hide the slope of the frontier
_INFINITE_WEIGHT = 1 << 62


class LinearBound(Struct):
    """The total weight of the rows of a qualifying box is at least `min_weight`.

    Target rows are those before `boundary` or, if `flipped`, the others. If `values` is empty, a
    target row has weight `gain` and any other row `-loss`. Otherwise a row has weight
    `gain * value - loss`.
    """

    outer: Cover  # (word_count,): the rows of the outer box
    undecided: Cover  # (word_count,): the rows of `outer` that an endpoint may still exclude
    shared: Cover  # (word_count,): the rows of `undecided` that depend on several endpoints
    flipped: bool

    values: Int64Array  # (row_count,), or empty
    boundary: int
    gain: int
    loss: int
    min_weight: int
    max_weight: int  # after `fit`: the weight of the inner box plus the shared target rows


@native
def get_target_bits(linear_bound: LinearBound, word: int) -> np.uint64:
    bit_count = linear_bound.boundary - 64 * word
    prefix_bits = (
        ~np.uint64(0) if bit_count >= 64 else get_bit_mask(max(bit_count, 0)) - np.uint64(1)
    )
    return ~prefix_bits if linear_bound.flipped else prefix_bits


class CountFrontier(Struct):
    """The linear bound for a discriminant or convex measure."""

    top_k: TopKThreshold
    max_target_count: int
    min_other_count: int
    max_other_count: int

    def get_row_values(self) -> Int64Array:
        return np.empty(0, np.int64)

    @native
    def fit(self, linear_bound: LinearBound) -> bool:
        """Set the coefficients of `linear_bound`. Return False if no box can qualify."""
        judge = self.top_k.judge
        min_target_counts = self.top_k.min_target_counts[int(linear_bound.flipped)]
        linear_bound.boundary = judge.all_positives
        max_target_count, max_other_count = _count_by_class(linear_bound, linear_bound.outer)
        undecided_targets, undecided_others = _count_by_class(linear_bound, linear_bound.undecided)
        inner_targets = max_target_count - undecided_targets
        inner_others = max_other_count - undecided_others
        min_other_count = max(inner_others, judge.min_support - max_target_count)
        if (
            min_other_count > max_other_count
            or min_target_counts[min_other_count] > max_target_count
        ):
            return False
        max_other_count = _find_max_other_count(
            min_target_counts, max_target_count, min_other_count, max_other_count
        )
        self.max_target_count = max_target_count
        self.min_other_count = min_other_count
        self.max_other_count = max_other_count
        other_total = judge.all_positives if linear_bound.flipped else judge.all_negatives
        target_total = judge.all_positives + judge.all_negatives - other_total
        left = max(min_other_count - _SLOPE_MARGIN, 0)
        right = min(max_other_count + _SLOPE_MARGIN, other_total)
        right = min(
            _find_max_other_count(min_target_counts, target_total, max_other_count, right) + 1,
            right,
        )
        gain = right - left
        loss = min_target_counts[right] - min_target_counts[left]
        min_weight = _INFINITE_WEIGHT
        for other_count in range(min_other_count, max_other_count + 1):
            target_count = max(
                min_target_counts[other_count], judge.min_support - other_count, inner_targets
            )
            min_weight = min(min_weight, gain * target_count - loss * other_count)
        linear_bound.gain, linear_bound.loss, linear_bound.min_weight = gain, loss, min_weight
        linear_bound.max_weight = (
            gain * (inner_targets + _count_by_class(linear_bound, linear_bound.shared)[0])
            - loss * inner_others
        )
        return True

    @native
    def bound(self, linear_bound: LinearBound) -> float:
        """Return the maximum priority of a qualifying box within `linear_bound.max_weight`."""
        max_priority = -math.inf
        for other_count in range(self.min_other_count, self.max_other_count + 1):
            target_count = min(
                self.max_target_count,
                (linear_bound.max_weight + linear_bound.loss * other_count) // linear_bound.gain,
            )
            if target_count >= 0:
                max_priority = max(
                    max_priority,
                    compute_priority(self.top_k, linear_bound.flipped, target_count, other_count),
                )
            if target_count == self.max_target_count:
                break
        return max_priority


@native
def _count_by_class(linear_bound: LinearBound, cover: Cover) -> tuple[int, int]:
    positives, negatives = count_bits_split(cover, linear_bound.boundary)
    return (negatives, positives) if linear_bound.flipped else (positives, negatives)


@native
def _find_max_other_count(
    min_target_counts: Int32Array, target_count: int, low: int, high: int
) -> int:
    """Return the largest other count in [`low`, `high`] at which `target_count` qualifies."""
    while low < high:
        middle = (low + high + 1) >> 1
        low, high = (
            (middle, high) if min_target_counts[middle] <= target_count else (low, middle - 1)
        )
    return low


class ShiftFrontier(Struct):
    """The linear bound for a `ShiftMeasure`, whose quality is `deviation_sum / divisors[support]`.

    Rows are sorted by decreasing deviation. Weights are deviations times `scale`, rounded to
    integers.
    """

    top_k: TopKThreshold
    deviations: Int64Array  # (row_count,)
    scale: float
    divisors: Float64Array  # (row_count + 2,)
    min_support: int
    max_support: int
    max_quality: float  # times `scale`

    def __init__(self, top_k: TopKThreshold, exponent: float) -> None:
        deviations = top_k.judge.values[:, 1]
        scale = 2.0**59 / len(deviations) / (np.abs(deviations).max() or 1)
        super().__init__(
            top_k=top_k,
            deviations=np.rint(scale * deviations).astype(np.int64),
            scale=scale,
            divisors=np.arange(len(deviations) + 2) ** (1.0 - exponent),
        )

    def get_row_values(self) -> Int64Array:
        return self.deviations

    @native
    def fit(self, linear_bound: LinearBound) -> bool:
        sign, threshold = -1 if linear_bound.flipped else 1, self.top_k.threshold * self.scale
        support = inner_sum = 0
        for word in range(len(linear_bound.outer)):
            bits = linear_bound.outer[word] & ~linear_bound.undecided[word]
            while bits:
                support += 1
                inner_sum += sign * self.deviations[64 * word + trailing_zeros(bits)]
                bits &= bits - np.uint64(1)
        self.top_k.work += len(self.deviations)
        if not _find_support_range(self, linear_bound, support, inner_sum):
            return False
        linear_bound.gain, linear_bound.loss, linear_bound.min_weight = sign, 0, -_INFINITE_WEIGHT
        if threshold > 0:  # the frontier is then concave, so its chord lies below it
            divisors, min_support, max_support = self.divisors, self.min_support, self.max_support
            slope = (divisors[max_support + 1] - divisors[min_support]) / (
                max_support + 1 - min_support
            )
            linear_bound.loss = int(threshold * slope)
            chord_intercepts = (
                int(threshold * divisors[min_support]) - linear_bound.loss * min_support,
                int(threshold * divisors[max_support]) - linear_bound.loss * max_support,
            )
            linear_bound.min_weight = min(chord_intercepts) - _get_rounding_slack(max_support)
        linear_bound.boundary = _count_above(self.deviations, sign * linear_bound.loss)
        linear_bound.max_weight = inner_sum - linear_bound.loss * support
        for word in range(len(linear_bound.outer)):
            bits = linear_bound.shared[word] & get_target_bits(linear_bound, word)
            while bits:
                linear_bound.max_weight += (
                    sign * self.deviations[64 * word + trailing_zeros(bits)] - linear_bound.loss
                )
                bits &= bits - np.uint64(1)
        return True

    @native
    def bound(self, linear_bound: LinearBound) -> float:
        max_quality = -math.inf
        for support in (self.min_support, self.max_support):
            max_sum = linear_bound.max_weight + linear_bound.loss * support
            max_sum += _get_rounding_slack(support)
            max_quality = max(max_quality, max_sum / self.divisors[support])
        if linear_bound.min_weight <= -_INFINITE_WEIGHT:  # `fit` found no line
            max_quality = math.inf
        return min(max_quality, self.max_quality) / self.scale


@native
def _get_rounding_slack(support: int) -> int:
    """Return an upper bound on the rounding error of a sum of `support` weights."""
    return support + 4096


@native
def _find_support_range(
    frontier: ShiftFrontier, linear_bound: LinearBound, support: int, deviation_sum: int
) -> bool:
    """Store the support range of qualifying boxes in `frontier`; return False if it is empty.

    Undecided rows are added, best first, to the inner box's `support` and `deviation_sum`.
    """
    top_k, deviations, undecided = frontier.top_k, frontier.deviations, linear_bound.undecided
    threshold, sign = top_k.threshold * frontier.scale, -1 if linear_bound.flipped else 1
    min_support, max_support, max_quality, step = 0, 0, -math.inf, 0
    while True:
        if (
            support >= top_k.judge.min_support
            and deviation_sum + _get_rounding_slack(support)
            >= threshold * frontier.divisors[support]
        ):
            min_support, max_support = min_support or support, support
            max_quality = max(
                max_quality,
                (deviation_sum + _get_rounding_slack(support)) / frontier.divisors[support],
            )
        row = len(deviations) - 1 - step if linear_bound.flipped else step
        while step < len(deviations) and not is_bit_set(undecided, row):
            step, row = step + 1, row + sign
        if step == len(deviations):
            break
        step, support, deviation_sum = step + 1, support + 1, deviation_sum + sign * deviations[row]
    frontier.min_support = min_support
    frontier.max_support = max_support
    frontier.max_quality = max_quality
    return max_support > 0


@native
def _count_above(decreasing_values: Int64Array, value: int) -> int:
    low, high = 0, len(decreasing_values)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if decreasing_values[middle] > value else (low, middle)
    return low
