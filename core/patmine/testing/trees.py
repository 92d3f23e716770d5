"""Laws for the `Branching` of each family that a language offers."""

import typing
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from patmine.patterns.branching import BUFFER_FULL, NO_MORE_CHILDREN, PatternFamily
from patmine.patterns.language import Language
from patmine.testing import closures
from patmine.testing.errors import NotClaimed, UntestedError, require
from patmine.testing.laws import law, require_enough, require_same
from patmine.testing.sample_patterns import (
    Harness,
    Rows,
    Words,
    create_corner_harness,
    create_harness,
    encode_patterns,
    sample_indices,
)
from patmine.testing.trial import Trial

_FAMILIES: tuple[PatternFamily, ...] = typing.get_args(PatternFamily)
_ANY_FAMILY = "|".join([*_FAMILIES, "closure"])
_MAX_CALLS = 4000
_MAX_COMPARED_NODES = 150
_REDUCED_ROW_COUNTS = (12, 6)

Path = tuple[int, ...]


class Node(NamedTuple):
    path: Path
    """The 1-based sibling index of each ancestor, and of the node itself."""
    words: Words
    support: int


class Tree(NamedTuple):
    nodes: list[Node]
    is_complete: bool


def get_families(harness: Harness) -> list[PatternFamily]:
    """Return the families with a tree. A language with a meet may have a "closed" tree."""
    has_closed = "closure" in harness.offers and harness.space.branching("closed") is not None
    return [
        family
        for family in _FAMILIES
        if family in harness.offers or (family == "closed" and has_closed)
    ]


def traverse_tree(
    harness: Harness, family: PatternFamily, should_skip: Callable[[Path], bool] = lambda _: False
) -> Tree:
    """Return the reported nodes depth first, without descendants of `should_skip` paths."""
    tree = harness.space.branching(family)
    if tree is None:
        raise AssertionError(f"it offers {family!r}, but branching({family!r}) is None")
    words, nodes, path = np.zeros(harness.space.width, np.int32), list[Node](), [0]
    for _ in range(_MAX_CALLS):
        support = tree.descend(len(path) - 1)
        if support == BUFFER_FULL:
            tree.grow(harness.problem.memory)
        elif support == NO_MORE_CHILDREN:
            path.pop()
            if not path:
                return Tree(nodes, True)
        elif support >= 0:
            path[-1] += 1
            if support >= harness.task.min_support and tree.write(len(path), words):
                nodes.append(Node(tuple(path), harness.read_words(words), support))
            if not should_skip(tuple(path)):
                path.append(0)
    return Tree(nodes, False)


def _traverse_trees(trial: Trial) -> tuple[Harness, dict[PatternFamily, Tree]]:
    harness = create_harness(trial)
    if not (trees := {family: traverse_tree(harness, family) for family in get_families(harness)}):
        raise NotClaimed("the space has no branching of its own")
    for family, tree in trees.items():
        require_enough(tree.nodes, f"a {family} pattern")
    return harness, trees


@law(Language, offers=_ANY_FAMILY)
def trees_hold_each_pattern_once(trial: Trial) -> None:
    """No two nodes of a `Branching` are the same pattern."""
    harness, trees = trial.get_cached(_traverse_trees)
    for family, tree in trees.items():
        seen: dict[Words, Path] = {}
        for path, words, _ in tree.nodes:
            if (first := seen.setdefault(words, path)) != path:
                paths_text = f"at {list(first)} and at {list(path)}"
                raise AssertionError(
                    f"the {family} tree has {harness.format_pattern(words)} {paths_text}"
                )


@law(Language, offers=_ANY_FAMILY)
def trees_count_true_supports(trial: Trial) -> None:
    """`descend` returns the number of rows that the pattern covers."""
    harness, trees = trial.get_cached(_traverse_trees)
    if not harness.counts_rows:
        raise NotClaimed("its supports do not count rows")
    for family, tree in trees.items():
        for _, words, support in (
            tree.nodes[index] for index in sample_indices(len(tree.nodes), _MAX_COMPARED_NODES)
        ):
            if (rows := len(harness.get_covered_rows(words))) != support:
                claim = (
                    f"the {family} tree gives {harness.format_pattern(words)} the support {support}"
                )
                raise AssertionError(f"{claim}, but it covers {rows} rows")


@law(Language, offers=_ANY_FAMILY)
def subtrees_are_independent(trial: Trial) -> None:
    """Under `has_independent_subtrees`, leaving out a node's subtree changes no other node."""
    harness, trees = trial.get_cached(_traverse_trees)
    claimed = [
        family
        for family in trees
        if getattr(harness.space.branching(family), "has_independent_subtrees", 0)
    ]
    if not claimed:
        raise NotClaimed("no tree claims independent subtrees")
    for family in claimed:
        for depth, parity in ((1, 1), (1, 0), (2, 1), (3, 0)):

            def should_skip(path: Path, depth: int = depth, parity: int = parity) -> bool:
                return len(path) == depth and path[-1] % 2 == parity

            full_tree, pruned = trees[family], traverse_tree(harness, family, should_skip)
            kept = [
                node
                for node in full_tree.nodes
                if len(node.path) <= depth or not should_skip(node.path[:depth])
            ]
            if _deduplicates(harness, family):  # Skipping a pattern exposes its duplicates.
                skipped = {node.words for node in full_tree.nodes} - {node.words for node in kept}
                pruned = pruned._replace(
                    nodes=[node for node in pruned.nodes if node.words not in skipped]
                )
            node_count = (
                None
                if full_tree.is_complete and pruned.is_complete
                else min(len(kept), len(pruned.nodes))
            )
            if kept[:node_count] != pruned.nodes[:node_count]:
                first, second = (
                    [
                        f"{harness.format_pattern(node.words)} (support {node.support}) at "
                        f"{list(node.path)}"
                        for node in nodes
                    ]
                    for nodes in (kept[:node_count], pruned.nodes[:node_count])
                )
                pruned_label = f"once every other subtree at depth {depth} is left out"
                require_same(first, second, (f"in the whole {family} tree", pruned_label))


def _deduplicates(harness: Harness, family: PatternFamily) -> bool:
    tree = harness.space.branching(family)
    return tree is not None and tree.mark_first_occurrences(*encode_patterns([])) is not None


def _iter_shrinking_harnesses(trial: Trial) -> Iterator[Harness]:
    """Yield a harness for the task, then for smaller and smaller subsets of it."""
    task = trial.task
    yield Harness(trial.problem(max_length=None, min_support=max(task.min_support, 1)))
    problem = trial.problem(max_length=None, min_support=1)
    for rows in (rows for rows in _REDUCED_ROW_COUNTS if rows < task.rows):
        yield Harness(
            problem.with_task(problem.task.take(np.array(sample_indices(problem.task.rows, rows))))
        )
    yield create_corner_harness(problem)


def _enumerate_closed_covers(harness: Harness) -> dict[Rows, Words] | None:
    """Return every closed cover by brute force, or None if that exceeds `_MAX_CALLS`."""
    found: dict[Rows, Words] = {}
    pending: list[Rows] = [frozenset()]
    out, call_count = np.zeros(harness.space.width, np.int32), 0
    while pending:
        rows = pending.pop()
        words = harness.create_candidate(found[rows]).words if rows else None
        for row in sorted(set(range(harness.space.rows)) - rows):
            if (call_count := call_count + 1) > _MAX_CALLS:
                return None
            has_meet = (
                harness.space.row_words(row, out)
                if words is None
                else harness.space.meet(words, row, out)
            )
            if (
                has_meet
                and (cover := harness.get_covered_rows(harness.read_words(out)))
                and cover not in found
            ):
                found[cover] = harness.read_words(out)
                pending.append(cover)
    return {
        rows: words
        for rows, words in found.items()
        if len(rows) >= harness.task.min_support
        and harness.space.is_listed(harness.create_candidate(words).words)
    }


@law(Language, offers="closure")
def trees_agree_with_the_meet(trial: Trial) -> None:
    """The closed, frequent and generator trees have the covers that meets have, the closed one
    each once. The maximal tree has the least of them."""
    trial.get_cached(_traverse_trees)
    for harness in _iter_shrinking_harnesses(trial):
        trees = {family: traverse_tree(harness, family) for family in get_families(harness)}
        if all(tree.is_complete for tree in trees.values()) and (
            closed := _enumerate_closed_covers(harness)
        ):
            break
    else:
        raise UntestedError("it needs data on which a brute force can list every closed pattern")
    for family, tree in trees.items():
        expected = closed
        if family == "maximal":
            expected = {
                rows: words
                for rows, words in closed.items()
                if not any(other < rows for other in closed)
            }
        listed: dict[Rows, Words] = {}
        for node in tree.nodes:
            if rows := harness.get_covered_rows(node.words):
                node_text = (
                    f"the {family} tree has {harness.format_pattern(node.words)}, "
                    f"on {harness.format_rows(rows)}"
                )
                require(
                    rows in expected, f"{node_text}, which are not the rows of a {family} pattern"
                )
                is_closed = family != "closed" or node.words == closures.compute_meet(
                    harness, sorted(rows)
                )
                require(
                    is_closed,
                    f"{node_text}, whose meet is {harness.format_pattern(expected[rows])}",
                )
                listed[rows] = node.words
        for rows in sorted(expected.keys() - listed.keys(), key=len):
            message = f"the {family} tree lacks a pattern on {harness.format_rows(rows)}"
            raise AssertionError(f"{message}, such as {harness.format_pattern(expected[rows])}")
