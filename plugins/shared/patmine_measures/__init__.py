"""Quality measures for a binary or a numeric target."""

import patmine
from patmine_measures import association, automatic, discriminant, numeric, size_aware
from patmine_measures.discriminant import Precision
from patmine_measures.numeric import (
    MeanShift,
    ShiftMeasure,
    check_numeric_target,
    compute_mean_interval,
)
from patmine_measures.size_aware import LikelihoodRatio

__all__ = [
    "LikelihoodRatio",
    "MeanShift",
    "Precision",
    "ShiftMeasure",
    "check_numeric_target",
    "compute_mean_interval",
]


@patmine.hookimpl
def patmine_measures() -> list[type[patmine.Measure]]:
    return [
        *discriminant.MEASURES,
        *association.MEASURES,
        *size_aware.MEASURES,
        *numeric.MEASURES,
        automatic.Auto,
    ]
