import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine
from patmine_itemsets import ItemSpace, index

FAMILIES = ["cbo", "frequent", "maximal", "generators"]


def to_table(matrix):
    return {f"m{item}": column.astype(int).tolist() for item, column in enumerate(matrix.T)}


def mine_itemsets(matrix, search, min_support, max_length=None):
    constraints = {"min_support": min_support, "max_length": max_length}
    result = patmine.run({"search": search, "constraints": constraints}, to_table(matrix))
    assert result.stopped == "complete"
    actual = [tuple(int(name[1:]) for name in pattern.fields["items"]) for pattern in result]
    for items, pattern, rows in zip(actual, result, result.membership().T, strict=True):
        assert np.array_equal(rows, matrix[:, items].all(axis=1))
        assert pattern.support == rows.sum()
    return sorted(actual)


def enumerate_itemsets(matrix, search, min_support, max_length=None):
    items = range(matrix.shape[1])
    subsets = (
        subset for size in range(len(items) + 1) for subset in itertools.combinations(items, size)
    )
    support = {frozenset(subset): matrix[:, subset].all(axis=1).sum() for subset in subsets}

    def is_in_family(itemset):
        superset_supports = [support[itemset | {item}] for item in items if item not in itemset]
        return {
            "frequent": True,
            "cbo": support[itemset] not in superset_supports,
            "maximal": all(count < min_support for count in superset_supports),
            "generators": all(support[itemset - {item}] > support[itemset] for item in itemset),
        }[search]

    frequent = (
        subset
        for subset in support
        if support[subset] >= min_support and len(subset) <= (max_length or 99)
    )
    return sorted(tuple(sorted(itemset)) for itemset in frequent if is_in_family(itemset))


@st.composite
def matrices(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.sampled_from([1, 2, 5, 9, 63, 64, 65, 700]))
    densities = random.choice([0, 0.004, 0.05, 0.3, 0.6, 0.9, 1], draw(st.integers(1, 8)))
    return random.random((rows, len(densities))) < densities


@pytest.mark.parametrize("search", FAMILIES)
@given(matrices(), st.integers(0, 4), st.sampled_from([None, None, 1, 3]), st.booleans())
def test_each_family_matches_its_definition(search, matrix, min_support, max_length, sparse):
    min_support = min(min_support, len(matrix))
    with pytest.MonkeyPatch.context() as patch:
        if sparse:
            patch.setattr(index, "_SMALL_INDEX_WORD_COUNT", 0)
        actual = mine_itemsets(matrix, search, min_support, max_length)
    assert actual == enumerate_itemsets(matrix, search, min_support, max_length)


@given(matrices(), st.integers(0, 2), st.sampled_from([None, 2]))
def test_cbo_by_generic_meet_matches_brute_force(matrix, min_support, max_length):
    min_support = min(min_support, len(matrix))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ItemSpace, "branching", lambda *_: None)
        actual = mine_itemsets(matrix, "cbo", min_support, max_length)
    assert actual == enumerate_itemsets(matrix, "cbo", min_support, max_length)


@pytest.mark.parametrize("search", FAMILIES)
def test_sparse_baskets_match_counted_subsets(search, tmp_path):
    random = np.random.default_rng(1)
    baskets = [sorted(set(random.zipf(1.15, 5) % 3000)) for _ in range(6000)]
    path = tmp_path / "baskets.fimi"
    path.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in baskets))
    support = {}
    for basket in baskets:
        for size in range(len(basket) + 1):
            for subset in map(frozenset, itertools.combinations(map(str, basket), size)):
                support[subset] = support.get(subset, 0) + 1
    expected = {itemset: count for itemset, count in support.items() if count >= 2}
    for itemset in list(expected):
        for smaller in (itemset - {item} for item in itemset):
            is_tied = support[smaller] == support[itemset]
            if search == "maximal" or (search == "cbo" and is_tied):
                expected.pop(smaller, None)
            if search == "generators" and is_tied:
                expected.pop(itemset, None)
    result = patmine.run({"search": search, "constraints": {"min_support": 2}}, path)
    assert len(result) == len(expected)
    assert {frozenset(pattern.fields["items"]): pattern.support for pattern in result} == expected


@pytest.mark.parametrize("items", [63, 64, 65])
def test_triangular_context_yields_chain_of_concepts(items):
    assert mine_itemsets(np.tri(items, dtype=bool), "cbo", 0) == [
        tuple(range(n + 1)) for n in range(items)
    ]


def test_figure_1_of_the_thesis_has_ten_concepts():
    extents = ["1234567", "123", "47", "23", "34567", "12367"]
    matrix = np.array([[str(row) in extent for extent in extents] for row in range(1, 8)])
    result = patmine.run("concepts", to_table(matrix), overrides={"language.extents": True})
    actual = {
        "".join(map(str, pattern.fields["extent"]))
        + "|"
        + "".join(re.findall(r"\d", pattern.description))
        for pattern in result
    }
    expected = "1234567|0 34567|04 12367|05 123|015 47|024 367|045 23|0135 7|0245 3|01345 |012345"
    assert actual == set(expected.split())


@given(matrices(), st.integers(0, 1))
def test_cboi_lists_all_closed_itemsets(tmp_path_factory, matrix, min_support):
    matrix = np.column_stack([matrix, matrix[:, 0], matrix[:, :2].any(axis=1)])
    path = tmp_path_factory.mktemp("cboi") / "implications.txt"
    pairs = itertools.product(range(matrix.shape[1]), repeat=2)
    path.write_text("".join(f"m{a} -> m{b}\n" for a, b in pairs if matrix[matrix[:, a], b].all()))
    search = {"use": "cboi", "implications": str(path)}
    assert mine_itemsets(matrix, search, min_support) == enumerate_itemsets(
        matrix, "cbo", min_support
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("m0\tm1\n\nm1 -> m0\n", "line 3: row 2 has 'm1' but not 'm0'"),
        ("m0 m1\n", "line 1: expected two items"),
        ("tea -> drink\n", "no implication has a premise that occurs"),
    ],
)
def test_invalid_implications_raise_input_error(tmp_path, text, message):
    (path := tmp_path / "implications.txt").write_text(text)
    with pytest.raises(patmine.InputError, match=message):
        mine_itemsets(
            np.array([[1, 1], [0, 1], [0, 0]], bool), {"use": "cboi", "implications": path}, 0
        )


def test_cbo_with_language_without_closure_raises_input_error():
    with pytest.raises(patmine.InputError, match="'cbo' needs a language that has a closure"):
        patmine.run("concepts", overrides={"language": "table"})
