"""A language's patterns on one dataset, and their integer encoding."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.jit.bitset import copy_bitset, get_word_count, unpack_bits
from patmine.jit.function import native
from patmine.jit.random import Random
from patmine.jit.struct import Struct
from patmine.jit.types import Cover, CoverMatrix, Float64Array, Int32Array, Int64Array
from patmine.patterns.branching import Branching, PatternFamily
from patmine.patterns.descriptions import BatchDescription
from patmine.patterns.evaluator import Judge

NO_PART, PAST_PARTS = -1, -2


class Candidate(Struct):
    """A pattern under evaluation. `words[0]` is the number of further words in its encoding."""

    words: Int32Array  # (space.width,)
    cover: Cover  # (get_word_count(space.rows),)
    positives: int
    negatives: int
    quality: float


@native
def copy_words(source: Int32Array, target: Int32Array) -> None:
    for index in range(source[0] + 1):
        target[index] = source[index]


@native
def copy_candidate(source: Candidate, target: Candidate) -> None:
    copy_words(source.words, target.words)
    copy_bitset(source.cover, target.cover)
    target.positives, target.negatives = source.positives, source.negatives
    target.quality = source.quality


@attrs.frozen
class Description:
    """The text of a pattern, and its structured fields in the result."""

    text: str
    fields: Mapping[str, Any] = attrs.field(factory=dict)


class BaseSpace(Struct, ABC):
    """The methods that every space has: covering, describing and serializing patterns."""

    rows: int
    width: int

    def candidate(self) -> Candidate:
        """Return a new candidate whose words encode the most general pattern."""
        cover = np.zeros(get_word_count(self.rows), np.uint64)
        return Candidate(words=np.zeros(self.width, np.int32), cover=cover)

    @abstractmethod
    def cover(self, words: Int32Array, out: Cover) -> None:
        """Write the rows that the pattern `words` covers to `out`."""

    @abstractmethod
    def describe(self, words: Int32Array) -> Description:
        """Return the text and the structured fields of the pattern `words`."""

    def members(self, covers: CoverMatrix) -> NDArray[np.bool_]:
        """Return a (covers, task rows) mask. Override it if the space has different rows."""
        return unpack_bits(covers, self.rows)

    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription | None:
        """Describe the patterns at `words[starts]` in one batch, or return None if unsupported."""
        return None

    def export_patterns(self, words: Int32Array, starts: Int64Array) -> Any:
        """Serialize the patterns at `words[starts]` for `import_patterns` on another copy."""
        return words, starts

    def import_patterns(self, exported: Any) -> tuple[Int32Array, Int64Array]:
        """Return the words and start offsets, in this space, of the patterns in `exported`."""
        words, starts = exported
        return words, starts


class StepsMixin(BaseSpace):
    """Top-down refinement. The ability "steps" requires `moves`, `step` and `leap`."""

    skips_ahead: bool
    """True if `step` uses its `anchors` argument."""

    def moves(self, parent: Candidate) -> int:
        """Return the number of moves that may specialise `parent`."""
        raise NotImplementedError

    def step(self, parent: Candidate, move: int, anchors: int, child: Candidate) -> bool:
        """Write the minimal specialisation of `parent` along `move` to `child`, with its cover.

        Return False if there is none. If `anchors` is above 0, a space that `skips_ahead` moves a
        bound until it excludes a row and equals the value of a covered row with an index below
        `anchors`. No child with its parent's cover is then needed to reach the others.
        """
        raise NotImplementedError

    def leap(self, candidate: Candidate, first_move: int, jump: int, random: Random) -> int:
        """Specialise `candidate` in place by 1 to `jump` steps along a random move.

        Return the move, which is at least `first_move`, or -1 if there is no specialisation.
        """
        raise NotImplementedError

    def serve(self, judge: Judge) -> None:
        """Prepare the state that `sweep` needs for `judge`."""

    def sweep(self, parent: Candidate, move: int, judge: Judge, child: Candidate) -> bool:
        """Write the highest-quality specialisation of `parent` along `move` to `child`.

        A bound may move any distance. Return False if there is no specialisation.
        """
        return self.step(parent, move, 0, child)

    def log_exploration_rate(self, words: Int32Array, move: int) -> float:
        """Return ln(all specialisations of `words` / those that use no move before `move`).

        The ability "ordered-moves" requires it: every pattern is reached by moves in non-decreasing
        order.
        """
        raise NotImplementedError


class EditingMixin(BaseSpace):
    """Local edits. The ability "editing" requires `release`, `translate` and `log_size`."""

    def release(self, parent: Candidate, part: int, child: Candidate) -> int:
        """Write `parent` without the part at index `part`, such as a bound, to `child`.

        Write its words and its cover. Return the move that sets that part, `NO_PART` if no part has
        this index, or `PAST_PARTS` if none has a higher index either.
        """
        raise NotImplementedError

    def translate(self, words: Int32Array, source: "Space") -> Int32Array:
        """Re-encode `words` from `source`, a space of the same language on a subset of the rows."""
        raise NotImplementedError

    def get_structure_key(self, words: Int32Array) -> Hashable:
        """Return a key that is equal for patterns that differ only in their thresholds."""
        return words.tobytes()

    def log_size(self) -> float:
        """Return the natural logarithm of an upper bound on the number of patterns."""
        raise NotImplementedError

    def get_code_length(self, words: Int32Array) -> float:
        """Return the length, in nats, of the pattern `words` in a prefix code for the language.

        A test multiplies the pattern's p-value by exp(length), so a code that is shorter for simple
        patterns gives them more power. exp(-length) must sum to at most 1 over all covers.
        """
        return self.log_size()


class ClosureMixin(BaseSpace):
    """Enumeration. The ability "closure" requires `row_words` and `meet`."""

    def row_words(self, row: int, out: Int32Array) -> bool:
        """Write the most specific pattern that covers `row` to `out`. Return False to prune it."""
        raise NotImplementedError

    def meet(self, words: Int32Array, row: int, out: Int32Array) -> bool:
        """Write the most specific generalisation of `words` that also covers `row` to `out`.

        Return False to prune it. The criterion must be anti-monotone: it must also fail for every
        more general pattern.
        """
        raise NotImplementedError

    @native
    def partners(self, words: Int32Array, rows: Cover) -> None:
        """Clear from `rows` each row whose `meet` with `words` is certain to be pruned."""

    @native
    def is_listed(self, words: Int32Array) -> bool:
        """Return False to omit the closed pattern `words`, but not its descendants."""
        return True

    def bottom(self, out: Int32Array) -> bool:
        """Write the bottom pattern, which may cover no row, to `out`. Return False if none."""
        return False

    def qualities(self, words: Int32Array, starts: Int64Array) -> Float64Array | None:
        """Return the language's score of each pattern at `words[starts]`, or None."""
        return None

    def branching(self, family: PatternFamily) -> Branching | None:
        """Return a specialised tree for `family`, or None. For "closed", it replaces `meet`."""
        return None


class Space(StepsMixin, EditingMixin, ClosureMixin):
    """A language's patterns on one dataset. Each method may be `@native` or plain Python.

    A pattern is encoded in at most `width` integers, equal patterns in equal integers; the single
    word 0 is the most general pattern. `ObjectSpace` hides this encoding.

    A subclass implements `cover` and `describe`, and the methods of each ability that it offers.
    """


class WordedSpace(Space):
    """A space that describes patterns in batches, which makes long outputs fast."""

    @abstractmethod
    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription: ...

    def describe(self, words: Int32Array) -> Description:
        return next(iter_descriptions(self.wording(words, np.zeros(1, np.int64))))


def iter_descriptions(batch_description: BatchDescription) -> Iterator[Description]:
    lists = (terms.iter_lists() for terms in batch_description.fields.values())
    for text, *values in zip(batch_description.text.iter_texts(), *lists, strict=True):
        yield Description(text, dict(zip(batch_description.fields, values, strict=True)))
