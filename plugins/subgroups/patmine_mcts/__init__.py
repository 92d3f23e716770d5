"""MCTS4DM: Monte Carlo tree search for diverse pattern sets.

Bosc, Boulicaut, Raïssi and Kaytoue, DMKD 2018; chapter 4 of Kaytoue's habilitation thesis.
"""

import patmine
from patmine_mcts.policies import expand, memory, refinement, reward, rollout, select, update
from patmine_mcts.search import Mcts


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [Mcts]


@patmine.hookimpl
def patmine_select_policies() -> list[type[patmine.Select]]:
    return [select.Uct, select.Ucb1, select.Ucb1Tuned, select.SpMcts, select.DfsUct]


@patmine.hookimpl
def patmine_expand_policies() -> list[type[patmine.Expand]]:
    return [expand.FullExpansion, expand.Widening]


@patmine.hookimpl
def patmine_refinements() -> list[type[patmine.Refinement]]:
    return [refinement.Direct, refinement.Generator, refinement.Label]


@patmine.hookimpl
def patmine_duplicates_policies() -> list[type[patmine.Duplicates]]:
    return [expand.AllowDuplicates, expand.Lectic, expand.Unify]


@patmine.hookimpl
def patmine_rollout_policies() -> list[type[patmine.Rollout]]:
    return [rollout.Naive, rollout.DirectFreq, rollout.LargeFreq, rollout.Tournament]


@patmine.hookimpl
def patmine_reward_policies() -> list[type[patmine.Reward]]:
    return [reward.Terminal, reward.RandomPick, reward.Max, reward.Mean, reward.TopKMean]


@patmine.hookimpl
def patmine_memory_policies() -> list[type[patmine.Memory]]:
    return [memory.KeepNone, memory.KeepAll, memory.TopK]


@patmine.hookimpl
def patmine_update_policies() -> list[type[patmine.Update]]:
    return [update.Mean, update.Max, update.TopKMean]
