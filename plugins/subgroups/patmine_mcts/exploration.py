"""A single-tree search: binds the policies to the engine, and grows its arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from patmine import Judge, Patterns, Problem, Random
from patmine.patterns import CompiledSpace, SerializedPatterns
from patmine.search import PooledExploration, RolloutState
from patmine_mcts.engine import SELECT_ARRAY_COUNT, Engine, advance
from patmine_mcts.options import MctsOptions
from patmine_mcts.tree import ROOT, Tree

_MAX_PATH_LENGTH = 4096
_MAX_PATH_WORDS = 1 << 20  # very wide patterns get shorter paths
_NODE_BATCH_SIZE = 1 << 15


class TreeSearch(PooledExploration):
    def __init__(self, policies: MctsOptions, problem: Problem) -> None:
        super().__init__(problem)
        self._policies = policies
        self._refinement = policies.expand.refinement
        space, duplicates = problem.space, policies.expand.duplicates
        judge = Judge.of(problem.task, problem.require_measure())
        min_quality, max_quality = problem.require_measure().range(
            judge.all_positives, judge.all_negatives
        )
        max_path_length = max(16, min(_MAX_PATH_LENGTH, _MAX_PATH_WORDS // space.width))
        self._engine = Engine(
            select=policies.select.score,
            width=policies.expand.width,
            refine=self._refinement.refine,
            roll=policies.rollout.roll,
            reward=policies.reward.reward,
            keep=policies.memory.keep,
            update=policies.update.update,
            updates_ancestors=duplicates.updates_ancestors,
            tree=self._create_tree(),
            pool=self.pool,
            walk=RolloutState(
                lattice=CompiledSpace.from_space(space, judge),
                random=Random.from_seed(problem.seed),
                current=space.candidate(),
                trial=space.candidate(),
                best_trial=space.candidate(),
                words=np.empty((max_path_length, space.width), np.int32),
                quality=np.empty(max_path_length),
                ordered=duplicates.ordered,
            ),
            parent=space.candidate(),
            path=np.empty(0, np.int32),
            ancestors=np.empty(0, np.int32),
            select_arrays=np.empty((SELECT_ARRAY_COUNT, 0)),
            chosen=np.empty(max_path_length, bool),
            reward_offset=max(min_quality, 0.0) if max_quality > 0 else min_quality,
        )

    def _create_tree(self) -> Tree:
        policies = self._policies
        return Tree.empty(policies.update.cells(), unified=policies.expand.duplicates.unified)

    def advance(self, iterations: int) -> None:
        engine = self._engine
        self._reserve_buffers()
        advance(engine, iterations)
        self.iterations = engine.iterations
        if engine.tree.exhausted[ROOT]:
            if (completion := self._refinement.completion()) is None:
                self.complete = True
            else:
                self._refinement, engine.refine = completion, completion.refine
                engine.tree = self._create_tree()

    def _reserve_buffers(self) -> None:
        engine, tree, memory = self._engine, self._engine.tree, self.problem.memory
        max_path_length, width = engine.walk.words.shape
        node_count = max(256, _NODE_BATCH_SIZE * 8 // max(8, tree.statistics.shape[1]))
        tree.reserve(node_count, width, memory)
        self.reserve_pool(node_count + max_path_length, max_path_length + 1)
        engine.path = memory.grow(engine.path, len(tree.nodes))
        engine.ancestors = memory.grow(engine.ancestors, len(tree.nodes))
        if engine.select_arrays.shape[1] < tree.max_child_capacity:
            engine.select_arrays = np.empty((SELECT_ARRAY_COUNT, 8 * tree.max_child_capacity + 8))

    @property
    def is_cancelled(self) -> bool:
        return self.problem.cancel_event.is_set()

    def stats(self) -> dict[str, Any]:
        return {"nodes": self._engine.tree.size, **super().stats()}

    def export(self) -> SerializedPatterns:
        return self.pool.export(self.problem.space)

    def found(self) -> Iterator[Patterns]:
        del self._engine  # free the tree's memory before ranking the pool
        return super().found()
