"""Lets a language in plain Python offer a closure."""

import functools
from abc import abstractmethod
from collections.abc import Hashable, Iterable
from typing import Any

from numpy.typing import ArrayLike

from patmine.jit.types import Int32Array
from patmine.patterns.object_space import ObjectSpace


class MeetSpace(ObjectSpace):
    """A pattern structure over hashable objects. Implement `pattern_of` and `common`."""

    offers = frozenset({"closure"})

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "refine" in vars(cls):
            cls.offers = cls.offers | ObjectSpace.offers

    @abstractmethod
    def pattern_of(self, row: int) -> Hashable:
        """Return the most specific pattern that covers `row` of `self.task.data`."""

    @abstractmethod
    def common(self, first: Any, second: Any) -> Hashable:
        """Return the most specific common generalisation of `first` and `second`."""

    def admits(self, pattern: Any) -> bool:
        """Return False to prune `pattern`. It must then be False for all its generalisations."""
        return True

    def impossible(self) -> Hashable | None:
        """Return the bottom (most specific) pattern, or None if the language has none."""
        return None

    def root(self) -> Hashable:
        return self._require_hashable(functools.reduce(self.common, self._row_patterns), "common")

    def refine(self, pattern: Any) -> Iterable[Hashable]:
        raise NotImplementedError

    def select(self, pattern: Any) -> ArrayLike:
        return [
            bool(self.common(pattern, row_pattern) == pattern) for row_pattern in self._row_patterns
        ]

    def row_words(self, row: int, out: Int32Array) -> bool:
        return self._encode(self._row_patterns[row], out)

    def meet(self, words: Int32Array, row: int, out: Int32Array) -> bool:
        pattern = self._patterns[self._decode_id(words)]
        common = self.common(pattern, self._row_patterns[row])
        return self._encode(self._require_hashable(common, "common"), out)

    def bottom(self, out: Int32Array) -> bool:
        pattern = self.impossible()
        return pattern is not None and self._encode(
            self._require_hashable(pattern, "impossible"), out
        )

    def is_listed(self, words: Int32Array) -> bool:
        max_length = self.task.max_length
        return (
            max_length is None or self.length(self._patterns[self._decode_id(words)]) <= max_length
        )

    @functools.cached_property
    def _row_patterns(self) -> list[Hashable]:
        return [
            self._require_hashable(self.pattern_of(row), "pattern_of") for row in range(self.rows)
        ]

    def _encode(self, pattern: Hashable, out: Int32Array) -> bool:
        if not self.admits(pattern):
            return False
        out[:2] = 1, self._intern_pattern(pattern)
        return True
