"""Runs several searches in sequence into one pool, on a sample if the table is large."""

import math
from collections.abc import Generator, Hashable, Iterator
from typing import Any

import attrs
import numpy as np
from attrs import validators

from patmine import (
    Exploration,
    Filter,
    Judge,
    Patterns,
    Pool,
    Problem,
    Search,
    Task,
    Workers,
    component,
    evaluate,
    needing,
    option,
    remember,
)
from patmine.patterns import CompiledSpace
from patmine_heuristics import PROVED_METRIC, Concise, optimise_locally

_MIN_MINORITY_ROWS = 1000  # a sample grows until it has this many minority-class rows
_MAX_REFITTED_STRUCTURES = 200
_RELATIVE_TOLERANCE = 1e-9
_REFIT_TIME_FRACTION = _EARLY_PROOF_TIME_FRACTION = 0.5
SlicedTask = Generator[None, int, None]
"""A generator that pauses after each slice, and is sent the next slice's iteration count."""


@component
class Stage:
    """One search, and its part of the budget."""

    search: Search = option(attrs.NOTHING, "A search that ranks.")
    iterations: int | None = option(None, "The maximum number of iterations.", validators.ge(1))
    cells: float | None = option(
        None,
        "The maximum of iterations times table cells, so that a large table gets fewer iterations.",
        validators.gt(0),
    )
    share: float = option(
        0.5, "The maximum fraction of the remaining time.", validators.gt(0), validators.le(1)
    )

    def __attrs_post_init__(self) -> None:
        if "ranked" not in self.search.offers:
            raise ValueError(f"{self.search.name!r} does not rank its patterns")


@component
class Portfolio(Search):
    """Pools the patterns of several searches, then tries to prove the best one optimal."""

    name = "portfolio"
    offers = frozenset({"ranked", "timed"})
    needs = needing("editing", "measure")
    defaults = {"language": "table", "measure": "auto", "budget": {"seconds": 3}}
    stages: tuple[Stage, ...] = option(({"search": "beam"},), "The searches, in order.")
    sample: int | None = option(
        50_000, "Above this many rows, search a sample and refit on all rows.", validators.ge(100)
    )
    prove: Search | None = option(
        {"use": "exhaustive", "warm_start": None},
        "The search that proves optimality in the remaining time, if it supports the measure.",
        optional=True,
    )

    def start(self, problem: Problem) -> Exploration:
        return _PortfolioExploration(self, problem)


class _TopOne(Filter):
    name = "first"

    def limit(self) -> int:
        return 1

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        yield next(batches)[:1]


class _PortfolioExploration(Exploration):
    def __init__(self, options: Portfolio, problem: Problem) -> None:
        self._options, self._problem, self._pool = options, problem, Pool.empty()
        self._compiled_space = CompiledSpace.from_space(
            problem.space, Judge.of(problem.task, problem.require_measure())
        )
        rows = _sample_rows(problem.task, options.sample, problem.seed)
        self._sample = None if rows is None else problem.with_task(problem.task.take(rows))
        self._sample_pool = Pool.empty()
        self._running: Exploration | None = None
        self._proof: Exploration | None = None
        self._task = self._run_stages()
        next(self._task)

    def advance(self, iterations: int) -> None:
        try:
            self._task.send(iterations)
        except StopIteration:
            self.complete = True

    def _run_stages(self) -> SlicedTask:
        problem, options = self._problem, self._options
        slice_size = yield
        for stage in options.stages:
            # A stage is too short to parallelise, and its result must not depend on the workers.
            stage_problem = attrs.evolve(self._sample or problem, filters=()).with_workers(
                Workers()
            )
            cell_count = stage_problem.task.rows * min(len(stage_problem.task.data.columns), 64)
            max_iterations = min(
                stage.iterations or math.inf, max(1, (stage.cells or math.inf) / cell_count)
            )
            slice_size = yield from self._run_search(
                stage.search.start(stage_problem),
                slice_size,
                max_iterations,
                self._compute_deadline(stage.share),
            )
            self._merge_running_search()
            if self._sample is None and self._proof is None:  # a short budget needs it early
                slice_size = yield from self._run_proof(slice_size, _EARLY_PROOF_TIME_FRACTION)
        if self._sample is not None:
            for _ in self._refit_on_all_rows(
                self._sample, self._compute_deadline(_REFIT_TIME_FRACTION)
            ):
                slice_size = yield
        yield from self._run_proof(slice_size, 1)

    def _run_proof(self, slice_size: int, time_fraction: float) -> Generator[None, int, int]:
        problem, search = self._problem, self._options.prove
        if self._proof is None and search is not None and search.suits(problem):
            hints = [self._pool.leader(problem.space)]
            self._proof = search.start(attrs.evolve(problem, filters=[_TopOne()], hints=hints))
        if self._proof is not None and not self._proof.complete:
            slice_size = yield from self._run_search(
                self._proof,
                slice_size,
                math.inf,
                self._compute_deadline(time_fraction) if time_fraction < 1 else math.inf,
            )
            self._merge_running_search()
        return slice_size

    def _compute_deadline(self, time_fraction: float) -> float:
        now = self._problem.clock.seconds
        return now + time_fraction * (self._problem.seconds - now)

    def _run_search(
        self, search: Exploration, slice_size: int, max_iterations: float, deadline: float
    ) -> Generator[None, int, int]:
        # Start with small slices, since the previous search's speed does not predict this one's.
        self._running, slice_limit = search, 1
        while True:
            previous_iterations = search.iterations
            search.advance(
                int(max(1, min(slice_size, slice_limit, max_iterations - previous_iterations)))
            )
            self.iterations += search.iterations - previous_iterations
            slice_limit = min(2 * slice_limit, 1 << 24)
            if (
                search.complete
                or search.iterations + 1 > max_iterations
                or self._problem.clock.seconds >= deadline
            ):
                return slice_size
            slice_size = yield

    def _merge_running_search(self) -> None:
        search, self._running = self._running, None
        on_sample = self._sample is not None and search is not self._proof
        for batch in search.found() if search else ():
            (self._sample_pool if on_sample else self._pool).merge(batch, self._problem.memory)

    def _refit_on_all_rows(self, sample: Problem, deadline: float) -> Iterator[None]:
        """Translate each structure's best pattern to all rows; optimise it until `deadline`."""
        problem, space, seen_structures = self._problem, self._problem.space, set[Hashable]()
        sample_pool, self._sample = self._sample_pool, None
        candidate, *scratch = (space.candidate() for _ in range(3))
        for batch in sample_pool.ranked(sample.space):
            for start in batch.starts.tolist():
                words = space.translate(batch.words[start:], sample.space)
                if (structure := space.get_structure_key(words)) in seen_structures:
                    continue
                seen_structures.add(structure)
                candidate.words[: len(words)] = words
                space.cover(candidate.words, candidate.cover)
                if evaluate(self._compiled_space.judge, candidate):
                    if problem.clock.seconds < deadline or len(seen_structures) == 1:
                        space.serve(self._compiled_space.judge)
                        optimise_locally(self._compiled_space, candidate, *scratch)
                    self._pool.reserve(1, space.width, problem.memory)
                    remember(self._pool, candidate)
                if len(seen_structures) == _MAX_REFITTED_STRUCTURES:
                    return
                yield

    def best(self) -> Patterns | None:
        best_patterns = [
            self._pool.leader(self._problem.space),
            self._running and self._running.best(),
        ]
        if self._sample is not None:
            best_patterns.append(self._sample_pool.leader(self._sample.space))
        return max(
            (patterns for patterns in best_patterns if patterns),
            key=lambda patterns: patterns.scores[0],
            default=None,
        )

    def guarantees(self) -> dict[str, float]:
        return self._proof.guarantees() if self._proof else {}

    def found(self) -> Iterator[Patterns]:
        self._merge_running_search()
        if self._sample is not None:
            for _ in self._refit_on_all_rows(self._sample, -math.inf):
                pass
        ranked = self._pool.ranked(self._problem.space)
        if not any(
            isinstance(pattern_filter.origin(), Concise) for pattern_filter in self._problem.filters
        ):
            return ranked
        bound = self.guarantees().get("quality_bound", math.inf)
        min_proved_quality = (
            bound - _RELATIVE_TOLERANCE * abs(bound) if math.isfinite(bound) else bound
        )
        return (
            attrs.evolve(
                batch, metrics={**batch.metrics, PROVED_METRIC: batch.scores >= min_proved_quality}
            )
            for batch in ranked
        )


def _sample_rows(task: Task, sample_size: int | None, seed: int) -> Any:
    minority_count = min(task.positives, task.rows - task.positives) or task.rows
    size = max(sample_size or task.rows, _MIN_MINORITY_ROWS * task.rows // minority_count)
    if 2 * size > task.rows:
        return None
    return np.sort(np.random.default_rng(seed).choice(task.rows, size, replace=False))
