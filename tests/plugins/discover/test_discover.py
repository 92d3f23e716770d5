import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

import patmine
from support.subgroup_oracle import (
    compute_jaccard,
    compute_quality,
    enumerate_extents,
    get_result_extents,
    make_noisy_table,
    run_search,
    select_rows,
    tables,
)
from support.top_subgroups import find_top_subgroups

UNTIMED = {"budget.seconds": None}
SMALL_SAMPLE = {"search.sample": 2000}


def planted(rows, seed=0, inside=0.8, outside=0.1):
    random = np.random.default_rng(seed)
    table = {f"x{i}": random.random(rows) for i in range(4)}
    table |= {f"c{i}": random.choice(list("abcde"), rows) for i in range(2)}
    rule = (table["x0"] > 0.35) & (table["x1"] < 0.55) & np.isin(table["c0"], ["a", "b"])
    table["y"] = (random.random(rows) < np.where(rule, inside, outside)).astype(int)
    return {name: cells.tolist() for name, cells in table.items()}, frozenset(np.flatnonzero(rule))


@pytest.mark.parametrize("method", ["permutation", "holdout"])
@pytest.mark.parametrize("overrides", [{}, SMALL_SAMPLE], ids=["whole", "sampled"])
def test_a_planted_rule_is_found_and_significant(method, overrides):
    table, rule = planted(12_000)
    result = find_top_subgroups(
        table, "y", overrides=UNTIMED | overrides | {"filters.significance.method": method}
    )
    found = get_result_extents(table, result)
    assert compute_jaccard(found[0], rule) > 0.97
    assert [p.quality for p in result] == pytest.approx(
        [compute_quality(table, rows) for rows in found]
    )
    assert result[0].fields["significant"]
    assert result[0].fields["rate_low"] < 0.8 < result[0].fields["rate_high"]
    assert result[0].fields["lift"] == pytest.approx(result[0].fields["rate"] / np.mean(table["y"]))
    assert ("quality_bound" in result.stats) == (method == "permutation")


@pytest.mark.parametrize("method", ["permutation", "holdout"])
@pytest.mark.parametrize("numeric", [False, True])
def test_noise_is_seldom_significant(method, numeric):
    alarms = 0
    for seed in range(20):
        table, _ = planted(120, seed, 0.3, 0.3)
        if numeric:
            table["y"] = np.random.default_rng(100 + seed).lognormal(size=120)
        options = {
            "filters.significance": {"method": method, "shuffles": 19},
            "search.stages": [{"search": "beam"}],
        }
        result = find_top_subgroups(
            table, "y", overrides=UNTIMED | options | {"search.prove": None}
        )
        assert len(result)
        alarms += any(pattern.fields["significant"] for pattern in result)
    assert alarms <= 3


def test_a_modest_effect_needs_and_survives_the_shuffles():
    table, _ = planted(400, inside=0.75, outside=0.3)
    result = find_top_subgroups(table, "y", overrides=UNTIMED)
    assert result.stats["test"] == "permutation"
    assert result[0].fields["significant"]
    assert not all(pattern.fields["significant"] for pattern in result)


@settings(max_examples=25)
@given(tables(max_rows=12))
def test_the_bound_is_the_true_optimum_and_the_first_finding_reaches_it(table):
    options = {"constraints.min_support": 1, "prepare": [], "filters.significance.shuffles": 1}
    result = find_top_subgroups(table, "y", overrides=UNTIMED | options)
    optimum = max(
        compute_quality(table, rows) for rows in enumerate_extents(table, 1, 3, value_sets=True)
    )
    assert result.stats["quality_bound"] == pytest.approx(optimum)
    assert not optimum or result[0].quality == pytest.approx(optimum)


def test_findings_are_different_and_every_condition_counts():
    table = make_noisy_table(0, 500, 6, 40)
    result = find_top_subgroups(table, "y", overrides=UNTIMED)
    found = get_result_extents(table, result)
    assert len(found) >= 6
    assert max(itertools.starmap(compute_jaccard, itertools.combinations(found, 2))) <= 0.35
    for pattern in result.patterns[1:]:  # the first is kept as it was proved
        conditions = pattern.fields["conditions"]
        for rest in itertools.combinations(conditions, len(conditions) - 1):
            assert compute_quality(table, select_rows(table, rest)) < 0.9951 * pattern.quality
    assert find_top_subgroups(table, "y", overrides=UNTIMED).patterns == result.patterns


def test_only_a_proved_optimum_keeps_a_condition_that_adds_next_to_nothing():
    table = {"x": [row / 2 for row in range(1000)], "y": [0] * 500 + [1] * 499 + [0]}
    proved = find_top_subgroups(table, "y", overrides=UNTIMED)
    assert (proved[0].support, proved[0].quality) == (499, proved.stats["quality_bound"])
    assert "proved" not in proved[0].fields
    assert (
        find_top_subgroups(table, "y", overrides=UNTIMED | {"search.prove": None})[0].support == 500
    )


@pytest.mark.parametrize("weights", [None, "w"])
def test_a_weaker_rule_follows_the_first_and_no_diluted_copy_does(weights):
    table, rule = planted(4000, inside=0.9, outside=0.05)
    random = np.random.default_rng(1)
    weaker = frozenset(np.flatnonzero(np.greater(table["x2"], 0.9)))
    table["y"] = [y or int(r in weaker and random.random() < 0.5) for r, y in enumerate(table["y"])]
    table |= {"w": random.integers(1, 4, 4000).tolist()} if weights else {}

    def later_findings(**changes):
        result = find_top_subgroups(table, "y", weights=weights, overrides=UNTIMED | changes)
        first, *later = get_result_extents(table, result)
        assert compute_jaccard(first, rule) > 0.9
        return later

    def is_diluted(rows):
        outside = [table["y"][row] for row in rows - rule]
        return len(rows & rule) > len(rule) / 2 and np.mean(outside) < 0.12

    assert any(map(is_diluted, later_findings(**{"filters.2.min_novelty": 0})))
    later = later_findings()
    assert not any(map(is_diluted, later))
    assert compute_jaccard(later[0], weaker) > 0.8


def test_climbing_finds_exact_thresholds_in_a_few_iterations():
    table, rule = planted(3000, inside=1, outside=0)
    search = {"use": "mcts", "rollout": "climb", "expand": {"refinement": "best-threshold"}}
    language = {"use": "table", "value_sets": True}
    result = run_search(
        table, search, language=language, budget={"iterations": 10}, filters=["top"]
    )
    assert get_result_extents(table, result)[0] == rule


@given(tables())
def test_best_thresholds_still_lead_to_a_complete_search(table):
    search = {"use": "mcts", "rollout": "climb", "expand": {"refinement": "best-threshold"}}
    assert set(get_result_extents(table, run_search(table, search))) == enumerate_extents(table)


def test_a_numeric_target_gets_its_mean_and_histogram():
    table, rule = planted(1000)
    table["y"] = [5.0 * (row in rule) + noise for row, noise in enumerate(table.pop("x3"))]
    result = find_top_subgroups(table, "y", overrides=UNTIMED)
    best = result[0].fields
    assert get_result_extents(table, result)[0] == rule
    assert best["mean_low"] < 5.5 < best["mean_high"]
    assert sum(best["histogram"]) == len(rule)
    assert result.stats["mean"] == pytest.approx(np.mean(table["y"]))


def test_the_command_takes_a_target_and_prints_a_recipe_that_gives_the_same(cli):
    table, _ = planted(300)
    table["y"] = [">=50" if label else "<50" for label in table["y"]]
    lines = [table, *zip(*table.values(), strict=True)]
    Path("t.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    arguments = ("discover", "t.csv", "--target", "y=>=50", "--seed", "3", "--seconds", "60")
    direct = json.loads(cli(*arguments, "--format=json").out)
    cli(*arguments, "--print-recipe", "--output=mine.yaml")
    assert (
        json.loads(cli("run", "mine.yaml", "--format=json").out)["patterns"] == direct["patterns"]
    )
    assert (direct["recipe"]["target"]["value"], direct["recipe"]["seed"]) == (">=50", 3)
    outcome = cli("discover", "t.csv", "--target", "yy")
    assert (outcome.status, outcome.err) == (
        2,
        "patmine: --target: target.column: unknown column 'yy'; did you mean 'y'?\n",
    )


@pytest.mark.parametrize(
    ("name", "column", "value", "peer"),
    [
        ("credit-g", "class", "bad", 0.0584),
        ("adult", "income", ">50K", 0.10305),
        ("wdbc", "diagnosis", "malignant", 0.205886),
        ("diabetes", "progression", None, 785),
    ],
)
def test_it_matches_the_best_known_quality(reference_data, name, column, value, peer):
    result = find_top_subgroups(
        reference_data / f"tables/{name}.csv", column, value, overrides=UNTIMED
    )
    assert result.stopped == "complete"
    assert result[0].quality >= peer


def test_a_small_gain_over_the_whole_table_is_still_a_finding():
    table = {"x": [row / 2 for row in range(400)], "y": [0, *[1, 1, 0, 1, 1] * 79, 1, 1, 1, 1]}
    result = find_top_subgroups(table, "y", overrides=UNTIMED | {"measure": "f1"})
    assert result[0].description == "x >= 0.5"


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_a_z_score_does_not_depend_on_the_unit(scale):
    table = {"x": [row / 2 for row in range(40)], "y": [row * 1.5 * scale for row in range(40)]}
    result = find_top_subgroups(
        table, "y", overrides=UNTIMED | {"measure": "z-score", "prepare": []}
    )
    assert result[0].quality == pytest.approx(4.217, abs=1e-3)
    assert result[0].fields["mean_low"] < result[0].fields["mean"] < 60 * scale


def test_a_target_with_a_very_narrow_range_has_a_histogram():
    table = {"x": [1.5, 2.5, 3.5] * 8, "y": [0.3, 0.1 + 0.2, 0.30000000000000016] * 8}
    assert sum(patmine.discover(table, "y").stats["histogram"]) == 24


def test_findings_can_be_ranked_by_their_lift():
    result = patmine.run(
        "top-subgroups", overrides={"filters": ["top", "effect", {"use": "rank", "by": "lift"}]}
    )
    lifts = [pattern.fields["lift"] for pattern in result]
    assert lifts == sorted(lifts, reverse=True) != sorted(lifts)
