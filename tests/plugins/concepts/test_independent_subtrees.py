"""Workers skip subtrees and abandon others midway, which must not change any other node."""

import numpy as np
import pytest

import patmine
from patmine.patterns import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN
from patmine_concepts import Enumeration

TABLE = {
    "a": [1, 2, 2, 3, None, 4, 1],
    "b": [5, 5, 6, 7, 7, 5, 8],
    "c": [1, 2, 3, None, 5, 6, 3],
}


def create_tree(recipe, data, overrides):
    """Return the unvisited tree of `recipe` on `data`, and its problem."""
    captured = []

    class StartedError(Exception):
        pass

    def capture(_self, problem, branching):
        captured.extend([branching, problem])
        raise StartedError

    with pytest.MonkeyPatch.context() as patch, pytest.raises(StartedError):  # noqa: PT012
        patch.setattr(Enumeration, "__init__", capture)
        patmine.run(recipe, data, overrides=overrides)
    return captured


def traverse(tree, problem, should_skip, path=()):
    depth, attempt = len(path), 0
    while not should_skip(depth) and (support := tree.descend(depth)) != NO_MORE_CHILDREN:
        if support == BUFFER_FULL:
            tree.grow(problem.memory)
            continue
        attempt += 1
        if support != CHILD_REJECTED:
            words = np.zeros(problem.space.width, np.int32)
            tree.write(depth + 1, words)
            yield (*path, attempt), (support, *words[: words[0] + 1])
            yield from traverse(tree, problem, should_skip, (*path, attempt))


@pytest.mark.parametrize(
    ("recipe", "data", "overrides"),
    [
        ("intervals", TABLE, {}),
        ("interval-generators", TABLE, {}),
        ("prefixspan", None, {"constraints.min_support": 4, "constraints.max_length": 4}),
        ("balancespan", None, {"constraints.min_support": 0.1}),
    ],
)
def test_skipping_subtrees_leaves_other_nodes_unchanged(recipe, data, overrides):
    tree, problem = create_tree(recipe, data, overrides)
    assert tree.has_independent_subtrees
    all_nodes = dict(traverse(tree, problem, lambda _: False))
    for seed in range(10):
        draw = np.random.default_rng(seed).random
        visited_nodes = dict(
            traverse(
                *create_tree(recipe, data, overrides),
                lambda depth, draw=draw: depth > 1 and draw() < 0.3,
            )
        )
        assert visited_nodes.items() < all_nodes.items()
        assert all(path in visited_nodes for path in all_nodes if len(path) <= 2)
