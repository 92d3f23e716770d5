"""One-sided measures that weigh a subgroup's excess rate by its sampling error."""

import math
from typing import Literal

from patmine import Measure, component, native, option


@component
class _OneSided(Measure):
    direction: Literal["higher", "lower", "both"] = option("higher", "The direction to reward.")

    @property
    def offers(self) -> frozenset[str]:  # type: ignore[override]
        return frozenset({"discriminant" if self.direction == "higher" else "convex"})

    @property
    def sign(self) -> int:
        return {"higher": 1, "lower": -1, "both": 0}[self.direction]

    def range(self, all_positives: int, all_negatives: int) -> tuple[float, float]:
        extreme_counts = ((all_positives, 0), (0, all_negatives))
        return 0.0, max(
            self.score(*counts, all_positives, all_negatives) for counts in extreme_counts
        )


@native
def _compute_information(observed: float, expected: float) -> float:
    return observed * math.log(observed / expected) if observed > 0 else 0.0


class LikelihoodRatio(_OneSided):
    """Half the G statistic of the subgroup against the rest, in nats; 0 in the other direction."""

    name = "likelihood-ratio"

    @property
    def offers(self) -> frozenset[str]:  # type: ignore[override]
        return super().offers | {"likelihood"}

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        excess = positives * all_negatives - negatives * all_positives
        if excess == 0 or excess * self.sign < 0:
            return 0.0
        coverage = (positives + negatives) / (all_positives + all_negatives)
        information = 0.0
        for covered_count, class_count in ((positives, all_positives), (negatives, all_negatives)):
            information += _compute_information(covered_count, coverage * class_count)
            information += _compute_information(
                class_count - covered_count, max(1 - coverage, 1e-16) * class_count
            )
        return max(information, 0.0)


class Binomial(_OneSided):
    """The excess rate times the square root of the support; 0 in the other direction."""

    name = "binomial"

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        excess = positives * all_negatives - negatives * all_positives
        if excess == 0 or excess * self.sign < 0:
            return 0.0
        return abs(excess) / ((all_positives + all_negatives) * math.sqrt(positives + negatives))


MEASURES = (LikelihoodRatio, Binomial)
