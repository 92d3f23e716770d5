"""`discover` with a named measure on many classes, many labels, and a model of two numbers."""

import time

import patmine
from benchmarks.harness import get_reference_path, print_table

JOBS = [
    ("glass", ["class"], "best-class"),
    ("adult", ["occupation"], "best-class"),
    ("emotions", ["happy-pleased.."], "label-f1"),
    ("cal500", ["NOT-Emotion-Angry-Agressive.."], "label-f1"),
    ("cal500", ["NOT-Emotion-Angry-Agressive.."], "wkl"),
    ("adult", ["hours-per-week", "age"], "slope"),
]


def measure_discovery(table: str, target: list[str], name: str) -> list[object]:
    start_time = time.process_time()
    result = patmine.discover(
        get_reference_path(f"tables/{table}.csv"), target, overrides={"measure": name}
    )
    seconds = time.process_time() - start_time
    significant = sum(pattern.fields["significant"] for pattern in result)
    best = f"{result[0].quality:.4f}"
    return [table, name, f"{seconds:.1f}", best, f"{significant} of {len(result)}"]


def main() -> None:
    for name in ("multi-label", "exceptional-models"):  # loads the compiled code
        patmine.run(name)
    header = ["table", "measure", "CPU seconds", "best", "significant"]
    print_table("Targets", header, (measure_discovery(*job) for job in JOBS))
