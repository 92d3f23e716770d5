"""The search tree as flat arrays. A node stores its pattern's words, never its cover."""

import numpy as np

from patmine import FIRST_CELL, QUALITY, Candidate, Struct, native
from patmine.jit import BoolArray, Float64Matrix, Int32Array, Int32Matrix, mix64
from patmine.patterns import copy_words
from patmine.runtime import MemoryGuard
from patmine.search import Interner, intern_key

# The columns of `Tree.nodes`.
(
    WORDS_OFFSET,  # into `Tree.words`
    POSITIVES,
    NEGATIVES,
    FIRST_MOVE,  # the lowest move that the node may apply
    MOVE_COUNT,
    UNTRIED_COUNT,  # or UNOPENED before the moves are counted
    NEXT_MOVE,  # counted from FIRST_MOVE
    STRIDE,  # from one move to the next
    CHILDREN_OFFSET,  # into `Tree.children`
    CHILD_COUNT,
    CHILD_CAPACITY,
    FIRST_PARENT_LINK,  # into `Tree.links`, or NO_LINK
) = range(12)
UNOPENED = NO_LINK = -1
ROOT = 0
_PARENT, _NEXT_LINK = range(2)


class Tree(Struct):
    size: int
    nodes: Int32Matrix  # (node_capacity, FIRST_PARENT_LINK + 1)
    statistics: Float64Matrix  # (node_capacity, FIRST_CELL + custom_column_count)
    exhausted: BoolArray  # (node_capacity,)
    words: Int32Array  # (word_capacity,): the concatenated pattern encodings
    word_count: int
    children: Int32Array  # (slot_capacity,): a block of child indices per node
    child_slot_count: int
    max_child_capacity: int  # over all nodes
    unified: bool
    patterns: Interner  # if unified: maps a pattern's hash to its node
    links: Int32Matrix  # (link_capacity, 2): linked lists of parents, if unified
    link_count: int
    marked: BoolArray  # (node_capacity,): all False between calls of `list_ancestors`

    @classmethod
    def empty(cls, custom_column_count: int, *, unified: bool) -> "Tree":
        return cls(
            nodes=np.empty((0, FIRST_PARENT_LINK + 1), np.int32),
            statistics=np.empty((0, FIRST_CELL + custom_column_count)),
            exhausted=np.empty(0, bool),
            marked=np.empty(0, bool),
            words=np.empty(0, np.int32),
            children=np.empty(0, np.int32),
            links=np.empty((0, 2), np.int32),
            patterns=Interner.empty(),
            unified=unified,
            max_child_capacity=2,
        )

    def reserve(self, node_count: int, width: int, memory: MemoryGuard) -> None:
        for name in ("nodes", "statistics", "exhausted", "marked"):
            setattr(self, name, memory.grow(getattr(self, name), self.size + node_count))
        self.words = memory.grow(self.words, self.word_count + max(width, 8 * node_count))
        self.children = memory.grow(
            self.children, self.child_slot_count + 2 * (self.max_child_capacity + node_count)
        )
        if self.unified:
            self.patterns.reserve(node_count, memory)
            self.links = memory.grow(self.links, self.link_count + node_count)


@native
def has_child_capacity(tree: Tree, width: int) -> bool:
    return (
        tree.size < len(tree.nodes)
        and tree.word_count + width <= len(tree.words)
        and tree.child_slot_count + 2 * tree.max_child_capacity <= len(tree.children)
        and (
            not tree.unified
            or (tree.size < len(tree.patterns.keys) and tree.link_count < len(tree.links))
        )
    )


@native
def get_or_create_node(tree: Tree, candidate: Candidate) -> int:
    """Return a new node for `candidate` or, in a unified tree, its existing node if it has one."""
    node = tree.size
    if tree.unified:
        key = np.uint64(0)
        for word in candidate.words[: candidate.words[0] + 1]:
            key = mix64(key + np.uint64(word) + np.uint64(1))
        node = intern_key(tree.patterns, key)
        if node < tree.size:
            return node
    tree.size += 1
    record = tree.nodes[node]
    record[:] = 0
    record[WORDS_OFFSET], record[UNTRIED_COUNT], record[FIRST_PARENT_LINK] = (
        tree.word_count,
        UNOPENED,
        NO_LINK,
    )
    record[POSITIVES], record[NEGATIVES] = candidate.positives, candidate.negatives
    tree.statistics[node][:] = 0.0
    tree.statistics[node, QUALITY] = candidate.quality
    tree.exhausted[node] = tree.marked[node] = False
    copy_words(candidate.words, tree.words[tree.word_count :])
    tree.word_count += candidate.words[0] + 1
    return node


@native
def add_child(tree: Tree, parent: int, child: int) -> None:
    record, children = tree.nodes[parent], tree.children
    count = record[CHILD_COUNT]
    if count == record[CHILD_CAPACITY]:
        for index in range(count):
            children[tree.child_slot_count + index] = children[record[CHILDREN_OFFSET] + index]
        record[CHILDREN_OFFSET], record[CHILD_CAPACITY] = tree.child_slot_count, max(2, 2 * count)
        tree.child_slot_count += record[CHILD_CAPACITY]
        tree.max_child_capacity = max(tree.max_child_capacity, record[CHILD_CAPACITY])
    children[record[CHILDREN_OFFSET] + count] = child
    record[CHILD_COUNT] += 1
    if tree.unified:
        link = tree.links[tree.link_count]
        link[_PARENT], link[_NEXT_LINK] = parent, tree.nodes[child, FIRST_PARENT_LINK]
        tree.nodes[child, FIRST_PARENT_LINK] = tree.link_count
        tree.link_count += 1


@native
def get_active_children(tree: Tree, node: int) -> Int32Array:
    """Remove the exhausted children of `node`, and return the remaining ones."""
    record, exhausted = tree.nodes[node], tree.exhausted
    children = tree.children[
        record[CHILDREN_OFFSET] : record[CHILDREN_OFFSET] + record[CHILD_COUNT]
    ]
    count = 0
    for child in children:
        children[count] = child
        count += not exhausted[child]
    record[CHILD_COUNT] = count
    return children[:count]


@native
def list_ancestors(tree: Tree, node: int, out: Int32Array) -> int:
    """Write `node` and each of its ancestors once to `out`, and return their count."""
    marked, links, nodes = tree.marked, tree.links, tree.nodes
    out[0], marked[node] = node, True
    visited_count, count = 0, 1
    while visited_count < count:
        link = nodes[out[visited_count], FIRST_PARENT_LINK]
        visited_count += 1
        while link != NO_LINK:
            parent, link = links[link, _PARENT], links[link, _NEXT_LINK]
            if not marked[parent]:
                out[count], marked[parent] = parent, True
                count += 1
    for ancestor in out[:count]:
        marked[ancestor] = False
    return count
