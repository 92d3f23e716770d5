"""Independent random paths down from the most general pattern.

The thesis compares MCTS with Misère, which draws a row and then a generalisation of it. A path that
must keep a drawn row yields such generalisations in any language that has steps.
"""

from typing import Any, Literal

from attrs import validators

from patmine import (
    Candidate,
    Exploration,
    Judge,
    Pool,
    Problem,
    Random,
    Search,
    Struct,
    component,
    evaluate,
    native,
    needing,
    option,
    remember,
)
from patmine.jit import is_bit_set, random_below
from patmine.patterns import CompiledSpace, copy_candidate
from patmine.search import PooledExploration, has_capacity

_MAX_JUMP = 2**31
_MAX_PATH_LENGTH = 4096  # a language in plain Python may refine for ever
_PATTERN_BATCH_SIZE = 1 << 15
_ATTEMPTS_PER_STEP = 16


@component
class Sample(Search):
    """Random sampling: each iteration scores one random path, independently of the others."""

    name = "sample"
    offers = frozenset({"ranked"})
    needs = needing("steps", "measure")
    defaults = {
        "language": "table",
        "measure": "wracc",
        "budget": {"iterations": 100_000},
        "summaries": ["diversity"],
    }
    around: Literal["positive", "row", "nothing"] = option(
        "positive", "The random row that a path must keep: a positive one, any, or none."
    )
    jump: int | None = option(
        None,
        "The maximum number of values that a bound moves at once; by default unlimited.",
        validators.ge(1),
        validators.le(_MAX_JUMP),
    )
    attempts: int = option(
        256,
        "The number of consecutive failed draws that ends a path.",
        validators.ge(1),
        validators.le(1_000_000),
    )

    def start(self, problem: Problem) -> Exploration:
        return _SamplingExploration(self, problem)


class _Sampler(Struct):
    space: CompiledSpace
    random: Random
    pool: Pool
    root: Candidate
    current: Candidate
    trial: Candidate
    anchor_count: int  # if positive, a path keeps one random row below this index
    jump: int
    attempts: int

    row: int
    length: int  # of the current path; kept between slices, so slicing does not affect results
    iterations: int
    scored_count: int


class _SamplingExploration(PooledExploration):
    def __init__(self, search: Sample, problem: Problem) -> None:
        super().__init__(problem)
        space, judge = problem.space, Judge.of(problem.task, problem.require_measure())
        # Only under a discriminant measure does a good pattern need a positive row.
        positives = judge.all_positives if judge.discriminant else space.rows
        self._sampler = _Sampler(
            space=CompiledSpace.from_space(space, judge),
            random=Random.from_seed(problem.seed),
            pool=self.pool,
            root=space.candidate(),
            current=space.candidate(),
            trial=space.candidate(),
            anchor_count={"positive": positives, "row": space.rows, "nothing": 0}[search.around],
            jump=search.jump or _MAX_JUMP,
            attempts=search.attempts,
        )

    def advance(self, iterations: int) -> None:
        self.reserve_pool(_PATTERN_BATCH_SIZE)
        _advance(self._sampler, iterations)
        self.iterations = self._sampler.iterations

    def stats(self) -> dict[str, Any]:
        return {"scored": self._sampler.scored_count, **super().stats()}


@native
def _advance(sampler: _Sampler, iterations: int) -> None:
    """Draw up to `iterations` paths; fewer if the pool must grow."""
    root, current, judge = sampler.root, sampler.current, sampler.space.judge
    max_iterations = sampler.iterations + iterations
    if not sampler.iterations and not sampler.length:
        sampler.space.cover(root.words, root.cover)
    while sampler.iterations < max_iterations and has_capacity(sampler.pool, 1, len(root.words)):
        if not sampler.length:
            copy_candidate(root, current)
            sampler.row = random_below(sampler.random, sampler.anchor_count)
        if (not sampler.length or _try_specialise(sampler)) and evaluate(judge, current):
            remember(sampler.pool, current)
            sampler.scored_count += 1
            sampler.length += 1
            if current.positives + current.negatives > 1 and sampler.length < _MAX_PATH_LENGTH:
                continue
        sampler.length = 0
        sampler.iterations += 1


@native
def _try_specialise(sampler: _Sampler) -> bool:
    """Replace the current pattern by a random specialisation that keeps the path's row."""
    space, random = sampler.space, sampler.random
    current, trial = sampler.current, sampler.trial
    for _ in range(sampler.attempts):
        # `leap` need not reach every pattern. `step` does, so occasional steps ensure coverage.
        is_step = not random_below(random, _ATTEMPTS_PER_STEP)
        if is_step:
            move_count = space.moves(current)
            if not move_count or not space.step(
                current, random_below(random, move_count), 0, trial
            ):
                continue
        else:
            copy_candidate(current, trial)
            if space.leap(trial, 0, sampler.jump, random) < 0:
                return False
        if not sampler.anchor_count or is_bit_set(trial.cover, sampler.row):
            copy_candidate(trial, current)
            return True
    return False
