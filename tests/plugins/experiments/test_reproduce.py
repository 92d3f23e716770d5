import json
import os
from pathlib import Path

import attrs
import polars as pl
import pytest

import patmine
from patmine_experiments import reproduce, run_experiment
from support.paths import REPOSITORY_ROOT

SHORT = ["--set=target={column: species, value: Adelie}", "--set=budget.iterations=200"]


@pytest.fixture
def store_result(write_experiment, cli):
    """Return a function that stores a run on the penguins data and applies `edit` to its JSON."""

    def store(*arguments, edit=lambda _: None, recipe="mcts4dm"):
        options = "--data", "penguins.csv", "--output", "result.json", *SHORT, *arguments
        assert cli("run", recipe, *options).status == 0
        edit(result := json.loads(Path("result.json").read_text()))
        Path("result.json").write_text(json.dumps(result))
        return "result.json"

    return store


@pytest.mark.parametrize(
    "arguments", [(), ("--count",), ("--set=budget.output=3",), ("--set=workers=2",)]
)
def test_a_result_matches(store_result, cli, arguments):
    status, out, _ = cli("reproduce", store_result(*arguments))
    assert (status, out.partition(":")[0]) == (0, "The result matches")


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda r: r["patterns"][1].update(quality=0.5), "quality: 1 changed"),
        (lambda r: r["patterns"][1].update(support=1), "support: 1 changed"),
        (lambda r: r["patterns"][1].update(description="x"), "1 no longer found, such as 'x'"),
        (lambda r: r["patterns"].pop(), "count: 49 patterns were stored, and 50 are found now"),
        (lambda r: r["patterns"].reverse(), "order:"),
        (lambda r: r["stats"].update(diversity=7.0), "stats.diversity: it was 7.0"),
        (lambda r: r["recipe"].update(seed=1), "patterns:"),
    ],
)
def test_each_difference_is_reported(store_result, cli, edit, expected):
    status, out, _ = cli("reproduce", store_result(edit=edit))
    assert (status, expected in out) == (1, True)


def test_a_wrong_count_differs(store_result):
    reproduction = reproduce(store_result("--count", edit=lambda r: r["stats"].update(count=7)))
    assert reproduction.differences == ("count: 7 patterns were stored, and 50 are found now",)


def test_changed_data_and_versions_are_named(store_result, cli):
    path = store_result(edit=lambda r: r["provenance"]["versions"].update(numpy="1.0", gone="2"))
    assert reproduce(path).matches
    pl.read_csv("penguins.csv", infer_schema=False)[:300].write_csv("penguins.csv")
    status, out, _ = cli("reproduce", path, "--format", "json")
    reproduction = json.loads(out)
    assert (status, reproduction["verdict"]) == (1, "differs")
    data, changed, absent = reproduction["notes"]
    assert data.startswith("data: its checksum was")
    assert ("numpy 1.0 is now" in changed, "'gone'" in absent) == (True, True)


def test_moved_data_matches_with_the_data_option(store_result, cli):
    path = store_result()
    Path("penguins.csv").rename("moved.csv")
    assert "pass --data" in cli("reproduce", path).err
    assert cli("reproduce", path, "--data", "moved.csv").out == "The result matches: 50 patterns.\n"


def test_result_from_a_frame_matches_the_frame_or_its_file(write_experiment, cli):
    frame = pl.read_csv("penguins.csv", null_values="NA")
    result = patmine.run("mcts4dm", frame, overrides={"target": "sex", "budget.iterations": 99})
    result.save("result.json")
    frame.write_parquet("frame.parquet")
    assert "mined from a frame" in cli("reproduce", "result.json").err
    for reproduction in (reproduce(result, frame), reproduce("result.json", "frame.parquet")):
        assert (reproduction.verdict, reproduction.notes) == ("matches", ())
    assert reproduce(result, frame[:200]).verdict == "differs"


@pytest.mark.parametrize("stop_fields", [{}, {"stopped": "interrupt"}])
def test_a_run_ended_by_time_is_repeated_by_its_iterations(store_result, stop_fields):
    def edit(result):
        assert result["stats"]["limit"] == "seconds"
        result["recipe"]["budget"]["seconds"] = 1e-6  # as if this machine were far slower
        result.update(stop_fields)

    path = store_result("--set=budget={iterations: null, seconds: 0.03}", edit=edit)
    reproduction = reproduce(path)
    assert reproduction.matches
    assert f"its {reproduction.result.stats['iterations']:,} iterations" in reproduction.notes[-1]


def test_a_run_ended_before_its_first_iteration_is_repeated():
    result = patmine.run("exhaustive", overrides={"budget.seconds": 1e-9})
    assert (result.stats["limit"], reproduce(result).verdict) == ("seconds", "matches")


def test_time_dependent_search_is_not_repeatable(store_result, cli):
    options = "--set=filters=[{use: top, k: 3}]", "--set=budget.seconds=0.1"
    path = store_result(
        *options, recipe="top-subgroups", edit=lambda result: result["patterns"].clear()
    )
    status, out, _ = cli("reproduce", path)
    assert (status, "'portfolio' depends on elapsed time" in out) == (3, True)


@pytest.mark.slow
def test_subsampled_experiment_run_matches(write_experiment, cli):
    file = write_experiment(
        "recipe: mcts4dm\nset: {budget.iterations: 9, take: {rows: 99, random: yes}}"
    )
    path = Path("study-results", run_experiment(file).runs["result"][0])
    assert cli("reproduce", path).status == 0


def test_a_stored_address_is_never_used(store_result, monkeypatch):
    def fail_on_connect(_executor, address):
        pytest.fail(f"connected to {address}")

    path = store_result(
        edit=lambda result: result["recipe"].update(workers="tcp://cluster.invalid:1")
    )
    monkeypatch.setattr("patmine_dask.Dask.connect", fail_on_connect)
    reproduction = reproduce(path)
    assert (reproduction.verdict, "is not used" in reproduction.notes[0]) == ("matches", True)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: r.update(format=2), "has format 2"),
        (lambda r: r.update(recipe="beam"), "result.json"),
        (lambda r: r.update(stats=[]), "result.json"),
        (lambda r: r["recipe"].update(extends="own.yaml"), "is damaged"),
        (lambda r: r["recipe"].update(measure="os.system"), "unknown measure 'os.system'"),
        (lambda r: r["provenance"].update(take={"rows": "x"}), "expected a whole number"),
        (lambda r: os.mkfifo("pipe") or r["recipe"]["data"].update(path="pipe"), "no file"),
    ],
)
def test_invalid_file_gives_a_one_line_error(store_result, cli, edit, message):
    status, out, err = cli("reproduce", store_result(edit=edit))
    assert (status, out, err.count("\n"), message in err) == (2, "", 1, True)


def test_a_result_of_format_1_is_run_and_compared():
    path = REPOSITORY_ROOT / "tests/core/results/stored/result-format-1.json"
    reproduction = reproduce(path, {"a": [1, 2, 3, 4], "y": ["l1", "l1", "l2", "l2"]})
    assert (reproduction.verdict, reproduction.result[0].description) == ("differs", "a <= 2")
    assert any(note.startswith("data:") for note in reproduction.notes)


@pytest.mark.parametrize(
    ("recipe", "budget"), [("mcts4dm", "iterations"), ("concepts", "patterns")]
)
def test_difference_with_several_workers_is_reported(recipe, budget):
    result = patmine.run(recipe, overrides={"workers": 2, f"budget.{budget}": 5})
    assert (result.stats["limit"], reproduce(result).verdict) == (budget, "matches")
    assert reproduce(attrs.evolve(result, patterns=result.patterns[1:])).verdict == "differs"


def test_time_dependent_filter_is_not_repeatable():
    result = patmine.run("beam", overrides={"filters": ["top", "every-class"], "budget.seconds": 9})
    reproduction = reproduce(attrs.evolve(result, patterns=result.patterns[1:]))
    assert reproduction.verdict == "not repeatable"
    assert "'every-class' depends on elapsed time" in reproduction.notes[-1]
