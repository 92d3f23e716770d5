"""Measures that increase with a subgroup's positives and decrease with its negatives.

Each performs a single, final division, so that equal fractions produce equal floats.
"""

import math

from attrs import validators

from patmine import Measure, component, native, option


class Discriminant(Measure):
    offers = frozenset({"discriminant"})

    def range(self, all_positives: int, all_negatives: int) -> tuple[float, float]:
        min_score = self.score(0, all_negatives, all_positives, all_negatives)
        return min_score, self.score(all_positives, 0, all_positives, all_negatives)


class WRAcc(Discriminant):
    """Weighted relative accuracy: coverage times the gain in precision over the base rate."""

    name = "wracc"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        row_count = all_positives + all_negatives
        return (positives * all_negatives - negatives * all_positives) / (row_count * row_count)


class Informedness(Discriminant):
    """The true positive rate minus the false positive rate."""

    name = "informedness"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        pair_count = all_positives * all_negatives
        return (positives * all_negatives - negatives * all_positives) / pair_count


class Precision(Discriminant):
    """The fraction of positives among the covered rows."""

    name = "precision"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        return positives / ((positives + negatives) or 1)


class Lift(Discriminant):
    """Precision divided by the base rate."""

    name = "lift"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        row_count = all_positives + all_negatives
        return positives * row_count / (((positives + negatives) or 1) * all_positives)


@native
def _compute_f_score(
    beta_squared: float, positives: float, negatives: float, all_positives: float
) -> float:
    return (1 + beta_squared) * positives / (beta_squared * all_positives + positives + negatives)


class F1(Discriminant):
    """The harmonic mean of precision and recall."""

    name = "f1"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        return _compute_f_score(1.0, positives, negatives, all_positives)


@component
class FBeta(Discriminant):
    """The harmonic mean of precision and recall, with recall `beta` times as important."""

    name = "f-beta"
    beta: float = option(0.5, "The weight of recall.", validators.ge(1e-6), validators.le(1e6))

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        return _compute_f_score(self.beta**2, positives, negatives, all_positives)


class Jaccard(Discriminant):
    """The Jaccard similarity of the covered rows and the positive rows."""

    name = "jaccard"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        return positives / (all_positives + negatives)


class GrowthRate(Discriminant):
    """The true positive rate divided by the false positive rate; infinite without negatives."""

    name = "growth-rate"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        if not negatives:
            return math.inf if positives else 0.0
        return positives * all_negatives / (negatives * all_positives)


MEASURES = (WRAcc, Informedness, Precision, Lift, F1, FBeta, Jaccard, GrowthRate)
