"""Searches, filters and MCTS policies, and the pool that ranking searches share."""

from patmine.search.grace_period import GracePeriod
from patmine.search.interner import Interner, intern_key
from patmine.search.limit_filter import LimitFilter
from patmine.search.policies import RolloutState, append_to_rollout, try_random_refinement
from patmine.search.pool import has_capacity
from patmine.search.pooled_exploration import PooledExploration
from patmine.search.stepped_exploration import SteppedExploration, Steps

__all__ = [
    "GracePeriod",
    "Interner",
    "LimitFilter",
    "PooledExploration",
    "RolloutState",
    "SteppedExploration",
    "Steps",
    "append_to_rollout",
    "has_capacity",
    "intern_key",
    "try_random_refinement",
]
