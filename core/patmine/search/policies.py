"""The policies of a Monte Carlo tree search. Each abstract method is a slot of one engine."""

from abc import ABC, abstractmethod
from typing import ClassVar

from patmine.hooks.component import Component, component, option
from patmine.jit.function import native
from patmine.jit.random import Random
from patmine.jit.struct import Struct
from patmine.jit.types import BoolArray, Float64Array, Float64Matrix, Int32Array, Int32Matrix
from patmine.patterns.compiled_space import CompiledSpace, evaluate
from patmine.patterns.space import Candidate, copy_words

REJECT, ACCEPT, PASS_THROUGH = range(3)
"""Results of `Refinement.refine`. With `PASS_THROUGH`, the child is added and refined at once."""

VISITS, VALUE, MEAN, VARIANCE, LOG_RATE, QUALITY, FIRST_CELL = range(7)
"""The columns of a node's statistics. An update policy's custom columns start at `FIRST_CELL`."""


class Refinement(Component, ABC):
    """Derives a child from a pattern and one of its moves."""

    kind = "refinement"

    @abstractmethod
    def refine(self, lattice: CompiledSpace, parent: Candidate, move: int, child: Candidate) -> int:
        """Write `child` and `evaluate` it. Return `ACCEPT`, `PASS_THROUGH` or `REJECT`.

        An infrequent child is rejected.
        """

    def completion(self) -> "Refinement | None":
        """Return the operator that reaches the covers that this one skips, or None if none."""
        return None


class Duplicates(Component):
    """Decides how to handle a pattern that several paths reach."""

    kind = "duplicates"
    ordered: ClassVar[bool] = False
    """Take moves only in non-decreasing order."""
    unified: ClassVar[bool] = False
    """Give equal patterns one node with several parents."""

    @property
    def updates_ancestors(self) -> bool:
        """True if a reward is propagated to every ancestor, not only along the selected path."""
        return False


@component
class Expand(Component, ABC):
    """Decides when a node gets one more child, drawn at random from those that it lacks."""

    kind = "expand"
    refinement: Refinement = option("label", "How a child is derived.")
    duplicates: Duplicates = option("unify", "How repeated patterns are handled.")

    @abstractmethod
    def width(self, visits: float) -> float:
        """Return the maximum number of unexhausted children of a node with `visits` visits."""


class Select(Component, ABC):
    """Scores all children of a node at once; the search descends into the highest."""

    kind = "select"

    @abstractmethod
    def score(
        self,
        parent: Float64Array,
        visits: Float64Array,
        value: Float64Array,
        variance: Float64Array,
        log_rate: Float64Array,
        out: Float64Array,
    ) -> None:
        """Write the score of each child to `out`.

        `parent` contains the node's statistics; the other arrays have one entry for each child.
        Values lie in [0, 1], and `log_rate` is the logarithm of the normalised exploration rate.
        """


class RolloutState(Struct):
    """A rollout's path: the new node, then ever more specific patterns.

    `current` is its last pattern; `trial` and `best_trial` are a policy's scratch buffers.
    """

    lattice: CompiledSpace
    random: Random
    current: Candidate
    trial: Candidate
    best_trial: Candidate
    words: Int32Matrix  # (maximum length, space.width): the encoding of each pattern
    quality: Float64Array  # (maximum length,)
    length: int
    first_move: int
    ordered: bool


@native
def extend(state: RolloutState, jump: int) -> bool:
    """Append a pattern 1 to `jump` steps below the last one.

    Return False if the refinement fails or is infrequent, or if the path is full.
    """
    move = try_random_refinement(state, state.current, jump)
    return move >= 0 and append_to_rollout(state, move)


@native
def try_random_refinement(state: RolloutState, candidate: Candidate, jump: int) -> int:
    """Specialise `candidate` at random and evaluate it. Return the move, or -1 on failure."""
    move = state.lattice.leap(candidate, state.first_move, jump, state.random)
    return move if move >= 0 and evaluate(state.lattice.judge, candidate) else -1


@native
def append_to_rollout(state: RolloutState, move: int) -> bool:
    """Append `state.current`, which `move` produced. Return False if the path is full."""
    if state.length == len(state.quality):
        return False
    if state.ordered:
        state.first_move = move
    copy_words(state.current.words, state.words[state.length])
    state.quality[state.length] = state.current.quality
    state.length += 1
    return True


class Rollout(Component, ABC):
    """Draws a random path below a new node."""

    kind = "rollout"

    @abstractmethod
    def roll(self, walk: RolloutState) -> None:
        """Call `extend` on `walk` once for each pattern to add to the path."""


class Reward(Component, ABC):
    """Turns a path into one reward."""

    kind = "reward"

    @abstractmethod
    def reward(self, quality: Float64Array, chosen: BoolArray, random: Random) -> float:
        """Aggregate `quality` into one reward. `chosen` is all true: clear unused entries."""


class Memory(Component, ABC):
    """Chooses which patterns of a path may appear in the result."""

    kind = "memory"

    @abstractmethod
    def keep(self, quality: Float64Array, chosen: BoolArray) -> None:
        """Clear the entries of `chosen` to discard. On entry it marks those the reward used."""


class Update(Component, ABC):
    """Folds a reward into the value of the nodes above a rollout."""

    kind = "update"

    def cells(self) -> int:
        """Return the number of custom statistics columns in each node. They start at zero."""
        return 0

    @abstractmethod
    def update(self, statistics: Float64Matrix, nodes: Int32Array, reward: float) -> None:
        """Set `statistics[node, VALUE]`. The other columns already count this reward."""
