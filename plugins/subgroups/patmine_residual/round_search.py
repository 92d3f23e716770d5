"""Runs the inner search on the residuals of a model, and charges each pattern its price."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from patmine import (
    NO_PART,
    PAST_PARTS,
    Judge,
    Patterns,
    Problem,
    Search,
    SumMeasure,
    Task,
    Workers,
    evaluate,
)
from patmine.jit import (
    Cover,
    Float64Array,
    Float64Matrix,
    Int32Array,
    count_bits,
    count_bits_split,
    count_intersection,
)
from patmine.search import LimitFilter, Steps
from patmine_residual.scores import Scorer

"""Work that pauses after each slice."""

_MAX_CANDIDATE_COUNT = 300
_ROWS_PER_SLICE = 2_000_000  # Rows times iterations, for a search whose iteration is one pattern.


@attrs.frozen(eq=False, slots=False)
class ResidualMeasure(SumMeasure):
    """What the inner search maximises. `values` already include the row weights."""

    name = "residual"
    values: Float64Matrix
    row_scorer: Scorer
    price: float

    def statistics(self, task: Task) -> Float64Matrix:
        return self.values

    def scorer(self, task: Task) -> Callable[[Float64Array, Float64Array], float]:
        return self.row_scorer.quality

    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        return self.row_scorer.quality(sums, totals)

    def get_alignment_test(self) -> Callable[[Float64Array, Float64Array], bool]:
        return self.row_scorer.is_aligned


class ScoredPattern(NamedTuple):
    words: Int32Array
    cover: Cover
    gain: float  # In nats.
    code_length: float

    def get_net_gain(self, price: float) -> float:
        return self.gain - price * self.code_length


@attrs.frozen(eq=False, slots=False)
class Round:
    """One measure on one problem."""

    problem: Problem  # Without row weights.
    measure: ResidualMeasure
    get_code_length: Callable[[Int32Array], float]

    @functools.cached_property
    def _judge(self) -> Judge:
        return Judge.of(self.problem.task, self.measure)

    def score_pattern(self, words: Int32Array) -> ScoredPattern:
        words, candidate = words[: words[0] + 1].copy(), self.problem.space.candidate()
        candidate.words[: len(words)] = words
        self.problem.space.cover(candidate.words, candidate.cover)
        gain = candidate.quality if evaluate(self._judge, candidate) else -math.inf
        return ScoredPattern(words, candidate.cover, gain, self.get_code_length(words))

    def iter_generalisations(self, pattern: ScoredPattern) -> Iterator[ScoredPattern]:
        """Yield `pattern` without each of its parts, if the language can remove one."""
        space, language = self.problem.space, self.problem.language
        if language is None or "editing" not in language.offers:
            return
        parent, child = space.candidate(), space.candidate()
        parent.words[: len(pattern.words)], parent.cover[:] = pattern.words, pattern.cover
        for part in itertools.count():
            if (move := space.release(parent, part, child)) == PAST_PARTS:
                return
            if move != NO_PART and child.words[0]:
                yield self.score_pattern(child.words)

    def find_best(
        self, search: Search, max_iterations: int, hints: Sequence[Patterns] = ()
    ) -> Steps[ScoredPattern | None]:
        """Return the pattern with the highest gain after its price."""
        problem = attrs.evolve(self.problem, measure=self.measure, hints=hints)
        exploration = search.start(problem.with_workers(Workers()))
        is_priced, limits = "priced" in search.offers, problem.task.limits
        slice_size = 1 if is_priced else max(1, _ROWS_PER_SLICE // problem.task.rows)
        while not exploration.complete and exploration.iterations < max_iterations:
            yield
            exploration.advance(min(slice_size, max_iterations - exploration.iterations))
        batches = exploration.found()
        if limits:
            batches = LimitFilter(limits).apply(batches)
        found = (
            (quality, batch.words[start : start + batch.words[start] + 1])
            for batch in batches
            for start, quality in zip(batch.starts, batch.scores, strict=True)
            if batch.words[start]
        )
        price = self.measure.price
        _, best_words = max(
            itertools.islice(found, _MAX_CANDIDATE_COUNT),
            key=lambda pair: pair[0] - price * self.get_code_length(pair[1]),
            default=(0.0, None),
        )
        if best_words is None:
            return None
        best = self.score_pattern(best_words)
        while not (is_priced or limits):
            neighbours = [best, *self.iter_generalisations(best)]
            if (simpler := max(neighbours, key=lambda p: p.get_net_gain(price))) is best:
                break
            best = simpler
        return best


def to_patterns(problem: Problem, patterns: Sequence[ScoredPattern]) -> Patterns:
    sizes = np.array([len(pattern.words) for pattern in patterns], np.int64)
    support = np.array([count_bits(pattern.cover) for pattern in patterns], np.int64)
    words = np.concatenate([np.empty(0, np.int32), *(pattern.words for pattern in patterns)])
    quality = np.array([pattern.gain for pattern in patterns])
    positives = [count_bits_split(pattern.cover, problem.task.positives)[0] for pattern in patterns]
    metrics = {"positives": np.array(positives, np.int64)}
    return Patterns(problem.space, words, np.cumsum(sizes) - sizes, support, quality, metrics)


def compute_jaccard(first: ScoredPattern, second: ScoredPattern) -> float:
    common_count = count_intersection(first.cover, second.cover)
    return common_count / (count_bits(first.cover) + count_bits(second.cover) - common_count)
