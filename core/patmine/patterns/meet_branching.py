"""The base of the trees that reach closed patterns through a space's meet."""

from collections.abc import Callable
from typing import Any

import numpy as np

from patmine.jit.bitset import get_word_count
from patmine.jit.types import Cover, Int32Array
from patmine.patterns.branching import Branching
from patmine.patterns.space import Space


class MeetBranching(Branching):
    """For a language that offers "closure". The slots are the methods of `Space`."""

    row_words: Callable[[int, Int32Array], bool]
    meet: Callable[[Int32Array, int, Int32Array], bool]
    cover: Callable[[Int32Array, Cover], None]
    partners: Callable[[Int32Array, Cover], None]
    is_listed: Callable[[Int32Array], bool]

    def __init__(self, space: Space, **fields: Any) -> None:
        super().__init__(
            row_words=space.row_words,
            meet=space.meet,
            cover=space.cover,
            partners=space.partners,
            is_listed=space.is_listed,
            **fields,
        )

    @staticmethod
    def has_empty_bottom(space: Space, out: Int32Array) -> bool:
        """Write the bottom pattern to `out`. Return True if it exists and covers no row.

        No meet reaches such a pattern, so the tree must add it separately.
        """
        if not space.bottom(out):
            return False
        space.cover(out, extent := np.zeros(get_word_count(space.rows), np.uint64))
        return not extent.any()
