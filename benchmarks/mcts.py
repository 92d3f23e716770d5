"""MCTS against the authors' Java program, and the cost of a measure in plain Python."""

import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

import patmine
from benchmarks.harness import (
    format_comparison,
    get_reference_path,
    print_table,
    run_fastest,
    time_command,
)


class Case(NamedTuple):
    """`seconds`, `best` and `total` are the original's; docs/benchmarks.md has the method."""

    table: str
    target: str
    value: str
    iterations: int
    seconds: float
    best: float
    total: float

    def load_data(self) -> pl.DataFrame:
        # The original mines a missing number as -999, so both sides get the table that way.
        frame = pl.read_csv(
            get_reference_path(f"tables/{self.table}.csv"), infer_schema_length=None
        )
        return frame.fill_null(-999)

    def get_overrides(self) -> dict[str, Any]:
        return {
            "target": {"column": self.target, "value": self.value},
            "constraints.min_support": 10,
            "budget.iterations": self.iterations,
        }


CASES = (
    Case("mushroom", "class", "p", 50_000, 16.9, 0.18238, 3.018),
    Case("nursery", "class", "priority", 50_000, 10.4, 0.07639, 1.238),
    Case("tictactoe", "positive", "1", 20_000, 1.44, 0.06965, 1.218),
    Case("breastcancer", "benign", "1", 100_000, 4.1, 0.21086, 2.482),
    Case("ionosphere", "good", "1", 100_000, 5.8, 0.19797, 4.154),
)


class PlainWRAcc(patmine.Measure):
    name = "plain-wracc"
    offers = frozenset({"discriminant"})

    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        rows = all_positives + all_negatives
        return (positives * all_negatives - negatives * all_positives) / (rows * rows)


def compare_at_equal_iterations() -> Iterator[list[object]]:
    ratios = []
    for case in CASES:
        seconds = run_fastest("mcts4dm-paper", case.load_data(), case.get_overrides()).stats[
            "search_seconds"
        ]
        ratios.append(case.seconds / seconds)
        yield [case.table, f"{case.iterations:,}", *format_comparison(case.seconds, seconds)]
    yield ["geometric mean", "", "", "", f"{statistics.geometric_mean(ratios):.0f}x"]


def compare_at_tenth_of_the_time() -> Iterator[list[object]]:
    for case in CASES:
        # The budget leaves time for the filters.
        options = case.get_overrides() | {
            "budget": {"iterations": None, "seconds": 0.06 * case.seconds}
        }
        runs = [
            run_fastest("mcts4dm", case.load_data(), options | {"seed": s}, 1) for s in range(5)
        ]
        seconds = statistics.median(run.stats["search_seconds"] for run in runs)
        best = statistics.median(run[0].quality or 0 for run in runs)
        total = statistics.median(run.stats["diversity"] for run in runs)
        yield [case.table, f"{seconds:.2f}", case.best, f"{best:.5f}", case.total, f"{total:.3f}"]


def time_python_measure() -> Iterator[list[object]]:
    for case in CASES:
        row: list[object] = [case.table]
        for recipe in ("mcts4dm", "mcts4dm-paper"):
            native, plain = (
                run_fastest(recipe, case.load_data(), case.get_overrides() | {"measure": measure})
                for measure in ("wracc", PlainWRAcc())
            )
            row.append(f"{plain.stats['search_seconds'] / native.stats['search_seconds']:.1f}x")
        yield row


def time_long_runs() -> Iterator[list[object]]:
    adult = ["run", "mcts4dm", "--data", get_reference_path("tables/adult.csv")]
    adult += ["--set=target={column: income, value: '>50K'}", "--set=constraints.min_support=10"]
    for budget in ("{iterations: 1e6}", "{iterations: null, memory: 500MB}"):
        yield [f"`{budget}`", *time_command(*adult, f"--set=budget={budget}").format_cells()]


def main() -> None:
    header = ["table", "iterations", "original, s", "patmine, s", "ratio"]
    print_table("Equal iterations", header, compare_at_equal_iterations())
    header = ["table", "patmine, s", "original best", "patmine best", "original sum", "patmine sum"]
    print_table("A tenth of its time", header, compare_at_tenth_of_the_time())
    header = ["table", "mcts4dm", "mcts4dm-paper"]
    print_table("A measure in plain Python", header, time_python_measure())
    print_table("Large commands, on adult", ["budget", "seconds", "peak MB"], time_long_runs())
