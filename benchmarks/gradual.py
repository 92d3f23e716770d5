"""Gradual patterns beside gradual-mining, and on large tables."""

import polars as pl

import patmine
from benchmarks import synthetic
from benchmarks.harness import (
    format_comparison,
    get_reference_path,
    print_table,
    run_fastest,
    temporary_directory,
    time_command,
)
from benchmarks.peers import GRADUAL_MINING

JOBS = (
    ("GLCM", "gradual", "wine", 0.05),
    ("GLCM", "gradual", "diabetes", 0.05),
    ("GRAANK", "graank", "wine", 0.3),
    ("GRAANK", "graank", "diabetes", 0.2),
)
LARGE = (
    ("gradual", 0.01, 20_000),
    ("gradual", 0.002, 20_000),
    ("graank", 0.2, 20_000),
    ("gradual", 0.01, 50_000),
)


def compare_with_peer(method: str, recipe: str, table: str, support: float) -> list[object]:
    path = get_reference_path(f"gradual/{table}.csv")
    peer_result = GRADUAL_MINING.time(path, method, support, runs=2)
    result = run_fastest(recipe, pl.read_csv(path), {"constraints.min_support": support}, runs=10)
    times = format_comparison(peer_result.seconds, result.stats["search_seconds"])
    return [
        f"{method}, {table} at {support}",
        f"{peer_result.value:,.0f}",
        f"{len(result):,}",
        *times,
    ]


def time_large_command(recipe: str, support: float, rows: int) -> list[object]:
    with temporary_directory() as directory:
        data, output = directory / "table.csv", directory / "found.json"
        synthetic.make_correlated(rows).drop("y").write_csv(data)
        support_override = f"constraints.min_support={support}"
        usage = time_command(
            "run", recipe, "--data", data, "--set", support_override, "--output", output
        )
        count = len(patmine.load(output))
    return [f"`{recipe}` at {support}", f"{rows:,}", f"{count:,}", *usage.format_cells()]


def main() -> None:
    header = ["job", "peer's patterns", "ours", "peer, s", "patmine, s", "ratio"]
    print_table("Beside gradual-mining", header, (compare_with_peer(*job) for job in JOBS))
    header = ["command", "rows", "patterns", "seconds", "peak MB"]
    print_table("Large commands", header, (time_large_command(*job) for job in LARGE))
