"""Laws for a language that specialises and edits its patterns step by step."""

import graphlib
import itertools

import numpy as np

from patmine.jit.random import Random
from patmine.patterns.language import Language
from patmine.patterns.space import NO_PART, PAST_PARTS
from patmine.testing.errors import NotClaimed, UntestedError, require
from patmine.testing.laws import law, report_exceptions, require_enough, require_same
from patmine.testing.sample_patterns import (
    ROOT,
    Harness,
    Step,
    Words,
    create_harness,
    create_tiny_harnesses,
    iter_steps,
    sample_indices,
    sample_steps,
)
from patmine.testing.trial import Trial

_MAX_PARENT_COUNT = 25
_MAX_PARTS = 100_000
_MAX_MOVE_COUNT = 10**6


def _sample_steps(trial: Trial) -> tuple[Harness, list[Step]]:
    harness = create_harness(trial)
    return harness, require_enough(sample_steps(harness), "a step from the most general pattern")


def get_parent_patterns(trial: Trial) -> tuple[Harness, list[Words]]:
    harness, steps = trial.get_cached(_sample_steps)
    return harness, list(dict.fromkeys(step.parent for step in steps))[:_MAX_PARENT_COUNT]


@law(Language, offers="steps")
def steps_never_grow_a_cover(trial: Trial) -> None:
    """A child covers none but its parent's rows; under "witness-covers", no more rows."""
    harness, steps = trial.get_cached(_sample_steps)
    for step in steps:
        harness.require_cover_subset(step.parent, step.child, f"move {step.move}")


@law(Language, offers="steps")
def steps_write_their_own_cover(trial: Trial) -> None:
    """The cover that `step` writes is `cover` of the words that it writes."""
    harness, steps = trial.get_cached(_sample_steps)
    for step in steps:
        harness.require_correct_cover(step.child, step.rows, f"move {step.move}")


@law(Language, offers="steps")
def steps_leave_the_parent(trial: Trial) -> None:
    """`moves` and `step` change only the child."""
    harness, steps = trial.get_cached(_sample_steps)
    for step in steps:
        parent = harness.create_candidate(step.parent)
        before = step.parent, harness.read_rows(parent.cover)
        harness.space.moves(parent)
        harness.space.step(parent, step.move, 0, harness.space.candidate())
        if (harness.read_words(parent.words), harness.read_rows(parent.cover)) != before:
            raise AssertionError(
                f"move {step.move} overwrites its parent, {harness.format_pattern(step.parent)}"
            )


@law(Language, offers="steps")
def steps_never_lead_back(trial: Trial) -> None:
    """No pattern is its own specialisation, in one step or in several."""
    harness, steps = trial.get_cached(_sample_steps)
    order = graphlib.TopologicalSorter[Words]()
    for step in steps:
        order.add(step.child, step.parent)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        raise AssertionError(" -> ".join(map(harness.format_pattern, error.args[1]))) from None


@law(Language, offers="steps")
def anchored_steps_lose_no_cover(trial: Trial) -> None:
    """In a space that `skips_ahead`, anchored steps that each drop a row reach every cover."""
    if not trial.get_cached(_sample_steps)[0].space.skips_ahead:
        raise NotClaimed("the space does not skip ahead")
    for harness, patterns in create_tiny_harnesses(trial):
        child, seen, pending = harness.space.candidate(), {ROOT}, [ROOT]
        while pending:
            parent = harness.create_candidate(words := pending.pop())
            for move in range(harness.space.moves(parent)):
                if not harness.space.step(parent, move, harness.space.rows, child):
                    continue
                child_words, rows = harness.read_words(child.words), harness.read_rows(child.cover)
                harness.require_correct_cover(child_words, rows, f"move {move} with anchors")
                harness.require_cover_subset(words, child_words, f"move {move} with anchors")
                if rows and rows != harness.read_rows(parent.cover) and child_words not in seen:
                    seen.add(child_words)
                    pending.append(child_words)
        reached = set(map(harness.get_covered_rows, seen))
        for words in patterns:
            if harness.get_covered_rows(words) not in reached:
                rows_text = f"on {harness.format_rows(range(harness.space.rows))}"
                raise AssertionError(
                    f"{rows_text}, they never reach the rows of {harness.format_pattern(words)}"
                )


def _sample_leaps(trial: Trial) -> list[Step]:
    (harness, patterns), random, leaps = get_parent_patterns(trial), Random.from_seed(0), []
    for words, jump in itertools.product(patterns, (1, 3, 2**31)):
        candidate = harness.create_candidate(words)
        with report_exceptions(
            f"a leap of up to {jump} steps from {harness.format_pattern(words)}"
        ):
            move = harness.space.leap(candidate, 0, jump, random)
        if move >= 0:
            leaps.append(
                Step(
                    words,
                    move,
                    harness.read_words(candidate.words),
                    harness.read_rows(candidate.cover),
                )
            )
    return require_enough(leaps, "a leap that succeeds")


@law(Language, offers="steps")
def leaps_specialise(trial: Trial) -> None:
    """`leap` writes a specialisation and its cover, and the same seed gives the same leaps."""
    harness, leaps = get_parent_patterns(trial)[0], _sample_leaps(trial)
    for leap in leaps:
        harness.require_correct_cover(leap.child, leap.rows, "a leap")
        harness.require_cover_subset(leap.parent, leap.child, "a leap")
    first, second = (
        [harness.format_pattern(leap.child) for leap in series]
        for series in (leaps, _sample_leaps(trial))
    )
    require_same(first, second, ("in one series of leaps", "in another with the same seed"))


@law(Language, offers="steps")
def sweeps_specialise(trial: Trial) -> None:
    """`sweep` writes a specialisation and its cover."""
    harness, steps = _sample_steps(trial)  # A new space, because `serve` modifies it.
    if harness.problem.measure is None:
        raise NotClaimed("a sweep needs a measure: give a target")
    judge, child, children = harness.compile_space().judge, harness.space.candidate(), []
    for step in (steps[index] for index in sample_indices(len(steps), 100)):
        if harness.space.sweep(harness.create_candidate(step.parent), step.move, judge, child):
            children.append(words := harness.read_words(child.words))
            harness.require_correct_cover(
                words, harness.read_rows(child.cover), f"a sweep along move {step.move}"
            )
            harness.require_cover_subset(step.parent, words, f"a sweep along move {step.move}")
    require_enough(children, "a sweep that gives a child")


@law(Language, offers="ordered-moves")
def ordered_moves_reach_everything(trial: Trial) -> None:
    """Moves in non-decreasing order reach what any two moves reach, and have a finite rate."""
    harness = create_harness(trial)
    first_steps = list(iter_steps(harness, ROOT, _MAX_MOVE_COUNT))
    pairs = [
        (first, second)
        for first in first_steps[:_MAX_PARENT_COUNT]
        for second in iter_steps(harness, first.child, _MAX_MOVE_COUNT)
    ]
    reached = {first.child for first in first_steps} | {
        second.child for first, second in pairs if first.move <= second.move
    }
    for first, second in require_enough(
        [(first, second) for first, second in pairs if second.rows], "two steps in a row"
    ):
        rate = harness.space.log_exploration_rate(
            harness.create_candidate(first.child).words, first.move
        )
        require(
            0 <= rate + 1e-9 < np.inf,
            f"{harness.format_pattern(first.child)} has the log rate {rate}",
        )
        if second.child not in reached:
            raise AssertionError(
                f"moves {first.move} and {second.move} reach "
                f"{harness.format_pattern(second.child)}, and no two moves "
                "in order do"
            )


@law(Language, offers="editing")
def releases_generalise(trial: Trial) -> None:
    """`release` writes a more general pattern and its cover, until PAST_PARTS."""
    harness, patterns = get_parent_patterns(trial)
    child, released = harness.space.candidate(), []
    for words in patterns:
        parent, part = harness.create_candidate(words), 0
        while (move := harness.space.release(parent, part, child)) != PAST_PARTS:
            if move != NO_PART:
                released.append(generalised := harness.read_words(child.words))
                harness.require_correct_cover(
                    generalised, harness.read_rows(child.cover), f"releasing part {part}"
                )
                require(
                    generalised != words,
                    f"releasing part {part} leaves {harness.format_pattern(words)} as it is",
                )
                harness.require_cover_subset(generalised, words, f"putting part {part} back")
            part += 1
            require(
                part < _MAX_PARTS,
                f"{part} parts of {harness.format_pattern(words)} were released without PAST_PARTS",
            )
    require_enough(released, "a pattern with a part to release")


@law(Language, offers="editing")
def translations_keep_their_rows(trial: Trial) -> None:
    """A pattern found on some of the rows covers the same ones of those after `translate`."""
    harness = create_harness(trial)
    kept = np.flatnonzero(np.arange(harness.task.rows) % 3 != 1)
    subset_harness = Harness(harness.problem.with_task(harness.task.take(kept)))
    if not (steps := sample_steps(subset_harness)):
        raise UntestedError("it needs a step on two thirds of the rows")
    for step in steps:
        words = harness.read_words(
            harness.space.translate(np.array(step.child, np.int32), subset_harness.space)
        )
        differing_rows = (harness.get_covered_rows(words) & {*kept.tolist()}) ^ {
            int(kept[row]) for row in step.rows
        }
        if differing_rows:
            translation_text = (
                f"{subset_harness.format_pattern(step.child)} becomes "
                f"{harness.format_pattern(words)}"
            )
            raise AssertionError(
                f"{translation_text}, which differs in {harness.format_rows(differing_rows)}"
            )
