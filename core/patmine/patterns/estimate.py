"""A subgroup's rate, mean or effect, with its confidence interval."""

import math
from typing import NamedTuple

import numpy as np

from patmine.jit.types import BoolArray, Float64Array

Z_95 = 1.959963984540054


class Estimate(NamedTuple):
    name: str  # Such as "rate".
    value: float
    low: float  # With `high`, a 95% interval that ignores any search.
    high: float
    reference: float  # The same quantity on all rows.


def compute_rate_interval(
    outcomes: BoolArray | Float64Array, weights: Float64Array | None
) -> tuple[float, float, float]:
    """Return the rate and Wilson's 95% interval; with `weights`, on Kish's effective count."""
    rate = float(np.average(outcomes, weights=weights))
    count = len(outcomes) if weights is None else float(weights.sum() ** 2 / (weights @ weights))
    shrinkage = Z_95**2 / count
    centre = (rate + shrinkage / 2) / (1 + shrinkage)
    margin = math.sqrt(shrinkage * max(rate * (1 - rate), 0) + shrinkage**2 / 4) / (1 + shrinkage)
    return rate, max(centre - margin, 0.0), min(centre + margin, 1.0)


def estimate_rate(
    outcomes: BoolArray | Float64Array, selected: BoolArray, weights: Float64Array | None
) -> Estimate:
    """Return the rate of `outcomes` in the rows `selected`, which must not be empty."""
    interval = compute_rate_interval(
        outcomes[selected], None if weights is None else weights[selected]
    )
    return Estimate("rate", *interval, float(np.average(outcomes, weights=weights)))
