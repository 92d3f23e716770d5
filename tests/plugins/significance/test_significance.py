import itertools
import json
import math

import numpy as np
import pytest

import patmine
from patmine_significance import permutation
from support.top_subgroups import find_top_subgroups

QUICK = {"budget.seconds": None, "search.stages": [{"search": "beam"}], "search.prove": None}


def generate_noise(random, row_count, column_count=4):
    return {f"x{index}": random.normal(size=row_count) for index in range(column_count)}


def generate_above_sample_size(random):
    return generate_noise(random, 5001) | {"y": random.normal(size=5001)}


def generate_many_levels(random):
    levels = {name: random.integers(0, 400, 20_000).astype(str) for name in "ab"}
    return levels | {"y": random.integers(0, 2, 20_000)}


def generate_rare_class(random):
    return generate_noise(random, 20_000, 2) | {"y": random.permutation(20_000) < 20}


def generate_duplicates(random):
    table = generate_noise(random, 300) | {"y": random.integers(0, 2, 300)}
    return {name: np.tile(values, 2) for name, values in table.items()}


def count_false_alarms(generate, run_count, target="y", overrides=None, **arguments):
    results = (
        find_top_subgroups(
            generate(np.random.default_rng(seed)),
            target,
            seed=seed,
            overrides=QUICK | (overrides or {}),
            **arguments,
        )
        for seed in range(run_count)
    )
    return sum(any(pattern.fields["significant"] for pattern in result) for result in results)


@pytest.mark.parametrize(
    "generate",
    [generate_above_sample_size, generate_many_levels, generate_rare_class, generate_duplicates],
)
def test_noise_is_rarely_significant(generate):
    assert count_false_alarms(generate, 10, overrides={"prepare": []}) <= 1


def test_holdout_keeps_copies_of_a_row_together():
    overrides = {"filters.significance.method": "holdout"}
    assert count_false_alarms(generate_duplicates, 10, overrides=overrides) <= 1


def test_weights_that_follow_a_column_cause_no_false_alarms():
    def generate(random):
        table = generate_noise(random, 500)
        return table | {"y": random.normal(size=500), "w": np.exp(1.5 * table["x0"])}

    assert count_false_alarms(generate, 10, weights="w") <= 1


@pytest.mark.parametrize("method", ["permutation", "holdout"])
@pytest.mark.parametrize("measure", ["slope", "correlation"])
def test_unequal_variances_are_not_a_change_of_model(measure, method):
    def generate(random):
        table = generate_noise(random, 600)
        price = random.normal(size=600) * np.exp(table["x0"])
        return table | {"y": price, "treated": random.integers(0, 2, 600)}

    overrides = {"measure": measure, "filters.significance.method": method}
    assert count_false_alarms(generate, 10, ["y", "treated"], overrides) <= 1


def test_duplicates_are_counted_and_reported():
    result = find_top_subgroups(generate_duplicates(np.random.default_rng(0)), "y", overrides=QUICK)
    assert result.stats["duplicate_rows"] == 300
    assert "300 rows are duplicates" in str(result)


@pytest.mark.parametrize(("repeat_count", "expected"), [(1, None), (3, 1000)])
def test_equal_rows_of_few_levels_are_duplicates_only_if_all_repeat(repeat_count, expected):
    random = np.random.default_rng(0)
    table = {name: random.choice(list("uvw"), 500) for name in "abc"}
    table["y"] = (table["a"] == "u") & (table["b"] != "v")
    table = {name: np.tile(values, repeat_count) for name, values in table.items()}
    result = find_top_subgroups(table, "y", overrides=QUICK)
    assert result.stats.get("duplicate_rows") == expected
    assert result[0].fields["significant"]


def test_effect_on_a_mostly_zero_target_is_significant(reference_data):
    path = reference_data / "analysis/hillstrom.csv.gz"
    overrides = {"measure": {"use": "mean-shift", "exponent": 1}, "budget.seconds": None}
    overrides |= {"data.ignore": ["visit", "conversion"], "search.prove": None}
    result = find_top_subgroups(path, "spend", overrides=overrides)
    assert result[0].support > 15_000
    assert result[0].fields["significant"]


def generate_clear_effect():
    random = np.random.default_rng(3)
    table = generate_noise(random, 300)
    rates = np.where((table["x0"] > 0) & (table["x1"] > 0), 0.85, 0.3)
    return table | {"y": random.random(300) < rates}


def test_p_value_at_its_floor_prints_as_a_bound():
    overrides = QUICK | {"filters.significance.shuffles": 19}
    result = find_top_subgroups(generate_clear_effect(), "y", overrides=overrides)
    assert result[0].fields["p_value"] == pytest.approx(0.05)
    assert "<=0.050" in str(result)


@pytest.fixture
def interrupt_shuffles(monkeypatch):
    find_maximum = permutation._ShuffleSearcher._find_maximum

    def interrupt(searcher, evidence):
        searcher._problem.cancel_event.set()
        return find_maximum(searcher, evidence)

    monkeypatch.setattr(permutation._ShuffleSearcher, "_find_maximum", interrupt)


@pytest.mark.usefixtures("interrupt_shuffles")
def test_interrupt_ends_the_shuffles_and_keeps_bonferroni_results():
    result = patmine.run("top-subgroups", overrides={"filters.significance.shuffles": 10**6})
    assert result.stopped == "interrupt"
    assert result.stats["shuffles"] <= 1
    assert result[0].fields["significant"]


@pytest.mark.usefixtures("interrupt_shuffles")
def test_interrupted_test_says_not_tested():
    result = find_top_subgroups(generate_duplicates(np.random.default_rng(0)), "y", overrides=QUICK)
    first = json.loads(result.to_json())["patterns"][0]
    assert (first["p_value"], first["significant"]) == (None, None)
    for text in (str(result), result.to_html()):
        assert "not tested" in text
        assert "Chance alone" not in text


def test_table_code_lengths_satisfy_the_kraft_inequality():
    rows = list(itertools.product(range(4), "abcd", [0.5, 1.5, 2.5, None]))
    table = dict(zip("ncm", map(list, zip(*rows, strict=True)), strict=True))
    table["y"] = [index % 3 == 0 for index in range(len(rows))]
    recipe = {"search": "mcts", "language": {"use": "table", "value_sets": True}, "target": "y"}
    space = patmine.run(recipe, table, overrides={"budget.iterations": 1}).space
    intervals = [(low, high) for low in range(4) for high in range(low, 4)]
    choices = [
        [pair for pair in intervals if pair != (0, 3)],
        [(~mask, 0) for mask in range(1, 15)],
        [*(pair for pair in intervals if pair[1] < 3), (3, 3)],
    ]
    total = 0.0
    for conditions in itertools.product(*([None, *pairs] for pairs in choices)):
        words = [word for c, pair in enumerate(conditions) if pair for word in (c, *pair)]
        if words:
            total += math.exp(-space.get_code_length(np.array([len(words), *words], np.int32)))
    assert 0.3 < total <= 1
