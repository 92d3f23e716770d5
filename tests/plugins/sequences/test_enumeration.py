import csv
import gzip
import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine
from support.sequence_oracle import (
    databases,
    enumerate_frequent,
    get_dual_pattern,
    parse_pattern,
    select_rows,
    write_spmf,
)


def parse_sequences(*texts):
    return [
        tuple(frozenset(ord(letter) - 97 for letter in word) for word in text.split())
        for text in texts
    ]


def mine_sequences(recipe, path, support, length=None, label="none", **overrides):
    limits = {"constraints.min_support": support, "constraints.max_length": length}
    overrides = {key.replace("__", "."): value for key, value in overrides.items()}
    return patmine.run(recipe, path, overrides=limits | {"data.reader.label": label} | overrides)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("sequences") / "rows.spmf"


@given(
    databases(), st.integers(1, 3), st.integers(1, 4), st.sampled_from(["prefixspan", "frequent"])
)
def test_frequent_sequences_and_their_rows_match_brute_force(path, rows, support, length, search):
    support = min(support, len(rows))
    result = mine_sequences("prefixspan", write_spmf(path, rows), support, length, search=search)
    expected = enumerate_frequent(rows, support, length)
    assert len(result) == len(expected)
    assert {parse_pattern(p): p.support for p in result} == {p: len(r) for p, r in expected.items()}
    for pattern, mask in zip(result, result.membership().T, strict=True):
        assert set(np.flatnonzero(mask)) == expected[parse_pattern(pattern)]


@pytest.mark.parametrize("listed", ["first", "winning", "both"])
@given(rows=databases(), support=st.integers(1, 2))
def test_balancespan_matches_brute_force(path, listed, rows, support):
    support = min(support, len(rows))
    result = mine_sequences("balancespan", write_spmf(path, rows), support, 4, search__list=listed)
    covers = enumerate_frequent(rows, support, 4)
    expected = {p for p in covers if get_dual_pattern(p) in covers}
    actual = list(map(parse_pattern, result))
    assert {*actual, *map(get_dual_pattern, actual)} == expected
    pairs = {frozenset([p, get_dual_pattern(p)]) for p in expected}
    assert len(actual) == len(expected if listed == "both" else pairs)
    for pattern, key in zip(result, actual, strict=True):
        covered_rows, dual_rows = covers[key], covers[get_dual_pattern(key)]
        balance = (
            len(covered_rows - dual_rows) / len(covered_rows ^ dual_rows)
            if covered_rows != dual_rows
            else 0.5
        )
        metrics = [pattern.fields[name] for name in ("dual_support", "common", "balance")]
        assert [pattern.support, *metrics] == [
            len(covered_rows),
            len(dual_rows),
            len(covered_rows & dual_rows),
            balance,
        ]
        assert all(itemset == sorted(itemset) for itemset in pattern.fields["itemsets"])
        assert listed != "winning" or balance >= 0.5


@pytest.mark.parametrize("where", ["all", "target", "each"])
@given(rows=databases(min_rows=2), share=st.sampled_from([0.25, 0.5]))
def test_class_supports_match_brute_force(path, where, rows, share):
    labels = ["ab"[number % 2] for number in range(len(rows))]
    options = {"search__frequent_in": where, "target__value": "b"}
    result = mine_sequences(
        "balanced-sequences", write_spmf(path, rows, labels), share, 3, "first", **options
    )
    positive, all_rows = set(range(1, len(rows), 2)), set(range(len(rows)))
    groups = {"all": [all_rows], "target": [positive], "each": [positive, all_rows - positive]}
    assert {parse_pattern(p): p.quality for p in result} == {
        pattern: len(covered_rows & positive) / len(covered_rows)
        for pattern, covered_rows in enumerate_frequent(rows, 1, 3).items()
        if all(len(covered_rows & group) >= share * len(group) for group in groups[where])
    }


@pytest.mark.parametrize("count", [63, 64, 65, 700])
def test_covers_with_many_rows_and_rare_items_match_brute_force(path, count):
    rows = [tuple(frozenset([item]) for item in (0, 1 + n, 0, 1 + n % 2)) for n in range(count)]
    result = mine_sequences("prefixspan", write_spmf(path, rows), 1, 2)
    masks = result.membership().T
    assert list(masks.sum(axis=1)) == [pattern.support for pattern in result]
    for index in range(0, len(result), 29):
        assert set(np.flatnonzero(masks[index])) == select_rows(rows, parse_pattern(result[index]))


def test_counts_and_growth_rates_match_thesis_table_6_1(path):
    rows = parse_sequences("a abc ac d cf", "ad c bc ae", "ef ab df c b", "e g af c b c")
    counts = [
        len(mine_sequences("prefixspan", write_spmf(path, rows), support))
        for support in (1, 2, 3, 4)
    ]
    assert counts == [812, 53, 14, 5]
    emerging = mine_sequences(
        "emerging-sequences", write_spmf(path, rows, "ppnn"), 1, None, "first", target__value="n"
    )
    rates = {parse_pattern(pattern): pattern.quality for pattern in emerging}
    assert [rates[p] for p in parse_sequences("c b", "g")] == [2, math.inf]
    assert min(rates.values()) == 2


def test_balances_match_thesis_table_6_3(path):
    rows = parse_sequences("ab c", "ab a c", "abc c", "ac a c", "c b ac")
    result = mine_sequences(
        "balanced-sequences", write_spmf(path, rows, "11212"), 0.2, None, "first", target__value="1"
    )
    balances = {parse_pattern(pattern): pattern.quality for pattern in result}
    assert len(balances) == 12
    assert [balances[p] for p in parse_sequences("a c", "ab c", "c c")] == [3 / 4, 2 / 3, 1 / 3]


def test_prefixspan_with_numeric_target_scores_covers(tmp_path):
    log = {"case": [1, 1, 2, 3], "time": [1, 2, 1, 1], "event": list("abab"), "y": [9, 9, 3, 0]}
    overrides = {"target": "y", "measure": "mean-shift", "constraints.min_support": 1}
    quality = {
        p.description: p.quality for p in patmine.run("prefixspan", log, overrides=overrides)
    }
    assert quality["<{a} {b}>"] > quality["<{a}>"] > quality["<{b}>"] > 0


@pytest.mark.parametrize(("name", "support"), [("ZZ", 0.005), ("TZ", 0.2)])
def test_balancespan_output_matches_reference(reference_data, name, support):
    data = reference_data / f"sequences/sequences-{name}-30.txt.gz"
    result = patmine.run(
        "balancespan", data, overrides={"constraints.min_support": support, "search.list": "both"}
    )
    lines = [
        "|".join(map(",".join, p.fields["itemsets"]))
        + f"\t{p.support}\t{p.fields['dual_support']}\t{p.fields['common']}"
        for p in result
    ]
    with gzip.open(reference_data / f"expected/{name}_{support}_exact.tsv.gz", "rt") as file:
        assert sorted(lines) == sorted(file.read().splitlines())


def test_query_counts_match_thesis(reference_data):
    directory = reference_data / "sequences"

    def run_query(**conditions):
        overrides = {
            "constraints.min_support": 0.005,
            "data.reader.dictionary": str(directory / "dico-ZZ-30.txt"),
            "filters": [{"use": "query", **conditions}],
        }
        return patmine.run("balancespan", directory / "sequences-ZZ-30.txt.gz", overrides=overrides)

    assert len(run_query()) == 53_327
    assert len(run_query(simultaneous_duals=False)) == 43_610
    assert len(run_query(simultaneous_duals=False, players="both")) == 40_662
    actual = run_query(simultaneous_duals=False, players="both", contains=["RoachWarren", "Spire"])
    assert len(actual) == 290
    text = "<{SpawningPool+} {SpawningPool-} {SpineCrawler+} {RoachWarren+} {Spire-}>"
    example = next(pattern for pattern in actual if pattern.description == text)
    assert (example.support, round(example.fields["balance"], 4)) == (68, 0.4722)


def test_output_stops_at_its_limit(path):
    rows = [tuple(frozenset([n % 6]) for n in range(300))]
    result = mine_sequences("balancespan", write_spmf(path, rows), 1, budget__output=50_000)
    assert (len(result), result.stopped, result.stats["limit"]) == (50_000, "budget", "output")


@pytest.mark.parametrize("recipe", ["balancespan", "emerging-sequences"])
def test_bulk_output_equals_per_pattern_output(cli, recipe):
    expected = patmine.run(recipe, overrides={"constraints.min_support": 1})
    assert len(expected) > 300  # Enough for the bulk writer.
    arguments = "run", recipe, "--set", "constraints.min_support=1", "--format"
    assert json.loads(cli(*arguments, "json").out)["patterns"] == [p.to_dict() for p in expected]
    rows = [["" if x is None else str(x) for x in p.to_row().values()] for p in expected]
    assert list(csv.reader(cli(*arguments, "csv").out.splitlines()))[1:] == rows


@pytest.mark.parametrize("recipe", ["prefixspan", "balancespan"])
def test_multi_chunk_rows_with_rare_items_match_brute_force(path, recipe):
    """With over 64 items, some nodes are projected by scan and the others by bitmap."""
    random = np.random.default_rng(0)
    weights = 1 / np.arange(1, 91)
    rows = [
        tuple(frozenset(random.choice(90, 2, p=weights / weights.sum()).tolist()) for _ in range(n))
        for n in random.integers(1, 80, 70)
    ]
    result = mine_sequences(recipe, write_spmf(path, rows), 6, 3)
    assert len({item for p in result for items in p.fields["itemsets"] for item in items}) > 64
    assert list(result.membership().sum(axis=0)) == [pattern.support for pattern in result]
    actual = {parse_pattern(pattern) for pattern in result}
    for _ in range(300):
        a, b, letter = random.choice(90, 3, p=weights / weights.sum()).tolist()
        pattern = (frozenset([a]), frozenset([b, letter]))
        required = [pattern] if recipe == "prefixspan" else [pattern, get_dual_pattern(pattern)]
        assert all(len(select_rows(rows, p)) >= 6 for p in required) == bool(actual & set(required))


@pytest.mark.parametrize("recipe", ["prefixspan", "emerging-sequences", "balancespan"])
def test_parallel_output_equals_sequential_output(recipe):
    constraints = {"constraints.min_support": 1, "constraints.max_length": 5}
    sequential, parallel = (
        patmine.run(recipe, overrides=constraints | {"workers": n}) for n in (1, 2)
    )
    assert len(sequential) > 300
    assert [p.to_dict() for p in parallel] == [p.to_dict() for p in sequential]
