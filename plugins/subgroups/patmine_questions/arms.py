"""The response of a comparison between two arms: treated and control, or after and before."""

import math
from collections.abc import Callable
from typing import NamedTuple

import attrs
import numpy as np

from patmine.jit import BoolArray, Float64Array
from patmine.patterns import Z_95
from patmine_residual import EffectScorer, Interval, Response, Scorer

_MIN_VARIANCE = 1e-12  # Of an effect on the standardised outcome.


class ArmSummary(NamedTuple):
    row_count: int
    mean: float  # NaN if the arm has no row.
    variance: float  # Of the mean.


@attrs.frozen(eq=False, slots=False)
class ArmResponse(Response):
    """Its estimate is the mean of the rows in `arms` less that of the other rows."""

    is_binary: bool

    estimate_name = "effect"

    def build_scorers(
        self, get_residuals: Callable[[], Float64Array], mean: float, weights: Float64Array | None
    ) -> dict[int, Scorer]:
        return {sign: EffectScorer(sign=sign, min_variance=_MIN_VARIANCE) for sign in self.signs}

    def compute_interval(
        self, selected: BoolArray | slice, weights: Float64Array | None
    ) -> Interval:
        control, treated = self.summarise_arms(selected, weights)
        effect = treated.mean - control.mean
        margin = Z_95 * math.sqrt(treated.variance + control.variance)
        return Interval(effect, effect - margin, effect + margin)

    def summarise_arms(
        self, selected: BoolArray | slice, weights: Float64Array | None
    ) -> tuple[ArmSummary, ArmSummary]:
        """Return the summaries of the rows `selected` outside and inside `arms`."""
        assert self.arms is not None
        values, arms = self.values[selected], self.arms[selected]
        weights = np.ones(len(values)) if weights is None else weights[selected]
        control, treated = (self._summarise(values[rows], weights[rows]) for rows in (~arms, arms))
        return control, treated

    def _summarise(self, values: Float64Array, weights: Float64Array) -> ArmSummary:
        if not weights.any():
            return ArmSummary(0, math.nan, math.nan)
        mean = float(np.average(values, weights=weights))
        count = float(weights.sum() ** 2 / (weights @ weights))
        if self.is_binary:  # Agresti and Caffo's pseudo-rows keep a rate of 0 uncertain.
            rate = (mean * count + 1) / (count + 2)
            return ArmSummary(len(values), mean, rate * (1 - rate) / (count + 2))
        spread = float(np.average((values - mean) ** 2, weights=weights))
        return ArmSummary(len(values), mean, spread / (count - 1) if count > 1 else math.inf)
