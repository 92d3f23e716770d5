"""Coordinate ascent: each bound in turn moves to its best threshold, with the others fixed."""

from attrs import validators

from patmine import (
    ACCEPT,
    NO_PART,
    PAST_PARTS,
    REJECT,
    Candidate,
    Refinement,
    Rollout,
    component,
    evaluate,
    native,
    needing,
    option,
)
from patmine.jit import random_below
from patmine.patterns import CompiledSpace, copy_candidate
from patmine.search import RolloutState, append_to_rollout

_MAX_ROUNDS = 8


@component
class BestThreshold(Refinement):
    """A bound moves at once to the threshold with the highest quality."""

    name = "best-threshold"
    then: Refinement = option("generator", "The refinement for the patterns that this one skips.")

    @native
    def refine(self, lattice: CompiledSpace, parent: Candidate, move: int, child: Candidate) -> int:
        is_smaller = _try_sweep(lattice, parent, move, child) and (
            child.positives + child.negatives < parent.positives + parent.negatives
        )
        return ACCEPT if is_smaller else REJECT

    def completion(self) -> Refinement:
        return self.then


@native
def _try_sweep(space: CompiledSpace, parent: Candidate, move: int, child: Candidate) -> bool:
    return space.sweep(parent, move, space.judge, child) and evaluate(space.judge, child)


@native
def optimise_locally(
    space: CompiledSpace, best: Candidate, relaxed: Candidate, trial: Candidate
) -> None:
    """Re-optimise or remove each part of the evaluated pattern `best` until none improves it.

    `relaxed` and `trial` are scratch space.
    """
    for _ in range(_MAX_ROUNDS):
        previous_quality, part = best.quality, 0
        while True:
            move = space.release(best, part, relaxed)
            if move == PAST_PARTS:
                break
            part += 1
            if move == NO_PART or not evaluate(space.judge, relaxed):
                continue
            if relaxed.quality >= best.quality:
                copy_candidate(relaxed, best)
            if _try_sweep(space, relaxed, move, trial) and trial.quality > best.quality:
                copy_candidate(trial, best)
        if best.quality == previous_quality:
            break


@component
class Climb(Rollout):
    """Optimise every bound, apply the best of some random moves, and repeat while that improves.

    Its path is not a chain, since optimising a bound may generalise the pattern.
    """

    name = "climb"
    needs = needing("editing")
    breadth: int = option(
        256,
        "The maximum number of moves compared per step.",
        validators.ge(1),
        validators.le(2**31),
    )

    @native
    def roll(self, walk: RolloutState) -> None:
        space, current, best_trial = walk.lattice, walk.current, walk.best_trial
        while True:
            optimise_locally(space, current, best_trial, walk.trial)
            move_count = space.moves(current)
            if not (append_to_rollout(walk, 0) and move_count):
                return
            # Sampling few moves diversifies paths; consecutive moves share a pass over the rows.
            first_move = random_below(walk.random, move_count)
            trial_count = 1 + random_below(walk.random, min(move_count, self.breadth))
            copy_candidate(current, best_trial)
            for move in range(first_move, first_move + trial_count):
                if (
                    _try_sweep(space, current, move % move_count, walk.trial)
                    and walk.trial.quality > best_trial.quality
                ):
                    copy_candidate(walk.trial, best_trial)
            if best_trial.quality == current.quality:
                return
            copy_candidate(best_trial, current)
