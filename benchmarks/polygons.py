"""Convex polygons beside the authors' Java program, and polygon MCTS beside the best box."""

from pathlib import Path

from benchmarks.harness import (
    format_comparison,
    get_reference_path,
    print_table,
    run_fastest,
    time_job,
)

# CPU seconds of numericalPatternMiner.jar, from BelfodilAimene/MiningConvexPolygonPatterns, as a
# whole process on the machine that docs/benchmarks.md describes.
JAVA_SECONDS = {
    ("extreme-points", 60): 2.70,
    ("extreme-points", 80): 12.44,
    ("delaunay", 30): 2.77,
    ("cbo", 30): 2.60,
}
CAFES_PATH = Path(__file__).parents[1] / "recipes/data/places.csv"
TARGET = {"target": {"column": "kind", "value": "cafe"}}


def compare_enumeration(search: str, rows: int) -> list[object]:
    path = get_reference_path(f"polygons/irisSLSW-{rows}.csv")
    seconds, count = time_job("polygons", path, {"search": search, "constraints.min_support": 0})
    return [
        f"`{search}`",
        rows,
        f"{count:,}",
        *format_comparison(JAVA_SECONDS[search, rows], seconds),
    ]


def measure_best_pattern(name: str, recipe: str, overrides: dict[str, object]) -> list[object]:
    result = run_fastest(recipe, CAFES_PATH, TARGET | overrides, runs=1)
    best, seconds = result[0], result.stats["search_seconds"]
    precision = best.fields["positives"] / best.support
    return [name, f"{best.quality:.4f}", f"{best.support:,}", f"{precision:.0%}", f"{seconds:.2f}"]


def main() -> None:
    header = ["search", "rows", "patterns", "Java, s", "patmine, s", "ratio"]
    print_table(
        "Beside the authors' Java", header, (compare_enumeration(*case) for case in JAVA_SECONDS)
    )
    cases: list[tuple[str, str, dict[str, object]]] = [
        ("polygons, `polygon-mcts`", "polygon-mcts", {}),
        ("the same, 4 vertices at most", "polygon-mcts", {"language.max_vertices": 4}),
        ("boxes, `mcts4dm`", "mcts4dm", {}),
        ("boxes, `exhaustive`, proved best", "exhaustive", {}),
    ]
    header = ["patterns", "best WRAcc", "rows", "cafés", "s"]
    print_table("Polygons against boxes", header, (measure_best_pattern(*c) for c in cases))
