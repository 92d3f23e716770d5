"""The base class of enumeration trees, which are traversed depth first."""

from abc import ABC, abstractmethod
from typing import Literal

from patmine.jit.struct import Struct
from patmine.jit.types import BoolArray, Int32Array, Int64Array
from patmine.runtime.memory import MemoryGuard

PatternFamily = Literal["closed", "frequent", "maximal", "generators"]

NO_MORE_CHILDREN, CHILD_REJECTED, BUFFER_FULL = -1, -2, -3
"""Status codes that `Branching.descend` returns instead of a support."""


class Branching(Struct, ABC):
    """A tree that contains each pattern of a family once, with the path to the current node.

    The node at depth 0 is a virtual root and represents no pattern. `descend` and `write`
    may be `@native` or plain Python.
    """

    @property
    def has_independent_subtrees(self) -> bool:
        """True if skipping a subtree affects no other, so that workers can traverse them
        separately.
        """
        return False

    @abstractmethod
    def descend(self, depth: int) -> int:
        """Store the next child of the node at `depth` at `depth + 1`, and return its support.

        Return `NO_MORE_CHILDREN` after the last child, `CHILD_REJECTED` after a failed attempt, so
        that the budget is checked between attempts, and `BUFFER_FULL` to be called again after
        `grow`.
        """

    @abstractmethod
    def write(self, depth: int, words: Int32Array) -> bool:
        """Encode the node at `depth` into `words`. Return False if it is not to be reported."""

    def mark_first_occurrences(self, words: Int32Array, starts: Int64Array) -> BoolArray | None:
        """Return a mask of the patterns not seen before, or None if `write` does not deduplicate.

        The patterns at `words[starts]` were written by copies of this tree on other workers.
        """
        return None

    def grow(self, memory: MemoryGuard) -> None:
        """Enlarge the buffers after `descend` has returned `BUFFER_FULL`."""
        raise NotImplementedError
