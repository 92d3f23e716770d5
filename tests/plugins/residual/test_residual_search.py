import datetime
import json
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings

import patmine
from support.subgroup_oracle import get_result_extents, select_rows, tables


def generate_features(row_count, seed=0):
    random = np.random.default_rng(seed)
    columns = {f"x{index}": random.random(row_count).round(3) for index in range(5)}
    columns |= {f"c{index}": random.choice(list("abcde"), row_count) for index in range(2)}
    return pd.DataFrame(columns), random


def plant_rules(row_count=6000, seed=0):
    frame, random = generate_features(row_count, seed)
    rules = [
        (frame.x0 >= 0.6) & (frame.x1 <= 0.3),
        (frame.c0 == "b") & frame.x2.between(0.2, 0.7),
        frame.c1.isin(["a", "d"]) & (frame.x3 >= 0.8),
    ]
    return frame, np.column_stack(rules), random


def draw_outcomes(random, rates):
    return (random.random(len(rates)) < rates).astype(int)


def compute_jaccard(rules, masks):
    common = rules.T.astype(float) @ masks
    return common / (rules.sum(axis=0)[:, None] + masks.sum(axis=0) - common)


def select_significant(result):
    return result.membership()[:, [bool(pattern.fields["significant"]) for pattern in result]]


def assert_recovers(result, rules, min_jaccard=0.9):
    jaccard = compute_jaccard(rules, select_significant(result))
    assert jaccard.shape[1] == rules.shape[1], str(result)
    assert jaccard.max(axis=1).min() > min_jaccard, str(result)
    assert jaccard.max(axis=1).mean() > 0.9, str(result)


TARGETS = {
    "additive": lambda random, rules: draw_outcomes(random, 0.1 + rules @ [0.4, 0.3, 0.3]),
    "maximum": lambda random, rules: draw_outcomes(random, 0.1 + (rules * [0.5, 0.4, 0.4]).max(1)),
    "logistic": lambda random, rules: draw_outcomes(
        random, 1 / (1 + np.exp(3 - 2.2 * rules.sum(1)))
    ),
    "normal": lambda random, rules: random.normal(size=len(rules)) + rules.sum(1),
    "log-normal": lambda random, rules: np.exp(random.normal(size=len(rules)) + rules.any(1)),
    "mostly-zero": lambda random, rules: (
        random.lognormal(size=len(rules)) * draw_outcomes(random, 0.02 + 0.3 * rules.any(1))
    ),
}


@pytest.mark.parametrize("kind", TARGETS)
def test_planted_rules_are_the_only_significant_findings(kind):
    frame, rules, random = plant_rules()
    # With few, heavy-tailed non-zero values, a needless bound sometimes pays its price.
    min_jaccard = 0.8 if kind == "mostly-zero" else 0.9
    assert_recovers(patmine.discover(frame, TARGETS[kind](random, rules)), rules, min_jaccard)


def test_rare_target_in_a_sampled_table_is_explained():
    frame, rules, random = plant_rules(120_000)
    result = patmine.discover(frame, draw_outcomes(random, 0.001 + 0.02 * rules.sum(1)))
    assert_recovers(result, rules)


def test_weights_change_the_rates_and_keep_the_rules():
    frame, rules, random = plant_rules()
    outcomes, weights = TARGETS["additive"](random, rules), random.integers(1, 5, len(frame))
    result = patmine.discover(frame, outcomes, weights=weights)
    assert_recovers(result, rules)
    mask = result.membership()[:, 0]
    assert result[0].fields["rate"] == pytest.approx(
        np.average(outcomes[mask], weights=weights[mask])
    )


@pytest.mark.parametrize(
    ("direction", "expected"), [("higher", [0]), ("lower", [1]), ("both", [0, 1])]
)
@pytest.mark.parametrize("is_binary", [True, False])
def test_direction_selects_the_findings(direction, expected, is_binary):
    frame, rules, random = plant_rules()
    means = 0.5 + rules[:, :2] @ [0.4, -0.4]
    target = (
        draw_outcomes(random, means) if is_binary else means + random.normal(0, 0.4, len(means))
    )
    result = patmine.discover(frame, target, direction=direction)
    assert compute_jaccard(rules, select_significant(result)).max(axis=1)[expected].min() > 0.9
    differences = [target[mask].mean() - target.mean() for mask in result.membership().T]
    assert {np.sign(difference) for difference in differences} == {1 - 2 * i for i in expected}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("kind", ["additive", "log-normal", "mostly-zero"])
def test_noise_has_no_significant_finding(kind, seed):
    frame, rules, random = plant_rules(1500, seed)
    result = patmine.discover(frame, TARGETS[kind](random, np.zeros_like(rules)))
    assert not select_significant(result).size


def test_unequal_variance_is_not_a_higher_mean():
    frame, rules, random = plant_rules()
    target = random.normal(size=len(frame)) * np.where(rules[:, 0], 3, 1)
    assert not select_significant(patmine.discover(frame, target)).size


def test_duplicated_rows_do_not_make_noise_significant():
    frame, random = generate_features(500)
    frame = pd.concat([frame.assign(y=random.integers(0, 2, 500))] * 4)
    result = patmine.discover(frame, "y")
    assert result.stats["duplicate_rows"] == 1500
    assert not select_significant(result).size


def test_noise_levels_join_no_finding():
    frame, rules, random = plant_rules()
    frame["group"] = random.choice([f"g{index}" for index in range(50)], len(frame))
    result = patmine.discover(frame, TARGETS["additive"](random, rules))
    # In this draw, the bounds x2 >= 0.1 and x2 >= 0.2 are within about one nat of each other.
    assert_recovers(result, rules, min_jaccard=0.8)
    assert not any("group" in p.description for p in result if p.fields["significant"])


def test_levels_that_go_opposite_ways_are_not_joined():
    random = np.random.default_rng(0)
    plan, term = random.choice(list("abc"), 9000), random.choice(["short", "long"], 9000)
    rates = np.select([plan == "a", plan == "b"], [0.6, 0.35], 0.03) * np.where(
        term == "short", 1.3, 0.4
    )
    result = patmine.discover({"plan": plan, "term": term}, draw_outcomes(random, rates))
    assert result[0].fields["significant"]
    for pattern, mask in zip(result, result.membership().T, strict=True):
        assert "plan" not in pattern.description or "c" not in plan[mask]


def test_thresholds_are_round_and_cover_dates_and_missing_values():
    random = np.random.default_rng(0)
    days, amounts = random.integers(0, 730, 4000), (random.random(4000) * 1000).round(2)
    dates = [datetime.date(2023, 1, 1) + datetime.timedelta(int(day)) for day in days]
    is_missing = random.random(4000) < 0.1
    rules = np.column_stack([(days >= 365) & (amounts >= 700), is_missing])
    frame = pl.DataFrame(
        {"day": dates, "amount": amounts, "age": np.where(is_missing, np.nan, days % 50)}
    )
    result = patmine.discover(frame, draw_outcomes(random, 0.05 + 0.8 * rules.any(1)))
    assert {p.description for p in result if p.fields["significant"]} == {
        "day >= 2024-01-01 and amount >= 700",
        "age is missing",
    }


def test_findings_are_listed_per_class():
    frame, rules, random = plant_rules()
    planted = np.select(rules.T.tolist(), ["red", "green", "blue"], "grey")
    labels = np.where(
        random.random(len(frame)) < 0.7, planted, random.choice(np.unique(planted), len(frame))
    )
    result = patmine.discover(frame, labels)
    for name, rule in zip(["red", "green", "blue"], rules.T, strict=True):
        index = [pattern.fields["class"] for pattern in result].index(name)
        mask, fields = result.membership()[:, index], result[index].fields
        assert compute_jaccard(rule[:, None], mask[:, None]) > 0.75
        assert fields["rate"] == pytest.approx(np.mean(labels[mask] == name))
        assert fields["base_rate"] == pytest.approx(np.mean(labels == name))


def test_findings_are_listed_per_label():
    frame, rules, random = plant_rules()
    labels = pd.DataFrame(
        {f"l{i}": draw_outcomes(random, 0.1 + 0.5 * rules[:, i]) for i in range(3)}
    )
    result = patmine.discover(frame, labels)
    assert_recovers(result, rules)
    assert {p.fields["labels"] for p in result if p.fields["significant"]} == set(labels)


def test_intervals_contain_the_true_rate_and_expected_rates_are_shrunk():
    contains_truth, errors = [], []
    for seed in range(25):
        frame, rules, random = plant_rules(800, seed)
        rates = 0.2 + 0.25 * rules.any(1)
        result = patmine.discover(frame, draw_outcomes(random, rates))
        for pattern, mask in zip(result, result.membership().T, strict=True):
            fields, truth = pattern.fields, rates[mask].mean()
            assert (
                fields["rate_low"]
                <= fields["rate_expected"]
                <= fields["rate"]
                <= fields["rate_high"]
            )
            contains_truth.append(fields["rate_low"] <= truth <= fields["rate_high"])
            errors.append([fields["rate"] - truth, fields["rate_expected"] - truth])
    naive_bias, corrected_bias = np.mean(errors, axis=0)
    assert np.mean(contains_truth) >= 0.9
    assert abs(corrected_bias) < naive_bias / 2


def compute_g_statistic(table, rows):
    counts = np.zeros((2, 2))
    for row, label in enumerate(table["y"]):
        counts[int(row in rows), label] += 1
    expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
    return 2 * sum(
        o * math.log(o / e) for o, e in zip(counts.flat, expected.flat, strict=True) if o
    )


@settings(max_examples=25)
@given(tables(max_rows=40))
def test_findings_match_their_definition(table):
    options = {"prepare": [], "search.price": 0.1}
    result = patmine.discover(table, "y", 1, min_support=1, overrides=options)
    for pattern, rows in zip(result, get_result_extents(table, result), strict=True):
        rate = np.mean([table["y"][row] for row in rows])
        assert pattern.fields["rate"] == pytest.approx(rate)
        assert rate > np.mean(table["y"])
        if "duplicate_rows" not in result.stats:
            assert pattern.quality == pytest.approx(compute_g_statistic(table, rows) / 2)


def test_result_does_not_depend_on_the_seed_or_on_slicing():
    frame, rules, random = plant_rules(2000)
    outcomes = TARGETS["additive"](random, rules)
    first, second = (patmine.discover(frame, outcomes, seed=seed) for seed in (0, 7))
    assert first.patterns == second.patterns
    assert first.stopped == "complete"


def test_search_that_is_cut_short_says_so(caplog):
    frame, rules, random = plant_rules()
    result = patmine.discover(
        frame, TARGETS["additive"](random, rules), overrides={"budget.iterations": 20}
    )
    assert result.stopped == "budget"
    assert "cut short" in caplog.text


@pytest.mark.parametrize("search", ["beam", {"use": "mcts", "rollout": "climb"}], ids=str)
def test_another_inner_search_recovers_the_rules(search):
    frame, rules, random = plant_rules(3000)
    overrides = {"search.search": search, "search.iterations": 2000 if search == "beam" else 60}
    assert_recovers(
        patmine.discover(frame, TARGETS["normal"](random, 2 * rules), overrides=overrides),
        rules,
        0.85,
    )


def test_itemset_language_recovers_the_rules():
    random = np.random.default_rng(0)
    items = pd.DataFrame(random.random((3000, 12)) < 0.35, columns=list("abcdefghijkl"))
    rules = np.column_stack([items.a & items.b, items.c & items.d & items.e])
    outcomes = draw_outcomes(random, 0.1 + 0.6 * rules.any(1))
    assert_recovers(patmine.discover(items, outcomes, overrides={"language": "itemset"}), rules)


class DecileSpace(patmine.ObjectSpace):
    def root(self):
        return None

    def refine(self, pattern):
        return range(10) if pattern is None else ()

    def select(self, pattern):
        return (
            np.ones(self.rows, bool) if pattern is None else self.column("x0") * 10 // 1 == pattern
        )

    def show(self, pattern):
        return f"decile {pattern}"


class Deciles(patmine.ObjectLanguage):
    name = "deciles"
    space = DecileSpace


def test_plain_python_language_is_tested_by_shuffling():
    frame, random = generate_features(1000)
    is_planted = frame.x0.between(0.2, 0.299) | frame.x0.between(0.7, 0.799)
    overrides = {"language": Deciles, "prepare": []}
    result = patmine.discover(
        frame, draw_outcomes(random, 0.1 + 0.5 * is_planted), overrides=overrides
    )
    significant = {p.description: p.fields["p_value"] for p in result if p.fields["significant"]}
    assert significant == {"decile 2": 0.04, "decile 7": 0.04}


def test_another_measure_falls_back_to_the_ranked_recipe_with_its_proof():
    frame, rules, random = plant_rules(300)
    result = patmine.discover(
        frame[["x0", "x1"]], TARGETS["additive"](random, rules), overrides={"measure": "wracc"}
    )
    assert result.recipe["search"]["use"] == "portfolio"
    assert result[0].quality == pytest.approx(result.stats["quality_bound"])


@pytest.mark.parametrize(
    "setting", ["measure.binary=chi-squared", "filters.2.min_novelty=0", "search.prove=null"]
)
def test_setting_of_the_ranked_recipe_selects_it(cli, setting):
    outcome = cli("check", "discover", "--set", setting)
    assert outcome.status == 0
    assert "use: portfolio" in outcome.out


def test_invalid_setting_is_reported_for_the_main_recipe(cli):
    assert "did you mean 'price'" in cli("check", "discover", "--set", "search.prise=1").err


@pytest.mark.parametrize("backend", [pd.DataFrame, pl.DataFrame, dict, np.column_stack])
def test_array_target_equals_a_named_column(backend):
    frame, rules, random = plant_rules(1500)
    columns = {name: frame[name].to_numpy() for name in ("x0", "x1")}
    outcomes = draw_outcomes(random, 0.1 + 0.5 * rules[:, 0])
    data = backend(list(columns.values()) if backend is np.column_stack else columns)
    expected = patmine.discover(columns | {"y": outcomes}, "y").patterns
    for target in (
        outcomes,
        outcomes.tolist(),
        pd.Series(outcomes, index=range(1500, 0, -1), name="y"),
    ):
        assert patmine.discover(data, target).patterns == expected
    assert backend is np.column_stack or list(getattr(data, "columns", data)) == ["x0", "x1"]


def test_target_of_the_wrong_length_is_rejected():
    with pytest.raises(patmine.InputError, match=r"shape \(3,\), but the data has 100 rows"):
        patmine.discover(generate_features(100)[0], np.arange(3))


def test_flags_equal_keywords(cli):
    frame, rules, random = plant_rules(2000)
    frame.assign(y=TARGETS["additive"](random, rules)).to_csv("table.csv", index=False)
    flags = "--direction both --ignore x0 --ignore c1 --min-support 2% --max-length 2 --top 2"
    output = cli("discover", "table.csv", "--target", "y", "--format", "json", *flags.split()).out
    keywords = {
        "direction": "both",
        "ignore": ["x0", "c1"],
        "min_support": 0.02,
        "max_length": 2,
        "top": 2,
    }
    result = patmine.discover("table.csv", "y", **keywords)
    assert json.loads(output)["patterns"] == json.loads(result.to_json())["patterns"]
    assert 0 < len(result) <= 2
    assert not any("x0" in pattern.description for pattern in result)


def test_telco_names_the_main_drivers_of_churn(reference_data):
    path = reference_data / "analysis/telco.csv.gz"
    text = "\n".join(pattern.description for pattern in patmine.discover(path, "Churn"))
    for driver in ("Contract = Month-to-month", "= Fiber optic", "= Electronic check", "tenure <="):
        assert driver in text
    for fault in ("gender", "!=", "No internet service"):
        assert fault not in text


def test_telco_on_two_columns_lists_only_higher_rates(reference_data):
    path = reference_data / "analysis/telco.csv.gz"
    table = pl.read_csv(path, columns=["InternetService", "Contract", "Churn"]).to_dict(
        as_series=False
    )
    result = patmine.discover(table, "Churn")
    assert all(pattern.fields["lift"] > 1 for pattern in result)
    assert 2128 in [len(select_rows(table, pattern.fields["conditions"])) for pattern in result]


def test_hillstrom_spend_finds_the_email_effect(reference_data):
    path = reference_data / "analysis/hillstrom.csv.gz"
    result = patmine.discover(path, "spend", ignore=["visit", "conversion"])
    assert any("segment" in p.description and p.fields["significant"] for p in result)
    assert min(pattern.support for pattern in result) > 100
