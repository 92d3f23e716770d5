import csv
import json
import tracemalloc

import numpy as np
import polars as pl
import pytest

import patmine

MIN_SUPPORT_1 = "--set=constraints.min_support=1"

NAMES_NEEDING_ESCAPES = ['a"b', "=1+1", "é,\\", "x\x1b[2J", *(f"item{n}" for n in range(8))]


@pytest.fixture
def basket(tmp_path):
    (path := tmp_path / "basket.fimi").write_text(" ".join(map(str, range(60))) + "\n")
    return path


def write_and_read(cli, tmp_path, recipe, suffix):
    path = tmp_path / f"out.{suffix}"
    assert cli("run", recipe, "--data", "in.csv", "--output", path).status == 0
    if suffix == "parquet":
        return pl.read_parquet(path).to_dicts()
    lines = path.read_text().splitlines()
    return json.loads(path.read_text())["patterns"] if suffix == "json" else lines[:-1]


@pytest.mark.parametrize("suffix", ["json", "csv", "txt", "parquet"])
@pytest.mark.parametrize(
    ("recipe", "names", "values"),
    [
        ("frequent-itemsets", NAMES_NEEDING_ESCAPES, 2),
        ("intervals", NAMES_NEEDING_ESCAPES[:3], 9),
        ("intervals", "abc", 9),
    ],
)
def test_bulk_output_equals_per_pattern_output(
    cli, tmp_path, monkeypatch, recipe, names, values, suffix
):
    cells = np.random.default_rng(0).integers(0, values, (40, len(names)))
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([names, *cells.tolist(), [1] * len(names)])
    bulk_output = write_and_read(cli, tmp_path, recipe, suffix)
    monkeypatch.setattr("patmine.results.pattern._MIN_BULK_FORMAT_SIZE", 10**9)
    assert len(bulk_output) > 4000
    assert bulk_output == write_and_read(cli, tmp_path, recipe, suffix)


def test_count_at_pattern_limit_stops_with_warning(cli, basket):
    outcome = cli(
        "run", "frequent-itemsets", "--data", basket, "--count", "--set=budget.patterns=9"
    )
    assert (outcome.status, outcome.out) == (0, "9\n")
    assert "budget.patterns = 9, so the output is partial" in outcome.err


def test_result_at_output_limit_stops_with_warning(basket, caplog):
    result = patmine.run("frequent-itemsets", basket, overrides={"budget.output": 30_000})
    assert (len(result), result.stopped, result.stats["limit"]) == (30_000, "budget", "output")
    assert "budget.output = 30000, so the output is partial" in caplog.text
    assert str(result).endswith("Only 10,000 of 30,000 are shown.\n")
    patterns = list(result)
    assert [result[0], result[20_000], result[-1]] == [patterns[i] for i in (0, 20_000, -1)]
    assert result.patterns == tuple(patterns)
    assert result.patterns[5:8] == tuple(patterns[5:8])


def test_file_at_disk_limit_is_valid_json(cli, basket, tmp_path):
    limit = "--set=budget.disk=1MB"
    outcome = cli(
        "run", "frequent-itemsets", "--data", basket, "--output=out.json", limit, MIN_SUPPORT_1
    )
    assert "budget.disk = 1MB, so the output is partial" in outcome.err
    assert 1e6 <= (tmp_path / "out.json").stat().st_size < 2e7
    assert patmine.load(tmp_path / "out.json").stats["limit"] == "disk"


def test_output_equal_to_limit_is_complete():
    count = len(patmine.run("concepts"))
    assert patmine.run("concepts", overrides={"budget.output": count}).stopped == "complete"


def test_peak_memory_is_independent_of_pattern_count(cli, basket):
    def measure_peak_memory(patterns):
        limit = f"--set=budget.output={patterns}"
        tracemalloc.start()
        cli("run", "frequent-itemsets", "--data", basket, "--output=out.csv", limit, MIN_SUPPORT_1)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    measure_peak_memory(5_000)  # loads the compiled code
    assert measure_peak_memory(200_000) < 1.3 * measure_peak_memory(50_000)


@pytest.mark.parametrize("search", ["cbo", "maximal", "generators"])
def test_one_long_basket_has_one_closed_set(basket, search):
    assert len(patmine.run({"search": search}, basket)) == 1


@pytest.mark.parametrize(
    "recipe", ["concepts", "cboi", "maximal-itemsets", "generators", "interval-generators"]
)
def test_each_recipe_runs_on_its_example(recipe):
    result = patmine.run(recipe)
    assert result.stopped == "complete"
    assert len(result) > 1
