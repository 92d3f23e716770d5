import json
import subprocess
import sys

import numpy as np
import pytest

import patmine


def run_mcts(**overrides):
    return patmine.run("mcts4dm", overrides={"budget.iterations": 3000} | overrides)


def test_same_seed_returns_same_patterns_for_any_slice_duration(monkeypatch):
    first = run_mcts()
    monkeypatch.setattr(patmine.Workers, "time_slice_seconds", 1e-5)
    assert run_mcts().patterns == first.patterns != run_mcts(seed=1).patterns
    assert (first.stopped, first.stats["limit"], first.stats["iterations"]) == (
        "budget",
        "iterations",
        3000,
    )


def test_run_stops_at_seconds_limit():
    stats = run_mcts(budget={"iterations": None, "seconds": 0.05}).stats
    assert stats["limit"] == "seconds"
    assert stats["search_seconds"] >= 0.05


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory in Linux's units")
def test_peak_memory_of_long_run_is_within_memory_budget(tmp_path):
    run_mcts()  # Fills the compile cache for the measured process.
    cells = np.random.default_rng(0).integers(0, [50] * 8 + [2], (500, 9))
    np.savetxt(tmp_path / "t.csv", cells, "%d", ",", header="a,b,c,d,e,f,g,h,y", comments="")
    script = (
        "import sys; from patmine.cli import main; main(sys.argv[1:]);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    arguments = ["run", "mcts4dm", "--data=t.csv", "--set=target=y", "--output=o.json"]
    arguments.append("--set=budget={iterations: null, memory: 450MB}")
    command = [sys.executable, "-c", script, *arguments]
    peak = int(subprocess.check_output(command, cwd=tmp_path)) * 1024
    document = json.loads((tmp_path / "o.json").read_text())
    assert (document["stats"]["limit"], len(document["patterns"])) == ("memory", 50)
    assert document["stats"]["iterations"] > 10_000
    assert peak <= 450e6
