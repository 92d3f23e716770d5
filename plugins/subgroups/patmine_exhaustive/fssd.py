"""FSSD: a small set of subgroups with a high-quality union (Belfodil et al., DSAA 2019).

Each greedy round finds the subgroup with the maximum gain, then removes its rows.
"""

from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np
from attrs import validators

from patmine import (
    Candidate,
    Exploration,
    Judge,
    Patterns,
    Pool,
    Problem,
    Search,
    Struct,
    component,
    evaluate,
    hookimpl,
    native,
    option,
)
from patmine.jit import Int32Array, count_bits_split
from patmine.patterns import copy_candidate
from patmine_exhaustive.engine import BranchAndBound
from patmine_exhaustive.proof import create_pruner
from patmine_exhaustive.top_k import TopKThreshold, submit_candidate
from patmine_tables import remove_redundant_conditions

_MAX_GREEDY_STEPS = 6


@component
class Fssd(Search):
    """Adds, k times, the subgroup that most raises the quality of the union."""

    name = "fssd"
    needs = {
        "boxes": "the table language",
        "unweighted": "rows without weights",
        "discriminant": "a discriminant measure: the union must gain from positives alone",
    }
    defaults = {"language": "table", "measure": "wracc"}
    k: int = option(5, "The maximum number of subgroups.", validators.ge(1))

    def start(self, problem: Problem) -> Exploration:
        return _FssdExploration(self.k, problem)


class _UnionScorer(Struct):
    """Scores the union of a subgroup with the rows that are already covered."""

    measure: Callable[[int, int, int, int], float]
    positives: int
    negatives: int

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        # The threshold table also queries counts that the remaining rows cannot reach.
        positives = min(positives + self.positives, all_positives)
        negatives = min(negatives + self.negatives, all_negatives)
        return self.measure(positives, negatives, all_positives, all_negatives)


class _SweepSlot(Struct):
    sweep: Callable[[Candidate, int, Judge, Candidate], bool]


@native
def _refine_greedily(
    slot: _SweepSlot, top_k: TopKThreshold, move_count: int, parent: Candidate, child: Candidate
) -> None:
    best, judge = top_k.candidate, top_k.judge
    for _ in range(_MAX_GREEDY_STEPS if evaluate(judge, best) else 0):
        copy_candidate(best, parent)
        for move in range(move_count):
            is_frequent = slot.sweep(parent, move, judge, child) and evaluate(judge, child)
            if is_frequent and child.quality > best.quality:
                copy_candidate(child, best)
        if best.quality == parent.quality:
            break
    submit_candidate(top_k, False)


@attrs.frozen(eq=False)
class _Selection:
    words: Int32Array  # (words[0] + 1,)
    positives: int
    negatives: int
    gain: float
    union_quality: float


class _FssdExploration(Exploration):
    def __init__(self, k: int, problem: Problem) -> None:
        self._k, self._problem, self._measure = k, problem, problem.require_measure()
        judge = Judge.of(problem.task, problem.require_measure())
        self._union = _UnionScorer(measure=judge.score)
        judge.score = self._union.score
        self._pruner = create_pruner(problem, judge)
        self._engine = BranchAndBound.from_pruner(self._pruner)
        self._selections: list[_Selection] = []
        self._begin_round()

    def _score_counts(
        self, score: Callable[[int, int, int, int], float], positives: int, negatives: int
    ) -> float:
        judge = self._pruner.top_k.judge
        return score(positives, negatives, judge.all_positives, judge.all_negatives)

    def _begin_round(self) -> None:
        top_k, task = self._pruner.top_k, self._problem.task
        top_k.pool = Pool.empty()
        self._quality = self._score_counts(self._union.score, 0, 0)
        top_k.reset_threshold(self._problem.space, 1, self._quality)
        self._start_greedily()
        # Without the negatives on its border, a subgroup could fall below the minimum support.
        self._pruner.box_space.anchor_count = task.positives if task.min_support <= 1 else task.rows
        self._engine.restart(self._measure)

    def _start_greedily(self) -> None:
        """Add the best condition while it gains, for an early result and a pruning threshold."""
        space, top_k = self._problem.space, self._pruner.top_k
        top_k.pool.reserve(1, space.width, self._problem.memory)
        top_k.candidate.words[0], top_k.candidate.cover[:] = 0, self._pruner.box_space.rows
        space.serve(top_k.judge)
        scratch = space.candidate(), space.candidate()
        _refine_greedily(
            _SweepSlot(sweep=space.sweep), top_k, space.moves(top_k.candidate), *scratch
        )

    def advance(self, iterations: int) -> None:
        self.iterations += self._engine.advance(iterations, self._problem.memory)
        if self._engine.is_done:
            self.complete = not self._select_best() or len(self._selections) == self._k
            if not self.complete:
                self._begin_round()

    def _select_best(self) -> bool:
        pool = self._pruner.top_k.pool
        box_space = self._pruner.box_space
        space = self._problem.space
        if pool.best_quality <= self._quality:
            return False
        best, candidate = pool.leader(space), space.candidate()
        words = best.words[best.starts[0] :][: space.width].copy()
        remove_redundant_conditions(box_space.index, words, box_space.rows)
        space.cover(words, candidate.cover)
        positives = self._problem.task.positives
        counts = count_bits_split(candidate.cover, positives)
        added_positives, added_negatives = count_bits_split(
            candidate.cover & box_space.rows, positives
        )
        self._union.positives += added_positives
        self._union.negatives += added_negatives
        box_space.rows = box_space.rows & ~candidate.cover
        gain = pool.best_quality - self._quality
        self._quality = pool.best_quality
        self._selections.append(_Selection(words[: words[0] + 1], *counts, gain, pool.best_quality))
        return True

    def guarantees(self) -> dict[str, float]:
        return {"union_quality": self._quality}

    def stats(self) -> dict[str, Any]:
        if not self.complete:
            self._select_best()  # the best so far of the unfinished round
        return self.guarantees()

    def found(self) -> Iterator[Patterns]:
        selections, measure = self._selections, self._union.measure
        if selections:
            yield Patterns(
                self._problem.space,
                np.concatenate([selection.words for selection in selections]),
                np.cumsum([0, *(len(selection.words) for selection in selections[:-1])]),
                np.array([selection.positives + selection.negatives for selection in selections]),
                np.array(
                    [
                        self._score_counts(measure, selection.positives, selection.negatives)
                        for selection in selections
                    ]
                ),
                {
                    name: np.array([getattr(selection, name) for selection in selections])
                    for name in ("positives", "gain", "union_quality")
                },
            )


@hookimpl
def patmine_searches() -> list[type[Search]]:
    return [Fssd]
