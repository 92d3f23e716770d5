"""Laws for the policies of a Monte Carlo tree search."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from patmine.jit.random import Random
from patmine.jit.types import Float64Array
from patmine.patterns.compiled_space import evaluate
from patmine.patterns.evaluator import Judge
from patmine.patterns.space import Candidate
from patmine.search import policies as mcts
from patmine.search.policies import FIRST_CELL, MEAN, VALUE, VARIANCE, VISITS
from patmine.testing.errors import require
from patmine.testing.laws import (
    is_different,
    is_greater,
    law,
    report_exceptions,
    require_enough,
    require_same,
)
from patmine.testing.sample_patterns import (
    Harness,
    Words,
    create_tiny_harnesses,
    sample_indices,
    to_records,
)
from patmine.testing.steps import get_parent_patterns
from patmine.testing.trial import Trial

_ARRAY_SIZES = (1, 2, 2, 3, 3, 5, 8, 40)
_MAX_PATH_LENGTH = 32
_TINY_ITERATIONS = 200_000


class _RefinementRecord(NamedTuple):
    parent: Words
    move: int
    verdict: int
    child: Candidate


def _sample_refinements(trial: Trial) -> tuple[Harness, Judge, list[_RefinementRecord]]:
    """Return the children that are not rejected, under a `min_support` that excludes some."""
    harness, patterns = get_parent_patterns(trial)
    compiled_space, refinements = harness.compile_space(), []
    judge = compiled_space.judge
    judge.min_support = max(judge.min_support, harness.task.rows // 3)
    for words in patterns:
        parent = harness.create_candidate(words)
        for move in sample_indices(harness.space.moves(parent)) if evaluate(judge, parent) else ():
            parent, child = harness.create_candidate(words), harness.space.candidate()
            evaluate(judge, parent)
            with report_exceptions(
                call := f"refining {harness.format_pattern(words)} by move {move}"
            ):
                verdict = trial.configured_component.refine(compiled_space, parent, move, child)
            verdicts = (mcts.REJECT, mcts.ACCEPT, mcts.PASS_THROUGH)
            require(
                verdict in verdicts,
                f"{call} returns {verdict!r}, not REJECT, ACCEPT or PASS_THROUGH",
            )
            is_unchanged = harness.read_words(parent.words) == words and harness.read_rows(
                parent.cover
            ) == harness.get_covered_rows(words)
            require(is_unchanged, f"{call} overwrites the parent")
            if verdict != mcts.REJECT:
                refinements.append(_RefinementRecord(words, move, verdict, child))
    return harness, judge, require_enough(refinements, "a child that is not rejected")


@law(mcts.Refinement)
def refinements_never_grow_a_cover(trial: Trial) -> None:
    """A child is another pattern, and covers none but its parent's rows."""
    harness, _, refinements = trial.get_cached(_sample_refinements)
    for parent, move, _, child in refinements:
        words = harness.read_words(child.words)
        harness.require_cover_subset(parent, words, f"move {move}")
        require(
            words != parent, f"move {move} gives {harness.format_pattern(parent)} as its own child"
        )


@law(mcts.Refinement)
def refinements_evaluate_the_child(trial: Trial) -> None:
    """A child that is not rejected is frequent, and has its own cover, counts and quality."""
    harness, judge, refinements = trial.get_cached(_sample_refinements)
    for _, move, _, child in refinements:
        words = harness.read_words(child.words)
        harness.require_correct_cover(words, harness.read_rows(child.cover), f"move {move}")
        is_frequent = evaluate(judge, reference := harness.create_candidate(words))
        rows = (
            f"{reference.positives + reference.negatives} rows under min_support = "
            f"{judge.min_support}"
        )
        require(is_frequent, f"it accepts {harness.format_pattern(words)}, with {rows}")
        actual, expected = (
            (candidate.positives, candidate.negatives, candidate.quality)
            for candidate in (child, reference)
        )
        require(
            not any(map(is_different, actual, expected)),
            f"{harness.format_pattern(words)} has the positives, negatives and quality {expected}, "
            f"not {actual}",
        )


@law(mcts.Refinement, mcts.Expand, mcts.Duplicates)
def an_exhausted_tree_holds_the_best(trial: Trial) -> None:
    """On a tiny table the search ends, with the quality that a brute force finds. A refinement
    that skips covers needs a `completion` for this."""
    for harness, patterns in create_tiny_harnesses(trial):
        judge, candidates = (
            harness.compile_space().judge,
            [harness.create_candidate(words) for words in patterns],
        )
        best = max(
            (candidate for candidate in candidates if evaluate(judge, candidate)),
            key=lambda candidate: candidate.quality,
        )
        found = to_records(trial.explore(harness.problem, 4096, iterations=_TINY_ITERATIONS), 1)
        if not found or is_greater(best.quality, found[0].quality or 0):
            raise AssertionError(
                f"on {harness.format_rows(range(harness.task.rows))} it ends with "
                f"{found[0] if found else 'nothing'}"
                f", but {harness.format_pattern(harness.read_words(best.words))} has the quality "
                f"{best.quality:.12g}"
            )


@law(mcts.Duplicates)
def order_is_asked_for(trial: Trial) -> None:
    """A policy that takes moves in order needs "ordered-moves", or it would miss patterns."""
    policy = trial.component
    is_declared = not policy.ordered or "ordered-moves" in policy.needs
    require(is_declared, f"ordered is {policy.ordered!r}, but needs is {dict(policy.needs)}")


@law(mcts.Expand)
def widths_are_counts(trial: Trial) -> None:
    """`width` is never negative or NaN, and depends on the visits alone."""
    for visits in (0.0, 1.0, 2.0, 3.0, 10.0, 1e3, 1e9):
        with report_exceptions(f"width({visits})"):
            width, repeated = (trial.component.width(visits) for _ in range(2))
        require(width >= 0, f"width({visits}) = {width}")
        require(width == repeated, f"width({visits}) = {width}, and then {repeated}")


@law(mcts.Select)
def every_child_gets_a_score(trial: Trial) -> None:
    """`score` fills all of `out`, with no NaN, and changes no other argument."""
    random = np.random.default_rng(0)
    for size in _ARRAY_SIZES:
        visits = random.integers(1, size + 1, size).astype(float)
        value, variance = random.integers(5, size=(2, size)) / [[4], [16]]
        parent = np.zeros(FIRST_CELL)
        parent[[VISITS, VALUE, MEAN]] = visits.sum(), value.max(), value.mean()
        arguments = [parent, visits, value, variance * (visits > 1), random.random(size).round(1)]
        call = f"with the visits {visits.tolist()} and the values {value.tolist()}, score"
        copies, out = [array.copy() for array in arguments], np.full(size, math.nan)
        with report_exceptions(call):
            trial.component.score(*copies, out)
        require(not np.isnan(out).any(), f"{call} leaves out = {out.tolist()}")
        names = ("parent", "visits", "value", "variance", "log_rate")
        for name, before, after in zip(names, arguments, copies, strict=True):
            require((before == after).all(), f"{call} changes {name} to {after.tolist()}")


def _sample_rollouts(trial: Trial) -> tuple[Harness, Judge, list[list[tuple[Words, float]]]]:
    harness, patterns = get_parent_patterns(trial)
    compiled_space, random, paths = harness.compile_space(), Random.from_seed(0), []
    for words in patterns:
        if not evaluate(compiled_space.judge, current := harness.create_candidate(words)):
            continue
        state = mcts.RolloutState(
            lattice=compiled_space,
            random=random,
            current=current,
            trial=harness.space.candidate(),
            best_trial=harness.space.candidate(),
            words=np.tile(current.words, (_MAX_PATH_LENGTH, 1)),
            quality=np.full(_MAX_PATH_LENGTH, current.quality),
            length=1,
        )
        with report_exceptions(call := f"a rollout from {harness.format_pattern(words)}"):
            trial.configured_component.roll(state)
        require(1 <= state.length <= _MAX_PATH_LENGTH, f"{call} has the length {state.length}")
        paths.append(
            [
                (harness.read_words(state.words[index]), state.quality[index])
                for index in range(state.length)
            ]
        )
        require(paths[-1][0][0] == words, f"{call} overwrites that first pattern")
    return harness, compiled_space.judge, require_enough(paths, "a frequent pattern to start from")


@law(mcts.Rollout)
def paths_are_true(trial: Trial) -> None:
    """A path holds frequent patterns with their own qualities, and a seed repeats it."""
    harness, judge, paths = trial.get_cached(_sample_rollouts)
    for words, quality in itertools.chain.from_iterable(paths):
        is_frequent = evaluate(judge, reference := harness.create_candidate(words))
        require(is_frequent, f"a path has {harness.format_pattern(words)}, which is infrequent")
        quality_text = f"a path gives {harness.format_pattern(words)} the quality {quality:.12g}"
        require(
            not is_different(quality, reference.quality),
            f"{quality_text}, not {reference.quality:.12g}",
        )
    first, second = (
        [" -> ".join(harness.format_pattern(words) for words, _ in path) for path in series]
        for series in (paths, _sample_rollouts(trial)[2])
    )
    require_same(first, second, ("in one series of paths", "in another with the same seed"))


@law(mcts.Rollout, when=lambda trial: not trial.declares_ability("needs", "editing"))
def paths_descend(trial: Trial) -> None:
    """Each pattern of a path specialises the one before, unless the rollout needs "editing"."""
    harness, _, paths = trial.get_cached(_sample_rollouts)
    for path in paths:
        for (parent, _), (child, _) in itertools.pairwise(path):
            harness.require_cover_subset(parent, child, "a path")


def _iter_quality_paths() -> Iterator[Float64Array]:
    """Yield the qualities of paths, with ties, zeros and negative values."""
    random = np.random.default_rng(0)
    return (random.integers(-2, 5, size) / 4 for size in _ARRAY_SIZES * 3)


@law(mcts.Reward)
def rewards_are_numbers(trial: Trial) -> None:
    """A path of finite qualities has a finite reward, which a seed repeats, and stays as it is."""
    for quality in _iter_quality_paths():
        rewards, path = [], quality.copy()
        for _ in range(2):
            with report_exceptions(call := f"the reward of {quality.tolist()}"):
                chosen = np.ones(len(path), bool)
                rewards.append(trial.component.reward(path, chosen, Random.from_seed(len(path))))
            require((path == quality).all(), f"{call} changes the qualities to {path.tolist()}")
        require(math.isfinite(rewards[0]), f"{call} is {rewards[0]}")
        require(rewards[0] == rewards[1], f"{call} is {rewards[0]}, and then {rewards[1]}")


@law(mcts.Memory)
def memory_only_forgets(trial: Trial) -> None:
    """`keep` marks no pattern that the reward did not use, and changes no quality."""
    random = np.random.default_rng(0)
    for quality in _iter_quality_paths():
        used = random.random(len(quality)) < 0.6
        path, chosen = quality.copy(), used.copy()
        with report_exceptions(call := f"keep({quality.tolist()}, {used.tolist()})"):
            trial.component.keep(path, chosen)
        require(not (chosen & ~used).any(), f"{call} leaves {chosen.tolist()}")
        require((path == quality).all(), f"{call} changes the qualities to {path.tolist()}")


def _iter_updates(trial: Trial) -> Iterator[tuple[list[float], Float64Array, Float64Array]]:
    """Yield the rewards of node 1, and three nodes' statistics before and after the last."""
    for series in _iter_quality_paths():
        rewards, statistics = np.abs(series), np.zeros((3, FIRST_CELL + trial.component.cells()))
        for count in range(1, len(rewards) + 1):
            seen = rewards[:count]
            statistics[1, [VISITS, MEAN, VARIANCE]] = count, seen.mean(), seen.var()
            before = statistics.copy()
            with report_exceptions(f"after the rewards {seen.tolist()}, update"):
                trial.component.update(statistics, np.array([1], np.int32), float(seen[-1]))
            yield seen.tolist(), before, statistics


@law(mcts.Update)
def updates_keep_to_their_cells(trial: Trial) -> None:
    """`update` writes only VALUE and its own cells, and only in the nodes that it is given."""
    for rewards, before, after in _iter_updates(trial):
        changed = before != after
        changed[1, VALUE] = changed[1, FIRST_CELL:] = False
        for node, column in np.argwhere(changed).tolist():
            raise AssertionError(
                f"given node 1 and the rewards {rewards}, it changes statistics[{node}, {column}] "
                f"from {before[node, column]} to {after[node, column]}"
            )


@law(mcts.Update)
def values_stay_among_rewards(trial: Trial) -> None:
    """A node's value lies between 0 and its best reward, so that `Select` sees it in [0, 1], and
    some reward raises it."""
    max_value = 0.0
    for rewards, _, after in _iter_updates(trial):
        value = after[1, VALUE]
        is_inside = value >= 0 and not is_greater(value, max(rewards))
        require(is_inside, f"after the rewards {rewards} the value is {value}")
        max_value = max(max_value, value)
    require(max_value > 0, "the value is still 0 after rewards of up to 1")
