"""Brute-force sequence mining. A sequence is a tuple of frozensets of integers."""

import itertools

from hypothesis import strategies as st


def contains_pattern(row, pattern):
    remaining_itemsets = iter(row)
    return all(
        any(pattern_itemset <= itemset for itemset in remaining_itemsets)
        for pattern_itemset in pattern
    )


def select_rows(rows, pattern):
    return {index for index, row in enumerate(rows) if contains_pattern(row, pattern)}


def count_items(pattern):
    return sum(map(len, pattern))


def get_dual_pattern(pattern):
    return tuple(frozenset(item ^ 1 for item in itemset) for itemset in pattern)


def iter_insertions(pattern, items):
    for item, index in itertools.product(items, range(len(pattern) + 1)):
        yield (*pattern[:index], frozenset([item]), *pattern[index:])
        if index < len(pattern) and item not in pattern[index]:
            yield (*pattern[:index], pattern[index] | {item}, *pattern[index + 1 :])


def iter_deletions(pattern):
    for index, itemset in enumerate(pattern):
        for item in itemset:
            yield tuple(filter(None, (*pattern[:index], itemset - {item}, *pattern[index + 1 :])))


def enumerate_frequent(rows, min_support=1, max_size=None):
    """Return the rows of each non-empty pattern that at least `min_support` rows contain."""
    items = {item for row in rows for itemset in row for item in itemset}
    frequent, level = {}, [()]
    while level and count_items(level[0]) != max_size:
        candidates = {child for pattern in level for child in iter_insertions(pattern, items)}
        covers = {
            candidate: covered_rows
            for candidate in candidates
            if len(covered_rows := select_rows(rows, candidate)) >= min_support
        }
        frequent, level = frequent | covers, list(covers)
    return frequent


def parse_pattern(pattern):
    return tuple(frozenset(map(int, itemset)) for itemset in pattern.fields["itemsets"])


def write_spmf(path, rows, labels=None):
    lines = (
        "".join(f"{' '.join(map(str, itemset))} -1 " for itemset in row) + "-2" for row in rows
    )
    prefixes = [f"{label} " for label in labels] if labels else [""] * len(rows)
    path.write_text(
        "".join(f"{prefix}{line}\n" for prefix, line in zip(prefixes, lines, strict=True))
    )
    return path


def databases(min_rows=1):
    """Generate small databases. Runs of item 9 move some itemsets past positions 64 and 128."""
    itemset = st.frozensets(st.integers(0, 3), min_size=1, max_size=3).map(lambda items: [items])
    filler = st.sampled_from([1, 61, 62, 63, 64]).map(lambda count: [frozenset([9])] * count)
    row = st.lists(st.one_of(itemset, itemset, itemset, filler), max_size=5)
    flat = row.map(lambda parts: tuple(itertools.chain(*parts)))
    return st.lists(flat, min_size=min_rows, max_size=7)
