"""Minimal functional dependencies beside the fastest of Desbordante's algorithms."""

import contextlib
import gzip
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import synthetic
from benchmarks.harness import (
    format_comparison,
    get_reference_path,
    print_table,
    run_fastest,
    temporary_directory,
    time_command,
)
from benchmarks.peers import DESBORDANTE
from benchmarks.workloads import DataFile

TABLES = ("abalone", "adult", "mushroom", "horse-colic")
ALGORITHMS = ("HyFD", "Pyro", "FDep")
PEER_TIMEOUT_SECONDS = 5  # seconds for one run of the peer


def compare_with_peer(name: str, directory: Path) -> list[object]:
    [source] = get_reference_path("fd").glob(f"{name}.*")
    path, content = directory / f"{name}.csv", source.read_bytes()
    path.write_bytes(gzip.decompress(content) if source.suffix == ".gz" else content)
    result, timings = run_fastest("dependencies", path, {"data.header": False}, runs=5), []
    for algorithm in ALGORITHMS:
        with contextlib.suppress(TimeoutError):
            timings.append(
                (
                    *DESBORDANTE.time(path, algorithm, False, timeout_seconds=PEER_TIMEOUT_SECONDS),
                    algorithm,
                )
            )
    assert all(count == len(result) for _, count, _ in timings)
    peer_result, _, best = min(timings)
    return [
        name,
        f"{len(result):,}",
        best,
        *format_comparison(peer_result, result.stats["search_seconds"]),
    ]


def make_independent_columns(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    return pl.DataFrame([random.integers(0, int(n), rows) for n in np.geomspace(2, 100_000, 15)])


def time_large_command(data: DataFile, directory: Path) -> list[object]:
    output = directory / "found.csv"
    usage = time_command("run", "dependencies", "--data", data.write(directory), "--output", output)
    return [data.name, f"{len(pl.read_csv(output)):,}", *usage.format_cells()]


def main() -> None:
    with temporary_directory() as directory:
        header = ["table", "dependencies", "algorithm", "peer, s", "patmine, s", "ratio"]
        print_table(
            "Beside Desbordante", header, (compare_with_peer(name, directory) for name in TABLES)
        )
        tables = (
            DataFile("orders.csv", synthetic.make_orders, 10**6),
            DataFile("noise.csv", make_independent_columns, 10**6),
        )
        header = ["1,000,000 x 15", "dependencies", "seconds", "peak MB"]
        print_table(
            "Large commands", header, (time_large_command(data, directory) for data in tables)
        )
