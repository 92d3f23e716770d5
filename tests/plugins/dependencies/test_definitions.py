"""Each search, compared with a brute-force oracle."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine
from support import dependency_oracle as oracle
from support.dependency_oracle import (
    NULLS,
    find_conflicts,
    get_column_names,
    get_dependencies,
    make_agreement_test,
    run_recipe,
    tables,
)

DECIMALS = (0.1, 0.2, 0.3, 0.4, 0.7, 1.0, None)
TOLERANCES = st.lists(st.sampled_from([0, 0.1, 0.25, 0.3]), min_size=6, max_size=6)


@given(tables(rows=14, columns=7), NULLS, st.sampled_from([None, None, 1, 2]))
def test_minimal_dependencies_match_oracle(table, nulls, max_length):
    result = run_recipe(
        "dependencies", table, language__nulls=nulls, constraints__max_length=max_length
    )
    expected = oracle.find_minimal_dependencies(
        table, make_agreement_test(table, nulls), max_length=max_length
    )
    assert get_dependencies(result, "lhs", "rhs") == expected


@given(tables(rows=8, columns=5), NULLS, st.sampled_from([0.15, 0.25, 0.4]))
def test_approximate_dependencies_and_violating_rows_match_oracle(table, nulls, error):
    agrees = make_agreement_test(table, nulls)
    result = run_recipe("dependencies", table, language__nulls=nulls, search__max_error=error)
    max_violations = int(error * len(table))
    assert get_dependencies(result, "lhs", "rhs") == oracle.find_minimal_dependencies(
        table, agrees, max_violations
    )
    for pattern, kept in zip(result, result.membership().T, strict=True):
        pairs = find_conflicts(table, agrees, pattern.fields["lhs"], pattern.fields["rhs"])
        assert len(table) - pattern.support == oracle.count_min_removed_rows(table, pairs)
        assert kept.sum() == pattern.support
        assert not any(kept[i] and kept[j] for i, j in pairs)
        assert pattern.fields["violating_rows"] == (np.flatnonzero(~kept) + 1).tolist()


@given(tables(rows=8), NULLS, st.sampled_from([0, 0.25]), st.booleans())
def test_keys_match_oracle(table, nulls, error, ignores_duplicates):
    agrees, copies = (
        make_agreement_test(table, nulls),
        [get_column_names(table)] * ignores_duplicates,
    )

    def is_valid(lhs):
        pairs = find_conflicts(table, agrees, lhs, *copies)
        return oracle.count_min_removed_rows(table, pairs) <= error * len(table)

    search = {"max_error": error, "ignore_duplicates": ignores_duplicates}
    result = run_recipe("keys", table, language__nulls=nulls, search=search)
    assert get_dependencies(result, "lhs") == sorted(
        zip(oracle.find_minimal_sets(get_column_names(table), is_valid))
    )


@given(tables(rows=12, cells=DECIMALS), NULLS, TOLERANCES)
def test_similarity_dependencies_and_basis_match_oracle(table, nulls, tolerance_values):
    tolerances = dict(zip(get_column_names(table), tolerance_values, strict=False))
    agrees = make_agreement_test(table, nulls, tolerances)
    language = {"nulls": nulls, "tolerances": tolerances}
    result = run_recipe("similarity-dependencies", table, language=language)
    assert get_dependencies(result, "lhs", "rhs") == oracle.find_minimal_dependencies(table, agrees)
    result = run_recipe(
        "similarity-dependencies", table, language=language, search="dependency-basis"
    )
    assert get_dependencies(result, "lhs", "rhs") == oracle.compute_basis(table, agrees)


@given(tables(rows=7, columns=4, cells=(0, 1, 2, 3, None)), NULLS, st.booleans())
def test_order_dependencies_match_oracle(table, nulls, descending):
    agrees, directions, expected = (
        oracle.make_order_test(table, nulls),
        ["up", "down"][: 1 + descending],
        [],
    )
    for name in get_column_names(table):
        others = [
            f"{other} {direction}"
            for other in get_column_names(table)
            if other != name
            for direction in directions
        ]
        rhs = f"{name} up"
        sides = oracle.find_minimal_sets(
            others, lambda lhs, rhs=rhs: not find_conflicts(table, agrees, lhs, [rhs])
        )
        expected += [(lhs, rhs) for lhs in sides]
    result = run_recipe(
        "order-dependencies", table, language={"nulls": nulls, "descending": descending}
    )
    assert get_dependencies(result, "lhs", "rhs") == sorted(expected)


@given(tables(rows=12), NULLS, st.sampled_from([None, None, 2]))
def test_dependency_basis_matches_oracle(table, nulls, max_length):
    result = run_recipe(
        "dependency-basis", table, language__nulls=nulls, constraints__max_length=max_length
    )
    expected = oracle.compute_basis(table, make_agreement_test(table, nulls))
    assert get_dependencies(result, "lhs", "rhs") == [
        (x, y) for x, y in expected if len(x) <= (max_length or 9)
    ]


@given(tables(), NULLS)
def test_all_and_minimal_dmvds_match_oracle(table, nulls):
    agrees = make_agreement_test(table, nulls)
    expected = oracle.find_dmvds(table, agrees)
    assert (
        get_dependencies(run_recipe("dmvds", table, language__nulls=nulls), "lhs", "rhs", "rest")
        == expected
    )
    expected_minimal = [
        (x, y, z)
        for x, y, z in expected
        if all(
            find_conflicts(table, agrees, x.replace(moved, ""), *sides)
            for moved in x
            for sides in [(y + moved, z), (y, z + moved)]
        )
    ]
    result = run_recipe("dmvds", table, language__nulls=nulls, search__minimal=True)
    assert get_dependencies(result, "lhs", "rhs", "rest") == expected_minimal


@pytest.mark.parametrize("language", ["partition", "tolerance"])
@given(tables(rows=7, columns=5), NULLS, st.sampled_from(["cbo", "add-intent"]))
def test_column_lattice_equals_pair_context_lattice(language, table, nulls, search):
    agrees = make_agreement_test(table, nulls)
    agrees = oracle.make_tolerance_test(table, agrees) if language == "tolerance" else agrees
    closed = {
        oracle.compute_closure(table, agrees, lhs)
        for lhs in oracle.list_subsets(get_column_names(table))
    }
    result = run_recipe(
        "partitions", table, language={"use": language, "nulls": nulls}, search=search
    )
    assert get_dependencies(result, "intent") == sorted(zip(closed))
    for pattern in result:
        assert pattern.fields["blocks"] == oracle.find_tolerance_blocks(
            table, agrees, pattern.fields["intent"]
        )
    if len(table) > 1:
        pairs = run_recipe(
            "pair-context", table, data__reader={"relation": language, "nulls": nulls}
        )
        assert get_dependencies(pairs, "items") == get_dependencies(result, "intent")


@given(tables(), NULLS, st.lists(st.integers(0, 2), min_size=6, max_size=6), st.booleans())
def test_violations_are_a_minimum_row_set_with_conflicting_witnesses(
    table, nulls, sides, degenerate
):
    names = get_column_names(table)
    lhs, rhs, rest = ([n for n, s in zip(names, sides, strict=False) if s == k] for k in range(3))
    if not rhs and (degenerate or not lhs):
        return
    alternatives = [rhs, rest] if degenerate else [rhs] if rhs else []
    pairs = find_conflicts(table, make_agreement_test(table, nulls), lhs, *alternatives)
    search = {"lhs": lhs, "rhs": rhs, "degenerate": degenerate}
    result = run_recipe("violations", table, language__nulls=nulls, search=search)
    witness_by_row = {p.fields["row"] - 1: p.fields["other_row"] - 1 for p in result}
    assert len(witness_by_row) == oracle.count_min_removed_rows(table, pairs)
    assert all(i in witness_by_row or j in witness_by_row for i, j in pairs)
    assert set(witness_by_row.items()) <= set(pairs)


@pytest.mark.parametrize("kind", ["similarity", "order"])
@given(tables(rows=40, columns=3, cells=DECIMALS).filter(lambda table: len(table[0]) == 3), NULLS)
def test_similarity_and_order_violations_include_every_conflicting_row(kind, table, nulls):
    language, lhs, rhs = {"use": kind, "nulls": nulls}, ["a up", "b down"], ["c up"]
    agrees = oracle.make_order_test(table, nulls)
    if kind == "similarity":
        language["tolerances"], lhs, rhs = {"a": 0.1, "c": 0.3}, ["a"], ["b", "c"]
        agrees = make_agreement_test(table, nulls, language["tolerances"])
    pairs = find_conflicts(table, agrees, lhs, rhs)
    result = run_recipe("violations", table, language=language, search={"lhs": lhs, "rhs": rhs})
    witness_by_row = {p.fields["row"] - 1: p.fields["other_row"] - 1 for p in result}
    assert set(witness_by_row) == {i for i, _ in pairs}
    assert set(witness_by_row.items()) <= set(pairs)


@pytest.mark.parametrize("size", [63, 64, 65, 130])
def test_results_are_correct_for_sizes_near_64_bit_word_boundary(size):
    cells = np.random.default_rng(size).integers(0, 9, (size, 4))
    cells[:, 3] = cells[:, 0] // 2
    table = cells.tolist()
    expected = oracle.find_minimal_dependencies(table, make_agreement_test(table, "equal"))
    padding = {f"constant{k}": [0] * size for k in range(size - 4)}
    frame = padding | dict(zip("abcd", cells.T, strict=True))
    constants = [("", name) for name in padding]
    assert get_dependencies(patmine.run("dependencies", frame), "lhs", "rhs") == sorted(
        expected + constants
    )
    keys = patmine.run("keys", frame | {"a": np.arange(size)})
    assert ("a",) in get_dependencies(keys, "lhs")
    assert all(set(key.fields["lhs"]) <= set("abcd") for key in keys)
