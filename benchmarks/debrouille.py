"""Débrouille: how many surrogate pairs it finds, and how long a large sparse matrix takes."""

import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

import patmine
from benchmarks.harness import (
    get_reference_path,
    print_table,
    run_fastest,
    temporary_directory,
    time_command,
)

SEEDS = range(10, 15)  # the classifier's settings were chosen on lower seeds
LABEL_COUNT = 5000
PROCEDURES: dict[str, tuple[str, dict[str, Any]]] = {
    "debrouille": ("debrouille", {}),
    "debrouille-paper": ("debrouille-paper", {}),
    "the paper's, ranked by score": ("debrouille-paper", {"filters.cluster-score.rank": False}),
}


def format_recalls(recipe: str, data: object, overrides: dict[str, Any]) -> str:
    runs = (patmine.run(recipe, data, overrides=overrides | {"seed": seed}) for seed in SEEDS)
    recalls = [run.stats["evaluation"]["recall"] for run in runs]
    return f"{statistics.mean(recalls):.2f} ({min(recalls):.2f} to {max(recalls):.2f})"


def measure_surrogate_recall() -> Iterator[list[object]]:
    images, digit = load_digits(return_X_y=True)
    digits = {f"pixel {i}": pixels for i, pixels in enumerate(images.T)} | {"label": digit}
    cases = [
        ("players", get_reference_path("players/features.csv"), "avatar", 0.2, 24, (0.5, 0.7, 0.8)),
        ("traces, 60 s", get_reference_path("players/traces.txt"), "avatar", 0.2, 24, (0.8,)),
        ("digits", digits, "label", 0.5, 5, (0.5, 0.8)),
    ]
    for name, data, target, surrogate_fraction, top, splits in cases:
        for split in splits:
            settings = {
                "target": target,
                "language": {"min_rows": 10, "surrogates": surrogate_fraction, "split": split},
                "summaries.evaluation.top": top,
            }
            if name.startswith("traces"):
                settings["data.reader"] = {"use": "traces", "seconds": 60, "attributes": 1}
            recalls = (
                format_recalls(recipe, data, settings | procedure_overrides)
                for recipe, procedure_overrides in PROCEDURES.values()
            )
            yield [name, f"{split:.0%}", top, *recalls]


def make_sparse_matrix() -> Any:
    """Return a confusion matrix with 100 rows per label, 20 random. Labels below 200 form pairs."""
    random = np.random.default_rng(0)
    actual = np.repeat(np.arange(LABEL_COUNT), 100)
    predicted = np.where(actual < 200, actual ^ random.integers(2, size=len(actual)), actual)
    is_noise = np.arange(len(actual)) % 5 == 0
    predicted[is_noise] = random.integers(LABEL_COUNT, size=is_noise.sum())
    counts = np.zeros((LABEL_COUNT, LABEL_COUNT), np.int16)
    np.add.at(counts, (actual, predicted), 1)
    return counts


def time_large_matrix(directory: Path) -> Iterator[list[object]]:
    counts, square, long = make_sparse_matrix(), directory / "square.csv", directory / "long.csv"
    with square.open("w") as file:
        print("", *range(LABEL_COUNT), sep=",", file=file)
        for label, row in enumerate(counts):
            file.write(f"{label},{','.join(map(str, row.tolist()))}\n")
    cells = np.column_stack([*np.nonzero(counts), counts[counts > 0]])
    np.savetxt(long, cells, "%d", ",", header="actual,predicted,count", comments="")
    for path in (square, long):
        result = run_fastest("debrouille", path, {})
        planted = sum(int(a) ^ int(b) == 1 for a, b in (p.fields["pair"] for p in result))
        seconds, _ = time_command("run", "debrouille", "--data", path)
        search = result.stats["search_seconds"]
        yield [path.stem, len(result), planted, f"{search:.2f}", f"{seconds:.1f}"]


def main() -> None:
    print_table(
        "Surrogates found",
        ["data", "larger surrogate", "top", *PROCEDURES],
        measure_surrogate_recall(),
    )
    with temporary_directory() as directory:
        header = ["form", "pairs", "planted", "search, s", "command, s"]
        print_table("A large sparse matrix", header, time_large_matrix(directory))
