"""Pairs and groups of labels as patterns. Each covers its labels' rows in the user's table."""

from collections.abc import Sequence

import numpy as np

from patmine import Description, Patterns, Space, native
from patmine.jit import Cover, Float64Array, Int32Array, Int32Matrix, Int64Array, pack_bits
from patmine_debrouille.confusion import ConfusionMatrix, to_score
from patmine_debrouille.space import FuzzySpace


class LabelSetSpace(Space):
    """A pattern is a list of label indices."""

    concepts: FuzzySpace
    field: str

    @classmethod
    def create(cls, concepts: FuzzySpace, field: str, max_size: int) -> "LabelSetSpace":
        rows = len(concepts.confusion.label_by_row)
        return cls(rows=rows, width=1 + max_size, concepts=concepts, field=field)

    def cover(self, words: Int32Array, out: Cover) -> None:
        out[:] = pack_bits(np.isin(self.concepts.confusion.label_by_row, words[1 : words[0] + 1]))

    def describe(self, words: Int32Array) -> Description:
        names = [self.concepts.confusion.names[label] for label in words[1:].tolist()]
        return Description(" ~ ".join(names), {self.field: names})


def build_pair_patterns(concepts: FuzzySpace, pairs: Int32Matrix) -> Patterns:
    masses = np.zeros(len(pairs), np.int64)
    confusion = concepts.confusion
    _add_common_masses(confusion.starts, confusion.columns, confusion.degrees, pairs, masses)
    support = _count_rows_by_label(confusion)[pairs].sum(axis=1)
    space = LabelSetSpace.create(concepts, "pair", 2)
    words = np.insert(pairs, 0, 2, axis=1).ravel()
    return Patterns(space, words, 3 * np.arange(len(pairs)), support, to_score(masses))


def build_group_patterns(
    concepts: FuzzySpace, groups: Sequence[list[int]], scores: Float64Array
) -> Patterns:
    words = np.array([word for group in groups for word in (len(group), *group)], np.int32)
    starts = np.cumsum([0, *(len(group) + 1 for group in groups[:-1])])
    sizes = _count_rows_by_label(concepts.confusion)
    support = np.array([sizes[group].sum() for group in groups])
    space = LabelSetSpace.create(concepts, "labels", max(map(len, groups)))
    return Patterns(space, words, starts, support, scores)


def get_label_pairs(patterns: Patterns) -> Int32Matrix:
    return patterns.words.take(np.add.outer(patterns.starts, [1, 2]))


def get_concept_space(patterns: Patterns) -> FuzzySpace:
    assert isinstance(patterns.space, LabelSetSpace)
    return patterns.space.concepts


def _count_rows_by_label(confusion: ConfusionMatrix) -> Int64Array:
    return np.bincount(
        confusion.label_by_row[confusion.label_by_row >= 0], minlength=len(confusion.names)
    )


@native
def _add_common_masses(
    starts: Int64Array,
    columns: Int32Array,
    degrees: Int64Array,
    pairs: Int32Matrix,
    masses: Int64Array,
) -> None:
    for position in range(len(pairs)):
        first, second = pairs[position, 0], pairs[position, 1]
        cell, end = starts[second], starts[second + 1]
        for first_cell in range(starts[first], starts[first + 1]):
            while cell < end and columns[cell] < columns[first_cell]:
                cell += 1
            if cell < end and columns[cell] == columns[first_cell]:
                masses[position] += min(degrees[first_cell], degrees[cell])
