"""Tables with planted patterns, and the metrics with which experiments compare results."""

import patmine
from patmine_planted.generator import Planted
from patmine_planted.metrics import BoundingBox, Spread
from patmine_planted.recovery import Recovery


@patmine.hookimpl
def patmine_readers() -> list[type[patmine.Reader]]:
    return [Planted]


@patmine.hookimpl
def patmine_filters() -> list[type[patmine.Filter]]:
    return [BoundingBox]


@patmine.hookimpl
def patmine_summaries() -> list[type[patmine.Summary]]:
    return [Recovery, Spread]
