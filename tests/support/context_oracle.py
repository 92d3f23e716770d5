"""Small formal contexts, and their lattices and bases from the definitions."""

import itertools

import numpy as np
from hypothesis import strategies as st

# Figure 1 of the thesis, from its object concepts.
FIGURE_1 = ["126", "1246", "12456", "135", "15", "156", "1356"]


@st.composite
def matrices(draw, rows=(1, 2, 3, 5, 8, 20, 63, 64, 65), max_items=7):
    shape = draw(st.sampled_from(rows)), draw(st.integers(1, max_items))
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    return random.random(shape) < draw(st.sampled_from([0.15, 0.5, 0.7, 0.9]))


def make_figure_1_matrix():
    return np.array([[item in row for item in "123456"] for row in FIGURE_1])


def to_frame(matrix):
    return {f"m{item}": matrix[:, item] for item in range(matrix.shape[1])}


def parse_item_numbers(items):
    return frozenset(int(item[1:]) for item in items)


def list_subsets(items):
    sizes = range(len(items) + 1)
    return [frozenset(subset) for size in sizes for subset in itertools.combinations(items, size)]


def compute_extent(matrix, items):
    return matrix[:, sorted(items)].all(axis=1)


def compute_closure(matrix, items):
    return frozenset(np.flatnonzero(matrix[compute_extent(matrix, items)].all(axis=0)).tolist())


def enumerate_intents(matrix):
    return {compute_closure(matrix, items) for items in list_subsets(range(matrix.shape[1]))}


def enumerate_pseudo_intents(matrix):
    """Return the closure of each pseudo-intent of `matrix`."""
    closures = {}
    for items in list_subsets(range(matrix.shape[1])):
        closed = compute_closure(matrix, items)
        if closed != items and all(
            closure <= items for smaller, closure in closures.items() if smaller < items
        ):
            closures[items] = closed
    return closures
