"""Measures for several classes, for subsets of labels, and for models of two numbers."""

import patmine
from patmine_targets.classes import BestClass, check_classes
from patmine_targets.divergence import Wkl
from patmine_targets.every_class import EveryClass
from patmine_targets.labels import LabelF1, LabelFBeta
from patmine_targets.models import Correlation, Slope
from patmine_targets.subsets import check_labels, extract_labels

__all__ = ["check_classes", "check_labels", "extract_labels"]


@patmine.hookimpl
def patmine_measures() -> list[type[patmine.Measure]]:
    return [BestClass, LabelF1, LabelFBeta, Wkl, Correlation, Slope]


@patmine.hookimpl
def patmine_filters() -> list[type[patmine.Filter]]:
    return [EveryClass]
