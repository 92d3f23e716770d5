"""Partitions of the rows, refined one column at a time, in memory linear in the rows."""

from itertools import pairwise

import numpy as np

from patmine import Struct, native
from patmine.jit import Cover, Int32Array, Int32Matrix, get_bit_mask

_MIXED = -1


class Partitions(Struct):
    """Stripped partitions. Level `k` is the partition by the columns `path[:k]`.

    Classes in which `rhs_codes` is constant are omitted. Class `c` of level `k` is `rows[k,
    starts[k, c] : starts[k, c + 1]]`, in increasing order.
    """

    codes: Int32Matrix  # [columns, rows]
    rhs_codes: Int32Array  # [rows]
    path: Int32Array  # [columns + 1]
    valid_level: int  # the deepest level that is up to date
    rows: Int32Matrix  # [levels, rows]
    starts: Int32Matrix  # [levels, rows // 2 + 2]
    class_counts: Int32Array  # [levels]
    rows_read: int
    counts: Int32Array  # [codes] zero between calls
    first_rows: Int32Array  # [codes] _MIXED once two rows with the code differ in `rhs_codes`
    keys: Int32Array  # [rows] scratch
    used_codes: Int32Array  # [rows] scratch

    @classmethod
    def from_codes(cls, codes: Int32Matrix) -> "Partitions":
        """Return partitions whose right side is the row index, so only singletons are stripped."""
        width, row_count = codes.shape
        code_count = max(row_count, int(codes.max()) + 1)
        partitions = cls(
            codes=codes,
            rhs_codes=codes[0],
            path=np.zeros(width + 1, np.int32),
            rows=np.empty((width + 1, row_count), np.int32),  # committed only when written
            starts=np.zeros((width + 1, row_count // 2 + 2), np.int32),
            class_counts=np.zeros(width + 1, np.int32),
            counts=np.zeros(code_count, np.int32),
            first_rows=np.empty(code_count, np.int32),
            keys=np.empty(row_count, np.int32),
            used_codes=np.empty(row_count, np.int32),
        )
        partitions.rows[0], partitions.starts[0, 1] = np.arange(row_count), row_count
        partitions.set_rhs(partitions.rows[0])
        return partitions

    def set_rhs(self, rhs_codes: Int32Array) -> None:
        self.rhs_codes, self.valid_level = rhs_codes, 0
        self.class_counts[0] = (rhs_codes != rhs_codes[0]).any()

    def list_classes(self, level: int) -> list[list[int]]:
        starts = self.starts[level, : self.class_counts[level] + 1].tolist()
        return [self.rows[level, start:stop].tolist() for start, stop in pairwise(starts)]


@native
def refine_along_path(partitions: Partitions, path: Int32Array) -> None:
    """Update level `len(path)`, reusing the levels of the prefix shared with the last path."""
    level = 0
    while level < min(partitions.valid_level, len(path)) and partitions.path[level] == path[level]:
        level += 1
    while level < len(path):
        refine_level(partitions, level, path[level])
        level += 1


@native
def refine_level(partitions: Partitions, level: int, column: int) -> None:
    """Split the classes of `level` by `column`, and store them at `level + 1`."""
    codes, rhs_codes = partitions.codes[column], partitions.rhs_codes
    rows, starts = partitions.rows[level], partitions.starts[level]
    out, ends = partitions.rows[level + 1], partitions.starts[level + 1]
    counts, first_rows = partitions.counts, partitions.first_rows
    keys, used_codes = partitions.keys, partitions.used_codes
    size = starts[partitions.class_counts[level]]
    for index in range(size):  # A separate loop, so that the cache misses overlap.
        keys[index] = codes[np.uint32(rows[index])]
    output_size = class_count = 0
    for class_index in range(partitions.class_counts[level]):
        start, stop = starts[class_index], starts[class_index + 1]
        if stop - start == 2:
            if keys[start] == keys[start + 1]:
                out[output_size], out[output_size + 1] = rows[start], rows[start + 1]
                output_size += 2
                class_count += 1
                ends[class_count] = output_size
            continue
        code_count, previous_size = 0, output_size
        for index in range(np.uint32(start), np.uint32(stop)):
            key = np.uint32(keys[index])
            if not counts[key]:
                used_codes[code_count], first_rows[key] = key, rows[index]
                code_count += 1
            elif first_rows[key] != _MIXED and rhs_codes[first_rows[key]] != rhs_codes[rows[index]]:
                first_rows[key] = _MIXED
            counts[key] += 1
        for key in used_codes[:code_count]:
            if first_rows[key] == _MIXED:
                counts[key], output_size = output_size, output_size + counts[key]
                class_count += 1
                ends[class_count] = output_size
        if output_size > previous_size:
            for index in range(np.uint32(start), np.uint32(stop)):
                key = np.uint32(keys[index])
                if first_rows[key] == _MIXED:
                    out[np.uint32(counts[key])] = rows[index]
                    counts[key] += 1
        for key in used_codes[:code_count]:
            counts[key] = 0
    partitions.class_counts[level + 1], partitions.path[level] = class_count, column
    partitions.valid_level = level + 1
    partitions.rows_read += size


@native
def get_class_rows(partitions: Partitions, level: int, class_index: int) -> Int32Array:
    starts = partitions.starts[level]
    rows: Int32Array = partitions.rows[level]
    return rows[starts[class_index] : starts[class_index + 1]]


@native
def count_g3_violations(partitions: Partitions, level: int, witnesses: Int32Array) -> int:
    """Return g3 in rows: the fewest removals that make `rhs_codes` constant in each class.

    Unless `witnesses` is empty, `witnesses[row]` is set for each removed row to a retained row that
    conflicts with it.
    """
    rhs_codes, counts, violation_count = partitions.rhs_codes, partitions.counts, 0
    for class_index in range(partitions.class_counts[level]):
        rows = get_class_rows(partitions, level, class_index)
        for row in rows:
            counts[rhs_codes[row]] += 1
        max_count, majority_row = 0, rows[0]
        for row in rows:
            if counts[rhs_codes[row]] > max_count:
                max_count, majority_row = counts[rhs_codes[row]], row
            counts[rhs_codes[row]] = 0
        violation_count += len(rows) - max_count
        if len(witnesses):
            for row in rows:
                if rhs_codes[row] != rhs_codes[majority_row]:
                    witnesses[row] = majority_row
    return violation_count


@native
def mark_varying_columns(partitions: Partitions, rows: Int32Array, out: Cover) -> None:
    """Set in `out` the columns that vary over `rows`. Columns already set are skipped."""
    for column in range(len(partitions.codes)):
        if not out[column >> 6] & get_bit_mask(column):
            codes = partitions.codes[column]
            for row in rows[1:]:
                if codes[row] != codes[rows[0]]:
                    out[column >> 6] |= get_bit_mask(column)
                    break
