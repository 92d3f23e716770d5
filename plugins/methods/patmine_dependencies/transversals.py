"""Minimal left sides, as the minimal hitting sets of the differences between rows.

The tree is that of MMCS (Murakami and Uno, 2014). As in HPIValid (Birnick et al., 2020), it starts
with no difference set, and samples more whenever a candidate hits all known ones but is invalid.
It needs no restart: a set that is pruned as non-minimal has a subset in a finished branch.
"""

from collections.abc import Callable, Sequence

import numpy as np

from patmine import Branching, native
from patmine.jit import (
    Bitset,
    BitsetMatrix,
    Int32Array,
    copy_bitset,
    count_bits,
    count_intersection,
    find_next_set_bit,
    get_bit_mask,
    get_word_count,
    is_bit_set,
    pack_bits,
    trailing_zeros,
)
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN
from patmine.runtime import MemoryGuard
from patmine_dependencies.relation import Relation
from patmine_dependencies.validators import MAX_DIFFERENCES, ValidationResult, Validator

# A validation counts as one iteration for this many rows read. An iteration then takes a few
# microseconds, as time slices and the iteration limit of support trials assume.
ROWS_PER_ITERATION = 512

_INITIAL_EDGE_CAPACITY = 1024
_MAX_COMPARED_EDGES = 512  # Keeping a non-minimal edge is redundant but correct.


class TransversalTree(Branching):
    """A depth-1 tree of the minimal dependencies, ordered by right side."""

    validate: Callable[[Int32Array, ValidationResult], None]
    validation: ValidationResult
    row_count: int
    max_length: int
    max_codes: Int32Array  # [attributes]
    rhs: int
    remaining_rhs_count: int
    differences: BitsetMatrix  # [capacity, words] the difference sets of all right sides so far
    sizes: Int32Array  # [capacity] scratch
    difference_count: int
    edges: BitsetMatrix  # [capacity, words] the hypergraph of the current right side
    edge_count: int
    edges_by_attribute: BitsetMatrix  # [edge words, attributes] the edges containing the attribute
    hit_edges: BitsetMatrix  # [edge words, levels] the edges that `path[:level]` hits
    critical_edges: BitsetMatrix  # [edge words, levels] those hit by exactly one attribute
    lhs_attributes: Bitset  # the attributes allowed on the left side
    candidates: BitsetMatrix  # [levels, words]
    untried: BitsetMatrix  # [levels, words]
    path: Int32Array  # [levels]
    level: int
    is_unvisited: bool
    pending_iterations: int  # idle iterations that account for the rows read

    def __init__(
        self,
        relation: Relation,
        validator: Validator,
        rhs_attributes: Sequence[int],
        *,
        reuses_differences: bool = True,
    ) -> None:
        """If `reuses_differences`, difference sets found for one right side serve the others."""
        width, validation = relation.width, ValidationResult.from_relation(relation)
        word_count, edge_word_count = (
            get_word_count(width + 1),
            get_word_count(_INITIAL_EDGE_CAPACITY),
        )
        max_length = min(width, relation.task.max_length or width)
        super().__init__(
            validate=validator.validate,
            validation=validation,
            row_count=relation.rows,
            max_length=max_length,
            max_codes=relation.codes.max(axis=1),
            remaining_rhs_count=len(rhs_attributes),
            differences=np.empty((_INITIAL_EDGE_CAPACITY, word_count), np.uint64),
            sizes=np.empty(_INITIAL_EDGE_CAPACITY, np.int32),
            edges=np.empty((_INITIAL_EDGE_CAPACITY, word_count), np.uint64),
            edges_by_attribute=np.empty((edge_word_count, width), np.uint64),
            hit_edges=np.empty((edge_word_count, max_length + 1), np.uint64),
            critical_edges=np.empty((edge_word_count, max_length + 1), np.uint64),
            lhs_attributes=np.zeros(word_count, np.uint64),
            candidates=np.zeros((max_length + 1, word_count), np.uint64),
            untried=np.zeros((max_length + 1, word_count), np.uint64),
            path=np.zeros(max_length + 1, np.int32),
            level=-1,
        )
        self._relation, self._validator, self._rhs_attributes = relation, validator, rhs_attributes
        self._reuses_differences = reuses_differences

    @native
    def descend(self, depth: int) -> int:
        level = self.level
        if depth or (level < 0 and not self.remaining_rhs_count):
            return NO_MORE_CHILDREN
        if self.pending_iterations:
            self.pending_iterations -= 1
            return CHILD_REJECTED
        if level < 0 or self.difference_count + MAX_DIFFERENCES > len(self.differences):
            return BUFFER_FULL
        if self.is_unvisited and not _choose_edge(self, level):
            validation = self.validation
            self.validate(self.path[:level], validation)
            self.pending_iterations = validation.rows_read // ROWS_PER_ITERATION
            if validation.difference_count:
                _add_new_differences(self)
                return CHILD_REJECTED
            self.level, self.is_unvisited = level - 1, False
            return self.row_count - validation.violation_count
        self.is_unvisited = _extend_path(self, level)
        self.level += 1 if self.is_unvisited else -1
        return CHILD_REJECTED

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        length, width = self.level + 1, len(self.max_codes)
        for size in range(length):
            attribute, index = self.path[size], size + 1
            while index > 1 and words[index - 1] > attribute:
                words[index] = words[index - 1]
                index -= 1
            words[index] = attribute
        words[length + 1] = width + self.rhs
        words[0] = length + (self.rhs < width)
        return True

    def grow(self, memory: MemoryGuard) -> None:
        capacity = self.difference_count + MAX_DIFFERENCES
        for name in ("differences", "sizes", "edges"):
            setattr(self, name, memory.grow(getattr(self, name), capacity))
        for name in ("edges_by_attribute", "hit_edges", "critical_edges"):
            setattr(self, name, memory.grow(getattr(self, name), get_word_count(len(self.edges))))
        if self.level < 0:
            self._start_rhs(self._rhs_attributes[-self.remaining_rhs_count])
            self.remaining_rhs_count -= 1

    def _start_rhs(self, rhs: int) -> None:
        columns = self._relation.columns
        rhs_column = columns[rhs] if rhs < len(columns) else None
        self.lhs_attributes = pack_bits([*(column is not rhs_column for column in columns), False])
        self.candidates[0] = self.lhs_attributes
        self.rhs, self.level, self.is_unvisited, self.edge_count = rhs, 0, True, 0
        if not self._reuses_differences:
            self.difference_count = 0
        self._validator.set_rhs(rhs)
        _add_minimal_edges(self, self.differences[: self.difference_count], False)


@native
def _add_new_differences(tree: TransversalTree) -> None:
    _add_minimal_edges(tree, tree.validation.differences[: tree.validation.difference_count], True)


@native
def _add_minimal_edges(tree: TransversalTree, differences: BitsetMatrix, are_new: bool) -> None:
    """Add the minimal `differences` as edges. The path hits no new edge, so no hit bit is set."""
    sizes, edges, first_new_edge = tree.sizes, tree.edges, tree.edge_count
    size = size_sentinel = len(tree.max_codes) + 1
    for index in range(len(differences)):
        difference = differences[index]
        sizes[index] = (
            count_intersection(difference, tree.lhs_attributes)
            if is_bit_set(difference, tree.rhs)
            else size_sentinel
        )
        size = min(size, sizes[index])
    while size < size_sentinel:
        next_size = size_sentinel
        for index in range(len(differences)):
            difference = differences[index]
            if sizes[index] > size:
                next_size = min(next_size, sizes[index])
            elif sizes[index] == size:
                previous_edges = edges[
                    first_new_edge : min(tree.edge_count, first_new_edge + _MAX_COMPARED_EDGES)
                ]
                if not _contains_any(difference, previous_edges):
                    _add_edge(tree, difference)
                    if are_new:
                        copy_bitset(difference, tree.differences[tree.difference_count])
                        tree.difference_count += 1
        size = next_size


@native
def _contains_any(difference: Bitset, edges: BitsetMatrix) -> bool:
    for edge in range(len(edges)):
        """Return True if `difference` is a superset of one of `edges`."""
        extra_bits = edges[edge, 0] & ~difference[0]
        if not extra_bits:
            for word in range(1, len(difference)):
                extra_bits |= edges[edge, word] & ~difference[word]
            if not extra_bits:
                return True
    return False


@native
def _add_edge(tree: TransversalTree, difference: Bitset) -> None:
    edge = tree.edge_count
    edge_word = edge >> 6
    if not edge & 63:
        for attribute in range(len(tree.max_codes)):
            tree.edges_by_attribute[edge_word, attribute] = 0
        for level in range(tree.max_length + 1):
            tree.hit_edges[edge_word, level] = tree.critical_edges[edge_word, level] = 0
    for word in range(len(difference)):
        tree.edges[edge, word] = difference[word] & tree.lhs_attributes[word]
    attribute = find_next_set_bit(tree.edges[edge], 0)
    while attribute >= 0:
        tree.edges_by_attribute[edge_word, attribute] |= get_bit_mask(edge)
        attribute = find_next_set_bit(tree.edges[edge], attribute + 1)
    tree.edge_count += 1


@native
def _choose_edge(tree: TransversalTree, level: int) -> bool:
    """Branch on the unhit edge with the fewest candidates. Return False if all edges are hit."""
    candidates, edges, edge_count = tree.candidates[level], tree.edges, tree.edge_count
    best, min_candidate_count = -1, len(tree.max_codes) + 1
    for edge_word in range((edge_count + 63) >> 6):
        unhit_edges = ~tree.hit_edges[edge_word, level]
        while unhit_edges and min_candidate_count > 1:
            edge = 64 * edge_word + trailing_zeros(unhit_edges)
            unhit_edges &= unhit_edges - np.uint64(1)
            if edge >= edge_count:
                break
            candidate_count = count_intersection(edges[edge], candidates)
            if candidate_count < min_candidate_count:
                best, min_candidate_count = edge, candidate_count
    if best >= 0:
        for word in range(len(candidates)):
            branches = edges[best, word] & candidates[word]
            tree.untried[level, word] = branches if level < tree.max_length else np.uint64(0)
            candidates[word] ^= branches
    return best >= 0


@native
def _extend_path(tree: TransversalTree, level: int) -> bool:
    """Append the next attribute that leaves a critical edge to each attribute of the path."""
    untried, edges_by_attribute, hit_edges, critical_edges = (
        tree.untried[level],
        tree.edges_by_attribute,
        tree.hit_edges,
        tree.critical_edges,
    )
    edge_word_count = (tree.edge_count + 63) >> 6
    for _ in range(count_bits(untried)):
        added, is_minimal = _pop_coarsest_attribute(untried, tree.max_codes), True
        for member in tree.path[:level]:
            edge_word = 0
            while edge_word < edge_word_count:
                if (
                    critical_edges[edge_word, level]
                    & edges_by_attribute[edge_word, member]
                    & ~edges_by_attribute[edge_word, added]
                ):
                    break
                edge_word += 1
            if edge_word == edge_word_count:
                is_minimal = False
                break
        if is_minimal:
            for edge_word in range(edge_word_count):
                added_edges, previous_hits = (
                    edges_by_attribute[edge_word, added],
                    hit_edges[edge_word, level],
                )
                hit_edges[edge_word, level + 1] = previous_hits | added_edges
                critical_edges[edge_word, level + 1] = (
                    critical_edges[edge_word, level] & ~added_edges
                ) | (added_edges & ~previous_hits)
            copy_bitset(tree.candidates[level], tree.candidates[level + 1])
            tree.candidates[level, added >> 6] |= get_bit_mask(added)
            tree.path[level] = added
            return True
    return False


@native
def _pop_coarsest_attribute(untried: Bitset, max_codes: Int32Array) -> int:
    """Remove and return the attribute of `untried` with the fewest distinct values.

    Later branches are larger, so they get the attributes that leave the smallest partitions.
    """
    best = attribute = find_next_set_bit(untried, 0)
    while attribute >= 0:
        if max_codes[attribute] < max_codes[best]:
            best = attribute
        attribute = find_next_set_bit(untried, attribute + 1)
    untried[best >> 6] ^= get_bit_mask(best)
    return best
