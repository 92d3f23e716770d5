"""Every shipped recipe on generated data, from reading the file to writing JSON, one run each.

The command is a whole process with a warm compile cache. The API is `patmine.run` and `to_json`, in
a process that has run the recipe before. "Search" is the API's indexing, search and filters, and a
peer's time is its CPU seconds for that part alone.
"""

import json
import multiprocessing
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import patmine
from benchmarks.harness import (
    Usage,
    format_comparison,
    options,
    parse_peak_megabytes,
    pin_support,
    print_table,
    temporary_directory,
    time_command,
    use_cpu_clock,
)
from benchmarks.peers import PYSUBGROUP
from benchmarks.workloads import WORKLOADS, Workload

SCALES = (1, 10, 100)
PEER_TIMEOUT_SECONDS = 3  # CPU seconds for a peer


class CallResult(NamedTuple):
    usage: Usage
    search_seconds: float
    patterns: int
    best: float | None
    limit: str


def select_recipes() -> list[str]:
    """Return the recipes to time. Exit if any built-in recipe has no workload."""
    entries = patmine.Registry().get_entries("recipe")
    shipped = {entry.name for entry in entries if entry.plugin == "recipes"}
    if missing := {*shipped, *options.recipes} - WORKLOADS.keys():
        sys.exit(f"benchmarks/workloads.py has no workload for {', '.join(sorted(missing))}")
    return options.recipes or list(WORKLOADS)


def build_arguments(recipe: str, path: Path, overrides: Mapping[str, Any]) -> list[object]:
    settings = (f"--set={key}={json.dumps(value)}" for key, value in overrides.items())
    return ["run", recipe, "--data", path, *settings, "--output", path.with_name("found.json")]


def time_api_calls(
    recipe: str, paths: Sequence[Path], overrides: Mapping[str, Any], in_cpu_seconds: bool
) -> list[CallResult]:
    """Time a run on each of `paths`. They increase in size, so each sets a new peak RSS."""
    clock, calls = time.process_time if in_cpu_seconds else time.perf_counter, []
    for path in (paths[0], *paths):
        start_time = clock()
        with use_cpu_clock() if in_cpu_seconds else nullcontext():
            result = patmine.run(recipe, path, overrides=overrides)
        path.with_name("found.json").write_text(result.to_json())
        usage = Usage(
            clock() - start_time, parse_peak_megabytes(Path("/proc/self/status").read_text())
        )
        best, stats = result[0].quality if result else None, result.stats
        limit = f"budget.{stats['limit']}" if "limit" in stats else ""
        calls.append(CallResult(usage, stats["search_seconds"], len(result), best, limit))
        del result
    return calls[1:]


def compare_with_peer(
    workload: Workload, paths: Sequence[Path], calls: Sequence[CallResult]
) -> Iterator[str]:
    """Yield a comparison for each of `paths`, until the peer times out."""
    if workload.peer is None or not options.peers:
        return
    peer, *peer_arguments = workload.peer
    name = peer.package.partition("=")[0]
    for path, call in zip(paths, calls, strict=True):
        try:
            seconds, value = peer.time(
                path, *peer_arguments, runs=1, timeout_seconds=PEER_TIMEOUT_SECONDS
            )
        except TimeoutError:
            yield f"{name}: over {PEER_TIMEOUT_SECONDS} s"
            return
        peer_seconds, _, ratio = format_comparison(seconds, call.search_seconds)
        summary = f"{value:,.0f} patterns"
        if peer is PYSUBGROUP:
            summary = f"best {value:.4f} against {call.best:.4f}"
        yield f"{name}: {peer_seconds} s, {ratio}, {summary}"


def measure_recipe(recipe: str, directory: Path) -> Iterator[list[object]]:
    workload = WORKLOADS[recipe]
    sizes = [scale * workload.data.rows for scale in SCALES]
    overrides = pin_support(recipe, workload.write_overrides(directory))
    paths = [workload.data.write(directory, scale) for scale in SCALES]
    # Compile first, since the compiler would add to the API's peak RSS.
    time_command(*build_arguments(recipe, paths[0], overrides))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        calls = executor.submit(time_api_calls, recipe, paths, overrides, options.cpu).result()
    peers = compare_with_peer(workload, paths, calls)
    for rows, path, call in zip(sizes, paths, calls, strict=True):
        yield [
            f"`{recipe}`, {workload.data.name}" if rows == sizes[0] else "",
            f"{rows:,}",
            f"{call.patterns:,}",
            *time_command(*build_arguments(recipe, path, overrides)).format_cells(),
            *call.usage.format_cells(),
            f"{call.search_seconds:.3f}",
            call.limit,
            next(peers, ""),
        ]


def main() -> None:
    names = select_recipes()
    header = ["recipe", "rows", "patterns", "command, s", "peak MB", "API, s", "peak MB"]
    header += ["search, s", "ended by", "peer"]
    with temporary_directory() as directory:
        print_table(
            "Recipes", header, (row for name in names for row in measure_recipe(name, directory))
        )
