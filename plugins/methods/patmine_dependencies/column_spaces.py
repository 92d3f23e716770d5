"""Sets of columns. In the two pattern structures, objects are columns and patterns relate rows."""

import numpy as np
from numpy.typing import NDArray

from patmine import Description, Space, native
from patmine.jit import (
    Bitset,
    Cover,
    CoverMatrix,
    Int32Array,
    copy_bitset,
    count_bits,
    get_bit_mask,
    get_word_count,
    is_bit_set,
    unpack_bits,
)
from patmine.patterns import copy_words
from patmine_dependencies.partitions import (
    Partitions,
    get_class_rows,
    mark_varying_columns,
    refine_along_path,
)
from patmine_dependencies.relation import Relation

MAX_ROWS_IN_BLOCKS = 1000
_MAX_ROWS_IN_TEXT = 30


class RelationSpace(Space):
    """A pattern is a set of attributes, and the space's rows are the attributes."""

    relation: Relation

    def __init__(self, relation: Relation, **fields: object) -> None:
        super().__init__(rows=relation.width, width=relation.width + 1, relation=relation, **fields)

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        for word in range(len(out)):
            out[word] = 0
        for column in words[1 : words[0] + 1]:
            out[column >> 6] |= get_bit_mask(column)

    def describe(self, words: Int32Array) -> Description:
        names = [self.relation.names[column] for column in words[1 : words[0] + 1]]
        return Description(f"{{{', '.join(names)}}}", {"intent": names})


class ColumnSpace(RelationSpace):
    """A partition or tolerance is encoded by its extent: all the columns that it refines."""

    partitions: Partitions
    is_tolerant: bool
    max_length: int
    varying_columns: Bitset
    varying_in_class: Cover

    def __init__(self, relation: Relation, *, is_tolerant: bool) -> None:
        varying_columns, varying_in_class = np.zeros((2, get_word_count(relation.width)), np.uint64)
        super().__init__(
            relation,
            partitions=Partitions.from_codes(relation.codes),
            is_tolerant=is_tolerant,
            max_length=relation.task.max_length or relation.width,
            varying_columns=varying_columns,
            varying_in_class=varying_in_class,
        )

    @native
    def row_words(self, row: int, out: Int32Array) -> bool:
        out[0], out[1] = 1, row
        _compute_closure(self, out)
        return True

    @native
    def meet(self, words: Int32Array, row: int, out: Int32Array) -> bool:
        copy_words(words, out)
        for column in words[1 : words[0] + 1]:
            if column == row:
                return True
        out[0] += 1
        out[out[0]] = row
        _compute_closure(self, out)
        return True

    @native
    def is_listed(self, words: Int32Array) -> bool:
        return bool(words[0] <= self.max_length)

    def bottom(self, out: Int32Array) -> bool:
        out[0] = 0
        _compute_closure(self, out)
        return bool(out[0] <= self.max_length)

    def members(self, covers: CoverMatrix) -> NDArray[np.bool_]:
        """Return, for each of `covers`, the rows that agree with another row on all its columns."""
        masks = np.zeros((len(covers), self.relation.rows), bool)
        for mask, columns in zip(masks, unpack_bits(covers, self.rows), strict=True):
            for block in self._list_classes(np.flatnonzero(columns).tolist()):
                mask[block] = True
        return masks

    def describe(self, words: Int32Array) -> Description:
        description, relation = super().describe(words), self.relation
        if relation.rows > MAX_ROWS_IN_BLOCKS:
            return description
        row_blocks = self._list_blocks(words[1 : words[0] + 1].tolist())
        blocks = sorted(list(map(relation.get_row_number, block)) for block in row_blocks)
        text = " ".join(f"{{{', '.join(map(str, block))}}}" for block in blocks)
        is_short = blocks and relation.rows <= _MAX_ROWS_IN_TEXT
        fields = {**description.fields, "blocks": blocks}
        return Description(f"{description.text}: {text}" if is_short else description.text, fields)

    def _list_classes(self, columns: list[int]) -> list[list[int]]:
        refine_along_path(self.partitions, np.array(columns, np.int32))
        return self.partitions.list_classes(len(columns))

    def _list_blocks(self, columns: list[int]) -> list[list[int]]:
        """Return the blocks of two or more rows that agree on `columns`.

        Under tolerance, rows that differ in exactly one column also form a block.
        """
        classes, codes = self._list_classes(columns), self.relation.codes
        near_duplicates = [
            group
            for column in (columns if self.is_tolerant else ())
            for group in self._list_classes(
                [other for other in range(self.rows) if other != column]
            )
            if np.ptp(codes[column, group])
        ]
        near_duplicate_rows = {row for group in near_duplicates for row in group}
        return near_duplicates + [
            rows
            for rows in classes
            if rows[0] not in near_duplicate_rows or np.ptp(codes[:, rows], 1).any()
        ]


@native
def _compute_closure(space: ColumnSpace, words: Int32Array) -> None:
    """Replace `words` by its closure: the columns that are constant in every class.

    Under tolerance, a class in which exactly one column varies is ignored.
    """
    partitions, varying_columns, varying_in_class, level = (
        space.partitions,
        space.varying_columns,
        space.varying_in_class,
        words[0],
    )
    refine_along_path(partitions, words[1 : level + 1])
    for word in range(len(varying_columns)):
        varying_columns[word] = 0
    for class_index in range(partitions.class_counts[level]):
        copy_bitset(varying_columns, varying_in_class)
        if space.is_tolerant:
            for word in range(len(varying_columns)):
                varying_in_class[word] = 0
        mark_varying_columns(
            partitions, get_class_rows(partitions, level, class_index), varying_in_class
        )
        if not space.is_tolerant or count_bits(varying_in_class) > 1:
            for word in range(len(varying_columns)):
                varying_columns[word] |= varying_in_class[word]
        if count_bits(varying_columns) + level == space.rows:
            break
    words[0] = 0
    for column in range(space.rows):
        if not is_bit_set(varying_columns, column):
            words[0] += 1
            words[words[0]] = column
