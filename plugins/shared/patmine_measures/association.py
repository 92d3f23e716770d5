"""Two-sided measures, which reward an excess of either class."""

import math

from patmine import Measure, native


class Association(Measure):
    offers = frozenset({"convex"})

    def range(self, all_positives: int, all_negatives: int) -> tuple[float, float]:
        return 0.0, self.score(all_positives, 0, all_positives, all_negatives)


@native
def _compute_separation(
    positives: float, negatives: float, all_positives: float, all_negatives: float
) -> float:
    """Return the squared determinant of the 2 x 2 table over (support * complement size)."""
    support = positives + negatives
    determinant = positives * all_negatives - negatives * all_positives
    size_product = support * (all_positives + all_negatives - support)
    return determinant**2 / size_product if size_product > 0 else 0.0


class Gini(Association):
    """The decrease in Gini impurity when the rows are split into the subgroup and the rest."""

    name = "gini"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        row_count = all_positives + all_negatives
        return (
            2
            * _compute_separation(positives, negatives, all_positives, all_negatives)
            / (row_count * row_count)
        )


class ChiSquared(Association):
    """Pearson's statistic for the subgroup against the class, without continuity correction."""

    name = "chi-squared"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        separation = _compute_separation(positives, negatives, all_positives, all_negatives)
        return separation * (all_positives + all_negatives) / (all_positives * all_negatives)


@native
def _compute_total_entropy(positives: float, negatives: float) -> float:
    """Return the class entropy in bits, times the row count."""
    if positives <= 0 or negatives <= 0:
        return 0.0
    row_count = positives + negatives
    return positives * math.log2(row_count / positives) + negatives * math.log2(
        row_count / negatives
    )


class EntropyGain(Association):
    """The mutual information of the subgroup and the class, in bits."""

    name = "entropy-gain"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        complement_entropy = _compute_total_entropy(
            all_positives - positives, all_negatives - negatives
        )
        gain = _compute_total_entropy(all_positives, all_negatives) - (
            _compute_total_entropy(positives, negatives) + complement_entropy
        )
        return max(gain, 0.0) / (all_positives + all_negatives)


MEASURES = (Gini, EntropyGain, ChiSquared)
