import collections

import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine
from support.subgroup_oracle import (
    MEASURES,
    compute_quality,
    enumerate_extents,
    get_result_extents,
    make_noisy_table,
    run_search,
    tables,
)

TWO_SIDED = {"gini", "entropy-gain", "chi-squared"}


def run_sampling(table, iterations, search=None, **sections):
    search = {"use": "sample"} | (search or {})
    return run_search(table, search, budget={"iterations": iterations}, **sections)


@pytest.mark.parametrize("around", ["positive", "row", "nothing"])
@given(
    table=tables(max_rows=6),
    measure=st.sampled_from(list(MEASURES)),
    min_support=st.integers(1, 2),
    max_length=st.sampled_from([None, 1, 2]),
    value_sets=st.booleans(),
)
def test_large_budget_equals_brute_force(
    around, table, measure, min_support, max_length, value_sets
):
    constraints = {"min_support": min_support, "max_length": max_length}
    language = {"use": "table", "value_sets": value_sets}
    search = {"around": around, "attempts": 8}
    result = run_sampling(
        table, 20_000, search, measure=measure, constraints=constraints, language=language
    )
    expected = enumerate_extents(table, value_sets=value_sets, **constraints)
    if around == "positive" and measure not in TWO_SIDED:
        all_rows = frozenset(range(len(table["y"])))
        expected = {rows for rows in expected if any(table["y"][row] for row in rows)} | {all_rows}
    extents = get_result_extents(table, result)
    assert sorted(map(sorted, extents)) == sorted(map(sorted, expected))
    qualities = [pattern.quality for pattern in result]
    assert qualities == pytest.approx(
        [compute_quality(table, rows, measure) for rows in extents], abs=1e-12
    )
    assert qualities == sorted(qualities, reverse=True)
    assert result.stopped == "budget"


@pytest.mark.parametrize("rows", [63, 64, 65])
def test_path_keeps_drawn_row_across_word_boundaries(rows):
    table = {"x": [f"v{row}" for row in range(rows)], "y": [1] * (rows - 1) + [0]}
    extents = get_result_extents(table, run_sampling(table, 5000))
    assert {min(extent) for extent in extents if len(extent) == 1} == set(range(rows - 1))


def test_value_is_drawn_in_proportion_to_positive_rows():
    table = {"x": list("aaab" + "b" * 20 + "c"), "y": [1] * 4 + [0] * 21}
    draw_counts = collections.Counter(
        pattern.description for seed in range(200) for pattern in run_sampling(table, 1, seed=seed)
    )
    assert draw_counts["x = c"] == 0
    assert 130 <= draw_counts["x = a"] <= 170
    assert draw_counts["x = a"] + draw_counts["x = b"] >= 190


def test_seed_is_reproducible_for_any_slice_size(monkeypatch):
    table = make_noisy_table(0, 200, 4, 20)

    def get_descriptions(seed):
        return [pattern.description for pattern in run_sampling(table, 300, seed=seed)]

    expected = get_descriptions(1)
    assert expected != get_descriptions(2)
    monkeypatch.setattr("patmine_heuristics.sampling.search._PATTERN_BATCH_SIZE", 1)
    assert expected == get_descriptions(1)


def test_short_jump_produces_longer_paths():
    table = make_noisy_table(0, 200, 2, 200)
    short_jump_count, long_jump_count = (
        run_sampling(table, 20, {"jump": jump}).stats["scored"] for jump in (1, None)
    )
    assert short_jump_count > 5 * long_jump_count


@pytest.mark.parametrize("recipe", ["sequence-mcts", "polygon-mcts", "gradual-mcts"])
def test_sampling_supports_other_languages(recipe):
    result = patmine.run(recipe, overrides={"search": "sample", "budget.iterations": 50})
    assert result[0].quality > 0.01
    assert result.membership().sum(axis=0).tolist() == [pattern.support for pattern in result]


def test_path_terminates_in_infinite_python_language():
    class Endless(patmine.ObjectSpace):
        def root(self):
            return 0

        def refine(self, depth):
            return [depth + 1]

        def select(self, depth):
            return self.task.data["x"].values >= min(depth, 2)

    class Depths(patmine.Language):
        name = "depths"
        offers = frozenset({"steps"})

        def bind(self, task):
            return Endless(task)

    table = {"x": [0, 1, 2, 2], "y": [0, 0, 1, 1]}
    result = run_sampling(table, 1, {"jump": 1}, language=Depths())
    assert [pattern.support for pattern in result] == [2, 3, 4]


def test_sampling_recipe_finds_optimum_of_example():
    optimum = patmine.run("exhaustive", overrides={"filters.top.k": 1})[0].quality
    assert patmine.run("sampling")[0].quality == pytest.approx(optimum)
