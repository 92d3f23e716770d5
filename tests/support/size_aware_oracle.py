"""The measures `likelihood-ratio` and `binomial`, computed from their definitions."""

import math
from fractions import Fraction

SIZE_AWARE_MEASURES = [
    {"use": name, "direction": direction}
    for name in ("likelihood-ratio", "binomial")
    for direction in ("higher", "lower", "both")
]


def _compute_max_log_likelihood(positives, negatives):
    """Return the Bernoulli log-likelihood of the counts at their own rate."""
    row_count = positives + negatives
    return sum(count * math.log(count / row_count) for count in (positives, negatives) if count)


def compute_size_aware_score(measure, positives, negatives, all_positives, all_negatives):
    """Return the score of a non-empty subgroup under `measure`, one of `SIZE_AWARE_MEASURES`."""
    support, row_count = positives + negatives, all_positives + all_negatives
    excess_rate = Fraction(positives, support) - Fraction(all_positives, row_count)
    is_rewarded = {"higher": excess_rate > 0, "lower": excess_rate < 0, "both": excess_rate != 0}
    if not is_rewarded[measure["direction"]]:
        return 0.0
    if measure["use"] == "binomial":
        return math.sqrt(support) * abs(excess_rate)
    # Separate rates for the subgroup and its complement, against one rate for all rows.
    return (
        _compute_max_log_likelihood(positives, negatives)
        + _compute_max_log_likelihood(all_positives - positives, all_negatives - negatives)
        - _compute_max_log_likelihood(all_positives, all_negatives)
    )
