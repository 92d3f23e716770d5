"""TriMax beside its authors' C++, and on a large table with planted biclusters.

Set TRIMAX to their program to time it here; otherwise its recorded times are shown.
"""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import format_comparison, get_reference_path, print_table, run_fastest

RECORDED_SECONDS = {
    0: 0.0076,
    1: 0.0125,
    2: 0.0147,
}  # theta -> CPU seconds of the whole process on bcw8
PLANTED_COUNT, PLANTED_SHAPE = 5, (200, 8)
Box = tuple[list[int], list[int]]


def time_original(path: Path, theta: int) -> float:
    if not (program := os.environ.get("TRIMAX")):
        return RECORDED_SECONDS[theta]
    seconds = []
    for _ in range(30):
        start_time = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        arguments = [program, path, theta, 1, 1, 699, 8]
        subprocess.run(list(map(str, arguments)), stdout=subprocess.DEVNULL, check=True)
        seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_time)
    return min(seconds)


def compare_with_original(theta: int) -> tuple[object, ...]:
    path = get_reference_path("biclusters/bcw8.tsv")
    peer_seconds, result = (
        time_original(path, theta),
        run_fastest("trimax", path, {"search.theta": theta}, 30),
    )
    patmine_seconds = result.stats["search_seconds"]
    return theta, len(result), *format_comparison(peer_seconds, patmine_seconds)


def make_planted_table(decimals: int) -> tuple[NDArray[np.float64], list[Box]]:
    """Return noise in [0, 100] with planted boxes on disjoint rows, each with a range of 2."""
    random = np.random.default_rng(0)
    table, boxes = random.uniform(0, 100, (5000, 50)), []
    for rows in random.permutation(5000).reshape(-1, PLANTED_SHAPE[0])[:PLANTED_COUNT]:
        columns = random.choice(50, PLANTED_SHAPE[1], replace=False)
        table[np.ix_(rows, columns)] = random.integers(98) + random.uniform(0, 2, PLANTED_SHAPE)
        boxes.append((sorted(rows + 1), sorted(columns + 1)))
    return table.round(decimals), boxes


def measure_recovery(recipe: str, decimals: int) -> tuple[object, ...]:
    table, boxes = make_planted_table(decimals)
    options = {"search": {"theta": 2, "min_rows": 50, "min_columns": 4}}
    result = run_fastest(recipe, table, options, 2)
    listed = [(p.fields["rows"], list(map(int, p.fields["columns"]))) for p in result]
    recovered = f"{sum(box in listed for box in boxes)} of {PLANTED_COUNT}"
    seconds = f"{result.stats['search_seconds']:.2f}"
    return recipe, f"{len(np.unique(table)):,}", len(result), recovered, seconds


def main() -> None:
    header = ["theta", "biclusters", "C++, s", "patmine, s", "ratio"]
    print_table("Beside the authors' TriMax", header, map(compare_with_original, RECORDED_SECONDS))
    cases = [("trimax", 0), ("trimax", 2), ("trimax", 12)]
    cases += [("similar-columns", 0), ("similar-columns", 1)]
    header = ["recipe", "distinct values", "biclusters", "planted, found", "search, s"]
    print_table("A large table", header, (measure_recovery(*case) for case in cases))
