"""Coordinate ascent over conjunctions, on histograms of the columns."""

import patmine
from patmine_ascent.search import BoxAscent, PenalisedMeasure

__all__ = ["PenalisedMeasure"]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [BoxAscent]
