"""Lets a language in plain Python use any hashable object as a pattern."""

import functools
import math
from abc import abstractmethod
from collections.abc import Hashable, Iterable, Sized
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from patmine.common.errors import InputError
from patmine.data.dataset import ColumnType
from patmine.data.task import Task
from patmine.jit.bitset import get_word_count, pack_bits
from patmine.jit.random import Random, random_below
from patmine.jit.types import Cover, Int32Array, Int64Array
from patmine.patterns.compiled_space import evaluate
from patmine.patterns.evaluator import Judge
from patmine.patterns.language import Language
from patmine.patterns.return_checks import make_return_type_error
from patmine.patterns.space import Candidate, Description, Space

_COVER_CACHE_WORDS = 1 << 21  # A search requests the same covers repeatedly.
_CACHE_ENTRY_OVERHEAD_WORDS = 32


class ObjectSpace(Space):
    """Implement `root`, `refine`, `select` and `show`. Searches see each pattern as an ID."""

    task: Task
    options: Any
    """The `ObjectLanguage` that made this space."""
    offers: ClassVar[frozenset[str]] = frozenset({"steps"})

    def __init__(self, task: Task, options: Any = None) -> None:
        super().__init__(rows=task.rows, width=2, task=task, options=options)
        self._patterns: list[Any] = []
        self._pattern_ids: dict[Hashable, int] = {}
        self._children: dict[int, list[int]] = {}
        cache_size = _COVER_CACHE_WORDS // (get_word_count(task.rows) + _CACHE_ENTRY_OVERHEAD_WORDS)
        self._get_cached_cover = functools.lru_cache(cache_size)(self._compute_cover)

    def setup(self) -> None:
        """Precompute what the other methods need. An `ObjectLanguage` calls it once, first."""

    def column(self, name: str) -> NDArray[Any]:
        """Return the column `name` as floats, dates or objects; missing is NaN, NaT or None."""
        column = self.task.data[name]
        if column.offsets is not None:
            raise InputError(f"column {name!r} contains {column.type}, not one value in each row")
        if column.type == "nominal":
            codes = np.where(column.missing, -1, column.values)
            return np.array([*column.levels, None], object)[codes]
        cells = column.values.astype(float) if column.type == "numeric" else column.values.copy()
        cells[column.missing] = None
        return cells

    def columns(self, type: ColumnType) -> dict[str, NDArray[Any]]:
        """Return the values of each column of this `type`, by name. Targets are excluded."""
        return {
            column.name: self.column(column.name)
            for column in self.task.data.columns
            if column.type == type
        }

    @abstractmethod
    def root(self) -> Hashable:
        """Return the most general pattern."""

    @abstractmethod
    def refine(self, pattern: Any) -> Iterable[Hashable]:
        """Return the direct specialisations of `pattern`, in a deterministic order."""

    @abstractmethod
    def select(self, pattern: Any) -> ArrayLike:
        """Return a boolean mask of the rows of `self.task.data` that `pattern` covers."""

    def show(self, pattern: Any) -> str | Description:
        return str(pattern)

    def length(self, pattern: Any) -> int:
        """Return the length of `pattern`, which `constraints.max_length` limits."""
        return len(pattern) if isinstance(pattern, Sized) else 1

    def cover(self, words: Int32Array, out: Cover) -> None:
        out[:] = self._get_cached_cover(self._decode_id(words))

    def describe(self, words: Int32Array) -> Description:
        description = self.show(self._patterns[self._decode_id(words)])
        return Description(description) if isinstance(description, str) else description

    def export_patterns(self, words: Int32Array, starts: Int64Array) -> list[Hashable]:
        return [self._patterns[self._decode_id(words[start:])] for start in starts]

    def import_patterns(self, exported: list[Hashable]) -> tuple[Int32Array, Int64Array]:
        words = np.array([(1, self._intern_pattern(pattern)) for pattern in exported], np.int32)
        return words.ravel(), 2 * np.arange(len(exported))

    def moves(self, parent: Candidate) -> int:
        return len(self._get_child_ids(self._decode_id(parent.words)))

    def step(self, parent: Candidate, move: int, anchors: int, child: Candidate) -> bool:
        self._write_candidate(self._get_child_ids(self._decode_id(parent.words))[move], child)
        return True

    def sweep(self, parent: Candidate, move: int, judge: Judge, child: Candidate) -> bool:
        """Follow the best refinements for as long as they cover the parent's rows."""

        def compute_quality(pattern_id: int) -> float:
            self._write_candidate(pattern_id, child)
            return child.quality if evaluate(judge, child) else -math.inf

        self.step(parent, move, 0, child)
        while (child.cover == parent.cover).all():
            if not (children := self._get_child_ids(self._decode_id(child.words))):
                return False
            self._write_candidate(max(children, key=compute_quality), child)
        return True

    def leap(self, candidate: Candidate, first_move: int, jump: int, random: Random) -> int:
        pattern_id = self._decode_id(candidate.words)
        if not self._get_child_ids(pattern_id):
            return -1
        for _ in range(1 + random_below(random, jump)):
            if not (children := self._get_child_ids(pattern_id)):
                break
            pattern_id = children[random_below(random, len(children))]
        self._write_candidate(pattern_id, candidate)
        return 0

    def _compute_cover(self, pattern_id: int) -> Cover:
        returned = self.select(self._patterns[pattern_id])
        selected = np.asarray(returned)
        if selected.shape != (self.rows,) or selected.dtype != bool:
            raise make_return_type_error(self, "select", "one boolean for each row", returned)
        return pack_bits(selected)

    def _require_hashable(self, pattern: Hashable, method: str) -> Hashable:
        try:
            hash(pattern)
        except TypeError:
            raise make_return_type_error(
                self, method, "hashable patterns, such as tuples", pattern
            ) from None
        return pattern

    def _intern_pattern(self, pattern: Hashable) -> int:
        pattern_id = self._pattern_ids.setdefault(pattern, len(self._patterns))
        if pattern_id == len(self._patterns):
            self._patterns.append(pattern)
        return pattern_id

    def _decode_id(self, words: Int32Array) -> int:
        return (
            int(words[1])
            if words[0]
            else self._intern_pattern(self._require_hashable(self.root(), "root"))
        )

    def _write_candidate(self, pattern_id: int, candidate: Candidate) -> None:
        candidate.words[:] = 1, pattern_id
        self.cover(candidate.words, candidate.cover)

    def _get_child_ids(self, pattern_id: int) -> list[int]:
        if pattern_id not in self._children:
            max_length, refined = self.task.max_length, self.refine(self._patterns[pattern_id])
            if not isinstance(refined, Iterable):
                raise make_return_type_error(self, "refine", "an iterable of patterns", refined)
            self._children[pattern_id] = [
                self._intern_pattern(child)
                for child in dict.fromkeys(
                    self._require_hashable(pattern, "refine") for pattern in refined
                )
                if max_length is None or self.length(child) <= max_length
            ]
        return self._children[pattern_id]


class ObjectLanguage(Language):
    """A language in plain Python: set `space`, whose abilities it offers, and add any options."""

    space: ClassVar[type[ObjectSpace]]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if hasattr(cls, "space") and not isinstance(cls.offers, property):
            cls.offers = frozenset(cls.offers) | cls.space.offers

    def bind(self, task: Task) -> ObjectSpace:
        space = self.space(task, self)
        space.setup()
        return space
