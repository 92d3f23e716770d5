import contextlib
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import polars as pl
import pytest

import patmine
from patmine_experiments import Experiment, load_experiment, reproduce, run_experiment
from support.paths import REPOSITORY_ROOT

pytestmark = pytest.mark.slow  # Each experiment starts child processes.

STORED = Path(__file__).with_name("stored")
SMALL = "recipe: mcts4dm\noptions: {budget.iterations: [5, 10]}\nseeds: 2"
TIMED = "recipe: mcts4dm\nset: {budget: {iterations: null, seconds: 0.25}}\nseeds: 8"


class Flaky(patmine.Summary):
    def summarise(self, batches, recipe):
        return {"seed": 1 / (not Path("broken").exists())}


class Segfault(patmine.Summary):
    def summarise(self, batches, recipe):
        if recipe.seed == 1:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.raise_signal(signal.SIGSEGV)
        return {}


def read_stored_runs():
    return {path.name: path.read_bytes() for path in Path("study-results").glob("runs/*.json")}


def wait_for_runs(count, is_alive=lambda: True):
    deadline = time.monotonic() + 200
    while len(read_stored_runs()) < count:
        assert is_alive()
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def start_experiment(*arguments, runs):
    command = [sys.executable, "-m", "patmine", "experiment", "study.yaml", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for_runs(runs, lambda: process.poll() is None)
            yield process
        finally:
            process.kill()


def test_killed_experiment_resumes_and_concurrent_process_is_rejected(write_experiment):
    file = write_experiment(TIMED)
    with start_experiment(runs=2) as process:
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(patmine.InputError, match="another experiment is running"):
            run_experiment(file)
    assert process.returncode == -signal.SIGKILL
    before = read_stored_runs()
    assert load_experiment("study-results").pending == 8 - len(before) > 0
    (temporary_path := Path("study-results/runs/.patmine-0.tmp")).write_text("half")
    outcome = run_experiment(file)
    assert outcome.ran == 8 - len(before)
    assert before.items() <= read_stored_runs().items()
    assert outcome.runs["status"].to_list() == ["done"] * 8
    assert not temporary_path.exists()


@pytest.mark.parametrize(
    ("workers", "signal_number", "expected_status"),
    [("1", signal.SIGINT, 130), ("2", signal.SIGINT, 130), ("1", signal.SIGTERM, -signal.SIGTERM)],
)
def test_a_signal_stores_no_partial_run(write_experiment, workers, signal_number, expected_status):
    write_experiment("""
        recipe: mcts4dm
        set: {budget.iterations: null, data.reader: {use: planted, columns: 40}}
        datasets:
          endless: {target: class}
        options: {budget.seconds: [0.01, 300, 301]}
    """)
    with start_experiment("--workers", workers, runs=1) as process:
        time.sleep(0.5)
        process.send_signal(signal_number)
        assert process.wait(60) == expected_status
        assert "the same command resumes" in process.stderr.read()
    assert len(read_stored_runs()) == 1
    statuses = pl.read_parquet("study-results/runs.parquet")["status"].to_list()
    assert statuses == ["done", "pending", "pending"]


def test_only_new_cells_run(write_experiment):
    assert run_experiment(write_experiment(SMALL)).ran == 4
    assert run_experiment(write_experiment(SMALL)).ran == 0
    assert run_experiment(write_experiment(SMALL.replace("seeds: 2", "seeds: 3"))).ran == 2
    assert run_experiment(write_experiment(SMALL.replace("5, 10", "7, 5, 1e1"))).ran == 2
    Path("far").mkdir()
    Path("penguins.csv").rename("far/penguins.csv")
    assert run_experiment(write_experiment(SMALL), data_dir="far").ran == 0


def test_cells_with_the_same_recipe_run_once(write_experiment):
    outcome = run_experiment(
        write_experiment("variants: {a: mcts4dm, b: mcts4dm}\nset: {budget.iterations: 5}")
    )
    assert (outcome.ran, outcome.runs["status"].to_list()) == (1, ["done", "done"])


def test_a_changed_recipe_or_file_reruns_its_cells_and_keeps_the_older(write_experiment, cli):
    Path("base.yaml").write_text("extends: mcts4dm\nconstraints: {min_support: 5}")
    Path("own.yaml").write_text("extends: base.yaml")
    shutil.copy("penguins.csv", "other.csv")
    write_experiment("""
        variants: {own: own.yaml, shipped: mcts4dm}
        set: {budget.iterations: 5, target: sex}
        datasets:
          one: penguins.csv
          two: {data: other.csv, constraints.max_length: 2}
    """)
    cli("experiment", "study.yaml")
    first = read_stored_runs()
    Path("base.yaml").write_text("extends: mcts4dm\nconstraints: {min_support: 6}")
    _, out, err = cli("experiment", "study.yaml")
    assert "2 to do, 2 already stored" in err
    assert "2 runs repeated for a changed recipe" in err
    assert "2 runs outside this grid" in out
    Path("other.csv").write_text("".join(Path("other.csv").read_text().splitlines(True)[:101]))
    assert "2 runs repeated for a changed data" in cli("experiment", "study.yaml").err
    assert pl.read_csv("study-results/runs.csv")["rows"].to_list() == [344, 344, 100, 100]
    assert len(read_stored_runs()) == 8
    assert first.items() <= read_stored_runs().items()


def test_changed_auxiliary_file_repeats_the_run(write_experiment):
    data = REPOSITORY_ROOT / "recipes/data"
    for name in ("groceries.fimi", "groceries.implications"):
        shutil.copy(data / name, name)
    file = write_experiment("""
        recipe: cboi
        datasets:
          own: {data: groceries.fimi, search.implications: groceries.implications}
    """)
    assert [run_experiment(file).ran, run_experiment(file).ran] == [1, 0]
    Path("groceries.implications").write_text((data / name).read_text().splitlines()[-1])
    assert run_experiment(file).ran == 1


def test_an_edited_component_reruns(write_experiment, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    file, answers = write_experiment("recipe: mcts4dm\nset: {budget.iterations: 5}"), []
    for answer in (1, 22, 22):
        Path("custom_summary.py").write_text(
            "import patmine\nclass Own(patmine.Summary):\n    name = 'own'\n"
            f"    def summarise(self, batches, recipe): return {{'answer': {answer}}}\n"
        )
        monkeypatch.delitem(sys.modules, "custom_summary", raising=False)
        outcome = run_experiment(file, overrides={"summaries": [__import__("custom_summary").Own]})
        answers.append((outcome.ran, outcome.runs["answer"][0]))
    assert answers == [(1, 1), (1, 22), (0, 22)]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failed_run_is_recorded_and_stops_no_other(write_experiment, cli, workers):
    write_experiment(
        "recipe: mcts4dm\nset: {budget.iterations: 5}\noptions: {target.value: [Dodo, Gentoo]}"
    )
    status, out, err = cli("experiment", "study.yaml", "--workers", workers)
    runs = pl.read_parquet("study-results/runs.parquet")
    assert (status, runs["status"].to_list()) == (1, ["failed", "done"])
    for text in (runs["error"][0], out, err, Path("study-results/report.html").read_text()):
        assert "study.yaml:3" in text
        assert "Dodo" in text
    assert "1 to do, 1 already stored" in cli("experiment", "study.yaml").err


def test_plugin_error_is_stored_with_its_traceback_until_the_run_succeeds(write_experiment):
    Path("broken").touch()
    file, overrides = write_experiment(SMALL), {"summaries": [Flaky]}
    assert (
        run_experiment(file, overrides=overrides).runs["error"][0].startswith("ZeroDivisionError")
    )
    assert "in summarise" in next(Path("study-results/failed").iterdir()).read_text()
    Path("broken").unlink()
    outcome = run_experiment(file, overrides=overrides)
    assert (outcome.failed, outcome.runs["stats.seed"].to_list()) == (0, [1] * 4)
    assert not list(Path("study-results/failed").iterdir())


@pytest.mark.parametrize("workers", [1, 2])
def test_a_segfault_fails_only_its_run(write_experiment, caplog, workers):
    file = write_experiment("recipe: mcts4dm\nset: {budget.iterations: 5}\nseeds: 3")
    outcome = run_experiment(file, overrides={"summaries": [Segfault]}, workers=workers)
    assert outcome.runs["status"].to_list() == ["done", "failed", "done"]
    assert "SIGSEGV" in outcome.runs["error"][1]
    assert "failed (birds, mcts4dm, seed 1)" in caplog.text


def test_an_unpicklable_component_runs_in_the_calling_process(write_experiment):
    class ProcessId(patmine.Summary):
        lock = threading.Lock()

        def summarise(self, batches, recipe):
            return {"process_id": os.getpid()}

    outcome = run_experiment(write_experiment(SMALL), overrides={"summaries": [ProcessId]})
    assert outcome.runs["process_id"].to_list() == [os.getpid()] * 4


@pytest.mark.parametrize("kept_byte_count", [0, 300, -20])
def test_corrupt_run_is_repeated_and_backed_up(write_experiment, kept_byte_count):
    run_experiment(file := write_experiment(SMALL))
    path = next(Path("study-results/runs").iterdir())
    path.write_bytes(damaged := path.read_bytes()[:kept_byte_count])
    assert run_experiment(file).ran == 1
    assert path.with_suffix(".damaged").read_bytes() == damaged


def test_foreign_output_directory_is_rejected_unchanged(write_experiment, cli):
    write_experiment(SMALL + "\nquick: {seeds: 1}")
    write_experiment(SMALL, "other")
    Path("mine").mkdir()
    Path("mine/experiment.json").write_text('{"format": 1}')
    assert cli("experiment", "study.yaml").status == 0
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for arguments, message in [
        (("study.yaml", "--output", "mine"), "is not an experiment's directory"),
        (("study.yaml", "--output", "."), "is not an experiment's directory"),
        (("study.yaml", "--output", "penguins.csv"), "is not an experiment's directory"),
        (("study.yaml", "--output", "penguins.csv/below"), "Not a directory"),
        (("other.yaml", "--output", "study-results"), "contains 'study'"),
        (("study.yaml", "--quick", "--output", "study-results"), "contains 'study'"),
    ]:
        status, _, err = cli("experiment", *arguments)
        assert (status, message in err) == (2, True)
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_parallel_runs_give_the_same_table(write_experiment):
    file, timing_columns = write_experiment(SMALL), ["seconds", "search_seconds"]
    serial, parallel = (run_experiment(file, f"with-{n}", workers=n).runs for n in (1, 3))
    assert parallel.drop(timing_columns).equals(serial.drop(timing_columns))


def test_killed_cluster_worker_loses_no_run(write_experiment, cluster):
    file = write_experiment(TIMED)
    pending_counts = []

    def kill():
        wait_for_runs(2)
        cluster.kill_one_worker()
        pending_counts.append(8 - len(read_stored_runs()))

    (kill_thread := threading.Thread(target=kill)).start()
    outcome = run_experiment(file, workers=cluster.address)
    kill_thread.join()
    assert pending_counts[0] > 0
    assert outcome.runs.select("seed", "status").rows() == [(seed, "done") for seed in range(8)]
    assert all(reproduce(outcome.result(index)).matches for index in (0, 7))


def test_a_cluster_needs_no_access_to_the_files(write_experiment, cluster):
    for name in ("groceries.fimi", "groceries.implications"):
        shutil.copy(REPOSITORY_ROOT / "recipes/data" / name, name)
    file = write_experiment(f"""
        recipe: cboi
        workers: {cluster.address}
        datasets:
          own: {{data: groceries.fimi, search.implications: groceries.implications}}
        options: {{constraints.min_support: [0, 2]}}
    """)
    local, experiment = run_experiment(file, "here", workers=1), Experiment(file)
    for path in Path().glob("groceries.*"):
        path.unlink()
    remote = experiment.run()
    assert remote.runs["count"].to_list() == local.runs["count"].to_list()
    assert remote.result(0).recipe == local.result(0).recipe


def test_the_stored_file_of_format_1_runs(tmp_path):
    outcome = run_experiment(STORED / "format-1.yaml", tmp_path)
    stored = load_experiment(STORED / "format-1-results")
    columns = ["dataset", "variant", "take.rows", "factor", "level", "seed", "status", "count"]
    assert outcome.runs.select(columns).equals(stored.runs.select(columns))
    assert run_experiment(STORED / "format-1.yaml", tmp_path / "quick", quick=True).ran == 1


def test_stored_directory_of_format_1_loads_completely():
    outcome = load_experiment(STORED / "format-1-results")
    table = pl.read_parquet(STORED / "format-1-results/runs.parquet")
    assert outcome.runs.select(table.columns).equals(table)
    assert outcome.runs["status"].to_list() == ["done", "done", "failed", "done"]
    assert len(outcome.history) > 0
    assert reproduce(outcome.result(0), STORED / "tiny.csv").matches


@pytest.mark.parametrize("part", ["experiment.json", "runs/*.json"])
def test_newer_format_is_rejected(write_experiment, part):
    run_experiment(file := write_experiment(SMALL))
    path = next(Path("study-results").glob(part))
    stored = json.loads(path.read_text())
    stored.get("run", stored)["format"] = 2
    path.write_text(json.dumps(stored))
    for call in (lambda: run_experiment(file), lambda: load_experiment("study-results")):
        with pytest.raises(patmine.InputError, match="has format 2; this patmine reads format 1"):
            call()
