"""Score tests of "a subgroup has the table's slope", or its correlation.

The variance of the targets may depend on the columns while the parameter does not, so shuffling
rows does not simulate this null hypothesis.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from patmine.jit import BoolArray, Float64Array

_MIN_ROW_COUNT = 4


class RowScores(NamedTuple):
    """Per-row terms of a model at one value of its parameter; each has shape (row_count,)."""

    scores: Float64Array  # Their weighted sum is 0 at the fitted parameter.
    information: Float64Array  # Minus the derivative of a score by the parameter.
    variances: Float64Array  # Of a score, under the classical assumptions.


ScoreFunction = Callable[[Float64Array, Float64Array, Float64Array, float], RowScores]
"""Takes x and y, both centred, the weights and the parameter."""


def compute_slope_scores(
    x: Float64Array, y: Float64Array, weights: Float64Array, slope: float
) -> RowScores:
    residuals = y - slope * x
    return RowScores(x * residuals, x * x, x * x * np.average(residuals**2, weights=weights))


def compute_correlation_scores(
    x: Float64Array, y: Float64Array, weights: Float64Array, correlation: float
) -> RowScores:
    x, y = (values / np.sqrt(np.average(values**2, weights=weights)) for values in (x, y))
    information = (x * x + y * y) / 2
    variances = np.full(len(x), (1 - correlation**2) ** 2)
    return RowScores(x * y - correlation * information, information, variances)


def compute_z_score(
    compute_scores: ScoreFunction,
    x: Float64Array,
    y: Float64Array,
    weights: Float64Array,
    selected: BoolArray,
) -> float:
    """Return the z-score of the parameter in the rows `selected` against that of all rows.

    It uses the larger of the robust and the classical variance: an outlier invalidates the
    classical one, and a subgroup that lacks the outliers invalidates the robust one.
    """
    if min(np.count_nonzero(selected), np.count_nonzero(~selected)) < _MIN_ROW_COUNT:
        return 0.0

    def score_rows(rows: BoolArray | slice, parameter: float) -> RowScores:
        dx, dy = (
            values[rows] - np.average(values[rows], weights=weights[rows]) for values in (x, y)
        )
        return compute_scores(dx, dy, weights[rows], parameter)

    with np.errstate(divide="ignore", invalid="ignore"):
        at_zero = score_rows(slice(None), 0.0)
        table_information = weights @ at_zero.information
        parameter = float(weights @ at_zero.scores / table_information)
        subgroup, subgroup_weights = score_rows(selected, parameter), weights[selected]
        # The table's parameter is an estimate too, so every row influences the difference.
        information_fraction = subgroup_weights @ subgroup.information / table_information
        influences = -information_fraction * weights * score_rows(slice(None), parameter).scores
        influences[selected] += subgroup_weights * subgroup.scores
        robust_variance = np.sum(influences[selected] ** 2)
        classical_variance = (1 - information_fraction) ** 2 * (
            subgroup_weights**2 @ subgroup.variances
        )
        variance = np.maximum(robust_variance, classical_variance) + np.sum(
            influences[~selected] ** 2
        )
        z_score = subgroup_weights @ subgroup.scores / np.sqrt(variance)
    return float(z_score) if math.isfinite(z_score) else 0.0
