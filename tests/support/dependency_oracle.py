"""Dependencies from their definitions, over all pairs of rows. A table is a list of rows."""

from fractions import Fraction
from itertools import combinations, permutations, product

from hypothesis import strategies as st

import patmine

NAMES = "abcdefgh"
NULLS = st.sampled_from(["equal", "distinct"])


@st.composite
def tables(draw, rows=9, columns=6, cells=(0, 1, 2, None)):
    width = draw(st.integers(1, columns))
    height = draw(st.integers(1, rows))
    random = draw(st.randoms(use_true_random=True))
    domains = [random.sample(cells, random.randint(1, len(cells))) for _ in range(width)]
    return [[random.choice(domain) for domain in domains] for _ in range(height)]


def run_recipe(recipe, table, **overrides):
    columns = dict(zip(NAMES, map(list, zip(*table, strict=True)), strict=False))
    settings = {key.replace("__", "."): value for key, value in overrides.items()}
    types = {"data.types": dict.fromkeys(columns, "numeric")}
    return patmine.run(recipe, columns, overrides=types | settings)


def get_dependencies(result, *fields):
    return sorted(tuple("".join(p.fields[field]) for field in fields) for p in result)


def list_subsets(items):
    return [part for size in range(len(items) + 1) for part in combinations(items, size)]


def get_column_names(table):
    return NAMES[: len(table[0])]


def make_agreement_test(table, nulls, tolerances=None):
    def agrees(i, j, columns):
        for name in columns:
            first, second = table[i][NAMES.index(name)], table[j][NAMES.index(name)]
            if first is None or second is None:
                if first != second or nulls == "distinct":
                    return False
            elif first != second:
                if name not in (tolerances or {}):
                    return False
                difference = abs(Fraction(str(first)) - Fraction(str(second)))
                if difference > Fraction(str(tolerances[name])):
                    return False
        return True

    return agrees


def make_order_test(table, nulls):
    def agrees(i, j, attributes):
        for name, direction in map(str.split, attributes):
            cells = [table[row][NAMES.index(name)] for row in (i, j)]
            if None in cells and nulls == "distinct":
                return False
            first, second = (float("inf") if cell is None else cell for cell in cells)
            if first > second if direction == "up" else first < second:
                return False
        return True

    return agrees


def find_conflicts(table, agrees, lhs, *alternatives):
    """Return the ordered row pairs that agree on `lhs` and on none of `alternatives`."""
    return [
        (i, j)
        for i, j in permutations(range(len(table)), 2)
        if agrees(i, j, lhs) and not any(agrees(i, j, side) for side in alternatives)
    ]


def count_min_removed_rows(table, pairs):
    rows = list_subsets(range(len(table)))
    return next(
        len(removed) for removed in rows if all(i in removed or j in removed for i, j in pairs)
    )


def find_minimal_sets(attributes, is_valid, max_length=None):
    valid = []
    for lhs in list_subsets(attributes):
        is_too_long = len(lhs) > (max_length or len(lhs))
        if not is_too_long and not any(set(v) <= set(lhs) for v in valid) and is_valid(lhs):
            valid.append(lhs)
    return ["".join(lhs) for lhs in valid]


def find_minimal_dependencies(table, agrees, max_violations=0, max_length=None):
    def is_valid(lhs, rhs):
        pairs = find_conflicts(table, agrees, lhs, rhs)
        return (
            count_min_removed_rows(table, pairs) <= max_violations if max_violations else not pairs
        )

    return sorted(
        (lhs, rhs)
        for rhs in get_column_names(table)
        for lhs in find_minimal_sets(
            get_column_names(table).replace(rhs, ""),
            lambda lhs, rhs=rhs: is_valid(lhs, rhs),
            max_length,
        )
    )


def compute_closure(table, agrees, lhs):
    return "".join(
        name for name in get_column_names(table) if not find_conflicts(table, agrees, lhs, name)
    )


def compute_basis(table, agrees):
    closure_by_pseudo_intent = {}
    for lhs in map(frozenset, list_subsets(get_column_names(table))):
        closed = set(compute_closure(table, agrees, lhs))
        if closed != lhs and all(
            closure_by_pseudo_intent[other] <= lhs
            for other in closure_by_pseudo_intent
            if other < lhs
        ):
            closure_by_pseudo_intent[lhs] = closed
    return sorted(
        ("".join(sorted(p)), "".join(sorted(c - p))) for p, c in closure_by_pseudo_intent.items()
    )


def make_tolerance_test(table, agrees):
    names = get_column_names(table)
    return lambda i, j, columns: all(
        agrees(i, j, name) or agrees(i, j, names.replace(name, "")) for name in columns
    )


def find_dmvds(table, agrees):
    names, valid = get_column_names(table), []
    for sides in product(range(3), repeat=len(names)):
        x, y, z = (
            "".join(n for n, s in zip(names, sides, strict=True) if s == k) for k in range(3)
        )
        if y and y < z and not find_conflicts(table, agrees, x, y, z):
            valid.append((x, y, z))
    return sorted(valid)


def find_tolerance_blocks(table, agrees, columns):
    cliques = [
        set(rows)
        for rows in list_subsets(range(len(table)))
        if len(rows) > 1 and all(agrees(i, j, columns) for i, j in combinations(rows, 2))
    ]
    maximal = (rows for rows in cliques if not any(rows < other for other in cliques))
    return sorted(sorted(row + 1 for row in rows) for rows in maximal)
