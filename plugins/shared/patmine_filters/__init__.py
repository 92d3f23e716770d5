"""Filters that select or reorder patterns, and a summary of a pattern set's diversity."""

import patmine
from patmine_filters.cutoffs import Threshold, Top
from patmine_filters.diversity import Diversity
from patmine_filters.overlap import Diverse, LocalOptima
from patmine_filters.ranking import Rank
from patmine_filters.relevance import Relevant
from patmine_filters.skyline import Skyline

__all__ = ["Diverse"]


@patmine.hookimpl
def patmine_filters() -> list[type[patmine.Filter]]:
    return [Diverse, LocalOptima, Relevant, Top, Threshold, Rank, Skyline]


@patmine.hookimpl
def patmine_summaries() -> list[type[patmine.Summary]]:
    return [Diversity]
