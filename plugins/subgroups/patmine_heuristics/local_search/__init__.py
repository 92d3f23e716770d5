"""Local search with exact thresholds: a refinement, a rollout, and a simplifying filter."""

import patmine
from patmine_heuristics.local_search.climbing import BestThreshold, Climb
from patmine_heuristics.local_search.concise import Concise


@patmine.hookimpl
def patmine_refinements() -> list[type[patmine.Refinement]]:
    return [BestThreshold]


@patmine.hookimpl
def patmine_rollout_policies() -> list[type[patmine.Rollout]]:
    return [Climb]


@patmine.hookimpl
def patmine_filters() -> list[type[patmine.Filter]]:
    return [Concise]
