"""SeqScout (Mathonat, Nurbakova, Boulicaut and Kaytoue, DSAA 2019): a bandit over the sequences."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import validators

from patmine import (
    Candidate,
    Exploration,
    Judge,
    Patterns,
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
from patmine.jit import Float64Array, Int32Array, Int64Array, random_below
from patmine.patterns import CompiledSpace, copy_candidate
from patmine.search import PooledExploration, has_capacity
from patmine_filters import Diverse
from patmine_sequences.database import STARTS_ITEMSET
from patmine_sequences.space import NEEDS_SEQUENCES, SequenceSpace, get_sequence_space

_PATTERN_BATCH_SIZE = 1024
_TRIAL_BATCH_SIZE = 256
_DEFAULT_SEED_COUNT = 10
_OPTIMISATION_TIME_FRACTION = 0.25  # Of `budget.seconds`, added for local optimisation.


@component
class SeqScout(Search):
    """Generalises the target's sequences at random, and climbs from the best results."""

    name = "seqscout"
    offers = frozenset({"timed", "ranked"})
    needs = NEEDS_SEQUENCES | needing("measure")
    defaults = {
        "language": "sequence",
        "measure": "wracc",
        "budget": {"iterations": 10_000},
        "summaries": ["diversity"],
    }
    exploration: float = option(0.5, "The weight of UCB's exploration term.", validators.ge(0))
    optimise: int | None = option(
        None,
        "The number of diverse patterns to optimise locally; by default top's k, or 10.",
        validators.ge(0),
    )

    def start(self, problem: Problem) -> Exploration:
        return _SeqScoutExploration(self, problem)


class _Bandit(Struct):
    lattice: CompiledSpace
    pool: Pool
    random: Random
    trial: Candidate
    values: Int32Array  # [occurrence]: the concatenated sequences of the arms
    offsets: Int64Array  # [arm + 1]: offsets into `values`
    visits: Float64Array  # [arm]
    mean_qualities: Float64Array  # [arm]
    inverse_sqrt_visits: Float64Array  # [arm]
    exploration: float
    min_quality: float  # Rewards scale this quality to 0, and `max_quality` to 1.
    max_quality: float
    play_count: int


@native
def _play_arms(bandit: _Bandit, iterations: int) -> None:
    trial, lattice, offsets = bandit.trial, bandit.lattice, bandit.offsets
    for _ in range(iterations):
        if not has_capacity(bandit.pool, 1, len(trial.words)):
            return
        arm = _choose_arm(bandit)
        _generalise_sequence(
            bandit.values[offsets[arm] : offsets[arm + 1]], trial.words, bandit.random
        )
        lattice.cover(trial.words, trial.cover)
        quality = -math.inf
        if evaluate(lattice.judge, trial):
            remember(bandit.pool, trial)
            quality = trial.quality
        if math.isfinite(quality):
            bandit.min_quality = min(bandit.min_quality, quality)
            bandit.max_quality = max(bandit.max_quality, quality)
        if bandit.min_quality <= bandit.max_quality:
            quality = min(max(quality, bandit.min_quality), bandit.max_quality)
        else:
            quality = 0.0
        bandit.visits[arm] += 1
        bandit.mean_qualities[arm] += (quality - bandit.mean_qualities[arm]) / bandit.visits[arm]
        bandit.inverse_sqrt_visits[arm] = 1 / math.sqrt(bandit.visits[arm])
        bandit.play_count += 1


@native
def _choose_arm(bandit: _Bandit) -> int:
    """Return the arm that UCB1 selects, scaling the exploration term instead of the qualities."""
    mean_qualities, inverse_sqrt_visits = bandit.mean_qualities, bandit.inverse_sqrt_visits
    if bandit.play_count < len(mean_qualities):
        return bandit.play_count
    scale = (
        bandit.max_quality - bandit.min_quality if bandit.max_quality > bandit.min_quality else 1.0
    )
    weight = scale * bandit.exploration * math.sqrt(2 * math.log(bandit.play_count))
    best, best_score = 0, -math.inf
    for arm in range(len(mean_qualities)):
        score = mean_qualities[arm] + weight * inverse_sqrt_visits[arm]
        if score > best_score:
            best, best_score = arm, score
    return best


@native
def _generalise_sequence(sequence: Int32Array, words: Int32Array, random: Random) -> None:
    """Write a uniform random subsequence of `sequence`, of uniform random size, to `words`."""
    target_size = 1 + random_below(random, min(len(sequence), len(words) - 1))
    size = starts_itemset = 0
    for index in range(len(sequence)):
        starts_itemset |= sequence[index] & STARTS_ITEMSET
        is_kept = random_below(random, len(sequence) - index) < target_size - size
        words[size + 1] = sequence[index] | starts_itemset
        size += is_kept
        starts_itemset &= not is_kept
        if size == target_size:
            break
    words[0] = size


class _ClimbState(Struct):
    lattice: CompiledSpace
    best: Candidate
    trial: Candidate
    neighbour: int  # The next one to try: first the deletions, then the space's moves.
    failure_count: int


@native
def _climb_hill(state: _ClimbState, trial_count: int) -> bool:
    """Try `trial_count` neighbours by first improvement. Return True at a local optimum."""
    lattice, best, trial = state.lattice, state.best, state.trial
    for _ in range(trial_count):
        size = best.words[0]
        neighbour_count = size + lattice.moves(best)
        if state.failure_count >= neighbour_count:
            return True
        neighbour = state.neighbour % neighbour_count
        state.neighbour, state.failure_count = neighbour + 1, state.failure_count + 1
        if neighbour < size:
            exists = size > 1 and lattice.release(best, neighbour, trial) >= 0
        else:
            exists = lattice.step(best, neighbour - size, 0, trial)
        if not (exists and evaluate(lattice.judge, trial)):
            continue
        # A deletion at equal quality is accepted too, since a shorter pattern is more readable.
        if trial.quality > best.quality or (neighbour < size and trial.quality == best.quality):
            copy_candidate(trial, best)
            state.failure_count = 0
    return False


class _SeqScoutExploration(PooledExploration):
    def __init__(self, options: SeqScout, problem: Problem) -> None:
        super().__init__(problem)
        self._options, space = options, get_sequence_space(problem.space)
        judge = Judge.of(problem.task, problem.require_measure())
        span = problem.require_measure().range(judge.all_positives, judge.all_negatives)
        min_quality, max_quality = (
            span if math.isfinite(span[1] - span[0]) else (math.inf, -math.inf)
        )
        arms = _build_arms(space, problem.seed)
        self._bandit = _Bandit(
            lattice=CompiledSpace.from_space(space, judge),
            pool=self.pool,
            random=Random.from_seed(problem.seed),
            trial=space.candidate(),
            values=np.concatenate([np.empty(0, np.int32), *arms]),
            offsets=np.cumsum([0, *map(len, arms)]),
            visits=np.zeros(len(arms)),
            mean_qualities=np.zeros(len(arms)),
            inverse_sqrt_visits=np.zeros(len(arms)),
            exploration=options.exploration,
            min_quality=min_quality,
            max_quality=max_quality,
        )

    def advance(self, iterations: int) -> None:
        bandit = self._bandit
        self.complete = not len(bandit.mean_qualities)
        if not self.complete:
            self.reserve_pool(_PATTERN_BATCH_SIZE)
            _play_arms(bandit, iterations)
            self.iterations = bandit.play_count

    def stats(self) -> dict[str, Any]:
        return {"arms": len(self._bandit.mean_qualities), **super().stats()}

    def found(self) -> Iterator[Patterns]:
        problem, lattice = self.problem, self._bandit.lattice
        space, deadline = problem.space, problem.seconds * (1 + _OPTIMISATION_TIME_FRACTION)
        for words in self._select_seeds():
            best = space.candidate()
            best.words[: len(words)] = words
            space.cover(best.words, best.cover)
            evaluate(lattice.judge, best)
            state = _ClimbState(lattice=lattice, best=best, trial=space.candidate())
            while problem.clock.seconds < deadline and not _climb_hill(state, _TRIAL_BATCH_SIZE):
                pass
            self.reserve_pool(1)
            remember(self.pool, best)
        return super().found()

    def _select_seeds(self) -> list[Int32Array]:
        """Return the encodings of the best patterns that the recipe's `diverse` would keep."""
        filters, seed_count = self.problem.filters, self._options.optimise
        if seed_count is None:
            seed_count = next(
                filter(None, (recipe_filter.limit() for recipe_filter in filters)),
                _DEFAULT_SEED_COUNT,
            )
        diverse_filters = (
            recipe_filter
            for recipe_filter in filters
            if isinstance(recipe_filter.origin(), Diverse)
        )
        diverse = next(diverse_filters, Diverse().bind(self.problem))
        seeds = (
            batch.words[start : start + batch.words[start] + 1].copy()
            for batch in diverse.apply(self._iter_small_batches())
            for start in batch.starts
        )
        return list(itertools.islice(seeds, seed_count))

    def _iter_small_batches(self) -> Iterator[Patterns]:
        """Yield the pool in small batches: `diverse` processes a whole batch at once."""
        ranked = self.pool.ranked(self.problem.space)
        return (chunk for batch in ranked for chunk in batch.iter_chunks(_TRIAL_BATCH_SIZE))


def _build_arms(space: SequenceSpace, seed: int) -> list[Int32Array]:
    """Return the distinct positive sequences without their infrequent items, in random order.

    Under a numeric target, every sequence counts as positive.
    """
    data, row_count = space.database, space.task.positives or space.rows
    kept_indices = np.flatnonzero(space.item_moves[data.items[: data.offsets[row_count]]] >= 0)
    row_indices, itemset_indices = data.rows[kept_indices], data.itemset_indices[kept_indices]
    starts_itemset = (np.diff(row_indices, prepend=-1) != 0) | (
        np.diff(itemset_indices, prepend=-1) != 0
    )
    sequences = np.split(
        2 * data.items[kept_indices] + starts_itemset, np.flatnonzero(np.diff(row_indices)) + 1
    )
    arms = list({sequence.tobytes(): sequence for sequence in sequences if len(sequence)}.values())
    return [arms[index] for index in np.random.default_rng(seed).permutation(len(arms))]
