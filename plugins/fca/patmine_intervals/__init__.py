"""Interval patterns: boxes around rows of numbers."""

import patmine
from patmine_intervals.space import Interval

__all__ = ["Interval"]


@patmine.hookimpl
def patmine_languages() -> list[type[patmine.Language]]:
    return [Interval]
