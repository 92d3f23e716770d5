"""AddIntent (van der Merwe, Obiedkov and Kourie, 2004): grows a lattice one row at a time.

Every intent that the paper's recursion passes down is a known concept's meet with the new row. So
a meet with one row is all that a language must offer, and each concept is resolved once for a row.
"""

import numpy as np

from patmine import MeetBranching, Space, native
from patmine.jit import (
    CoverMatrix,
    Int32Array,
    Int32Matrix,
    count_bits,
    count_intersection,
    get_word_count,
)
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN, copy_words
from patmine.runtime import MemoryGuard

# The columns of a concept. _IMAGE, its meet with the row, is known if _ROW is the current row.
_START, _SUPPORT, _FIRST_EDGE, _ROW, _IMAGE, _CALLER, _CURSOR, _DEGREE = range(8)
_PARENT, _NEXT = range(2)  # The columns of an edge.
_NONE, _UNVISITED, _DELEGATED = -1, -2, -3  # Special values of a concept or edge index.
_SENTINEL = 0  # A concept below all others: its meet with a row is the row's pattern.


class AddIntentTree(MeetBranching):
    """A flat tree of the concepts in order of creation."""

    rows: int
    bottom_pending: bool
    concepts: Int32Matrix  # [concept, field]
    extents: CoverMatrix  # [concept, word]: over all rows, so that a new concept is final
    edges: Int32Matrix  # [edge, field]: linked lists of parents
    words: Int32Array  # [word]: the concatenated intents
    intent: Int32Array  # [width]: scratch
    parent_intent: Int32Array  # [width]: scratch
    concept_count: int
    edge_count: int
    word_count: int
    row: int
    current: int

    @classmethod
    def from_space(cls, space: Space, min_support: int) -> "AddIntentTree":
        intent, parent_intent = np.zeros((2, space.width), np.int32)
        return cls(
            space,
            rows=space.rows,
            bottom_pending=min_support == 0 and cls.has_empty_bottom(space, intent),
            concepts=np.array([[0, 0, _NONE, _NONE, _NONE, _NONE, _UNVISITED, 0]], np.int32),
            extents=np.zeros((1, get_word_count(space.rows)), np.uint64),
            edges=np.empty((1, 2), np.int32),
            words=np.empty(1, np.int32),
            intent=intent,
            parent_intent=parent_intent,
            concept_count=1,
        )

    @native
    def descend(self, depth: int) -> int:
        if depth or self.row == self.rows:
            return NO_MORE_CHILDREN
        if self.bottom_pending:
            self.bottom_pending = False
            return 0
        concepts, edges, row = self.concepts, self.edges, self.row
        concept = concepts[self.current]
        if concept[_CURSOR] == _UNVISITED:
            _visit_concept(self)
            return CHILD_REJECTED
        if concept[_CURSOR] == _DELEGATED:
            _finish_concept(self, concepts[concept[_IMAGE], _IMAGE])
            return CHILD_REJECTED
        while concept[_CURSOR] != _NONE:
            parent = edges[concept[_CURSOR], _PARENT]
            concept[_CURSOR] = edges[concept[_CURSOR], _NEXT]
            if concepts[parent, _ROW] != row:
                _push_concept(self, parent)
                return CHILD_REJECTED
        if (
            self.concept_count == len(concepts)
            or self.edge_count + concept[_DEGREE] >= len(edges)
            or self.word_count + len(self.intent) > len(self.words)
        ):
            return BUFFER_FULL
        created = _create_concept(self)
        _finish_concept(self, created)
        return int(concepts[created, _SUPPORT])

    @native
    def write(self, depth: int, words: Int32Array) -> bool:
        copy_words(self.intent, words)
        return self.is_listed(words)

    def grow(self, memory: MemoryGuard) -> None:
        degree = int(self.concepts[self.current, _DEGREE])
        self.extents = memory.grow(self.extents, self.concept_count + 1)
        self.concepts = memory.grow(self.concepts, self.concept_count + 1)
        self.edges = memory.grow(self.edges, self.edge_count + degree + 1)
        self.words = memory.grow(self.words, self.word_count + len(self.intent))


@native
def _get_words(tree: AddIntentTree, concept: int) -> Int32Array:
    start = tree.concepts[concept, _START]
    return tree.words[start : start + tree.words[start] + 1]


@native
def _are_equal(first: Int32Array, second: Int32Array) -> bool:
    position = 0
    while position <= first[0] and first[position] == second[position]:
        position += 1
    return bool(position > first[0])


@native
def _meet_row(tree: AddIntentTree, concept: int, out: Int32Array) -> bool:
    if concept == _SENTINEL:
        return tree.row_words(tree.row, out)
    return tree.meet(_get_words(tree, concept), tree.row, out)


@native
def _push_concept(tree: AddIntentTree, concept: int) -> None:
    tree.concepts[concept, _CALLER], tree.concepts[concept, _CURSOR] = tree.current, _UNVISITED
    tree.current = concept


@native
def _finish_concept(tree: AddIntentTree, image: int) -> None:
    concept = tree.concepts[tree.current]
    concept[_ROW], concept[_IMAGE] = tree.row, image
    if tree.current == _SENTINEL:
        tree.row += 1
        concept[_CURSOR] = _UNVISITED
    else:
        tree.current = concept[_CALLER]


@native
def _visit_concept(tree: AddIntentTree) -> None:
    """Resolve the current concept, or delegate to a parent with the same meet.

    This is the paper's GetMaximalConcept.
    """
    concepts, edges, current = tree.concepts, tree.edges, tree.current
    intent, parent_intent = tree.intent, tree.parent_intent
    if not _meet_row(tree, current, intent):
        _finish_concept(tree, _NONE)
        return
    if current != _SENTINEL and _are_equal(intent, _get_words(tree, current)):
        _finish_concept(tree, current)
        return
    edge = concepts[current, _FIRST_EDGE]
    while edge != _NONE:
        parent = edges[edge, _PARENT]
        if concepts[parent, _ROW] == tree.row:
            image = concepts[parent, _IMAGE]
            if image != _NONE and _are_equal(intent, _get_words(tree, image)):
                _finish_concept(tree, image)
                return
        elif _meet_row(tree, parent, parent_intent) and _are_equal(intent, parent_intent):
            concepts[current, _CURSOR], concepts[current, _IMAGE] = _DELEGATED, parent
            _push_concept(tree, parent)
            return
        edge = edges[edge, _NEXT]
    concepts[current, _CURSOR] = concepts[current, _FIRST_EDGE]


@native
def _create_concept(tree: AddIntentTree) -> int:
    """Insert the current concept's meet with the row between it and its parents' images."""
    concepts = tree.concepts
    edges = tree.edges
    generator = tree.current
    created = tree.concept_count
    _meet_row(tree, generator, tree.intent)
    copy_words(tree.intent, tree.words[tree.word_count :])
    concept = concepts[created]
    concept[_START], concept[_FIRST_EDGE], concept[_DEGREE] = tree.word_count, _NONE, 0
    concept[_ROW], concept[_IMAGE] = tree.row, created
    tree.cover(_get_words(tree, created), tree.extents[created])
    concept[_SUPPORT] = count_bits(tree.extents[created])
    tree.concept_count += 1
    tree.word_count += tree.intent[0] + 1
    edge, previous = int(concepts[generator, _FIRST_EDGE]), _NONE
    while edge != _NONE:
        parent = edges[edge, _PARENT]
        image = concepts[parent, _IMAGE]
        if image != _NONE:
            _add_parent_if_minimal(tree, created, image)
        if image == parent:
            _remove_edge(tree, generator, previous, edge)
        else:
            previous = edge
        edge = int(edges[edge, _NEXT])
    _add_edge(tree, generator, created)
    return created


@native
def _add_parent_if_minimal(tree: AddIntentTree, child: int, candidate: int) -> None:
    """Add `candidate` to the parents of `child`, and keep only the minimal parents."""
    concepts, edges, extents = tree.concepts, tree.edges, tree.extents
    edge, previous = int(concepts[child, _FIRST_EDGE]), _NONE
    while edge != _NONE:
        parent = edges[edge, _PARENT]
        if parent == candidate:
            return
        common_count = count_intersection(extents[parent], extents[candidate])
        if common_count == concepts[parent, _SUPPORT]:
            return
        if common_count == concepts[candidate, _SUPPORT]:
            _remove_edge(tree, child, previous, edge)
        else:
            previous = edge
        edge = int(edges[edge, _NEXT])
    _add_edge(tree, child, candidate)


@native
def _add_edge(tree: AddIntentTree, child: int, parent: int) -> None:
    edge = tree.edges[tree.edge_count]
    edge[_PARENT], edge[_NEXT] = parent, tree.concepts[child, _FIRST_EDGE]
    tree.concepts[child, _FIRST_EDGE] = tree.edge_count
    tree.concepts[child, _DEGREE] += 1
    tree.edge_count += 1


@native
def _remove_edge(tree: AddIntentTree, child: int, previous: int, edge: int) -> None:
    if previous == _NONE:
        tree.concepts[child, _FIRST_EDGE] = tree.edges[edge, _NEXT]
    else:
        tree.edges[previous, _NEXT] = tree.edges[edge, _NEXT]
    tree.concepts[child, _DEGREE] -= 1
