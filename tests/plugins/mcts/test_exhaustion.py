import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine
from support.subgroup_oracle import (
    MEASURES,
    TOY_TABLE,
    compute_quality,
    enumerate_extents,
    get_result_extents,
    run_search,
    tables,
)

POLICIES = st.fixed_dictionaries(
    {
        "use": st.just("mcts"),
        "select": st.sampled_from(["uct", "ucb1", "ucb1-tuned", "sp-mcts"]),
        "rollout": st.sampled_from(["naive", "direct-freq", "large-freq", "tournament"]),
        "reward": st.sampled_from(["terminal", "random", "max", "mean", "top-k-mean"]),
        "memory": st.sampled_from(["none", "all", "top-k"]),
        "update": st.sampled_from(["mean", "max", "top-k-mean"]),
    }
)


@pytest.mark.parametrize("duplicates", ["none", "lectic", "unify"])
@pytest.mark.parametrize("refinement", ["direct", "generator", "label"])
@given(
    table=tables(max_rows=6),
    search=POLICIES,
    expand=st.sampled_from(["random", "widening"]),
    measure=st.sampled_from(list(MEASURES)),
    min_support=st.integers(1, 2),
    max_length=st.sampled_from([None, 1, 2]),
)
def test_complete_search_equals_brute_force(
    refinement, duplicates, table, search, expand, measure, min_support, max_length
):
    search["expand"] = {"use": expand, "refinement": refinement, "duplicates": duplicates}
    if duplicates == "lectic" and expand == "random":
        search["select"] = "dfs-uct"
    constraints = {"min_support": min_support, "max_length": max_length}
    result = run_search(table, search, measure=measure, constraints=constraints)
    extents = get_result_extents(table, result)
    assert result.stopped == "complete"
    assert sorted(map(sorted, extents)) == sorted(
        map(sorted, enumerate_extents(table, **constraints))
    )
    qualities = [pattern.quality for pattern in result]
    assert qualities == pytest.approx(
        [compute_quality(table, rows, measure) for rows in extents], abs=1e-12
    )
    assert qualities == sorted(qualities, reverse=True)


@pytest.mark.parametrize("refinement", ["direct", "generator", "label"])
@pytest.mark.parametrize("rows", [63, 64, 65, 129])
def test_tree_without_memory_is_complete_across_word_boundaries(refinement, rows):
    draw = random.Random(rows).choice
    table = {
        "x": [draw([None, *range(6)]) for _ in range(rows)],
        "z": [draw([0, 0, 0, 1, 2]) for _ in range(rows)],
        "y": [1] * 64 + [0] * (rows - 64) if rows > 64 else [draw([0, 1]) for _ in range(rows)],
    }
    result = run_search(
        table, {"use": "mcts", "memory": "none", "expand": {"refinement": refinement}}
    )
    assert set(get_result_extents(table, result)) == enumerate_extents(table)


@pytest.mark.parametrize(("min_support", "count"), list(enumerate([39, 33, 22, 12, 5, 1], 1)))
def test_toy_table_closed_pattern_count_matches_reference(min_support, count):
    assert len(run_search(TOY_TABLE, label="l1", constraints={"min_support": min_support})) == count


@pytest.mark.parametrize(
    ("label", "optimum", "rows"),
    [("l1", 2 / 9, {0, 5}), ("l2", 1 / 6, {1, 2, 4, 5}), ("l3", 5 / 36, {3})],
)
def test_toy_table_best_subgroup_matches_reference(label, optimum, rows):
    result = run_search(TOY_TABLE, label=label)
    assert result[0].quality == pytest.approx(optimum)
    assert get_result_extents(TOY_TABLE, result)[0] == rows


@pytest.mark.parametrize(("duplicates", "nodes"), [("none", 15), ("lectic", 10), ("unify", 10)])
def test_node_count_includes_duplicates_only_under_policy_none(duplicates, nodes):
    search = {"use": "mcts", "expand": {"refinement": "direct", "duplicates": duplicates}}
    assert run_search({"x": [1, 2, 3, 4], "y": [0, 1, 1, 0]}, search).stats["nodes"] == nodes


def test_widening_descends_before_root_is_fully_expanded():
    draw = random.Random(0).choice
    table = {name: [draw("pqrs") for _ in range(200)] for name in "abcdefgh"}
    table["y"] = [draw([0, 1]) for _ in range(200)]

    def get_max_condition_count(expand):
        search = {"use": "mcts", "expand": expand, "memory": "none"}
        result = run_search(table, search, budget={"iterations": 30})
        return max(len(pattern.fields["conditions"]) for pattern in result)

    assert get_max_condition_count("random") == 1 < get_max_condition_count("widening")


@pytest.mark.parametrize(
    ("table", "target", "optimum"),
    [
        ("mushroom", {"column": "class", "value": "p"}, 0.19377),
        ("tictactoe", {"column": "positive"}, 0.06965),
        ("haberman", {"column": "class", "value": 2}, 0.07709),
    ],
)
def test_default_recipe_finds_known_optima(reference_data, table, target, optimum):
    result = patmine.run(
        "mcts4dm", reference_data / f"tables/{table}.csv", overrides={"target": target}
    )
    assert result[0].quality == pytest.approx(optimum, abs=5e-6)
