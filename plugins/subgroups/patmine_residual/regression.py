"""Fits an intercept and one coefficient per subgroup to the sums of cells.

A cell is a set of rows that are in the same subgroups and in the same arm. With two arms, each
arm has its own coefficients.
"""

import enum
import math
from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.jit import BoolArray, Float64Array, Float64Matrix, Int32Array

_MAX_NEWTON_STEPS = 20
_MAX_SATURATION_STEPS = 3
_NEWTON_TOLERANCE = 0.05  # In rows: the total change of the cells' expected counts.
_MAX_LOG_ODDS = 25.0


class Link(enum.Enum):
    """How the effects of overlapping subgroups combine."""

    LINEAR = enum.auto()
    LOGISTIC = enum.auto()
    MAXIMUM = enum.auto()  # Only the strongest effect applies.


class Fit(NamedTuple):
    coefficients: Float64Matrix  # (arm_count, 1 + subgroup_count)
    link: Link
    log_likelihood: float = math.nan

    def remove_subgroup(self, subgroup: int) -> "Fit":
        """Return the fit without `subgroup`. The others are not refitted, so absorb none of it."""
        coefficients = self.coefficients.copy()
        coefficients[:, subgroup + 1] = 0
        return Fit(coefficients, self.link)


@attrs.frozen(eq=False)
class CellTable:
    design: Float64Matrix  # (cell_count, 1 + subgroup_count): ones, then each subgroup's indicator.
    arms: Int32Array  # (cell_count,)
    weights: Float64Array  # (cell_count,)
    sums: Float64Array  # (cell_count,): the weighted sum of the response.
    sum_of_squares: float | None
    """The weighted sum of the squared response, or None if the response is 0 or 1."""
    effective_count: float  # Kish's, of all rows.

    @property
    def subgroup_count(self) -> int:
        return int(self.design.shape[1]) - 1

    @property
    def arm_count(self) -> int:
        return int(self.arms.max()) + 1

    def replace_subgroup(self, subgroup: int, inside: Float64Matrix) -> "CellTable":
        """Return the table with another `subgroup`, of which `inside` has each cell's two sums."""
        design = np.vstack([self.design, self.design])
        design[:, subgroup + 1] = np.repeat([1, 0], len(inside))
        weights = np.concatenate([inside[:, 0], self.weights - inside[:, 0]])
        sums = np.concatenate([inside[:, 1], self.sums - inside[:, 1]])
        is_used = weights > 1e-12 * self.weights.sum()
        arms = np.tile(self.arms, 2)[is_used]
        return attrs.evolve(
            self, design=design[is_used], arms=arms, weights=weights[is_used], sums=sums[is_used]
        )

    def fit(self, subgroups: Sequence[int] | None = None, link: Link | None = None) -> Fit:
        """Return the fit in which only `subgroups` have a coefficient; by default, all do.

        Without a `link`, it takes the one with the highest likelihood.
        """
        columns = np.append(
            0, np.add(range(self.subgroup_count) if subgroups is None else subgroups, 1)
        ).astype(np.intp)
        links = [link or Link.LINEAR]
        if link is None and self.arm_count == 1 and len(columns) > 2:
            links += (
                [Link.MAXIMUM, Link.LOGISTIC] if self.sum_of_squares is None else [Link.MAXIMUM]
            )
        return max(
            (self._fit_link(columns, link) for link in links), key=lambda fit: fit.log_likelihood
        )

    def _fit_link(self, columns: NDArray[np.intp], link: Link) -> Fit:
        design = self.design[:, columns]
        coefficients = np.zeros((self.arm_count, self.design.shape[1]))
        if link is Link.LOGISTIC:
            coefficients[0, columns] = self._fit_logistic(design, 0.0)
        elif link is Link.MAXIMUM:
            coefficients[0, columns] = self._fit_maximum(design)
        else:
            for arm in range(self.arm_count):
                coefficients[arm, columns] = self._fit_linear(design, self.arms == arm)
        expected = self._apply_link(coefficients, link)
        return Fit(coefficients, link, self._compute_log_likelihood(expected))

    def _fit_linear(self, design: Float64Matrix, is_used: BoolArray) -> Float64Array:
        """Return least-squares coefficients on the cells `is_used`.

        A rate saturates: a pure cell that is predicted beyond 0 or 1 is fitted exactly.
        """
        coefficients = _solve(design, self.weights * is_used, self.sums * is_used)
        for _ in range(_MAX_SATURATION_STEPS if self.sum_of_squares is None else 0):
            expected = design @ coefficients
            is_saturated = np.where(
                expected > 1, self.sums >= self.weights, (expected < 0) & (self.sums <= 0)
            )
            if np.array_equal(is_saturated, ~is_used) or is_saturated.all():
                break
            is_used = ~is_saturated
            targets = np.where(is_used, self.sums, 1e-6 * self.weights * expected)
            coefficients = _solve(design, self.weights * np.where(is_used, 1, 1e-6), targets)
        return coefficients

    def _fit_maximum(self, design: Float64Matrix) -> Float64Array:
        """Assign each cell to its subgroup with the most extreme mean, and average the groups."""
        means = self.sums @ design / np.maximum(self.weights @ design, 1e-300)
        strengths = design * np.abs(means - means[0])
        groups = strengths.argmax(axis=1)
        weights = np.bincount(groups, self.weights, len(means))
        sums = np.bincount(groups, self.sums, len(means))
        intercept = sums[0] / weights[0] if weights[0] else 0.0
        effects = (sums - weights * intercept) / np.maximum(weights, 1e-300)
        return np.append(intercept, effects[1:])

    def _fit_logistic(self, design: Float64Matrix, offsets: Float64Array | float) -> Float64Array:
        """Return logistic coefficients, by Newton's method from each cell's smoothed log-odds."""
        # One pseudo-row in all, at the base rate, keeps a pure subgroup's coefficient finite.
        base_rate, pseudo_weight = self.sums.sum() / self.weights.sum(), 1 / len(self.weights)
        weights, sums = self.weights + pseudo_weight, self.sums + pseudo_weight * base_rate
        rates = (sums + base_rate) / (weights + 1)
        log_odds = np.log(rates / (1 - rates))
        for _ in range(_MAX_NEWTON_STEPS):
            variances = weights * rates * (1 - rates)
            targets = variances * (log_odds - offsets) + sums - weights * rates
            coefficients, previous_rates = _solve(design, variances, targets), rates
            log_odds = (offsets + design @ coefficients).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
            rates = _compute_rates(log_odds)
            if weights @ np.abs(rates - previous_rates) < _NEWTON_TOLERANCE:
                break
        return coefficients

    def _compute_log_likelihood(self, expected: Float64Array) -> float:
        total_weight = self.weights.sum()
        if self.sum_of_squares is not None:
            error = self.sum_of_squares - expected @ (2 * self.sums - self.weights * expected)
            return -self.effective_count / 2 * math.log(max(error / total_weight, 1e-12))
        rates = expected.clip(0.5 / total_weight, 1 - 0.5 / total_weight)
        likelihood = self.sums @ np.log(rates) + (self.weights - self.sums) @ np.log1p(-rates)
        return float(likelihood * self.effective_count / total_weight)

    def _apply_link(self, coefficients: Float64Matrix, link: Link) -> Float64Array:
        if link is Link.MAXIMUM:
            effects = np.append(0.0, coefficients[0, 1:])
            strongest = (self.design * np.abs(effects)).argmax(axis=1)
            return np.asarray(coefficients[0, 0] + effects[strongest])
        scores = (self.design @ coefficients.T)[np.arange(len(self.arms)), self.arms]
        if link is Link.LOGISTIC:
            return _compute_rates(scores)
        return scores.clip(0, 1) if self.sum_of_squares is None else scores

    def predict(self, fit: Fit) -> Float64Array:
        """Return each cell's expected value, with intercepts at which the residuals sum to 0."""
        coefficients = fit.coefficients.copy()
        if fit.link is Link.LOGISTIC:
            coefficients[0, :1] += self._fit_logistic(
                self.design[:, :1], self.design @ coefficients[0]
            )
        expected = self._apply_link(coefficients, fit.link)
        residuals = np.bincount(self.arms, self.sums - self.weights * expected)
        return np.asarray(expected + (residuals / np.bincount(self.arms, self.weights))[self.arms])

    def compute_variance_inflation(self, subgroup: int, others: Sequence[int]) -> float:
        """Return by what factor the overlap with `others` shrinks the score of `subgroup`."""
        weights, indicator = self.weights, self.design[:, subgroup + 1]
        design = self.design[:, [0, *(other + 1 for other in others)]]
        unexplained = indicator - design @ _solve(design, weights, weights * indicator)
        variance = weights @ indicator * (1 - weights @ indicator / weights.sum())
        return max(float(variance), 1e-9) / max(float(weights @ unexplained**2), 1e-18)


def _compute_rates(log_odds: Float64Array) -> Float64Array:
    return np.asarray(1 / (1 + np.exp(-log_odds.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS))))


def _solve(
    design: Float64Matrix, weights: Float64Array, weighted_targets: Float64Array
) -> Float64Array:
    """Return weighted least-squares coefficients. A tiny ridge allows collinear subgroups."""
    gram = design.T @ (design * weights[:, None])
    gram.flat[:: len(gram) + 1] += 1e-12 * gram[0, 0]
    return np.asarray(np.linalg.solve(gram, design.T @ weighted_targets), np.float64)
