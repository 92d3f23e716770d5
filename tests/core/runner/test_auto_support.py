"""The forms of min_support, and the support that an enumeration chooses by default."""

import itertools
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml

import patmine
from patmine_experiments import reproduce

SUPPORT = "constraints.min_support"
RANDOM = np.random.default_rng(0)
DENSE = pl.DataFrame(RANDOM.random((200, 30)) < 0.8)


@pytest.fixture
def baskets(tmp_path):
    path = tmp_path / "baskets.fimi"
    path.write_text("1 2 3\n1 2\n1 2 4\n")
    return path


def write_baskets(path, rows):
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    return path


def get_support(result):
    return result.recipe["constraints"]["min_support"]


@pytest.mark.parametrize(
    ("value", "expected_count"),
    [(1, 12), ("1", 12), (1.0, 4), ("1.0", 4), ("100%", 4), ("30%", 12), (2.0, 4), ("auto", 12)],
)
def test_integer_support_is_count_and_float_support_is_fraction(baskets, value, expected_count):
    result = patmine.run("frequent-itemsets", baskets, overrides={SUPPORT: value})
    assert len(result) == expected_count
    result.save(baskets.with_suffix(".json"))
    assert len(patmine.run(patmine.load(baskets.with_suffix(".json")).recipe)) == expected_count


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1", 1),
        ("1.0", 1.0),
        ("100%", 1.0),
        ("7%", 0.07),
        ("1e3", 1000),
        ("auto", {"start": 1, "max_patterns": 100_000}),
        ("{start: 1.0}", {"start": 1.0, "max_patterns": 100_000}),
    ],
)
def test_checked_recipe_reloads_with_same_support(cli, text, expected):
    printed = cli("check", "frequent-itemsets", "--set", f"{SUPPORT}={text}").out
    assert repr(yaml.safe_load(printed)["constraints"]["min_support"]) == repr(expected)
    Path("printed.yaml").write_text(printed)
    assert cli("check", "printed.yaml").out == printed


@pytest.mark.parametrize("text", ["-1", "2.5", "200%", "nan", "inf", "1e999", "%", "many", "[1]"])
def test_invalid_support_is_rejected_in_one_line(cli, text):
    status, _, err = cli("check", "rules", "--set", f"{SUPPORT}={text}")
    assert (status, err.count("\n")) == (2, 1)
    assert f"{SUPPORT}: expected" in err


@pytest.mark.parametrize(("value", "is_warned"), [(0.1, True), (0.5, False), (1, False)])
def test_fraction_that_rounds_to_one_row_logs_warning(baskets, caplog, value, is_warned):
    patmine.run("frequent-itemsets", baskets, overrides={SUPPORT: value})
    assert ("rounds to 1 of the 3 rows" in caplog.text) == is_warned


@pytest.mark.parametrize("recipe", ["frequent-itemsets", "concepts", "generators", "rules"])
def test_dense_data_gets_a_higher_support_that_is_logged_and_recorded(recipe, caplog):
    result = patmine.run(recipe, DENSE)
    assert result.stopped == "complete"
    assert 100 < len(result) <= 10_000
    assert caplog.text.count(f"chose {SUPPORT} = {get_support(result)} ") == 1
    explicit = patmine.run(recipe, DENSE, overrides={SUPPORT: get_support(result)})
    assert list(explicit) == list(result)
    assert reproduce(result, DENSE).matches


def test_the_chosen_support_does_not_depend_on_workers():
    serial, parallel = (
        patmine.run("concepts", DENSE, overrides={"workers": worker_count})
        for worker_count in (1, 2)
    )
    assert get_support(serial) == get_support(parallel) > 1


def test_explicit_support_is_unchanged_on_dense_data():
    overrides = {SUPPORT: 1, "budget.output": 150_000}
    result = patmine.run("frequent-itemsets", DENSE, overrides=overrides)
    assert (get_support(result), len(result)) == (1, 150_000)


def test_sparse_data_without_a_rule_at_the_start_gets_a_lower_support(tmp_path):
    rows = [(2 * pair, 2 * pair + 1) for pair in range(50)] * 20
    result = patmine.run("rules", write_baskets(tmp_path / "sparse.fimi", rows))
    assert len(result) == 100
    assert get_support(result) <= 0.02


def test_identical_long_baskets_get_a_max_length(tmp_path):
    result = patmine.run("frequent-itemsets", write_baskets(tmp_path / "a.fimi", [range(60)] * 3))
    assert (get_support(result), result.recipe["constraints"]["max_length"]) == (1, 2)
    assert len(result) == 1 + 60 + len(list(itertools.combinations(range(60), 2)))


def test_a_search_that_no_constraint_reduces_gets_an_output_limit(tmp_path):
    path = write_baskets(tmp_path / "a.fimi", [range(60)] * 3)
    result = patmine.run("frequent-itemsets", path, overrides={SUPPORT: {"max_patterns": 5}})
    assert (len(result), result.stopped, result.stats["limit"]) == (5, "budget", "output")


@pytest.mark.parametrize("recipe", ["frequent-itemsets", "rules"])
@pytest.mark.parametrize("name", ["chess", "retail"])
def test_default_support_yields_20_to_10000_patterns_on_reference_baskets(
    reference_data, recipe, name
):
    result = patmine.run(recipe, reference_data / f"itemsets/{name}.dat.gz")
    assert result.stopped == "complete"
    assert 20 <= len(result) <= 10_000
