"""Measures for a numeric target."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from attrs import validators

from patmine import Column, InputError, Measure, SumMeasure, Task, component, native, option
from patmine.jit import BoolArray, Float64Array, Float64Matrix

MAX_TARGET_MAGNITUDE = 1e290  # sums then cannot overflow, and means cannot underflow
_BIN_COUNT = 20


@component
class ShiftMeasure(SumMeasure):
    """Base class of the measures with the ability "shift".

    A row's statistics are 1 and its deviation from the mean. The quality is the sum of the
    deviations, times the best of `signs`, divided by the size to the power `1 - exponent`.
    """

    offers = frozenset({"shift"})
    direction: Literal["higher", "lower", "both"] = option("higher", "The direction to reward.")
    if TYPE_CHECKING:  # Subclasses define it as an option or as a constant.

        @property
        def exponent(self) -> float: ...

    @property
    def rewards_increase(self) -> bool:
        return self.direction != "lower"

    @property
    def rewards_decrease(self) -> bool:
        return self.direction != "higher"

    @property
    def signs(self) -> tuple[int, ...]:
        return {"higher": (1,), "lower": (-1,), "both": (1, -1)}[self.direction]

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        check_numeric_target(self.name, targets, value)
        return self

    def statistics(self, task: Task) -> Float64Matrix:
        target = task.targets[0].values
        if target.dtype.kind == "i":  # subtract first: large integers lose digits as floats
            target = (target - target.min()).view(np.uint64).astype(np.float64)
        return np.column_stack(
            [np.ones(task.rows), target - np.average(target, weights=task.weights)]
        )

    def explain(self, task: Task, selected: BoolArray) -> dict[str, Any]:
        """Return the mean of the rows `selected`, its 95% interval, and their histogram."""
        target = _get_target_values(task)[selected]
        weights = None if task.weights is None else task.weights[selected]
        mean, low, high = compute_mean_interval(target, weights)
        return {
            "mean": mean,
            "mean_low": low,
            "mean_high": high,
            "histogram": np.histogram(target, _compute_bin_edges(task))[0].tolist(),
        }

    def overview(self, task: Task) -> dict[str, Any]:
        table_metrics = self.explain(task, np.ones(task.rows, bool))
        edges = _compute_bin_edges(task).tolist()
        return {
            "mean": table_metrics["mean"],
            "histogram": table_metrics["histogram"],
            "histogram_edges": edges,
        }


def check_numeric_target(measure_name: str, targets: Sequence[Column], value: str | None) -> None:
    """Raise `InputError` unless `targets` is one numeric column that varies, without a `value`."""
    column, *other_targets = targets
    if other_targets or column.type != "numeric" or value is not None:
        raise InputError(
            f"{measure_name!r} takes one numeric target and no target.value", key="target"
        )
    present = column.values[~column.missing]
    if not len(present) or (low := present.min().item()) == (high := present.max().item()):
        raise InputError(f"the target {column.name!r} does not vary", key="target.column")
    if max(-low, high) > MAX_TARGET_MAGNITUDE or high - low < 1 / MAX_TARGET_MAGNITUDE:
        limits = (
            f"within {MAX_TARGET_MAGNITUDE:g} of 0, and span at least {1 / MAX_TARGET_MAGNITUDE:g}"
        )
        message = f"the target {column.name!r} ({low:g} to {high:g}) must lie {limits}; rescale it"
        raise InputError(message, key="target.column")


def compute_mean_interval(
    values: Float64Array, weights: Float64Array | None
) -> tuple[float, float, float]:
    """Return the mean and Student's 95% interval; with `weights`, on Kish's effective count."""
    mean = float(np.average(values, weights=weights))
    effective_count = len(values) if weights is None else weights.sum() ** 2 / (weights @ weights)
    standard_deviation = _compute_root_mean_square(values - mean, weights)
    margin = (
        _compute_t_quantile(effective_count - 1)
        * standard_deviation
        / math.sqrt(effective_count - 1)
        if effective_count > 1
        else math.inf
    )
    return mean, mean - margin, mean + margin


def _get_target_values(task: Task) -> Float64Array:
    return np.asarray(task.targets[0].values, np.float64)


def _compute_bin_edges(task: Task) -> Float64Array:
    low, high = _get_target_values(task).min(), _get_target_values(task).max()
    return np.unique(np.linspace(low, max(high, np.nextafter(low, np.inf)), _BIN_COUNT + 1))


def _compute_root_mean_square(deviations: Float64Array, weights: Float64Array | None) -> float:
    """Return the weighted root mean square of `deviations`, without overflow or underflow."""
    scale = float(np.abs(deviations).max()) or 1.0
    return scale * math.sqrt(np.average((deviations / scale) ** 2, weights=weights))


def _compute_t_quantile(degrees_of_freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975))


@native
def _score_shift(
    sums: Float64Array, exponent: float, rewards_increase: bool, rewards_decrease: bool
) -> float:
    shift = (
        abs(sums[1])
        if rewards_increase and rewards_decrease
        else sums[1]
        if rewards_increase
        else -sums[1]
    )
    divisor = math.sqrt(sums[0]) if exponent == 0.5 else sums[0] ** (1 - exponent)
    return float(shift / divisor) if sums[0] > 0 else 0.0


@component
class MeanShift(ShiftMeasure):
    """The difference from the table's mean, times the subgroup's size to the `exponent`."""

    name = "mean-shift"
    exponent: float = option(0.5, "The exponent of the size.", validators.ge(0), validators.le(1))

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        return _score_shift(sums, self.exponent, self.rewards_increase, self.rewards_decrease)


@component
class ZScore(ShiftMeasure):
    """The difference from the table's mean, in standard errors."""

    name = "z-score"
    exponent = 0.5

    def statistics(self, task: Task) -> Float64Matrix:
        statistics = super().statistics(task)
        statistics[:, 1] /= _compute_root_mean_square(statistics[:, 1], task.weights) or 1
        return statistics

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        return _score_shift(sums, 0.5, self.rewards_increase, self.rewards_decrease)


MEASURES = (MeanShift, ZScore)
