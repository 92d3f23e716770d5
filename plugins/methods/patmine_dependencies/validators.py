"""Validators, which test one dependency on the rows and report the rows that violate it."""

from abc import ABC, abstractmethod

import numpy as np

from patmine import Struct, native
from patmine.jit import (
    BitsetMatrix,
    Cover,
    Int32Array,
    Int32Matrix,
    get_bit_mask,
    get_word_count,
    is_bit_set,
)
from patmine_dependencies.partitions import (
    Partitions,
    count_g3_violations,
    get_class_rows,
    refine_along_path,
    refine_level,
)
from patmine_dependencies.relation import Relation

MAX_DIFFERENCES = 64
NO_ROW = -1

_MAX_SPLITS_PER_ATTRIBUTE = 32


class ValidationResult(Struct):
    """The outcome of one validation.

    A difference set is a set of attributes that every valid left side intersects. It includes the
    right side, which for a key is the attribute index `relation.width`.
    """

    differences: BitsetMatrix  # [MAX_DIFFERENCES, words]
    difference_count: int  # 0 if the dependency holds
    violation_count: int  # g3 in rows, if the dependency holds
    rows_read: int

    @classmethod
    def from_relation(cls, relation: Relation) -> "ValidationResult":
        word_count = get_word_count(relation.width + 1)
        return cls(differences=np.zeros((MAX_DIFFERENCES, word_count), np.uint64))


class Validator(Struct, ABC):
    codes: Int32Matrix  # [attributes, rows], as are `low` and `high`
    low: Int32Matrix
    high: Int32Matrix
    rhs: int

    @abstractmethod
    def set_rhs(self, rhs: int) -> None: ...

    @abstractmethod
    def validate(self, lhs: Int32Array, validation: ValidationResult) -> None: ...

    @abstractmethod
    def find_witnesses(self, lhs: Int32Array) -> Int32Array:
        """Return a conflicting row for each row that violates `lhs` -> `rhs`, otherwise NO_ROW."""


def create_validator(
    relation: Relation, max_violations: int = 0, row_ids: Int32Array | None = None
) -> Validator:
    if relation.is_equality:
        return PartitionValidator(relation, max_violations, row_ids)
    return RangeValidator(relation)


class PartitionValidator(Validator):
    """Validates under equality. A key must distinguish the rows whose `row_ids` differ."""

    partitions: Partitions
    max_violations: int
    columns_by_cardinality: Int32Array  # [columns] in increasing order of cardinality

    def __init__(self, relation: Relation, max_violations: int, row_ids: Int32Array | None) -> None:
        codes = relation.codes
        super().__init__(
            codes=codes,
            low=codes,
            high=codes,
            partitions=Partitions.from_codes(codes),
            max_violations=max_violations,
            columns_by_cardinality=np.argsort(codes.max(axis=1), kind="stable").astype(np.int32),
        )
        self._row_ids = self.partitions.rhs_codes if row_ids is None else row_ids

    def set_rhs(self, rhs: int) -> None:
        self.rhs = rhs
        self.partitions.set_rhs(self.codes[rhs] if rhs < len(self.codes) else self._row_ids)

    @native
    def validate(self, lhs: Int32Array, validation: ValidationResult) -> None:
        partitions, level = self.partitions, len(lhs)
        refine_along_path(partitions, lhs)
        validation.difference_count = validation.violation_count = 0
        if self.max_violations:
            validation.violation_count = count_g3_violations(partitions, level, lhs[:0])
            if validation.violation_count > self.max_violations:
                _maximize_invalid_lhs(self, lhs, validation)
        elif partitions.class_counts[level]:
            _sample_differences(self, level, validation)
        validation.rows_read, partitions.rows_read = partitions.rows_read, 0

    def find_witnesses(self, lhs: Int32Array) -> Int32Array:
        witness_rows = np.full(self.codes.shape[1], NO_ROW, np.int32)
        refine_along_path(self.partitions, lhs)
        count_g3_violations(self.partitions, len(lhs), witness_rows)
        return witness_rows


@native
def _write_difference_set(
    codes: Int32Matrix,
    low: Int32Matrix,
    high: Int32Matrix,
    row: int,
    other_row: int,
    rhs: int,
    out: Cover,
) -> None:
    for word in range(len(out)):
        out[word] = 0
    out[rhs >> 6] = get_bit_mask(rhs)
    for index in range(len(codes)):
        differs = (codes[index, other_row] < low[index, row]) | (
            codes[index, other_row] > high[index, row]
        )
        out[index >> 6] |= np.uint64(differs) << np.uint64(index & 63)


@native
def _sample_differences(
    validator: PartitionValidator, level: int, validation: ValidationResult
) -> None:
    """Store the difference sets of adjacent violating rows, from evenly spaced classes."""
    partitions, codes = validator.partitions, validator.codes
    rhs_codes, class_count = partitions.rhs_codes, partitions.class_counts[level]
    sampled_class_count = min(class_count, MAX_DIFFERENCES)
    for sample_index in range(sampled_class_count):
        rows = get_class_rows(partitions, level, sample_index * class_count // sampled_class_count)
        quota = MAX_DIFFERENCES // sampled_class_count
        for index in range(1, len(rows)):
            if rhs_codes[rows[index]] != rhs_codes[rows[index - 1]]:
                out = validation.differences[validation.difference_count]
                _write_difference_set(
                    codes, codes, codes, rows[index], rows[index - 1], validator.rhs, out
                )
                validation.difference_count += 1
                quota -= 1
                if not quota:
                    break


@native
def _maximize_invalid_lhs(
    validator: PartitionValidator, lhs: Int32Array, validation: ValidationResult
) -> None:
    """Extend `lhs` to a maximal invalid set, and store its complement as the difference set.

    No single row pair refutes an approximate dependency, but a valid left side must intersect that
    complement (Gunopulos et al., 2003).
    """
    partitions, complement, level = validator.partitions, validation.differences[0], len(lhs)
    for word in range(len(complement)):
        complement[word] = ~np.uint64(0)
    for column in lhs:
        complement[column >> 6] ^= get_bit_mask(column)
    for column in validator.columns_by_cardinality:
        if column != validator.rhs and is_bit_set(complement, column):
            refine_level(partitions, level, column)
            class_count = partitions.class_counts[level + 1]
            max_removals = partitions.starts[level + 1, class_count] - class_count
            if max_removals > validator.max_violations and (
                class_count > validator.max_violations
                or count_g3_violations(partitions, level + 1, lhs[:0]) > validator.max_violations
            ):
                complement[column >> 6] ^= get_bit_mask(column)
                level += 1
    validation.difference_count = 1


class RangeValidator(Validator):
    """Validates similarity and order, which are not equivalences and so give no partition.

    The rows are split as in an implicit k-d tree. Each node keeps only the query rows whose ranges
    overlap its bounding box on the left side, and do not contain it on the right side.
    """

    code_counts: Int32Array  # [attributes]
    points: Int32Array  # [rows], as are `queries` and `witness_rows`
    queries: Int32Array
    witness_rows: Int32Array
    # [capacity, 3] start and stop in `points`, and the count of active `queries`
    stack: Int32Matrix

    def __init__(self, relation: Relation) -> None:
        points, queries, witness_rows = np.tile(np.arange(relation.rows, dtype=np.int32), (3, 1))
        super().__init__(
            codes=relation.codes,
            low=relation.low,
            high=relation.high,
            code_counts=relation.codes.max(axis=1) + np.int32(1),
            points=points,
            queries=queries,
            witness_rows=witness_rows,
            stack=np.empty((_MAX_SPLITS_PER_ATTRIBUTE * (relation.width + 1), 3), np.int32),
        )

    def set_rhs(self, rhs: int) -> None:
        self.rhs = rhs

    @native
    def validate(self, lhs: Int32Array, validation: ValidationResult) -> None:
        validation.rows_read = _find_conflicts(self, lhs, False)
        validation.difference_count = validation.violation_count = 0
        for row, other_row in enumerate(self.witness_rows):
            if other_row != NO_ROW and validation.difference_count < MAX_DIFFERENCES:
                out = validation.differences[validation.difference_count]
                _write_difference_set(
                    self.codes, self.low, self.high, row, other_row, self.rhs, out
                )
                validation.difference_count += 1

    def find_witnesses(self, lhs: Int32Array) -> Int32Array:
        _find_conflicts(self, lhs, True)
        return self.witness_rows.copy()


@native
def _find_conflicts(validator: RangeValidator, lhs: Int32Array, finds_all: bool) -> int:
    """Fill `witness_rows`, for every violating row if `finds_all`. Return the rows read."""
    points, queries, witness_rows, stack = (
        validator.points,
        validator.queries,
        validator.witness_rows,
        validator.stack,
    )
    for row in range(len(witness_rows)):
        witness_rows[row] = NO_ROW
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, len(points), len(points)
    stack_size, rows_read, max_rows_read = 1, 0, np.inf
    while stack_size and rows_read < max_rows_read:
        stack_size -= 1
        start, stop, query_count = stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2]
        best_split_score, split_attribute, middle = 0.0, -1, 0
        for side in range(len(lhs) + 1):
            attribute = lhs[side - 1] if side else validator.rhs
            codes, low, high = (
                validator.codes[attribute],
                validator.low[attribute],
                validator.high[attribute],
            )
            min_code = max_code = codes[points[start]]
            for row in points[start:stop]:
                code = codes[np.uint32(row)]
                min_code, max_code = min(min_code, code), max(max_code, code)
            rows_read += stop - start + query_count
            kept_count, straddling_count = 0, 0
            for index in range(query_count):
                query = np.uint32(queries[index])
                straddles = (low[query] > min_code) | (high[query] < max_code)
                overlaps = (low[query] <= max_code) & (high[query] >= min_code)
                is_kept = overlaps if side else straddles & (witness_rows[query] == NO_ROW)
                queries[index], queries[kept_count] = queries[kept_count], query  # branchless
                kept_count += is_kept
                straddling_count += is_kept & straddles
            query_count = kept_count
            if not query_count:
                break
            split_score = (
                (max_code - min_code)
                / validator.code_counts[attribute]
                * straddling_count
                / query_count
            )
            if split_score > best_split_score:
                best_split_score, split_attribute, middle = (
                    split_score,
                    attribute,
                    (min_code + max_code) >> 1,
                )
        # No range splits the box, so any point is a witness.
        if query_count and split_attribute < 0:
            for row in queries[:query_count]:
                witness_rows[row] = points[start]
            if not finds_all:  # Spend 25% more work to collect further conflicts.
                max_rows_read = min(max_rows_read, 1.25 * rows_read)
        elif query_count:
            codes, boundary = validator.codes[split_attribute], start
            for index in range(start, stop):
                row = points[index]
                points[index], points[boundary] = points[boundary], row
                boundary += codes[row] <= middle
            stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2] = (
                boundary,
                stop,
                query_count,
            )
            stack[stack_size + 1, 0], stack[stack_size + 1, 1], stack[stack_size + 1, 2] = (
                start,
                boundary,
                query_count,
            )
            stack_size += 2
    return rows_read
