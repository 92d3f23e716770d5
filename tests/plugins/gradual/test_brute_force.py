from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine
from support.gradual_oracle import (
    Oracle,
    count_columns,
    invert_directions,
    list_subsets,
    run_search,
    tables,
)


def languages(uses=("gradual", "gradual-pairs")):
    return st.fixed_dictionaries(
        {
            "use": st.sampled_from(uses),
            "ties": st.sampled_from(["weak", "strict"]),
            "mirrors": st.booleans(),
            "equalities": st.booleans(),
            "min_columns": st.integers(0, 2),
        }
    )


def list_expected(oracle, language, search, support, length=4):
    family = oracle.find_family(search, support)
    return {
        itemset for itemset in family if language["min_columns"] <= count_columns(itemset) <= length
    }


def count_with_mirrors(found, language, flip=invert_directions):
    """Count each pattern of `found` and, unless mirrors are listed, its mirror."""
    return Counter(
        variant
        for itemset in found
        for variant in {itemset, itemset if language["mirrors"] else flip(itemset)}
    )


def clamp_support(support, table):
    return min(support, len(table["a"]) - 1)


@pytest.mark.parametrize("search", ["cbo", "frequent", "maximal", "generators"])
@settings(max_examples=120)
@given(tables(), languages(), st.integers(1, 4), st.sampled_from([2, 3, 4, 4]))
def test_each_family_is_listed_once_with_its_witness(search, table, language, support, length):
    oracle, support = Oracle(table, **language), clamp_support(support, table)
    result = run_search(
        table, language, search, constraints={"min_support": support, "max_length": length}
    )
    found = [frozenset(pattern.fields["intent"]) for pattern in result]
    expected = list_expected(oracle, language, search, support, length)
    assert count_with_mirrors(found, language) == Counter(expected)
    for items, pattern, mask in zip(found, result, result.membership().T, strict=True):
        chain = tuple(row - 1 for row in pattern.fields["chain"])
        assert pattern.support == oracle.compute_support(items)
        assert chain in oracle.find_sequences(items)
        assert len(chain) == max(map(len, oracle.find_sequences(items)))
        assert sorted(chain) == np.flatnonzero(mask).tolist()
        names = [trend["column"] for trend in pattern.fields["trends"]]
        assert pattern.fields["chain_values"] == [table[n][row] for n in names for row in chain]


@given(tables(5, 3), languages())
def test_closures_generators_and_sequences_match_oracle(table, language):
    oracle = Oracle(table, **language)
    filters = ["gradual-closure", "gradual-generators", {"use": "gradual-sequences", "most": 200}]
    for pattern in run_search(table, language, "frequent", filters=filters):
        items, fields = frozenset(pattern.fields["intent"]), pattern.fields
        closed = oracle.compute_closure(items)
        generators = [
            s for s in oracle.find_family("generators", 1) if oracle.compute_closure(s) == closed
        ]
        sequences = [tuple(row - 1 for row in sequence) for sequence in fields["sequences"]]
        assert set(fields["closure"]) == closed
        assert Counter(map(frozenset, fields["generators"])) == Counter(generators)
        assert Counter(sequences) == Counter(oracle.find_maximal_sequences(items))


@given(tables(), languages())
def test_support_maximal_filter_matches_algorithm_1(table, language):
    oracle = Oracle(table, **language)
    frequent = oracle.find_family("frequent", 1)
    expected = [
        itemset
        for itemset in list_expected(oracle, language, "frequent", 1)
        if not any(
            itemset < s and oracle.compute_support(s) == oracle.compute_support(itemset)
            for s in frequent
        )
    ]
    result = run_search(table, language, "frequent", filters=["support-maximal"])
    found = [frozenset(pattern.fields["intent"]) for pattern in result]
    assert count_with_mirrors(found, language) == Counter(expected)


@pytest.mark.parametrize("rules", ["all", "basis", "exact"])
@given(tables(), languages(), st.sampled_from([0, 0.5, 1]))
def test_rules_and_their_metrics_match_oracle(rules, table, language, threshold):
    oracle, expected = Oracle(table, **language), {}
    for full_itemset in list_expected(oracle, language, "frequent" if rules == "all" else "cbo", 1):
        for premise in set(list_subsets(full_itemset)[1:-1]).intersection(oracle.itemsets):
            confidence = oracle.compute_support(full_itemset) / oracle.compute_support(premise)
            is_exact = oracle.find_pairs(premise) == oracle.find_pairs(full_itemset)
            is_kept = rules == "all" or oracle.is_generator(premise)
            if is_kept and confidence >= threshold and (is_exact or rules != "exact"):
                expected[premise, full_itemset - premise] = (
                    oracle.compute_support(full_itemset),
                    confidence,
                    is_exact,
                )
    search = {"use": "gradual-rules", "rules": rules, "min_confidence": threshold}
    result = run_search(table, language, search)
    found = [(frozenset(p.fields["premise"]), frozenset(p.fields["conclusion"])) for p in result]
    flipped = count_with_mirrors(found, language, lambda rule: tuple(map(invert_directions, rule)))
    assert flipped == Counter(expected.keys())
    metrics = [(p.support, p.fields["confidence"], p.fields["exact"]) for p in result]
    assert metrics == [expected[rule] for rule in found]


@given(tables(), st.sampled_from(["gradual", "gradual-pairs"]))
def test_basis_determines_the_metrics_of_every_rule(table, use):
    """Closures are derived from the exact rules only."""
    language = {"use": use, "mirrors": True, "min_columns": 0, "ties": "strict"}

    def iter_rules(family):
        search = {"use": "gradual-rules", "rules": family, "min_confidence": 0.3}
        for rule in run_search(table, language, search):
            premise = frozenset(rule.fields["premise"])
            full_itemset = premise.union(rule.fields["conclusion"])
            yield (
                premise,
                full_itemset,
                (rule.support, rule.fields["confidence"], rule.fields["exact"]),
            )

    basis = list(iter_rules("basis"))

    def compute_closure(items):
        return items.union(
            *(
                full_itemset
                for itemset, full_itemset, metrics in basis
                if metrics[2] and itemset <= items
            )
        )

    metrics_by_closure = {
        (compute_closure(premise), full_itemset): metrics
        for premise, full_itemset, metrics in basis
    }
    for premise, full_itemset, metrics in iter_rules("all"):
        assert (
            metrics_by_closure[compute_closure(premise), compute_closure(full_itemset)] == metrics
        )


@given(tables(5, 3), st.sampled_from(["weak", "strict"]))
def test_full_lattice_and_cover_relation_match_oracle(table, ties):
    oracle = Oracle(table, ties=ties, equalities=True)
    language = {"use": "gradual", "ties": ties, "mirrors": True, "equalities": True}
    recipe_keys = {"constraints": {"min_support": 0}, "filters": ["cover-relation"]}
    result = run_search(table, language | {"min_columns": 0}, **recipe_keys)
    found = [frozenset(pattern.fields["intent"]) for pattern in result]
    assert Counter(found) == Counter(set(map(oracle.compute_closure, oracle.itemsets)))
    for itemset, pattern in zip(found, result, strict=True):
        above = [other for other in found if other < itemset]
        parents = {other for other in above if not any(other < third for third in above)}
        assert {found[parent] for parent in pattern.fields["parents"]} == parents


@pytest.mark.parametrize(
    "search",
    ["mcts", {"use": "mcts", "expand": {"use": "random", "refinement": "direct"}}, "beam"],
    ids=["mcts", "mcts-direct", "beam"],
)
@settings(max_examples=15)
@given(tables(max_columns=3), st.sampled_from(["weak", "strict"]))
def test_generic_searches_find_the_best_chain(search, table, ties):
    oracle = Oracle(table, ties=ties)
    labels = [row % 2 for row in oracle.rows]

    def quality(items):
        size, hits = max((len(s), sum(labels[r] for r in s)) for s in oracle.find_sequences(items))
        return (hits - size * np.mean(labels)) / len(labels)

    recipe_keys = {"target": {"column": "y", "value": 1}, "measure": "wracc"}
    result = run_search(
        table | {"y": labels}, {"use": "gradual", "ties": ties}, search, **recipe_keys
    )
    assert result.stopped == "complete"
    for pattern in result:
        items = frozenset(pattern.fields["intent"])
        assert pattern.quality == pytest.approx(quality(items))
        assert tuple(row - 1 for row in pattern.fields["chain"]) in oracle.find_sequences(items)
    if search != "beam":
        assert result[0].quality == pytest.approx(
            max(map(quality, oracle.find_family("frequent", 2)))
        )


@pytest.mark.parametrize("rows", [63, 64, 65, 513, 1100])
@pytest.mark.parametrize("ties", ["weak", "strict"])
def test_large_tables_match_pair_matrix_oracle(rows, ties):
    """Above 512 rows, only some prefixes are stored."""
    random = np.random.default_rng(rows)
    values = random.integers(0, [[9], [rows], [40]], (3, rows)).astype(float)
    values[2, random.random(rows) < 0.1] = np.nan
    table = dict(zip("abcd", [*values, values[1] // 7], strict=True))
    frame, compare = pl.DataFrame(table, nan_to_null=True), np.less_equal
    compare = np.less if ties == "strict" else compare
    signed = {n + s: array * (1 if s == "+" else -1) for n, array in table.items() for s in "+-"}
    steps = {
        item: compare.outer(array, array) & ~np.eye(rows, dtype=bool)
        for item, array in signed.items()
    }
    for use in ("gradual", "gradual-pairs"):
        recipe = {"language": {"use": use, "ties": ties}, "search": "cbo"}
        result = patmine.run(recipe | {"constraints": {"min_support": 5}}, frame)
        assert len(result) > 5
        for pattern in result:
            items, chain = pattern.fields["intent"], pattern.fields["chain"]
            pairs = np.logical_and.reduce([steps[item] for item in items])
            assert {item for item, array in steps.items() if not (pairs & ~array).any()} == set(
                items
            )
            lengths = np.zeros(rows, int)
            for row in np.lexsort([signed[item] for item in items]):
                lengths[row] = 1 + lengths[pairs[:, row]].max(initial=0)
            assert len(chain) == lengths.max()
            assert all(pairs[a - 1, b - 1] for a, b in pairwise(chain))
            count = (pairs | pairs.T).sum() // 2
            assert pattern.support == (len(chain) if use == "gradual" else count)
