"""A space and a measure bound to slots, for compiled searches and their policies."""

from collections.abc import Callable

from patmine.jit.bitset import count_bits_split
from patmine.jit.function import native
from patmine.jit.random import Random
from patmine.jit.struct import Struct
from patmine.jit.types import Cover, Int32Array
from patmine.patterns.evaluator import Judge, score_counts, score_cover
from patmine.patterns.space import Candidate, Space


@native
def evaluate(judge: Judge, candidate: Candidate) -> bool:
    """Set the class counts of `candidate`. If it is frequent, set its quality and return True."""
    positives, negatives = count_bits_split(candidate.cover, judge.all_positives)
    candidate.positives, candidate.negatives = positives, negatives
    if positives + negatives < judge.min_support:
        return False
    if len(judge.totals):
        candidate.quality = score_cover(judge, candidate.cover)
    else:
        candidate.quality = score_counts(judge, positives, negatives)
    if judge.is_revised:
        candidate.quality = judge.revise(candidate.words, candidate.quality)
    return True


class CompiledSpace(Struct):
    """The slots are the methods of `Space` with the same names."""

    cover: Callable[[Int32Array, Cover], None]
    moves: Callable[[Candidate], int]
    step: Callable[[Candidate, int, int, Candidate], bool]
    sweep: Callable[[Candidate, int, Judge, Candidate], bool]
    release: Callable[[Candidate, int, Candidate], int]
    leap: Callable[[Candidate, int, int, Random], int]
    log_exploration_rate: Callable[[Int32Array, int], float]
    skips_ahead: bool
    judge: Judge

    @classmethod
    def from_space(cls, space: Space, judge: Judge) -> "CompiledSpace":
        space.serve(judge)
        return cls(
            cover=space.cover,
            moves=space.moves,
            step=space.step,
            sweep=space.sweep,
            release=space.release,
            leap=space.leap,
            log_exploration_rate=space.log_exploration_rate,
            skips_ahead=space.skips_ahead,
            judge=judge,
        )
