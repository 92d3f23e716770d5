"""RefineAndMine, exhaustive search and FSSD against the programs that came before."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from benchmarks.harness import get_reference_path, print_table, run_fastest

TARGETS = {
    "haberman": ("class", 2),
    "glass": ("class", 1),
    "abalone": ("sex", "M"),
    "cmc": ("class", 1),
    "breastcancer": ("benign", 0),
    "wdbc": ("diagnosis", "malignant"),
    "mushroom": ("class", "p"),
}
# Table, its first columns, the maximum length, and the peer's seconds; see docs/benchmarks.md.
Case = tuple[str, int, int | None, float | None]
REFINE_AND_MINE: list[Case] = [
    ("haberman", 3, None, 1.32),
    ("glass", 4, None, 1.75),
    ("abalone", 2, None, 2.59),
    ("cmc", 4, None, 11.7),
    ("breastcancer", 7, None, None),
]
EXHAUSTIVE: list[Case] = [
    ("wdbc", 30, 3, 3.0),
    ("abalone", 3, None, 120),
    ("abalone", 4, None, None),
    ("abalone", 8, None, None),
]
FSSD: list[Case] = [
    ("haberman", 3, None, 3.0),
    ("mushroom", 22, None, 2.2),
    ("breastcancer", 9, None, 1.4),
]


def iter_comparison_rows(recipe: str, measure: str, cases: list[Case]) -> Iterator[list[object]]:
    for name, columns, length, peer in cases:
        column, value = TARGETS[name]
        frame = pl.read_csv(get_reference_path(f"tables/{name}.csv"), infer_schema_length=None)
        frame = frame.select(*frame.drop(column).columns[:columns], column).drop_nulls()
        options: dict[str, Any] = {"target": {"column": column, "value": value}, "measure": measure}
        result = run_fastest(recipe, frame, options | {"constraints.max_length": length})
        seconds = result.stats["search_seconds"]
        yield [
            f"{name}, {f'any {length} of ' if length else ''}{columns}",
            f"{result.stats.get('union_quality', result[0].quality):.5f}",
            peer or "unfinished",
            f"{seconds:.3f}" if result.stopped == "complete" else "unfinished",
            f"{peer / seconds:,.0f}x" if peer and result.stopped == "complete" else "",
        ]


def main() -> None:
    times = ["peer, s", "patmine, s", "ratio"]
    best = ["table, columns", "best informedness", *times]
    print_table(
        "RefineAndMine",
        best,
        iter_comparison_rows("refine-and-mine", "informedness", REFINE_AND_MINE),
    )
    print_table(
        "Exhaustive search", best, iter_comparison_rows("exhaustive", "informedness", EXHAUSTIVE)
    )
    union = ["table, columns", "WRAcc of the union", *times]
    print_table("FSSD", union, iter_comparison_rows("fssd", "wracc", FSSD))
