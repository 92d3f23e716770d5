"""What the residual search explains: one number per row, with the score that suits it."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np

from patmine.jit import BoolArray, Float64Array
from patmine.patterns import compute_rate_interval
from patmine_measures import compute_mean_interval
from patmine_residual.scores import MeanScorer, RateScorer, Scorer
from patmine_residual.tails import tabulate_tails

_FENCE_WIDTH = 3  # Tukey's outer fences, in interquartile ranges.
_MIN_MODE_SHARE = 0.25


class Interval(NamedTuple):
    """A subgroup's rate, mean or effect, with a 95% interval that ignores the search."""

    value: float
    low: float
    high: float


@attrs.frozen(eq=False, slots=False)
class Response(ABC):
    values: Float64Array  # (row_count,), in the user's unit.
    weights: Float64Array | None
    signs: tuple[int, ...]  # 1 for higher, -1 for lower.
    fields: Mapping[str, Any] = attrs.field(factory=dict, kw_only=True)
    """Added to each finding, such as its class."""
    arms: BoolArray | None = attrs.field(default=None, kw_only=True)

    estimate_name = "mean"
    is_rate = False

    @functools.cached_property
    def value_range(self) -> tuple[float, float]:
        """The limits of an estimate."""
        low, high = float(self.values.min()), float(self.values.max())
        return (low, high) if self.arms is None else (low - high, high - low)

    @functools.cached_property
    def working_values(self) -> Float64Array:
        """The values that the model is fitted to."""
        return standardise(self.values)

    @abstractmethod
    def build_scorers(
        self, get_residuals: Callable[[], Float64Array], mean: float, weights: Float64Array | None
    ) -> dict[int, Scorer]:
        """Return a scorer for each of `signs`. `mean` is that of the working values."""

    @abstractmethod
    def compute_interval(
        self, selected: BoolArray | slice, weights: Float64Array | None
    ) -> Interval: ...

    def describe(self, selected: BoolArray) -> dict[str, Any]:
        """Return the fields of a finding on the rows `selected`, ignoring the search."""
        names = (self.estimate_name + suffix for suffix in ("", "_low", "_high"))
        return {
            **self.fields,
            **dict(zip(names, self.compute_interval(selected, self.weights), strict=True)),
        }

    def adjust_for(self, masks: BoolArray) -> "Response":
        """Return the response to search once the subgroups `masks` explain part of the metric."""
        return self

    def get_relevance(self, selected: BoolArray) -> float:
        """Return an upper limit on the evidence, in nats, for a finding on the rows `selected`."""
        return np.inf


def standardise(values: Float64Array) -> Float64Array:
    """Return `values` with less skew, mean 0 and variance 1."""
    values = _reduce_skew(values / (np.abs(values).max() or 1))
    values = values - values.mean()
    return np.asarray(values / (values.std() or 1))


def _reduce_skew(values: Float64Array) -> Float64Array:
    """Return a monotone transform of `values` in which no few rows dominate the variance.

    Beside a dominant value, such as a frequent zero, distances shrink to their square root. The
    other values give the fences at which outliers are clipped.
    """
    median = np.partition(values, len(values) // 2)[len(values) // 2]
    is_median = values == median
    has_mode = _MIN_MODE_SHARE < is_median.mean() < 1
    if has_mode:
        values = np.sign(values - median) * np.sqrt(np.abs(values - median))
    low, high = np.quantile(values[~is_median] if has_mode else values, [0.25, 0.75])
    if has_mode:
        low, high = min(low, 0), max(high, 0)
    margin = _FENCE_WIDTH * (high - low)
    return np.clip(values, low - margin, high + margin) if margin else values


class RateResponse(Response):
    """Values of 0 and 1."""

    estimate_name = "rate"
    is_rate = True

    @functools.cached_property
    def working_values(self) -> Float64Array:
        return self.values

    def build_scorers(
        self, get_residuals: Callable[[], Float64Array], mean: float, weights: Float64Array | None
    ) -> dict[int, Scorer]:
        return {sign: RateScorer(sign=sign, base_rate=mean) for sign in self.signs}

    def compute_interval(
        self, selected: BoolArray | slice, weights: Float64Array | None
    ) -> Interval:
        subgroup_weights = None if weights is None else weights[selected]
        return Interval(*compute_rate_interval(self.values[selected], subgroup_weights))

    def describe(self, selected: BoolArray) -> dict[str, Any]:
        fields = super().describe(selected)
        base_rate = float(np.average(self.values, weights=self.weights))
        fields["lift"] = fields["rate"] / base_rate if base_rate else 1.0
        return fields | {"base_rate": base_rate} if self.fields else fields


class MeanResponse(Response):
    def build_scorers(
        self, get_residuals: Callable[[], Float64Array], mean: float, weights: Float64Array | None
    ) -> dict[int, Scorer]:
        tails = tabulate_tails(get_residuals(), weights)
        return {
            sign: MeanScorer(
                sign=sign,
                searched_tail=tails[sign].table,
                searched_range=tails[sign].max_shift,
                opposite_tail=tails[-sign].table,
                opposite_range=tails[-sign].max_shift,
            )
            for sign in self.signs
        }

    def compute_interval(
        self, selected: BoolArray | slice, weights: Float64Array | None
    ) -> Interval:
        subgroup_weights = None if weights is None else weights[selected]
        return Interval(*compute_mean_interval(self.values[selected], subgroup_weights))
