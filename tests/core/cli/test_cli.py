import hashlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from patmine.hooks.registry import Registry

SHORT_RUN = ("run", "mcts4dm", "--set=budget.iterations=200")
PATMINE = [sys.executable, "-m", "patmine"]


@pytest.mark.parametrize("name", [entry.name for entry in Registry().get_entries("recipe")])
def test_shipped_recipe_without_overrides_finds_patterns(cli, name):
    outcome = cli("run", name, "--format=json")
    assert outcome.status == 0
    assert json.loads(outcome.out)["patterns"]


def test_json_output_has_documented_keys_and_values(cli):
    Path("t.csv").write_text("x,y\n1,a\n2,b\n3,b\n4,\n")
    outcome = cli(*SHORT_RUN, "--data=t.csv", "--set=target={column: y, value: b}", "--format=json")
    document = json.loads(outcome.out)
    assert (document["format"], document["stopped"]) == (1, "complete")
    digest = hashlib.sha256(Path("t.csv").read_bytes()).hexdigest()
    assert document["provenance"]["data_sha256"] == digest
    assert document["stats"]["search_seconds"] > 0
    assert document["patterns"][0] == {
        "description": "x >= 2",
        "support": 2,
        "quality": pytest.approx(2 / 9),
        "positives": 2,
        "conditions": [{"column": "x", "op": ">=", "value": 2}],
    }
    assert "left out 1 rows in which 'y' is missing" in outcome.err


def test_count_prints_only_the_number(cli):
    count = len(json.loads(cli(*SHORT_RUN, "--format=json").out)["patterns"])
    assert cli(*SHORT_RUN, "--count").out == f"{count}\n"
    document = json.loads(cli(*SHORT_RUN, "--count", "--format=json").out)
    assert (document["patterns"], document["stats"]["count"]) == ([], count)


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        ("x,y\n1,a\n2,a\n", [], "needs two classes or more"),
        ("", [], "empty"),
        ("y\n1\n0\n", [], "no column to mine"),
        ("x,y\n1,1\n2,0\n", ["--set=constraints.min_support=3"], "the data has 2"),
        ("x,y\n1,1\n2,0\n", ["--set=data.ignore=xx"], "did you mean 'x'?"),
        ("x,y\n1,1\n2,0\n", ["--format=jsno"], "did you mean 'json'?"),
        ("x,y\n1,1\n2,0\n", ["--output=t.csv"], "would overwrite"),
        ("x,y\n1,1\n2,0\n", ["--output=absent/o.csv"], "cannot write"),
        ("x,y\n1,1\n2,0\n", ["--set=seed"], "expected dotted.key=value"),
        ("x,y\n1,1\n2,0\n", ["--data=absent.csv"], "there is no file"),
    ],
)
def test_invalid_input_logs_one_line_and_leaves_data_unchanged(cli, table, arguments, message):
    Path("t.csv").write_text(table)
    status, out, err = cli(*SHORT_RUN, "--data=t.csv", "--set=target=y", *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert Path("t.csv").read_text() == table


def test_failed_write_leaves_existing_output_unchanged(cli, monkeypatch):
    def raise_disk_full(self, result, stream):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("patmine_writers.files.Json.write", raise_disk_full)
    Path("o.json").write_text("old")
    assert cli(*SHORT_RUN, "--output=o.json").status == 2
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("o.json", "old")]


def test_sigint_writes_partial_result_and_exits_with_130():
    arguments = ["run", "mcts4dm", "--set=budget={iterations: null, seconds: 60}", "--format=json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*PATMINE, *arguments], **pipes) as process:
        progress = next(line for line in process.stderr if "iterations" in line)
        process.send_signal(signal.SIGINT)
        document = json.load(process.stdout)
    assert "| best 0.1" in progress
    assert (process.returncode, document["stopped"]) == (130, "interrupt")
    assert document["patterns"][0]["quality"] > 0.15


@pytest.mark.parametrize("arguments", [["--help"], ["plugins"], ["check", "mcts4dm"]])
def test_commands_without_search_import_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", *PATMINE[1:], *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "patmine.cli" in modules
    assert not modules & {"numba", "polars", "scipy", "sklearn"}


def test_engine_is_compiled_once_for_all_component_combinations(tmp_path):
    def run(*overrides):
        environment = os.environ | {"PATMINE_CACHE_DIR": str(tmp_path)}
        command = [*PATMINE, *SHORT_RUN, *(f"--set={override}" for override in overrides)]
        return subprocess.run(command, env=environment, capture_output=True, check=True).stderr

    assert b"compiling" in run()
    assert run() == b""
    run("search={select: ucb1, rollout: naive, update: mean}", "measure=f1", "language=table")
    assert len(list(tmp_path.rglob("engine.advance*.nbc"))) == 1


def test_output_path_equal_to_input_is_rejected(cli):
    Path("pair").mkdir()
    Path("pair/properties.csv").write_text("x\tz\n1\t4\n2\t3\n")
    Path("pair/qualities.csv").write_text("good\n1\n0\n")
    Path("rules.csv").write_text("a,b\n")
    for arguments, input_path in (
        (["mcts4dm", "--data=pair"], "pair/qualities.csv"),
        (["cboi", "--set=search.implications=rules.csv"], "rules.csv"),
    ):
        original_text = Path(input_path).read_text()
        outcome = cli("run", *arguments, "--output", input_path)
        assert (outcome.status, Path(input_path).read_text()) == (2, original_text)
        assert "would overwrite" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["beam", "--count", "--output=c.parquet"], "formats 'table', 'json', not 'parquet'"),
        (["concepts", "--set=measure=wracc"], "takes no measure"),
        (["discover", "--set=filters.significance.search=exhaustive"], "cannot search a shuffle"),
    ],
)
def test_incompatible_options_are_rejected(cli, arguments, message):
    outcome = cli("run", *arguments)
    assert outcome.status == 2
    assert message in outcome.err


def test_overriding_target_column_discards_example_target_value(cli):
    outcome = cli("run", "beam", "--set=target.column=sex", "--format=json")
    assert json.loads(outcome.out)["recipe"]["target"]["value"] == "female"
