"""`Result.evaluate`, `patmine evaluate` and `patmine apply`, on tables with planted findings."""

import csv
import io
import json
import math
import pickle
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import polars as pl
import pytest

import patmine
from patmine import InputError
from patmine.patterns import Estimate
from patmine.results.evaluation import StoredEstimate, classify_finding

STORED = Path(__file__).parent / "stored"
EARLIER_RATES = {"a": 0.6, "b": 0.6, "c": 0.6, "d": 0.6}
LATER_RATES = {"a": 0.6, "b": 0.1, "c": 0.26}


def generate_table(seed, rates, row_count=6000):
    """Return rows whose `y` is "yes" at the rate of their group in `rates`, or else at 0.1."""
    random = np.random.default_rng(seed)
    group = random.choice([*rates, *"pqrstuvwxyz"], row_count)
    is_positive = random.random(row_count) < np.array([rates.get(name, 0.1) for name in group])
    return pd.DataFrame({"group": group, "y": np.where(is_positive, "yes", "no")})


def mine_groups(source, **sections):
    recipe = {
        "target": {"column": "y", "value": "yes"},
        "search": "beam",
        "filters": [{"use": "top", "k": 4}, "effect"],
    }
    return patmine.run(recipe | sections, source)


def index_by_description(frame):
    """Return the first row of `frame` for each description."""
    return {row["description"]: row for row in reversed(frame.to_dicts())}


@pytest.fixture(scope="module")
def result():
    return mine_groups(generate_table(0, EARLIER_RATES))


@pytest.fixture(scope="module")
def later():
    return generate_table(1, LATER_RATES)


@pytest.fixture
def files(cli, result, later):
    result.save("result.json")
    later.to_csv("later.csv", index=False)
    return "result.json", "later.csv"


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("low", "high", "expected_excess", "expected_status"),
    [
        (1, 6, 10, "held"),
        (1, 4, 10, "weakened"),
        (1, 4, 6, "held"),
        (-1, 4, 10, "vanished"),
        (-9, -5, 10, "vanished"),
        (-1, 6, 10, "inconclusive"),
        (math.nan, math.nan, 10, "inconclusive"),
    ],
)
def test_status_depends_on_interval_and_expected_excess(
    sign, low, high, expected_excess, expected_status
):
    bounds = sorted(50 + sign * excess for excess in (low, high))
    stored = StoredEstimate(20 + sign * 10, 20, 20 + sign * expected_excess)
    estimate = Estimate("mean", sum(bounds) / 2, *bounds, 50)
    assert classify_finding(estimate, stored) == expected_status


def test_planted_findings_get_their_status(result, later):
    rows = index_by_description(result.evaluate(later))
    assert {name: (row["status"], row["held"]) for name, row in rows.items()} == {
        "group = a": ("held", True),
        "group = b": ("vanished", False),
        "group = c": ("weakened", False),
        "group = d": ("inconclusive", False),
    }
    assert (rows["group = d"]["support"], rows["group = d"]["rate"]) == (0, None)


@pytest.mark.parametrize("filters", [["top", "effect"], ["top"]])
def test_rates_equal_those_of_pandas(later, filters):
    earlier = generate_table(0, EARLIER_RATES)
    row = index_by_description(mine_groups(earlier, filters=filters).evaluate(later))["group = a"]
    for table, suffix in ((later, ""), (earlier, "_before")):
        is_selected, is_positive = table.group == "a", table.y == "yes"
        assert row[f"support{suffix}"] == is_selected.sum()
        assert row[f"share{suffix}"] == pytest.approx(is_selected.mean())
        assert row[f"rate{suffix}"] == pytest.approx(is_positive[is_selected].mean())
        assert row[f"base_rate{suffix}"] == pytest.approx(is_positive.mean())
    assert row["rate_low"] < row["rate"] < row["rate_high"]


def test_stored_and_pickled_results_evaluate_like_live_one(result, later, files):
    for restored in (patmine.load(files[0]), pickle.loads(pickle.dumps(result))):
        assert restored.evaluate(files[1]).equals(result.evaluate(later))


def test_weights_apply_and_rows_without_target_are_excluded(later):
    earlier = generate_table(0, EARLIER_RATES).assign(w=1.0)
    result = mine_groups(earlier, target={"column": "y", "value": "yes", "weights": "w"})
    later = later.assign(w=np.where(later.y == "yes", 3, later.index % 2))
    later.loc[:99, "y"] = None
    row = index_by_description(result.evaluate(later))["group = a"]
    selected = later[(later.group == "a") & later.y.notna() & (later.w > 0)]
    assert row["support"] == len(selected)
    assert row["rate"] == pytest.approx(np.average(selected.y == "yes", weights=selected.w))


def test_target_of_new_rows_gets_stored_cleaning(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n" + "a,yes\na,yes\na,Yes\nb,no\nb,-\n" * 5)
    result = mine_groups(path, data={"reader": {"use": "csv", "missing": ["-"]}})
    frame = result.evaluate({"x": list("aaaab"), "y": ["YES", " Yes", "no", "-", "no"]})
    assert frame.select("support", "rate").row(0) == (3, pytest.approx(2 / 3))


def generate_question_table(seed, active_groups):
    """Return rows in which each target column deviates in `active_groups`."""
    random = np.random.default_rng(seed)
    group, arm = random.choice(list("abcdefgh"), 4000), random.integers(2, size=4000)
    is_active, noise = np.isin(group, active_groups), random.normal(size=4000)
    classes = random.choice(["red", "green", "blue"], 4000)
    return {
        "group": group,
        "amount": noise + 2 * is_active,
        "colour": np.where(is_active & (noise > -1), "red", classes),
        "other_colour": np.where(
            noise > -1, np.where(is_active, "red", np.where(group == "a", "blue", classes)), classes
        ),
        "first": (noise + 2 * is_active > 1).astype(int),
        "second": random.integers(2, size=4000),
        "arm": arm,
        "response": noise + 2 * is_active * arm,
        "prediction": noise + 2 * is_active + random.normal(size=4000) * (0.1 + 2 * is_active),
    }


@pytest.mark.parametrize(
    ("recipe", "columns", "name"),
    [
        ("discover", ["amount"], "mean"),
        ("discover", ["colour"], "rate"),
        ("discover", ["first"], "rate"),
        ("discover", ["first", "second"], "rate"),
        ("top-subgroups", ["amount"], "mean"),
        ("top-subgroups", ["colour"], "rate"),
        ("top-subgroups", ["first", "second"], "rate"),
        ("treatment-effect", ["response", "arm"], "effect"),
        ("metric-change", ["response", "arm"], "change"),
        ("prediction-error", ["amount", "prediction"], "mean"),
    ],
)
def test_finding_holds_or_vanishes_for_each_kind_of_target(recipe, columns, name, tmp_path):
    overrides = {"target": {"column": columns[0], "columns": columns[1:]}, "data.columns": "group"}
    patmine.run(recipe, generate_question_table(0, ["a"]), overrides=overrides).save(
        tmp_path / "result.json"
    )
    result = patmine.load(tmp_path / "result.json")
    same, absent = (
        result.evaluate(generate_question_table(1, active_groups)).row(0, named=True)
        for active_groups in (["a"], [])
    )
    assert (same["status"], absent["status"]) == ("held", "vanished")
    assert same[name] == pytest.approx(same[f"{name}_before"], rel=0.2)
    assert same[f"base_{name}"] == pytest.approx(same[f"base_{name}_before"], abs=0.1)


@pytest.mark.parametrize("recipe", ["discover", "top-subgroups"])
def test_finding_vanishes_if_another_class_takes_over_its_rows(recipe):
    overrides = {"target": "colour", "data.columns": "group"}
    result = patmine.run(recipe, generate_question_table(0, ["a"]), overrides=overrides)
    later = generate_question_table(1, ["b"])
    frame = result.evaluate(later | {"colour": later["other_colour"]})
    assert index_by_description(frame)["group = a"]["status"] == "vanished"


def test_finding_about_an_absent_label_is_evaluated_for_that_label():
    def generate_labels(rates):
        group = np.repeat(["a", "b", "c"], 200)
        is_set = np.random.default_rng(0).random(600) < np.repeat(rates, 200)
        return {"group": group, "first": is_set, "second": np.arange(600) % 2 == 0}

    overrides = {"target": {"column": "first", "columns": ["second"]}, "measure": "wkl"}
    overrides |= {"measure.max_labels": 1, "filters": ["top", "effect"]}
    result = patmine.run("beam", generate_labels([0.05, 0.7, 0.7]), overrides=overrides)
    assert (result[0].description, result[0].fields["labels"]) == ("group = a", "not first")
    later = generate_labels([0.9, 0.5, 0.5])
    actual = index_by_description(result.evaluate(later))["group = a"]
    assert actual["rate"] == pytest.approx(1 - later["first"][:200].mean())
    assert actual["status"] == "vanished"


def test_change_of_mix_holds_or_vanishes():
    def generate_periods(seed, later_share):
        random = np.random.default_rng(seed)
        period = random.integers(2, size=4000)
        is_large = random.random(4000) < np.where(period, later_share, 0.2)
        return {"large": is_large, "period": period, "y": random.normal(size=4000) + 3 * is_large}

    overrides = {"target": {"column": "y", "columns": ["period"]}}
    result = patmine.run("metric-change", generate_periods(0, 0.5), overrides=overrides)
    assert result[0].fields["kind"] == "mix"
    statuses = [result.evaluate(generate_periods(1, share))["status"][0] for share in (0.5, 0.2)]
    assert statuses == ["held", "vanished"]


def test_result_without_earlier_estimate_is_inconclusive_with_warning(caplog):
    table = generate_question_table(0, ["a"])
    sections = {"target": "amount", "measure": "mean-shift", "data": {"columns": ["group"]}}
    row = mine_groups(table, filters=["top"], **sections).evaluate(table).row(0, named=True)
    assert (row["status"], row["mean_before"]) == ("inconclusive", None)
    assert row["mean"] == pytest.approx(2, abs=0.2)
    assert "filter 'effect'" in caplog.text


def test_result_without_target_compares_supports_only():
    result = patmine.run("intervals", {"x": [1, 2, 3]}, overrides={"constraints.min_support": 1})
    frame = result.evaluate({"x": [1, 1, 9, 2]}, backend="pandas")
    assert list(frame) == ["description", "support", "support_before", "share", "share_before"]
    assert frame.set_index("description").loc["x = 1"].tolist() == [2, 1, 0.5, 1 / 3]


def test_result_of_release_0_2_0_reproduces_its_rates_on_mined_file():
    result = patmine.load(STORED / "result-0.2.0.json")
    frame = result.evaluate(STORED / "result-0.2.0.csv")
    assert frame["support"].to_list() == [pattern.support for pattern in result]
    assert frame["rate"].to_list() == pytest.approx(frame["rate_before"].to_list())


def test_empty_result_evaluates_to_empty_frame_with_same_columns(result, later):
    frame = attrs.evolve(result, patterns=()).evaluate(later)
    assert (len(frame), frame.schema) == (0, result.evaluate(later).schema)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("other,y\na,yes\nb,no\n", "lack a column that a condition needs: unknown column 'group'"),
        ("group,other\na,1\nb,2\n", "lack a column that the target needs: unknown column 'y'"),
        ("group,y\na,\nb,\n", "no row has a target"),
        ("group,y\na,cat\nb,dog\n", "unknown label 'yes'"),
    ],
)
def test_unusable_new_rows_get_one_line_with_cause(cli, files, text, message):
    Path("bad.csv").write_text(text)
    status, out, err = cli("evaluate", files[0], "bad.csv")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_patterns_without_conditions_are_rejected():
    with pytest.raises(InputError, match="not conditions on columns"):
        patmine.run("prefixspan").evaluate({"x": [1]})


def test_evaluate_command_writes_each_format(cli, files, result, later):
    expected = result.evaluate(later)
    table = cli("evaluate", *files).out
    assert "vanished: group = b\n" in table
    assert table.endswith("Findings that held: 1 of 4\n")
    assert json.loads(cli("evaluate", *files, "--format=json").out) == expected.to_dicts()
    assert cli("evaluate", *files, "--output=out.csv.gz").status == 0
    assert pl.read_csv("out.csv.gz").equals(expected)


@pytest.mark.parametrize("command", ["evaluate", "apply"])
def test_command_escapes_formulas_and_does_not_overwrite_inputs(cli, later, command):
    later.rename(columns={"group": "=1+1"}).to_csv("t.csv", index=False)
    mine_groups("t.csv").save("result.json")
    assert "'=1+1 = a" in cli(command, "result.json", "t.csv", "--output=o.csv").out + Path(
        "o.csv"
    ).read_text("utf-8")
    assert "would overwrite" in cli(command, "result.json", "t.csv", "--output=t.csv").err


def test_apply_command_numbers_rows_and_passes_reader_options(cli, files, result):
    Path("new.csv").write_text("group,n\na,1\nb,2\n")
    out = cli("apply", files[0], "new.csv", "--reader=missing=[b]", "--reader=use=csv").out
    first, second = csv.DictReader(io.StringIO(out))
    assert list(first) == ["row", *(pattern.description for pattern in result)]
    assert (first["group = a"], second["row"], second["group = b"]) == ("true", "2", "false")


def test_apply_with_backend_returns_named_columns_on_pandas_index(result, later):
    later = later.iloc[::-3]
    frame = result.apply(later, backend="pandas")
    assert frame["group = a"].equals(later.group == "a")
    repeated = attrs.evolve(result, patterns=[result[0]] * 2).apply(later, backend="polars")
    assert repeated.columns == [result[0].description, f"{result[0].description} #2"]
