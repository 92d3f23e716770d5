"""Beam search: applies every move to each pattern of the beam, then selects the next beam."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, Literal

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
    native,
    needing,
    option,
    remember,
)
from patmine.jit import Cover, Int32Array, Int64Array
from patmine.patterns import copy_words
from patmine.search import PooledExploration, has_capacity
from patmine_heuristics.beam.selection import select_cover_diverse

_PATTERN_BATCH_SIZE = 1024


@component
class Beam(Search):
    """Level by level, refine only the best patterns. Each bound goes to its best threshold."""

    name = "beam"
    offers = frozenset({"ranked"})
    needs = needing("steps", "measure")
    defaults = {"language": "table", "measure": "wracc", "summaries": ["diversity"]}
    width: int = option(20, "Patterns refined at each level.", validators.ge(1))
    depth: int = option(6, "Levels; each adds a value or moves one bound.", validators.ge(1))
    selection: Literal["best", "cover"] = option(
        "best", "The next beam: the best patterns, or good ones that cover different rows."
    )
    discount: float = option(
        0.9,
        "Under cover, the factor applied to a row's weight each time that it is covered.",
        validators.ge(0),
        validators.le(1),
    )

    def start(self, problem: Problem) -> Exploration:
        return _BeamExploration(self, problem)


class _LevelState(Struct):
    cover: Callable[[Int32Array, Cover], None]
    moves: Callable[[Candidate], int]
    sweep: Callable[[Candidate, int, Judge, Candidate], bool]
    judge: Judge
    pool: Pool
    parent: Candidate
    child: Candidate
    beam_words: Int32Array  # (word_count,): the concatenated pattern encodings
    beam: Int64Array  # (beam_size,): the offset of each pattern in `beam_words`
    beam_index: int
    move: int


@native
def _refine_beam(level: _LevelState, iterations: int) -> int:
    """Try up to `iterations` moves, and return how many were tried."""
    parent, child, tried_count = level.parent, level.child, 0
    while level.beam_index < len(level.beam):
        copy_words(level.beam_words[level.beam[level.beam_index] :], parent.words)
        level.cover(parent.words, parent.cover)
        if evaluate(level.judge, parent) and not level.pool.covers.size:
            remember(level.pool, parent)
        for move in range(level.move, level.moves(parent)):
            if tried_count == iterations or not has_capacity(level.pool, 1, len(child.words)):
                level.move = move
                return tried_count
            if level.sweep(parent, move, level.judge, child) and evaluate(level.judge, child):
                remember(level.pool, child)
            tried_count += 1
        level.beam_index, level.move = level.beam_index + 1, 0
    return tried_count


class _BeamExploration(PooledExploration):
    def __init__(self, options: Beam, problem: Problem) -> None:
        super().__init__(problem)
        self._options, space = options, problem.space
        self._level_count, self._level_start = 0, 1  # the pool's first pattern is the root
        self._beam_selection: Iterator[Patterns | None] | None = None
        self._level = _LevelState(
            cover=space.cover,
            moves=space.moves,
            sweep=space.sweep,
            judge=Judge.of(problem.task, problem.require_measure()),
            pool=self.pool,
            parent=space.candidate(),
            child=space.candidate(),
            beam_words=np.zeros(1, np.int32),
            beam=np.zeros(1, np.int64),
        )

    def advance(self, iterations: int) -> None:
        level, problem = self._level, self.problem
        if self._beam_selection is not None:
            for beam in itertools.islice(
                self._beam_selection, min(iterations, _PATTERN_BATCH_SIZE)
            ):
                if beam is not None:
                    level.beam_words = beam.words.copy()
                    level.beam = beam.starts
                    level.beam_index = 0
                    self._beam_selection = None
            return
        problem.space.serve(level.judge)
        self.reserve_pool(_PATTERN_BATCH_SIZE)
        self.iterations += _refine_beam(level, iterations)
        if level.beam_index == len(level.beam):
            self._level_count += 1
            self.complete = (
                self._level_count == self._options.depth or len(level.pool) == self._level_start
            )
            self._beam_selection = None if self.complete else self._select_next_beam()

    def _select_next_beam(self) -> Iterator[Patterns | None]:
        """Yield None per selection step, then a beam of covers first found at this level."""
        pool, options = self.pool, self._options
        order = np.argsort(-pool.quality[self._level_start : len(pool)], kind="stable")
        ranked = pool.take(self.problem.space, self._level_start + order)
        self._level_start = len(pool)
        if options.selection == "cover":
            yield from select_cover_diverse(ranked, options.width, options.discount)
        else:
            yield ranked[: options.width]

    def stats(self) -> dict[str, Any]:
        return {}  # a beam's stored statistics have no pool size
