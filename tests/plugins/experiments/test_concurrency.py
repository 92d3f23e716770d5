"""Concurrent runs, and a cluster that is interrupted or lost."""

import logging
import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import patmine
from patmine_experiments import load_experiment, run_experiment
from support.loopback_cluster import LoopbackCluster

pytestmark = pytest.mark.slow  # Each experiment starts child processes.

LONG_EXPERIMENT = """
    recipe: mcts4dm
    set: {budget.iterations: null, data.reader: {use: planted, columns: 40}}
    datasets:
      endless: {target: class}
    options: {budget.seconds: [0.01, 300, 301, 302, 303, 304, 305]}
"""


def call_after_first_run(callback):
    def wait():
        deadline = time.monotonic() + 200
        while not list(Path("study-results").glob("runs/*.json")) and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(1)
        callback()

    threading.Thread(target=wait, daemon=True).start()


class AllocatingExploration(patmine.Exploration):
    """Allocates 20 MB per iteration."""

    def __init__(self, problem):
        self.memory, self.arrays = problem.memory, []

    def advance(self, iterations):
        for _ in range(iterations):
            self.memory.require(20_000_000)
            self.arrays.append(np.ones(20_000_000, np.uint8))
            self.iterations += 1
            time.sleep(0.02)


class AllocatingSearch(patmine.Search):
    def start(self, problem):
        return AllocatingExploration(problem)


@pytest.mark.parametrize(("iterations", "limit"), [(10, "iterations"), (40, "memory")])
def test_memory_of_concurrent_runs_does_not_limit_a_run(
    write_experiment, caplog, iterations, limit
):
    file = write_experiment(f"recipe: concepts\nseeds: 4\nset: {{budget.iterations: {iterations}}}")
    overrides = {
        "search": AllocatingSearch,
        "budget.memory": "450MB",
        "data": {"path": "tiny.fimi"},
    }
    Path("tiny.fimi").write_text("1 2\n2 3\n")
    runs = run_experiment(file, overrides=overrides | {"target": None}, workers=4).runs
    assert runs["limit"].to_list() == [limit] * 4
    assert runs["iterations"].min() >= min(iterations, 17)
    assert ("budget.memory" in caplog.text) == (limit == "memory")
    assert load_experiment("study-results").result(0).recipe["budget"]["memory"] == "450MB"


def test_ctrl_c_frees_the_cluster(write_experiment, cluster):
    call_after_first_run(lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        run_experiment(write_experiment(LONG_EXPERIMENT), workers=cluster.address)
    assert load_experiment("study-results").runs["status"].to_list() == ["done"] + ["pending"] * 6
    with patmine.runtime.open_workers(cluster.address) as workers:
        assert len({workers.submit_with_affinity(n, os.getpid).result(60) for n in range(2)}) == 2


def test_a_lost_scheduler_leaves_runs_pending(write_experiment, cli, caplog):
    write_experiment(LONG_EXPERIMENT)
    logging.getLogger("distributed.client").addHandler(caplog.handler)
    try:
        with LoopbackCluster() as temporary_cluster:
            temporary_cluster.restore_workers(1)
            call_after_first_run(temporary_cluster._scheduler.close)
            status, _, err = cli("experiment", "study.yaml", "--workers", temporary_cluster.address)
    finally:
        logging.getLogger("distributed.client").removeHandler(caplog.handler)
    assert (status, err.splitlines()[-1].endswith("was lost")) == (2, True)
    assert not [record for record in caplog.records if record.name == "distributed.client"]
    assert load_experiment("study-results").runs["status"].to_list() == ["done"] + ["pending"] * 6
