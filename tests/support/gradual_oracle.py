"""Gradual patterns from their definitions, on a few rows. An item is a name such as "a+"."""

import functools
import itertools

import polars as pl
from hypothesis import strategies as st

import patmine


@st.composite
def tables(draw, max_rows=6, max_columns=4):
    """Generate columns with many ties and, in some examples, missing values."""
    rows, values = draw(st.integers(2, max_rows)), st.integers(0, draw(st.integers(1, 5)))
    cells = st.one_of(values, values, values, st.none()) if draw(st.booleans()) else values
    column = st.lists(cells, min_size=rows, max_size=rows).filter(lambda c: set(c) != {None})
    return {name: draw(column) for name in "abcd"[: draw(st.integers(1, max_columns))]}


def run_search(table, language, search="cbo", **recipe_keys):
    frame = pl.DataFrame(table, schema=dict.fromkeys(table, pl.Int64))
    types = {"types": dict.fromkeys(table, "numeric")}
    return patmine.run(
        {"data": types, "language": language, "search": search, **recipe_keys}, frame
    )


def invert_directions(items):
    return frozenset(item[:-1] + "+-"[item[-1] == "+"] for item in items)


def count_columns(items):
    return len({item[:-1] for item in items})


def list_subsets(items):
    sizes = range(len(items) + 1)
    return [frozenset(subset) for size in sizes for subset in itertools.combinations(items, size)]


class Oracle:
    def __init__(self, table, use="gradual", ties="weak", equalities=False, **_):
        self.table, self.counts_pairs, self.ties = table, use == "gradual-pairs", ties
        self.rows = range(len(next(iter(table.values()))))
        self.items = [name + sign for name in table for sign in "+-"]
        self.itemsets = [
            s for s in list_subsets(self.items) if equalities or count_columns(s) == len(s)
        ]
        for method in ("find_pairs", "find_sequences", "compute_support", "compute_closure"):
            setattr(self, method, functools.cache(getattr(self, method)))

    def is_respected(self, first, second, item):
        a, b = self.table[item[:-1]][first], self.table[item[:-1]][second]
        if a is None or b is None:
            return False
        return self.ties == "weak" if a == b else (a < b) == (item[-1] == "+")

    def find_pairs(self, items):
        candidates = itertools.permutations(self.rows, 2)
        return {
            pair for pair in candidates if all(self.is_respected(*pair, item) for item in items)
        }

    def find_sequences(self, items):
        found, pairs = [(row,) for row in self.rows], self.find_pairs(items)
        for sequence in found:
            found += [
                (*sequence, row) for row in self.rows if all((r, row) in pairs for r in sequence)
            ]
        return found

    def find_maximal_sequences(self, items):
        candidates = self.find_sequences(items)
        shorter = {
            sequence[:index] + sequence[index + 1 :]
            for sequence in candidates
            for index in range(len(sequence))
        }
        present = [r for r in self.rows if all(self.table[i[:-1]][r] is not None for i in items)]
        return {
            sequence
            for sequence in candidates
            if sequence not in shorter and sequence[0] in present
        }

    def compute_support(self, items):
        if self.counts_pairs:
            return len(set(map(frozenset, self.find_pairs(items))))
        return max(map(len, self.find_sequences(items)))

    def compute_closure(self, items):
        pairs = self.find_pairs(items)
        return frozenset(
            i for i in self.items if all(self.is_respected(*pair, i) for pair in pairs)
        )

    def is_generator(self, items):
        return all(self.find_pairs(items - {item}) != self.find_pairs(items) for item in items)

    def find_family(self, search, min_support):
        frequent = {
            s
            for s in self.itemsets
            if self.find_pairs(s) and self.compute_support(s) >= min_support
        }
        if search == "cbo":
            return set(map(self.compute_closure, frequent))
        if search == "maximal":
            return {
                itemset for itemset in frequent if not any(itemset < other for other in frequent)
            }
        return set(filter(self.is_generator, frequent)) if search == "generators" else frequent
