"""Compares each finding with the best that one search finds on shuffled targets."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from patmine import Problem, Search
from patmine.jit import Float64Array, Int64Array
from patmine_significance.evidence import (
    Evidence,
    build_evidence,
    compute_bonferroni_p_values,
    compute_permutation_p_values,
)
from patmine_significance.hypotheses import Hypotheses

_PERMUTATION_ALPHA_FRACTION = 0.8  # Bonferroni's test gets the rest, so either may reject.
_SHUFFLED_CELL_BUDGET = 3e6  # Table cells times shuffles.
_SUMS_PER_CELL = 12  # This many statistics cost as much as the other work on one cell.
_MAX_CELL_COUNT = 1e6  # Above this, even the fewest shuffles take too long.
_ROWS_PER_SLICE = 10_000_000  # Rows times iterations between checks for an interrupt.
_MAX_SHUFFLE_COUNT = 199
_MAX_ITERATIONS_PER_SHUFFLE = 100_000


def compute_p_values(
    hypotheses: Hypotheses,
    problem: Problem,
    search: Search,
    alpha: float,
    shuffle_count: int | None,
    stats: dict[str, Any],
) -> Float64Array:
    """Return each hypothesis's corrected p-value, or NaN if an interrupt left it undecided.

    Which tests run, and at which level, depends on the table's size and never on the findings.
    """
    observed, evidence, task = hypotheses.compute_statistics(), hypotheses.evidence, hypotheses.task
    bonferroni_p_values = np.ones(len(observed))
    if hypotheses.is_calibrated:
        bonferroni_p_values = compute_bonferroni_p_values(observed, _get_code_lengths(hypotheses))
    sum_count = 0 if evidence is None else evidence.values.shape[1]
    cell_count = task.rows * len(task.data.columns) * max(1, sum_count // _SUMS_PER_CELL)
    is_too_large = shuffle_count is None and cell_count > _MAX_CELL_COUNT
    if evidence is None or (is_too_large and evidence.is_calibrated):
        stats["test"] = "bonferroni"
        return bonferroni_p_values

    alpha_fraction = _PERMUTATION_ALPHA_FRACTION
    if shuffle_count is not None and (shuffle_count + 1) * alpha_fraction * alpha < 1:
        alpha_fraction, bonferroni_p_values = (
            1.0,
            np.ones(len(observed)),
        )  # Too few shuffles to split alpha.
    else:
        bonferroni_p_values = np.minimum(bonferroni_p_values / (1 - alpha_fraction), 1)
    if shuffle_count is None and (bonferroni_p_values <= alpha).all():
        stats["test"] = "bonferroni"
        return bonferroni_p_values
    shuffle_count = shuffle_count or _choose_shuffle_count(cell_count, alpha_fraction * alpha)
    p_values, is_complete = _run_shuffles(
        hypotheses, observed, problem, search, alpha_fraction * alpha, shuffle_count, stats
    )
    stats["p_value_floor"] = 1 / (stats["shuffles"] + 1) / alpha_fraction
    if not is_complete:
        return np.where(bonferroni_p_values <= alpha, bonferroni_p_values, np.nan)
    return np.minimum(bonferroni_p_values, p_values / alpha_fraction)


def _get_code_lengths(hypotheses: Hypotheses) -> Float64Array:
    words, space = hypotheses.patterns.words, hypotheses.patterns.space
    starts = hypotheses.patterns.starts.tolist()
    return np.array(
        [space.get_code_length(words[start : start + words[start] + 1]) for start in starts]
    )


def _choose_shuffle_count(cell_count: int, level: float) -> int:
    """Return one less than a multiple of 1 / `level`, since any further shuffle adds no power."""
    max_count = min(_SHUFFLED_CELL_BUDGET / cell_count, _MAX_SHUFFLE_COUNT + 1)
    return max(1, int(max_count * level)) * math.ceil(1 / level - 1e-9) - 1


def _run_shuffles(
    hypotheses: Hypotheses,
    observed: Float64Array,
    problem: Problem,
    search: Search,
    level: float,
    shuffle_count: int,
    stats: dict[str, Any],
) -> tuple[Float64Array, bool]:
    """Return the permutation p-values, and False if the run was interrupted."""
    if hypotheses.task is not problem.task:
        problem = problem.with_task(hypotheses.task)
    row_count = problem.task.rows
    searchers = problem.crew(functools.partial(_ShuffleSearcher, search))
    # The real target had a stronger search. Capping each finding at what `search` finds on the
    # real target makes the statistic exchangeable with those of the shuffles.
    cap = searchers.call(0, _ShuffleSearcher.find_maxima, [np.arange(row_count)]).result()
    observed = np.fmin(observed, cap)
    batches = _iter_order_batches(row_count, shuffle_count, problem)
    maxima: list[float] = []
    exceedance_count = 0
    for maximum in itertools.chain.from_iterable(
        searchers.map(_ShuffleSearcher.find_maxima, batches)
    ):
        if problem.cancel_event.is_set():
            break
        maxima.append(maximum)
        exceedance_count += maximum >= observed.max()
        if exceedance_count >= level * (shuffle_count + 1):  # No finding can pass any more.
            break
    stats["shuffles"] = len(maxima)
    return compute_permutation_p_values(maxima, observed), not problem.cancel_event.is_set()


def _iter_order_batches(
    row_count: int, shuffle_count: int, problem: Problem
) -> Iterator[list[Int64Array]]:
    """Yield row orders in batches that grow to a worker's time slice, and shrink near the end."""
    random, workers = np.random.default_rng([problem.seed, 1]), problem.workers
    start_seconds, yielded_count, batch_size = problem.clock.seconds, 0, 1
    while yielded_count < shuffle_count:
        yield [random.permutation(row_count) for _ in range(batch_size)]
        yielded_count += batch_size
        if workers.is_parallel:
            rate = yielded_count / max(problem.clock.seconds - start_seconds, 1e-9)
            limit = min(
                yielded_count, rate * workers.time_slice_seconds, shuffle_count - yielded_count
            )
            batch_size = math.ceil(limit / workers.count)


class _ShuffleSearcher:
    def __init__(self, search: Search, problem: Problem, _worker_index: int) -> None:
        self._search = search
        self._evidence = build_evidence(problem.task, problem.require_measure())
        unweighted_task = attrs.evolve(problem.task, weights=None)
        self._problem = attrs.evolve(problem, task=unweighted_task, filters=())

    def find_maxima(self, orders: list[Int64Array]) -> list[float]:
        """Return the best statistic that the search finds with the target in each of `orders`."""
        return [self._find_maximum(self._evidence.reorder(order)) for order in orders]

    def _find_maximum(self, evidence: Evidence) -> float:
        exploration = self._search.start(attrs.evolve(self._problem, measure=evidence))
        cancel_event = self._problem.task.deadline.cancel_event
        slice_size = max(1, _ROWS_PER_SLICE // self._problem.task.rows)
        while not exploration.complete and exploration.iterations < _MAX_ITERATIONS_PER_SHUFFLE:
            if cancel_event.is_set():
                return math.nan
            remaining_count = _MAX_ITERATIONS_PER_SHUFFLE - exploration.iterations
            exploration.advance(min(slice_size, remaining_count))
        best = exploration.best()
        return float(best.scores[0]) if best else -math.inf
