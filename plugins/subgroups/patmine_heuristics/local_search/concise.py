"""Removes the conditions whose contribution to the quality is negligible."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import validators

from patmine import (
    NO_PART,
    PAST_PARTS,
    Candidate,
    Judge,
    Patterns,
    Pool,
    Problem,
    ProblemFilter,
    component,
    evaluate,
    native,
    needing,
    option,
    remember,
)
from patmine.jit import Float64Array, Int32Array, Int64Array
from patmine.patterns import CompiledSpace, copy_candidate, copy_words
from patmine.search import GracePeriod

_PATTERN_BATCH_SIZE = 16
PROVED_METRIC = "proved"
"""A Boolean metric that a search may set. `Concise` never lowers such a pattern's quality."""


@component
class Concise(ProblemFilter):
    """Drop each condition or bound that barely raises the quality, then rank the patterns again."""

    name = "concise"
    needs = needing("editing", "ranked", "measure")
    tolerance: float = option(
        0.005,
        "The fraction of its quality that a pattern may lose.",
        validators.ge(0),
        validators.lt(1),
    )
    most: int = option(1000, "The number of best patterns to simplify.", validators.ge(1))

    def narrow(
        self, batches: Iterator[Patterns], problem: Problem, stats: dict[str, Any]
    ) -> Iterator[Patterns]:
        space, pool, remaining_count = problem.space, Pool.empty(), self.most
        judge = Judge.of(problem.task, problem.require_measure())
        compiled_space = CompiledSpace.from_space(space, judge)
        scratch = space.candidate(), space.candidate(), space.candidate()
        chunks = (chunk for batch in batches for chunk in batch.iter_chunks(_PATTERN_BATCH_SIZE))
        for batch in GracePeriod(problem).limit_batches(chunks):
            starts = batch[:remaining_count].starts
            pool.reserve(len(starts), len(starts) * space.width, problem.memory)
            is_proved = batch.metrics.get(PROVED_METRIC, np.zeros(len(batch), bool))
            tolerances = np.where(is_proved, 0.0, self.tolerance)
            _simplify_patterns(compiled_space, batch.words, starts, tolerances, pool, *scratch)
            if (remaining_count := remaining_count - len(starts)) <= 0:
                break
        yield from pool.ranked(space)


@native
def _simplify_patterns(
    space: CompiledSpace,
    words: Int32Array,
    starts: Int64Array,
    tolerances: Float64Array,
    pool: Pool,
    current: Candidate,
    best: Candidate,
    trial: Candidate,
) -> None:
    for index, start in enumerate(starts):
        copy_words(words[start:], current.words)
        space.cover(current.words, current.cover)
        evaluate(space.judge, current)
        max_quality, tolerance = current.quality, tolerances[index]
        while _find_best_generalisation(space, current, best, trial):
            if not best.words[0] and best.quality < current.quality:
                break  # keep the last condition, however small its gain
            max_quality = max(max_quality, best.quality)
            if best.quality < (
                max_quality - tolerance * abs(max_quality)
                if math.isfinite(max_quality)
                else max_quality
            ):
                break
            copy_candidate(best, current)
        if current.words[0]:  # the empty pattern is not reported
            remember(pool, current)


@native
def _find_best_generalisation(
    space: CompiledSpace, current: Candidate, best: Candidate, trial: Candidate
) -> bool:
    """Write to `best` the best pattern with one part of `current` removed; False if none exists."""
    part, is_found = 0, False
    while True:
        move = space.release(current, part, trial)
        if move == PAST_PARTS:
            return is_found
        part += 1
        if (
            move != NO_PART
            and evaluate(space.judge, trial)
            and (not is_found or trial.quality > best.quality)
        ):
            copy_candidate(trial, best)
            is_found = True
