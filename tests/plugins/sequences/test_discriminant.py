import numpy as np
import pytest
from hypothesis import given

import patmine
from support.sequence_oracle import (
    count_items,
    databases,
    enumerate_frequent,
    iter_deletions,
    iter_insertions,
    parse_pattern,
    select_rows,
    write_spmf,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("sequences") / "rows.spmf"


def run_search(recipe, path, rows, overrides):
    labels = ["ab"[index % 2] for index in range(len(rows))]
    return patmine.run(
        recipe, write_spmf(path, rows, labels), overrides={"target.value": "a"} | overrides
    )


def compute_wracc(rows, pattern):
    covered_rows = select_rows(rows, pattern)
    positives, all_positives = sum(index % 2 == 0 for index in covered_rows), (len(rows) + 1) // 2
    return (positives * len(rows) - len(covered_rows) * all_positives) / len(rows) ** 2


@given(databases(min_rows=2))
def test_mcts_exhausts_the_sequences(path, rows):
    overrides = {"constraints.max_length": 3, "filters": [], "budget.iterations": 100_000}
    result = run_search("sequence-mcts", path, rows, overrides)
    covers = {frozenset(covered_rows) for covered_rows in enumerate_frequent(rows, 1, 3).values()}
    actual = {frozenset(np.flatnonzero(mask)) for mask in result.membership().T}
    assert result.stopped == "complete"
    assert actual == covers | {frozenset(range(len(rows)))}
    assert [pattern.quality for pattern in result] == [
        compute_wracc(rows, parse_pattern(pattern)) for pattern in result
    ]


@given(databases(min_rows=2))
def test_seqscout_qualities_are_exact_and_constraints_hold(path, rows):
    limits = {"constraints": {"min_support": 2, "max_length": 3}, "budget.iterations": 200}
    for finding in run_search("seqscout", path, rows, limits | {"filters": []}):
        pattern = parse_pattern(finding)
        assert finding.support == len(select_rows(rows, pattern)) >= 2
        assert finding.quality == compute_wracc(rows, pattern)
        assert 1 <= count_items(pattern) <= 3


@given(databases(min_rows=2))
def test_seqscout_with_one_iteration_reaches_local_optimum(path, rows):
    result = run_search("seqscout", path, rows, {"budget.iterations": 1})
    assert bool(result) == any(rows[::2])
    for best in result.patterns[:1]:
        pattern = parse_pattern(best)
        neighbours = [
            *iter_insertions(pattern, [0, 1, 2, 3, 9]),
            *filter(None, iter_deletions(pattern)),
        ]
        assert all(
            compute_wracc(rows, neighbour) <= best.quality
            for neighbour in neighbours
            if select_rows(rows, neighbour)
        )


class Purity(patmine.Measure):
    name = "purity"

    def score(self, positives, negatives, all_positives, all_negatives):
        return positives - 3.0 * negatives


@pytest.mark.parametrize("measure", ["wracc", "f1", "informedness", Purity()])
def test_seqscout_finds_the_planted_sequence_under_any_measure(measure):
    result = patmine.run("seqscout", overrides={"measure": measure})
    assert result[0].description == "<{product, reviews} {basket}>"


def test_seqscout_with_infinite_quality_is_deterministic():
    first, second = (patmine.run("seqscout", overrides={"measure": "growth-rate"}) for _ in "12")
    assert first[0].quality == np.inf
    assert first.patterns == second.patterns


def test_beam_search_finds_planted_sequence():
    result = patmine.run("seqscout", overrides={"search": "beam"})
    assert result[0].description == "<{product, reviews} {basket}>"


@pytest.mark.parametrize(
    ("name", "value", "original"), [("promoters", "+", 0.1274), ("aslbu", "195", 0.1183)]
)
def test_seqscout_median_quality_reaches_reference(reference_data, name, value, original):
    data = reference_data / f"sequences/{name}.data"
    runs = [
        patmine.run("seqscout", data, overrides={"target.value": value, "seed": seed})
        for seed in range(5)
    ]
    assert round(np.median([run[0].quality for run in runs]), 4) >= original
