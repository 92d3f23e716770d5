"""The search: climb from the best single conditions, then optimise the best results locally."""

import math
from collections.abc import Callable, Iterator
from typing import Protocol, runtime_checkable

import numpy as np
from attrs import validators

from patmine import (
    Exploration,
    Judge,
    Patterns,
    Pool,
    Problem,
    Search,
    component,
    evaluate,
    needing,
    option,
    remember,
)
from patmine.jit import Float64Array
from patmine.patterns import SUMS_OFFSET
from patmine.search import SteppedExploration, Steps
from patmine_ascent.bins import get_bins
from patmine_ascent.climber import (
    Box,
    Climber,
    decode_conditions,
    encode_conditions,
)
from patmine_ascent.scanner import BLOCK_WIDTH, Scanner
from patmine_tables import TableSpace

_OPTIMISED_BOX_COUNT = 2
_CLEAR_NET_QUALITY = 15.0  # In nats. Once a box has this much, further starts are skipped.
_MIN_START_COUNT = 4


@runtime_checkable
class PenalisedMeasure(Protocol):
    """A measure in nats, under which a pattern pays `price` times its code length."""

    @property
    def price(self) -> float: ...

    def get_alignment_test(self) -> Callable[[Float64Array, Float64Array], bool]:
        """Return a test of whether a level, given its parent's sums, may join a set of levels."""


@component
class BoxAscent(Search):
    """Climb from the best single conditions by adding, refitting and replacing conditions."""

    name = "box-ascent"
    offers = frozenset({"ranked", "priced"})
    needs = needing("measure") | {"boxes": "the table language"}
    defaults = {"language": "table", "measure": "wracc"}
    starts: int = option(
        32,
        "The maximum number of climbs. Hints add climbs; with 0, they are only optimised.",
        validators.ge(0),
    )

    def start(self, problem: Problem) -> Exploration:
        return _AscentExploration(self.starts, problem)


def _build_scanner(problem: Problem, space: TableSpace) -> Scanner:
    measure, task = problem.require_measure(), problem.task
    judge, bins = Judge.of(task, measure), get_bins(space.index)
    block_count = max(1, math.ceil(len(judge.totals) / BLOCK_WIDTH))
    penalised = measure if isinstance(measure, PenalisedMeasure) else None
    target = task.targets[0].values
    return Scanner(
        index=space.index,
        bins=bins,
        judge=judge,
        is_aligned=penalised.get_alignment_test() if penalised else lambda *_: True,
        has_alignment_test=penalised is not None,
        is_admissible=lambda *_: True,
        max_support=math.inf,
        allows_intervals=not task.limits.is_one_sided,
        min_net_quality=-math.inf,
        price=penalised.price if penalised else 0.0,
        # Rows are sorted by target, so a rare class or the non-zero values are one stratum.
        stratum_boundary=63 + (task.positives or int(np.argmax(target == target[task.rows // 2]))),
        cover=space.candidate().cover,
        histogram=np.empty((len(bins.first_ranks), SUMS_OFFSET + BLOCK_WIDTH * block_count)),
        sums=np.empty(len(judge.scratch_sums)),
    )


class _AscentExploration(SteppedExploration):
    def __init__(self, start_count: int, problem: Problem) -> None:
        assert isinstance(problem.space, TableSpace)
        self._problem, self._pool = problem, Pool.empty()
        self._scanner = _build_scanner(problem, problem.space)
        self._climber = Climber(problem.space, self._scanner, problem.task.limits)
        self._steps = self._search(start_count)

    def _search(self, start_count: int) -> Steps[None]:
        climber, visited = self._climber, set[bytes]()
        hints = [
            decode_conditions(batch.words[start:])
            for batch in self._problem.hints
            for start in batch.starts
        ]
        boxes = [] if start_count else list(map(climber.evaluate_box, hints))
        starts = [*climber.list_starts(start_count), *hints] if start_count else []
        if starts and not self._scanner.price:
            # A run that is stopped during its first climb still has a pattern.
            self._add_to_pool(climber.evaluate_box(starts[0]))
        for climb_count, conditions in enumerate(starts, 1):
            boxes.append((yield from climber.climb(conditions, visited)))
            if not self._scanner.price:
                self._add_to_pool(boxes[-1])
            elif (
                climb_count >= _MIN_START_COUNT
                and not self._problem.task.limits
                and (max(box.net_quality for box in boxes) > _CLEAR_NET_QUALITY)
            ):
                break
        distinct = {encode_conditions(box.conditions).tobytes(): box for box in boxes}
        ranked = sorted(distinct.values(), key=lambda box: -box.net_quality)
        for box in ranked[:_OPTIMISED_BOX_COUNT]:
            if box.net_quality == -math.inf and start_count:
                break
            self._add_to_pool(climber.round_bounds((yield from climber.optimise_locally(box))))

    def _add_to_pool(self, box: Box) -> None:
        space = self._problem.space
        candidate, words = space.candidate(), encode_conditions(box.conditions)
        candidate.words[: len(words)] = words
        space.cover(words, candidate.cover)
        if box.net_quality > -math.inf and evaluate(self._scanner.judge, candidate):
            self._pool.reserve(1, space.width, self._problem.memory)
            remember(self._pool, candidate)

    def best(self) -> Patterns:
        return self._pool.leader(self._problem.space)

    def found(self) -> Iterator[Patterns]:
        return self._pool.ranked(self._problem.space)
