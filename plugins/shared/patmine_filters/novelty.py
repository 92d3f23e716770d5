"""Tests how much of a subgroup's quality is not explained by the subgroups selected before it."""

import attrs
import numpy as np

from patmine import Judge, Patterns, Problem
from patmine.jit import Cover, CoverMatrix, Float64Matrix, pack_bits, unpack_bits


class Novelty:
    """Partitions the rows into strata, each row by the first selected subgroup that covers it.

    The explained quality of a subgroup is the quality that it would have if each row had the mean
    target of its stratum. The remainder is novel.
    """

    def __init__(self, problem: Problem, min_novelty: float) -> None:
        task, self._min_novelty = problem.task, min_novelty
        self._is_weighted = task.weights is not None
        self._weights = np.ones(task.rows) if task.weights is None else task.weights
        # With weights, a count-based measure accepts fractional counts.
        self._judge = Judge.of(attrs.evolve(task, weights=self._weights), problem.require_measure())
        problem.space.serve(self._judge)
        self._table_quality = self._judge.quality(self._judge.totals, self._judge.totals)
        self._strata: dict[int, tuple[CoverMatrix, Float64Matrix]] = {}

    def try_add(self, pattern: Patterns, cover: Cover, group: int) -> bool:
        """Select `pattern` and return True if it is the first in `group` or is novel within it."""
        if group not in self._strata:
            all_rows = pack_bits(np.ones(len(self._weights), bool))[None]
            self._strata[group] = all_rows, self._compute_means(all_rows)
        elif not self._is_novel(pattern, cover, *self._strata[group]):
            return False
        strata, means = self._strata[group]
        split = np.array([strata[-1] & cover, strata[-1] & ~cover])
        self._strata[group] = (
            np.vstack([strata[:-1], split]),
            np.vstack([means[:-1], self._compute_means(split)]),
        )
        return True

    def _is_novel(
        self, pattern: Patterns, cover: Cover, strata: CoverMatrix, means: Float64Matrix
    ) -> bool:
        judge = self._judge
        explained_quality = judge.quality(self._compute_sizes(strata & cover) @ means, judge.totals)
        if judge.is_revised:
            explained_quality = judge.revise(pattern.words[pattern.starts[0] :], explained_quality)
        quality = float(pattern.scores[0])
        return bool(
            explained_quality
            < self._min_novelty * self._table_quality + (1 - self._min_novelty) * quality
        )

    def _compute_sizes(self, covers: CoverMatrix) -> np.ndarray:
        if self._is_weighted:
            return np.array([self._weights[rows].sum() for rows in self._unpack_covers(covers)])
        return np.asarray(np.bitwise_count(covers).sum(axis=1), np.float64)

    def _unpack_covers(self, covers: CoverMatrix) -> np.ndarray:
        return unpack_bits(covers, len(self._weights))

    def _compute_means(self, covers: CoverMatrix) -> Float64Matrix:
        sums, sizes = self._unpack_covers(covers) @ self._judge.values, self._compute_sizes(covers)
        return np.asarray(sums / np.where(sizes > 0, sizes, 1)[:, None])
