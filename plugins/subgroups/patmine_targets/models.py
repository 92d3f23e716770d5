"""Exceptional models: subgroups with an unusual relationship between two numeric targets."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from attrs import validators

from patmine import Column, InputError, Measure, SumMeasure, Task, component, native, option
from patmine.jit import BoolArray, Float64Array, Float64Matrix
from patmine_targets.conclusions import get_row_weights
from patmine_targets.model_tests import (
    ScoreFunction,
    compute_correlation_scores,
    compute_slope_scores,
    compute_z_score,
)

_SIZE, _X, _Y, _XX, _YY, _XY = range(6)
_RELATIVE_TOLERANCE = 1e-10  # of a sum of squares: less may be rounding error


@component
class _Model(SumMeasure):
    compute_scores: ClassVar[ScoreFunction]
    direction: Literal["both", "higher", "lower"] = option("both", "The direction to reward.")
    exponent: float = option(
        0.5, "The exponent of the coverage.", validators.ge(0), validators.le(1)
    )

    @property
    def sign(self) -> int:
        return {"both": 0, "higher": 1, "lower": -1}[self.direction]

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        if (
            len(targets) != 2
            or value is not None
            or any(column.type != "numeric" for column in targets)
        ):
            message = f"{self.name!r} takes two numeric targets, and no value"
            raise InputError(f"{message}: set target.column and target.columns", key="target")
        is_complete = ~(targets[0].missing | targets[1].missing)
        for column in targets:
            present = column.values[is_complete]
            if not len(present) or present.min() == present.max():
                raise InputError(f"the target {column.name!r} does not vary", key="target")
        return self

    def statistics(self, task: Task) -> Float64Matrix:
        y, x = (_ScaledValues.from_numbers(column.values).values for column in task.targets)
        return np.column_stack([np.ones(task.rows), x, y, x * x, y * y, x * y])

    def overview(self, task: Task) -> dict[str, Any]:
        return {self.name: self.explain(task, np.ones(task.rows, bool))[self.name]}

    def compute_evidence(self, task: Task, selected: BoolArray) -> float:
        """Return -ln of a bound on the one-sided p-value of the change in the rows `selected`."""
        y, x = (_ScaledValues.from_numbers(column.values).values for column in task.targets)
        z_score = compute_z_score(type(self).compute_scores, x, y, get_row_weights(task), selected)
        return z_score**2 / 2 if z_score * self.sign >= 0 else 0.0

    def _make_metrics(self, *estimate: float | None) -> dict[str, Any]:
        return dict(
            zip((self.name, f"{self.name}_low", f"{self.name}_high"), estimate, strict=True)
        )


class _ScaledValues(NamedTuple):
    """Numbers as `centre + 2 * half_unit * values`, so that squares neither overflow nor cancel."""

    values: Float64Array  # (row_count,)
    centre: float
    half_unit: float

    @classmethod
    def from_numbers(cls, numbers: Any) -> "_ScaledValues":
        # The median, since one outlier would move the mean far from all the other rows.
        centre = np.partition(numbers, len(numbers) // 2)[len(numbers) // 2]
        halves = numbers / 2 - centre / 2
        if numbers.dtype.kind == "i" and np.abs(halves).max() < 2**61:
            halves = (numbers - centre) / 2  # large integers lose digits as floats
        unit = float(np.abs(halves).max()) or 1.0
        return cls(halves / unit, float(centre), unit)

    def unscale(self, value: float) -> float:
        return 2 * (self.centre / 2 + self.half_unit * value)


@native
def _sum_squared_deviations(sums: Float64Array, sum_index: int, square_index: int) -> float:
    """Return the sum of squared deviations from the mean, or 0 if it is within rounding error."""
    squared_deviations = (
        sums[square_index] - sums[sum_index] ** 2 / sums[_SIZE] if sums[_SIZE] > 0 else 0.0
    )
    return (
        float(squared_deviations)
        if squared_deviations > _RELATIVE_TOLERANCE * abs(sums[square_index])
        else 0.0
    )


@native
def _sum_cross_deviations(sums: Float64Array) -> float:
    return float(sums[_XY] - sums[_X] * sums[_Y] / sums[_SIZE])


@native
def _weight_by_coverage(change: float, coverage: float, exponent: float, sign: int) -> float:
    change = sign * change if sign else abs(change)
    return float(change * (math.sqrt(coverage) if exponent == 0.5 else coverage**exponent))


class Correlation(_Model):
    """For two numbers: the change in their correlation, times coverage to the `exponent`."""

    name = "correlation"
    compute_scores = compute_correlation_scores

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        subgroup_norm = math.sqrt(_sum_squared_deviations(sums, _X, _XX)) * math.sqrt(
            _sum_squared_deviations(sums, _Y, _YY)
        )
        table_norm = math.sqrt(_sum_squared_deviations(totals, _X, _XX)) * math.sqrt(
            _sum_squared_deviations(totals, _Y, _YY)
        )
        if not (subgroup_norm and table_norm):
            return 0.0
        change = (
            _sum_cross_deviations(sums) / subgroup_norm - _sum_cross_deviations(totals) / table_norm
        )
        return _weight_by_coverage(change, sums[_SIZE] / totals[_SIZE], self.exponent, self.sign)

    def explain(self, task: Task, selected: BoolArray) -> dict[str, Any]:
        """Return Pearson's r of the rows `selected`, with Fisher's 95% interval."""
        from scipy.special import ndtri

        centred = _CentredSums.from_rows(task, selected)
        if not (centred.xx and centred.yy):
            return self._make_metrics(None, None, None)
        r = max(-1.0, min(1.0, centred.xy / math.sqrt(centred.xx) / math.sqrt(centred.yy)))
        if centred.effective_count <= 3:
            return self._make_metrics(r, -1.0, 1.0)
        margin = math.tanh(ndtri(0.975) / math.sqrt(centred.effective_count - 3)) * (1 - 1e-15)
        return self._make_metrics(
            r, (r - margin) / (1 - r * margin), (r + margin) / (1 + r * margin)
        )


class Slope(_Model):
    """For two numbers: the change in the slope of the first on the second, weighted by size."""

    name = "slope"
    compute_scores = compute_slope_scores

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        subgroup_xx = _sum_squared_deviations(sums, _X, _XX)
        table_xx = _sum_squared_deviations(totals, _X, _XX)
        table_yy = _sum_squared_deviations(totals, _Y, _YY)
        if not (subgroup_xx and table_xx and table_yy):
            return 0.0
        coverage = sums[_SIZE] / totals[_SIZE]
        change = (
            _sum_cross_deviations(sums) / subgroup_xx - _sum_cross_deviations(totals) / table_xx
        )
        # A few rows with nearly the same x can have any slope, so weight it by the spread of x.
        change *= math.sqrt(subgroup_xx / (coverage * table_yy))
        return _weight_by_coverage(change, coverage, self.exponent, self.sign)

    def explain(self, task: Task, selected: BoolArray) -> dict[str, Any]:
        """Return the least-squares line of the rows `selected`, with its slope's 95% interval."""
        from scipy.special import stdtrit

        centred = _CentredSums.from_rows(task, selected)
        if not (
            centred.xx and math.isfinite(slope := centred.xy / centred.xx * centred.slope_scale)
        ):
            return self._make_metrics(None, None, None) | {"intercept": None}
        margin, degrees_of_freedom = math.inf, centred.effective_count - 2
        if degrees_of_freedom > 0:
            variance = max(centred.yy - centred.xy**2 / centred.xx, 0) / (
                centred.xx * degrees_of_freedom
            )
            margin = (
                float(stdtrit(degrees_of_freedom, 0.975))
                * math.sqrt(variance)
                * centred.slope_scale
            )
        intercept = centred.mean_y - slope * centred.mean_x
        return self._make_metrics(slope, slope - margin, slope + margin) | {"intercept": intercept}


class _CentredSums(NamedTuple):
    """The centred sums of one subgroup. `slope_scale` converts their slope to the data's units."""

    effective_count: float  # with weights, Kish's effective row count
    xx: float
    yy: float
    xy: float
    mean_x: float
    mean_y: float
    slope_scale: float

    @classmethod
    def from_rows(cls, task: Task, selected: BoolArray) -> "_CentredSums":
        weights = get_row_weights(task)[selected]
        y, x = (_ScaledValues.from_numbers(column.values[selected]) for column in task.targets)
        mean_x, mean_y = (float(np.average(axis.values, weights=weights)) for axis in (x, y))
        dx, dy = x.values - mean_x, y.values - mean_y
        return cls(
            effective_count=float(weights.sum() ** 2 / (weights @ weights)),
            xx=float(weights @ dx**2),
            yy=float(weights @ dy**2),
            xy=float(weights @ (dx * dy)),
            mean_x=x.unscale(mean_x),
            mean_y=y.unscale(mean_y),
            slope_scale=y.half_unit / x.half_unit,
        )
