"""Path policies (definition 38). A path ends at a dead end or before an infrequent pattern."""

from attrs import validators

from patmine import Rollout, component, extend, native, option
from patmine.jit import random_below
from patmine.patterns import copy_candidate
from patmine.search import RolloutState, append_to_rollout, try_random_refinement

_MAX_JUMP = 2**31
_JUMP_LIMIT_VALIDATOR = validators.le(_MAX_JUMP)


@component
class Naive(Rollout):
    """A random number of direct refinements."""

    name = "naive"
    length: int = option(
        20, "The maximum refinements in a path.", validators.ge(0), _JUMP_LIMIT_VALIDATOR
    )

    @native
    def roll(self, walk: RolloutState) -> None:
        for _ in range(random_below(walk.random, self.length + 1)):
            if not extend(walk, 1):
                break


class DirectFreq(Rollout):
    """Direct refinements for as long as the pattern stays frequent."""

    name = "direct-freq"

    @native
    def roll(self, walk: RolloutState) -> None:
        while extend(walk, 1):
            pass


@component
class LargeFreq(Rollout):
    """Refinements while the pattern stays frequent; a bound jumps over several values at once."""

    name = "large-freq"
    jump: int = option(
        30, "The maximum values in one jump.", validators.ge(1), _JUMP_LIMIT_VALIDATOR
    )

    @native
    def roll(self, walk: RolloutState) -> None:
        while extend(walk, self.jump):
            pass


@component
class Tournament(Rollout):
    """Each step is the best of several jumps of any size. Not in the thesis.

    Each path draws a tournament size. Size 1 is a random walk, as in large-freq, which adds
    diversity. A large size is nearly greedy, which finds thresholds far below the tree's leaves.
    """

    name = "tournament"
    rivals: int = option(
        1024, "The maximum jumps compared per step.", validators.ge(1), _JUMP_LIMIT_VALIDATOR
    )

    @native
    def roll(self, walk: RolloutState) -> None:
        # Each doubling of the size is half as likely, so every size takes equal expected time.
        tournament_size = 1
        while 2 * tournament_size <= self.rivals and random_below(walk.random, 2):
            tournament_size *= 2
        while _run_tournament(walk, tournament_size):
            pass


@native
def _run_tournament(walk: RolloutState, tournament_size: int) -> bool:
    if tournament_size == 1:
        return extend(walk, _MAX_JUMP)
    best_move = -1
    for _ in range(tournament_size):
        copy_candidate(walk.current, walk.trial)
        move = try_random_refinement(walk, walk.trial, _MAX_JUMP)
        if move >= 0 and (best_move < 0 or walk.trial.quality > walk.best_trial.quality):
            copy_candidate(walk.trial, walk.best_trial)
            best_move = move
    if best_move < 0 or walk.best_trial.quality <= walk.current.quality:
        return False
    copy_candidate(walk.best_trial, walk.current)
    return append_to_rollout(walk, best_move)
