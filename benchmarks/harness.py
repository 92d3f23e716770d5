"""Shared benchmark code: reference data, clocks, command timing and Markdown tables."""

import argparse
import contextlib
import logging
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import psutil

import patmine
from patmine.recipe import load_recipe
from patmine.runner.run import start_run
from patmine.runner.stream import Run

logging.getLogger("patmine").setLevel(logging.ERROR)
options = argparse.Namespace(
    recipes=[], tables=[], regimes=[], run_count=None, peers=True, cpu=False
)
"""The parsed command-line options."""


class Usage(NamedTuple):
    seconds: float
    megabytes: float

    def format_cells(self) -> tuple[str, str]:
        return f"{self.seconds:.2f}", f"{self.megabytes:.0f}"


def describe_hardware() -> str:
    model = (
        Path("/proc/cpuinfo")
        .read_text()
        .partition("model name")[2]
        .partition("\n")[0]
        .strip(":\t ")
    )
    libraries = ", ".join(f"{n} {metadata.version(n)}" for n in ("patmine", "numba", "numpy"))
    return (
        f"{model or platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB, at a load of {os.getloadavg()[0]:.1f}. "
        f"Python {platform.python_version()}, {libraries}. "
        f"Whole runs are in {'CPU' if options.cpu else 'wall'} seconds."
    )


def get_reference_path(relative: str) -> Path:
    directory = os.environ.get("PATMINE_REFERENCE_DATA")
    if not directory:
        sys.exit("set PATMINE_REFERENCE_DATA to the directory of reference data sets")
    return Path(directory, relative)


@contextlib.contextmanager
def temporary_directory() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory)


def use_cpu_clock() -> contextlib.AbstractContextManager[object]:
    """Time runs in this thread's CPU seconds, as for the peers, to exclude other processes."""
    return mock.patch("time.perf_counter", time.thread_time)


def pin_support(recipe: str, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `overrides` with an explicit `min_support`, so that no trial run changes the job."""
    loaded = load_recipe(recipe, {}, overrides, patmine.Registry())
    support = loaded.recipe.constraints.get_initial_support()
    return {**overrides, "constraints.min_support": support}


def run_fastest(
    recipe: str, data: object, overrides: Mapping[str, Any], runs: int = 3
) -> patmine.Result:
    overrides = pin_support(recipe, overrides)
    with use_cpu_clock():
        results = (patmine.run(recipe, data, overrides=overrides) for _ in range(runs))
        return min(results, key=lambda result: result.stats["search_seconds"])


def count_patterns(run: Run) -> int:
    return int(run.count_patterns().stats["count"])


def time_job(
    recipe: str,
    path: Path,
    overrides: Mapping[str, Any],
    job: Callable[[Run], int] = count_patterns,
) -> tuple[float, int]:
    """Return the CPU seconds of indexing and `job`, without reading, and the count from `job`."""
    registry, timings, overrides = patmine.Registry(), [], pin_support(recipe, overrides)
    for _ in range(4):
        loaded = load_recipe(recipe, path, overrides, registry)
        with use_cpu_clock(), start_run(loaded, registry) as run:
            count = job(run)
            timings.append((run._problem.clock.seconds, count))
    return min(timings)


def parse_peak_megabytes(status: str) -> float:
    """Return the peak RSS in `status`, the text of /proc/self/status on Linux."""
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def _get_child_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def time_command(*arguments: object, environment: Mapping[str, str] | None = None) -> Usage:
    """Return the time and peak memory of one `patmine` process with `arguments`."""
    # The child reports its peak RSS itself, since getrusage includes the parent's at the fork.
    script = (
        "import atexit, sys; from patmine.cli import main;"
        "atexit.register(lambda: print(open('/proc/self/status').read(), file=sys.stderr));"
        "sys.exit(main())"
    )
    clock = _get_child_cpu_seconds if options.cpu else time.perf_counter
    start_time = clock()
    process = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | dict(environment or {}),
        text=True,
    )
    if process.returncode:
        sys.exit(f"patmine {arguments} failed:\n{process.stderr.partition('Name:')[0]}")
    return Usage(clock() - start_time, parse_peak_megabytes(process.stderr))


def format_comparison(peer_seconds: float, patmine_seconds: float) -> tuple[str, str, str]:
    """Return the table cells for `peer_seconds`, `patmine_seconds` and their ratio."""
    ratio = peer_seconds / patmine_seconds
    return f"{peer_seconds:.3g}", f"{patmine_seconds:.3g}", f"{ratio:,.{int(ratio < 10)}f}x"


def print_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table. If `--table` excludes it, `rows` is not iterated."""
    if options.tables and not any(word.lower() in caption.lower() for word in options.tables):
        return
    print(f"\n**{caption}**\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
