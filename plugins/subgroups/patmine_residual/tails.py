"""Tabulates the large-deviation rate function of an empirical distribution."""

from typing import NamedTuple

import numpy as np

from patmine.jit import Float64Array, Float64Matrix

_BIN_COUNT = 128
_GRID_SIZE = 64
_TILTS = np.geomspace(1e-3, 200, 96)  # In units of one over the distribution's range.
_MIN_SPREAD = 1e-6  # The response has variance 1, so a smaller spread is a perfect fit.


class Tail(NamedTuple):
    table: Float64Matrix  # (_GRID_SIZE, 2), as in `MeanScorer`.
    max_shift: float


def tabulate_tails(residuals: Float64Array, weights: Float64Array | None) -> dict[int, Tail]:
    """Return the tail of the distribution of `residuals` for each sign, 1 and -1."""
    low, spread = residuals.min(), np.ptp(residuals)
    if spread < _MIN_SPREAD:
        return dict.fromkeys(
            (1, -1), _tabulate_tail(np.array([-_MIN_SPREAD, _MIN_SPREAD]), np.full(2, 0.5))
        )
    bins = ((residuals - low) * ((_BIN_COUNT - 1) / spread)).astype(np.intp)
    masses = np.bincount(bins, weights)
    totals = np.bincount(bins, residuals if weights is None else residuals * weights)
    points, masses = totals[masses > 0] / masses[masses > 0], masses[masses > 0] / masses.sum()
    if len(points) < 2:
        points, masses = np.array([-_MIN_SPREAD, _MIN_SPREAD]), np.full(2, 0.5)
    points -= masses @ points
    return {sign: _tabulate_tail(sign * points, np.asarray(masses, np.float64)) for sign in (1, -1)}


def _tabulate_tail(points: Float64Array, masses: Float64Array) -> Tail:
    tilts, variance = _TILTS / np.ptp(points), masses @ points**2
    tilted = masses * np.exp(np.outer(tilts, points))
    normalisers = tilted.sum(axis=1)
    shifts = tilted @ points / normalisers
    rates = tilts * shifts - np.log(normalisers)
    variances = np.maximum(tilted @ points**2 / normalisers - shifts**2, variance)
    grid = shifts[-1] * np.linspace(0, 1, _GRID_SIZE) ** 2
    shifts = np.maximum.accumulate(shifts)
    columns = [np.interp(grid, shifts, values) for values in (rates / shifts**2, variances)]
    return Tail(np.column_stack(columns), float(shifts[-1]))
