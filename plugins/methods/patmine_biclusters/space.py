"""Boxes in an array: one set of labels on each axis.

The labels of all axes are numbered consecutively. A box's words are their count, its minimum and
maximum rank (0 if it shows no range), then its labels in increasing order.
"""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Terms, WordedSpace, native
from patmine.data import Level
from patmine.jit import (
    Cover,
    Float64Array,
    Int32Array,
    Int32Matrix,
    Int64Array,
    Int64Matrix,
    get_bit_mask,
)
from patmine.patterns import BatchDescription, TermTemplate

LOW, HIGH, LABELS = 1, 2, 3
_MAX_SHOWN_LABELS = 12
_NEXT, _FIRST, _MORE, _END = range(4)  # The forms of a term in a description.


@attrs.frozen(eq=False)
class Axis:
    name: str
    labels: Sequence[Level]


class BoxSpace(WordedSpace):
    """`ranks` is the array: 0 where a cell is missing, else 1 + its position in `values`.

    A relation has no `values`, and rank 1 wherever it holds.
    """

    first_labels: Int64Array  # [axis + 1]: offsets into the labels
    tuples: Int32Matrix  # [row, axis]: the labels of a long table; empty for a matrix

    def __init__(
        self,
        axes: Sequence[Axis],
        ranks: NDArray[np.int32],
        values: NDArray[Any] | None,
        *,
        is_scored: bool,
        positions: Int32Matrix | None = None,
    ) -> None:
        first_labels = np.cumsum([0, *ranks.shape])
        tuples = np.empty((0, len(axes))) if positions is None else positions + first_labels[:-1]
        super().__init__(
            rows=len(ranks if positions is None else positions),
            width=LABELS + first_labels[-1],
            first_labels=first_labels,
            tuples=np.ascontiguousarray(tuples, np.int32),
        )
        self.axes, self.ranks, self.values, self._is_scored = axes, ranks, values, is_scored
        self._labels = [label for axis in axes for label in axis.labels]

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        out[:] = 0
        labels, tuples = words[LABELS : words[0] + 1], self.tuples
        for label in labels:
            if len(tuples) == 0 and label < self.rows:
                out[label >> 6] |= get_bit_mask(label)
        for row in range(len(tuples)):
            is_inside = True
            for label in tuples[row]:
                index = np.searchsorted(labels, label)
                is_inside &= index < len(labels) and labels[index] == label
            out[row >> 6] |= get_bit_mask(row) * np.uint64(is_inside)

    def qualities(self, words: Int32Array, starts: Int64Array) -> Float64Array | None:
        if not self._is_scored:
            return None
        return np.asarray(
            np.diff(self._compute_bounds(words, starts)).prod(axis=1, dtype=np.float64)
        )

    has_ranges = False
    """Set by a search whose boxes have a range, so that an empty result has that column."""

    def wording(self, words: Int32Array, starts: Int64Array) -> BatchDescription:
        bounds, fields = self._compute_bounds(words, starts), {}
        for index, axis in enumerate(self.axes):
            offsets = np.concatenate([[0], np.cumsum(bounds[:, index + 1] - bounds[:, index])])
            term_ids = np.empty(offsets[-1], np.int32)
            _gather_labels(words, bounds[:, index].copy(), offsets, term_ids)
            fields[axis.name] = Terms(offsets, term_ids, self._labels.__getitem__)
        range_ranks = np.column_stack([words[starts + LOW], words[starts + HIGH]])
        if range_ranks.any() or self.has_ranges:
            fields["range"] = Terms(
                2 * np.arange(len(starts) + 1), range_ranks.ravel(), self._get_value
            )
        offsets = np.zeros(len(starts) + 1, np.int64)
        term_ids = np.empty(len(starts) * (len(self.axes) * _MAX_SHOWN_LABELS + 2), np.int32)
        _list_terms(words, bounds, offsets, term_ids)
        text = Terms(offsets, term_ids[: offsets[-1]], self._format_term)
        return BatchDescription(
            TermTemplate(text, suffix="]" if range_ranks.any() else "}"), fields
        )

    def _compute_bounds(self, words: Int32Array, starts: Int64Array) -> Int64Matrix:
        """Return the [box, axis + 1] offsets in `words` of each axis's labels."""
        bounds = np.empty((len(starts), len(self.first_labels)), np.int64)
        _find_bounds(words, starts, self.first_labels, bounds)
        return bounds

    def _get_value(self, rank: int) -> Any:
        assert self.values is not None
        return self.values[rank - 1].item()

    def _format_term(self, term: int) -> str:
        number, form = divmod(term, 4)
        if form == _END:
            rank, is_high = divmod(number, 2)
            return (", " if is_high else "} in [") + repr(self._get_value(rank)).removesuffix(".0")
        if form == _MORE:
            return f" and {number:,} more"
        opening = "{" if number < self.first_labels[1] else "} x {"
        return f"{opening if form == _FIRST else ', '}{self._labels[number]}"


@native
def _find_bounds(
    words: Int32Array, starts: Int64Array, first_labels: Int64Array, bounds: Int64Matrix
) -> None:
    for box, start in enumerate(starts):
        labels = words[start + LABELS : start + words[start] + 1]
        for axis, first in enumerate(first_labels):
            bounds[box, axis] = start + LABELS + np.searchsorted(labels, first)


@native
def _gather_labels(
    words: Int32Array, sources: Int64Array, offsets: Int64Array, term_ids: Int32Array
) -> None:
    for box, source in enumerate(sources):
        for step in range(offsets[box + 1] - offsets[box]):
            term_ids[offsets[box] + step] = words[source + step]


@native
def _list_terms(
    words: Int32Array, bounds: Int64Matrix, offsets: Int64Array, term_ids: Int32Array
) -> None:
    """Write the term ids: 4 times a label, a count or an end of the range, plus its form."""
    end = 0
    for box in range(len(bounds)):
        for axis in range(bounds.shape[1] - 1):
            first, size = bounds[box, axis], bounds[box, axis + 1] - bounds[box, axis]
            shown_count = size if size <= _MAX_SHOWN_LABELS else _MAX_SHOWN_LABELS // 2
            for step in range(shown_count):
                term_ids[end] = 4 * words[first + step] + (_NEXT if step else _FIRST)
                end += 1
            if shown_count < size:
                term_ids[end] = 4 * (size - shown_count) + _MORE
                end += 1
        start = bounds[box, 0] - LABELS
        if words[start + LOW]:
            term_ids[end] = 8 * words[start + LOW] + _END
            term_ids[end + 1] = 8 * words[start + HIGH] + 4 + _END
            end += 2
        offsets[box + 1] = end
