"""One-sided log-likelihood ratios of a subgroup against the rest, beyond what a model expects.

A row's statistics, each multiplied by its weight, are: 1, its residual, the model's deviation from
the table's mean, the squared residual and, if rows are weighted, the weight. A comparison of two
arms has these statistics once for each arm.
"""

import math

from patmine import Struct, native
from patmine.jit import Float64Array, Float64Matrix

WEIGHT, RESIDUAL, EXPECTED, SQUARED_RESIDUAL, SQUARED_WEIGHT = range(5)
_MIN_EXPECTED_SHARE = 0.02  # Of the base rate: an additive model can predict a rate below 0.
_MAX_LAG_Z = 2.5
_MIN_ARM_ROWS = 4.5
_MIN_WEIGHT_SHARE = 1e-12


@native
def _get_effective_count(weight: float, squared_weight: float, is_weighted: bool) -> float:
    """Return Kish's effective number of rows."""
    return weight * weight / max(squared_weight, 1e-300) if is_weighted else weight


@native
def _compare_with_rest(
    sums: Float64Array, totals: Float64Array
) -> tuple[float, float, float, float]:
    """Return the effective count and the mean residual of the subgroup, then of the rest.

    The residuals are centred on their precision-weighted mean. Counts are 0 if a side is empty.
    """
    weight, rest_weight = sums[WEIGHT], totals[WEIGHT] - sums[WEIGHT]
    if min(weight, rest_weight) <= _MIN_WEIGHT_SHARE * totals[WEIGHT]:
        return 0.0, 0.0, 0.0, 0.0
    is_weighted, last = len(sums) > SQUARED_WEIGHT, len(sums) - 1
    count = _get_effective_count(weight, sums[last], is_weighted)
    rest_count = _get_effective_count(rest_weight, totals[last] - sums[last], is_weighted)
    difference = sums[RESIDUAL] / weight - (totals[RESIDUAL] - sums[RESIDUAL]) / rest_weight
    share = count / (count + rest_count)
    return count, difference * (1 - share), rest_count, -difference * share


@native
def _compute_divergence(rate: float, excess: float, min_rate: float, max_rate: float) -> float:
    """Return the Kullback-Leibler divergence of `rate` from the rate `excess` below it."""
    expected = min(max(rate - excess, min_rate), max_rate)
    if (rate - expected) * excess <= 0:
        return 0.0
    divergence = rate * math.log(rate / expected) if rate > 0 else 0.0
    return divergence + ((1 - rate) * math.log((1 - rate) / (1 - expected)) if rate < 1 else 0.0)


@native
def _estimate_deviation(sums: Float64Array, parent_sums: Float64Array) -> tuple[float, float]:
    """Return the rows' mean less the table's, and its variance at the parent's noise level."""
    weight = max(sums[WEIGHT], 1e-300)
    noise = parent_sums[SQUARED_RESIDUAL] / max(parent_sums[WEIGHT], 1e-300)
    return (sums[RESIDUAL] + sums[EXPECTED]) / weight, noise / weight


@native
def _is_aligned(deviation: float, parent_deviation: float, variance: float) -> bool:
    return deviation > 0 and deviation > parent_deviation - _MAX_LAG_Z * math.sqrt(variance)


class Scorer(Struct):
    sign: float  # 1 if a higher target is searched, -1 if a lower one.

    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        raise NotImplementedError

    @native
    def is_aligned(self, sums: Float64Array, parent_sums: Float64Array) -> bool:
        """Return True if the rows exceed the table's mean, and do not trail their parent's."""
        if sums[WEIGHT] <= 0:
            return True
        deviation, variance = _estimate_deviation(sums, parent_sums)
        parent_deviation = _estimate_deviation(parent_sums, parent_sums)[0]
        return _is_aligned(self.sign * deviation, self.sign * parent_deviation, variance)


class RateScorer(Scorer):
    """Against a constant model, it is half the G statistic of the 2 x 2 table."""

    base_rate: float

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        count, excess, rest_count, rest_excess = _compare_with_rest(sums, totals)
        if excess * self.sign <= 0:
            return -count * excess * excess
        base_rate, deviation = self.base_rate, sums[RESIDUAL] + sums[EXPECTED]
        rate = base_rate + deviation / sums[WEIGHT]
        rest_rate = base_rate - deviation / (totals[WEIGHT] - sums[WEIGHT])
        min_rate = _MIN_EXPECTED_SHARE * base_rate
        max_rate = 1 - _MIN_EXPECTED_SHARE * (1 - base_rate)
        inside = count * _compute_divergence(rate, excess, min_rate, max_rate)
        return inside + rest_count * _compute_divergence(rest_rate, rest_excess, min_rate, max_rate)


@native
def _interpolate(table: Float64Matrix, max_shift: float, shift: float, column: int) -> float:
    """Look up `shift` in a table whose row `i` is for a shift proportional to `i` squared."""
    position = math.sqrt(min(abs(shift) / max_shift, 1.0)) * (len(table) - 1)
    row = min(int(position), len(table) - 2)
    return float(
        table[row, column] + (position - row) * (table[row + 1, column] - table[row, column])
    )


class MeanScorer(Scorer):
    """Chernoff's bound for the residuals' own distribution, so skew needs no assumption."""

    # (grid_size, 2): the rate function over the squared shift, and the variance at that shift.
    searched_tail: Float64Matrix
    opposite_tail: Float64Matrix
    searched_range: float
    opposite_range: float

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        count, excess, rest_count, rest_excess = _compare_with_rest(sums, totals)
        if excess * self.sign <= 0:
            return -count * excess * excess
        inside = _interpolate(self.searched_tail, self.searched_range, excess, 0)
        outside = _interpolate(self.opposite_tail, self.opposite_range, rest_excess, 0)
        # A subgroup that only varies more must not pass for one with another mean.
        variance = sums[SQUARED_RESIDUAL] / sums[WEIGHT] - (sums[RESIDUAL] / sums[WEIGHT]) ** 2
        expected_variance = _interpolate(self.searched_tail, self.searched_range, excess, 1)
        quality = count * excess**2 * inside + rest_count * rest_excess**2 * outside
        return quality / max(1.0, variance / expected_variance)


@native
def _estimate_effect(
    sums: Float64Array, totals: Float64Array, is_rest: bool
) -> tuple[float, float]:
    """Return the difference of the arms' mean residuals, and its variance under the null.

    The variance is the larger of the pooled and the unpooled one, and infinite for a tiny arm.
    """
    width = len(sums) // 2

    def get_sum(arm: int, statistic: int) -> float:
        position = arm * width + statistic
        return float(totals[position] - sums[position] if is_rest else sums[position])

    weight = get_sum(0, WEIGHT) + get_sum(1, WEIGHT)
    if min(get_sum(0, WEIGHT), get_sum(1, WEIGHT)) <= _MIN_WEIGHT_SHARE * totals[WEIGHT]:
        return 0.0, math.inf
    mean = (get_sum(0, RESIDUAL) + get_sum(1, RESIDUAL)) / weight
    effect = pooled_variance = unpooled = inverse_count = 0.0
    for arm in range(2):
        arm_weight = get_sum(arm, WEIGHT)
        count = _get_effective_count(arm_weight, get_sum(arm, width - 1), width > SQUARED_WEIGHT)
        if count < _MIN_ARM_ROWS:
            return 0.0, math.inf
        arm_mean = get_sum(arm, RESIDUAL) / arm_weight
        variance = get_sum(arm, SQUARED_RESIDUAL) / arm_weight - mean * (2 * arm_mean - mean)
        effect += arm_mean if arm else -arm_mean
        pooled_variance += variance * arm_weight / weight
        unpooled, inverse_count = unpooled + variance / count, inverse_count + 1 / count
    return effect, max(unpooled, pooled_variance * inverse_count)


class EffectScorer(Scorer):
    """Half the squared z-score of the subgroup's effect, against that of the rest."""

    min_variance: float

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        effect, variance = _estimate_effect(sums, totals, False)
        rest_effect, rest_variance = _estimate_effect(sums, totals, True)
        difference = self.sign * (effect - rest_effect)
        return difference * abs(difference) / (2 * max(variance + rest_variance, self.min_variance))

    @native
    def is_aligned(self, sums: Float64Array, parent_sums: Float64Array) -> bool:
        width = len(sums) // 2
        deviation = parent_deviation = variance = 0.0
        for arm in range(2):
            arm_sums, parent = sums[arm * width :], parent_sums[arm * width :]
            arm_deviation, arm_variance = _estimate_deviation(arm_sums, parent)
            sign = self.sign if arm else -self.sign
            deviation, variance = deviation + sign * arm_deviation, variance + arm_variance
            parent_deviation += sign * _estimate_deviation(parent, parent)[0]
        return _is_aligned(deviation, parent_deviation, variance)
