"""Descriptions that are lists of terms from a vocabulary, for a whole batch at once.

Writers turn them into text without building an object for each pattern.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.jit.function import native
from patmine.jit.types import Int32Array, Int64Array

_ByteArray = Annotated[NDArray[np.uint8], "uint8", 1]


@attrs.frozen(eq=False)
class Terms:
    """Pattern `i` has the `value` of each of `term_ids[offsets[i] : offsets[i + 1]]`."""

    offsets: Int64Array
    term_ids: Int32Array
    value: Callable[[int], Any]

    @classmethod
    def from_words(
        cls, words: Int32Array, starts: Int64Array, value: Callable[[int], Any]
    ) -> "Terms":
        """Return the terms of a space in which each word after the first is a term ID."""
        return cls.from_runs(words, starts + 1, words[starts], value)

    @classmethod
    def from_runs(
        cls,
        words: Int32Array,
        run_starts: Int64Array,
        sizes: Int32Array,
        value: Callable[[int], Any],
    ) -> "Terms":
        """Return terms in which pattern `i` has `sizes[i]` IDs, from `words[run_starts[i]]`."""
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        word_indices = np.repeat(run_starts - offsets[:-1], sizes) + np.arange(offsets[-1])
        return cls(offsets, words[word_indices], value)

    @classmethod
    def from_values(cls, values: NDArray[Any]) -> "Terms":
        """Return one term for each pattern: `values[i]` for pattern `i`."""
        distinct, term_indices = np.unique(values, return_inverse=True)
        offsets = np.arange(len(values) + 1)
        return cls(offsets, term_indices.astype(np.int32), distinct.tolist().__getitem__)

    def get_vocabulary(self) -> tuple[list[Any], Int32Array]:
        """Return the distinct values in use, and `term_ids` as indices into them."""
        is_used = np.zeros(self.term_ids.max(initial=0) + 1, bool)
        is_used[self.term_ids] = True
        indices = np.cumsum(is_used, dtype=np.int32) - np.int32(1)
        return list(map(self.value, is_used.nonzero()[0].tolist())), indices.take(self.term_ids)

    def iter_lists(self) -> Iterator[list[Any]]:
        values, indices = self.get_vocabulary()
        flat_values = list(map(values.__getitem__, indices.tolist()))
        return (flat_values[start:end] for start, end in itertools.pairwise(self.offsets.tolist()))


@attrs.frozen(eq=False)
class TermTemplate:
    """A template that joins each pattern's terms into one string."""

    terms: Terms
    prefix: str = ""
    separator: str = ""
    suffix: str = ""
    empty_text: str = ""
    """The whole text of a pattern that has no term."""
    format_term: Callable[[Any], str] = str

    def iter_texts(self) -> Iterator[str]:
        formatted_terms = attrs.evolve(
            self.terms, value=lambda term_id: self.format_term(self.terms.value(term_id))
        )
        for texts in formatted_terms.iter_lists():
            yield (
                self.prefix + self.separator.join(texts) + self.suffix if texts else self.empty_text
            )

    def with_escape(self, escape: Callable[[str], str]) -> "TermTemplate":
        """Return a copy that applies `escape`, which must map each character independently."""
        literals = (self.prefix, self.separator, self.suffix, self.empty_text)
        prefix, separator, suffix, empty_text = map(escape, literals)
        return TermTemplate(
            self.terms,
            prefix,
            separator,
            suffix,
            empty_text,
            lambda value: escape(self.format_term(value)),
        )


@attrs.frozen(eq=False)
class BatchDescription:
    """The descriptions of a batch, and its structured fields, each a list."""

    text: TermTemplate
    fields: Mapping[str, Terms]


def render_utf8(pattern_count: int, parts: Sequence[str | TermTemplate]) -> bytes:
    """Return the text of every part, for each of `pattern_count` patterns in turn, in UTF-8."""
    fragments: list[bytes] = []
    part_starts, offsets, term_indices, term_count = [], [], [], 0
    empty_terms = Terms(np.zeros(pattern_count + 1, np.int64), np.empty(0, np.int32), str)
    for part in parts:
        template = TermTemplate(empty_terms, empty_text=part) if isinstance(part, str) else part
        values, indices = template.terms.get_vocabulary()
        part_starts.append(len(fragments))
        fragments += (
            text.encode() for text in (template.prefix, template.suffix, template.empty_text)
        )
        fragments.append(template.separator.encode())
        fragments += (
            (template.format_term(value) + template.separator).encode() for value in values
        )
        offsets.append(template.terms.offsets + term_count)
        term_indices.append(indices)
        term_count += len(indices)
    fragment_offsets = np.cumsum([0, *map(len, fragments)])
    source = np.frombuffer(bytearray().join(fragments), np.uint8)
    layout = (
        np.array(part_starts, np.int64),
        np.concatenate(offsets),
        np.concatenate(term_indices),
    )
    text = np.empty(_join_fragments(*layout, fragment_offsets, source, source[:0]), np.uint8)
    return text[: _join_fragments(*layout, fragment_offsets, source, text)].tobytes()


@native
def _join_fragments(
    part_starts: Int64Array,
    offsets: Int64Array,
    term_indices: Int32Array,
    fragment_offsets: Int64Array,
    source: _ByteArray,
    out: _ByteArray,
) -> int:
    """Write the text to `out` and return its length; if `out` is empty, return the size needed.

    From its index in `part_starts` on, each part has these fragments in `source`: prefix, suffix,
    empty text, separator, then each term followed by the separator.
    """
    pattern_count, end, peak_length = len(offsets) // len(part_starts) - 1, 0, 0
    for pattern in range(pattern_count):
        for part, part_start in enumerate(part_starts):
            offset_index = part * (pattern_count + 1) + pattern
            if offsets[offset_index] == offsets[offset_index + 1]:
                end = _append_bytes(
                    source,
                    fragment_offsets[part_start + 2],
                    fragment_offsets[part_start + 3],
                    out,
                    end,
                )
                continue
            end = _append_bytes(
                source, fragment_offsets[part_start], fragment_offsets[part_start + 1], out, end
            )
            for term in range(offsets[offset_index], offsets[offset_index + 1]):
                fragment = part_start + 4 + term_indices[term]
                end = _append_bytes(
                    source, fragment_offsets[fragment], fragment_offsets[fragment + 1], out, end
                )
            peak_length = max(peak_length, end)
            end -= (
                fragment_offsets[part_start + 4] - fragment_offsets[part_start + 3]
            )  # Drop the last separator.
            end = _append_bytes(
                source, fragment_offsets[part_start + 1], fragment_offsets[part_start + 2], out, end
            )
    return end if len(out) else max(peak_length, end)


@native
def _append_bytes(source: _ByteArray, start: int, stop: int, out: _ByteArray, end: int) -> int:
    if len(out):
        for index in range(np.uint64(stop - start)):
            out[np.uint64(end) + index] = source[np.uint64(start) + index]
    return end + stop - start
