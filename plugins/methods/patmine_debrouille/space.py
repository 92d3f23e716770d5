"""Fuzzy concepts over the sparse rows of a confusion matrix.

The cells are numbered column by column, largest degree first. A cell's *code* is the number of the
last cell in its column with the same degree. A pattern lists increasing codes, one for each column
that it uses. So the lesser of two degrees is the larger code, and the rows that reach a degree hold
the cells from the column's start to its code.
"""

import numpy as np
from numpy.typing import NDArray

from patmine import Branching, Description, Space, native
from patmine.jit import (
    Cover,
    CoverMatrix,
    Float64Array,
    Int32Array,
    Int64Array,
    get_bit_mask,
    get_word_count,
    unpack_bits,
)
from patmine.patterns import PatternFamily
from patmine_debrouille.confusion import ConfusionMatrix, compute_min_mass, to_score
from patmine_debrouille.pair_concepts import PairConcepts

_MAX_SCANNED_CANDIDATES = 16  # Testing this few is cheaper than finding a rarer degree.


class FuzzySpace(Space):
    """The space of fuzzy concepts. Its rows are the labels."""

    confusion: ConfusionMatrix
    is_pairs_only: bool
    min_mass: int
    max_length: int
    row_starts: Int64Array  # [labels + 1] offsets into `row_codes` and `row_columns`
    row_codes: Int32Array  # [cells] in row order
    row_columns: Int32Array  # [cells] in row order
    column_starts: Int64Array  # [labels + 1] offsets into the three cell arrays
    cell_columns: Int32Array  # [cells] in column order, as are the next two
    cell_rows: Int32Array
    cell_degrees: Int64Array
    common_masses: Int64Array  # [labels] the mass shared with a pattern; zero between calls
    partner_rows: Cover

    @classmethod
    def create(
        cls,
        confusion: ConfusionMatrix,
        min_score: float,
        max_length: int | None,
        is_pairs_only: bool,
    ) -> "FuzzySpace":
        label_count = len(confusion.names)
        order = np.lexsort((-confusion.degrees, confusion.columns))
        columns, degrees = confusion.columns[order], confusion.degrees[order]
        last_cells = np.flatnonzero(np.diff(columns, append=-1) | np.diff(degrees, append=-1))
        codes = np.empty(len(order), np.int32)
        codes[order] = np.repeat(last_cells, np.diff(last_cells, prepend=-1))
        return cls(
            rows=label_count,
            width=1 + int(np.diff(confusion.starts).max()),
            confusion=confusion,
            is_pairs_only=is_pairs_only,
            min_mass=compute_min_mass(min_score),
            max_length=max_length or label_count,
            row_starts=confusion.starts,
            row_codes=codes,
            row_columns=confusion.columns,
            column_starts=np.searchsorted(columns, np.arange(label_count + 1)).astype(np.int64),
            cell_columns=columns,
            cell_rows=confusion.entry_rows[order].astype(np.int32),
            cell_degrees=degrees,
            common_masses=np.zeros(label_count, np.int64),
            partner_rows=np.zeros(get_word_count(label_count), np.uint64),
        )

    @native
    def row_words(self, row: int, out: Int32Array) -> bool:
        first, codes = self.row_starts[row], self.row_codes
        out[0] = self.row_starts[row + 1] - first
        for position in range(out[0]):
            out[1 + position] = codes[first + position]
        return bool(out[0] > 0 or self.min_mass == 0)

    @native
    def meet(self, words: Int32Array, row: int, out: Int32Array) -> bool:
        codes, columns, starts = self.row_codes, self.row_columns, self.column_starts
        cell, end = self.row_starts[row], self.row_starts[row + 1]
        length = 0
        for code in words[1 : words[0] + 1]:
            while cell < end and starts[columns[cell] + 1] <= code:
                cell += 1
            if cell < end and starts[columns[cell]] <= code:
                length += 1
                out[length] = max(code, codes[cell])
        out[0] = length
        return _compute_mass(self.cell_degrees, out) >= self.min_mass

    @native
    def cover(self, words: Int32Array, out: Cover) -> None:
        out[:] = 0
        if words[0] == 0:
            for row in range(self.rows):
                out[row >> 6] |= get_bit_mask(row)
            return
        column_starts, cell_columns = self.column_starts, self.cell_columns
        first, last = 0, len(cell_columns)
        for code in words[1 : words[0] + 1]:
            if code - column_starts[cell_columns[code]] < last - first:
                first, last = column_starts[cell_columns[code]], code
                if last - first < _MAX_SCANNED_CANDIDATES:
                    break
        for row in self.cell_rows[first : last + 1]:
            if _is_row_covered(self, words, row):
                out[row >> 6] |= get_bit_mask(row)

    @native
    def partners(self, words: Int32Array, rows: Cover) -> None:
        if self.min_mass == 0:
            return
        starts, cell_rows, cell_degrees = self.column_starts, self.cell_rows, self.cell_degrees
        common_masses, partner_rows, min_mass = self.common_masses, self.partner_rows, self.min_mass
        for code in words[1 : words[0] + 1]:
            column = self.cell_columns[code]
            for cell in range(starts[column], starts[column + 1]):
                row = cell_rows[cell]
                common_masses[row] += cell_degrees[max(cell, code)]
                if common_masses[row] >= min_mass:
                    partner_rows[row >> 6] |= get_bit_mask(row)
        for code in words[1 : words[0] + 1]:
            column = self.cell_columns[code]
            for cell in range(starts[column], starts[column + 1]):
                common_masses[cell_rows[cell]] = 0
        for word in range(len(rows)):
            rows[word] &= partner_rows[word]
            partner_rows[word] = 0

    @native
    def is_listed(self, words: Int32Array) -> bool:
        return bool(words[0] <= self.max_length)

    def branching(self, family: PatternFamily) -> Branching | None:
        return PairConcepts.create(self) if self.is_pairs_only and family == "closed" else None

    def qualities(self, words: Int32Array, starts: Int64Array) -> Float64Array:
        masses = np.zeros(len(starts), np.int64)
        _write_masses(self.cell_degrees, words, starts, masses)
        return to_score(masses)

    def describe(self, words: Int32Array) -> Description:
        extent = np.empty(get_word_count(self.rows), np.uint64)
        self.cover(words, extent)
        names, codes = self.confusion.names, words[1:]
        labels = [names[row] for row in np.flatnonzero(unpack_bits(extent, self.rows)).tolist()]
        shares = zip(
            self.cell_columns[codes].tolist(),
            to_score(self.cell_degrees[codes]).tolist(),
            strict=True,
        )
        fields = {"labels": labels, "shares": {names[column]: share for column, share in shares}}
        return Description(" ~ ".join(labels), fields)

    def members(self, covers: CoverMatrix) -> NDArray[np.bool_]:
        return np.pad(unpack_bits(covers, self.rows), ((0, 0), (0, 1)))[
            :, self.confusion.label_by_row
        ]


@native
def _is_row_covered(space: FuzzySpace, words: Int32Array, row: int) -> bool:
    codes, columns, starts = space.row_codes, space.row_columns, space.column_starts
    cell, end = space.row_starts[row], space.row_starts[row + 1]
    for code in words[1 : words[0] + 1]:
        while cell < end and starts[columns[cell] + 1] <= code:
            cell += 1
        if cell == end or codes[cell] > code:
            return False
    return True


@native
def _write_masses(
    cell_degrees: Int64Array, words: Int32Array, starts: Int64Array, masses: Int64Array
) -> None:
    for position, start in enumerate(starts):
        masses[position] = _compute_mass(cell_degrees, words[start:])


@native
def _compute_mass(cell_degrees: Int64Array, words: Int32Array) -> int:
    mass = 0
    for code in words[1 : words[0] + 1]:
        mass += cell_degrees[code]
    return mass
