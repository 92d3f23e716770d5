"""Brute-force subgroup discovery from the definitions, and random test tables."""

import itertools
import math
import operator
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

import patmine

# Table 4.1 of the thesis.
TOY_TABLE = {
    "a": [150, 128, 136, 152, 151, 142],
    "b": [21, 29, 24, 23, 27, 27],
    "c": [11, 9, 10, 11, 12, 10],
    "y": ["l1", "l2", "l2", "l3", "l2", "l1"],
}
OPERATORS = {"==": operator.eq, "!=": operator.ne, ">=": operator.ge, "<=": operator.le}
OPERATORS["in"] = lambda value, values: value in values


def select_rows(table, conditions):
    def satisfies(row, condition):
        value = table[condition["column"]][row]
        if condition["op"] == "is_missing":
            return value is None
        return value is not None and OPERATORS[condition["op"]](value, condition["value"])

    size = len(next(iter(table.values())))
    return frozenset(r for r in range(size) if all(satisfies(r, c) for c in conditions))


def _enumerate_column_extents(cells, value_sets):
    values = sorted({cell for cell in cells if cell is not None})
    if not any(isinstance(value, str) for value in values):
        choices = [
            values[low:high] for low, high in itertools.combinations(range(len(values) + 1), 2)
        ]
    else:
        sizes = range(1, len(values) + 1) if value_sets and len(values) > 2 else [1]
        choices = [
            value_set for size in sizes for value_set in itertools.combinations(values, size)
        ]
    return {
        frozenset(r for r, cell in enumerate(cells) if cell in value_set)
        for value_set in [*choices, [None]]
    }


def enumerate_extents(table, min_support=1, max_length=None, value_sets=False):
    """Return every set of rows that a conjunction of conditions selects. `y` is the target."""
    min_lengths = {frozenset(range(len(table["y"]))): 0}
    for name in table.keys() - {"y"}:
        column_extents = _enumerate_column_extents(table[name], value_sets)
        for (extent, length), rows in itertools.product(list(min_lengths.items()), column_extents):
            if max_length is None or length < max_length:
                min_lengths[extent & rows] = min(
                    min_lengths.get(extent & rows, math.inf), length + 1
                )
    return {extent for extent in min_lengths if len(extent) >= min_support}


def _compute_impurity_gain(impurity, p, n, all_p, all_n):
    def weigh_impurity(positives, negatives):
        size = positives + negatives
        return size and size * impurity(Fraction(positives, size)) / (all_p + all_n)

    return (
        weigh_impurity(all_p, all_n) - weigh_impurity(p, n) - weigh_impurity(all_p - p, all_n - n)
    )


def _compute_entropy(rate):
    return -sum(share * math.log2(share) for share in (rate, 1 - rate) if share)


def _compute_chi_squared(p, n, all_p, all_n):
    rows, inside = all_p + all_n, p + n
    cells = [(p, inside, all_p), (n, inside, all_n)]
    cells += [(all_p - p, rows - inside, all_p), (all_n - n, rows - inside, all_n)]
    expected = [(observed, Fraction(side * label, rows)) for observed, side, label in cells]
    return sum((observed - mean) ** 2 / mean for observed, mean in expected if mean)


def _compute_f_score(beta, p, n, all_p):
    precision, recall = Fraction(p, p + n), Fraction(p, all_p)
    return p and (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


MEASURES = {
    "wracc": lambda p, n, ap, an: (
        Fraction(p + n, ap + an) * (Fraction(p, p + n) - Fraction(ap, ap + an))
    ),
    "informedness": lambda p, n, ap, an: Fraction(p, ap) - Fraction(n, an),
    "precision": lambda p, n, ap, an: Fraction(p, p + n),
    "lift": lambda p, n, ap, an: Fraction(p, p + n) / Fraction(ap, ap + an),
    "f1": lambda p, n, ap, an: _compute_f_score(1, p, n, ap),
    "f-beta": lambda p, n, ap, an: _compute_f_score(Fraction(1, 2), p, n, ap),
    "jaccard": lambda p, n, ap, an: Fraction(p, (p + n) + ap - p),
    "growth-rate": lambda p, n, ap, an: Fraction(p, ap) / Fraction(n, an) if n else math.inf,
    "gini": lambda *counts: _compute_impurity_gain(lambda rate: 2 * rate * (1 - rate), *counts),
    "entropy-gain": lambda *counts: _compute_impurity_gain(_compute_entropy, *counts),
    "chi-squared": _compute_chi_squared,
}


def compute_quality(table, extent, measure="wracc", label=1):
    positives = sum(table["y"][row] == label for row in extent)
    positive_total = table["y"].count(label)
    counts = (positives, len(extent) - positives, positive_total, len(table["y"]) - positive_total)
    return float(MEASURES[measure](*counts))


def compute_jaccard(first, second):
    return Fraction(len(first & second), len(first | second))


@st.composite
def tables(draw, max_rows=8, max_columns=3, nominal=True, missing=True):
    """Generate small tables with ties, missing values, and both classes in `y`."""
    rows = draw(st.integers(2, max_rows))
    kinds = [st.integers(0, 4), st.sampled_from([-1.5, 0.1, 0.3, 1e9])]
    kinds += [st.sampled_from(["red", "green", "blue", "grey"])] * nominal
    table = {}
    for index in range(draw(st.integers(1, max_columns))):
        cells = draw(st.sampled_from(kinds))
        cells = cells | st.none() if missing and draw(st.booleans()) else cells
        table[f"x{index}"] = draw(st.lists(cells, min_size=rows, max_size=rows))
    labels = draw(st.lists(st.integers(0, 1), min_size=rows - 2, max_size=rows - 2))
    return table | {"y": draw(st.permutations([0, 1, *labels]))}


def run_search(table, search="mcts", label=1, **sections):
    """Run a search on a table until it is complete, with no filter unless one is given."""
    recipe = {"search": search, "target": {"column": "y", "value": label}, "budget": {}}
    return patmine.run(recipe | sections, table)


def get_result_extents(table, result):
    """Return each pattern's rows, and assert that they match its support and membership."""
    extents = [select_rows(table, pattern.fields["conditions"]) for pattern in result]
    assert [len(rows) for rows in extents] == [pattern.support for pattern in result]
    assert extents == [frozenset(mask.nonzero()[0]) for mask in result.membership().T]
    return extents


def filter_relevant_extents(table, extents):
    """Return the `extents` that contain a positive row and that no other extent dominates.

    An extent dominates another if it has all of its positive rows and no other negative row.
    """
    positives = frozenset(row for row, label in enumerate(table["y"]) if label == 1)
    return {
        rows
        for rows in extents
        if rows & positives
        and not any(o != rows and rows & positives <= o and o - positives <= rows for o in extents)
    }


def make_noisy_table(seed, rows, columns, values):
    """Return a table of correlated columns with a weak signal, as a dict of lists."""
    random = np.random.default_rng(seed)
    common = random.normal(size=rows)
    table = {}
    for index in range(columns):
        ranks = (common + random.normal(size=rows)).argsort().argsort()
        table[f"x{index}"] = (ranks * values // rows).tolist()
    return table | {"y": (common + 2 * random.normal(size=rows) > 0.5).astype(int).tolist()}
