"""Root parallelisation: each worker builds a tree from a separate seed; the pools are merged."""

import functools
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from patmine import Exploration, Patterns, Pool, Problem
from patmine.patterns import SerializedPatterns
from patmine_mcts.exploration import TreeSearch
from patmine_mcts.options import MctsOptions


class RootParallelSearch(Exploration):
    """Assigns iterations to trees round-robin, so a seed is reproducible for a worker count."""

    def __init__(self, policies: MctsOptions, problem: Problem) -> None:
        self._problem = problem
        self._actors = problem.crew(functools.partial(_create_tree_search, policies))
        self._iteration_counts = dict.fromkeys(range(len(self._actors)), 0)
        self._best_patterns: list[Patterns] = []
        self._fallback_pool = Pool.empty()  # the result if the cluster is lost

    def advance(self, iterations: int) -> None:
        total_iterations, tree_count = self.iterations + iterations, len(self._actors)
        iteration_quotas = (
            len(range(tree_index, total_iterations, tree_count)) for tree_index in range(tree_count)
        )
        iteration_counts, exhausted_flags, serialized_best = zip(
            *self._actors.call_all(_run_iterations, iteration_quotas), strict=True
        )
        self._best_patterns = [patterns.open(self._problem.space) for patterns in serialized_best]
        if self._problem.workers.is_remote:
            for patterns in filter(len, self._best_patterns):
                self._fallback_pool.merge(patterns, self._problem.memory)
        self._iteration_counts = dict(enumerate(iteration_counts))
        if any(exhausted_flags):  # an exhausted tree has visited every pattern
            exhausted_index = min(
                np.flatnonzero(exhausted_flags).tolist(), key=iteration_counts.__getitem__
            )
            self._iteration_counts = {exhausted_index: iteration_counts[exhausted_index]}
            self.complete = True
        self.iterations = max(self.iterations, sum(iteration_counts))

    def best(self) -> Patterns | None:
        if self._problem.workers.failure is not None:
            return self._fallback_pool.leader(self._problem.space)
        return max(
            filter(len, self._best_patterns), key=lambda patterns: patterns.scores[0], default=None
        )

    def stats(self) -> dict[str, Any]:
        pool, node_count = self._merged_pool_and_node_count
        return {"nodes": node_count, "pool": len(pool), "trees": len(self._actors)}

    def found(self) -> Iterator[Patterns]:
        return self._merged_pool_and_node_count[0].ranked(self._problem.space)

    @functools.cached_property
    def _merged_pool_and_node_count(self) -> tuple[Pool, int]:
        futures = [
            self._actors.call(tree_index, _export_pool, iteration_count)
            for tree_index, iteration_count in self._iteration_counts.items()
        ]
        serialized_pools, node_counts = zip(*(future.result() for future in futures), strict=True)
        self._actors.release_actors()
        pool = Pool.empty() if self._problem.workers.failure is None else self._fallback_pool
        for serialized_pool in serialized_pools:
            pool.merge(serialized_pool.open(self._problem.space), self._problem.memory)
        return pool, sum(node_counts)


def _create_tree_search(policies: MctsOptions, problem: Problem, worker_index: int) -> TreeSearch:
    seed = int(np.random.default_rng([problem.seed, worker_index]).integers(1 << 62))
    return TreeSearch(policies, attrs.evolve(problem, seed=seed) if worker_index else problem)


def _run_iterations(
    search: TreeSearch, iteration_count: int
) -> tuple[int, bool, SerializedPatterns]:
    while search.iterations < iteration_count and not (search.complete or search.is_cancelled):
        search.advance(iteration_count - search.iterations)
    best = search.pool.leader(search.problem.space)
    # `best.words` is the whole pool's array, so copy only this pattern's encoding.
    start = int(best.starts[0]) if best else 0
    words = best.words[start : start + best.space.width].copy()
    best = attrs.evolve(best, words=words, starts=best.starts - start)
    return search.iterations, search.complete, best.export()


def _export_pool(search: TreeSearch, iteration_count: int) -> tuple[SerializedPatterns, int]:
    # A replacement worker starts with an empty tree and must replay the iterations.
    _run_iterations(search, iteration_count)
    return search.export(), search.stats()["nodes"]
