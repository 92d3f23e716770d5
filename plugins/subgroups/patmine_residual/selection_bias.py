"""Corrects an estimate for having been selected as the best of many."""

import math
from collections.abc import Iterable
from statistics import NormalDist

from patmine.patterns import Z_95

_MEDIAN_THRESHOLD_SHARE = 0.8
_MIN_TRUE_Z = -Z_95  # A subgroup that is only noise has a true z-score of 0, with sampling error.
_NEGLIGIBLE_MARGIN = 8.0
_BISECTION_STEPS = 30
_MAX_FITTING_OPTIMISM = 1.5  # In nats, for tuning one threshold or one set of values.
_FITTING_OPTIMISM_PER_NAT = 0.2


def to_z_score(gain: float) -> float:
    return math.sqrt(2 * max(gain, 0.0))


def compute_true_z_quantile(z_score: float, threshold: float, probability: float) -> float:
    """Return a confidence bound on the mean of a normal `z_score` that had to pass `threshold`.

    `probability` is 0.5 for the median-unbiased estimate, and 0.025 for a lower bound.
    """
    upper = z_score + NormalDist().inv_cdf(probability)
    if z_score - threshold > _NEGLIGIBLE_MARGIN:
        return upper
    lower = _MIN_TRUE_Z
    for _ in range(_BISECTION_STEPS):
        middle = (lower + upper) / 2
        tail, selected = (math.erfc((z - middle) / math.sqrt(2)) for z in (z_score, threshold))
        lower, upper = (middle, upper) if tail < probability * selected else (lower, middle)
    return lower


def estimate_optimism(parts: Iterable[tuple[float, float]]) -> float:
    """Return the gain that is due to chance, from the gain and the price of each part."""
    optimism = 0.0
    for gain, price in parts:
        if math.isfinite(gain):
            true_z = max(compute_true_z_quantile(to_z_score(gain), to_z_score(price), 0.5), 0.0)
            optimism += max(gain - true_z**2 / 2, 0.0)
        optimism += min(_FITTING_OPTIMISM_PER_NAT * max(price, 0.0), _MAX_FITTING_OPTIMISM)
    return optimism


def compute_true_shares(
    gain: float, optimism: float, code_length: float, alpha: float
) -> tuple[float, float]:
    """Return the share of the excess that should recur, and that on which to centre a bound.

    A finding had to beat other candidates as well as its price, so each correction conditions on
    a higher gain: most of the code length, and for the bound the level of significance.
    """

    def compute_true_z(threshold: float, probability: float) -> float:
        # A gain that is lower by `optimism` would have had to pass a threshold that is lower too.
        z_score, min_z = (to_z_score(g - optimism) for g in (gain, min(threshold, gain - 0.5)))
        return compute_true_z_quantile(z_score, min_z, probability)

    median = compute_true_z(_MEDIAN_THRESHOLD_SHARE * code_length, 0.5)
    centre = compute_true_z(code_length - math.log(alpha), 0.025) + Z_95
    z_score = max(to_z_score(gain), 1e-9)
    centre = min(max(centre, 0.0), z_score)
    return min(max(median, 0.0), z_score) / z_score, centre / z_score
