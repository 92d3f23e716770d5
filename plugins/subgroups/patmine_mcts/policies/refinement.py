"""Refinement operators (section 4.4.2.1)."""

from patmine import ACCEPT, PASS_THROUGH, REJECT, Candidate, Refinement, evaluate, native
from patmine.patterns import CompiledSpace


class Direct(Refinement):
    """The minimal change: one more item or value, or a bound moved to the column's next value."""

    name = "direct"

    @native
    def refine(self, lattice: CompiledSpace, parent: Candidate, move: int, child: Candidate) -> int:
        is_frequent = lattice.step(parent, move, 0, child) and evaluate(lattice.judge, child)
        return ACCEPT if is_frequent else REJECT


@native
def _refine_to_smaller_cover(
    lattice: CompiledSpace, parent: Candidate, move: int, anchor_count: int, child: Candidate
) -> int:
    if not (lattice.step(parent, move, anchor_count, child) and evaluate(lattice.judge, child)):
        return REJECT
    if child.positives + child.negatives < parent.positives + parent.negatives:
        return ACCEPT
    return REJECT if lattice.skips_ahead else PASS_THROUGH


class Generator(Refinement):
    """Refine until the cover changes: a bound moves to the next value of a covered row."""

    name = "generator"

    @native
    def refine(self, lattice: CompiledSpace, parent: Candidate, move: int, child: Candidate) -> int:
        row_count = lattice.judge.all_positives + lattice.judge.all_negatives
        return _refine_to_smaller_cover(lattice, parent, move, row_count, child)


class Label(Refinement):
    """Refine until the cover changes: a bound moves to the next value of a covered positive.

    A measure that is not discriminant can reward either class, so any covered row then counts.
    """

    name = "label"

    @native
    def refine(self, lattice: CompiledSpace, parent: Candidate, move: int, child: Candidate) -> int:
        judge = lattice.judge
        if not judge.discriminant:
            return _refine_to_smaller_cover(
                lattice, parent, move, judge.all_positives + judge.all_negatives, child
            )
        status = _refine_to_smaller_cover(lattice, parent, move, judge.all_positives, child)
        return status if child.positives else REJECT

    def completion(self) -> Refinement:
        # The best subgroup may need the negatives on its border to reach the minimum support.
        return Generator()
