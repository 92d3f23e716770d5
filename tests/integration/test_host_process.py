"""A run inside another program: signals, fork, container limits and a lost cluster."""

import json
import multiprocessing
import signal
import subprocess
import sys
import textwrap
from importlib import metadata

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import patmine
from patmine.recipe.budget import Budget
from patmine.runner.progress import ProgressTracker
from patmine.runtime import memory
from patmine.runtime.actors import ActorPool
from patmine_sklearn import SubgroupFeatures
from support.loopback_cluster import LoopbackCluster

# Sends the signal from within the search, twice, as `timeout` does.
SIGNALLED_COMMAND = """
    import signal, sys
    from patmine.cli import main
    from patmine.runner.progress import ProgressTracker

    def send_signal(*_):
        signal.raise_signal(int(sys.argv[1]))
        signal.raise_signal(int(sys.argv[1]))

    signal.signal(int(sys.argv[1]), signal.SIG_DFL)
    ProgressTracker.update = send_signal
    sys.exit(main(sys.argv[2:]))
"""
UNLIMITED_RUN = ["run", "mcts4dm", "--set=budget.iterations=null", "--format=json"]


def run_script(script, *arguments):
    command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def list_shared_keys(cluster):
    return [key for key in cluster._scheduler.scheduler.worker_plugins if "patmine-" in key]


def test_version_option_prints_the_package_version(cli, capfd):
    with pytest.raises(SystemExit) as exit_info:
        cli("--version")
    assert exit_info.value.code == 0
    assert capfd.readouterr().out == f"patmine {metadata.version('patmine')}\n"


def test_sighup_writes_the_best_so_far_to_the_output_file(tmp_path):
    path = tmp_path / "result.json"
    process = run_script(SIGNALLED_COMMAND, int(signal.SIGHUP), *UNLIMITED_RUN, "--output", path)
    assert process.returncode == -signal.SIGHUP
    assert list(tmp_path.iterdir()) == [path]
    result = patmine.load(path)
    assert (result.stopped, len(result) > 0) == ("interrupt", True)


def test_sigterm_prints_the_best_so_far_and_releases_cluster_data(cluster):
    workers = f"--set=workers={cluster.address}"
    process = run_script(SIGNALLED_COMMAND, int(signal.SIGTERM), *UNLIMITED_RUN, workers)
    document = json.loads(process.stdout)
    assert (process.returncode, document["stopped"]) == (-signal.SIGTERM, "interrupt")
    assert document["patterns"]
    assert list_shared_keys(cluster) == []


def test_sigterm_outside_a_search_releases_cluster_data_and_exits(cluster):
    script = """
        import signal, sys, patmine
        with patmine.runtime.open_workers(sys.argv[1]) as workers:
            workers.share([1])
            signal.raise_signal(signal.SIGTERM)
            print("still running")
    """
    process = run_script(script, cluster.address)
    assert (process.returncode, process.stdout) == (-signal.SIGTERM, "")
    assert list_shared_keys(cluster) == []


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_host_handler_receives_its_signal_during_a_run(signal_number, monkeypatch):
    received = []

    def handle_signal(number, _frame):
        received.append(number)

    monkeypatch.setattr(ProgressTracker, "update", lambda *_: signal.raise_signal(signal_number))
    previous_handler = signal.signal(signal_number, handle_signal)
    try:
        result = patmine.run("mcts4dm", overrides={"budget.iterations": 10})
        assert signal.getsignal(signal_number) is handle_signal
    finally:
        signal.signal(signal_number, previous_handler)
    assert (result.stopped, set(received)) == ("budget", {signal_number})


def test_sigint_in_cross_val_score_propagates_before_any_fold_is_scored(monkeypatch):
    features = np.random.default_rng(0).integers(0, 10, (200, 3))
    model = make_pipeline(SubgroupFeatures(), DummyClassifier())
    scored_folds = []
    monkeypatch.setattr(
        ProgressTracker, "finish", lambda _: signal.raise_signal(signal.SIGINT) or {}
    )
    with pytest.raises(KeyboardInterrupt):
        cross_val_score(
            model,
            features,
            features[:, 0] > 4,
            scoring=lambda *fold: scored_folds.append(fold) or 0,
        )
    assert scored_folds == []


@pytest.mark.parametrize(
    "arguments",
    [
        UNLIMITED_RUN,
        ["run", "exhaustive", "--format=json", "--set=measure=gini"],
        ["run", "intervals", "--format=json"],
    ],
    ids=lambda arguments: arguments[1],
)
def test_a_lost_scheduler_writes_the_best_so_far(arguments, cli, monkeypatch):
    calls, submit_call = [], ActorPool.call
    with LoopbackCluster() as cluster:
        cluster.restore_workers(1)
        monkeypatch.setattr("patmine_dask.cluster.Cluster.time_slice_seconds", 1e-9)

        def close_scheduler_at_third_call(*call_arguments):
            calls.append(submit_call(*call_arguments))
            if len(calls) == 3:
                cluster._scheduler.close()
            return calls[-1]

        monkeypatch.setattr(ActorPool, "call", close_scheduler_at_third_call)
        status, out, err = cli(*arguments, f"--set=workers={cluster.address}")
    document = json.loads(out)
    assert (status, document["stopped"]) == (2, "interrupt")
    assert document["patterns"]
    assert document["stats"]["failure"] in err
    assert "was lost" in err


def test_a_fork_after_a_run_raises_an_error_that_names_spawn():
    result = patmine.run("beam")
    data_path = result.recipe["data"]["path"]
    calls = [(patmine.run, "beam"), (patmine.describe, data_path), (result.apply, data_path)]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for function, argument in calls:
            with pytest.raises(RuntimeError, match="'spawn'"):
                pool.apply_async(function, [argument]).get(60)
        assert pool.apply_async(result.to_frame).get(60).equals(result.to_frame())


@pytest.mark.skipif(sys.platform != "linux", reason="needs the names of threads")
def test_a_fork_before_any_polars_query_returns_a_result():
    script = """
        import multiprocessing, polars, patmine
        def count_concepts():
            return len(patmine.run("concepts"))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(count_concepts))
    """
    assert run_script(script).stdout == "17\n"


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"memory.max": "1000\n"}, [1000]),
        ("0::/", {"memory.max": "max\n", "memory.high": "900\n"}, [900]),
        ("0::/pod/job", {"pod/memory.max": "2000", "pod/job/memory.max": "max"}, [2000]),
        ("4:memory:/docker/1", {"memory/memory.limit_in_bytes": "3000"}, [3000]),
        ("1:cpu:/\n4:memory:/job\n0::/", {"memory/job/memory.limit_in_bytes": "4000"}, [4000]),
        ("0::/", {}, []),
    ],
)
def test_cgroup_limits_are_read_in_v1_and_v2(membership, files, expected, tmp_path):
    paths = {tmp_path / "sys/fs/cgroup" / name: text for name, text in files.items()}
    for path, text in (paths | {tmp_path / "proc/self/cgroup": membership}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert list(memory.read_cgroup_limits(tmp_path)) == expected


def test_a_memory_percentage_is_relative_to_the_cgroup_limit(monkeypatch, request):
    monkeypatch.setattr(memory, "read_cgroup_limits", lambda _: [2**63, 200_000_000])
    memory.get_memory_limit.cache_clear()
    request.addfinalizer(memory.get_memory_limit.cache_clear)
    assert Budget(memory="50%").memory_bytes == 100_000_000


def test_one_loaded_dataset_serves_several_runs_and_a_context_cancels_one():
    registry = patmine.Registry()
    recipe = patmine.recipe.load_recipe(
        "mcts4dm", None, {"budget.iterations": 200}, registry
    ).recipe
    source = patmine.runner.load_dataset(recipe, registry)

    def run_in(context):
        with patmine.runner.execute(patmine.runner.build_problem(recipe, source, context)) as run:
            return run.collect()

    cancelled_context = patmine.runtime.RunContext()
    cancelled_context.cancel_event.set()
    assert run_in(cancelled_context).stopped == "interrupt"
    expected = patmine.run("mcts4dm", overrides={"budget.iterations": 200})
    assert list(run_in(patmine.runtime.RunContext())) == list(expected)
